#include <algorithm>
#include <random>

#include "tests/isa/memory/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

constexpr isa::Arch kArchs[] = {isa::Arch::k950, isa::Arch::k910B};

// Draws a mask, repeats and strides, and checks values and regions against a loop over the active elements.
template <class To, class From, class Call, class Reference>
void CheckRandomSweep(std::mt19937& random, const Call& call, const Reference& reference) {
  Bench bench;
  constexpr int kLanes = 256 / std::max(sizeof(To), sizeof(From));
  constexpr int kSize = 40 * 32 * 5;
  const auto dst = bench.Local<To>(kSize / sizeof(To));
  const LocalTensor<From> sources[] = {bench.Local(Iota<From>(kSize / sizeof(From))),
                                       bench.Local(Iota<From>(kSize / sizeof(From), 7))};
  const uint32_t dst_block = 1 + random() % 2;
  const auto stride = [&](uint32_t usual) {
    return random() % 2 == 0 ? usual : static_cast<uint32_t>(random() % (3 * usual));
  };
  const BinaryRepeatParams p(dst_block, stride(1), stride(1), 8 * dst_block + random() % 2, stride(8), stride(8));

  int repeats = 1 + random() % 4;
  int count = repeats * kLanes;
  uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};
  if (const int form = random() % 3; form == 0) {
    for (uint64_t& word : mask) word = uint64_t{random()} << 32 | random();
    if (const int period = 2 << random() % 8; period <= 32)  // Evenly spaced lanes are described as one region.
      mask[0] = mask[1] = (~uint64_t{0} / ((uint64_t{1} << period) - 1)) << random() % period;
    call(dst, sources[0], sources[1], mask, repeats, p);
  } else if (form == 1) {
    const int leading = 1 + random() % kLanes;
    for (int lane = leading; lane < 128; ++lane) mask[lane / 64] &= ~(uint64_t{1} << lane % 64);
    call(dst, sources[0], sources[1], leading, repeats, p);
  } else {
    count -= random() % kLanes;
    SetMaskCount();
    call(dst, sources[0], sources[1], count, 1, p);
  }

  std::vector<double> expected(dst.GetSize(), -1);
  std::set<uint64_t> read;
  std::set<uint64_t> written;
  for (int i = 0; i < count; ++i) {
    const int lane = i % kLanes;
    if ((mask[lane / 64] >> lane % 64 & 1) == 0) continue;
    const auto place = [&]<class T>(const LocalTensor<T>& tensor, uint32_t block, uint32_t repeat,
                                    std::set<uint64_t>& bytes) {
      const size_t offset = 32 * (i / kLanes * repeat + lane * sizeof(T) / 32 * block) + lane * sizeof(T) % 32;
      for (size_t byte = 0; byte < sizeof(T); ++byte) bytes.insert(tensor.address_.bufferAddr + offset + byte);
      return offset / sizeof(T);
    };
    expected[place(dst, p.dstBlkStride, p.dstRepStride, written)] =
        reference(static_cast<double>(place(sources[0], p.src0BlkStride, p.src0RepStride, read)),
                  static_cast<double>(7 + place(sources[1], p.src1BlkStride, p.src1RepStride, read)));
  }
  if (isa::kDType<To> != isa::kDType<From>) read.insert(written.begin(), written.end());
  ASSERT_EQ(Values(dst), expected);
  ASSERT_TRUE(bench.read == read);
  ASSERT_TRUE(bench.written == written);
  ASSERT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Sweeps, MatchALoopOverActiveElements) {
  std::mt19937 random(1);
  const auto subtract = [](auto... arguments) { Sub(arguments...); };
  for (int i = 0; i < 100; ++i) {
    CheckRandomSweep<int16_t, int16_t>(random, subtract, std::minus());
    CheckRandomSweep<float, float>(random, subtract, std::minus());
    CheckRandomSweep<float, half>(
        random, [](auto... arguments) { MulAddDst(arguments...); }, [](double a, double b) { return a * b - 1; });
  }
}

TEST(Sweeps, ACountTouchesExactlyItsElements) {
  Bench bench;
  const auto x = bench.Local(Iota<float>(200));
  const auto y = bench.Local<float>(200);
  Subs(y, 10, x, 131);
  EXPECT_THAT(Values(y[129], 3), ElementsAre(-119, -120, -1));
  EXPECT_EQ(bench.written.size(), 131U * 4);
  EXPECT_EQ(bench.tensor_ops, 1);
  Muls(y, x, x[3], 2);
  EXPECT_THAT(Values(y, 2), ElementsAre(0, 3));
  LocalTensor<float> whole = y;
  whole = x + x;
  EXPECT_EQ(Values(y).back(), 398);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Sweeps, Trap23MaskAndCounterPersistUntilACountResetsThem) {
  Bench bench(isa::Arch::k910B);
  const auto y = bench.Local<float>(128);
  Duplicate(y, 1, 3, 1, 1, 8);
  Duplicate<float, false>(y, 2, MASK_PLACEHOLDER, 1, 1, 8);
  EXPECT_THAT(Values(y, 4), ElementsAre(2, 2, 2, -1));

  SetMaskCount();
  SetVectorMask<float, MaskMode::COUNTER>(70);
  Duplicate<float, false>(y, 3, MASK_PLACEHOLDER, 1, 1, 8);
  EXPECT_THAT(Values(y[69], 2), ElementsAre(3, -1));
  bench.core.EndBlock();
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("state-leak"));

  Adds(y, y, 0, 1);
  Duplicate<float, false>(y, 4, MASK_PLACEHOLDER, 1, 1, 8);
  EXPECT_THAT(Values(y[63], 2), ElementsAre(4, 3));
  bench.core.EndBlock();
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Sweeps, Trap26NoElementsAreHarmlessOnlyOnThe910B) {
  for (const isa::Arch arch : kArchs) {
    Bench bench(arch);
    const auto y = bench.Local<float>(8);
    Exp(y, y, 0);
    EXPECT_THAT(Values(y), Each(-1));
    EXPECT_EQ(bench.tensor_ops, 0);
    ASSERT_EQ(bench.faults.size(), arch == isa::Arch::k950 ? 1U : 0U);
    for (const isa::Fault& fault : bench.faults) EXPECT_EQ(fault.severity, isa::Severity::kWarning);
  }
}

TEST(Sweeps, RepeatsAndStridesHaveEightBits) {
  Bench bench(isa::Arch::k910B);
  const auto y = bench.Local<float>(16384, 0);
  Adds(y, y, 1, 64, 256, {});
  Adds(y, y, 1, 64, 2, {1, 1, 264, 8});
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("param-range", "param-range"));
  EXPECT_EQ(Values(y)[128], 0);

  Duplicate(y, 0, 16384);
  Adds(y, y, 1, 64, 255, {});
  Adds(y[255 * 64], y[255 * 64], 1, 64, 1, {1, 1, 264, 8});
  EXPECT_THAT(Values(y), Each(1));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Sweeps, OperandsStartOnBlocks) {
  Bench bench;
  const auto x = bench.Local<float>(16);
  const auto y = bench.Local<float>(8);
  Add(y, x[1], x, 8);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("ub-misaligned"));
  Add(y, x[8], x, 8);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Sweeps, OperandsCoincideOrAreApart) {
  Bench bench;
  const auto x = bench.Local<float>(512, 1);
  Abs(x[8], x, 64);
  Abs(x[64], x, 128);
  Brcb(x, x, 1, {1, 8});
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("operand-overlap", "operand-overlap", "operand-overlap"));

  Abs(x, x, 512);
  Add(x, x[64], x, 64, 7, {1, 1, 1, 0, 8, 0});
  EXPECT_THAT(Values(x, 64), Each(8));
  const auto halves = x.ReinterpretCast<half>();
  Cast(halves, x, RoundMode::CAST_NONE, 512);
  AscendC::Copy(halves[512], halves, 512);
  Cast(x, halves[512], RoundMode::CAST_NONE, 512);
  EXPECT_THAT(Values(x[63], 2), ElementsAre(8, 1));
  EXPECT_THAT(Values(x[64]), Each(1));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Lanewise, EachChipNamesWhatItLacks) {
  Bench bench(isa::Arch::k910B);
  const auto x = bench.Local<bfloat16_t>(16);
  const auto y = bench.Local<float>(16);
  EXPECT_THAT(StopMessage([&] { Add(x, x, x, 16); }), HasSubstr("Add does not take bfloat16 on the Ascend 910B"));
  EXPECT_THAT(StopMessage([&] { Divs(y, y, 2, 16); }), HasSubstr("Divs"));
  EXPECT_THAT(StopMessage([&] { Cast(x, y, RoundMode::CAST_NONE, 16); }),
              HasSubstr("Cast does not take CAST_NONE from float32 to bfloat16"));
}

TEST(Lanewise, IntegerDivisionByZeroIsReported) {
  Bench bench;
  const auto x = bench.Local(Iota<int32_t>(8, -3));
  const auto y = bench.Local<int32_t>(8);
  Div(y, x, x, 3);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  Div(y, x, x, 4);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("zero-divisor"));
}

TEST(Lanewise, CallsThatChangeType) {
  Bench bench(isa::Arch::k910B);
  const auto halves = bench.Local<half>({-3, 0.5, 1.5, 100});
  const auto bytes = bench.Local<int8_t>(64);
  AddReluCast(bytes, halves, halves, 4);
  EXPECT_THAT(Values(bytes, 4), ElementsAre(0, 1, 3, 127));
  Cast(bytes.ReinterpretCast<int4b_t>(), halves, RoundMode::CAST_CEIL, 4);
  EXPECT_THAT(Values(bytes, 3), ElementsAre(0x1D, 0x72, 3));

  SetDeqScale(half(0.25));
  const auto words = bench.Local<int32_t>({-8, 100000});
  Cast(halves, words, RoundMode::CAST_NONE, 2);
  EXPECT_THAT(Values(halves, 2), ElementsAre(-2, 24992));
  SetDeqScale(2.0F, -3, true);
  CastDequant<int8_t, int16_t, false, true>(bytes, bench.Local(Iota<int16_t>(17, 50)), 17);
  EXPECT_THAT(Values(bytes[15], 3), ElementsAre(-1, 97, 99));
  EXPECT_THAT(Values(bytes[47], 3), ElementsAre(-1, 127, -1));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Lanewise, CompareAndSelectShareAMaskOfBits) {
  for (const isa::Arch arch : kArchs) {
    Bench bench(arch);
    const auto x = bench.Local<float>(128);
    const auto y = bench.Local<float>(128);
    const auto bits = bench.Local<uint8_t>(32);
    CreateVecIndex(x, 0, 128);
    Compares(bits, x, 2, CMPMODE::LT, 128);
    EXPECT_THAT(Values(bits, 2), ElementsAre(3, 0));
    Select(y, bits, x, 9, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    EXPECT_THAT(Values(y, 3), ElementsAre(0, 1, 9));
    EXPECT_EQ(Values(y)[65], 9);
    Select(y, bits, x, y, SELMODE::VSEL_CMPMASK_SPR, 64, 2, {});
    EXPECT_THAT(Values(y[64], 3), ElementsAre(64, 65, 9));
    Compare(x, y, CMPMODE::GT, 64, {});
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(y, x, y, 1, {});
    EXPECT_THAT(Values(y[8], 3), ElementsAre(9, 9, 10));
    EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  }
}

// Each order loses a different part of these float16 sums.
TEST(Lanewise, EachRepeatOfACompareLeavesItsInactiveBitsClear) {
  Bench bench;
  const auto x = bench.Local(Iota<float>(192));
  const auto bits = bench.Local(std::vector<uint8_t>(32, 7));
  const uint64_t holes[] = {0x1005, 0};
  Compare(bits, x, x, CMPMODE::EQ, 13, 3, {});
  for (const int at : {0, 8, 16}) EXPECT_EQ(Values(bits)[at + 1], 0x1F);
  Compare(bits, x, x, CMPMODE::EQ, holes, 3, {});
  for (const int at : {0, 8, 16}) {
    EXPECT_EQ(Values(bits)[at], 5);
    EXPECT_EQ(Values(bits)[at + 1], 0x10);
    EXPECT_EQ(Values(bits)[at + 2], 7);
  }
}

TEST(Reductions, Trap24TheOrderOfASumDependsOnChipAndForm) {
  const auto sum = [](isa::Arch arch, bool counted, const std::vector<std::pair<int, float>>& terms) {
    Bench bench(arch);
    const auto x = bench.Local<half>(512, 0);
    const auto y = bench.Local<half>(16);
    for (const auto& [index, value] : terms) x.SetValue(index, value);
    counted ? ReduceSum(y, x, x, 512) : ReduceSum(y, x, x, 128, 4, 8);
    return Values(y)[0];
  };
  const std::vector<std::pair<int, float>> across_repeats = {{0, 2048}, {256, 1}, {384, 1}};
  EXPECT_EQ(sum(isa::Arch::k910B, true, across_repeats), 2048);
  EXPECT_EQ(sum(isa::Arch::k910B, false, across_repeats), 2050);
  const std::vector<std::pair<int, float>> within_a_lane = {{0, 2048}, {1, 1}, {129, 1}};
  EXPECT_EQ(sum(isa::Arch::k950, true, within_a_lane), 2050);
  EXPECT_EQ(sum(isa::Arch::k950, false, within_a_lane), 2048);
}

TEST(Reductions, Trap24ASaturatingSumClampsAtEveryNode) {
  Bench bench;
  const auto y = bench.Local<half>(16);
  SetCtrlSpr<48, 48>(0);
  ReduceDataBlock<ReduceType::SUM>(y, bench.Local<half>({60000, 60000, -30000, 100}), 4, 1, 1, 1, 8);
  EXPECT_EQ(Values(y)[0], 35584) << "65504 - 29904, rounded";
}

TEST(Reductions, ChipsDifferOnBlocksWithNoActiveLane) {
  for (const isa::Arch arch : kArchs) {
    Bench bench(arch);
    const auto y = bench.Local<float>(8);
    BlockReduceSum(y, bench.Local(Iota<float>(64)), 1, 10, 1, 1, 8);
    EXPECT_THAT(Values(y, 3), ElementsAre(28, 17, arch == isa::Arch::k950 ? 0 : -1));
  }
}

TEST(Reductions, ExtremesComeWithTheirFirstIndex) {
  Bench bench(isa::Arch::k910B);
  const auto x = bench.Local<float>(192, 0);
  const auto y = bench.Local<float>(8);
  for (const int index : {70, 75, 130}) x.SetValue(index, 5);
  const auto words = y.ReinterpretCast<uint32_t>();
  ReduceMax(y, x, bench.Local<float>(16), 150, true);
  EXPECT_EQ(y.GetValue(0), 5);
  EXPECT_EQ(words.GetValue(1), 70U);
  WholeReduceMax(y, x, 64, 3, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX);
  EXPECT_THAT(Values(words, 3), ElementsAre(0, 6, 2));
  ReduceSum(y, x, x, 100);
  EXPECT_EQ(GetAccVal<float>(), 10);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Rearranging, BroadcastsAndGathers) {
  Bench bench;
  const auto x = bench.Local(Iota<int32_t>(64));
  const auto y = bench.Local<int32_t>(128);
  Brcb(y, x, 1, {2, 16});
  EXPECT_THAT(Values(y[15], 2), ElementsAre(-1, 1));
  const auto offsets = bench.Local<uint32_t>({64, 0, 32, 0, 0, 0, 0, 0});
  Gather(y, x, offsets, 4, 3);
  EXPECT_THAT(Values(y, 3), ElementsAre(17, 1, 9));
  Gatherb(y, x, offsets, 1, {1, 8});
  EXPECT_THAT(Values(y[7], 2), ElementsAre(23, 0));
  Scatter(y, x[8], offsets, 0, 2);
  EXPECT_EQ(Values(y)[16], 8);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
  Gather(y, x, offsets, 1 << 20, 3);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("ub-out-of-bounds"));
}

TEST(Rearranging, GatherMaskPacksWhatItKeeps) {
  Bench bench(isa::Arch::k910B);
  const auto x = bench.Local(Iota<float>(128));
  const auto y = bench.Local<float>(128);
  uint64_t kept = 0;
  GatherMask(y, x, 4, false, 0, {1, 2, 8, 0}, kept);
  EXPECT_EQ(kept, 32U);
  EXPECT_THAT(Values(y[15], 2), ElementsAre(61, 65));
  GatherMask(y, x, bench.Local<uint32_t>({0b110010, 0}), true, 5, {1, 2, 1, 0}, kept);
  EXPECT_THAT(Values(y, kept), ElementsAre(1, 4, 9, 12));
}

TEST(Rearranging, TransposesAndInterleaves) {
  Bench bench;
  const auto x = bench.Local(Iota<int16_t>(256));
  const auto y = bench.Local<int16_t>(256);
  Transpose(y, x);
  EXPECT_THAT(Values(y[15], 3), ElementsAre(240, 1, 17));
  Transpose(y, x, bench.Local<uint8_t>(2048), {1, 2, 1, 16, TransposeType::TRANSPOSE_NCHW2NHWC});
  EXPECT_THAT(Values(y, 4), ElementsAre(0, 16, 1, 17));
  DeInterleave(y, y[16], x, 8);
  EXPECT_THAT(Values(y[16], 4), ElementsAre(1, 3, 5, 7));

  const auto wide = bench.Local(Iota<float>(128));
  const auto turned = bench.Local<float>(128);
  uint64_t to[16];
  uint64_t from[16];
  for (int i = 0; i < 16; ++i) std::tie(to[i], from[i]) = std::pair(turned.GetPhyAddr(8 * i), wide.GetPhyAddr(8 * i));
  TransDataTo5HD<float>(to, from, {});
  EXPECT_THAT(Values(turned[15], 3), ElementsAre(120, 1, 9));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Rearranging, SortingAndMergingAreStable) {
  Bench bench;
  std::mt19937 random(1);
  std::vector<float> scores(128);
  for (float& score : scores) score = static_cast<int>(random() % 20) - 10;
  const auto runs = bench.Local<float>(256);
  const auto merged = bench.Local<float>(256);
  Sort32(runs, bench.Local(scores), bench.Local(Iota<uint32_t>(128)), 4);
  const uint16_t lengths[] = {32, 32, 32, 32};
  MrgSort(merged, {runs, runs[64], runs[128], runs[192]}, {lengths, false, 15, 1});

  std::vector<uint32_t> order = Iota<uint32_t>(128);
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(-scores[i], i); });
  for (int i = 0; i < 128; ++i) ASSERT_EQ(merged.ReinterpretCast<uint32_t>().GetValue(2 * i + 1), order[i]);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

}  // namespace
}  // namespace aicsim::testing
