// What the API's pages forbid: dtypes and forms that a chip lacks, scratch, constraints, and state that is left behind.
#include <filesystem>

#include "isa/api/state/tensor_state.h"
#include "tests/isa/memory/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using isa::Arch;
using ::testing::Contains;
using ::testing::Not;

// The faults since the last call, each as its severity and kind.
std::vector<std::string> Verdicts(Bench& bench) {
  std::vector<std::string> verdicts;
  for (const isa::Fault& fault : std::exchange(bench.faults, {}))
    verdicts.push_back((fault.severity == isa::Severity::kError ? "error " : "warning ") +
                       std::string(Info(fault.kind).name));
  return verdicts;
}

#define EXPECT_FINDS(call, ...)                             \
  do {                                                      \
    call;                                                   \
    EXPECT_THAT(Verdicts(bench), ElementsAre(__VA_ARGS__)); \
  } while (false)
#define EXPECT_REFUSES(call, text) EXPECT_THAT(StopMessage([&] { call; }), HasSubstr(text))

template <class T>
std::vector<uint8_t> BytesIn(const LocalTensor<T>& tensor, size_t count) {
  const auto* first = reinterpret_cast<const uint8_t*>(tensor.GetPhyAddr());
  return {first, first + count};
}

TEST(Offers, NameOnlyWhatTheOpsCanCompute) {
  for (const isa::Offer& offer : isa::kOffers) {
    if (Info(offer.op).form == isa::Form::kTensor) continue;
    EXPECT_TRUE((offer.on_910b | offer.on_950 | offer.in_registers).Without(Info(offer.op).dtypes).empty())
        << offer.name;
  }
}

TEST(Offers, The950NamesTheChipAndWhatWouldWork) {
  Bench bench;
  const auto words = bench.Local<uint32_t>(64, 1);
  const auto wide = bench.Local<int64_t>(64, 1);
  const auto reals = bench.Local<float>(64, 1);
  const auto brains = bench.Local<bfloat16_t>(128, 1);
  EXPECT_REFUSES(Adds(words, words, 1U, 64),
                 "Adds does not take uint32 on the Ascend 950, where it takes int8, uint8, int16, int32");
  EXPECT_FINDS(Add(words, words, words, 64));
  EXPECT_FINDS(Add(wide, wide, wide, 64));
  EXPECT_REFUSES(Add(wide, wide, wide, 32, 2, {}),
                 "int64 with a mask and repeats on the Ascend 950, where it takes int64 with a count");
  EXPECT_REFUSES(Abs(brains, brains, 64), "bfloat16");
  EXPECT_REFUSES(And(reals, reals, reals, 64), "float32");
  EXPECT_REFUSES(ShiftRight(words.ReinterpretCast<int32_t>(), words.ReinterpretCast<int32_t>(), 1, 64, 1, {}, true),
                 "ShiftRight with roundEn does not exist");
  EXPECT_REFUSES(BlockReduceSum(words, words, 1, 64, 1, 1, 8), "where it takes float16, float32");
  EXPECT_REFUSES(Cast(brains, reals, RoundMode::CAST_NONE, 64),
                 "CAST_NONE from float32 to bfloat16 on the Ascend 950, where it takes CAST_RINT");
  EXPECT_REFUSES(Cast(reals, brains, RoundMode::CAST_RINT, 64), "where it takes CAST_NONE");
  EXPECT_REFUSES(Cast(reals, words, RoundMode::CAST_RINT, 64), "where it takes uint32 to uint8, int16, uint16");
  EXPECT_FINDS(Cast(brains.ReinterpretCast<half>(), words.ReinterpretCast<int32_t>(), RoundMode::CAST_ODD, 64));
  float* const total = bench.Global<float>({0}).GetPhyAddr();
  EXPECT_REFUSES(AtomicExch(total, 1), "where it takes uint32, uint64");
}

TEST(Offers, The910BLacksThe950sFormsAndControlBits) {
  Bench bench(Arch::k910B);
  const auto reals = bench.Local<float>(64, 1);
  const auto ints = bench.Local<int32_t>(64, 1);
  EXPECT_REFUSES((SetCtrlSpr<53, 53>(1)), "does not take bit 53 on the Ascend 910B, where it takes bit 48");
  EXPECT_FINDS((SetCtrlSpr<48, 48>(1)));
  EXPECT_FINDS(SetSaturationFlag<SaturationMode::CAST>(true));
  EXPECT_REFUSES(ShiftLeft(ints, ints, ints, 64), "ShiftLeft by a tensor does not exist");
  EXPECT_REFUSES(Subs(reals, reals, 1, 64), "Subs does not exist");
  EXPECT_REFUSES(Adds(reals, 1.0F, reals, 64), "its scalar first");
  static constexpr DivConfig kExact{DivAlgo::PRECISION_0ULP_FTZ_FALSE};
  EXPECT_REFUSES((Div<float, kExact>(reals, reals, reals, 64)), "Div in this precision mode");
  EXPECT_REFUSES(RpSort16(reals, reals, 1), "RpSort16 does not exist on the Ascend 910B");
}

TEST(Scratch, ReductionsLeaveJunkWhereTheChipWorks) {
  for (const Arch arch : {Arch::k910B, Arch::k950}) {
    Bench bench(arch);
    const auto x = bench.Local<float>(1024, 1);
    const auto y = bench.Local<float>(8);
    const auto junk_after = [&](const auto& reduce) {
      const auto work = bench.Local<float>(64, 0);
      reduce(work);
      return std::ranges::count(BytesIn(work, 256), 0xFF) / 4;
    };
    const bool old = arch == Arch::k910B;
    EXPECT_EQ(junk_after([&](auto work) { ReduceSum(y, x, work, 1024); }), old ? 0 : 16);
    EXPECT_EQ(junk_after([&](auto work) { ReduceSum(y, x, work, 256); }), 0);
    EXPECT_EQ(junk_after([&](auto work) { ReduceSum(y, x, work, 64, 1, 8); }), old ? 1 : 0);
    EXPECT_EQ(junk_after([&](auto work) { ReduceMax(y, x, work, 1024); }), old ? 32 : 0);
    EXPECT_EQ(junk_after([&](auto work) { ReduceMax(y, x, work, 1024, true); }), old ? 34 : 0);
    EXPECT_EQ(junk_after([&](auto work) { ReduceMax(y, x, work, 64, true); }), 0);
    EXPECT_THAT(Verdicts(bench), IsEmpty());
    EXPECT_FINDS(ReduceSum(y, x, y, 64, 16, 8), "error ub-out-of-bounds");
  }
}

TEST(Scratch, MayHoldTheResultButNotLieWithinTheSource) {
  Bench bench(Arch::k910B);
  const auto x = bench.Local(Iota<float>(256));
  const auto work = bench.Local<float>(8);
  EXPECT_FINDS(ReduceMax(work, x, work, 256));
  EXPECT_THAT(Values(work, 1), ElementsAre(255));
  EXPECT_FINDS(ReduceMax(work, x, x[128], 256), "error scratch-misuse");
}

TEST(Scratch, SelectWritesTheReservedTopOfThe910B) {
  Bench bench(Arch::k910B);
  const auto x = bench.Local<float>(64, 1);
  const auto bits = bench.Local<uint8_t>(32);
  EXPECT_FINDS(Select(x, bits, x, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64));
  const LocalTensor<float> top(TPosition::VECCALC, 184 << 10, 64);
  Duplicate(top, 0.0F, 64);
  EXPECT_FINDS(Select(x, bits, x, x, SELMODE::VSEL_CMPMASK_SPR, 64));
  EXPECT_FINDS(Select(x, bits, top, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64), "error scratch-misuse");
  EXPECT_FINDS(Select(x, bits, x, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64), "warning scratch-misuse");
  EXPECT_THAT(BytesIn(top, 128), Each(0xFF));
}

TEST(Scratch, AllocatorsMayEnterTheReserveWithAWarning) {
  Bench bench;
  bench.core.BeginBlock({.ub_bytes = 256 << 10, .reserved_ub_bytes = 8 << 10, .memory = &bench.memory, .host = &bench});
  TPipe pipe;
  TBuf<> all;
  TBuf<> more;
  EXPECT_FINDS(pipe.InitBuffer(all, 250 << 10), "warning ub-overflow");
  const auto x = all.Get<float>();
  EXPECT_FINDS(Duplicate(x, 1.0F, 64));
  EXPECT_FINDS(Duplicate(x, 1.0F, 64, 1, 1, 8), "warning scratch-misuse");
  StopMessage([&] { pipe.InitBuffer(more, 7 << 10); });
  EXPECT_THAT(Verdicts(bench), ElementsAre("error ub-overflow"));
}

TEST(Scratch, TransposeNeedsItsBufferAndWholeBlocks) {
  Bench bench;
  const auto x = bench.Local<float>(64, 1);
  const auto y = bench.Local<float>(64);
  const auto small = bench.Local<uint8_t>(512, 0);
  const auto enough = bench.Local<uint8_t>(10 * 512, 0);
  constexpr auto kType = TransposeType::TRANSPOSE_NCHW2NHWC;
  EXPECT_FINDS(Transpose(y, x, enough, {1, 8, 1, 8, kType}));
  EXPECT_THAT(BytesIn(enough, 5120), Each(0xFF));
  EXPECT_FINDS(Transpose(y, x, small, {1, 8, 1, 8, kType}), "error ub-out-of-bounds");
  EXPECT_FINDS(Transpose(y, x, enough, {1, 8, 1, 5, kType}), "error param-range");
}

TEST(Scratch, FillOverwritesFreeUbAndDoesNotWait) {
  Bench bench(Arch::k910B);
  const auto gm = bench.Global(std::vector<float>(16));
  InitGlobalMemory(gm, 8, 5.0F);
  EXPECT_EQ(bench.Ub<float>()[65280 / 4 - 1], 5);
  EXPECT_THAT(bench.syncs, Not(Contains(::testing::Field(&isa::Sync::pipe, isa::Pipe::kAll))));
  InitGlobalMemory(gm[8], 8, 5.0F);
  EXPECT_EQ(bench.tensor_ops, 1) << "the same value again must not race with the first copy";
  InitGlobalMemory(gm[8], 8, 6.0F);
  EXPECT_EQ(bench.tensor_ops, 2);
  EXPECT_THAT(Values(gm, 9), ElementsAre(5, 5, 5, 5, 5, 5, 5, 5, 6));
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 32);
  EXPECT_FINDS(InitGlobalMemory(gm, 8, 5.0F), "warning constraint");
}

TEST(Constraints, OfVectorCalls) {
  Bench bench;
  const auto x = bench.Local(Iota<int32_t>(128));
  const auto y = bench.Local<int32_t>(128, 0);
  const auto offsets = bench.Local<uint32_t>(64, 0);
  const auto bits = bench.Local<uint8_t>(32);
  EXPECT_FINDS(ShiftRight(y, x, -3, 64), "warning param-range");
  EXPECT_FINDS(ShiftRight(y, x, 40, 64));
  EXPECT_FINDS(Adds(y, x, 1, 64, 1, {0, 1, 8, 8}), "warning param-range");
  EXPECT_FINDS(Adds(y, x, y[0], 64), "warning operand-overlap");
  EXPECT_FINDS(Compare(bits, x, x, CMPMODE::EQ, 60), "warning param-range");
  EXPECT_FINDS(Scatter(y, x, offsets, 0, 64), "warning operand-overlap");
  EXPECT_FINDS(Gather(y, x, offsets, 0, 64));
  EXPECT_FINDS(Gather(y, y, offsets, 0, 64), "warning operand-overlap");
  EXPECT_FINDS(Interleave(y, y[64], x, x[64], 7), "warning param-range");
  EXPECT_FINDS(Interleave(y, y, x, x[64], 8), "error operand-overlap");
  EXPECT_FINDS(Cast(bits.ReinterpretCast<int4b_t>(), x.ReinterpretCast<half>(), RoundMode::CAST_RINT, 3),
               "warning param-range");
  EXPECT_FINDS(Sort32(y.ReinterpretCast<float>(), x[8].ReinterpretCast<float>(), offsets, 1), "warning ub-misaligned");
  SetDeqScale(1.0F, 0, false);
  EXPECT_FINDS((CastDequant<int8_t, int16_t, false>(y.ReinterpretCast<int8_t>(), x.ReinterpretCast<int16_t>(), 16)),
               "warning constraint");

  const auto table = bench.Local<int16_t>(66000);
  Duplicate(offsets, 1U << 17, 64);
  EXPECT_FINDS(Gather(y.ReinterpretCast<int16_t>(), table, offsets, 0, 64), "error param-range");
}

TEST(Constraints, OverlapUnderAMaskWithHolesGoesByBytes) {
  Bench bench;
  const auto x = bench.Local<float>(128, 1);
  const uint64_t apart[] = {0xF00F, 0};
  const uint64_t meeting[] = {0x0F0F, 0};
  EXPECT_FINDS(Adds(x[8], x, 1.0F, apart, 1, {}));
  EXPECT_FINDS(Adds(x[8], x, 1.0F, meeting, 1, {}), "error operand-overlap");
}

TEST(Constraints, OfCopies) {
  Bench bench;
  const auto gm = bench.Global(Iota<int64_t>(64));
  const auto x = bench.Local<int64_t>(64);
  GlobalTensor<int64_t> shifted;
  shifted.SetGlobalBuffer(reinterpret_cast<int64_t*>(gm.ReinterpretCast<int32_t>().GetPhyAddr(1)));
  EXPECT_FINDS(DataCopy(x, shifted, 4), "warning constraint");
  EXPECT_FINDS(DataCopyPad(x, shifted, {1, 32, 0, 0, 0}, {}));
  EXPECT_FINDS(DataCopyPad(x, gm, {1, 30, 0, 0, 0}, {}), "warning param-range");
  EXPECT_FINDS(DataCopyPad(x[4], gm, {2, 32, 0, -2, 0}, {}), "error param-range");
  EXPECT_FINDS(DataCopyPad(x, gm, {1, 16, 0, 0, 0}, {true, 0, 2, 7}), "warning param-range");
  EXPECT_FINDS(DataCopy(x[4], x, 8), "warning operand-overlap");
  EXPECT_FINDS((DataCopy(x, gm, NdDmaParams<int64_t, 2>{{{1, 0}, {1, 8}, {16, 3}}, 0})), "error operand-overlap");
  EXPECT_FINDS((DataCopy(x, gm, NdDmaParams<int64_t, 2>{{{1, 0}, {2, 3}, {3, 2}}, 0})), "warning operand-overlap");
  EXPECT_FINDS((DataCopy(x, gm, NdDmaParams<int64_t, 2>{{{1, 4}, {4, 1}, {4, 4}}, 0})));
  SetLoopModePara({3, 1, 0, 32, 0, 0}, DataCopyMVType::OUT_TO_UB);
  EXPECT_FINDS(DataCopyPad(x, gm, {1, 32, 0, 0, 0}, {}));
  EXPECT_FINDS(DataCopyPad(x, gm, {1, 64, 0, 0, 0}, {}), "error operand-overlap");
}

TEST(Constraints, TheNdDmaCacheGoesStale) {
  Bench bench;
  const auto gm = bench.Global(Iota<float>(16));
  const auto x = bench.Local<float>(8);
  const NdDmaParams<float, 1> eight{{{1}, {1}, {8}}, 0};
  DataCopy(x, gm, eight);
  SyncAll();
  EXPECT_FINDS(DataCopy(x, gm, eight));
  *gm.GetPhyAddr(2) = -1;  // As another core would.
  EXPECT_FINDS(DataCopy(x, gm[3], eight));
  EXPECT_FINDS(DataCopy(x, gm, eight), "error constraint");
  NdDmaDci();
  EXPECT_FINDS(DataCopy(x, gm, eight));
}

TEST(Constraints, OfBuffersAndFlags) {
  Bench bench;
  TPipe pipe;
  TBuf<> buffer;
  TQue<TPosition::VECIN, 1> queue;
  TQue<TPosition::VECOUT, 0> in_place;
  pipe.InitBuffer(buffer, 64);
  pipe.InitBuffer(queue, 9, 32);
  pipe.InitBuffer(in_place, 1, 32);
  EXPECT_FINDS(buffer.Get<float>(16));
  EXPECT_FINDS(buffer.Get<float>(17), "warning ub-out-of-bounds");
  EXPECT_FINDS(buffer.GetWithOffset<float>(1, 4), "warning ub-misaligned");
  EXPECT_REFUSES(in_place.AllocTensor<float>(), "a queue of depth 0");
  for (int i = 0; i < 8; ++i) EXPECT_FINDS(queue.AllocTensor<float>());
  EXPECT_FINDS(queue.AllocTensor<float>(), "warning queue-misuse");
  TBufPool<TPosition::VECCALC, 1> pool;
  pipe.InitBufPool(pool, 64);
  EXPECT_FINDS(pool.InitBuffer(in_place, 2, 32), "warning queue-misuse");
  EXPECT_FINDS(pipe.ReleaseEventID<HardEvent::V_S>(0), "warning constraint");
  EXPECT_FINDS((CrossCoreSetFlag<0, PIPE_S>(1)), "warning param-range");
  for (int i = 0; i < 15; ++i) EXPECT_FINDS((CrossCoreSetFlag<0, PIPE_MTE3>(2)));
  EXPECT_FINDS((CrossCoreSetFlag<0, PIPE_MTE3>(2)), "error constraint");
}

// Runs kernels one after another on one core.
class Leftovers : public ::testing::Test {
 protected:
  template <class Body>
  void Launch(const Body& body) {
    bench.core.BeginBlock({.ub_bytes = 248 << 10, .memory = &bench.memory, .host = &bench, .leftovers = &left_});
    body(LocalTensor<float>(TPosition::VECCALC, 0, 64));
    bench.core.EndBlock();
  }

  Bench bench;

 private:
  isa::Leftovers left_;
};

void FillUnderTheCoresMask(const LocalTensor<float>& x) { Duplicate<float, false>(x, 1, MASK_PLACEHOLDER, 1, 1, 8); }

TEST_F(Leftovers, TheMaskIsUnknownAtFirstAndThenStays) {
  EXPECT_FINDS(Launch(FillUnderTheCoresMask), "warning state-leak");
  EXPECT_FINDS(Launch([](auto) { ResetMask(); }));
  EXPECT_FINDS(Launch(FillUnderTheCoresMask));
  EXPECT_FINDS(Launch([](auto) { SetVectorMask<float>(8); }));
  EXPECT_FINDS(Launch(FillUnderTheCoresMask), "error state-leak");
  EXPECT_EQ(bench.written.size(), 32U);
  EXPECT_FINDS(Launch([](auto x) { InitSocState(), FillUnderTheCoresMask(x); }));
}

TEST_F(Leftovers, AtomicModeStays) {
  const auto gm = bench.Global(std::vector<float>(8, 1));
  const auto store = [&](auto x) {
    Duplicate(x, 1.0F, 8);
    DataCopy(gm, x, 8);
    DisableDmaAtomic();
  };
  EXPECT_FINDS(Launch([](auto) { SetAtomicAdd<float>(); }), "warning state-leak");
  EXPECT_FINDS(Launch(store), "error state-leak");
  EXPECT_THAT(Values(gm), Each(2));
  EXPECT_FINDS(Launch(store));
}

TEST_F(Leftovers, ControlBitsStayUntilTheyAreWritten) {
  EXPECT_FINDS(Launch([](auto) { SetCtrlSpr<53, 53>(1); }));
  EXPECT_FINDS(Launch([](auto) { EXPECT_EQ((GetCtrlSpr<53, 53>()), 1); }), "warning state-leak");
  EXPECT_FINDS(Launch([](auto) { InitSocState(), ResetCtrlSpr<48, 48>(); }));
  EXPECT_FINDS(Launch([](auto) { EXPECT_EQ(isa::running->control, isa::Core::kDefaultControl); }));
}

template <class T>
using WithScalar = void(const LocalTensor<T>&, const LocalTensor<T>&, const T&, const int32_t&);
template <class T, WithScalar<T>* function>
void Twice(const LocalTensor<T>& x) {
  function(x, x, 2, 8);
  function(x, x, 2, 8);
}

TEST(Addresses, ApiFunctionsHaveTheVendorsTypes) {
  Bench bench;
  const auto x = bench.Local<float>(64, 1);
  Twice<float, Adds>(x);
  Twice<float, Muls<float>>(x);
  Twice<float, &Maxs<float, true>>(x);
  void (*const subtract)(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&,
                         const int32_t&) = Sub;
  subtract(x, x, x[8], 8);
  EXPECT_THAT(Values(x, 8), Each(19));
  void (*const barrier)() = PipeBarrier<PIPE_V>;
  barrier();
  EXPECT_EQ(bench.syncs.back().pipe, isa::Pipe::kVector);
}

TEST(Undocumented, ATensorPrintsItself) {
  Bench bench;
  const auto x = bench.Local(Iota<int32_t>(8));
  x.Print(3);
  EXPECT_THAT(bench.printed, HasSubstr("0 1 2\n"));
  const std::string path = ::testing::TempDir() + "tensor.bin";
  EXPECT_EQ(x.ToFile(path), 0);
  EXPECT_EQ(std::filesystem::file_size(path), 32U);
  std::filesystem::remove(path);
}

TEST(Undocumented, NamesThatProductionKernelsUse) {
  Bench bench(Arch::k910B);
  const auto x = bench.Local<float32_t>(64);
  DuplicateImpl(reinterpret_cast<float*>(x.GetPhyAddr()), TWO, 64);
  ReduceSum(x, x, x, 64);
  EXPECT_EQ(static_cast<uint32_t>(GetAccVal()), (GetScalarBitcodeValue<float, uint32_t>(128)));
  EXPECT_EQ(clz(1) + bcnt1(7), 66);
  EXPECT_EQ(layoutZSatSMrgZRndA.roundMode, RoundMode::CAST_ROUND);
}

}  // namespace
}  // namespace aicsim::testing
