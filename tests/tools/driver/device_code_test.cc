// What the rewriter and the pass make of the plain C++ in kernels.
#include "tests/tools/driver/kernel_program.h"

namespace aicsim::driver {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Runs the kernel `k(int* x, int* y, int way)`, and prints y[0] and y[16].
class DeviceCode : public KernelProgram {
 protected:
  Outcome Build(const std::string& code, const std::string& flags = "") {
    return BuildProgram("using namespace AscendC;" + code, "k<<<blocks>>>(way < 0 ? host : x, y, way)", "0, 16", flags);
  }
};

TEST_F(DeviceCode, AnIntegerDivisionNeverTraps) {
  ASSERT_THAT(Build(R"(
    __global__ void k(__gm__ int* x, __gm__ int* y, int way) {
      y[0] = x[5] / way;
      y[16] = INT32_MIN / (way - 1) % 7;
    })"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k"), Ends(0, "k.asc:3: warning: this divides an integer by zero"));
  EXPECT_THAT(Shell("./k 5"), Ends(0, "checks: clean"));
}

TEST_F(DeviceCode, PointersAreCheckedAndOrderedAsGetValueIs) {
  ASSERT_THAT(Build(R"(
    __global__ void k(__gm__ int* x, __gm__ int* y, int way) {
      TPipe pipe;
      TBuf<TPosition::VECCALC> first, second;
      pipe.InitBuffer(first, 64), pipe.InitBuffer(second, 64);
      LocalTensor<int> tensor = first.Get<int>();
      __ubuf__ int* ub = (__ubuf__ int*)tensor.GetPhyAddr();
      if (way == 1) y[0] = ub[3];
      Duplicate(tensor, 7, 16);
      if (way == 2) y[0] = ub[3];
      if (way == 3) y[0] = std::max(tensor(3), tensor(4));
      PipeBarrier<PIPE_ALL>();
      if (way == 4) ub[16] = 1;
      if (way == 5) y[4096] = 1, y[0] = x[1L << 40];
      if (way == 6) y[0] = std::min(x[4096], 9);
      if (way == 7) y[0] = float(((__gm__ bfloat16_t*)x)[8192]);
      if (way == 8) memcpy(y, x + 4090, 28);
      if (way == 9) y[0] = *(__ubuf__ int*)8;
      if (way == 10) for (int i = 0; i < 16; ++i) tensor(i) += x[i], y[0] = tensor(i);
      if (way == 11) ((__gm__ int*)x[0 * way] + way)[0] = ub[1L << 33];
      if (way <= 0) y[0] = ub[3] + x[5];
    })"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k 0"), Ends(0, "got 12 16"));
  EXPECT_THAT(Shell("./k -1"), Ends(1, "k.asc:21: error: a load through a pointer accesses 4 bytes that are in no GM"));
  EXPECT_THAT(Shell("./k 1"), Ends(1, "[uninit-read]"));
  EXPECT_THAT(Shell("./k 2"), Ends(1, "[pipe-race]"));
  EXPECT_THAT(Shell("./k 3"), Ends(0, "got 7 16"));
  EXPECT_THAT(Shell("./k 4"), Ends(1, "covers bytes 64..67 of a TBuf that has 64"));
  EXPECT_THAT(Shell("./k 5"), Ends(1, "a store through a pointer accesses bytes 16384..16387"));
  EXPECT_THAT(Shell("./k 5").out, "got 0 16\n");
  EXPECT_THAT(Shell("./k 6"), Ends(1, "k.asc:15: error"));
  EXPECT_THAT(Shell("./k 7"), Ends(1, "bytes 16384..16385"));
  EXPECT_THAT(Shell("./k 8"), Ends(1, "bytes 16360..16387"));
  EXPECT_THAT(Shell("./k 9"), Ends(0, "got 7 16"));
  EXPECT_THAT(Shell("./k 10"), Ends(0, "got 22 16"));
  EXPECT_THAT(Shell("./k 11"), Ends(1, "[ub-out-of-bounds]"));
  EXPECT_THAT(Shell("./k 0 2"), Ends(0, "[scalar-cache-race]"));
}

TEST_F(DeviceCode, VariablesLiveWhereTheChipKeepsThem) {
  ASSERT_THAT(Build(R"(
    [[block_local]] int own = 5;
    __BLOCK_LOCAL__ __inline__ int table[2];
    __gm__ int shared;
    __ubuf__ int scratch[8];
    constexpr int kSquares[] = {0, 1, 4, 9};
    __aicore__ int Sum(const int* values, int count) { return count == 0 ? 0 : *values + Sum(values + 1, count - 1); }
    __global__ void k(__gm__ int* x, __gm__ int* y, int way) {
      own += block_idx, table[1] += 100;
      scratch[2] = Sum(kSquares, 4) * 1000;
      SyncAll();
      if (way == 1) shared += 1;
      y[16 * block_idx] = own + Sum(table, 2) + scratch[way == 2 ? 3 : 2];
    })"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k 0 2"), Ends(0, "got 14105 14106"));
  EXPECT_THAT(Shell("./k 1 1"), Ends(0, "got 14105 16"));
  EXPECT_THAT(Shell("./k 1 2"), Ends(1, "the variable shared"));
  EXPECT_THAT(Shell("./k 2 1"), Ends(1, "[uninit-read]"));
  EXPECT_THAT(Build(R"(
    int scale;
    void Configure() { scale = 2; }
    __global__ void k(int* x, int* y, int) { *y = scale; })"),
              Ends(2, "k.asc:4: host and device code both use the variable scale"));
}

TEST_F(DeviceCode, HostAndDeviceFunctionsAreToldApart) {
  ASSERT_THAT(Build(R"(
    inline int Side(int n) { return 1; }
    __aicore__ inline int Side(int count) { return 20; }
    constexpr int Twice(int n) { return 2 * n; }
    __host_aicore__ inline int Both(const int& n) { return n + 1; }
    const int on_host = printf("host %d\n", Both(Side(0)));
    __global__ void k(int* x, int* y, int way) {
      y[0] = [&] { return Twice(Side(way)) + Both(x[1]) + int(sqrt(9.0f * x[1])); }();
      if (way == 1) y[16] = std::exp(float(way));
    })"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k 0"), Ends(0, "host 2\ngot 45 16"));
  EXPECT_THAT(Shell("./k 0").err, Not(HasSubstr("warning")));
  EXPECT_THAT(Shell("./k 1"), Ends(0, "k.asc:9: warning: device code calls std::exp"));

  const std::string calls = R"(
    int Plain(int n) { return n + 3; }
    __simd_vf__ void Shift(const float& step) {}
    __global__ void k(int* x, int* y, int way) {
      y[0] = Plain(way);
      std::vector<int> values(way + 1);
      if (way == 1) std::cout << way;
      if (way == 2) Shift(*new float);
    })";
  const Outcome refused = Build(calls);
  EXPECT_THAT(refused, Ends(2, "k.asc:3: the __simd_vf__ function Shift takes a reference"));
  EXPECT_THAT(refused, Ends(2, "k.asc:5: device code calls Plain, which is a host function"));
  EXPECT_THAT(refused, Ends(2, "k.asc:6: device code calls std::vector::vector, but the chip has no heap"));
  EXPECT_THAT(refused, Ends(2, "k.asc:7: device code calls std::ostream::operator<<, but the chip has no C++"));
  EXPECT_THAT(refused, Ends(2, "k.asc:8: device code calls operator new"));
  EXPECT_THAT(Build(calls, "--allow-host-calls && ./k"), Ends(0, "got 3 16"));
}

constexpr const char* kArithmetic = R"(
  struct Grid { int rows, columns; float scale; };
  __aicore__ inline int Offset(Grid shape, int i) { return i / shape.columns * shape.rows + i % 8; }
  __global__ void k(int* x, int* y, int way) {
    const Grid shape{x[3], x[4], 0.5f};
    int sum = 0;
    for (int i = 0; i < way; ++i) {
      const int offset = Offset(shape, i);
      if (offset > 1000000) break;
      sum += offset + shape.rows / shape.columns + int(half(shape.scale * i) * half(2));
    }
    y[0] = sum;
  })";

TEST_F(DeviceCode, ScalarWorkIsTheSameAtAnyOptimisation) {
  ASSERT_THAT(Build(kArithmetic), Ends(0, ""));
  Shell("AICSIM_JSON=usual.json ./k 1000");
  for (const char* flags : {"-g -O0", "-O3"}) {
    ASSERT_THAT(Build(kArithmetic, flags), Ends(0, ""));
    Shell("AICSIM_JSON=other.json ./k 1000");
    EXPECT_EQ(Read("other.json"), Read("usual.json")) << flags;
  }
}

TEST_F(DeviceCode, ADebuggerFindsLinesAndVariables) {
  if (Shell("command -v gdb").status != 0) GTEST_SKIP() << "gdb is not installed";
  ASSERT_THAT(Build(kArithmetic, "-g -O0"), Ends(0, ""));
  EXPECT_THAT(Shell("AICSIM_THREADS=1 gdb -batch -ex 'break k.asc:10 if i == 9' -ex 'run 20' -ex 'print offset'"
                    " -ex 'break Offset' -ex continue -ex 'print shape.columns * 100 + i' ./k | grep '^\\$'")
                  .out,
              "$1 = 7\n$2 = 410\n");
}

TEST_F(DeviceCode, ACompilerThatCannotLoadThePassIsRefused) {
  Write("k.asc", "int main() {}");
  EXPECT_THAT(Shell("AICSIM_CXX=g++ aicsim run k.asc"), Ends(2, "cannot load"));
  EXPECT_EQ(Shell("CXX=false aicsim run k.asc").status, 0);
}

TEST_F(DeviceCode, KernelsRunOnTheCoresOfTheirType) {
  Write("mix.asc", R"(
    __global__ __mix__(0, 1) void vector_only() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); }
    __global__ __mix__(1, 2) void mixed() {}
    __global__ __aicore__ void keyed() {
      KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
      KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);
      KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY);
    }
    int main(int, char** argv) {
      TILING_KEY_VAR = atoi(argv[1]);
      vector_only<<<1>>>();
      if (TILING_KEY_VAR == 9) mixed<<<1>>>();
      keyed<<<1>>>();
    })");
  EXPECT_EQ(Shell("aicsim cc mix.asc && ./a.out 1").status, 0);
  EXPECT_THAT(Shell("./a.out 1"), Not(Ends(0, "cube cores")));
  EXPECT_THAT(Shell("./a.out 0"), Ends(0, "3 cores"));
  EXPECT_THAT(Shell("./a.out 2"), Ends(0, "cube cores"));
  EXPECT_THAT(Shell("./a.out 2"), Not(Ends(0, "vector cores")));
}

}  // namespace
}  // namespace aicsim::driver
