// The high-level library against plain loops over the C library's functions.
#include <numeric>

#include "tests/isa/library/fixture.h"

namespace aicsim::isa {
namespace {

INSTANTIATE_TEST_SUITE_P(BothChips, Library, ::testing::Values(Arch::k950, Arch::k910B));
INSTANTIATE_TEST_SUITE_P(OneChip, Library950, ::testing::Values(Arch::k950));

#define UNARY(Name, low, high, expression, absolute)                               \
  {#Name,   [](const Floats& y, const Floats& x) { Name(y, x); }, low, high, [](double x) { return expression; }, \
   absolute}

TEST_P(Library, FunctionsOfOneFloatAreAccurate) {
  const auto digamma = [](double x) { return (std::lgamma(x + 1e-6) - std::lgamma(x - 1e-6)) / 2e-6; };
  const struct {
    const char* name;
    void (*run)(const Floats&, const Floats&);
    double low, high;
    double (*exact)(double);
    double absolute;
  } cases[] = {
      UNARY(Sin, -65504, 65504, std::sin(x), 1e-30),
      UNARY(Cos, -65504, 65504, std::cos(x), 0),
      UNARY(Tan, -100, 100, std::tan(x), 1e-30),
      UNARY(Atan, -5, 5, std::atan(x), 0),
      UNARY(Asin, -1.1, 1.1, std::asin(x), 0),
      UNARY(Acos, -1.1, 1.1, std::acos(x), 0),
      UNARY(Sinh, -90, 90, std::sinh(x), 0),
      UNARY(Cosh, -90, 90, std::cosh(x), 0),
      UNARY(Tanh, -3, 3, std::tanh(x), 0),
      UNARY(Asinh, -9, 9, std::asinh(x), 0),
      UNARY(Acosh, 0, 9, std::acosh(x), 0),
      UNARY(Atanh, -1.1, 1.1, std::atanh(x), 0),
      UNARY(Erf, -4, 4, std::erf(x), 0),
      UNARY(Erfc, -3, 10, std::erfc(x), 2e-38),
      UNARY(Log, -1, 100, std::log(x), 0),
      UNARY(Log2, 0, 100, std::log2(x), 0),
      UNARY(Log10, 0, 100, std::log10(x), 0),
      UNARY(Lgamma, -9, 30, std::lgamma(x), 1e-5),
      UNARY(Floor, -9, 9, std::floor(x), 0),
      UNARY(Ceil, -9, 9, std::ceil(x), 0),
      UNARY(Round, -9, 9, std::rint(x), 0),
      UNARY(Trunc, -9, 9, std::trunc(x), 0),
      UNARY(Frac, -9, 9, x - std::trunc(x), 0),
      UNARY(Sign, -9, 9, 1. * (x > 0) - (x < 0), 0),
      UNARY(Sigmoid, -20, 20, 1 / (1 + std::exp(-x)), 0),
      UNARY(Silu, -20, 20, x / (1 + std::exp(-x)), 0),
      UNARY(FasterGelu, -4, 4, x / (1 + std::exp(-1.702 * x)), 0),
      UNARY(Gelu, -4, 4, x / (1 + std::exp(-std::sqrt(8 / M_PI) * (x + 0.044715 * x * x * x))), 1e-8),
  };
  const Numbers special = {0, -0.0, 1, -1, 2.5, 1e-20, -1e-3, NAN, INFINITY, -INFINITY};
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    used_ = 0;
    const Floats x = Random(3001, c.low, c.high);
    std::copy(special.begin(), special.end(), Data(x));
    const Floats y = Empty(x.GetSize());
    c.run(y, x);
    if (c.name == std::string("Atanh")) host_.faults.clear();  // Its page gives a narrower domain.
    Expect(y, [&](int i) { return c.exact(Data(x)[i]); }, 1e-6, c.absolute);
  }
  const Floats x = Holding({0.25, 1, 7.5, 300, -0.4, -6.7});
  const Floats y = Empty(x.GetSize());
  Digamma(y, x);
  Expect(y, [&](int i) { return digamma(Data(x)[i]); }, 1e-5);
}

TEST_P(Library, HalvesAreComputedInFloatAndInPlace) {
  const auto x = Random<half>(100);
  const Numbers before = Values(x);
  Tanh(x, x, Empty<uint8_t>(1024), 90);
  Expect(x, [&](int i) { return i < 90 ? std::tanh(before[i]) : before[i]; }, 0x1p-11);
}

TEST_P(Library950, PowersAndRemaindersFollowC) {
  const Numbers special = {0, -0.0, 1, -1, 2, -2, 0.5, -3, 1.7, 41, INFINITY, -INFINITY, NAN};
  Numbers a;
  Numbers b;
  for (const double x : special) {
    for (const double y : special) a.push_back(static_cast<float>(x)), b.push_back(static_cast<float>(y));
  }
  const Floats x = Holding(a);
  const Floats y = Holding(b);
  const Floats z = Empty(a.size());
  Power(z, x, y);
  Expect(z, [&](int i) { return std::pow(a[i], b[i]); }, 1e-5);
  static constexpr PowerConfig kPrecise{PowerAlgo::DOUBLE_FLOAT_TECH};
  Power<float, false, kPrecise>(z, x, 7);
  Expect(z, [&](int i) { return std::pow(a[i], 7); }, 1e-6);
  Hypot(z, x, y);
  Expect(z, [&](int i) { return std::hypot(a[i], b[i]); }, 3e-7);
  Fmod(z, x, y);
  Expect(z, [&](int i) { return std::fmod(a[i], b[i]); });

  static constexpr FmodConfig kIterated{FmodAlgo::ITERATION_COMPENSATION};
  const Floats large = Random(z.GetSize(), -1e30, 1e30);
  const Floats small = Random(z.GetSize());
  Fmod<float, false, kIterated>(z, large, small);
  Expect(z, [&](int i) { return std::fmod(Data(large)[i], Data(small)[i]); });

  const auto whole = Empty<int8_t>(6);
  Power(whole, Holding<int8_t>({3, -2, 0, -1, 5, 3}), Holding<int8_t>({4, 7, 0, -3, -1, 5}));
  EXPECT_EQ(Values(whole), (Numbers{81, -128, 1, -1, 0, -13}));
}

TEST_P(Library950, TestsAndChoicesTakeAnyWidth) {
  const auto x = Holding<int64_t>({0, -5, 0x1p40, 0, 9});
  const auto truth = Empty<bool>(5);
  LogicalAnds(truth, x, 3, 5);
  EXPECT_EQ(Values(truth), (Numbers{0, 1, 1, 0, 1}));
  const auto y = Empty<int64_t>(5);
  Where(y, x, -1, truth, 5);
  Clamp(y, y, -2, 10, 5);
  EXPECT_EQ(Values(y), (Numbers{-1, -2, 10, -1, 9}));
  const auto finite = Empty<bfloat16_t>(3);
  IsFinite(finite, Holding<bfloat16_t>({NAN, 2, -INFINITY}), 3);
  EXPECT_EQ(Values(finite), (Numbers{0, 1, 0}));
}

TEST_P(Library, DropsTheElementsWhoseBitIsClear) {
  const Floats kept = Empty(160);
  const Floats all = Random(160);
  const auto bits = Random<uint8_t>(64, 0, 256);
  const Numbers mask = Values(bits);
  DropOut(kept, all, bits, 0.5F, {2, 80, 32});
  Expect(kept,
         [&](int i) { return (static_cast<int>(mask[i / 80 * 32 + i % 80 / 8]) >> i % 8 & 1) * 2 * Data(all)[i]; });
}

TEST_P(Library, ReducesAlongEitherAxis) {
  const Floats x = Random(5 * 72, 0.5, 1.5);
  const uint32_t shape[] = {5, 70};
  const auto fold = [&](int first, int count, int step, double total, auto op) {
    for (int i = 0; i < count; ++i) total = op(total, Data(x)[first + i * step]);
    return total;
  };
  const Floats rows = Empty(5);
  ReduceSum<float, Pattern::Reduce::AR>(rows, x, shape, true);
  Expect(rows, [&](int i) { return fold(72 * i, 70, 1, 0, std::plus()); }, 1e-6);
  ReduceProd<float, Pattern::Reduce::AR>(rows, x, shape, true);
  Expect(rows, [&](int i) { return fold(72 * i, 70, 1, 1, std::multiplies()); }, 1e-5);
  const Floats columns = Empty(70);
  ReduceMean<float, Pattern::Reduce::RA>(columns, x, Empty<uint8_t>(4 * 72 * 4), shape, true);
  Expect(columns, [&](int i) { return fold(i, 5, 72, 0, std::plus()) / 5; }, 1e-6);

  const Floats sums = Empty(x.GetSize());
  const Floats last = Empty(72);
  CumSum(sums, last, x, {5, 72});
  Expect(sums, [&](int i) { return fold(i / 72 * 72, i % 72 + 1, 1, 0, std::plus()); }, 1e-6);
  Expect(last, [&](int i) { return Data(sums)[4 * 72 + i]; });

  if (!On950()) return;
  const auto highest = Empty<int8_t>(2);
  const uint32_t small[] = {2, 3};
  ReduceMax<int8_t, Pattern::Reduce::AR>(highest, Holding<int8_t>({-9, -4, -7, 1, -1, 0}), small, false);
  EXPECT_EQ(Values(highest), (Numbers{-4, 1}));
}

TEST_P(Library, SoftmaxInTwoPartsGivesTheSumsOfTheWhole) {
  const auto x = Random<half>(3 * 80 + 32);
  const auto y = Empty<half>(3 * 80);
  const Floats sum = Empty(3 * 8);
  const Floats max = Empty(3 * 8);
  const Numbers in = Values(x);
  const auto row_max = [&](int row) { return *std::max_element(&in[80L * row], &in[80L * row + 75]); };
  const auto row_sum = [&](int row) {
    return std::accumulate(&in[80L * row], &in[80L * row + 75], 0.,
                           [&](double s, double v) { return s + std::exp(v - row_max(row)); });
  };
  SoftMax<half>(y, sum, max, x, SoftMaxTiling{}, {3, 80, 3, 75});
  Expect(y, [&](int i) { return std::exp(in[i] - row_max(i / 80)) / row_sum(i / 80); }, 1e-3, 1e-7);
  Expect(sum, [&](int i) { return row_sum(i / 8); }, 1e-6);

  const auto rescale = Empty<half>(3 * 16);
  SoftmaxFlashV2<half>(y, sum, max, x, rescale, sum, max, SoftMaxTiling{}, {3, 80, 3, 32});
  SoftmaxFlashV2<half, true>(y, sum, max, x[32], rescale, sum, max, SoftMaxTiling{}, {3, 80, 3, 43});
  Expect(max, [&](int i) { return row_max(i / 8); });
  Expect(sum, [&](int i) { return row_sum(i / 8); }, 1e-6);

  EXPECT_TRUE((AdjustSoftMaxRes<half, float>(y, max, std::bit_cast<uint32_t>(Data(max)[8]), 7, {3, 80, 3, 80})));
  EXPECT_EQ(Values(y)[159], 7);
}

TEST_P(Library, WelfordAndLayerNormAgree) {
  const Floats x = Random(200);
  const Floats gamma = Random(200);
  const Numbers in = Values(x);
  const double mean = std::accumulate(in.begin(), in.end(), 0.) / 200;
  const double variance = std::inner_product(in.begin(), in.end(), in.begin(), 0.) / 200 - mean * mean;
  const Floats y = Empty(200);
  const Floats got_mean = Empty(1);
  const Floats got_variance = Empty(1);
  LayerNormTiling tiling;
  GetLayerNormNDTilingInfo(TensorShape({1, 1, 200, 200}), 0, 4, false, tiling);
  LayerNorm(y, got_mean, got_variance, x, gamma, x, 0.5F, tiling);
  Expect(y, [&](int i) { return (in[i] - mean) / std::sqrt(variance + 0.5) * Data(gamma)[i] + in[i]; }, 0, 1e-5);

  const Floats means = Holding(Numbers(80));
  const Floats squares = Holding(Numbers(80));
  for (uint32_t part = 0; part < 3; ++part) {
    WelfordUpdate(means, squares, means, squares, x[80 * part],
                  {1, 80, part < 2 ? 80U : 40U, 1.F / static_cast<float>(part + 1)});
  }
  WelfordFinalize(got_mean, got_variance, means, squares, {3, 80, 3, 40, 2, 40, 1.F / 80, 1.F / 200});
  Expect(got_mean, [&](int) { return mean; }, 0, 1e-6);
  Expect(got_variance, [&](int) { return variance; }, 1e-6);
}

TEST_P(Library950, QuantisesByGroupAndBack) {
  const Floats x = Random<float>(2 * 64, -80, 80);
  std::transform(Data(x), Data(x) + 128, Data(x), [](float v) { return std::rint(v); });
  const Numbers scales = {0.5, 2, 1, -0.25};
  const auto q = Empty<int8_t>(128);
  static constexpr QuantizeConfig kGroups{QuantizePolicy::PER_GROUP, false, RoundMode::CAST_FLOOR};
  Quantize<kGroups>(q, x, Holding(scales), 0, {2, 64, 32});
  Expect(q, [&](int i) { return std::clamp(std::floor(Data(x)[i] * scales[i / 32]), -128., 127.); });
  const auto back = Empty<half>(128);
  AscendAntiQuant<int8_t, half, true>(back, q, Holding<half>({1, 2}), Holding<half>({2, 3}), 64);
  Expect(back, [&](int i) { return i < 64 ? (Data(q)[i] + 1) * 2 : (Data(q)[i] + 2) * 3; });
}

TEST_P(Library, BatchAndGroupNormsTakeTheirOwnMoments) {
  constexpr int kRows = 12, kColumns = 72, kGroupRows = 3;
  const Floats x = Random(kRows * kColumns), gamma = Random(kRows), beta = Random(kRows);
  const Numbers xs = Values(x), gammas = Values(gamma), betas = Values(beta);
  const auto normalised = [&](int at, int first, int step, int count, int channel) {
    double mean = 0, variance = 0;
    for (int i = 0; i < count; ++i) mean += xs[first + i * step] / count;
    for (int i = 0; i < count; ++i) variance += std::pow(xs[first + i * step] - mean, 2) / count;
    return (xs[at] - mean) / std::sqrt(variance + 0.5) * gammas[channel] + betas[channel];
  };
  const Floats y = Empty(kRows * kColumns), mean = Empty(kColumns), variance = Empty(kColumns);

  BatchNormTiling batch;
  const TensorShape shape({kRows, 9, 8});
  GetBatchNormNDTilingInfo(shape, shape, 0, sizeof(float), false, batch);
  BatchNorm(y, mean, variance, x, gamma, beta, 0.5F, batch);
  Expect(y, [&](int i) { return normalised(i, i % kColumns, kColumns, kRows, i / kColumns); }, 0, 1e-5);

  GroupNormTiling groups;
  GetGroupNormNDTilingInfo(TensorShape({2, kRows / 2, 9, 8}), 0, sizeof(float), false, 2, groups);
  GroupNorm(y, mean, variance, x, gamma, beta, 0.5F, groups);
  constexpr int kGroup = kGroupRows * kColumns;
  Expect(y, [&](int i) { return normalised(i, i - i % kGroup, 1, kGroup, i / kColumns % (kRows / 2)); }, 0, 1e-5);
}

TEST_P(Library, TheFirstSoftmaxFlashGivesSharesOfBothParts) {
  const Floats x = Random(128), y = Empty(128), sum = Empty(8), max = Empty(8), earlier = Empty(8);
  SoftmaxFlash(y, sum, max, x, earlier, sum, max, {}, false, {1, 64, 1, 64});
  SoftmaxFlash(y[64], sum, max, x[64], earlier, sum, max, {}, true, {1, 64, 1, 64});
  const Numbers xs = Values(x);
  double total = 0;
  for (const double value : xs) total += std::exp(value);
  Expect(y, [&](int i) { return std::exp(xs[i]) / total / (i < 64 ? Values(earlier)[0] : 1); }, 1e-5);
}

TEST_P(Library950, QuantisesToFourBitsByPolicyAndBack) {
  static constexpr AscendQuantConfig kQuant(false);
  static constexpr AscendAntiQuantConfig kAntiQuant = {false, false};
  static constexpr AscendQuantPolicy kPolicy = AscendQuantPolicy::PER_GROUP;
  const AscendQuantParam shape = {2, 192, 384, 96};
  const auto round_trip = [&]<class T>(T, const Numbers& levels) {
    const auto want = [&](int i) { return levels[i % levels.size()] / (1 << i / 96); };
    Numbers values(384);
    for (int i = 0; i < 384; ++i) values[i] = want(i);
    const auto back = Empty<half>(384);
    const auto packed = Empty<T>(384);
    const auto exponents = Holding<uint8_t>({127, 126, 125, 124}).ReinterpretCast<fp8_e8m0_t>();
    AscendQuant<T, half, float, false, kQuant, kPolicy>(packed, Holding<half>(values), Holding({1, 2, 4, 8}), 0.0F,
                                                        shape);
    AscendAntiQuant<half, T, fp8_e8m0_t, kAntiQuant, kPolicy>(back, packed, exponents, exponents, shape);
    Expect(back, want);
    return *Data(packed.template ReinterpretCast<uint8_t>());
  };
  EXPECT_EQ(round_trip(fp4x2_e2m1_t(), {-6, 0.5, 0, 1.5, 3}), 0x1F);
}

TEST_P(Library, UndoesTheQuantisationOfIntegers) {
  const auto back = Empty<half>(64);
  const auto bytes = Holding<uint8_t>(Numbers(64, 0x78));
  if (On950()) {
    AscendAntiQuant<int8_t, half, false>(back, bytes.ReinterpretCast<int8_t>(), half(1), half(2), 2);
    Expect(back, [](int) { return 2 * 0x79; });
  } else {
    LocalTensor<int4b_t> nibbles = bytes.ReinterpretCast<int4b_t>();
    nibbles.SetSize(64);
    AscendAntiQuant<int4b_t, half, false>(back, nibbles, half(1), half(2), 2);
    Expect(back, [](int i) { return i % 2 == 0 ? -14 : 16; });
  }
}

TEST_P(Library950, AScaleOf64BitsHoldsAFloatInItsLowHalf) {
  static constexpr DequantizeConfig kChannels{DequantizePolicy::PER_CHANNEL};
  const auto y = Empty<half>(32);
  Dequantize<kChannels>(y, Holding<int32_t>(Numbers(32, 6)), Holding<uint64_t>(Numbers(16, 0x13F000000)), 0, {2, 16});
  Expect(y, [](int) { return 3; });
}

TEST_P(Library, SumsOfHalvesRoundAndOverflowAsHalves) {
  const auto thousands = Holding<half>(Numbers(2 * 304, 1000));
  const auto means = Empty<half>(2);
  Mean<half, float>(means, thousands, MeanParams{2, 304, 300});
  Expect(means, [](int) { return 1000; });
  Mean(means, thousands, MeanParams{2, 304, 300});
  EXPECT_GT(std::abs(Values(means)[0] - 1000), 500);

  const auto sum = Empty<half>(1);
  Sum(sum, Holding<half>({2048, 1, 1, 0}), SumParams{1, 16, 4});  // Each 1 is lost by itself.
  EXPECT_EQ(Values(sum)[0], 2048);
  const Floats total = Empty(1);
  Sum(total, Holding(Numbers(5000, 0.5)), SumParams{1, 5000, 4999});
  EXPECT_EQ(Values(total)[0], 2499.5);
}

TEST_P(Library, ASumOfXorsSaturates) {
  const auto sum = Empty<int16_t>(1);
  ReduceXorSum(sum, Holding<int16_t>(Numbers(64, 1001)), Holding<int16_t>(Numbers(64, 1)), 64);
  EXPECT_EQ(Values(sum)[0], INT16_MAX);
}

TEST_P(Library, TopKPutsNanFirstInEitherOrder) {
  Numbers values(32, 5);
  values[3] = 1, values[9] = NAN;
  const auto places = Empty<int32_t>(2);
  TopK(Empty(2), places, Holding(values), {}, {}, 2, {}, {1, 32, 32}, false);
  EXPECT_EQ(Values(places), (Numbers{9, 3}));
}

TEST_P(Library, SplitsAndMergesTheHeadsOfAnNzTensor) {
  constexpr int kSequence = 16, kHeads = 4, kWidth = 20, kHidden = kHeads * kWidth;
  Numbers nz(kSequence * kHidden);  // Each element is its index in the plain layout.
  for (int i = 0; i < kSequence * kHidden; ++i) {
    const int column = i / (16 * kSequence) * 16 + i % 16;
    const int row = i / 16 % kSequence;
    nz[i] = row * kHidden + column;
  }
  const Floats merged = Holding(nz), split = Holding(Numbers(kHeads * kSequence * 32)), result = Empty(nz.size());
  ConfusionTransposeTiling tiling;
  GetTransposeTilingInfo(TensorShape({1, kHeads, kSequence, kWidth}), 0, sizeof(float), 0, tiling);
  Transpose(split, merged, TransposeType::TRANSPOSE_NZ2ND_012_WITH_N, tiling);
  EXPECT_EQ(Values(split)[(2 * kSequence + 5) * 32 + 17], 5 * kHidden + 2 * kWidth + 17);
  Transpose(split, merged, TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N, tiling);
  for (const auto type : {TransposeType::TRANSPOSE_NZ2ND_0213, TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N}) {
    Transpose(result, split, type, tiling);
    Expect(result, [](int i) { return i; });
  }
  Transpose(result, split, TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N, tiling);
  EXPECT_EQ(Values(result), nz);
}

TEST_P(Library950, MovesElementsToAnyAlignment) {
  const auto x = Random<int16_t>(3 * 5 * 7, -999, 999);
  const auto y = Empty<int16_t>(3 * 4 * 5 * 3 * 7);
  const uint32_t from[] = {3, 1, 5, 1, 7};
  const uint32_t to[] = {3, 4, 5, 3, 7};
  BroadcastTiling tiling;
  GetBroadcastTilingInfo<int16_t>(5, to, from, false, tiling);
  Broadcast(y, x, to, from, &tiling);
  Expect(y, [&](int i) { return Data(x)[i / 420 * 35 + i / 21 % 5 * 7 + i % 7]; });
  const uint32_t column[] = {105, 1};
  const uint32_t matrix[] = {105, 12};
  Broadcast<int16_t, 2, 1>(y, x, matrix, column);
  Expect(y, [&](int i) { return Data(x)[i / 12]; });

  const auto turned = Empty<int16_t>(105);
  ConfusionTransposeTiling shape;
  GetTransposeTilingInfo(TensorShape({3, 5, 7}), 0, 2, 15, shape);
  Transpose(turned, x, TransposeType::TRANSPOSE_ND2ND_210, shape);
  Expect(turned, [&](int i) { return Data(x)[i % 3 * 35 + i / 3 % 5 * 7 + i / 15]; });

  const auto padded = Empty<int16_t>(16 * 16);
  Pad(padded, y, {1, 0, -8}, {16, 15, 15});
  Expect(padded, [&](int i) { return i % 16 == 0 ? -8 : Data(y)[i / 16 * 15 + i % 16 - 1]; });
}

TEST_P(Library, SortsStablyWithIndices) {
  constexpr int kCount = 5 * 32;
  const Floats x = Random(kCount);
  std::transform(Data(x), Data(x) + kCount, Data(x), [](float v) { return std::floor(v) + 0.5F; });
  Numbers order(kCount);
  std::iota(order.begin(), order.end(), 0);
  const auto indices = Holding<uint32_t>(order);
  const auto at = [&](double i) { return Data(x)[static_cast<int>(i)]; };
  std::sort(order.begin(), order.end(), [&](double a, double b) { return at(a) == at(b) ? a < b : at(a) > at(b); });

  const Floats pairs = Empty(GetSortLen<float>(kCount));
  const Floats scores = Empty(kCount);
  const auto places = Empty<uint32_t>(kCount);
  Sort<float, true>(pairs, x, indices, Empty(pairs.GetSize()), 5);
  Extract(scores, places, pairs, 5);
  EXPECT_EQ(Values(places), order);
  Expect(scores, [&](int i) { return at(order[i]); });

  const auto best = Empty<int32_t>(8);
  TopK(Empty(8), best, x, {}, {}, 8, {}, {1, kCount, kCount});
  Expect(best, [&](int i) { return order[i]; });
}

// The zero key and counter's answer is among those published with Random123.
TEST_P(Library950, PhiloxGivesThePublishedWords) {
  const auto words = Empty<uint32_t>(7);
  PhiloxRandom<10>(words, {0, 0}, {~0U, ~0U, ~0U, ~0U}, 7);
  EXPECT_THAT(Values(words[4]), ::testing::ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C));
  EXPECT_EQ(Data(words)[7], ~0U);
}

TEST_P(Library, IsIssuedAtTheCallersLineUnderItsOwnName) {
  const Floats x = Random(640);
  std::vector<std::string> issued;
  const auto note = [&](const auto& work, size_t size) {
    issued.push_back(std::string(work.api) + " " + std::to_string(work.site.line()) + " " + std::to_string(size));
  };
  host_.observer = [&](const Command& command) {
    if (const auto* function = std::get_if<VectorFunction>(&command)) note(*function, 0);
    if (const auto* pass = std::get_if<TensorOp>(&command)) note(*pass, pass->repeats);
  };
  const int line = __LINE__;
  Sigmoid(x, x);
  ASSERT_EQ(issued.size(), GetParam() == Arch::k950 ? 1 : 4);  // Negate, exponential, add and divide.
  EXPECT_THAT(issued, ::testing::Each("Sigmoid (aicsim's expansion) " + std::to_string(line + 1) +
                                      (GetParam() == Arch::k950 ? " 0" : " 10")));
}

TEST_P(Library, ReportsAnOverrunOfItsDestination) {
  TBuf<TPosition::VECCALC> small;
  pipe_.InitBuffer(small, 256);
  Log(small.Get<float>(), Random(128));
  ASSERT_EQ(host_.faults.size(), 1);
  EXPECT_EQ(host_.faults[0].kind, FaultKind::kUbOutOfBounds);
  host_.faults.clear();
}

}  // namespace
}  // namespace aicsim::isa
