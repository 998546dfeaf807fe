#include "tools/fuse/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/reference/rules.h"

namespace aicsim::fuse {
namespace {

using Emitter = decltype(Operator::emit);
using Meaning = decltype(Operator::meaning);
using enum Operator::Trait;

// Emitters.

std::string Statement(std::string_view function, const Call& call, std::string_view last_operand = "") {
  std::string text = fmt::format("{}({}", function, call.Result());
  for (int i = 0; i < call.arity; ++i) {
    text += fmt::format(", {}", i + 1 == call.arity && !last_operand.empty() ? last_operand : call.Register(i));
  }
  return fmt::format("{}, {});", text, call.mask);
}

Emitter Generic(const char* function) {
  return [=](const Call& call) { return Statement(function, call); };
}

Emitter TensorOrScalar(const char* function, const char* with_scalar) {
  return [=](const Call& call) {
    const bool lacks_scalar_form = call.dtype == DType::kBF16 && std::string_view(with_scalar) == "Reg::Muls";
    const std::string scalar = lacks_scalar_form ? "" : call.Literal(1);
    return Statement(scalar.empty() ? function : with_scalar, call, scalar);
  };
}

Emitter Comparison(const char* mode) {
  return [=](const Call& call) {
    const std::string scalar = call.Literal(1);
    return Statement(
        fmt::format("Reg::Compare{}<{}, CMPMODE::{}>", scalar.empty() ? "" : "s", TypeName(call.from), mode), call,
        scalar);
  };
}

std::string EmitSelect(const Call& call) {
  return fmt::format("Reg::Select({}, {}, {}, {});", call.Result(), call.Register(1), call.Register(2),
                     call.Register(0));
}

std::string EmitMultiplyAdd(const Call& call) {
  return fmt::format("MultiplyAdd({}, {}, {}, {}, all);", call.Result(), call.Register(0), call.Register(1),
                     call.Register(2));
}

Emitter Rounding(const char* mode) {
  return [=](const Call& call) {
    return Statement(fmt::format("Reg::Truncate<{}, RoundMode::{}>", TypeName(call.dtype), mode), call);
  };
}

// Floats truncate towards integers and round to nearest otherwise; integers wrap.
std::string EmitCast(const Call& call) {
  const bool truncates = IsFloat(call.from) && IsInteger(call.dtype);
  if (Bytes(call.dtype) == 8 || Bytes(call.from) == 8) {
    return Statement(
        fmt::format("Reg::Cast<{}, {}, kCastTrait<RoundMode::{}, Reg::RegLayout::UNKNOWN, Reg::SatMode::NO_SAT>>",
                    TypeName(call.dtype), TypeName(call.from),
                    truncates             ? "CAST_TRUNC"
                    : IsFloat(call.dtype) ? "CAST_RINT"
                                          : "UNKNOWN"),
        call);
  }
  if (IsFloat(call.from) || IsFloat(call.dtype))
    return Statement(truncates ? "Convert<RoundMode::CAST_TRUNC>" : "Convert", call);
  // The chip narrows only to uint8, and widens that only to unsigned types. The bits are the same.
  const bool widens = Bytes(call.dtype) > Bytes(call.from);
  const DType bits = Bytes(call.dtype) == 1 ? call.from == DType::kS8 ? call.from : DType::kU8 : call.dtype;
  const std::string type = (widens && call.from == DType::kU8 ? "u" : "") + TypeName(bits);
  return fmt::format("{}({}, {}, all);", Bytes(call.dtype) == Bytes(call.from) ? "Reg::Move" : "Convert",
                     type == TypeName(call.dtype) ? call.Result() : fmt::format("As<{}>({})", type, call.Result()),
                     call.Register(0));
}

// Meanings.

// Applies one expression to floats, or to integers that wrap.
template <class Function>
Meaning Wrapping(Function function) {
  return [=](DType dtype, Operands x) -> Element {
    if (IsFloat(dtype)) return {function(x.front().re, x.back().re)};
    return {.integer = static_cast<int64_t>(
                function(static_cast<uint64_t>(x.front().integer), static_cast<uint64_t>(x.back().integer)))};
  };
}

template <class Function>
Meaning Bitwise(Function function) {
  return [=](DType dtype, Operands x) -> Element {
    return {.integer = function(x.front().integer, x.back().integer) & (dtype == DType::kBool ? 1 : -1)};
  };
}

template <class Relation>
Meaning Holds(Relation relation) {
  return [=](DType dtype, Operands x) -> Element {
    return {.integer = IsFloat(dtype) ? relation(x[0].re, x[1].re) : relation(x[0].integer, x[1].integer)};
  };
}

// NaN wins, and -0 is below +0.
Meaning Extreme(bool largest) {
  return [=](DType dtype, Operands x) {
    if (std::isnan(x[0].re) || std::isnan(x[1].re)) return Element{NAN};
    const bool below = !IsFloat(dtype)      ? x[0].integer < x[1].integer
                       : x[0].re == x[1].re ? std::signbit(x[0].re)
                                            : x[0].re < x[1].re;
    return x[below == largest ? 1 : 0];
  };
}

Meaning Flushing(double (*function)(double)) {
  return [=](DType dtype, Operands x) -> Element {
    const auto format = tools::FloatFormat::Of(dtype);
    return {format.Flush(function(format.Flush(x[0].re)))};
  };
}

Meaning OfReal(double (*function)(double)) {
  return [=](DType, Operands x) { return Element{function(x[0].re)}; };
}

// One that lower.cc builds from others.
Operator Function(std::vector<std::string> names, double (*function)(double)) {
  return {std::move(names), 1, kFloats, DType::kF32, OfReal(function), nullptr, kInexact};
}

Operator Internal(const char* name, int arity, int traits = 0, Emitter emit = nullptr, double cycles = 0.5) {
  return {{name}, arity, kAllDTypes, kAllDTypes, nullptr, std::move(emit), traits | kInternal, cycles};
}

double TanhGelu(double x) {
  return x / (1 + std::exp(-2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Meaning BySuiteRule(tools::Rule rule) {
  return [=](DType dtype, Operands x) { return rule(dtype, x[0], x[1], true); };
}

Element Magnitude(DType, Operands x) {
  return {std::abs(x[0].re), 0,
          x[0].integer < 0 ? static_cast<int64_t>(-static_cast<uint64_t>(x[0].integer)) : x[0].integer};
}

Element Rectified(DType, Operands x) {
  return x[0].re > 0 || std::isnan(x[0].re) || x[0].integer > 0 ? x[0] : Element{};
}

Operator Compare(std::vector<std::string> names, const char* mode, Meaning meaning) {
  return {std::move(names), 2, kNumbers, kNumbers, std::move(meaning), Comparison(mode), kCompares};
}

const std::vector<Operator>& Registry() {
  constexpr DTypeSet kBits = kIntegers | DType::kBool;
  constexpr DTypeSet kHalfOrFloat = DType::kF16 | DType::kF32;
  constexpr DTypeSet kWideIntegers = DType::kS16 | DType::kS32 | DType::kS64;
  constexpr DTypeSet kSigned = kHalfOrFloat | kWideIntegers | DType::kS8;
  constexpr DTypeSet kDividable = kFloats | DType::kS8 | DType::kU8 | DType::kS32 | DType::kS64;
  // clang-format off
  static const std::vector<Operator> operators = {
      {{"add"}, 2, kNumbers, kNumbers, Wrapping(std::plus()), TensorOrScalar("Reg::Add", "Reg::Adds"), kCommutes | kZeroes},
      {{"subtract", "sub"}, 2, kNumbers, kNumbers, Wrapping(std::minus()), Generic("Reg::Sub"), kZeroes},
      {{"multiply", "mul"}, 2, kNumbers, kFloats | kWideIntegers, Wrapping(std::multiplies()),
       TensorOrScalar("Reg::Mul", "Reg::Muls"), kCommutes | kZeroes},
      {{"divide", "div", "truediv"}, 2, kNumbers, kDividable, BySuiteRule(tools::Divide), Generic("Divide"),
       kWorksWider, 22, 10},
      {{"floor_divide", "floordiv"}, 2, kNumbers, kDividable, BySuiteRule(tools::FloorDivide), Generic("FloorDivide"),
       kWorksWider | kLibrary, 14, 10},
      {{"maximum", "max"}, 2, kNumbers, kNumbers, Extreme(true), TensorOrScalar("Reg::Max", "Reg::Maxs"), kCommutes},
      {{"minimum", "min"}, 2, kNumbers, kNumbers, Extreme(false), TensorOrScalar("Reg::Min", "Reg::Mins"), kCommutes},
      {{"negative", "neg"}, 1, kNumbers, kSigned, Wrapping([](auto a, auto) { return -a; }), Generic("Reg::Neg")},
      {{"abs", "absolute"}, 1, kNumbers, kSigned, Magnitude, Generic("Reg::Abs"), kZeroes},
      {{"relu"}, 1, kNumbers, kHalfOrFloat | DType::kS32 | DType::kS64, Rectified, Generic("Reg::Relu")},
      {{"leaky_relu", "leakyrelu"}, 2, kFloats, kHalfOrFloat,
       [](DType, Operands x) { return Element{x[0].re > 0 ? x[0].re : x[0].re * x[1].re}; },
       TensorOrScalar("Reg::Prelu", "Reg::LeakyRelu")},
      {{"floor"}, 1, kFloats, kFloats, OfReal(std::floor), Rounding("CAST_FLOOR"), 0, 1},
      {{"ceil"}, 1, kFloats, kFloats, OfReal(std::ceil), Rounding("CAST_CEIL"), 0, 1},
      {{"trunc"}, 1, kFloats, kFloats, OfReal(std::trunc), Rounding("CAST_TRUNC"), 0, 1},
      {{"rint", "round"}, 1, kFloats, kFloats, OfReal(std::nearbyint), Rounding("CAST_RINT"), 0, 1},
      {{"exp"}, 1, kFloats, kHalfOrFloat, Flushing(std::exp), Generic("Reg::Exp"), kInexact | kZeroes, 2.5},
      {{"log", "ln"}, 1, kFloats, kHalfOrFloat, Flushing(std::log), Generic("Reg::Ln"), kInexact, 2.5},
      {{"sqrt"}, 1, kFloats, kHalfOrFloat, Flushing(std::sqrt), Generic("Reg::Sqrt"), kInexact, 2.5},
      Function({"rsqrt"}, [](double x) { return 1 / std::sqrt(x); }),
      Function({"tanh"}, std::tanh),
      Function({"erf"}, std::erf),
      Function({"sin"}, std::sin),
      Function({"cos"}, std::cos),
      Function({"sigmoid", "expit"}, [](double x) { return 1 / (1 + std::exp(-x)); }),
      Function({"silu", "swish"}, [](double x) { return x / (1 + std::exp(-x)); }),
      Function({"gelu"}, [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }),
      Function({"gelu_tanh"}, TanhGelu),
      {{"power", "pow"}, 2, kFloats, DType::kF32, [](DType, Operands x) { return Element{std::pow(x[0].re, x[1].re)}; },
       nullptr, kInexact},
      Compare({"equal", "eq"}, "EQ", Holds(std::equal_to())),
      Compare({"not_equal", "ne"}, "NE", Holds(std::not_equal_to())),
      Compare({"less", "lt"}, "LT", Holds(std::less())),
      Compare({"less_equal", "le"}, "LE", Holds(std::less_equal())),
      Compare({"greater", "gt"}, "GT", Holds(std::greater())),
      Compare({"greater_equal", "ge"}, "GE", Holds(std::greater_equal())),
      {{"bitwise_and"}, 2, kBits, kBits, Bitwise(std::bit_and()), Generic("Reg::And"), kCommutes},
      {{"bitwise_or"}, 2, kBits, kBits, Bitwise(std::bit_or()), Generic("Reg::Or"), kCommutes},
      {{"bitwise_xor"}, 2, kBits, kBits, Bitwise(std::bit_xor()), Generic("Reg::Xor"), kCommutes},
      {{"invert", "bitwisenot"}, 1, kBits, kBits, Bitwise([](int64_t a, int64_t) { return ~a; }),
       Generic("Reg::Not")},
      {{"logical_and", "logicaland"}, 2, kBits, kBits, Bitwise(std::bit_and()), Generic("Reg::And"), kLogical},
      {{"logical_or", "logicalor"}, 2, kBits, kBits, Bitwise(std::bit_or()), Generic("Reg::Or"), kLogical},
      {{"logical_not", "logicalnot"}, 1, kBits, kBits, Bitwise([](int64_t a, int64_t) { return ~a; }),
       Generic("Reg::Not"), kLogical},
      {{"multiply_add"}, 3, DType::kF32, DType::kF32,
       [](DType, Operands x) { return Element{std::fmaf(x[0].re, x[1].re, x[2].re)}; }, EmitMultiplyAdd, 0, 1},
      {{"where", "select"}, 3, kNumbers | DType::kBool, kAllDTypes, [](DType, Operands x) { return x[x[0].integer != 0 ? 1 : 2]; },
       EmitSelect, kChooses},
      {{"copy", "broadcast"}, 1, kAllDTypes, kAllDTypes, [](DType, Operands x) { return x[0]; }, Generic("Reg::Move")},
      // The graph has a function of its own for each of these, since they need more than operands.
      {{"cast"}, 1, kAllDTypes, kAllDTypes, nullptr, EmitCast},
      Internal("view", 1, kMoves),
      Internal("concatenate", 0, kMoves),
      Internal("reduce_sum", 1, kReduces),
      Internal("reduce_max", 1, kReduces),
      Internal("reduce_min", 1, kReduces),
      // Lowering makes these.
      {{"exp_sub"}, 2, kFloats, DType::kF32, BySuiteRule(tools::ExpOfDifference), Generic("Reg::ExpSub"),
       kInexact | kZeroes, 2},
      Internal("quotient", 2, 0, Generic("Reg::Div"), 2),  // Within 1 ulp.
      Internal("cast_nearest", 1, 0, Generic("Convert"), 1),
      // And these only for the 910B.
      Internal("cast_odd", 1),
      Internal("cast_down", 1),
      Internal("bits", 1),
      Internal("shift_left", 2),
      Internal("shift_right", 2),
  };
  // clang-format on
  return operators;
}

}  // namespace

std::string TypeName(DType dtype) {
  if (dtype == DType::kF32) return "float";
  if (dtype == DType::kF16) return "half";
  if (kFloat8s.Has(dtype)) return dtype == DType::kF8E4M3 ? "fp8_e4m3fn_t" : "fp8_e5m2_t";
  return fmt::format("{}_t", Name(dtype == DType::kBool ? DType::kU8 : dtype));
}

const Operator& OperatorNamed(std::string_view name) {
  const std::string wanted = Lowercase(name);
  std::vector<std::string> known;
  for (const Operator& op : Registry()) {
    if (std::find(op.names.begin(), op.names.end(), wanted) != op.names.end()) return op;
    if (!op.Is(kInternal)) known.push_back(op.name());
  }
  throw InputError(fmt::format("there is no operator '{}'; the nearest is '{}'", name, Nearest(wanted, known)));
}

const Operator& PublicOperator(std::string_view name) {
  const Operator& op = OperatorNamed(name);
  if (op.Is(kInternal)) throw InputError(fmt::format("there is no operator '{}'", name));
  return op;
}

DType CastStep(DType to, DType from) {
  using enum DType;
  if (kFloat8s.Has(to) || kFloat8s.Has(from)) return to;
  if (IsInteger(from) && IsInteger(to)) return (from == kS64 || to == kS64) && from != kS32 ? kS32 : to;
  if (Bytes(from) == 1) return kF16;
  if (from == kF32) return Bytes(to) == 1 ? kS32 : to;
  const bool direct = from == kF16 ? Bytes(to) == 1 || to == kS16 : from == kS16 && to == kF16;
  return direct ? to : kF32;
}

}  // namespace aicsim::fuse
