// Each arithmetic row, for each of its dtypes and on each instruction set, against its meaning in mathematics.
#include <gtest/gtest.h>

#include <complex>
#include <map>

#include "isa/record/error.h"
#include "tests/isa/lanes/reference.h"

namespace aicsim::isa::lanes {
namespace {

using enum DType;
using enum Op;
using Column = std::vector<uint64_t>;
using Big = __int128;

constexpr Mode kSaturating{Mode::kGlobalSaturation | Mode::kSaturateIntegers};

bool OneOf(Op op, auto... ops) { return ((op == ops) || ...); }
std::string NameOf(Op op) { return Info(op).name; }
bool Flushes(Op op) {
  return OneOf(op, kDiv, kDivCompensated, kReciprocal, kReciprocalCoarse, kSqrt, kRsqrt, kRsqrtCoarse, kLn);
}

// Rounded to odd, so that rounding it again is as good as rounding the exact value.
Real Fma(Real a, Real b, Real c) {
  const Real sum = a * b + c;  // The product is exact.
  const Real error = std::abs(c) > std::abs(a * b) ? a * b - (sum - c) : c - (sum - a * b);
  if (!std::isfinite(sum) || error == 0 || static_cast<double>(sum) != sum) return sum;
  return std::nextafter(sum, error * INFINITY);
}

Real RealResult(Op op, Real a, Real b, Real c) {
  const auto relu = [](Real x) { return x <= 0 ? 0 : x; };
  const auto x = static_cast<double>(a);
  if (OneOf(op, kDiv, kDivCompensated, kDivSubnormal, kDivExact)) return a / b;
  if (OneOf(op, kReciprocal, kReciprocalSubnormal, kReciprocalCoarse)) return 1 / a;
  if (OneOf(op, kSqrt, kSqrtSubnormal, kSqrtExact)) return std::sqrt(x);
  if (OneOf(op, kRsqrt, kRsqrtSubnormal, kRsqrtCoarse)) return 1 / std::sqrt(x);
  if (OneOf(op, kLn, kLnSubnormal)) return std::log(x);
  if (OneOf(op, kLog2, kLog2Subnormal)) return std::log2(x);
  if (OneOf(op, kLog10, kLog10Subnormal)) return std::log10(x);
  if (OneOf(op, kExp, kExpSubnormal, kExpSub)) return std::exp(op == kExpSub ? static_cast<float>(a - b) : x);
  if (op == kMax || op == kMin) {
    if (std::isnan(a) || std::isnan(b)) return NAN;
    return (a == b ? std::signbit(b) : a > b) == (op == kMax) ? a : b;
  }
  switch (op) {
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return a * b;
    case kAbs:
      return std::abs(a);
    case kNeg:
      return -a;
    case kAbsSub:
      return std::abs(a - b);
    case kMulAddDst:
    case kAxpy:
      return Fma(a, b, c);
    case kMulDstAdd:
      return Fma(c, a, b);
    case kMulAddRelu:
      return relu(Fma(c, a, b));
    case kRelu:
      return relu(a);
    case kLeakyRelu:
    case kPrelu:
      return std::signbit(a) ? a * b : a;
    case kAddRelu:
      return relu(a + b);
    case kSubRelu:
      return relu(a - b);
    default:
      throw std::logic_error(NameOf(op) + " has no reference");
  }
}

Big IntegerResult(Op op, DType dtype, Big a, Big b, Big c, const std::function<Big(Big)>& fit) {
  const auto times = [](Big x, Big y, Big plus = 0) {
    return static_cast<Big>(static_cast<unsigned __int128>(x) * y + plus);
  };
  const int count = b < 0 || b > Bits(dtype) + 1 ? 100 : static_cast<int>(b);
  switch (op) {
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return times(a, b);
    case kMull:
      return a * b >> 32;
    case kMax:
      return std::max(a, b);
    case kMin:
      return std::min(a, b);
    case kAbs:
      return a < 0 ? -a : a;
    case kNeg:
      return -a;
    case kAbsSub:
      return std::max(fit(a - b), -fit(a - b));
    case kDiv:
      return b == 0 ? -1 : a / b;
    case kReciprocal:
      return a == 0 ? -1 : 1 / a;
    case kMulAddDst:
    case kAxpy:
      return times(a, b, c);
    case kMulDstAdd:
      return times(c, a, b);
    case kMulAddRelu:
      return std::max<Big>(fit(times(c, a, b)), 0);
    case kRelu:
      return std::max<Big>(a, 0);
    case kAddRelu:
      return std::max<Big>(fit(a + b), 0);
    case kSubRelu:
      return std::max<Big>(fit(a - b), 0);
    case kShiftLeft:
      return a << count;
    case kShiftRight:
      return a >> count;
    case kShiftRightRound:
      return count == 0 ? a : (a + (Big{1} << (count - 1))) >> count;
    default:
      throw std::logic_error(NameOf(op) + " has no reference");
  }
}

uint64_t ExpectedInteger(Op op, DType dtype, bool saturate, uint64_t a, uint64_t b, uint64_t c) {
  const Big modulus = Big{1} << Bits(dtype);
  const Big lowest = IsUnsigned(dtype) ? 0 : -modulus / 2;
  const auto wrap = [&](Big x) { return ((x - lowest) & (modulus - 1)) + lowest; };
  saturate &= Bits(dtype) < 64 && OneOf(op, kAdd, kSub, kMul, kNeg, kMulAddDst, kAddRelu, kSubRelu);
  const auto fit = [&](Big x) { return saturate ? std::clamp(x, lowest, lowest + modulus - 1) : wrap(x); };
  return static_cast<uint64_t>(fit(IntegerResult(op, dtype, wrap(a), wrap(b), wrap(c), fit)) & (modulus - 1));
}

uint64_t Flushed(DType dtype, uint64_t bits) {
  const uint64_t exponent = dtype == kF16 ? 0x7C00 : 0x7F800000;
  return (bits & exponent) == 0 ? bits >> (Bits(dtype) - 1) << (Bits(dtype) - 1) : bits;
}

uint64_t ExpectedReal(Op op, DType dtype, bool saturate, uint64_t a, uint64_t b, uint64_t c) {
  if (Flushes(op) || (dtype == kF32 && (op == kLog2 || op == kLog10))) a = Flushed(dtype, a), b = Flushed(dtype, b);
  Real exact = RealResult(op, ValueOf(dtype, a), ValueOf(dtype, b), ValueOf(dtype, c));
  if (OneOf(op, kReciprocalCoarse, kRsqrtCoarse) && std::isfinite(exact) &&
      ValueOf(dtype, Flushed(dtype, BitsOf(dtype, exact))) != 0) {
    const int unit = std::ilogb(exact) - 8;
    exact = std::ldexp(std::round(std::ldexp(Real(static_cast<float>(exact)), -unit)), unit);
  }
  const uint64_t bits = BitsOf(dtype, exact, Rounding::kRint, saturate && dtype == kF16);
  return Flushes(op) || OneOf(op, kExp, kExpSub) ? Flushed(dtype, bits) : bits;
}

uint64_t Expected(Op op, DType dtype, bool saturate, uint64_t a, uint64_t b, uint64_t c) {
  if (op == kAnd || op == kOr || op == kXor) return op == kAnd ? a & b : op == kOr ? a | b : a ^ b;
  if (op == kNot || op == kMove) return op == kMove ? a : ~a << (64 - Bits(dtype)) >> (64 - Bits(dtype));
  return (IsInteger(dtype) ? ExpectedInteger : ExpectedReal)(op, dtype, saturate, a, b, c);
}

// Every sample for one source. For more, every pair of edges, then shuffled samples.
std::array<Column, 3> OperandsFor(Op op, DType dtype) {
  dtype = Is(op, kBitwise) && Bits(dtype) != 4 ? UnsignedOfSize(Bytes(dtype)) : dtype;
  const Column& samples = Samples(dtype);
  if (SourceCount(op) == 1 && !Is(op, kBitwise)) return {samples, samples, samples};
  std::array<Column, 3> operands;
  std::mt19937 random(2);
  const auto add = [&](uint64_t a, uint64_t b, uint64_t c) {
    operands[0].push_back(a), operands[1].push_back(b), operands[2].push_back(c);
  };
  const auto any = [&](const Column& from) { return from[random() % from.size()]; };
  const Column edges = Bits(dtype) == 4 ? samples : Edges(dtype);
  for (const uint64_t a : edges) {
    for (const uint64_t b : edges) add(a, b, any(edges));
  }
  for (int i = 0; i < (Is(op, kBitwise) ? 1 : 3001); ++i)
    add(any(samples), any(i % 4 == 0 ? edges : samples), any(samples));
  return operands;
}

Column Computed(Op op, DType dtype, const Mode& mode, const std::array<Column, 3>& in) {
  Elements dst(dtype, in[0]);  // In place.
  Compute(op, dtype, mode, dst.data(), dst.data(), Elements(dtype, in[1]).data(), Elements(dtype, in[2]).data(),
          in[0].size());
  EXPECT_TRUE(dst.GuardIsIntact());
  return dst.All();
}

Real One(Op op, DType dtype, Real a, Real b = 0, Real c = 0, const Mode& mode = {}) {
  return ValueOf(dtype, Computed(op, dtype, mode, {{{BitsOf(dtype, a)}, {BitsOf(dtype, b)}, {BitsOf(dtype, c)}}})[0]);
}

void ForEachRow(const std::function<void(Op, DType)>& body) {
  for (int op = 0; op < kOpCount; ++op) {
    for (int dtype = 0; dtype < kDTypeCount; ++dtype) {
      SCOPED_TRACE(NameOf(static_cast<Op>(op)) + " " + Name(static_cast<DType>(dtype)));
      if (loops[op][dtype] != nullptr) body(static_cast<Op>(op), static_cast<DType>(dtype));
    }
  }
}

void ExpectNear(const Column& got, const Column& want, uint64_t ulps, const std::array<Column, 3>& in) {
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::max(got[i], want[i]) - std::min(got[i], want[i]) <= ulps) continue;
    FAIL() << std::hex << in[0][i] << ", " << in[1][i] << ", " << in[2][i] << " gave " << got[i] << ", not " << want[i];
  }
}

void CheckRow(Op op, DType dtype, bool saturate) {
  const auto in = OperandsFor(op, dtype);
  Column want;
  for (size_t i = 0; i < in[0].size(); ++i) want.push_back(Expected(op, dtype, saturate, in[0][i], in[1][i], in[2][i]));
  // A float16 result of these has been rounded to float32 first.
  const bool elementary =
      NameOf(op).starts_with("Exp") || NameOf(op).starts_with("Ln") || NameOf(op).starts_with("Log");
  const bool within_one = op == kExp || op == kExpSub || (elementary && dtype == kF16);
  Column first;
  OnEveryTarget([&] {
    const Column got = Computed(op, dtype, saturate ? kSaturating : Mode(), in);
    ExpectNear(got, want, within_one ? 1 : 0, in);
    if (first.empty()) first = got;
    ExpectNear(got, first, 0, in);
  });
}

TEST(EveryRow, MatchesItsScalarReference) {
  ForEachRow([](Op op, DType dtype) {
    if (!IsComplex(dtype) || Is(op, kBitwise)) CheckRow(op, dtype, false);
  });
}

TEST(EveryRow, SaturatesWhenTheControlRegisterSaysSo) {
  ForEachRow([](Op op, DType dtype) {
    if ((IsInteger(dtype) || dtype == kF16) && (SourceCount(op) > 1 || op == kNeg || op == kLn))
      CheckRow(op, dtype, true);
  });
}

TEST(EveryRow, TakesAScalarForAnySource) {
  ForEachRow([](Op op, DType dtype) {
    if (Bits(dtype) == 4) return;
    constexpr size_t kCount = 300;
    std::mt19937_64 random(3);
    std::array<Column, 3> in;
    for (Column& column : in) std::generate_n(std::back_inserter(column), kCount, std::ref(random));
    for (int scalar = 0; scalar < SourceCount(op); ++scalar) {
      auto spread = in;
      spread[scalar].assign(kCount, in[scalar][0]);
      for (const Mode& mode : {Mode(), Mode{kSaturating.control, 5}}) {
        OnEveryTarget([&] {
          Elements dst(dtype, kCount);
          Compute(op, dtype, mode, dst.data(), Elements(dtype, in[0]).data(), Elements(dtype, in[1]).data(),
                  Elements(dtype, in[2]).data(), kCount, 1 << scalar);
          ExpectNear(dst.All(), Computed(op, dtype, mode, spread), 0, spread);
        });
      }
    }
  });
}

TEST(ComplexRows, AreWithinTwoEpsilonsOfTheExactResult) {
  ForEachRow([](Op op, DType dtype) {
    if (!IsComplex(dtype) || Is(op, kBitwise)) return;
    const DType part = dtype == kC32 ? kF16 : kF32;
    const auto value = [&](uint64_t bits) {
      return std::complex(ValueOf(part, bits % (uint64_t{1} << Bits(part))), ValueOf(part, bits >> Bits(part)));
    };
    // Quotients and magnitudes must survive operands whose squares overflow.
    const Real scale = op == kMul ? 1 : dtype == kC32 ? 300 : 1e36;
    std::mt19937 random(4);
    const auto any = [&] { return BitsOf(part, scale * (static_cast<int>(random() % 2000) - 999.5) / 10); };
    std::array<Column, 3> in;
    for (Column& column : in)
      std::generate_n(std::back_inserter(column), 501, [&] { return any() | any() << Bits(part); });
    OnEveryTarget([&] {
      const Column got = Computed(op, dtype, {}, in);
      for (size_t i = 0; i < got.size(); ++i) {
        const auto a = value(in[0][i]);
        const auto b = value(in[1][i]);
        const auto want = op == kAdd   ? a + b
                          : op == kSub ? a - b
                          : op == kMul ? a * b
                          : op == kAbs ? std::abs(a)
                                       : a / b;
        ASSERT_LE(std::abs(value(got[i]) - want), std::abs(want) * (part == kF16 ? 0x1p-9 : 0x1p-22)) << a << b;
      }
    });
  });
}

TEST(Inexact, MovesOnlyBoundedNormalResultsAndByAtMostOneUlp) {
  ForEachRow([](Op op, DType dtype) {
    if (dtype != kF32 && !(dtype == kF16 && SourceCount(op) == 2)) return;
    const auto in = OperandsFor(op, dtype);
    const Column got = Computed(op, dtype, {.inexact_seed = 7}, in);
    if (!Is(op, kBounded)) return ExpectNear(got, Computed(op, dtype, {}, in), 0, in);

    std::map<int64_t, int> moves;
    for (size_t i = 0; i < got.size(); ++i) {
      const uint64_t nearest = Expected(op, dtype, false, in[0][i], in[1][i], 0);
      ++moves[static_cast<int64_t>(got[i] - nearest)];
      if (got[i] == nearest) continue;
      for (const uint64_t bits : {got[i], nearest}) ASSERT_TRUE(std::isnormal(ValueOf(dtype, Flushed(dtype, bits))));
    }
    EXPECT_EQ(moves.size(), 3);
    for (const int move : {-1, 0, 1}) EXPECT_GT(moves[move], 100) << move;
    EXPECT_NE(got, Computed(op, dtype, {.inexact_seed = 8}, in));
    OnEveryTarget([&] { ExpectNear(Computed(op, dtype, {.inexact_seed = 7}, in), got, 0, in); });
  });
  for (uint64_t seed = 1; seed < 20; ++seed) EXPECT_EQ(One(kExp, kF32, 0, 0, 0, {.inexact_seed = seed}), 1);
}

TEST(Traps, BoundedInstructionsFlushSubnormalsAndMakeTheChipsNan) {
  EXPECT_EQ(One(kDiv, kF32, 1, -1e-40), -INFINITY);
  EXPECT_EQ(Computed(kDiv, kF32, {}, {{{5}, {3}, {0}}})[0], 0x7FFFFFFF);
  EXPECT_EQ(One(kDivExact, kF32, 0x1p-140, 0x1p-141), 2);
  EXPECT_EQ(One(kExp, kF16, -16.640625), 0);
  EXPECT_EQ(One(kExpSubnormal, kF16, -16.640625), 0x1p-24);
  EXPECT_EQ(One(kExp, kF32, 200), INFINITY);
  EXPECT_GE(One(kExp, kF32, -87.33654F), 0x1p-126);
  EXPECT_EQ(One(kExp, kF32, std::nextafter(-87.33654F, -100.F)), 0);
  EXPECT_LT(One(kExp, kF32, 88.72283F), INFINITY);
  EXPECT_EQ(One(kExp, kF32, std::nextafter(88.72283F, 100.F)), INFINITY);
}

TEST(Traps, SumsKeepSubnormalsAndFusedOpsRoundOnce) {
  EXPECT_EQ(One(kAdd, kF32, 0x1p-149, 0x1p-149), 0x1p-148);
  OnEveryTarget([] {
    EXPECT_EQ(One(kMulAddDst, kF32, 1 + 0x1p-23, 1 - 0x1p-23, -1), -0x1p-46);
    // The product is a tie, which the addend breaks although float32 cannot hold it.
    EXPECT_EQ(One(kMulAddDst, kF16, 3, 683, 0x1p-24), 2050);
    EXPECT_EQ(One(kMulAddDst, kBF16, 7, 37, -0x1p-60), 258);
  });
}

TEST(Traps, HalfSaturatesOnlyWhenAsked) {
  EXPECT_EQ(One(kAdd, kF16, 65504, 65504), INFINITY);
  EXPECT_EQ(One(kAdd, kF16, 65504, 65504, 0, kSaturating), 65504);
  EXPECT_EQ(One(kSqrt, kF16, -1, 0, 0, kSaturating), 0);
  EXPECT_EQ(One(kAdd, kF32, 3e38, 3e38, 0, kSaturating), INFINITY);
}

TEST(Traps, NanWinsAndZerosAreOrdered) {
  EXPECT_TRUE(std::isnan(One(kMin, kF32, NAN, 1)) && std::isnan(One(kMax, kF32, 1, NAN)));
  EXPECT_TRUE(std::signbit(One(kMin, kF32, 0.0, -0.0)));
  EXPECT_FALSE(std::signbit(One(kMax, kF32, 0.0, -0.0)) || std::signbit(One(kRelu, kF32, -0.0)));
}

TEST(Traps, IntegersNeverTrapTheHost) {
  EXPECT_EQ(One(kDiv, kS32, -7, 2), -3);
  EXPECT_EQ(One(kDiv, kU16, 5, 0), 65535);
  EXPECT_EQ(One(kDiv, kS64, -0x1p63, -1), -0x1p63);
  EXPECT_EQ(One(kShiftRight, kS32, -8, 33), -1);
  EXPECT_EQ(One(kShiftRight, kU32, 8, 33), 0);
}

TEST(Traps, TheCoarseEstimatesMissOnePartInAThousand) {
  const Real error = std::abs(One(kReciprocalCoarse, kF32, 1.996) * 1.996 - 1) +
                     std::abs(One(kRsqrtCoarse, kF32, 3.985) * std::sqrt(3.985) - 1);
  EXPECT_GT(error, 1e-3);
  EXPECT_LT(error, 2 * 0x1p-9);
}

TEST(Compute, NamesADtypeThatAnOpLacks) { EXPECT_THROW(One(kExp, kS32, 1), InputError); }

TEST(Arange, CountsUpAndWraps) {
  for (const DType dtype : {kS8, kS16, kS32, kS64, kF16, kF32}) {
    Elements got(dtype, 700);
    Arange(dtype, kSaturating, got.data(), Elements(dtype, Column{BitsOf(dtype, 100)}).data(), 700);
    for (int i = 0; i < 700; ++i) ASSERT_EQ(got[i], BitsOf(dtype, 100 + i)) << Name(dtype) << " " << i;
  }
}

TEST(Carry, FollowsThirtyThreeBitAddition) {
  const auto in = OperandsFor(kAdd, kU32);
  const size_t count = in[0].size();
  const Elements carry_in(kU8, Column(count, 0b01101001));
  for (const bool subtract : {false, true}) {
    for (const bool chained : {false, true}) {
      Elements sum(kU32, in[0]);
      Elements carry(kU8, (count + 7) / 8);
      AddWithCarry(subtract, sum.data(), carry.data(), sum.data(), Elements(kU32, in[1]).data(),
                   chained ? carry_in.data() : nullptr, count);
      for (size_t i = 0; i < count; ++i) {
        const uint64_t want =
            in[0][i] + (subtract ? in[1][i] ^ 0xFFFFFFFF : in[1][i]) + (chained ? carry_in[0] >> i % 8 & 1 : subtract);
        ASSERT_EQ(sum[i] | (carry[i / 8] >> i % 8 & 1) << 32, want) << i;
      }
    }
  }
}

TEST(Compare, MatchesTheOrderOfTheValues) {
  for (const DType dtype : {kS8, kU8, kS16, kU16, kS32, kU32, kS64, kU64, kF16, kBF16, kF32, kF64}) {
    const auto in = OperandsFor(kAdd, dtype);
    constexpr size_t kCount = 999;
    for (int relation = 0; relation < 6; ++relation) {
      for (const unsigned scalars : {0U, kScalarB}) {
        OnEveryTarget([&] {
          Elements mask(kU8, (kCount + 7) / 8);
          Compare(static_cast<Relation>(relation), dtype, mask.data(), Elements(dtype, in[0]).data(),
                  Elements(dtype, in[1]).data(), kCount, scalars);
          ASSERT_TRUE(mask.GuardIsIntact());
          for (size_t i = 0; i < kCount; ++i) {
            const Real a = ValueOf(dtype, in[0][i]);
            const Real b = ValueOf(dtype, in[1][scalars != 0 ? 0 : i]);
            const bool holds[] = {a<b, a> b, a == b, a <= b, a >= b, a != b};
            ASSERT_EQ(mask[i / 8] >> i % 8 & 1, holds[relation])
                << Name(dtype) << " " << relation << ": " << a << ", " << b;
          }
        });
      }
    }
  }
}

uint64_t Tree(Op op, DType dtype, bool saturate, const uint64_t* first, size_t count) {
  if (count == 1) return *first;
  return Expected(op, dtype, saturate, Tree(op, dtype, saturate, first, count / 2),
                  Tree(op, dtype, saturate, first + count / 2, count / 2), 0);
}

TEST(Reduce, IsATreeOfAdjacentPairs) {
  for (const DType dtype : {kS16, kU16, kS32, kU32, kS64, kU64, kF16, kF32}) {
    std::mt19937 random(5);
    Column in;
    for (int i = 0; i < 1024; ++i) in.push_back(BitsOf(dtype, static_cast<int32_t>(random()) / 70001.0));
    for (const auto& [reduction, op] : {std::pair{kReduceSum, kAdd}, {kBlockMax, kMax}, {kReduceMin, kMin}}) {
      EXPECT_EQ(Expected(op, dtype, false, in[0], Identity(reduction, dtype), 0), in[0]);
      for (const auto& [count, group] : {std::pair<size_t, size_t>{6, 2}, {64, 8}, {384, 128}, {1024, 1024}}) {
        const bool saturate = dtype == kF16 && group == 128;
        OnEveryTarget([&] {
          Elements got(dtype, count / group);
          Reduce(reduction, dtype, saturate ? kSaturating : Mode(), got.data(), Elements(dtype, in).data(), count,
                 group);
          ASSERT_TRUE(got.GuardIsIntact());
          for (size_t i = 0; i < count / group; ++i)
            ASSERT_EQ(got[i], Tree(op, dtype, saturate, &in[i * group], group)) << Name(dtype);
        });
      }
    }
  }
}

TEST(Reduce, OfWholeRegistersHeedsZerosInfinitiesAndNan) {
  for (const DType dtype : {kS16, kU16, kS32, kU32, kS64, kU64, kF16, kF32}) {
    constexpr size_t kRegisters = 11;
    const size_t group = 256 / Bytes(dtype);
    const Real specials[kRegisters] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 60000, -60000, 0, -0.0};
    std::mt19937 random(5);
    Column in;
    for (size_t i = 0; i < kRegisters * group; ++i) {
      const Real usual = i / group % 2 == 0 ? -0.0 : static_cast<int32_t>(random()) / 0x1p24;
      in.push_back(BitsOf(dtype, i % 23 == 5 ? specials[i / group] : usual));
    }
    for (const auto& [reduction, op] : {std::pair{kReduceSum, kAdd}, {kReduceMax, kMax}, {kReduceMin, kMin}}) {
      OnEveryTarget([&] {
        Elements got(dtype, kRegisters);
        Reduce(reduction, dtype, {}, got.data(), Elements(dtype, in).data(), in.size(), group);
        ASSERT_TRUE(got.GuardIsIntact());
        for (size_t i = 0; i < kRegisters; ++i)
          ASSERT_EQ(got[i], Tree(op, dtype, false, &in[i * group], group)) << Name(dtype) << i;
      });
    }
  }
}

TEST(Reduce, FindsTheFirstIndexOfAValueOrOfNan) {
  std::vector<float> values(200, -0.F);
  values[70] = values[130] = 0;
  values[150] = values[199] = -NAN;
  const float nan = NAN;
  EXPECT_EQ(FirstIndex(kF32, values.data(), values.size(), &values[130]), 70);
  EXPECT_EQ(FirstIndex(kF32, values.data(), values.size(), &nan), 150);
}

}  // namespace
}  // namespace aicsim::isa::lanes
