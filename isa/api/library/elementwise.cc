// The library's functions of single elements. Floats are computed in float32, to within a few ulp.
#include <cmath>
#include <numbers>

#include "isa/api/library/expansion.h"

namespace aicsim::isa::library {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

Value Ln(const Value& x) { return Apply(Op::kLn, x); }

// `magnitude`, negated where `sign` has its sign bit set.
Value WithSignOf(const Value& sign, const Value& magnitude) {
  return (magnitude.As(DType::kU32) ^ (sign.As(DType::kU32) & 0x80000000)).As(DType::kF32);
}

// 1 or 0, as an integer.
Value Flag(const Truth& truth) { return Where(truth, truth.owner->Constant(1, BitsFor(truth.owner->lane())), 0); }

Value LnOfOnePlus(const Value& x) {
  const Value sum = x + 1;
  return Where(Abs(x) < 0x1p-23, x, Ln(sum) * Where(x > 0x1p24, 1, x / (sum - 1)));
}

// x = quarters * pi/2 + r. Three parts of pi/2 keep r accurate up to about 2^20.
struct Circle {
  explicit Circle(const Value& x) : Circle(x, Whole(x * (2 / pi), Rounding::kRint)) {}
  Circle(const Value& x, const Value& turns) : quarters(turns.To(DType::kS32)), sine(x), cosine(x) {
    constexpr float kFirst = pi / 2;
    constexpr float kSecond = pi / 2 - kFirst;
    constexpr float kThird = pi / 2 - kFirst - kSecond + 6.123233995736766e-17;
    const Value r = Min(Max(Fma(turns, -kThird, Fma(turns, -kSecond, Fma(turns, -kFirst, x))), -1), 1);
    const Value square = r * r;
    sine = r * Polynomial(square, {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880});
    cosine = Polynomial(square, {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800});
  }

  Value Sine(const Value& turned) const {
    const Value magnitude = Where(Equal(turned & 1, 0), sine, cosine);
    return Where(Equal(turned & 2, 0), magnitude, -magnitude);
  }
  Value Sin() const { return Sine(quarters); }
  Value Cos() const { return Sine(quarters + 1); }

  Value quarters;
  Value sine;
  Value cosine;
};

// Of a >= 0. The polynomial is a fit to erfc(a) exp(a^2) / t.
Value ErfcOfPositive(const Value& a) {
  const Value bounded = Min(a, 11);
  const Value t = 2 / (bounded + 2);
  const Value square = bounded * bounded;
  const Value decay = Exp(-square) * (1 - Fma(bounded, bounded, -square));
  return decay * (t * Polynomial(t - 0.5, {0.51079136, 0.68716097, 0.5589423, 0.14574192, -0.17199205, -0.10294799,
                                           0.09693613, 0.046739258, -0.065731294, 0.009435914}));
}

Value IntegerPower(Value base, const Value& exponent) {
  const Value unit = Where(Equal(exponent & 1, 0), 1, base);
  const Value of_negative = Where(Equal(base, 1) || Equal(base, -1), unit, 0);
  Value result = unit;
  Value rest = exponent;
  for ([[maybe_unused]] const int64_t bit : base.owner->Times(Bits(base.dtype) - 1)) {
    base = base * base;
    rest = Apply(Op::kShiftRight, rest, 1);
    result = Where(Equal(rest & 1, 0), result, result * base);
  }
  return Where(exponent < 0, of_negative, result);
}

// C's rules for signs and special values, around |x|^y.
Value SignedPower(const Value& x, const Value& y, const Value& magnitude) {
  const Value size = Where(Equal(Abs(x), 1) && Equal(y, y), 1, magnitude);
  const Value half = y * 0.5;
  const Truth fractional = Unequal(Whole(y, Rounding::kTrunc), y);
  const Value of_whole = Where(Equal(Whole(half, Rounding::kTrunc), half), size, WithSignOf(x, size));
  const Value of_fraction = Where(x < 0 && x > -INFINITY, NAN, size);
  return Where(Equal(y, 0) || Equal(x, 1), 1, Where(fractional, of_fraction, of_whole));
}

// The gamma functions reflect a negative x, then step up by this much to where Stirling's series is good.
constexpr int kGammaSteps = 6;
Value Reflected(const Value& x) { return Where(x < 0, 1 - x, x); }
Circle HalfTurns(const Value& x) { return Circle((x - Whole(x, Rounding::kRint)) * pi); }

DType LaneOf(const Operand& dst, const Operand& a) {
  return IsFloat(dst.dtype) ? DType::kF32 : LaneFor(a.dtype, Bytes(dst.dtype));
}

void CheckDomain(const Contract& c, int64_t count, const Operand& src) {
  const Rows all{1, count, count};
  switch (c.request.function) {
    case Function::kSin:
    case Function::kCos:
    case Function::kTan:
    case Function::kAsinh:
    case Function::kAcosh:
      if (src.dtype != DType::kF32) return;
      return c.ExpectDomain(src, all, "its source lie within -65504..65504", [](float x) { return x > 65504; });
    case Function::kAtanh:
      return c.ExpectDomain(src, all, "its source lie between 0.001 and 0.99 in magnitude",
                            [](float x) { return x >= 0.99F || (x > 0 && x <= 0.001F); });
    default:
      return;
  }
}

DTypeSet ResultsOf(Function function, DType source) {
  if (function >= Function::kLogicalAnd && function <= Function::kLogicalNot) return DType::kBool;
  if (function >= Function::kIsFinite && function <= Function::kIsNan) return source | DType::kBool;
  return function == Function::kAxpy ? source | DType::kF32 : source;
}

class ElementwiseContract : public Contract {
 public:
  ElementwiseContract(const Request& request, int64_t count, const Operand& dst, const Operand& a,
                      const Operand& b = {}, const Operand& c = {})
      : Contract(request, a.dtype) {
    const Function function = request.function;
    const FunctionInfo& info = InfoOf(function);
    const bool is_tensor = b.kind == Operand::Kind::kTensor;
    RequireDTypeOf("dst", dst.dtype, ResultsOf(function, a.dtype));
    if (is_tensor) RequireDTypeOf("src1", b.dtype, a.dtype);
    Result("dst", dst);
    const bool overwrites_factor = function == Function::kReGlu && dst.dtype == DType::kF32;
    Source(is_tensor ? "src0" : "src", a, overwrites_factor ? InPlace::kBreaksOn910B : info.in_place);
    GivenUpIf(on_910b() && reuses_floats() && info.reused < info.single);
    Source("src1", b).Source("src2", c);
    if (function == Function::kPower || function == Function::kPrecisePower) {
      Takes(table.Power(count, Bytes(dst.dtype), IsInteger(dst.dtype), a.kind != b.kind,
                        function == Function::kPrecisePower));
    } else {
      Takes(table.Elementwise(function, count, Bytes(dst.dtype), request.reuses_source));
    }
    CheckDomain(*this, count, a);
  }
};

}  // namespace

namespace formula {

Value Sin(const Value& x) { return Circle(x).Sin(); }
Value Cos(const Value& x) { return Circle(x).Cos(); }
Value Tan(const Value& x) {
  const Circle circle(x);
  return circle.Sin() / circle.Cos();
}

Value Atan(const Value& x) {
  const Value a = Abs(x);
  const Value t = Min(a, 1 / a);
  const Value angle = t * Polynomial(t * t, {1.0, -0.33333072, 0.1999262, -0.14203645, 0.10640934, -0.075042926,
                                             0.042691484, -0.016068598, 0.0028498804});
  return WithSignOf(x, Where(a > 1, pi / 2 - angle, angle));
}
Value Asin(const Value& x) { return Atan(x / Sqrt((1 - x) * (1 + x))); }
Value Acos(const Value& x) { return 2 * Atan(Sqrt((1 - x) / (1 + x))); }

Value Sinh(const Value& x) {
  const Value root = Exp(Abs(x) * 0.5);
  const Value small = x * Polynomial(x * x, {1, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880});
  return Where(Abs(x) < 1, small, WithSignOf(x, root * 0.5 * root - 0.5 / (root * root)));
}
Value Cosh(const Value& x) {
  const Value root = Exp(Abs(x) * 0.5);
  return root * 0.5 * root + 0.5 / (root * root);
}
Value Tanh(const Value& x) {
  const Value small = x * Polynomial(x * x, {1, -1. / 3, 2. / 15, -17. / 315, 62. / 2835});
  return Where(Abs(x) < 0.3, small, 1 - 2 / (Exp(x * 2) + 1));
}
Value Asinh(const Value& x) {
  const Value a = Abs(x);
  return WithSignOf(x, Where(a > 1e9, Ln(a) + ln2, LnOfOnePlus(a + a * a / (1 + Sqrt(Fma(a, a, 1))))));
}
Value Acosh(const Value& x) {
  const Value above = Where(x < 1, NAN, x - 1);
  return Where(x > 1e9, Ln(x) + ln2, LnOfOnePlus(above + Sqrt(above * (x + 1))));
}
Value Atanh(const Value& x) {
  const Value a = Abs(x);
  return WithSignOf(x, 0.5 * LnOfOnePlus(2 * a / (1 - a)));
}

Value Erf(const Value& x) {
  const Value a = Abs(x);
  const Value small =
      x * (2 * std::numbers::inv_sqrtpi) * Polynomial(x * x, {1, -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320});
  return Where(a < 0.5, small, WithSignOf(x, 1 - ErfcOfPositive(a)));
}
Value Erfc(const Value& x) {
  const Value tail = ErfcOfPositive(Abs(x));
  return Where(x < 0, 2 - tail, tail);
}

Value Lgamma(const Value& x) {
  const Value positive = Reflected(x);
  Value product = positive;
  for (int i = 1; i < kGammaSteps; ++i) product = product * (positive + i);
  const Truth small = positive < kGammaSteps;
  const Value z = Where(small, positive + kGammaSteps, positive);
  const Value series = Polynomial(1 / (z * z), {1. / 12, -1. / 360, 1. / 1260}) / z;
  const Value direct =
      (z - 0.5) * (Ln(z) - 1) + (series + (0.5 * std::log(2 * pi) - 0.5)) - Ln(Where(small, product, 1));
  return Where(Equal(Abs(x), INFINITY), INFINITY, Where(x < 0, Ln(pi / Abs(HalfTurns(x).Sin())) - direct, direct));
}
Value Digamma(const Value& x) {
  const Value positive = Reflected(x);
  const Value z = positive + kGammaSteps;
  Value direct = Ln(z) - 0.5 / z - Polynomial(1 / (z * z), {0, 1. / 12, -1. / 120, 1. / 252});
  for (int i = kGammaSteps - 1; i > 0; --i) direct = direct - 1 / (positive + i);
  direct = direct - 1 / positive;
  const Circle circle = HalfTurns(x);
  const Value sine = circle.Sin();
  return Where(x < 0, Where(Equal(sine, 0), NAN, direct - pi * circle.Cos() / sine), direct);
}

Value Log(const Value& x) { return Ln(x); }
Value Log2(const Value& x) { return Apply(Op::kLog2, x); }
Value Log10(const Value& x) { return Apply(Op::kLog10, x); }

Value Power(const Value& x, const Value& y) {
  return IsInteger(x.dtype) ? IntegerPower(x, y) : SignedPower(x, y, Exp(y * Ln(Abs(x))));
}
// Puts back what rounding took from the logarithm and from the product.
Value PrecisePower(const Value& x, const Value& y) {
  if (IsInteger(x.dtype)) return IntegerPower(x, y);
  const Value logarithm = Ln(Abs(x));
  const Value residual = Where(Abs(logarithm) > 2, Fma(Abs(x), Exp(-logarithm), -1), 0);
  const Value product = y * logarithm;
  const Value lost = Fma(y, residual, Fma(y, logarithm, -product));
  return SignedPower(x, y, Exp(product) * Where(Abs(lost) < 0x1p-10, lost + 1, 1));
}

Value Hypot(const Value& x, const Value& y) {
  const Value larger = Max(Abs(x), Abs(y));
  const Value ratio = Where(larger > 0, Min(Abs(x), Abs(y)) / larger, 0);
  return Where(Equal(Abs(x), INFINITY) || Equal(Abs(y), INFINITY), INFINITY, larger * Sqrt(Fma(ratio, ratio, 1)));
}

Value Ceil(const Value& x) { return Whole(x, Rounding::kCeil); }
Value Floor(const Value& x) { return Whole(x, Rounding::kFloor); }
Value Rint(const Value& x) { return Whole(x, Rounding::kRint); }
Value Trunc(const Value& x) { return Whole(x, Rounding::kTrunc); }
Value Frac(const Value& x) { return x - Trunc(x); }
Value Sign(const Value& x) { return Where(x > 0, 1, Where(x < 0, -1, x.Constant(0))); }
Value ClampMax(const Value& x, const Value& highest) { return Min(x, highest); }
Value ClampMin(const Value& x, const Value& lowest) { return Max(x, lowest); }
Value Clamp(const Value& x, const Value& lowest, const Value& highest) { return Min(Max(x, lowest), highest); }
Value MultiplyAdd(const Value& a, const Value& b, const Value& c) { return Fma(a, b, c); }

Value IsFinite(const Value& x) { return Flag(Abs(x) < INFINITY); }
Value IsInf(const Value& x) { return Flag(Equal(Abs(x), INFINITY)); }
Value IsNan(const Value& x) { return Flag(Unequal(x, x)); }
Value LogicalNot(const Value& x) { return Flag(Equal(x, 0)); }
Value LogicalAnd(const Value& a, const Value& b) { return Flag(Unequal(a, 0) && Unequal(b, 0)); }
Value LogicalOr(const Value& a, const Value& b) { return Flag(Unequal(a, 0) || Unequal(b, 0)); }
Value LogicalXor(const Value& a, const Value& b) { return Flag(Combine(Op::kMaskXor, Unequal(a, 0), Unequal(b, 0))); }
Value BitwiseNot(const Value& a) { return Apply(Op::kNot, a); }
Value BitwiseAnd(const Value& a, const Value& b) { return a & b; }
Value BitwiseOr(const Value& a, const Value& b) { return a | b; }
Value BitwiseXor(const Value& a, const Value& b) { return a ^ b; }

Value Sigmoid(const Value& x) { return 1 / (Exp(-x) + 1); }
Value Silu(const Value& x) { return x / (Exp(-x) + 1); }
Value Swish(const Value& x, const Value& beta) { return x / (Exp(-beta * x) + 1); }
Value Gelu(const Value& x) { return Swish(x, Polynomial(x * x, {1.5957691216057308, 1.5957691216057308 * 0.044715})); }
Value FasterGelu(const Value& x) { return Swish(x, x.Constant(1.702)); }
Value FasterGeluV2(const Value& x) {
  const Value short_of_top = Min(Abs(x) * 0.7071, 1.769) - 1.769;
  return x * (WithSignOf(x, short_of_top * short_of_top * -0.1444 + 0.5) + 0.5);
}
Value GeGLU(const Value& a, const Value& gate) { return a * Gelu(gate); }
Value ReGlu(const Value& a, const Value& gate) { return a * Apply(Op::kRelu, gate); }
Value SwiGLU(const Value& a, const Value& gate, const Value& beta) { return a * Swish(gate, beta); }

}  // namespace formula

void Map(const Request& request, Unary* formula, int64_t count, const Operand& dst, const Operand& a) {
  ElementwiseContract contract(request, count, dst, a);
  Expansion e(contract, LaneOf(dst, a));
  for (const int64_t i : e.Vectors(count)) e.Store(dst, i, formula(e.Load(a, i)));
}

void Map(const Request& request, Binary* formula, int64_t count, const Operand& dst, const Operand& a,
         const Operand& b) {
  const bool multiplies = formula == formula::Power || formula == formula::PrecisePower;  // Not in 8 bits.
  ElementwiseContract contract(request, count, dst, a, b);
  Expansion e(contract, multiplies ? LaneFor(dst.dtype, 2) : LaneOf(dst, a));
  for (const int64_t i : e.Vectors(count)) {
    const Value first = e.Load(a, i);
    e.Store(dst, i, formula(first, e.Load(b, i)));
  }
}

void Map(const Request& request, Ternary* formula, int64_t count, const Operand& dst, const Operand& a,
         const Operand& b, const Operand& c) {
  ElementwiseContract contract(request, count, dst, a, b, request.function == Function::kAxpy ? Operand() : c);
  Expansion e(contract, LaneOf(dst, a));
  for (const int64_t i : e.Vectors(count)) {
    const Value sources[] = {e.Load(a, i), e.Load(b, i), e.Load(c, i)};
    e.Store(dst, i, formula(sources[0], sources[1], sources[2]));
  }
}

void SinAndCos(const Request& request, int64_t count, const Operand& sines, const Operand& cosines,
               const Operand& src) {
  Contract contract(request, src.dtype);
  contract.Result("dst0", sines)
      .Result("dst1", cosines)
      .Source("src", src, {}, cosines.at.address == src.at.address ? &cosines : &sines);
  contract.Takes(contract.table.Elementwise(request.function, count, Bytes(src.dtype), false));
  Expansion e(contract, DType::kF32);
  for (const int64_t i : e.Vectors(count)) {
    const Circle circle(e.Load(src, i));
    e.Store(sines, i, circle.Sin());
    e.Store(cosines, i, circle.Cos());
  }
}

// As documented: the instruction for the whole part, and so many terms of Taylor's series for the rest.
void TaylorExp(const Request& request, int terms, int64_t count, const Operand& dst, const Operand& src) {
  ElementwiseContract contract(request, count, dst, src);
  Expansion e(contract, DType::kF32);
  for (const int64_t i : e.Vectors(count)) {
    const Value x = Min(Max(e.Load(src, i), -200), 200);
    const Value whole = terms == 0 ? x : Whole(x, Rounding::kFloor);
    const Value rest = x - whole;
    Value series = x.Constant(1);
    for (int term = terms; term > 0; --term) series = Fma(series, rest * (1. / term), 1);
    e.Store(dst, i, Exp(whole) * series);
  }
}

// Each round takes off some 22 bits of the quotient.
void Remainder(const Request& request, int rounds, int64_t count, const Operand& dst, const Operand& a,
               const Operand& b) {
  ElementwiseContract contract(request, count, dst, a, b);
  contract.InRange("iterationNum", rounds - 1, 1, AscendC::FMOD_ITERATION_NUM_MAX);
  rounds = std::min<int>(rounds, AscendC::FMOD_ITERATION_NUM_MAX + 1);
  Expansion e(contract, DType::kF32);
  for (const int64_t i : e.Vectors(count)) {
    const Value x = e.Load(a, i);
    const Value divisor = Abs(e.Load(b, i));
    Value rest = Abs(x);
    for (int round = 0; round < rounds; ++round) rest = Fma(Whole(rest / divisor, Rounding::kRint), -divisor, rest);
    e.Store(dst, i, Where(Abs(x) < divisor, x, WithSignOf(x, Where(rest < 0, rest + divisor, Abs(rest)))));
  }
}

void Progression(const Request& request, int64_t count, const Operand& dst, const Operand& first, const Operand& step) {
  Contract contract(request, dst.dtype);
  contract.Result("dst", dst).Expect(count > 0, "its count be above 0");
  const uint64_t sign = uint64_t{1} << (Bits(dst.dtype) - 1);
  contract.Expect(step.bits < sign + (IsFloat(dst.dtype) ? 1 : 0), "its diffValue not be negative");
  Expansion e(contract, LaneFor(dst.dtype, 2));
  const Value start = e.Load(first, 0);
  const Value stride = e.Load(step, 0);
  for (const int64_t i : e.Vectors(count)) e.Store(dst, i, e.Indices(i).To(e.lane()) * stride + start);
}

// Philox4x32 (Salmon et al., SC11), with one counter in each lane.
void Philox(const Request& request, int rounds, const Operand& dst, const uint32_t* key, const uint32_t* counter,
            const AscendC::PhiloxRandomParams& shape) {
  Contract contract(request, dst.dtype);
  if (rounds != 7 && rounds != 10) contract.core.Refuse(request.site, "PhiloxRandom takes 7 or 10 rounds");
  contract.Result("dst", dst).Expect(shape.row != 0 && shape.column != 0, "it make at least one number");
  if (shape.row > 1) {
    contract.ExpectMultiple("column", shape.column, 4);
    contract.ExpectMultiple("stride", shape.stride, 4);
    contract.Expect(shape.stride >= shape.column, "its stride be no less than its column");
  }
  Expansion e(contract, DType::kU32);
  for (const int64_t row : e.Times(shape.row)) {
    for (const int64_t i : e.Vectors(CeilDiv(shape.column, 4))) {
      std::vector<Value> words;
      Value carry = e.Indices(row * shape.stride / 4 + i).As(DType::kU32);
      for (int word = 0; word < 4; ++word) {
        words.push_back(carry + counter[word]);
        carry = Flag(words.back() < carry);
      }
      for (uint32_t round = 0; round < static_cast<uint32_t>(rounds); ++round) {
        const auto [low0, high0] = LowAndHighProduct(words[0], 0xD2511F53);
        const auto [low2, high2] = LowAndHighProduct(words[2], 0xCD9E8D57);
        words = {high2 ^ words[1] ^ (key[0] + round * 0x9E3779B9), low2,
                 high0 ^ words[3] ^ (key[1] + round * 0xBB67AE85), low0};
      }
      for (int word = 0; word < 4; ++word) {
        if (IsFloat(dst.dtype)) words[word] = ((words[word] & 0x7FFFFF) | 0x3F800000).As(DType::kF32) - 1;
        e.Activate(CeilDiv(shape.column - word, 4) - i);
        e.Store(dst, row * shape.column + 4 * i + word, words[word], 4);
      }
    }
  }
}

}  // namespace aicsim::isa::library
