// The register API's masks, arithmetic forms and moves between lanes. tests/isa/lanes checks the arithmetic itself.
#include <cmath>
#include <functional>

#include "isa/api/state/tensor_state.h"
#include "isa/lanes/primitives.h"
#include "tests/isa/reg/fixture.h"
#include "tests/support/host_targets.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using namespace AscendC::Reg;
using enum MaskMergeMode;
using isa::Op;
using ::testing::ElementsAre;

using Masks = RegisterTest;
using Arithmetic = RegisterTest;
using Conversions = RegisterTest;
using Permutes = RegisterTest;

int Index(int i) { return i; }
int64_t Big(int i) { return (int64_t{i - 20} << 33) + 0xF0000000 + i; }

TEST_F(Masks, Trap1AMaskHasOneBitPerByte) {
  const MaskReg floats = First<float>(10);
  EXPECT_LANES(Bits(floats), i % 4 == 0 && i < 40);
  RegTensor<int16_t> shorts;
  Duplicate(shorts, 7, floats);
  EXPECT_LANES(Lanes(shorts), i % 2 == 0 && i < 20 ? 7 : 0);
  RegTensor<int32_t> words;
  Duplicate(words, 7, First<int8_t>(10));
  EXPECT_LANES(Lanes(words), i < 3 ? 7 : 0);
}

TEST_F(Masks, Trap2UpdateMaskCountsDownToZero) {
  uint32_t remaining = 130;
  for (int lanes : {128, 2, 0}) {
    const MaskReg mask = UpdateMask<half>(remaining);
    EXPECT_LANES(Bits(mask), i % 2 == 0 && i < 2 * lanes);
    EXPECT_EQ(Bits(mask), Bits(MaskReg(StaticMask(Last()))));
    EXPECT_EQ(remaining, lanes == 128 ? 2 : 0);
  }
}

TEST_F(Masks, Patterns) {
  using enum MaskPattern;
  EXPECT_LANES(Bits(CreateMask<uint8_t>()), true);
  EXPECT_LANES(Bits(CreateMask<uint8_t, VL128>()), i < 128);
  EXPECT_LANES(Bits(CreateMask<half, VL3>()), i % 2 == 0 && i < 6);
  EXPECT_LANES(Bits(CreateMask<float, H>()), i % 4 == 0 && i < 128);
  EXPECT_LANES(Bits(CreateMask<int64_t, Q>()), i % 8 == 0 && i < 64);
  EXPECT_LANES(Bits(CreateMask<int64_t, ALL, RegTraitNumTwo>()), i % 4 == 0);
  EXPECT_LANES(Bits(CreateMask<float, ALLF>()), false);
  EXPECT_LANES(Bits(CreateMask<half, M3>()), i % 6 == 0);
  EXPECT_LANES(Bits(MaskReg(StaticMask(Last()))), i % 6 == 0);
}

TEST_F(Masks, LogicAndShuffles) {
  const auto a = [](int i) { return i * i % 7 < 2; };
  const auto b = [](int i) { return i % 5 < 2; };
  const auto both = [&](int i) { return i < 256 ? a(i) : b(i - 256); };
  const MaskReg x = MakeMask(a), y = MakeMask(b), low = First<int8_t>(100);
  MaskReg z, w;
  EXPECT_LANES(Bits((And(z, x, y, low), z)), i < 100 && a(i) && b(i));
  EXPECT_LANES(Bits((MaskOr(z, x, y, low), z)), i < 100 && (a(i) || b(i)));
  EXPECT_LANES(Bits((Xor(z, x, y, low), z)), i < 100 && a(i) != b(i));
  EXPECT_LANES(Bits((Not(z, x, low), z)), i < 100 && !a(i));
  EXPECT_LANES(Bits((Select(z, x, y, low), z)), i < 100 ? a(i) : b(i));
  EXPECT_LANES(Bits((Move(z, x, low), z)), i < 100 && a(i));
  EXPECT_LANES(Bits((Move(z, x), z)), a(i));
  EXPECT_LANES(Bits((Pack(z, x), z)), i < 128 && a(2 * i));
  EXPECT_LANES(Bits((Pack<HighLowPart::HIGHEST>(z, x), z)), i >= 128 && a(2 * i - 256));
  EXPECT_LANES(Bits((UnPack<HighLowPart::HIGHEST>(z, x), z)), i % 2 == 0 && a(128 + i / 2));
  Interleave<half>(z, w, x, y);
  EXPECT_LANES(Bits(w), both(i / 2 % 2 * 256 + 128 + i / 4 * 2 + i % 2));
  DeInterleave<float>(z, w, x, y);
  EXPECT_LANES(Bits(z), both(i / 4 * 8 + i % 4));
  EXPECT_LANES(Bits(w), both(i / 4 * 8 + 4 + i % 4));
}

TEST_F(Masks, FromARegisterAndFromTheVectorMask) {
  MaskReg mask;
  MaskGenWithRegTensor<uint32_t, 3>(mask, Make<uint32_t>(Index));
  EXPECT_LANES(Bits(mask), (uint64_t{7} << 32 | 6) >> i / 4 & 1);
  core.tensor_state().vector.mask = {5, 1};
  EXPECT_LANES(Bits(MoveMask<half>()), i / 2 == 0 || i / 2 == 2 || i / 2 == 64);
}

TEST_F(Arithmetic, Trap3InactiveLanesBecomeZeroUnlessMerging) {
  const auto x = Make<float>(Index);
  auto sum = Make<float>([](int) { return 100; });
  Add<float, MERGING>(sum, sum, x, First<float>(20));
  EXPECT_LANES(Lanes(sum), i < 20 ? 100 + i : 100);
  Move(sum, x, First<float>(2));
  Duplicate<float, MERGING>(sum, -1, First<float>(1));
  EXPECT_LANES(Lanes(sum), i == 0 ? -1 : i == 1 ? 1 : i < 20 ? 100 + i : 100);
  Add(sum, sum, x, First<float>(10));
  EXPECT_LANES(Lanes(sum), i == 0 ? -1 : i == 1 ? 2 : i < 10 ? 100 + 2 * i : 0);
}

TEST_F(Arithmetic, EveryFormUnderAFullAndAPartialMask) {
  const auto x = Make<float>([](int i) { return i - 8; });
  const auto y = Make<float>([](int) { return 4; });
  for (int count : {64, 33}) {
    const MaskReg mask = First<float>(count);
    RegTensor<float> z;
#define EXPECT_GIVES(call, expression) \
  EXPECT_LANES(Lanes((z = y, call, z)), [&](float a) { return i < count ? static_cast<float>(expression) : 0; }(i - 8))
    EXPECT_GIVES(Sub(z, x, y, mask), a - 4);
    EXPECT_GIVES(Mul(z, x, z, mask), a * 4);
    EXPECT_GIVES(Div(z, x, y, mask), a / 4);
    EXPECT_GIVES(Max(z, x, y, mask), std::max(a, 4.F));
    EXPECT_GIVES(Min(z, x, y, mask), std::min(a, 4.F));
    EXPECT_GIVES(Abs(z, x, mask), std::abs(a));
    EXPECT_GIVES(Neg(z, x, mask), -a);
    EXPECT_GIVES(Relu(z, x, mask), std::max(a, 0.F));
    EXPECT_GIVES(Prelu(z, x, y, mask), a > 0 ? a : 4 * a);
    EXPECT_GIVES(AbsSub(z, x, y, mask), std::abs(a - 4));
    EXPECT_GIVES(Sqrt(z, y, mask), 2 + 0 * a);
    EXPECT_GIVES(Log2(z, y, mask), 2 + 0 * a);
    EXPECT_GIVES(ExpSub(z, x, x, mask), 1 + 0 * a);
    EXPECT_GIVES(Adds(z, x, 0.5, mask), a + 0.5);
    EXPECT_GIVES(Muls(z, x, 3, mask), a * 3);
    EXPECT_GIVES(Maxs(z, x, 1, mask), std::max(a, 1.F));
    EXPECT_GIVES(Mins(z, x, 1, mask), std::min(a, 1.F));
    EXPECT_GIVES(LeakyRelu(z, x, 0.5F, mask), a > 0 ? a : a / 2);
    EXPECT_GIVES(Axpy(z, x, 3.F, mask), 3 * a + 4);
    EXPECT_GIVES(MulAddDst(z, x, x, mask), a * a + 4);
    EXPECT_GIVES(MulDstAdd(z, x, x, mask), 4 * a + a);
#undef EXPECT_GIVES
  }
}

TEST_F(Arithmetic, LogicShiftsAndCarries) {
  const MaskReg all = CreateMask<uint8_t>();
  const auto bytes = Make<int8_t>(Index);
  RegTensor<int8_t> b;
  EXPECT_LANES(Lanes((ShiftRights(b, bytes, int16_t{256}, all), b)), i < 128 ? 0 : -1);
  EXPECT_LANES(Lanes((Not(b, bytes, all), b)), ~i);

  const auto x = Make<uint32_t>([](int i) { return 0xFFFFFFF0 + i; });
  const auto y = Make<uint32_t>([](int) { return 8; });
  RegTensor<uint32_t> low, high;
  EXPECT_LANES(Lanes((ShiftLeft(low, y, Make<int32_t>(Index), all), low)), i < 32 ? 8U << i : 0);
  EXPECT_LANES(Lanes((Xor(low, x, y, all), low)), (0xFFFFFFF0 + i) ^ 8);
  Mull(low, high, x, y, all);
  EXPECT_LANES(Lanes(low), 8 * (i - 16));
  EXPECT_LANES(Lanes(high), i < 16 ? 7 : 0);

  MaskReg carry;
  Add(carry, low, x, y, First<uint32_t>(12));
  EXPECT_LANES(Bits(carry), i % 4 == 0 && i / 4 >= 8 && i / 4 < 12);
  AddC(carry, high, y, y, carry, all);
  EXPECT_LANES(Lanes(high), i >= 8 && i < 12 ? 17 : 16);
  Sub(carry, low, x, y, all);
  EXPECT_LANES(Bits(carry), i % 4 == 0 && (i / 4 < 16 || i / 4 >= 24));
  SubC(carry, high, y, y, carry, all);
  EXPECT_LANES(Lanes(high), i < 16 || i >= 24 ? 0 : -1);
}

TEST_F(Arithmetic, PrecisionModesPickTheirRows) {
  static constexpr DivSpecificMode kPrecise{ZEROING, true};
  static constexpr DivSpecificMode kExact{ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
  static constexpr SqrtSpecificMode kFast{ZEROING, false, SqrtAlgo::FAST_INVERSE};
  static constexpr ExpSpecificMode kExp{ZEROING, ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
  static constexpr LogSpecificMode kLog{ZEROING, LogAlgo::PRECISION_1ULP_FTZ_FALSE};
  static constexpr Log2SpecificMode kLog2{ZEROING, Log2Algo::PRECISION_1ULP_FTZ_FALSE};
  static constexpr Log10SpecificMode kLog10{ZEROING, Log10Algo::PRECISION_1ULP_FTZ_FALSE};
  const MaskReg all = CreateMask<uint8_t>();
  RegTensor<float> x;
  RegTensor<half> h;
  EXPECT_EQ((Div<float, &kPrecise>(x, x, x, all), Last().op), Op::kDivCompensated);
  EXPECT_EQ((Div<half, &kPrecise>(h, h, h, all), Last().op), Op::kDiv);
  EXPECT_EQ((Div<float, &kExact>(x, x, x, all), Last().op), Op::kDivExact);
  EXPECT_EQ((Sqrt<float, &kFast>(x, x, all), Last().op), Op::kSqrtExact);
  EXPECT_EQ((Exp<float, &kExp>(x, x, all), Last().op), Op::kExpSubnormal);
  EXPECT_EQ((Log<float, &kLog>(x, x, all), Last().op), Op::kLnSubnormal);
  EXPECT_EQ((Log2<float, &kLog2>(x, x, all), Last().op), Op::kLog2Subnormal);
  EXPECT_EQ((Log10<half, &kLog10>(h, h, all), Last().op), Op::kLog10Subnormal);
}

TEST_F(Arithmetic, ARegisterThatWasNeverWrittenReadsAsJunk) {
  RegTensor<int32_t> x;
  std::memset(x.reg[0].bytes, 0x5A, 256);
  Adds(x, x, 3, CreateMask<int32_t>());
  EXPECT_LANES(Lanes(x), 2);
  EXPECT_EQ(Last().sources[0], isa::kUnwritten);
}

TEST_F(Arithmetic, CompareAndSelect) {
  const auto x = Make<int16_t>(Index);
  const auto y = Make<int16_t>([](int i) { return 100 - i; });
  MaskReg mask;
  Compare<int16_t, CMPMODE::GE>(mask, x, y, First<int16_t>(60));
  EXPECT_LANES(Bits(mask), i % 2 == 0 && i >= 100 && i < 120);
  CompareScalar<int16_t, CMPMODE::LT>(mask, x, 3, CreateMask<int16_t>());
  RegTensor<int16_t> z;
  EXPECT_LANES(Lanes((Select(z, x, y, mask), z)), i < 3 ? i : 100 - i);
}

TEST_F(Arithmetic, EveryRelationAtEveryWidthOnEveryTarget) {
  const auto check = [&]<class T>(T, float odd_one) {
    const auto first = [&](int i) { return static_cast<T>(i == 7 ? odd_one : i % 5); };
    const auto x = Make<T>(first);
    const auto holds = [&]<CMPMODE mode>(auto relation) {
      MaskReg mask;
      Compares<T, mode>(mask, x, 2, CreateMask<uint8_t>());
      EXPECT_LANES(Bits(mask), i % sizeof(T) == 0 && relation(first(i / sizeof(T)), static_cast<T>(2)));
    };
    holds.template operator()<CMPMODE::LT>(std::less());
    holds.template operator()<CMPMODE::LE>(std::less_equal());
    holds.template operator()<CMPMODE::GT>(std::greater());
    holds.template operator()<CMPMODE::GE>(std::greater_equal());
    holds.template operator()<CMPMODE::EQ>(std::equal_to());
    holds.template operator()<CMPMODE::NE>(std::not_equal_to());
  };
  for (const isa::lanes::Target target : aicsim::testing::HostTargets()) {
    InstallRegisterLoops(target);
    check(uint8_t{}, 200);
    check(half{}, NAN);
    check(float{}, NAN);
    check(int64_t{}, -1);
  }
}

TEST_F(Arithmetic, FloatReductionsAreATreeOfAdjacentPairs) {
  const auto value = [](int i) { return static_cast<float>(std::sin(i) * std::exp(i % 13)); };
  std::vector<float> level = Table<float>(64, [&](int i) { return i < 61 ? value(i) : 0; });
  while (level.size() > 1)
    level = Table<float>(level.size() / 2, [&](int i) { return level[2 * i] + level[2 * i + 1]; });
  for (const isa::lanes::Target target : aicsim::testing::HostTargets()) {
    InstallRegisterLoops(target);
    RegTensor<float> x = Make<float>(value);
    EXPECT_LANES(Lanes((ReduceSum(x, x, First<float>(61)), x)), i == 0 ? level[0] : 0);
    ReduceMin(x, Make<float>([](int i) { return i == 40 || i == 50 ? -0.F : 0.F; }), First<float>(64));
    EXPECT_LANES(As<uint32_t>(x), i == 0 ? 0x80000000 : i == 1 ? 40 : 0);
    ReduceMax(x, Make<float>([](int i) { return i % 20 == 19 ? -NAN : 1; }), First<float>(64));
    EXPECT_LANES(As<uint32_t>(x), i == 0 ? 0x7FFFFFFF : i == 1 ? 19 : 0);
    ReduceMax(x, x, First<float>(0));
    EXPECT_LANES(Lanes(x), i == 0 ? -INFINITY : 0);
  }
}

TEST_F(Arithmetic, Pairs) {
  const auto x = Make<int64_t, Pair<int64_t>>(Big);
  const auto y = Make<int64_t, Pair<int64_t>>([](int i) { return i - 5; });
  const MaskReg mask = First<int64_t, RegTraitNumTwo>(50);
  Pair<int64_t> z;
  EXPECT_LANES(Lanes((Add(z, x, x, mask), z)), i < 50 ? 2 * Big(i) : 0);
  const std::vector<isa::Instr> records = Records();
  EXPECT_EQ(records.rbegin()[1].sources[0], x.reg[1].id);
  EXPECT_EQ(FileOfResult(Last(), 1), isa::RegisterFile::kVector);
  EXPECT_LANES(Lanes((Div(z, x, y, mask), z)), i >= 50 ? 0 : i == 5 ? -1 : Big(i) / (i - 5));
  EXPECT_LANES(Lanes((Muls(z, y, Big(0), mask), z)), i < 50 ? (i - 5) * Big(0) : 0);
  EXPECT_LANES(Lanes((And(z, x, y, mask), z)), i < 50 ? Big(i) & (i - 5) : 0);
  EXPECT_FALSE(IsPair(Last()));
  EXPECT_LANES(Lanes((Duplicate(z, Big(1)), z)), Big(1));
  EXPECT_LANES(Lanes((Arange(z, 0xFFFFFFF0LL), z)), 0xFFFFFFF0LL + i);
  MaskReg negative;
  Compares<int64_t, CMPMODE::LT>(negative, x, 0, mask);
  EXPECT_LANES(Lanes((Select(z, x, y, negative), z)), i < 20 ? Big(i) : i - 5);
  EXPECT_LANES(Lanes((Reduce<ReduceType::MAX>(z, x, mask), z)), i == 0 ? Big(49) : i == 1 ? 49 : 0);
}

TEST_F(Arithmetic, ComplexNumbers) {
  const auto number = [](int i) { return complex64(3 * i, 4 * i); };
  auto pair = Make<complex64, Pair<complex64>>(number);
  RegTensor<float> modulus;
  EXPECT_LANES(Lanes((Abs(modulus, pair, First<float>(60)), modulus)), i < 60 ? 5 * i : 0);
  EXPECT_LANES(Lanes((Abs(modulus, Make<complex64>(number), First<complex64>(30)), modulus)), i < 30 ? 5 * i : 0);
  Muls(pair, pair, complex64(0, 1), CreateMask<float>());
  EXPECT_LANES(Lanes(pair), complex64(-4 * i, 3 * i));
}

TEST_F(Arithmetic, Reductions) {
  const auto x = Make<int16_t>([](int i) { return 20000 + i % 50; });
  RegTensor<int32_t> sum;
  RegTensor<int16_t> best;
  EXPECT_LANES(Lanes((Reduce<ReduceType::SUM>(sum, x, First<half>(4)), sum)), i == 0 ? 80006 : 0);
  EXPECT_LANES(Lanes((ReduceMax(best, x, CreateMask<half>()), best)), i == 0 ? 20049 : i == 1 ? 49 : 0);
  EXPECT_LANES(Lanes((ReduceDataBlock<ReduceType::SUM>(sum, x, First<half>(17)), sum)), i == 0   ? 320120
                                                                                        : i == 1 ? 20016
                                                                                                 : 0);
  EXPECT_LANES(Lanes((ReduceDataBlock<ReduceType::MIN, int16_t, ZEROING>(best, x, First<half>(32)), best)),
               i < 2   ? 20000 + 16 * i
               : i < 8 ? 32767
                       : 0);
  RegTensor<float> pairs;
  EXPECT_LANES(Lanes((PairReduceElem(pairs, Make<float>(Index), First<float>(9)), pairs)), i < 4    ? 4 * i + 1
                                                                                           : i == 4 ? 8
                                                                                                    : 0);
}

TEST_F(Arithmetic, Histograms) {
  const auto values = Make<uint8_t>([](int i) { return i / 2 + 64; });
  auto counts = Make<uint16_t>([](int) { return 10; });
  Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, HistogramsType::FREQUENCY>(counts, values, First<uint8_t>(5));
  EXPECT_LANES(Lanes(counts), i == 64 || i == 65 ? 12 : i == 66 ? 11 : 10);
  Duplicate(counts, 0);
  Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(counts, values,
                                                                                     CreateMask<uint8_t>());
  EXPECT_LANES(Lanes(counts), std::min(130 + 2 * i, 256));
}

constexpr CastTrait kZero{RegLayout::ZERO, SatMode::NO_SAT, ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait kOne{RegLayout::ONE, SatMode::SAT, ZEROING, RoundMode::CAST_FLOOR};
constexpr CastTrait kThree{RegLayout::THREE, SatMode::SAT, ZEROING, RoundMode::CAST_RINT};

TEST_F(Conversions, Trap7CastDoesNotPackAndReadsTheMaskAtItsSource) {
  RegTensor<int16_t> shorts;
  Cast<int16_t, float, kOne>(shorts, Make<float>([](int i) { return i + 1.75; }), First<float>(10));
  EXPECT_LANES(Lanes(shorts), i % 2 == 1 && i < 20 ? i / 2 + 1 : 0);

  const auto halves = Make<half>(Index);
  RegTensor<float> floats;
  EXPECT_LANES(Lanes((Cast<float, half, kZero>(floats, halves, CreateMask<float>()), floats)), 2 * i);
  EXPECT_LANES(Lanes((Cast<float, half, kOne>(floats, halves, First<half>(7)), floats)), i < 3 ? 2 * i + 1 : 0);
  EXPECT_LANES(Lanes((Cast<float, half, kOne>(floats, halves, CreateMask<float>()), floats)), 0);

  RegTensor<uint8_t> bytes;
  Cast<uint8_t, int32_t, kThree>(bytes, Make<int32_t>(Index), CreateMask<int32_t>());
  EXPECT_LANES(Lanes(bytes), i % 4 == 3 ? i / 4 : 0);

  RegTensor<int4x2_t> nibbles;
  Cast<int4x2_t, int16_t, kOne>(nibbles, Make<int16_t>([](int i) { return i % 2 + 1; }), First<int16_t>(3));
  EXPECT_LANES(As<uint8_t>(nibbles), i == 1 || i == 5 ? 0x21 : 0);
  Cast<int16_t, int4x2_t, kOne>(shorts, nibbles, First<uint8_t>(5));
  EXPECT_LANES(Lanes(shorts), i < 2 ? i + 1 : 0);
}

TEST_F(Conversions, TheControlRegisterOverridesSatMode) {
  const auto x = Make<half>([](int) { return 257; });
  const auto narrowed = [&] {
    RegTensor<uint8_t> bytes;
    Cast<uint8_t, half, kZero>(bytes, x, CreateMask<half>());
    return Lanes(bytes)[0];
  };
  EXPECT_EQ(narrowed(), 255);
  SetSaturationFlag<SaturationMode::CAST>(false);
  EXPECT_EQ((GetCtrlSpr<59, 60>()), 3);
  EXPECT_EQ(narrowed(), 1);
  ResetCtrlSpr<59, 59>();
  EXPECT_TRUE(GetSaturationFlag<SaturationMode::CAST>());
  SetCtrlSpr<60, 60>(0);
  EXPECT_EQ(narrowed(), 1);

  auto bytes = Make<int8_t>([](int) { return 100; });
  SetCtrlSpr<53, 53>(1);
  EXPECT_LANES(Lanes((Add(bytes, bytes, bytes, CreateMask<int8_t>()), bytes)), 127);
}

TEST_F(Conversions, PairsTruncateAndFusedForms) {
  const MaskReg mask = First<float>(60);
  Pair<int64_t> wide;
  RegTensor<float> x;
  Cast<int64_t, int32_t, kZero>(wide, Make<int32_t>([](int i) { return -i; }), mask);
  EXPECT_LANES(Lanes(wide), i < 60 ? -i : 0);
  EXPECT_LANES(Lanes((Cast<float, int64_t, kZero>(x, wide, First<float>(9)), x)), i < 9 ? -i : 0);

  Truncate<float, RoundMode::CAST_CEIL>(x, Make<float>([](int i) { return i + 0.25; }), mask);
  EXPECT_LANES(Lanes(x), i < 60 ? i + 1 : 0);

  RegTensor<half> h;
  MulsCast<half, float, float, RegLayout::ONE>(h, Make<float>([](int) { return 683; }), 3.F, mask);
  EXPECT_LANES(As<uint16_t>(h), i % 2 == 1 && i < 120 ? 0x6801 : 0);  // 2049 is a tie, and goes away from zero.
  ExpSub<float, half, RegLayout::ONE>(x, h, Make<half>([](int) { return 2050; }), First<half>(20));
  EXPECT_LANES(Lanes(x), i < 10 ? 1 : 0);
}

TEST_F(Permutes, FillsPacksAndInterleaves) {
  RegTensor<int32_t> x, y;
  EXPECT_LANES(Lanes((Arange<int32_t, IndexOrder::DECREASE_ORDER>(x, 5), x)), 68 - i);
  EXPECT_LANES(Lanes((Duplicate(y, x, First<float>(3)), y)), i < 3 ? 68 : 0);

  RegTensor<uint16_t> packed;
  Pack<uint16_t, int32_t, HighLowPart::HIGHEST>(packed, Make<int32_t>([](int i) { return 0x10000 - i; }));
  EXPECT_LANES(Lanes(packed), i < 64 ? 0 : 64 - i);
  UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(x, reinterpret_cast<RegTensor<int16_t>&>(packed));
  EXPECT_LANES(Lanes(x), -i);
  RegTensor<uint32_t> words;
  EXPECT_LANES(Lanes((UnPack<uint32_t, uint16_t, HighLowPart::HIGHEST>(words, packed), words)), -i & 0xFFFF);
  Pair<int64_t> pair;
  EXPECT_LANES(Lanes((UnPack(pair, x), pair)), -i);
  EXPECT_LANES(Lanes((Pack(words, pair), words)), -i);

  y = Make<int32_t>(Index);
  Interleave(x, y, x, y);
  EXPECT_LANES(Lanes(y), (i % 2 == 0 ? -1 : 1) * (32 + i / 2));
  DeInterleave(x, y, x, y);
  EXPECT_LANES(Lanes(x), -i);
  EXPECT_LANES(Lanes(y), i);
}

template <class T>
class ByData : public RegisterTest {};
using LaneTypes = ::testing::Types<uint8_t, uint16_t, uint32_t>;
TYPED_TEST_SUITE(ByData, LaneTypes);

TYPED_TEST(ByData, SqueezeUnsqueezeAndGather) {
  using T = TypeParam;
  constexpr int kLanes = 256 / sizeof(T);
  const MaskReg thirds = CreateMask<T, MaskPattern::M3>();
  const auto x = this->template Make<T>([](int i) { return 0x01010101U * i; });
  RegTensor<T> y;
  EXPECT_LANES(this->Lanes((Squeeze(y, x, thirds), y)), 3 * i < kLanes ? 0x03030303U * i : 0);
  EXPECT_LANES(this->Lanes((Unsqueeze(y, thirds), y)), (i + 2) / 3);
  Gather(y, x, this->template Make<T>([](int i) { return 7 * i; }));
  EXPECT_LANES(this->Lanes(y), 0x01010101U * (7 * i % kLanes));
}

TEST_F(Permutes, EveryHostTargetMovesTheSameBytes) {
  const auto run = [&](isa::lanes::Target target) {
    InstallRegisterLoops(target);
    std::vector<std::vector<uint8_t>> results;
    const MaskReg mask = MakeMask([](int i) { return i * i % 11 < 5; });
    const auto at_each_width = [&]<class T>(T) {
      using Index = std::conditional_t<sizeof(T) == 1, uint16_t, T>;
      const auto x = Make<T>([](int i) { return 0x9E3779B1U * i; });
      const auto indices = Make<Index>([](int i) { return 37 * i % 128; });
      RegTensor<T> y;
      RegTensor<Index> wide;
      results.push_back(As<uint8_t>((Duplicate(y, 0x1234, mask), y)));
      results.push_back(As<uint8_t>((Squeeze(y, x, mask), y)));
      results.push_back(As<uint8_t>((Unsqueeze(y, mask), y)));
      results.push_back(As<uint8_t>((Gather(y, x, x), y)));
      StoreAlign<T, StoreDist::DIST_PACK4_B32>(Put(Table<T>(256, [](int i) { return i; })), x, mask);
      Scatter(Ub<T>(64), x, indices, mask);
      results.push_back(As<uint8_t>((Gather(wide, Ub<T>(), indices, mask), wide)));
    };
    at_each_width(uint8_t{});
    at_each_width(uint16_t{});
    at_each_width(uint32_t{});
    return results;
  };
  const auto portable = run(isa::lanes::Target::kBaseline);
  for (const isa::lanes::Target target : aicsim::testing::HostTargets()) EXPECT_EQ(run(target), portable);
}

void Twice(float* data) {
  RegTensor<float> x;
  LoadAlign(x, data);
  Add(x, x, x, CreateMask<float>());
  StoreAlign(data, x, CreateMask<float>());
}

TEST_F(Permutes, EachCallOrScopeIsOneVectorFunction) {
  std::vector<size_t> lengths;
  observer = [&](const isa::Command& command) {
    lengths.push_back(std::get<isa::VectorFunction>(command).instrs.size());
  };
  float* data = Put(Table<float>(64, Index));
  asc_vf_call<Twice>(data);
  {
    const isa::VectorScope scope;
    VF_CALL<Twice>(data);
    Twice(data);
  }
  EXPECT_THAT(lengths, ElementsAre(5, 10));
  EXPECT_EQ(data[3], 24);
}

}  // namespace
}  // namespace aicsim::testing
