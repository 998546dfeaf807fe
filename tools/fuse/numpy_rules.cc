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
  if (op.Is(Operator::kCompares)) throw InputError("this compares two constants; write the result instead");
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

}  // namespace

const Operator& NumpyFunction(const std::string& name) {
  const std::string lower = Lowercase(name);
  const auto is_one_of = [&](const char* names) { return std::ranges::count(Words(names), lower) > 0; };
  if (is_one_of("max min amax amin")) {
    throw InputError(
        fmt::format("{} reduces along an axis, and fuse is elementwise: give its result as a tensor, or "
                    "write {}imum(a, b) to compare element by element",
                    name, lower.substr(lower.size() - 3)));
  }
  if (is_one_of("sum mean prod var std all any argmax argmin")) {
    throw InputError(
        fmt::format("{} reduces along an axis, and fuse is elementwise: give its result as a tensor", name));
  }
  if (is_one_of("select")) throw InputError("numpy's select takes lists; write where(condition, a, b)");
  if (is_one_of("broadcast")) throw InputError("operands broadcast by themselves; leave broadcast out");
  return OperatorNamed(name);
}

NodeId ApplyAsNumpy(Graph& graph, const Operator& op, std::vector<NodeId> operands) {
  if (!op.meaning || std::ssize(operands) != op.arity || op.Is(Operator::kLogical)) return graph.Apply(op, operands);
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
