// Pieces of generated source.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// The shortest text that gives exactly a constant's value, or the name of a run-time scalar.
std::string LiteralOf(const Node& node);
// The user's name for a value or one made of its operator's, and then the suffix. That keeps it apart from keywords,
// macros and the generator's own names.
std::string NameOf(const Graph& graph, NodeId id, std::string_view suffix);
// Items between `head` and `tail`, with later lines aligned under the first item.
std::string Wrapped(const std::string& head, const std::vector<std::string>& items, std::string_view tail);
std::string Indented(const std::string& lines, int spaces = 2);
// The expression as comment lines.
std::string SourceComment(const Graph& graph);

// Writes the statements of a 950 vector function, and notes the registers that they need.
class RegisterCode : public Call {
 public:
  explicit RegisterCode(const Graph& graph) : graph_(graph) {}

  static std::string TypeOf(DType dtype);
  // The lanes of a vector that leave room for all of these steps.
  static int LanesFor(const Graph& graph, const std::vector<NodeId>& steps);

  std::string NameOf(NodeId id) const { return fuse::NameOf(graph_, id, "_reg"); }
  // A bool is a mask in registers, and a byte in UB. The last two lines convert, and are empty for other dtypes.
  std::string PortOf(NodeId id) const { return NameOf(id) + (IsMask(id) ? "_bytes" : ""); }
  std::string AfterLoad(NodeId id);
  std::string BeforeStore(NodeId id) const;
  bool IsMask(NodeId id) const { return graph_[id].dtype == DType::kBool; }

  std::string Statement(NodeId id, const std::string& under = "all");
  void Declare(NodeId id);
  void Declare(DType dtype, const std::string& name) { Declare(TypeOf(dtype), name); }
  std::string Declarations(int indent) const;
  // Those that need a register.
  const std::set<NodeId>& constants() const { return constants_; }
  std::string RegisterOf(NodeId id) const;

  std::string Result() const override { return NameOf(node_); }
  std::string Register(int operand) const override { return RegisterOf(graph_[node_].operands[operand]); }
  std::string Literal(int operand) const override;

 private:
  void Declare(const std::string& type, const std::string& name);

  const Graph& graph_;
  NodeId node_ = 0;
  std::map<std::string, std::vector<std::string>> locals_;  // By type.
  mutable std::set<NodeId> constants_;
};

}  // namespace aicsim::fuse
