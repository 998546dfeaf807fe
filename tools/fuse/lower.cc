#include "tools/fuse/lower.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/fuse/steps.h"

namespace aicsim::fuse {
namespace {

// Whether it is 1 + tanh(x) or 1 + erf(x) in float32.
bool IsOnePlus(const Graph& graph, const Node& node) {
  if (!node.Is("add") || node.dtype != DType::kF32) return false;
  const Node& function = graph[node.operands[0]];
  const Node& one = graph[node.operands[1]];
  return (function.Is("tanh") || function.Is("erf")) && one.is_literal() && one.constant->re == 1;
}

class Lowering {
 public:
  Lowering(const Graph& source, const Arithmetic& arithmetic)
      : source_(source),
        arithmetic_(arithmetic),
        loose_(source.Loose()),
        bits_(BitsThatShow(source, arithmetic.fast_math)),
        uses_(source.nodes().size()),
        steps_(graph_, arithmetic) {
    for (const Node& node : source.nodes()) {
      for (const NodeId operand : node.operands) ++uses_[operand];
      after_reduction_.push_back(node.Has(Operator::kReduces) ||
                                 std::ranges::any_of(node.operands, [&](NodeId id) { return after_reduction_[id]; }));
      reduces_ = reduces_ || node.Has(Operator::kReduces);
    }
    for (const Graph::Output& output : source.outputs()) ++uses_[output.node];
    graph_.source = source.source;
    graph_.sizes = source.sizes;
    graph_.scalars = source.scalars;
  }

  Graph Run() {
    const std::vector<bool> live = source_.Live();
    for (NodeId id = 0; id < std::ssize(uses_); ++id) {
      if (source_[id].is_input() && live[id])
        graph_.Input(source_[id].name, Stored(source_[id].dtype), source_[id].shape);  // They keep their order.
    }
    for (const auto& [name, node] : source_.outputs()) {
      NodeId id = steps_.AsNumber(Lowered(node));
      id = steps_.Cast(Stored(source_[node].dtype), id);
      if (graph_[id].op == nullptr || std::ranges::count(graph_.outputs(), id, &Graph::Output::node) > 0)
        id = graph_.Copy(id);
      graph_.Label(id, name, true);
      graph_.AddOutput(name, id);
    }
    return std::move(graph_);
  }

 private:
  DType Stored(DType dtype) const {
    return !steps_.on_910b() ? dtype : dtype == DType::kBool ? DType::kU8 : kFloat8s.Has(dtype) ? DType::kS8 : dtype;
  }

  // Depth first, which keeps few values alive.
  NodeId Lowered(NodeId id) {
    if (const auto known = lowered_.find(id); known != lowered_.end()) return known->second;
    const NodeId lowered = LowerNode(id);
    const Node& node = source_[id];
    // An operator that takes several steps lends its name to the last.
    const bool is_sequence = node.op != nullptr && !node.op->emit && !node.Has(Operator::kInternal);
    if (!node.name.empty() || is_sequence) graph_.Label(lowered, node.name.empty() ? node.op->name() : node.name);
    return lowered_[id] = lowered;
  }
  NodeId Wide(NodeId id) { return steps_.Cast(DType::kF32, Lowered(id)); }

  void Check910B(NodeId id) const {
    const Node& node = source_[id];
    if (node.dtype == DType::kS64) {
      source_.Refuse(id,
                     "this is an int64, on which the 910B cannot compute. numpy sums integers in int64, and "
                     "gives it to where(c, 1, 0); cast first, as in float32(...)");
    }
    if (node.Has(Operator::kReduces) && node.dtype != DType::kF32) {
      source_.Refuse(id, "the 910B cannot reduce int32; cast first, as in float32(...)");
    }
  }

  NodeId LowerNode(NodeId id) {
    const Node& node = source_[id];
    if (steps_.on_910b()) Check910B(id);
    if (node.is_input()) {
      const NodeId input = graph_.Input(node.name, Stored(node.dtype), node.shape);
      if (!steps_.on_910b() || node.dtype != DType::kBool) return input;
      return steps_.Op("minimum", {steps_.Cast(DType::kF32, input), graph_.Real(1)});
    }
    if (node.is_literal() && kFloat8s.Has(node.dtype))
      return Cast(node.dtype, DType::kF32, graph_.Real(node.constant->re));
    if (node.is_literal() && steps_.on_910b() && node.dtype == DType::kBool)
      return graph_.Real(static_cast<double>(node.constant->integer));
    if (node.constant) return graph_.Like(node, {});
    if (const std::optional<NodeId> cheaper = arithmetic_.as_vendor ? std::nullopt : Cheaper(id)) return *cheaper;

    std::vector<NodeId> operands;
    for (const NodeId operand : node.operands) operands.push_back(Lowered(operand));
    graph_.at = node.at;
    if (node.Is("cast")) return Cast(node.dtype, source_[node.operands[0]].dtype, operands[0]);
    if (node.Is("copy")) return operands[0];
    if (node.Has(Operator::kMoves) || node.Has(Operator::kReduces)) {
      for (NodeId& operand : operands) operand = steps_.AsNumber(operand);
      Node same = node;
      same.dtype = graph_[operands[0]].dtype;
      return graph_.Like(std::move(same), std::move(operands));
    }
    if (node.op->emit) return steps_.Op(node.op->name(), std::move(operands));
    for (NodeId& operand : operands) operand = steps_.Cast(DType::kF32, operand);
    return steps_.Narrowed(node.dtype, FunctionOf(steps_, node.op->name(), operands, bits_[id]));
  }

  NodeId Cast(DType to, DType from, NodeId id) {
    if (!steps_.on_910b() && kFloat8s.Has(to)) return steps_.Convert("cast", to, id);
    if (steps_.on_910b() && kFloat8s.Has(to)) return EncodeFloat8(steps_, to, id);
    if (steps_.on_910b() && kFloat8s.Has(from)) return DecodeFloat8(steps_, from, id);
    return steps_.Cast(to, id);
  }

  // Sequences that keep the promised result, and cost less than the operators one by one.
  std::optional<NodeId> Cheaper(NodeId id) {
    const Node& node = source_[id];
    const NodeId first = node.operands[0];
    if (node.Is("divide") && IsFloat(node.dtype)) return Quotient(id);
    if (IsOnePlus(source_, node) && bits_[first] < kAllBits) {
      return OnePlus(steps_, source_[first].op->name(), Lowered(source_[first].operands[0]), bits_[first]);
    }
    for (const int side : {0, 1}) {
      if (!node.Is("add") || node.dtype != DType::kF32 || steps_.on_910b()) break;
      const NodeId product = node.operands[side];
      if (!source_[product].Is("multiply") || uses_[product] > 1 ||
          !(arithmetic_.fast_math || after_reduction_[product]))
        continue;
      return steps_.Op("multiply_add", {Lowered(source_[product].operands[0]), Lowered(source_[product].operands[1]),
                                        Lowered(node.operands[1 - side])});
    }
    if (node.Is("cast") && IsInteger(node.dtype) && Bytes(node.dtype) < 8) return RoundedToInteger(node.dtype, first);
    if (node.Is("exp") && node.dtype != DType::kF16 && source_[first].Is("subtract") && uses_[first] == 1 &&
        !steps_.on_910b()) {
      const NodeId x = Wide(source_[first].operands[0]);
      const NodeId y = Wide(source_[first].operands[1]);
      return steps_.Narrowed(node.dtype, steps_.Op("exp_sub", {x, y}));
    }
    // float16's own instructions flush all below 6e-5, which a sum or a mean of squares would miss.
    if (node.dtype == DType::kF16 && reduces_ && node.Has(Operator::kInexact) && node.op->emit) {
      return steps_.Narrowed(node.dtype, steps_.Op(node.op->name(), {Wide(first)}));
    }
    return std::nullopt;
  }

  // Whether it comes of a reduction, and its reciprocal can neither overflow nor flush: a root, or softmax's sum.
  bool HasSafeReciprocal(NodeId id) const {
    const auto bare = [&](NodeId at) {
      while (source_[at].Is("cast") || source_[at].Is("view")) at = source_[at].operands[0];
      return source_[at];
    };
    const Node divisor = bare(id);
    if (divisor.Is("sqrt")) return after_reduction_[id];
    if (!divisor.Is("reduce_sum") || !bare(divisor.operands[0]).Is("exp")) return false;
    const Node difference = bare(bare(divisor.operands[0]).operands[0]);
    return difference.Is("subtract") && bare(difference.operands[1]).Is("reduce_max");
  }

  // The chip's divide is within 1 ulp of float32. That is enough where an operand is no better, and it rounds to the
  // right 16-bit float, as kernels/ascend950/quotients.h explains.
  std::optional<NodeId> Quotient(NodeId id) {
    const Node& node = source_[id];
    const bool is_loose = loose_[id] || arithmetic_.fast_math;
    if (!is_loose && node.dtype == DType::kF32) return std::nullopt;
    const NodeId x = Wide(node.operands[0]);
    const NodeId y = Wide(node.operands[1]);
    const auto elements = [](const Node& of) {
      return std::accumulate(of.shape.begin(), of.shape.end(), 1.0, std::multiplies());
    };
    const bool inverts = elements(source_[node.operands[1]]) < elements(node) &&
                         (arithmetic_.fast_math || HasSafeReciprocal(node.operands[1]));
    NodeId q = inverts ? steps_.Op("multiply", {x, graph_[y].is_literal() ? graph_.Real(1 / graph_[y].constant->re)
                                                                          : steps_.Op("quotient", {graph_.Real(1), y})})
                       : steps_.Op("quotient", {x, y});
    if (node.dtype == DType::kF16 && !inverts && !arithmetic_.fast_math && !(reduces_ && is_loose)) {
      for (const double scale : {0x1p-112, 0x1p112}) q = steps_.Op("multiply", {q, graph_.Real(scale)});
    }
    return steps_.Narrowed(node.dtype, q);
  }

  // int8(clip(rint(x), -128, 127)) and its kin: the cast itself rounds, and on the 910B it also clips.
  std::optional<NodeId> RoundedToInteger(DType dtype, NodeId id) {
    std::vector<NodeId> bounds;
    bool rounds = false;
    for (; uses_[id] == 1 && IsFloat(source_[id].dtype); id = source_[id].operands[0]) {
      const Node& node = source_[id];
      const Node& bound = source_[node.operands.empty() ? id : node.operands.back()];
      if ((node.Is("maximum") || node.Is("minimum")) && bound.is_literal() &&
          bound.constant->re == std::floor(bound.constant->re)) {
        bounds.insert(bounds.begin(), id);
      } else if (node.Is("rint")) {
        rounds = true;
      } else {
        break;
      }
    }
    if (!rounds) return std::nullopt;
    NodeId value = Wide(id);
    for (const NodeId step : bounds) {
      const double bound = source_[source_[step].operands[1]].constant->re;
      const double lowest = IsUnsigned(dtype) ? 0 : -128;
      const bool is_free =
          steps_.on_910b() && Bytes(dtype) == 1 && bound == (source_[step].Is("maximum") ? lowest : lowest + 255);
      if (!is_free) value = steps_.Op(source_[step].op->name(), {value, graph_.Real(bound)});
    }
    if (!steps_.on_910b()) return steps_.Cast(dtype, steps_.Convert("cast_nearest", DType::kS32, value));
    // Rounding to odd keeps what the second rounding needs.
    return steps_.Convert("cast_nearest", dtype,
                          Bytes(dtype) == 1 ? steps_.Convert("cast_odd", DType::kF16, value) : value);
  }

  const Graph& source_;
  const Arithmetic arithmetic_;
  const std::vector<bool> loose_;
  const std::vector<int> bits_;
  std::vector<int> uses_;
  std::vector<bool> after_reduction_;
  bool reduces_ = false;
  std::map<NodeId, NodeId> lowered_;
  Graph graph_;
  ChipSteps steps_;
};

}  // namespace

Graph Lower(const Graph& graph, const Arithmetic& arithmetic) { return Lowering(graph, arithmetic).Run(); }

std::vector<int> BitsThatShow(const Graph& graph, bool fast_math) {
  std::vector<int> bits(graph.nodes().size());
  for (const Graph::Output& output : graph.outputs()) bits[output.node] = kAllBits;
  for (NodeId id = static_cast<NodeId>(bits.size()) - 1; id >= 0; --id) {
    const Node& node = graph[id];
    const int own =
        IsFloat(node.dtype) && Bytes(node.dtype) < 4 ? tools::FloatFormat::Of(node.dtype).fraction_bits + 1 : kAllBits;
    bits[id] = std::min({bits[id], own, fast_math ? 11 : kAllBits});
    const bool scales = node.Is("multiply") || node.Is("divide") || node.Is("negative") || IsOnePlus(graph, node);
    for (const NodeId operand : node.operands)
      bits[operand] = std::max(bits[operand], node.Is("cast") ? own : scales ? bits[id] : kAllBits);
  }
  return bits;
}

}  // namespace aicsim::fuse
