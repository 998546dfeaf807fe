#include "tools/fuse/steps.h"

#include <algorithm>

#include "sim/io/spelling.h"

namespace aicsim::fuse {
namespace {

bool IsAmong(const Operator& op, const char* names) { return std::ranges::count(Words(names), op.name()) > 0; }

}  // namespace

NodeId ChipSteps::Op(std::string_view name, std::vector<NodeId> operands) {
  const Operator& op = OperatorNamed(name);
  if (on_910b()) return On910B(op, std::move(operands));
  return op.native.Has(graph[operands.back()].dtype) ? graph.Apply(op, std::move(operands))
                                                     : InWiderLanes(op, std::move(operands));
}

NodeId ChipSteps::InWiderLanes(const Operator& op, std::vector<NodeId> x) {
  const DType dtype = graph[x.back()].dtype;
  for (NodeId& operand : std::span(x).subspan(op.Is(Operator::kChooses) ? 1 : 0)) {
    operand = Cast(IsFloat(dtype) ? DType::kF32 : DType::kS32, operand);
  }
  const NodeId result = Op(op.name(), std::move(x));
  return op.Is(Operator::kCompares) ? result : Narrowed(dtype, result);
}

NodeId ChipSteps::Narrowed(DType dtype, NodeId id) {
  const NodeId narrow = Cast(dtype, id);
  if (fast_math_ && IsFloat(dtype) && narrow != id && graph[narrow].Is("cast")) undone_.insert(narrow);
  return narrow;
}

NodeId ChipSteps::Convert(std::string_view op, DType dtype, NodeId id) {
  return graph.Like({.op = &OperatorNamed(op), .dtype = dtype, .shape = graph[id].shape, .sizes = graph[id].sizes},
                    {id});
}

NodeId ChipSteps::Cast(DType dtype, NodeId id) {
  if (dtype == DType::kF32 && undone_.contains(id)) return graph[id].operands[0];
  if (on_910b()) return CastOn910B(dtype, id);
  while (graph[id].dtype != dtype) id = graph.Cast(CastStep(dtype, graph[id].dtype), id);
  return id;
}

// Its casts to integers saturate, and bytes convert only to and from float16.
NodeId ChipSteps::CastOn910B(DType dtype, NodeId id) {
  using enum DType;
  const DType from = graph[id].dtype;
  if (from == dtype || graph[id].is_literal()) return graph.Cast(dtype, id);
  if (IsInteger(from) && IsInteger(dtype) && Bytes(dtype) < 4) {
    const NodeId wide = Cast(kS32, id);
    const NodeId spare = graph.Constant(kS32, {.integer = IsUnsigned(dtype) ? 8 : 32 - Bits(dtype)});
    const NodeId wrapped = IsUnsigned(dtype)
                               ? Op("subtract", {wide, Op("shift_left", {Op("shift_right", {wide, spare}), spare})})
                               : Op("shift_right", {Op("shift_left", {wide, spare}), spare});
    return Cast(dtype, Cast(kF32, wrapped));
  }
  if (Bytes(from) == 1) return Cast(dtype, graph.Cast(kF16, id));
  if (from == kF32) return graph.Cast(dtype, Bytes(dtype) == 1 ? Convert("cast_down", kF16, id) : id);
  return from == kF16 && IsInteger(dtype) ? graph.Cast(dtype, id) : Cast(dtype, graph.Cast(kF32, id));
}

NodeId ChipSteps::AsNumber(NodeId id) {
  if (!on_910b() || graph[id].dtype != DType::kBool) return id;
  return graph.Apply("where", {id, graph.Real(1), graph.Real(0)});
}

NodeId ChipSteps::OnBools(const Operator& op, std::vector<NodeId> x) {
  if (op.arity == 1) return Op("where", {x[0], graph.Real(0), graph.Real(1)});
  for (NodeId& operand : x) operand = AsNumber(operand);
  return Op(op.name().ends_with("and") ? "minimum" : op.name().ends_with("xor") ? "not_equal" : "maximum", x);
}

// It only tests int32 for equality.
NodeId ChipSteps::CompareIntegers(const Operator& op, NodeId a, NodeId b) {
  if (op.name().starts_with("greater")) std::swap(a, b);
  const bool is_strict = op.name() == "less" || op.name() == "greater";
  const NodeId other = op.name().ends_with("_equal") || is_strict
                           ? op.name() == "not_equal" ? b : Op(is_strict ? "maximum" : "minimum", {a, b})
                           : b;
  const NodeId same = graph.Apply("equal", {a, other});
  return is_strict || op.name() == "not_equal" ? Op("invert", {same}) : same;
}

NodeId ChipSteps::On910B(const Operator& op, std::vector<NodeId> x) {
  using enum DType;
  const std::string& name = op.name();
  if (op.dtypes.Has(kBool) && !op.dtypes.Has(kF32) && !IsInteger(graph[x[0]].dtype)) return OnBools(op, std::move(x));
  if (op.Is(Operator::kChooses) && graph[x[0]].dtype != kBool) x[0] = graph.Apply("not_equal", {x[0], graph.Real(0)});
  for (NodeId& operand : std::span(x).subspan(op.Is(Operator::kChooses) ? 1 : 0)) operand = AsNumber(operand);

  const DType dtype = graph[x.back()].dtype;
  const bool has_half = dtype == kF16 && IsAmong(op, "add subtract multiply maximum minimum abs relu negative");
  if (Bytes(dtype) < 4 && !has_half) return InWiderLanes(op, std::move(x));
  const auto number = [&](int value) { return graph.Constant(dtype, {static_cast<double>(value), 0, value}); };
  if (name == "negative") return Op("multiply", {x[0], number(-1)});
  if (name == "leaky_relu") return Op("where", {Op("greater", {x[0], number(0)}), x[0], Op("multiply", x)});
  if (name == "subtract" && graph[x[1]].is_literal()) return Op("add", {x[0], graph.Apply("negative", {x[1]})});
  if (dtype == kF32 && name == "divide") return CorrectlyRoundedQuotient(*this, x[0], x[1]);
  if (dtype == kF32 && name == "floor_divide") return Op("floor", {Op("divide", x)});
  if (dtype != kS32) return graph.Apply(op, x);

  if (name.ends_with("divide")) return FlooredQuotient(*this, x[0], x[1]);
  if (name == "abs") return Op("maximum", {x[0], Op("negative", x)});
  if (name == "invert") return Op("add", {Op("negative", x), number(-1)});
  if (name == "bitwise_or") return Op("subtract", {Op("add", x), Op("bitwise_and", x)});
  if (name == "bitwise_xor") return Op("subtract", {Op("bitwise_or", x), Op("bitwise_and", x)});
  if (op.Is(Operator::kCompares)) return CompareIntegers(op, x[0], x[1]);
  if (!op.Is(Operator::kChooses)) return graph.Apply(op, x);
  return Convert("bits", kS32, graph.Apply(op, {x[0], Convert("bits", kF32, x[1]), Convert("bits", kF32, x[2])}));
}

}  // namespace aicsim::fuse
