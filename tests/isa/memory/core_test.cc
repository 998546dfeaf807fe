// Buffers, synchronisation, scalar work and output.
#include <fmt/core.h>

#include <random>

#include "isa/api/state/tensor_state.h"
#include "isa/core/rewritten.h"
#include "tests/isa/memory/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

std::vector<std::string> Story(const std::vector<isa::Sync>& syncs) {
  std::vector<std::string> lines;
  for (const isa::Sync& sync : syncs) {
    constexpr const char* kVerbs[] = {"set", "wait", "barrier", "lock", "unlock", "signal", "await"};
    const bool flag = sync.kind == isa::Sync::Kind::kSet || sync.kind == isa::Sync::Kind::kWait;
    lines.push_back(fmt::format("{} {}", kVerbs[static_cast<int>(sync.kind)], Name(sync.pipe)) +
                    (flag ? fmt::format(" {} {}", Name(sync.other), sync.id) : ""));
  }
  return lines;
}

TEST(Queues, AddTheFlagsOfTheirPosition) {
  Bench bench(isa::Arch::k910B);
  {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, 64);
    pipe.InitBuffer(out, 1, 64);
    in.EnQue(in.AllocTensor<float>());
    EXPECT_EQ(GetTPipePtr()->FetchEventID(HardEvent::MTE2_V), 1);
    in.FreeTensor(in.DeQue<float>());
    in.FreeTensor(in.AllocTensor<float>());
    out.EnQue(out.AllocTensor<float>());
    out.FreeTensor(out.DeQue<float>());
  }
  EXPECT_THAT(Story(bench.syncs), ElementsAre("set MTE2 V 0", "wait V MTE2 0", "set V MTE2 0", "wait MTE2 V 0",
                                              "set V MTE2 0", "set V MTE3 0", "wait MTE3 V 0", "set MTE3 V 0",
                                              "wait MTE2 V 0", "wait V MTE3 0", "barrier ALL"));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Queues, HandOutTheirBuffersInTurn) {
  Bench bench;
  TPipe pipe;
  TBuf<> scratch;
  TQue<TPosition::VECIN, 1> queue;
  pipe.InitBuffer(scratch, 33);
  pipe.InitBuffer(queue, 2, 96);
  for (const uint32_t address : {64, 160, 64}) {
    const LocalTensor<half> tensor = queue.AllocTensor<half>();
    EXPECT_EQ(tensor.GetPhyAddr(), reinterpret_cast<uint64_t>(bench.Ub<half>(address)));
    EXPECT_EQ(tensor.GetSize(), 48U);
    queue.FreeTensor(tensor);
  }
  EXPECT_GE(bench.syncs.back().id, 16U) << "the 950 leaves the event ids to the kernel";
}

TEST(Queues, MisuseIsReported) {
  const auto faults_of = [](const auto& steps) {
    Bench bench;
    StopMessage([&] {
      TPipe pipe;
      TQue<TPosition::VECIN, 1> queue;
      pipe.InitBuffer(queue, 2, 32);
      steps(queue, queue.AllocTensor<float>());
    });
    return bench.faults.empty() ? "" : Info(bench.faults[0].kind).name + (": " + bench.faults[0].message);
  };
  using Queue = TQue<TPosition::VECIN, 1>&;
  using Tensor = const LocalTensor<float>&;
  EXPECT_EQ(faults_of([](Queue q, Tensor t) { q.EnQue(t), q.FreeTensor(q.DeQue<float>()); }), "");
  EXPECT_THAT(faults_of([](Queue q, Tensor t) { q.FreeTensor(t), q.FreeTensor(t); }),
              HasSubstr("queue-misuse: FreeTensor is given a tensor that is free"));
  EXPECT_THAT(faults_of([](Queue q, Tensor t) { q.EnQue(t), q.FreeTensor(t); }), HasSubstr("still in its queue"));
  EXPECT_THAT(faults_of([](Queue q, Tensor) { q.DeQue<float>(); }), HasSubstr("queue empty"));
  EXPECT_THAT(faults_of([](Queue q, Tensor t) { q.EnQue(t), q.EnQue(q.AllocTensor<float>()); }),
              HasSubstr("queue full"));
  EXPECT_THAT(faults_of([](Queue q, Tensor) { q.AllocTensor<float>(), q.AllocTensor<float>(); }),
              HasSubstr("none of the queue's 2 buffers"));
  EXPECT_THAT(faults_of([](Queue, Tensor) {}), HasSubstr("never goes back"));
}

TEST(Queues, The910BHasEightFlagsForAPosition) {
  for (const int buffers : {8, 9}) {
    Bench bench(isa::Arch::k910B);
    StopMessage([&] {
      TPipe pipe;
      TQue<TPosition::VECIN, 1> queue;
      pipe.InitBuffer(queue, buffers, 32);
      for (int i = 0; i < buffers; ++i) queue.FreeTensor(queue.AllocTensor<float>());
    });
    EXPECT_EQ(bench.TakeFaults().size(), buffers - 8U);
  }
}

TEST(Buffers, OverflowListsWhatFillsUb) {
  const auto three_buffers = [] {
    TPipe pipe;
    TBuf<> buffers[3];
    for (TBuf<>& buffer : buffers) pipe.InitBuffer(buffer, 81920);
  };
  {
    Bench bench(isa::Arch::k910B);
    StopMessage(three_buffers);
    ASSERT_EQ(bench.faults.size(), 1U);
    EXPECT_EQ(bench.faults[0].kind, isa::FaultKind::kUbOverflow);
    EXPECT_EQ(bench.faults[0].notes.size(), 2U);
  }
  Bench bench;
  three_buffers();
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Buffers, PoolsShareBytesAndStartOverOnReset) {
  Bench bench;
  TPipe pipe;
  TBufPool<TPosition::VECCALC> first;
  TBufPool<TPosition::VECCALC> second;
  TBuf<> a;
  TBuf<> b;
  pipe.InitBuffer(a, 64);
  pipe.InitBufPool(first, 256);
  pipe.InitBufPool(second, 256, first);
  first.InitBuffer(a, 256);
  second.InitBuffer(b, 128);
  EXPECT_EQ(a.Get<float>().GetPhyAddr(), b.Get<float>().GetPhyAddr());
  first.Reset();
  first.InitBuffer(a, 256);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  StopMessage([&] { first.InitBuffer(b, 32); });
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("ub-overflow"));
}

TEST(Buffers, ArraysKeepClearOfPools) {
  Bench bench;
  const char keys[2] = {};
  EXPECT_EQ(isa::AllocateUbArray(40, &keys[0], {}), bench.Ub<char>());
  EXPECT_EQ(bench.Local<float>(8).GetPhyAddr(), reinterpret_cast<uint64_t>(bench.Ub<char>(64)));
  EXPECT_EQ(isa::AllocateUbArray(32, &keys[1], {}), bench.Ub<char>(bench.core.ub_bytes - 32));
  EXPECT_EQ(isa::AllocateUbArray(40, &keys[0], {}), bench.Ub<char>());
}

TEST(Buffers, ATensorOutlivesItsTBuf) {
  Bench bench;
  TPipe pipe;
  for (int round = 0; round < 100; ++round) {
    std::vector<LocalTensor<float>> tensors;
    for (std::optional<TBuf<>> buffer; tensors.size() < 3; tensors.push_back(buffer->Get<float>())) {
      pipe.InitBuffer(buffer.emplace(), 256);
    }
    for (const LocalTensor<float>& tensor : tensors) Duplicate(tensor, 1.0F, 64);
    pipe.Reset();
  }
  EXPECT_THAT(bench.faults, IsEmpty());
  EXPECT_LT(isa::Core::Running().tensor_state().layout.buffers.size(), 10U);
}

TEST(Buffers, BoundTheirTensors) {
  Bench bench;
  const auto small = bench.Local<float>(128);
  const auto large = bench.Local<float>(256);
  Adds(large, small, 1, 256);
  EXPECT_THAT(bench.faults.at(0).message, HasSubstr("Adds's src covers bytes 0..1023 of a tensor that has 512"));
  EXPECT_THAT(bench.TakeFaults(), ::testing::Contains("ub-out-of-bounds"));
  Adds(large, small, 1, 128);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());

  const int issued = bench.tensor_ops;
  Duplicate(LocalTensor<float>(TPosition::VECCALC, bench.core.ub_bytes - 32, 16), 0, 16);
  Duplicate(LocalTensor<float>(), 0, 8);
  EXPECT_EQ(large.GetValue(1 << 20), 0);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("ub-out-of-bounds", "ub-out-of-bounds", "ub-out-of-bounds"));
  EXPECT_EQ(bench.tensor_ops, issued);
}

TEST(Buffers, CubePositionsLieInMemoriesOfTheirOwn) {
  Bench bench;
  EXPECT_EQ(LocalTensor<half>(TPosition::B1, 64, 16).address_.bufferAddr, BaseOf(aicsim::isa::Space::kL1) + 64);
}

TEST(Sync, EventIdsBeyondSevenAreReported) {
  Bench bench(isa::Arch::k910B);
  SetFlag<HardEvent::V_MTE3>(EVENT_ID7);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  WaitFlag<HardEvent::V_MTE3>(8);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("param-range"));
  EXPECT_THAT(Story(bench.syncs), ElementsAre("set V MTE3 7", "wait MTE3 V 0"));
}

TEST(Sync, EachRoundOfABarrierCountsEveryBlock) {
  Bench bench;
  bench.core.block_count = 4;
  for (int round = 0; round < 17; ++round) SyncAll();
  EXPECT_THAT(Story({bench.syncs.begin(), bench.syncs.begin() + 3}), ElementsAre("barrier ALL", "signal S", "await S"));
  EXPECT_EQ(bench.syncs[2].count, 4U);
  EXPECT_NE(bench.syncs[5].id, bench.syncs[2].id);
  EXPECT_EQ(bench.syncs.back().id, bench.syncs[2].id);
  EXPECT_EQ(bench.syncs.back().count, 8U);
}

TEST(Scalars, AccessesAreEmitted) {
  Bench bench;
  const auto global = bench.Global(Iota<int32_t>(4));
  const auto local = bench.Local<int32_t>(8);
  local.SetValue(3, global.GetValue(2));
  global.SetValue(1, local(3) + 5);
  PipeBarrier<PIPE_ALL>();
  EXPECT_THAT(Values(global), ElementsAre(0, 7, 2, 3));
  EXPECT_EQ(bench.scalar_ops.at(1).address, 12U);
  EXPECT_EQ(bench.scalar_ops.size(), 3U);  // A reference is no access: the pass sees those that go through it.

  EXPECT_EQ(AtomicAdd(global.GetPhyAddr(1), 3), 7);
  EXPECT_EQ(AtomicCas(reinterpret_cast<uint32_t*>(global.GetPhyAddr(2)), 9U, 4U), 2U);
  EXPECT_EQ(AtomicCas(reinterpret_cast<uint32_t*>(global.GetPhyAddr(3)), 3U, 4U), 3U);
  EXPECT_THAT(Values(global), ElementsAre(0, 10, 2, 4));
  global.SetValue(4, 1);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("gm-out-of-bounds"));
}

TEST(Scalars, ALoopOverElementsIsOneCommandForEachLine) {
  Bench bench;
  const auto x = bench.Local(Iota<float>(100));
  const auto y = bench.Local<float>(100);
  for (int i = 0; i < 100; ++i) y.SetValue(i, x.GetValue(i));
  EXPECT_EQ(y.GetValue(99), 99);
  PipeBarrier<PIPE_ALL>();
  ASSERT_EQ(bench.scalar_ops.size(), 3U);
  EXPECT_EQ(bench.scalar_ops[1].count, 100U);
  EXPECT_EQ(bench.scalar_ops[1].bytes, 400U);

  for (int i = 0; i < 100; ++i) x.SetValue(i, 2 * x.GetValue(i));
  PipeBarrier<PIPE_ALL>();
  EXPECT_EQ(bench.scalar_ops.size(), 5U) << "also in place";
}

TEST(Scalars, RunsKeepTheOrderOfEachElementsFirstReadAndWrite) {
  constexpr int kElements = 64;
  std::mt19937 random(1);
  Bench bench;
  const auto x = bench.Local<float>(kElements);
  for (int trial = 0; trial < 500; ++trial) {
    std::array<std::string, kElements> done;
    std::array<std::string, kElements> emitted;
    std::vector<std::array<uint32_t, 3>> lines(1 + random() % 4);  // The next element, 1 to write, and its period.
    for (auto& line : lines) line = {static_cast<uint32_t>(random() % 40), random() % 2 != 0, 1U + (random() % 3 == 0)};
    for (uint32_t trip = 0; trip < 24; ++trip) {
      for (auto& [at, writes, period] : lines) {
        if (trip % period != 0) continue;
        const isa::Site site = isa::Site::Here("loop", 1 + writes + period);
        writes != 0 ? x.SetValue(at, 1, site) : void(x.GetValue(at, site));
        done.at(at++) += "rw"[writes];
      }
    }
    PipeBarrier<PIPE_ALL>();
    int64_t accesses = 0;
    for (const isa::ScalarOp& op : std::exchange(bench.scalar_ops, {})) {
      for (uint32_t i = 0; i < op.bytes / sizeof(float); ++i)
        emitted.at(op.address / sizeof(float) + i) += op.kind == isa::ScalarOp::Kind::kWrite ? 'w' : 'r';
      accesses += op.count;
    }
    for (int i = 0; i < kElements; ++i) {  // Repeats are only counted, so the first of each kind must be in order.
      accesses -= std::ssize(done[i]);
      for (std::string* kinds : {&done[i], &emitted[i]}) {
        const size_t other = kinds->find_first_not_of(kinds->substr(0, 1));
        *kinds = kinds->substr(0, 1) + (other == std::string::npos ? "" : kinds->substr(other, 1));
      }
    }
    ASSERT_EQ(accesses, 0) << trial;
    ASSERT_EQ(emitted, done) << trial;
  }

  for (int i = 0; i <= kElements; ++i) x.GetValue(i);
  EXPECT_EQ(std::exchange(bench.faults, {}).size(), 1U) << "a run ends with its buffer";
}

TEST(Scalars, ListsOfTensors) {
  Bench bench;
  const auto list = bench.Global<uint64_t>({56, 2, 3, 4, uint64_t{1} << 32 | 2, 5, 6, 0x1000, 0x2000});
  const ListTensorDesc tensors(list.GetPhyAddr());
  uint64_t shape[2];
  TensorDesc<float> desc;
  desc.SetShapeAddr(shape);
  tensors.GetDesc(desc, 1);
  EXPECT_EQ(tensors.GetSize(), 2U);
  EXPECT_EQ(desc.GetIndex(), 1U);
  EXPECT_EQ(desc.GetDataObj().GetSize(), 30U);
  EXPECT_EQ(desc.GetDataPtr(), reinterpret_cast<float*>(0x2000));
}

TEST(Scalars, Functions) {
  Bench bench;
  EXPECT_EQ(GetSFFValue<1>(0x1000000000000100), 8);
  EXPECT_EQ(GetSFFValue<0>(~uint64_t{0}), -1);
  EXPECT_EQ(CountBitsCntSameAsSignBit(0x0100000000000020), 6);
  EXPECT_EQ((Cast<float, int32_t, RoundMode::CAST_ROUND>(-2.5F)), -3);
  EXPECT_EQ(static_cast<float>(NumericLimits<half>::Lowest()), -65504);
  EXPECT_EQ(NumericLimits<float>::Min(), std::numeric_limits<float>::min());
  EXPECT_EQ(NumericLimits<int8_t>::Max(), 127);
  uint32_t magic = 0;
  uint32_t shift = 0;
  GetUintDivMagicAndShift(magic, shift, 7U);
  EXPECT_EQ((1000 + (uint64_t{1000} * magic >> 32)) >> shift, 142U);
}

TEST(Output, PrintfGoesByTheTypesOfItsArguments) {
  Bench bench;
  AscendC::printf("%d %5.1f %s %lx %u %d%% %s %d\n", block_idx, half(1.5), "text", int64_t{-1}, -1, 2.0F, 3);
  EXPECT_EQ(bench.printed, "[AIV Block 0/1] 0   1.5 text ffffffffffffffff 4294967295 2.000000% 0x3 %d\n");
}

TEST(Output, DumpTensorFollowsItsShape) {
  Bench bench;
  const uint32_t dims[] = {2, 2};
  DumpTensor(bench.Local(Iota<int8_t>(4, -1)), 5, 3, ShapeInfo(2, dims));
  EXPECT_EQ(bench.printed,
            "DumpTensor: desc=5, addr=0x0, data_type=int8, position=UB, dump_size=3\n"
            "shape is [2, 2], dumpSize is 3, data is not enough.\n[[-1,0],\n[1,-]]\n");
}

TEST(Output, AFailedAssertionEndsTheKernel) {
  Bench bench;
  ASSERT(GetBlockNum() == 1);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  EXPECT_EQ(StopMessage([] { FailAssertionWith(isa::Site::Here(), "n > 1", "n is %d\n", 1); }), "");
  EXPECT_EQ(bench.faults.at(0).message, "assertion `n > 1' fails: n is 1");
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("assertion"));
}

}  // namespace
}  // namespace aicsim::testing
