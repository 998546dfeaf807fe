// A graph of operations on tensors. Adding a node infers its dtype and shape, folds constants and reuses an equal node,
// so every graph is typed and free of common subexpressions. What cannot be added throws InputError, and the caller
// adds where.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/fuse/operators.h"
#include "tools/fuse/sizes.h"
#include "tools/tensor/tensor.h"

namespace aicsim::fuse {

using NodeId = int;
using Tensors = std::map<std::string, tools::Tensor, std::less<>>;

// Numbers that the kernel takes when it is launched. Each is an int64 or a float64.
using Scalars = std::map<std::string, std::pair<DType, Element>, std::less<>>;

// An index on one axis: start + step * the index on another space's `axis`, if there is one.
struct Index {
  Size start;
  int axis = -1;
  int64_t step = 0;

  bool operator==(const Index&) const = default;
};

// One item between the brackets of x[...].
struct Subscript {
  enum class Kind : uint8_t { kSlice, kElement, kNewAxis, kEllipsis };

  Kind kind = Kind::kSlice;
  std::optional<NodeId> start, stop, step;
};

struct Node {
  const Operator* op = nullptr;  // Null for an input or a constant.
  std::vector<NodeId> operands;
  DType dtype{};
  tools::Shape shape;
  std::optional<Element> constant;
  bool weak = false;        // A bare number, which takes its neighbour's dtype. Until then it is an int64 or a float64.
  std::string name;         // The user's, if it has one.
  std::string formula;      // In C++, of a number that is known only at the launch. `constant` is this run's.
  std::vector<Size> sizes;  // The shape, for any inputs.
  std::vector<Index> index;  // Of a view: for each axis of its operand.
  std::vector<int> axes;     // Those that it reduces, each to an extent of 1; or the one on which it concatenates.
  size_t at = 0;             // Where the source asks for it.

  bool is_input() const { return op == nullptr && !constant; }
  bool is_literal() const { return constant && formula.empty(); }
  bool Has(Operator::Trait trait) const { return op != nullptr && op->Is(trait); }
  bool Is(std::string_view op_name) const { return op != nullptr && op->name() == op_name; }
};

// The value of a cast, or nothing where a float does not fit the integer type, for which no result is promised.
std::optional<Element> CastValue(DType to, DType from, const Element& value);

// "column 5: message", with the line and a mark under that column.
std::string Pointing(std::string_view source, size_t at, std::string_view message);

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
  // By node, whether it depends on a reduction or on an operator that the chip only bounds.
  std::vector<bool> Loose() const;
  // Throws InputError, which says where the node comes from.
  [[noreturn]] void Refuse(NodeId id, std::string_view message) const;

  NodeId Input(const std::string& name, DType dtype, const tools::Shape& shape);
  NodeId Number(DType int64_or_float64, const Element& value, const std::string& formula = "");
  NodeId Constant(DType dtype, const Element& value);
  NodeId Real(double value) { return Constant(DType::kF32, {value}); }
  NodeId Apply(const Operator& op, std::vector<NodeId> operands);
  NodeId Apply(std::string_view op, std::vector<NodeId> operands) {
    return Apply(OperatorNamed(op), std::move(operands));
  }
  NodeId Cast(DType dtype, NodeId operand);
  // A new node of the same value, which is not reused.
  NodeId Copy(NodeId operand);

  // A node of another graph, on these operands, unchecked.
  NodeId Like(Node node, std::vector<NodeId> operands);

  // These are in shapes.cc.
  NodeId ExtentOf(NodeId tensor, int axis);
  // The value of a bare whole number, which a kernel is then made for.
  int64_t Fixed(NodeId number, std::string_view what);
  // Counts from the end if it is negative.
  int AxisOf(NodeId tensor, int64_t axis) const;
  NodeId Slice(NodeId tensor, std::vector<Subscript> subscripts);
  std::vector<NodeId> Split(NodeId tensor, int64_t parts, int axis);
  NodeId Concatenate(std::vector<NodeId> parts, int64_t axis);
  // numpy's sum, max, min, mean, var or std.
  NodeId Reduce(std::string_view function, NodeId tensor, std::vector<int> axes, bool keeps_axes);

  // Keeps a node's first name, unless told to replace it.
  void Label(NodeId id, const std::string& name, bool replace = false);
  void AddOutput(const std::string& name, NodeId id);

  std::string source;  // The expression that it was parsed from, if any. It holds nothing but tokens.
  size_t at = 0;       // The place in it that new nodes come from.
  Sizes sizes;
  Scalars scalars;

 private:
  NodeId Add(Node node);
  void Broadcast(Node& node, const Node& operand);
  Size SizeOf(NodeId number, const Size& extent);
  NodeId View(NodeId tensor, std::vector<Index> index, std::vector<Size> extents);
  NodeId Total(std::string_view op, NodeId tensor, const std::vector<int>& axes);
  NodeId Mean(NodeId tensor, const std::vector<int>& axes);
  NodeId Settle(NodeId id, DType dtype);
  DType CommonDType(const Operator& op, std::span<const NodeId> operands) const;
  std::optional<NodeId> Fold(const Operator& op, std::span<const NodeId> operands, DType dtype);

  std::vector<Node> nodes_;
  std::vector<Output> outputs_;
};

// A graph's names while it is read: its tensors, and what it has defined so far.
class Scope {
 public:
  Scope(Graph& graph, const Tensors& tensors, const Scalars& scalars) : graph_(graph), tensors_(tensors) {
    graph.scalars = scalars;
  }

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
  std::vector<std::string> scalars_used_;
  int operations_ = 0;
};

// Refuses what is not a letter followed by letters, digits and underscores, so that a name is safe in source text.
void CheckName(const std::string& name);

}  // namespace aicsim::fuse
