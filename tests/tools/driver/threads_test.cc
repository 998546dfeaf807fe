// SIMT programs: their values and their profiles, and the ways to run them.
#include "tests/tools/driver/kernel_program.h"

namespace aicsim::driver {
namespace {

using ::testing::ContainsRegex;

using Threads = ThreadProgram;

TEST_F(Threads, TheExampleIsRightAndItsRaceIsFound) {
  const std::string run = "aicsim run $ROOT/examples/histogram.asc --enable-simt ";
  EXPECT_THAT(Shell(run + "--threads 1 --json one.json"), Ends(0, "the counts are right"));
  Shell(run + "--threads 2 --json two.json");
  EXPECT_EQ(Read("one.json"), Read("two.json"));
  EXPECT_THAT(Shell(run + "-DFORGET_BARRIER"), Ends(1, "[thread-race]"));
}

TEST_F(Threads, StoresUnderABranchReachTheirOwnSectorsOfL2) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int*, int) {
      for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < COUNT; i += gridDim.x * blockDim.x) {
        if (i * i * 0x9E3779B1u >> 31) y[i] = x[i]; else y[i] = 0;
      }
    })",
                        "-DCOUNT=1048576u"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k 0 56 1024"), Ends(0, "It leaves 4.2 MB dirty"));
}

constexpr const char* kValues = R"(
  struct Pair { short a, b; };
  __aicore__ int Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
  __global__ void k(int* x, int* y, int*, int way) {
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
    Shell("AICSIM_JSON=" + level + ".json ./k 4 1 1024");
  }
  EXPECT_EQ(Read("0.json"), Read("3.json"));
}

TEST_F(Threads, AMixedKernelOrdersThemAsVectorWork) {
  ASSERT_THAT(BuildMixed(R"(
    struct Scale { int factor, offsets[4]; };
    template <int kBound> __simt_vf__ __aicore__ LAUNCH_BOUND(kBound) inline void Fetch(__ubuf__ int* to, __gm__ int* from, Scale scale) {
      for (uint64_t i = Simt::GetThreadIdx(); i < 1024; i += Simt::GetThreadNum()) {
        to[i] = from[i * scale.factor] + scale.offsets[i % 4] + Simt::UintDiv<uint32_t>(i, 0x55555556, 2);
      }
    }
    __global__ __vector__ void k(__gm__ int* x, __gm__ int* y, __gm__ int*, int way, int threads) {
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
                         "way == 4 ? 217 << 10 : 4096"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 1 2048"), "100 1 2 44");
  EXPECT_THAT(Shell("./k 1"), Ends(1, "[pipe-race]"));
  EXPECT_THAT(Shell("./k 2"), Ends(0, "[stale-cache]"));
  EXPECT_THAT(Shell("AICSIM_JSON=p.json ./k 3 1 1024"), Ends(0, "takes 4.0 sectors of GM, where 1.0 would do"));
  EXPECT_THAT(Read("p.json"),
              ContainsRegex(R"("line": 5, "kind": "load", "steps": 32, "lanes": 1024,.*"sectors": 128)"));
  EXPECT_THAT(Shell("./k 4"), Ends(1, "data cache under 32 KiB"));
}

TEST_F(Threads, CooperativeGroupsDivideABlock) {
  ASSERT_THAT(BuildPure(R"(
    #include "simt_api/cooperative_groups.h"
    using namespace cooperative_groups;
    __global__ void k(int* x, int* y, int*, int way) {
      __ubuf__ block_tile_memory<256> scratch;
      __ubuf__ int shared[256];
      const thread_block block = this_thread_block(scratch);
      const int t = block.thread_rank();
      const thread_block_tile<4> four = tiled_partition<4>(tiled_partition<32>(block));
      const auto wide = tiled_partition<64>(block);
      int v = x[t];
      if (way == 0) v = four.shfl_down(v, 1) + 100 * four.ballot(t % 4 != 1) + 10000 * four.meta_group_size();
      if (way == 1 && t % 3 != 1) {
        const coalesced_group active = coalesced_threads();
        v = active.shfl_down(v, 1) + 100 * active.size() + 10000 * binary_partition(active, t < 8).ballot(t == 3);
      }
      if (way == 2) v = wide.shfl(v, 40) + 100 * wide.any(t == 63) + 1000 * wide.all(t != 63);
      if (way >= 3) {
        shared[t] = t;
        if (way == 3 || way == 5) four.sync();
        if (way == 6) wide.sync();
        v = shared[t ^ (way < 5 ? 3 : 32)] + 1000 * tiled_partition(block, 8).thread_rank();
      }
      y[t] = v;
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0"), "81301 81302 81303 81334");
  EXPECT_EQ(Got("1"), "42102 1 42103 2235");
  EXPECT_EQ(Got("2 1 256"), "140 140 140 140");
  EXPECT_EQ(Got("3"), "3 1002 2001 1034");
  EXPECT_THAT(Shell("./k 4"), Ends(0, "they are lanes of one warp"));
  EXPECT_THAT(Shell("./k 5"), Ends(1, "[thread-race]"));
  EXPECT_EQ(Got("6 1 256"), "32 1033 2034 1001");
}

TEST_F(Threads, ATrapSeesTheirArithmetic) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int*, int way) {
      float v = x[threadIdx.x];
      if (way == 1) v = 1 / (v - 40);
      if (way == 2) v = sqrtf(60 - v);
      if (way == 3) v = half(v) * half(2000);
      if (way == 4) v = ASCRT_INF_F * v + 1;
      y[threadIdx.x] = v;
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("1"), "0 0 0 0");
  const std::string trap = "AICSIM_TRAP=nonfinite ./k ";
  EXPECT_THAT(Shell(trap + "1"), Ends(1,
                                      "k.asc:4: error: a division makes inf in float32 from finite operands: at thread "
                                      "40 in block 0, x = 1, y = 0"));
  EXPECT_THAT(Shell(trap + "2"), Ends(1, "k.asc:5: error: sqrtf makes NaN"));
  EXPECT_THAT(Shell(trap + "3"), Ends(1, "makes inf in float16 from finite operands: at thread 33"));
  EXPECT_THAT(Shell(trap + "4"), Ends(0, "checks: clean"));
}

TEST_F(Threads, ADebuggerSeesOneThreadsVariables) {
  if (Shell("command -v gdb").status != 0) GTEST_SKIP() << "gdb is not installed";
  ASSERT_THAT(BuildPure(kValues, "-g -O0"), Ends(0, ""));
  EXPECT_EQ(Shell("AICSIM_THREADS=1 gdb -batch -ex 'break k.asc:18 if threadIdx.x == 41' -ex 'run 4' -ex 'print t'"
                  " -ex 'print v + way' -ex 'print own' ./k | grep '^\\$'")
                .out,
            "$1 = 41\n$2 = 45\n$3 = {5, 7, 9, 11, 13}\n");
}

TEST_F(Threads, APureKernelIsLaunchedAndTuned) {
  Write("gather.asc", R"(
    __global__ void gather(const float* table, const int* index, float* y, int count) {
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) y[i] = table[index[i]];
    })");
  const std::string kernel = " gather.asc --enable-simt table=random:float32:500 index=random:int32:9000:0..499 ";
  const std::string launch = "aicsim launch" + kernel + "--blocks 4 ";
  EXPECT_THAT(Shell(launch + "--block-threads 256 count=9000 -o y=y.npy:float32:9000"), Ends(0, "checks: clean"));
  EXPECT_THAT(Shell(launch + "count=9000 -o y=z.npy:float32:9000"), Ends(2, "needs --block-threads"));
  EXPECT_THAT(Shell(launch + "--block-threads 256 count=8990 --expect y=y.npy"),
              Ends(1, "leaves 40 of the 36,000 bytes of y unwritten"));
  EXPECT_THAT(Shell(launch + "--block-threads 256 count=9000 --seed 1 --expect y=y.npy"),
              Ends(1, "stored by a thread at ./gather.asc:3"));
  EXPECT_THAT(Shell("aicsim tune" + kernel +
                    "count=9000 -o y=z.npy:float32:9000 --sweep blocks=1,9 --sweep block_threads=32,1024"),
              Ends(0, "--blocks 9 --block-threads 1024"));
  // A program's grid follows the number of blocks that the tuner tries.
  EXPECT_THAT(Shell("AICSIM_EVERY_LAUNCH_BLOCKS=40 aicsim run $ROOT/examples/histogram.asc --enable-simt"),
              Ends(0, "the counts are right"));
}

TEST_F(Threads, TheyRunOnTheVectorCoresOfAMixedKernel) {
  Write("other.asc", R"(
    __simt_vf__ void Double(__gm__ int* x) { x[threadIdx.x] *= 2; }
    __global__ __vector__ void first(__gm__ int* x) { asc_vf_call<Double>(dim3(64), x); }
    void First(int* x) { first<<<1>>>(x); })");
  ASSERT_THAT(BuildProgram(R"(
    using namespace AscendC;
    void First(int* x);
    __simt_vf__ void AddTo(__gm__ int* y, __gm__ int* x) { y[threadIdx.x] += x[threadIdx.x] + 100 * blockIdx.x + 1000 * gridDim.x; }
    __global__ __mix__(1, 2) void k(__gm__ int* x, __gm__ int* y) {
      if ASCEND_IS_AIC CrossCoreSetFlag<2, PIPE_FIX>(0);
      if ASCEND_IS_AIV CrossCoreWaitFlag<2, PIPE_V>(0);
      asc_vf_call<AddTo>(dim3(32), y + 32 * GetBlockIdx(), x + 32 * GetBlockIdx());
    })",
                           "First(x), k<<<1>>>(x, y)", "1, 33", "other.asc"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k"), Ends(0, "got 1003 1099"));
}

}  // namespace
}  // namespace aicsim::driver
