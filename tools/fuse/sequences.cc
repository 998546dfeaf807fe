// What the chips have no instruction for, as sequences of those that they have. The polynomials are minimax fits, with
// the lowest power first.
#include <cmath>
#include <numbers>

#include "tools/fuse/steps.h"

namespace aicsim::fuse {
namespace {

// A node, with arithmetic that adds steps. A number beside it takes its dtype.
struct Term {
  ChipSteps* steps;
  NodeId id;

  Term Like(Term other) const { return other; }
  Term Like(double number) const {
    const DType dtype = steps->graph[id].dtype;
    return {steps, dtype == DType::kS32 ? steps->graph.Constant(dtype, {.integer = static_cast<int64_t>(number)})
                                        : steps->graph.Real(number)};
  }
  template <class... Others>
  Term operator()(std::string_view op, Others... others) const {
    return {steps, steps->Op(op, {id, Like(others).id...})};
  }
  Term To(DType dtype, std::string_view op = "") const {
    return {steps, op.empty() ? steps->Cast(dtype, id) : steps->Convert(op, dtype, id)};
  }

  Term operator+(auto other) const { return (*this)("add", other); }
  Term operator-(auto other) const { return (*this)("subtract", other); }
  Term operator*(auto other) const { return (*this)("multiply", other); }
  Term operator/(auto other) const { return (*this)("quotient", other); }
  Term operator<(auto other) const { return (*this)("less", other); }
  Term operator-() const { return (*this)("negative"); }
};

// The 910B's fused multiply-add is slower than its two parts.
Term Polynomial(Term x, const std::vector<double>& coefficients) {
  Term sum = x * coefficients.back() + coefficients[coefficients.size() - 2];
  for (size_t i = coefficients.size() - 2; i-- > 0;) {
    sum = x.steps->on_910b() ? sum * x + coefficients[i] : sum("multiply_add", x, coefficients[i]);
  }
  return sum;
}

Term OnePlusExp(Term x) { return x("exp") + 1; }

// log(erfc(u) / (1 + erf(u))), of u = x * scale.
Term ErfLogit(Term x, double scale, int bits) {
  const bool is_short = bits <= 8;
  std::vector<double> coefficients = {-2.2559762, -0.208047301, 0.00265200436, 0.00038616301, -2.69764096e-05};
  if (is_short) coefficients = {-2.2546277, -0.21108751, 0.00445223926};  // It would turn back after u^2 = 24.
  for (size_t i = 0; i < coefficients.size(); ++i) coefficients[i] *= std::pow(scale, 2 * i + 1);
  return Polynomial(is_short ? (x * x)("minimum", 20 / (scale * scale)) : x * x, coefficients) * x;
}

Term Tanh(Term x, int bits) {
  const Term far = x.Like(-2) / OnePlusExp(x * 2) + 1;
  if (bits < kAllBits) return (x("abs") < 0.01)("where", x, far);
  const Term square = x * x;
  const Term near = Polynomial(square, {1, -0.333332837, 0.133314908, -0.0537434742, 0.0206504986, -0.00571693992}) * x;
  return (square < 0.39)("where", near, far);
}

Term Erf(Term x) {
  const Term near =
      Polynomial(x * x, {1.12837911, -0.37612325, 0.112801798, -0.0267112944, 0.00491752941, -0.00056313246}) * x;
  const Term size = x("abs")("minimum", 4.0);
  const Term below = Polynomial(size, {-0.00267146365, -1.11743927, -0.654487908, -0.0886348262, 0.0147783235,
                                       -0.00115044683})("exp") +
                     -1;
  const Term far = (x < 0)("where", below, -below);
  return (size < 1)("where", near, far);
}

// x is r + n * pi, where n is whole for the sine and half way between for the cosine. Three parts of pi keep r exact
// enough up to 2^22; past that, where neighbouring floats are half a radian apart, the result is NaN.
Term Sine(Term x, bool is_cosine) {
  const Term turns = x * std::numbers::inv_pi;
  const Term whole = turns(is_cosine ? "ceil" : "rint");
  const Term n = is_cosine ? whole + -0.5 : whole;
  Term r = x;
  for (const double part : {3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15})
    r = n("multiply_add", -part, r);
  const Term half = whole * 0.5;
  const Term signed_r = r * ((half - half("floor")) * -4 + 1);
  const Term sine =
      Polynomial(r * r, {1, -0.166666657, 0.00833330862, -0.000198388923, 2.7453907e-06, -2.29749535e-08}) * signed_r;
  return x("abs")("less_equal", 0x1p22)("where", sine, NAN);
}

Term Power(Term x, Term y) {
  constexpr double kMostFactors = 16;
  const Node base = x.steps->graph[x.id];
  const Node exponent = y.steps->graph[y.id];
  const double n = exponent.is_literal() ? exponent.constant->re : NAN;
  if (n == -0.5) return x.Like(1) / x("sqrt");
  if (n == std::floor(n) && n != 0 && std::abs(n) <= kMostFactors) {
    std::optional<Term> product;
    Term square = x;
    for (int left = static_cast<int>(std::abs(n)); left > 0; left /= 2) {
      if (left % 2 != 0) product = product ? *product * square : square;
      if (left > 1) square = square * square;
    }
    return n < 0 ? x.Like(1) / *product : *product;
  }
  if (base.is_literal() && base.constant->re > 0 && base.constant->re != 1 && std::isfinite(base.constant->re)) {
    return (y * std::log(base.constant->re))("exp");
  }
  const Term size = x("abs");
  const Term magnitude = (size("log") * y)("exp");
  const Term of_negative = size("equal", INFINITY)("where", magnitude, NAN);
  if (std::isfinite(n) && n != std::floor(n)) return (x < 0)("where", of_negative, magnitude);

  const Term plain = size("equal", 1)("where", x.Like(1), magnitude);
  const Term half = y * 0.5;
  const Term is_even = half("floor")("equal", half);
  const Term of_whole = is_even("where", plain, -plain);
  const Term is_whole = y("floor")("equal", y);
  const Term of_fraction = (x < 0)("where", of_negative, plain);
  const Term is_negative = x("minimum", x.Like(1) / x) < 0;  // Of -0 too.
  const Term of_any_sign = is_negative("where", of_whole, plain);
  const Term power = is_whole("where", of_any_sign, of_fraction);
  return y("equal", 0)("where", x.Like(1), power);
}

Term FunctionOf(std::string_view name, Term x, Term y, int bits) {
  if (name == "rsqrt") return x.Like(1) / x("sqrt");
  if (name == "tanh") return Tanh(x, bits);
  if (name == "erf") return Erf(x);
  if (name == "sin" || name == "cos") return Sine(x, name == "cos");
  if (name == "power") return Power(x, y);
  if (name == "sigmoid") return x.Like(1) / OnePlusExp(-x);
  if (name == "silu") return x / OnePlusExp(-x);
  const double scale = -2 * std::sqrt(2 / std::numbers::pi);
  if (name == "gelu_tanh") return x / OnePlusExp(Polynomial(x * x, {scale, scale * 0.044715}) * x);
  if (bits < kAllBits) return x / OnePlusExp(ErfLogit(x, 1 / std::numbers::sqrt2, bits));
  return (Erf(x * (1 / std::numbers::sqrt2)) * 0.5 + 0.5) * x;
}

struct Float8 {
  explicit Float8(DType dtype)
      : fraction_bits(dtype == DType::kF8E4M3 ? 3 : 2), bias(dtype == DType::kF8E4M3 ? 7 : 15) {}

  int fraction_bits;
  int bias;
};

}  // namespace

NodeId FunctionOf(ChipSteps& steps, std::string_view name, const std::vector<NodeId>& operands, int bits) {
  return FunctionOf(name, {&steps, operands.front()}, {&steps, operands.back()}, bits).id;
}

NodeId OnePlus(ChipSteps& steps, std::string_view name, NodeId x, int bits) {
  const Term u{&steps, x};
  return (u.Like(2) / OnePlusExp(name == "tanh" ? u * -2 : ErfLogit(u, 1, bits))).id;
}

// The right quotient is the instruction's, or its neighbour on the side that the residual points to: whichever leaves
// the smaller residual. Adding q * (2^-24 + 2^-47) in one rounding steps to that neighbour.
NodeId CorrectlyRoundedQuotient(ChipSteps& steps, NodeId dividend, NodeId divisor) {
  constexpr double kStep = 0x1.000002p-24;
  const Term a{&steps, dividend}, b{&steps, divisor};
  const Term q = a / b;
  const Term scale = (a("abs") < 0x1p-64)("where", 0x1p64, 1.0);
  const Term x = a * scale;
  const Term y = -b * scale;
  const Term residual = q("multiply_add", y, x);
  const Term other = (residual / x < 0)("where", -kStep, kStep)("multiply_add", q, q);
  const Term other_residual = other("multiply_add", y, x)("abs");
  return (other_residual < residual("abs"))("where", other, q).id;
}

// Likewise.
NodeId FlooredQuotient(ChipSteps& steps, NodeId dividend, NodeId divisor) {
  const Term x{&steps, dividend}, y{&steps, divisor};
  const Term real = y.To(DType::kF32);
  const Term reciprocal = real.Like(1) / real;
  const Term inverse = real("not_equal", 0)("where", reciprocal, 0.0);
  const Term q = (x.To(DType::kF32) * inverse).To(DType::kS32, "cast_nearest");
  const Term rest = (x - q * y).To(DType::kF32) * inverse;
  return (q + inverse("abs")("multiply_add", 0.5, rest)("floor").To(DType::kS32)).id;
}

// Adding a power of two whose last place is the result's rounds to nearest, and leaves the fraction in the low bits.
NodeId EncodeFloat8(ChipSteps& steps, DType dtype, NodeId id) {
  const auto [fraction_bits, bias] = Float8(dtype);
  const Term x{&steps, id};
  const Term size = x("abs")("minimum", dtype == DType::kF8E4M3 ? 480.0 : 65536.0);
  const Term exponent = size("maximum", std::ldexp(1, 1 - bias)).To(DType::kS32, "bits")("shift_right", 23);
  const Term magic = (exponent + (23 - fraction_bits))("shift_left", 23);
  const Term fraction = (size + magic.To(DType::kF32, "bits")).To(DType::kS32, "bits") - magic;
  const Term code = ((exponent + (bias - 128))("shift_left", fraction_bits) + fraction).To(DType::kF32);
  const Term sign = x.To(DType::kS32, "bits")("shift_right", 31).To(DType::kF32) * 128;
  return (x("equal", x)("where", code, 127.0) + sign).To(DType::kS8).id;
}

NodeId DecodeFloat8(ChipSteps& steps, DType dtype, NodeId bits) {
  const auto [fraction_bits, bias] = Float8(dtype);
  const Term byte = Term{&steps, bits}.To(DType::kS32);
  const Term sign = byte("shift_right", 7);
  const Term size =
      (byte - sign * 128)("shift_left", 23 - fraction_bits).To(DType::kF32, "bits") * std::ldexp(1, 127 - bias);
  const Term special = dtype == DType::kF8E4M3 ? size.Like(NAN) : size("equal", 65536)("where", INFINITY, NAN);
  const Term magnitude = (size < (dtype == DType::kF8E4M3 ? 480 : 65536))("where", size, special);
  return (magnitude * (sign.To(DType::kF32) * 2 + 1)).id;
}

}  // namespace aicsim::fuse
