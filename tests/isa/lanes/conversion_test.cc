// Conversions for every documented pair, rounding and saturation mode, and the scalar types that users see.
#include <gtest/gtest.h>

#include "isa/numbers/number_types.h"
#include "tests/isa/lanes/reference.h"

namespace aicsim::isa::lanes {
namespace {

using enum DType;
using Column = std::vector<uint64_t>;

Column Converted(const Conversion& conversion, const Column& in) {
  Elements dst(conversion.to, in.size());
  Convert(conversion, dst.data(), Elements(conversion.from, in).data(), in.size());
  EXPECT_TRUE(dst.GuardIsIntact());
  return dst.All();
}

Real One(const Conversion& conversion, Real value) {
  return ValueOf(conversion.to, Converted(conversion, {BitsOf(conversion.from, value)})[0]);
}

// Whether saturation applies, where the documentation leaves no choice.
bool Saturates(const Conversion& c) {
  if (IsInteger(c.to)) return c.saturate || (IsInteger(c.from) && Bits(c.to) > Bits(c.from));
  if (Bits(c.to) >= 32 || c.to == c.from || (c.to == kBF16 && c.from == kF16)) return false;
  return IsInteger(c.from) || (c.saturate && Bits(c.from) >= 16);
}

void Check(const Conversion& c) {
  SCOPED_TRACE(testing::Message() << Name(c.from) << " to " << Name(c.to) << ", rounding "
                                  << static_cast<int>(c.rounding) << ", saturate " << c.saturate);
  const Column& in = Samples(c.from);
  Column want;
  for (const uint64_t bits : in) {
    const Real value = ValueOf(c.from, bits);
    want.push_back(BitsOf(c.to, c.to == c.from ? Whole(value, c.rounding) : value, c.rounding, Saturates(c)));
  }
  OnEveryTarget([&] {
    const Column got = Converted(c, in);
    const size_t i = std::mismatch(got.begin(), got.end(), want.begin()).first - got.begin();
    ASSERT_EQ(i, in.size()) << std::hex << in[i] << " gave " << got[i] << ", not " << want[i];
  });
}

void ForEachRealPair(const std::function<void(DType, DType)>& body) {
  for (int from = 0; from <= Index(kF64); ++from) {
    for (int to = 0; to <= Index(kF64); ++to) {
      if (Converts(static_cast<DType>(to), static_cast<DType>(from)))
        body(static_cast<DType>(to), static_cast<DType>(from));
    }
  }
}

TEST(Convert, MatchesTheReferenceForEveryDocumentedMode) {
  int pairs = 0;
  ForEachRealPair([&](DType to, DType from) {
    ++pairs;
    const bool exact = Rounds(to, from, Rounding::kHybrid) && to != kHiF8;
    for (int mode = 1; mode <= (exact ? 1 : static_cast<int>(Rounding::kOdd)); ++mode) {
      const auto rounding = static_cast<Rounding>(mode);
      if (!Rounds(to, from, rounding)) continue;
      Check({to, from, rounding, true});
      const Conversion wrapping{to, from, rounding, false};
      if (Saturates({to, from, rounding, true}) != Saturates(wrapping) ||
          DirectLoopOf(wrapping, false) != DirectLoopOf({to, from, rounding, true}, false))
        Check(wrapping);
    }
  });
  EXPECT_EQ(pairs, 63);
}

TEST(Convert, WithNoRoundingNamedIsToNearestEven) {
  const auto check = [](DType to, DType from) {
    const Column in = {BitsOf(from, 1.5), BitsOf(from, 2.5), BitsOf(from, -2.75), BitsOf(from, 3001)};
    OnEveryTarget([&] {
      EXPECT_EQ(Converted({to, from, Rounding::kNone}, in), Converted({to, from, Rounding::kRint}, in))
          << Name(from) << " to " << Name(to);
    });
  };
  ForEachRealPair(check);
  check(kF16, kF16);
}

TEST(Convert, TruncatesToWholeNumbersOfTheSameType) {
  for (int mode = 1; mode <= static_cast<int>(Rounding::kTrunc); ++mode) {
    for (const DType dtype : {kF16, kBF16}) Check({dtype, dtype, static_cast<Rounding>(mode), true});
  }
}

TEST(Convert, RoundsHybridAgainstTheSourcesLastBits) {
  OnEveryTarget([] {
    const Conversion hybrid{kHiF8, kF32, Rounding::kHybrid};
    EXPECT_EQ(One(hybrid, 1.0625 - 0x1p-20), 1);  // Near 1 it rounds to nearest.
    EXPECT_EQ(One(hybrid, 17 + 0x0FFFp-19), 20);  // The dropped quarter passes the threshold,
    EXPECT_EQ(One(hybrid, 19 + 0x3FFFp-19), 16);  // and three quarters fall short of this one.
    EXPECT_EQ(One({kHiF8, kF16, Rounding::kHybrid}, 17), 20);
    EXPECT_EQ(One({kHiF8, kF16, Rounding::kHybrid}, 18 + 0x1p-6), 16);
  });
}

TEST(Convert, TakesComplexNumbersPartByPart) {
  const complex64 wide(1.5, -70000);
  complex32 narrow;
  Convert({kC32, kC64, Rounding::kRint, true}, &narrow, &wide, 1);
  EXPECT_EQ(narrow, complex32(1.5, -65504));
}

TEST(Convert, UsesOneSlotOfEachWideLaneInARegister) {
  ForEachRealPair([](DType to, DType from) {
    const int wide = std::max(Bits(to), Bits(from));
    const DType narrow = Bits(to) < Bits(from) ? to : from;
    const int per_unit = Bits(narrow) == 4 ? 2 : 1;
    const int ratio = wide / Bits(narrow);
    const int slot = ratio - 1;
    const auto place = [&](DType dtype, int i) {
      return Bits(dtype) == wide ? i : (i / per_unit * ratio + slot) * per_unit + i % per_unit;
    };
    const Column& samples = Samples(from);
    Column in;
    for (int i = 0; i < 2048 / Bits(from); ++i) in.push_back(samples[size_t{997} * i % samples.size()]);
    const Conversion conversion{to, from, to == kHiF8 ? Rounding::kRound : Rounding::kRint, IsInteger(to)};
    const Column dense = Converted(conversion, in);
    Column want(2048 / Bits(to));
    for (int i = 0; i < 2048 / wide; ++i) want[place(to, i)] = dense[place(from, i)];
    OnEveryTarget([&] {
      Elements reg(to, want.size());
      std::memcpy(reg.data(), Elements(from, in).data(), 256);
      ConvertInRegister(conversion, reg.data(), reg.data(), slot);
      EXPECT_EQ(reg.All(), want) << Name(from) << " to " << Name(to);
    });
  });
}

TEST(Traps, TheControlRegisterOverridesTheSaturationMode) {
  const auto cast = [](uint64_t control, DType to, DType from, bool saturate, Real value) {
    return One(ConversionUnder({control}, to, from, Rounding::kRint, saturate), value);
  };
  constexpr uint64_t kGlobal = Mode::kGlobalSaturation;
  EXPECT_EQ(cast(kGlobal, kU8, kF16, false, 257), 255);
  EXPECT_EQ(cast(kGlobal | Mode::kWrapCasts, kU8, kF16, true, 257), 1);
  EXPECT_EQ(cast(0, kU8, kF16, false, 257), 1);
  EXPECT_EQ(cast(0, kU8, kF16, false, INFINITY), 255);
  EXPECT_EQ(cast(kGlobal, kF8E4M3, kF32, false, 1e9), 448);
  EXPECT_EQ(cast(kGlobal, kF8E4M3, kF32, false, NAN), 0);
  EXPECT_TRUE(std::isnan(cast(kGlobal | Mode::kKeepFp8Nan, kF8E4M3, kF32, false, NAN)));
  EXPECT_EQ(cast(kGlobal | Mode::kKeepInfinities, kF16, kF32, true, 1e9), INFINITY);
}

TEST(Traps, EachPairTakesOnlySomeRoundings) {
  EXPECT_EQ(One({kS32, kF32, Rounding::kRint}, 2.5), 2);
  EXPECT_EQ(One({kS32, kF32, Rounding::kRound}, 2.5), 3);
  EXPECT_TRUE(Rounds(kF16, kF32, Rounding::kOdd));
  EXPECT_FALSE(Rounds(kBF16, kF32, Rounding::kOdd));
  EXPECT_FALSE(Rounds(kF8E5M2, kF32, Rounding::kFloor));
  EXPECT_FALSE(Converts(kS8, kF32));
}

template <class T>
void CheckScalar() {
  constexpr DType kType = kDType<T>;
  for (const uint64_t bits : Samples(kType)) {
    T scalar;
    std::memcpy(&scalar, &bits, sizeof(scalar));
    ASSERT_EQ(BitsOf(kF32, static_cast<float>(scalar)), BitsOf(kF32, ValueOf(kType, bits))) << Name(kType);
  }
  for (const uint64_t bits : Samples(kF64)) {
    const T scalar(std::bit_cast<double>(bits));
    uint64_t got = 0;
    std::memcpy(&got, &scalar, sizeof(scalar));
    ASSERT_EQ(got, BitsOf(kType, ValueOf(kF64, bits))) << Name(kType) << " " << std::bit_cast<double>(bits);
  }
}

TEST(Scalars, ConvertAsTheirDtypesDo) {
  CheckScalar<Float16>();
  CheckScalar<bfloat16_t>();
  CheckScalar<fp8_e4m3fn_t>();
  CheckScalar<hifloat8_t>();
}

TEST(Scalars, TakePartInConstantArithmetic) {
  constexpr bfloat16_t kSum = bfloat16_t(256) + bfloat16_t(1);
  EXPECT_EQ(kSum, 256);
  EXPECT_EQ(bfloat16_t(256) + 1.0F, 257);
  EXPECT_EQ(static_cast<float>(static_cast<half>(-kSum)), -256);
  static_assert(kDType<const half> == kF16 && kDType<int4b_t> == kS4 && kDType<unsigned long long> == kU64);
}

}  // namespace
}  // namespace aicsim::isa::lanes
