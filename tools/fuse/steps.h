// Adds operations to a graph as the steps that a chip has for them.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "tools/fuse/lower.h"

namespace aicsim::fuse {

class ChipSteps {
 public:
  ChipSteps(Graph& graph, const Arithmetic& arithmetic)
      : graph(graph), fast_math_(arithmetic.fast_math), arch_(arithmetic.arch) {}

  bool on_910b() const { return arch_ == isa::Arch::k910B; }

  NodeId Op(std::string_view name, std::vector<NodeId> operands);
  NodeId Cast(DType dtype, NodeId id);
  // The rounding of an operator's float32 result to its dtype. Under fast math a later widening undoes it.
  NodeId Narrowed(DType dtype, NodeId id);
  // A step whose result has another dtype.
  NodeId Convert(std::string_view op, DType dtype, NodeId id);
  // On the 910B, a comparison as 0 or 1.
  NodeId AsNumber(NodeId id);

  Graph& graph;

 private:
  NodeId On910B(const Operator& op, std::vector<NodeId> x);
  NodeId OnBools(const Operator& op, std::vector<NodeId> x);
  NodeId CompareIntegers(const Operator& op, NodeId a, NodeId b);
  NodeId InWiderLanes(const Operator& op, std::vector<NodeId> x);
  NodeId CastOn910B(DType dtype, NodeId id);

  bool fast_math_;
  isa::Arch arch_;
  std::set<NodeId> undone_;
};

// These are in sequences.cc. They take and give float32, unless they say otherwise.

// One of the operators that have no emitter. `bits` of its result can show.
NodeId FunctionOf(ChipSteps& steps, std::string_view name, const std::vector<NodeId>& operands, int bits);
// 1 + tanh(x) or 1 + erf(x), of which at most 11 bits can show.
NodeId OnePlus(ChipSteps& steps, std::string_view name, NodeId x, int bits);
NodeId CorrectlyRoundedQuotient(ChipSteps& steps, NodeId x, NodeId y);
// Of int32.
NodeId FlooredQuotient(ChipSteps& steps, NodeId x, NodeId y);
// The bits of an 8-bit float are an int8.
NodeId EncodeFloat8(ChipSteps& steps, DType dtype, NodeId x);
NodeId DecodeFloat8(ChipSteps& steps, DType dtype, NodeId bits);

}  // namespace aicsim::fuse
