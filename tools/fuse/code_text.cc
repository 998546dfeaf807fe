#include "tools/fuse/code_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/spelling.h"
#include "tiling/space.h"

namespace aicsim::fuse {

std::string LiteralOf(const Node& node) {
  if (!node.formula.empty()) return node.name;
  const auto [real, imaginary, integer] = *node.constant;
  if (!IsFloat(node.dtype)) {
    const std::string digits = integer == INT64_MIN ? "INT64_MIN" : std::to_string(integer);
    return node.dtype == DType::kS32 && integer != INT32_MIN ? digits
                                                             : fmt::format("{}{{{}}}", TypeName(node.dtype), digits);
  }
  std::string text = fmt::format("{}", static_cast<float>(real));
  text += text.find_first_of(".e") == std::string::npos ? ".0f" : "f";
  if (!std::isfinite(real))
    text = std::isnan(real) ? "__builtin_nanf(\"\")" : real > 0 ? "__builtin_inff()" : "-__builtin_inff()";
  return node.dtype == DType::kF32 ? text : fmt::format("{}({})", TypeName(node.dtype), text);
}

std::string NameOf(const Graph& graph, NodeId id, std::string_view suffix) {
  const auto stem = [&](const Node& node) -> std::string {
    if (!node.name.empty() || !node.Is("cast") || graph[node.operands[0]].name.empty()) return node.name;
    return fmt::format("{}_{}", graph[node.operands[0]].name, Name(node.dtype));
  };
  const std::string name = stem(graph[id]);
  if (name.empty()) return fmt::format("{}{}", graph[id].constant ? "constant" : graph[id].op->name(), id);
  const bool is_taken = std::ranges::count(std::span(graph.nodes()).first(id), name, stem) > 0;
  return fmt::format("{}{}{}", name, suffix, is_taken ? std::to_string(id) : "");
}

std::string Wrapped(const std::string& head, const std::vector<std::string>& items, std::string_view tail) {
  constexpr size_t kColumns = 120;
  std::string text = head;
  for (size_t i = 0; i < items.size(); ++i) {
    const size_t column = text.size() - (text.rfind('\n') + 1);
    if (i > 0)
      text += column + items[i].size() + tail.size() + 2 > kColumns ? ",\n" + std::string(head.size(), ' ') : ", ";
    text += items[i];
  }
  return fmt::format("{}{}\n", text, tail);
}

std::string Indented(const std::string& lines, int spaces) {
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) {
    if ((i == 0 || lines[i - 1] == '\n') && lines[i] != '\n' && lines[i] != '#') text.append(spaces, ' ');
    text += lines[i];
  }
  return text;
}

std::string SourceComment(const Graph& graph) {
  std::string source = graph.source;
  std::ranges::replace(source, '\r', ' ');
  std::string text;
  for (const std::string& line : Split(source, '\n')) text += line.empty() ? "" : fmt::format("//   {}\n", line);
  return text.empty() ? "" : "//\n" + text;
}

std::string RegisterCode::TypeOf(DType dtype) {
  return fmt::format("{}<{}>", Bytes(dtype) == 8 ? "RegPair" : "RegTensor", TypeName(dtype));
}

int RegisterCode::LanesFor(const Graph& graph, const std::vector<NodeId>& steps) {
  int lane_bytes = 1;
  for (const NodeId id : steps) {
    const Node& node = graph[id];
    lane_bytes = std::max(lane_bytes, Bytes(node.dtype) * (node.Has(Operator::kWorksWider) ? 2 : 1));
    for (const NodeId operand : node.operands) lane_bytes = std::max(lane_bytes, Bytes(graph[operand].dtype));
  }
  return tiling::kVectorBytes / std::min(lane_bytes, 4);
}

std::string RegisterCode::AfterLoad(NodeId id) {
  if (!IsMask(id)) return "";
  Declare(id);
  return fmt::format("Reg::Compares<uint8_t, CMPMODE::NE>({}, {}, uint8_t{{0}}, all);\n", NameOf(id), PortOf(id));
}

std::string RegisterCode::BeforeStore(NodeId id) const {
  return IsMask(id) ? fmt::format("Reg::Duplicate({}, uint8_t{{1}}, {});\n", PortOf(id), NameOf(id)) : "";
}

std::string RegisterCode::Statement(NodeId id, const std::string& under) {
  node_ = id;
  mask = under;
  arity = graph_[id].op->arity;
  dtype = graph_[id].dtype;
  from = graph_[graph_[id].operands.back()].dtype;
  return graph_[id].op->emit(*this) + "\n";
}

void RegisterCode::Declare(NodeId id) { Declare(IsMask(id) ? "MaskReg" : TypeOf(graph_[id].dtype), NameOf(id)); }

void RegisterCode::Declare(const std::string& type, const std::string& name) {
  if (std::ranges::count(locals_[type], name) == 0) locals_[type].push_back(name);
}

std::string RegisterCode::Declarations(int indent) const {
  std::string text;
  for (const auto& [type, names] : locals_) text += Wrapped(std::string(indent, ' ') + type + " ", names, ";");
  return text;
}

std::string RegisterCode::RegisterOf(NodeId id) const {
  if (graph_[id].constant) constants_.insert(id);
  return NameOf(id);
}

std::string RegisterCode::Literal(int operand) const {
  const Node& node = graph_[graph_[node_].operands[operand]];
  return node.constant ? LiteralOf(node) : "";
}

}  // namespace aicsim::fuse
