// The JSON form of a graph, for compilers.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "isa/error.h"
#include "sim/io/file.h"
#include "tools/fuse/parser.h"

namespace aicsim::fuse {
namespace {

using nlohmann::json;

constexpr uint64_t kMaxGraphFileBytes = 1 << 20;

void CheckKeys(const json& object, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : object.get_ref<const json::object_t&>()) {
    if (std::ranges::count(known, key) == 0) throw InputError(fmt::format("unknown key \"{:.40}\"", key));
  }
}

NodeId ReadNode(const json& node, Graph& graph, Scope& scope) {
  CheckKeys(node, {"name", "op", "inputs", "dtype"});
  std::vector<NodeId> operands;
  for (const json& input : node.at("inputs").get_ref<const json::array_t&>()) {
    if (operands.size() == 3) throw InputError("no operator takes more than three inputs");
    const bool is_int64 = input.is_number_integer() && (!input.is_number_unsigned() || input.get<int64_t>() >= 0);
    operands.push_back(is_int64            ? graph.Number(DType::kS64, {.integer = input.get<int64_t>()})
                       : input.is_number() ? graph.Number(DType::kF64, {input.get<double>()})
                                           : scope.Find(input.get<std::string>()));
  }
  const auto op = node.at("op").get<std::string>();
  const bool is_cast = OperatorNamed(op.substr(0, 40)).name() == "cast";
  if (is_cast != node.contains("dtype") || (is_cast && operands.size() != 1)) {
    throw InputError("a cast has one input and a \"dtype\"; the dtypes of other nodes are inferred");
  }
  return is_cast ? scope.Cast(node["dtype"].get<std::string>(), operands[0]) : scope.Apply(op, operands);
}

}  // namespace

Graph ReadGraphFile(const std::string& path, const Tensors& tensors) {
  const std::string text = ReadFile(path, kMaxGraphFileBytes);
  Graph graph;
  Scope scope(graph, tensors);
  std::string where;
  try {
    const json file = json::parse(text);
    CheckKeys(file, {"format", "nodes", "outputs"});
    if (file.at("format") != 1) throw InputError("this release reads graphs of \"format\": 1");
    int index = 0;
    for (const json& node : file.at("nodes").get_ref<const json::array_t&>()) {
      where = fmt::format("nodes[{}]: ", index++);
      scope.Define(node.at("name").get<std::string>(), ReadNode(node, graph, scope));
    }
    where = "outputs: ";
    for (const std::string& name : file.value("outputs", scope.Unused())) graph.AddOutput(name, scope.Find(name));
    if (graph.outputs().empty()) throw InputError("there are none");
    scope.CheckTensorsAreUsed();
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}{}", path, where, error.what()));
  }
  return graph;
}

}  // namespace aicsim::fuse
