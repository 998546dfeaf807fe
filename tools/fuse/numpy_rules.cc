#include "tools/fuse/numpy_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::fuse {
namespace {

double RealOf(const Node& number) {
  return IsFloat(number.dtype) ? number.constant->re : static_cast<double>(number.constant->integer);
}

// numpy floors the exact quotient, so 1 // 0.1 is 9. The chip floors the rounded one, which may have reached the next
// integer; the remainder then has the wrong sign.
NodeId FloorOfExactQuotient(Graph& graph, NodeId dividend, NodeId divisor) {
  const DType dtype = graph[graph.Apply("floor_divide", {dividend, divisor})].dtype;
  const NodeId x = graph.Cast(DType::kF32, graph.Cast(dtype, dividend));
  const NodeId y = graph.Cast(DType::kF32, graph.Cast(dtype, divisor));
  const auto number = [&](double value) { return graph.Constant(DType::kF32, {value}); };
  const auto is = [&](NodeId a, const char* relation, double b) { return graph.Apply(relation, {a, number(b)}); };
  const auto both = [&](NodeId a, NodeId b) { return graph.Apply("bitwise_and", {a, b}); };

  const NodeId q = graph.Apply("floor_divide", {x, y});
  const NodeId difference = graph.Apply("multiply_add", {graph.Apply("negative", {q}), y, x});
  const NodeId remainder = graph.Apply("where", {is(q, "equal", 0), x, difference});  // Zero times infinity is NaN.
  const NodeId is_negative = is(remainder, "less", 0);
  const NodeId signs_differ = graph.Apply("bitwise_xor", {is_negative, is(y, "less", 0)});
  const NodeId is_over = both(signs_differ, is(remainder, "not_equal", 0));
  const NodeId floor = graph.Apply("where", {is_over, graph.Apply("add", {q, number(-1)}), q});
  const NodeId is_infinite = is(graph.Apply("abs", {x}), "equal", INFINITY);
  return graph.Cast(dtype, graph.Apply("where", {both(is_infinite, is(y, "not_equal", 0)), number(NAN), floor}));
}

// Python's arithmetic on bare numbers, where that is not the graph's own folding.
std::optional<NodeId> OfNumbers(Graph& graph, const Operator& op, const std::vector<NodeId>& operands, bool any_float) {
  const bool literal = std::ranges::all_of(operands, [&](NodeId id) { return graph[id].is_literal(); });
  if (op.Is(Operator::kCompares) && literal) throw InputError("this compares two constants; write the result instead");
  if (!literal && any_float && op.name() == "floor_divide")
    throw InputError("// takes a run-time scalar only if it is whole");
  if (!literal) return std::nullopt;
  std::vector<Element> reals;
  for (const NodeId id : operands) reals.push_back({RealOf(graph[id])});
  const double a = reals.front().re;
  const double b = reals.back().re;
  if (any_float && op.name() == "floor_divide") {
    if (b == 0) throw InputError("this divides a constant by zero");
    const double remainder = std::fmod(a, b);
    const bool is_over = remainder != 0 && (remainder < 0) != (b < 0);
    return graph.Number(DType::kF64, {std::copysign(std::round((a - remainder) / b) - (is_over ? 1 : 0), a / b)});
  }
  const bool can_wrap = std::ranges::count(Words("add subtract multiply negative abs"), op.name()) > 0;
  if (!any_float && can_wrap) {
    std::vector<Element> integers;
    for (const NodeId id : operands) integers.push_back(*graph[id].constant);
    const auto wrapped = static_cast<double>(op.meaning(DType::kS64, integers).integer);
    if (std::abs(op.meaning(DType::kF64, reals).re - wrapped) > 0x1p62) {
      throw InputError("this constant does not fit int64; write one of its numbers as a float");
    }
  }
  return std::nullopt;
}

// Small whole powers are products, and so are exact where those are.
std::optional<NodeId> WholePower(Graph& graph, NodeId base, NodeId exponent) {
  constexpr double kMostForFloats = 2;
  const Node power = graph[exponent];
  const bool of_integers = IsInteger(graph[base].dtype) && !IsFloat(power.dtype);
  if (!power.is_literal() || !power.weak || (graph[base].weak && (!of_integers || RealOf(power) < 0)))
    return std::nullopt;
  const double n = RealOf(power);
  if (of_integers && (n < 1 || n > 64))
    throw InputError("integers take only powers from 1 to 64; cast first, as in float32(...)");
  if (!of_integers && !IsFloat(graph[base].dtype)) return std::nullopt;
  if (n == 0.5) return graph.Apply("sqrt", {base});
  if (n == -1) return graph.Apply("divide", {graph.Number(DType::kF64, {1}), base});
  if (!of_integers && n != 1 && n != kMostForFloats) return std::nullopt;
  NodeId product = base;
  for (int factors = 1; factors < n; ++factors)
    product = ApplyAsNumpy(graph, OperatorNamed("multiply"), {product, base});
  return product;
}

}  // namespace

const Operator& NumpyFunction(const std::string& name) {
  const std::string lower = Lowercase(name);
  const auto is_one_of = [&](const char* names) { return std::ranges::count(Words(names), lower) > 0; };
  const auto refuse = [&](const char* names, const char* why) {
    if (is_one_of(names)) throw InputError(fmt::format("{} cannot be fused: {}", name, why));
  };
  refuse("prod all any argmax argmin median norm", "the reductions are sum, max, min, mean, var and std");
  refuse("cumsum cumprod sort argsort", "each of its results depends on the order of a whole axis");
  refuse("matmul dot einsum tensordot", "it is work for the cube core; for a small one, write sum(a * b, axis)");
  refuse("take gather take_along_axis nonzero", "its addresses depend on data");
  refuse("reshape transpose swapaxes ravel flatten stack roll flip tile repeat pad",
         "elements move only by slices, split and concatenate; give the tensor in the shape that you need");
  refuse("softmax", "write it out, as in e = exp(x - max(x, -1, keepdims=True)); e / sum(e, -1, keepdims=True)");
  if (is_one_of("select")) throw InputError("numpy's select takes lists; write where(condition, a, b)");
  if (is_one_of("broadcast")) throw InputError("operands broadcast by themselves; leave broadcast out");
  return PublicOperator(name);
}

NodeId ApplyAsNumpy(Graph& graph, const Operator& op, std::vector<NodeId> operands) {
  if (!op.meaning || std::ssize(operands) != op.arity || op.Is(Operator::kLogical)) return graph.Apply(op, operands);
  if (const auto product = op.name() == "power" ? WholePower(graph, operands[0], operands[1]) : std::nullopt)
    return *product;
  const std::span values = std::span(operands).subspan(op.Is(Operator::kChooses) ? 1 : 0);
  std::optional<DType> typed;
  bool any_float = false;
  for (const NodeId id : values) {
    if (!graph[id].weak) typed = graph[id].dtype;
    any_float = any_float || IsFloat(graph[id].dtype);
  }
  const bool has_float_number =
      std::ranges::any_of(values, [&](NodeId id) { return graph[id].weak && IsFloat(graph[id].dtype); });

  if (typed && IsInteger(*typed) && op.name() == "divide" && (!any_float || has_float_number)) {
    throw InputError("/ on integers gives floats in numpy: write // to round down, or cast first, as in float32(...)");
  }
  if (typed && IsInteger(*typed) && has_float_number && !op.Is(Operator::kCompares)) {
    throw InputError(
        fmt::format("{} with a float gives floats in numpy: write the constant as an integer, or cast "
                    "first, as in float32(...)",
                    Name(*typed)));
  }
  if (!typed && op.Is(Operator::kChooses)) {
    if (!any_float) values.front() = graph.Cast(DType::kS64, values.front());
  } else if (!typed) {
    if (const std::optional<NodeId> number = OfNumbers(graph, op, operands, any_float)) return *number;
  } else if (IsFloat(*typed) && op.name() == "floor_divide") {
    return FloorOfExactQuotient(graph, operands[0], operands[1]);
  }
  return graph.Apply(op, operands);
}

NodeId NumpyConstant(Graph& graph, const std::string& name) {
  const std::map<std::string, double> constants = {
      {"inf", INFINITY}, {"nan", NAN}, {"pi", std::numbers::pi}, {"e", std::numbers::e}};
  if (!constants.contains(name)) {
    throw InputError(fmt::format("np.{:.40} is neither a call nor one of np.inf, np.nan, np.pi and np.e", name));
  }
  return graph.Number(DType::kF64, {constants.at(name)});
}

}  // namespace aicsim::fuse
