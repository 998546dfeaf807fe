// What the sanitizer finds in SIMT programs: each fault, and the nearest kernel without it.
#include "tests/tools/driver/kernel_program.h"

namespace aicsim::driver {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using ThreadChecks = ThreadProgram;

TEST_F(ThreadChecks, RacesWithinABlock) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int*, int way) {
      __ubuf__ int shared[64];
      const int t = threadIdx.x;
      shared[t] = t;
      if (way != 1) asc_syncthreads();
      int v = shared[63 - t];
      if (way == 2) x[t / 2] = t;
      if (way == 3) x[0] = 5;
      if (way == 4) ((char*)x)[t] = t;
      if (way == 5 || way == 6) t == 0 ? x[0] = 1 : t == 63 ? v = ((char*)x)[way - 2] : 0;
      if (way == 7 || way == 8) { asc_atomic_add(x, 1); if (way == 8) asc_syncthreads();
                                  v = *x; }
      if (way == 9) x[t] += 1, v = x[t ^ 1];
      if (way == 10) x[t] += 1, v = x[t];
      if (way == 11) for (int old = *y, seen; (seen = asc_atomic_cas(y, old, old + 2)) != old;) old = seen;
      if (way == 12 || way == 13) { v = x[5]; if (way == 13) asc_syncthreads();
                                    if (t == 63) x[5] = 0; }
      if (way != 11) y[t] = v;
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0"), "63 62 61 30");
  const Outcome race = Shell("./k 1");
  EXPECT_THAT(race, Ends(1, "k.asc:5: error: thread 32 writes bytes that thread 31 reads [thread-race]"));
  EXPECT_THAT(race.err, HasSubstr("k.asc:7: note: thread 31 reads them here"));
  EXPECT_THAT(race.err, HasSubstr("in block 0"));
  EXPECT_THAT(race.err, Not(HasSubstr("uninit-read")));
  EXPECT_THAT(Shell("./k 2"), Ends(1, "thread 1 writes bytes that thread 0 writes"));
  EXPECT_THAT(Shell("./k 3"), Ends(0, "both store the same value"));
  EXPECT_EQ(Got("4"), "63 62 61 30");
  EXPECT_THAT(Shell("./k 5"), Ends(1, "thread 63 reads bytes that thread 0 writes"));
  EXPECT_EQ(Got("6"), "63 62 61 30");
  EXPECT_THAT(Shell("./k 7"), Ends(1, "thread 32 atomically updates bytes that thread"));
  EXPECT_EQ(Got("8"), "64 64 64 64");
  EXPECT_THAT(Shell("./k 9"), Ends(0, "they are lanes of one warp"));
  EXPECT_EQ(Got("10"), "1 2 3 34");
  EXPECT_EQ(Got("11 70"), "8960 1 2 33");
  EXPECT_THAT(Shell("./k 12"), Ends(1, "k.asc:18: error: thread 63 writes bytes that thread 0 reads"));
  EXPECT_EQ(Got("13"), "5 5 5 5");
}

TEST_F(ThreadChecks, BarriersLimitsAndBadOperands) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int* fresh, int way) {
      __ubuf__ int shared[64];
      const int t = threadIdx.x, bad = way % 2;
      if (t < 64 - (way == 1)) shared[t] = t;
      asc_syncthreads();
      int v = shared[63 - t % 64];
      if (way / 2 == 1) { if (t < 64 - bad) asc_syncthreads();
                          else asc_syncthreads(); }
      if (way / 2 == 2) { if (t > 63 - bad) return; asc_syncthreads(); }
      if (way / 2 == 3) v = x[t * 65 + bad];
      if (way / 2 == 4) v = shared[t + bad];
      if (way / 2 == 5) v /= t + 1 - bad;
      if (way / 2 == 6) v = asc_shfl(v, 0, 4 - bad);
      if (way / 2 == 7) v = *(int*)((char*)x + 4 - (t == 7) * bad);
      if (way / 2 == 8) asc_syncthreads(), asc_atomic_add((int64_t*)(bad ? shared : x), 1);
      if (way / 2 == 9) fresh[t] = t, v = fresh[t + 64 * bad];
      if (way / 2 == 10) bad ? asc_atomic_add(fresh, 1) : asc_atomic_cas(fresh, 0, 1);
      y[t] = v;
    })"),
              Ends(0, ""));
  EXPECT_THAT(Shell("./k 20"), Ends(0, "warning: a thread's compare-and-swap tests bytes that nothing has written"));
  EXPECT_THAT(Shell("./k 21"), Ends(1, "error: a thread atomically updates bytes that hold arbitrary values"));
  for (int way = 0; way < 20; way += 2) Got(std::to_string(way));
  EXPECT_THAT(Shell("./k 1"), Ends(1, "[uninit-read]"));
  EXPECT_THAT(Shell("./k 3"), Ends(1, "k.asc:9: error: thread 63 waits at this barrier, and thread 0 at another"));
  EXPECT_THAT(Shell("./k 5"), Ends(0, "thread 0 waits, and thread 63 has returned, in block 0"));
  const Outcome past_end = Shell("./k 7");
  EXPECT_THAT(past_end, Ends(1, "[gm-out-of-bounds]"));
  EXPECT_THAT(past_end.err, HasSubstr("in thread 63 of block 0"));
  EXPECT_THAT(Shell("./k 9"), Ends(1, "[ub-out-of-bounds]"));
  EXPECT_THAT(Shell("./k 11"), Ends(0, "[zero-divisor]"));
  EXPECT_THAT(Shell("./k 13"), Ends(1, "[param-range]"));
  EXPECT_THAT(Shell("./k 15"), Ends(1, "in thread 7 of block 0"));
  EXPECT_THAT(Shell("./k 17"), Ends(1, "an atomic of 64 bits works only on GM"));
  EXPECT_THAT(Shell("./k 19"), Ends(1, "[uninit-read]"));
  EXPECT_EQ(Got("0 1 1024"), "63 62 61 30");
  EXPECT_THAT(Shell("./k 0 1 1025"), Ends(1, "[launch-limit]"));
  EXPECT_THAT(Shell("./k 0 70000"), Ends(1, "the grid has 70000 blocks"));
  EXPECT_THAT(Shell("./k 0 2"), Ends(1, "[core-race]"));
}

TEST_F(ThreadChecks, ScatteredAndDistantAccessesAreExact) {
  ASSERT_THAT(BuildPure(R"(
    __aicore__ unsigned Shuffled(unsigned i) { i = i * 0x9E3779B1u % COUNT; return (i ^ i >> 11) * 0x85EBCA6Bu % COUNT; }
    __global__ void k(int* x, int* y, int* fresh, int way) {
      const unsigned first = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x, bad = way % 2;
      for (unsigned i = first; i < COUNT; i += all) {
        const unsigned at = bad && i == COUNT - 1 ? 0 : i;
        if (way / 2 == 0) y[at] = i;
        if (way / 2 == 1) y[Shuffled(at)] = i;
        if (way / 2 == 2) y[Shuffled(at)] = 7;
        if (way / 2 == 3 && (i != 5000 || !bad)) fresh[Shuffled(i)] = i;
      }
      asc_syncthreads();
      for (unsigned i = first; way / 2 == 3 && i < COUNT; i += all) y[i] = fresh[Shuffled(i)];
      if (way / 2 == 4) y[Shuffled(first) / 2 + COUNT / 2 * (1 - bad)] = 1;
      for (unsigned i = first; way / 2 == 4 && i < COUNT / 2; i += all) x[i] = y[i];
    })",
                        "-DCOUNT=1048576u"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 1 1024"), "0 1 2 33");
  EXPECT_THAT(Shell("./k 1 1 1024"), Ends(1, "thread 1023 writes bytes that thread 0 writes [thread-race]"));
  EXPECT_EQ(Got("2 1 1024"), Got("2 256 1024"));
  EXPECT_THAT(Shell("./k 3 1 1024"), Ends(1, "thread 1023 writes bytes that thread 0 writes [thread-race]"));
  EXPECT_THAT(Shell("./k 3 256 1024"), Ends(1, "bytes 0..3 of allocation 2, in block 255"));
  EXPECT_THAT(Shell("./k 5 256 1024"), Ends(0, "both store the same value"));
  EXPECT_EQ(Got("6 4 1024"), "0 1 2 33");
  EXPECT_EQ(Got("8"), "0 1 2 33");
  EXPECT_THAT(Shell("./k 9"), Ends(1, "[thread-race]"));
  EXPECT_THAT(Shell("./k 7 4 1024"), Ends(1, "[uninit-read]"));
}

TEST_F(ThreadChecks, BranchesOnDataAndLongStridesAreExact) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int* fresh, int way) {
      const unsigned first = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x, bad = way % 2;
      for (unsigned i = first; i < COUNT; i += all) {
        const unsigned at = bad && i == COUNT - 1 ? 1 : i;
        if (way / 2 == 0) y[at % 256 * 256 + at / 256] = i;
        if (way / 2 == 1 && (at * at * 0x9E3779B1u >> 30) != 1) y[at] = i + 1;
        if (way / 2 == 2 && (i * i * 0x9E3779B1u >> 29) != 1) fresh[i] = 1;
        else if (way / 2 == 2 && !(bad && i > COUNT - 99)) fresh[i] = 2;
        const unsigned j = bad && i / 32 == 1000 ? i - 672 : i;
        if (way / 2 == 3 && i < 672 * 97) fresh[j % 672 * 97 + j / 672] = i;
      }
      asc_syncthreads();
      for (unsigned i = first; way / 2 == 3 && !bad && i < 672 * 97; i += all) y[i] = fresh[i % 672 * 97 + i / 672];
      for (unsigned i = first; way / 2 == 2 && i < COUNT; i += all) y[i] = fresh[i] > 0;
    })",
                        "-DCOUNT=65536u"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 8 256"), "0 256 512 8448");
  EXPECT_THAT(Shell("./k 1 1 256"), Ends(1, "thread 255 writes bytes that thread 1 writes [thread-race]"));
  EXPECT_THAT(Got("2 8 256"), ::testing::StartsWith("1 2 "));
  EXPECT_THAT(Shell("./k 3 1 256"), Ends(1, "thread 255 writes bytes that thread 1 writes [thread-race]"));
  EXPECT_THAT(Shell("./k 3 8 256"), Ends(1, "[core-race]"));
  EXPECT_EQ(Got("4 8 256"), "1 1 1 1");
  EXPECT_THAT(Shell("./k 5 8 256"), Ends(1, "[uninit-read]"));
  EXPECT_EQ(Got("6 5 512"), "0 1 2 33");
  EXPECT_THAT(Shell("./k 7 5 512"), Ends(1, "[core-race]"));
}

// The threads of each block gather from the even rows of x, while copies write the odd ones.
TEST_F(ThreadChecks, ScatteredLoadsMeetOnlyTheCopiesThatTheyTouch) {
  ASSERT_THAT(BuildMixed(R"(
    __simt_vf__ void Fetch(__gm__ int* x, __gm__ int* y, int way) {
      const int t = threadIdx.x;
      y[blockIdx.x * 1024 + t] = x[t * t % 251 * 16 + (way == 1 && t == 1023 && blockIdx.x == 1 ? 8 : t % 8)];
    }
    __global__ __vector__ void k(__gm__ int* x, __gm__ int* y, __gm__ int*, int way, int) {
      GlobalTensor<int> table;
      table.SetGlobalBuffer(x);
      LocalTensor<int> tile(TPosition::VECCALC, 0, 1024);
      Duplicate(tile, 0, 1024);
      PipeBarrier<PIPE_ALL>();
      asc_vf_call<Fetch>(dim3(1024), x, y, way);
      for (int row = 1; GetBlockIdx() == 0 && row < 512; row += 2) DataCopy(table[8 * row], tile, 8);
      if (way == 2 && GetBlockIdx() == 0) DataCopy(table[16], tile, 8);
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 3"), "0 17 66 1361");
  EXPECT_THAT(Shell("./k 1 3"), Ends(1, "[core-race]"));
  EXPECT_THAT(Shell("./k 2"), Ends(1, "[pipe-race]"));
}

// The last block to take a ticket adds up what all have stored.
TEST_F(ThreadChecks, AFenceAndAFlagOrderBlocks) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int* parts, int way) {
      __ubuf__ bool is_last;
      const int t = threadIdx.x;
      if (way == 1) asc_threadfence();
      if (t == 40) parts[blockIdx.x] = blockIdx.x;
      if (way == 2) asc_threadfence_block();
      if (way == 0 || way >= 5) asc_threadfence();
      if (way != 5) asc_syncthreads();
      if (way == 3 && t == 0) asc_threadfence();
      if (t == 0) is_last = asc_atomic_add(x, 1) == gridDim.x - 1;
      if (way == 6 && t == 0) y[1] = blockIdx.x + 2;
      asc_syncthreads();
      if (is_last && t == 33) {
        for (int i = 0; i < gridDim.x; ++i) y[0] += parts[i];
        *x = 0;
      }
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 200"), "19900 1 2 33");
  EXPECT_EQ(Got("3 200"), "19900 1 2 33");
  for (const std::string way : {"1", "2", "4", "5"}) {
    const Outcome race = Shell("./k " + way + " 200");
    EXPECT_THAT(race, Ends(1, "k.asc:15: error: thread 33 of block 191 reads bytes that thread 40 of block 0 writes"))
        << way;
    EXPECT_THAT(race.err, HasSubstr("k.asc:6: note")) << way;
  }
  EXPECT_THAT(Shell("./k 6 200"), Ends(1, "k.asc:12: error: thread 0 of block"));
}

TEST_F(ThreadChecks, LocksAndSpins) {
  ASSERT_THAT(BuildPure(R"(
    __global__ void k(int* x, int* y, int*, int way) {
      const int t = threadIdx.x;
      volatile int *flag = x, *sum = y;
      if (way <= 2 && (t % 32 == 0 || way == 2)) {
        while (asc_atomic_cas(x, 0, 1) != 0) {}
        *sum += 1;
        if (way != 1) asc_threadfence();
        asc_atomic_exch(x, 0);
      }
      if (way == 3 || way == 4) {
        int v = 0;
        if (way == 4 && blockIdx.x == 0) v = y[3];
        if (blockIdx.x == 1 && t == 0) { for (int i = 0; i < 500; ++i) sum[100 + i] = i;
                                         y[4] = 9, asc_threadfence(), *flag = 1; }
        if (blockIdx.x == 0 && t == 32) { while (*flag == 0) {}
                                          v = y[4]; }
        if (blockIdx.x == 0 && t / 32 == 1) y[t] = asc_shfl(v, 0);
      }
      if (way == 5) while (*flag == 0) {}
      if (way == 6) while (x[1] == 1) {}
      if (way == 7) for (int tries = 0; tries < 100000 && *flag == 0;) ++tries;
      if (way == 8 && t == 0) { asc_atomic_add(x, 1); while (*flag != gridDim.x) {} }
      if (way == 9) for (bool all = false; !all;) { all = true; for (int i = 0; i < 3; ++i) all &= flag[i] != 0; }
      if (way == 10) while (*x == 0) {}
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 100 256"), "800 1 2 33");
  EXPECT_THAT(Shell("./k 1"), Ends(1, "k.asc:7: error: thread 32 reads bytes that thread 0 writes"));
  const Outcome lanes = Shell("./k 2");
  EXPECT_THAT(lanes, Ends(0, "k.asc:6: warning: thread 1 spins until thread 0 goes on"));
  EXPECT_THAT(lanes.out, HasSubstr("got 64"));
  EXPECT_EQ(Got("3 2"), "0 1 2 9");
  EXPECT_THAT(Shell("./k 4 2"), Ends(0, "k.asc:17: warning: a thread's load may give an old copy"));
  EXPECT_THAT(Shell("./k 5 64 1024"), Ends(1, "k.asc:20: error: every thread that is still running polls"));
  EXPECT_THAT(Shell("./k 6"), Ends(1, "k.asc:21: error: this loop never ends"));
  EXPECT_EQ(Got("7"), "0 1 2 33");
  EXPECT_EQ(Got("8 64"), "0 1 2 33");
  EXPECT_THAT(Shell("./k 8 65"), Ends(1, "[deadlock]"));
  EXPECT_THAT(Shell("./k 9"), Ends(1, "[deadlock]"));
  EXPECT_THAT(Shell("./k 10"), Ends(0, "k.asc:25: warning: this loop does not read memory again"));
}

TEST_F(ThreadChecks, ThreadsTalkWithTheirScalarUnit) {
  ASSERT_THAT(BuildMixed(R"(
    __simt_vf__ void Serve(__ubuf__ volatile int* box, __gm__ int* y, int trips) {
      for (int trip = 1; trip <= trips; ++trip) {
        while (box[0] != trip) {}
        y[threadIdx.x] += box[2];
        asc_syncthreads();
        if (threadIdx.x == 0) asc_threadfence(), box[1] = trip;
      }
    }
    __global__ __vector__ void k(__gm__ int* x, __gm__ int* y, __gm__ int*, int way, int threads) {
      __ubuf__ int words[8];
      __ubuf__ volatile int* box = words;
      box[0] = way == 2, box[1] = 0, box[2] = 100;
      PipeBarrier<PIPE_ALL>();
      asc_vf_call<Serve>(dim3(threads), box, y, way == 2 ? 1 : 3);
      for (int trip = 1; trip <= 3 - way; ++trip) {
        if (way != 2) box[2] = trip, box[0] = trip;
        while (box[1] != trip) {}
      }
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0"), "6 7 8 39");
  EXPECT_THAT(Shell("./k 1"), Ends(1, "k.asc:4: error: every thread that is still running polls"));
  EXPECT_EQ(Got("2"), "100 101 102 133");
}

TEST_F(ThreadChecks, ACachedLineMissesAnotherCoresStore) {
  ASSERT_THAT(BuildMixed(R"(
    __simt_vf__ void AddTo(__gm__ int* to, __gm__ int* from, bool refreshes) {
      if (refreshes) asc_dcci_entire(from);
      to[threadIdx.x] += from[threadIdx.x];
    }
    __global__ __vector__ void k(__gm__ int* x, __gm__ int* y, __gm__ int*, int way, int threads) {
      if (GetBlockIdx() == 0) asc_vf_call<AddTo>(dim3(threads), y, x, false);
      SyncAll();
      if (GetBlockIdx() == 1 && way != 2) asc_vf_call<AddTo>(dim3(threads), x, x, false);
      SyncAll();
      if (GetBlockIdx() == 0) asc_vf_call<AddTo>(dim3(threads), y, x, way == 0);
    })"),
              Ends(0, ""));
  EXPECT_EQ(Got("0 2"), "0 4 8 132");
  EXPECT_THAT(Shell("./k 1 2"), Ends(0, "[stale-cache]"));
  EXPECT_EQ(Got("2 2"), "0 3 6 99");
}

}  // namespace
}  // namespace aicsim::driver
