// SIMT programs: their values, their findings and their profiles.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// x and y have 4,096 integers that count from 0. It prints four of y.
constexpr const char* kThreadsMain = R"(
  int main(int argc, char** argv) {
    static int host[4096];
    int *x, *y;
    std::iota(host, host + 4096, 0);
    for (int** tensor : {&x, &y}) {
      aclrtMalloc((void**)tensor, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
      aclrtMemcpy(*tensor, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
    }
    const int way = atoi(argv[1]), threads = argc > 2 ? atoi(argv[2]) : 64, blocks = argc > 3 ? atoi(argv[3]) : 1;
    LAUNCH;
    aclrtSynchronizeDevice();
    aclrtMemcpy(host, sizeof host, y, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("got %d %d %d %d\n", host[0], host[1], host[2], host[33]);
  })";

class Threads : public testing::ShellTest {
 protected:
  // The code's first line is line 2.
  Outcome Build(const std::string& code, const std::string& flags) {
    Write("k.asc", code + kThreadsMain);
    return Shell("aicsim cc k.asc -o k " + flags);
  }
  Outcome BuildPure(const std::string& code, const std::string& flags = "") {
    return Build(code, "--enable-simt '-DLAUNCH=k<<<blocks, threads>>>(x, y, way)' " + flags);
  }
  // What a run that has no finding prints.
  std::string Got(const std::string& arguments) {
    const Outcome outcome = Shell("./k " + arguments);
    EXPECT_THAT(outcome, Ends(0, "checks: clean")) << arguments;
    return outcome.out.substr(4, outcome.out.size() - 5);
  }
};

TEST_F(Threads, TheExampleIsRightAndItsRaceIsFound) {
  const std::string run = "aicsim run $ROOT/examples/histogram.asc --enable-simt ";
  EXPECT_THAT(Shell(run + "--threads 1 --json one.json"), Ends(0, "the counts are right"));
  Shell(run + "--threads 2 --json two.json");
  EXPECT_EQ(Read("one.json"), Read("two.json"));
  EXPECT_THAT(Shell(run + "-DFORGET_BARRIER"), Ends(1, "[thread-race]"));
}

constexpr const char* kValues = R"(
  struct Pair { short a, b; };
  __aicore__ int Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
  __global__ void k(int* x, int* y, int way) {
    const int t = threadIdx.x;
    int v = x[t];
    if (way == 0) for (int d = 16; d > 0; d /= 2) v += asc_shfl_down(v, d);
    if (way == 1) {
      for (int i = 0; i < t % 4; ++i) v += x[i + 1];
      v = asc_reduce_add(v - t) + asc_shfl_xor(t, 1);
    }
    if (way == 2) v = t % 2 == 0 ? asc_ballot(t < 4) : __popc(asc_activemask());
    if (way == 3) v = asc_shfl_up(v, 1, 8) + 100 * asc_shfl(v, 10, 8);
    if (way == 4) {
      int own[5] = {};
      for (int i = 0; i < 10; ++i) own[x[i] % 5] += x[i];
      const Pair pair = ((Pair*)x)[t + 7];
      v = own[t % 5] + pair.a + Factorial(t % 4 + 1);
    }
    if (way == 5) v = t == 0 ? __float2int_rn(2.5f) + __float2int_rna(2.5f) : t == 1 ? int(1e20f * v) : t == 2 ? expf(-100 * v / 2.0f) != 0
                    : 1000 * erfinvf(0.5f) + float(__hmul(half(3), half(t)));
    if (way == 6) v = asc_atomic_inc((uint32_t*)x + 100, 101u) * 1000 + int(float(((bfloat16_t*)x)[1]));
    y[t] = v;
  })";

TEST_F(Threads, LanesJoinAfterBranchesAndLoops) {
  ASSERT_THAT(BuildPure(kValues), Ends(0, ""));
  EXPECT_EQ(Got("0").substr(0, 4), "496 ");
  EXPECT_EQ(Got("1"), "81 80 83 112");
  EXPECT_EQ(Got("2"), "5 16 5 16");
  EXPECT_EQ(Got("3"), "200 200 201 3432");
  EXPECT_EQ(Got("4"), "13 17 24 53");
  EXPECT_EQ(Got("5"), "5 2147483647 0 575");
  EXPECT_EQ(Got("6"), "100000 101000 0 31000");
}

TEST_F(Threads, TimeIsTheSameAtAnyOptimisation) {
  for (const std::string level : {"0", "3"}) {
    ASSERT_THAT(BuildPure(kValues, "-g -O" + level), Ends(0, ""));
    Shell("AICSIM_JSON=" + level + ".json ./k 4 1024");
  }
  EXPECT_EQ(Read("0.json"), Read("3.json"));
}

TEST_F(Threads, FaultsAreFound) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int way) {
      __ubuf__ int shared[64];
      const int t = threadIdx.x;
      if (way != 1 && t < 64) shared[t] = t;
      if (way != 2) asc_syncthreads();
      int v = shared[63 - t % 64];
      if (way == 3) { if (t < 8) asc_syncthreads();
                      else asc_syncthreads(); }
      if (way == 4) { if (t > 8) return; asc_syncthreads(); }
      if (way == 5) v = x[t * 66];
      if (way == 6) shared[t + 64] = 1;
      if (way == 7) x[t / 2] = t;
      if (way == 8) x[0] = 5;
      if (way == 9) v /= t;
      if (way == 10) while (*(volatile int*)x == 0) {}
      if (way == 11) v = asc_shfl(v, 0, 3);
      if (way == 12) v = *(int*)((char*)x + 2);
      if (way == 13) { if (t == 63) asc_atomic_exch(x, 7); while (asc_atomic_add(x, 0) == 0) {} }
      y[t] = v;
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0"), "63 62 61 30");
  EXPECT_THAT(Shell("./k 1"), Ends(1, "[uninit-read]"));
  const Outcome race = Shell("./k 2");
  EXPECT_THAT(race, Ends(1, "k.asc:5: error: thread 32 writes bytes that thread 31 reads [thread-race]"));
  EXPECT_THAT(race.err, HasSubstr("k.asc:7: note: thread 31 reads them here"));
  EXPECT_THAT(race.err, Not(HasSubstr("uninit-read")));
  EXPECT_THAT(Shell("./k 3"), Ends(1, "[barrier-divergence]"));
  EXPECT_THAT(Shell("./k 4"), Ends(0, "only 9 of the 64 threads reach this barrier"));
  EXPECT_THAT(Shell("./k 5"), Ends(1, "[gm-out-of-bounds]"));
  EXPECT_THAT(Shell("./k 6"), Ends(1, "[ub-out-of-bounds]"));
  EXPECT_THAT(Shell("./k 7"), Ends(1, "thread 1 writes bytes that thread 0 writes"));
  EXPECT_THAT(Shell("./k 8"), Ends(0, "both store the same value"));
  EXPECT_THAT(Shell("./k 9"), Ends(0, "[zero-divisor]"));
  EXPECT_THAT(Shell("./k 10"), Ends(1, "[deadlock]"));
  EXPECT_THAT(Shell("./k 11"), Ends(1, "[param-range]"));
  EXPECT_THAT(Shell("./k 12"), Ends(1, "not a multiple"));
  EXPECT_EQ(Got("13"), "63 62 61 30");
  EXPECT_THAT(Shell("./k 0 1025"), Ends(1, "[launch-limit]"));
  EXPECT_THAT(Shell("./k 0 1 70000"), Ends(1, "the grid has 70000 blocks"));
  EXPECT_THAT(Shell("./k 0 64 2"), Ends(1, "[core-race]"));
}

TEST_F(Threads, AMixedKernelOrdersThemAsVectorWork) {
  ASSERT_THAT(Build(R"(
    using namespace AscendC;
    struct Scale { int factor, offsets[4]; };
    template <int kBound> __simt_vf__ __aicore__ LAUNCH_BOUND(kBound) inline void Fetch(__ubuf__ int* to, __gm__ int* from, Scale scale) {
      for (uint64_t i = Simt::GetThreadIdx(); i < 1024; i += Simt::GetThreadNum()) {
        to[i] = from[i * scale.factor] + scale.offsets[i % 4] + Simt::UintDiv<uint32_t>(i, 0x55555556, 2);
      }
    }
    __global__ __vector__ void k(__gm__ int* x, __gm__ int* y, int way, int threads) {
      GlobalTensor<int> in, out;
      in.SetGlobalBuffer(x), out.SetGlobalBuffer(y);
      LocalTensor<int> tile(TPosition::VECCALC, 0, 1024);
      for (int pass = 0; pass <= (way == 2); ++pass) {
        Simt::VF_CALL<Fetch<2048>>(Simt::Dim3(threads), (__ubuf__ int*)tile.GetPhyAddr(), x, Scale{way == 3 ? 4 : 1, {100}});
        if (way != 1) SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
        DataCopy(way == 2 && pass == 0 ? in : out, tile, 1024);
        if (way == 2 && pass == 0) PipeBarrier<PIPE_ALL>();
      }
    })",
                    "'-DLAUNCH=k<<<blocks, way == 4 ? 217 << 10 : 4096>>>(x, y, way, threads)'"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 2048"), "100 1 2 44");
  EXPECT_THAT(Shell("./k 1"), Ends(1, "[pipe-race]"));
  EXPECT_THAT(Shell("./k 2"), Ends(0, "[stale-cache]"));
  EXPECT_THAT(Shell("AICSIM_JSON=p.json ./k 3 1024"), Ends(0, "takes 4.0 sectors of GM, where 1.0 would do"));
  EXPECT_THAT(Read("p.json"),
              ContainsRegex(R"("line": 6, "kind": "load", "steps": 32, "lanes": 1024,.*"sectors": 128)"));
  EXPECT_THAT(Shell("./k 4"), Ends(1, "data cache under 32 KiB"));
}

}  // namespace
}  // namespace aicsim::driver
