// An elementwise graph. Adding a node infers its dtype and shape, folds constants and reuses an equal node, so every
// graph is typed and free of common subexpressions. What cannot be added throws InputError, and the caller adds where.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/fuse/operators.h"
#include "tools/tensor/tensor.h"

namespace aicsim::fuse {

using NodeId = int;
using Tensors = std::map<std::string, tools::Tensor, std::less<>>;

struct Node {
  const Operator* op = nullptr;  // Null for an input or a constant.
  std::vector<NodeId> operands;
  DType dtype{};
  tools::Shape shape;
  std::optional<Element> constant;
  bool weak = false;  // A bare number, which takes its neighbour's dtype. Until then it is an int64 or a float64.
  std::string name;   // The user's, if it has one.

  bool is_input() const { return op == nullptr && !constant; }
  bool Is(std::string_view op_name) const { return op != nullptr && op->name() == op_name; }
};

// The value of a cast, or nothing where a float does not fit the integer type, for which no result is promised.
std::optional<Element> CastValue(DType to, DType from, const Element& value);

class Graph {
 public:
  static constexpr int kMaxSteps = 512;  // Operations and named values.
  static constexpr size_t kMaxNameLength = 32;

  struct Output {
    std::string name;
    NodeId node;
  };

  // Operands come before their users.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const std::vector<Output>& outputs() const { return outputs_; }
  const tools::Shape& shape() const { return nodes_[outputs_.front().node].shape; }
  // By node, whether an output depends on it.
  std::vector<bool> Live() const;

  NodeId Input(const std::string& name, DType dtype, const tools::Shape& shape);
  NodeId Number(DType int64_or_float64, const Element& value);
  NodeId Constant(DType dtype, const Element& value);
  NodeId Apply(const Operator& op, std::vector<NodeId> operands);
  NodeId Apply(std::string_view op, std::vector<NodeId> operands) {
    return Apply(OperatorNamed(op), std::move(operands));
  }
  NodeId Cast(DType dtype, NodeId operand);
  // A new node of the same value, which is not reused.
  NodeId Copy(NodeId operand);

  // Keeps a node's first name, unless told to replace it.
  void Label(NodeId id, const std::string& name, bool replace = false);
  void AddOutput(const std::string& name, NodeId id);

  std::string source;  // The expression that it was parsed from, if any. It holds nothing but tokens.

 private:
  NodeId Add(Node node);
  NodeId Settle(NodeId id, DType dtype);
  DType CommonDType(const Operator& op, std::span<const NodeId> operands) const;
  std::optional<NodeId> Fold(const Operator& op, std::span<const NodeId> operands, DType dtype);

  std::vector<Node> nodes_;
  std::vector<Output> outputs_;
};

// A graph's names while it is read: its tensors, and what it has defined so far.
class Scope {
 public:
  Scope(Graph& graph, const Tensors& tensors) : graph_(graph), tensors_(tensors) {}

  NodeId Find(const std::string& name);
  void Define(const std::string& name, NodeId id);
  // Counts one operation towards the limit, as the next two do.
  void Count();
  NodeId Apply(std::string_view op, std::vector<NodeId> operands);
  NodeId Cast(std::string_view dtype, NodeId operand);
  // The definitions that nothing has used, in order.
  std::vector<std::string> Unused() const { return unused_; }
  // Refuses a tensor that no output depends on.
  void CheckTensorsAreUsed() const;

 private:
  Graph& graph_;
  const Tensors& tensors_;
  std::map<std::string, NodeId> defined_;
  std::vector<std::string> unused_;
  int operations_ = 0;
};

// Refuses what is not a letter followed by letters, digits and underscores, so that a name is safe in source text.
void CheckName(const std::string& name);

}  // namespace aicsim::fuse
