// The JSON form of a graph, for compilers.
#include <nlohmann/json.hpp>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "tools/fuse/parser.h"

namespace aicsim::fuse {
namespace {

constexpr uint64_t kMaxGraphFileBytes = 1 << 20;

// Takes a step on the graph, and points its error at a field.
template <class Step>
auto AtField(const JsonField& field, Step step) {
  try {
    return step();
  } catch (const InputError& error) {
    field.Refuse(error.what());
  }
}

NodeId ReadInput(const JsonField& input, Graph& graph, Scope& scope) {
  if (input.is_text()) return AtField(input, [&] { return scope.Find(input.Text()); });
  const std::optional<int64_t> integer = input.ExactInteger();
  return integer ? graph.Number(DType::kS64, {.integer = *integer}) : graph.Number(DType::kF64, {input.Number()});
}

// ReduceSum or sum, and so on. Max and Min alone are elementwise, as the vendor's operators of those names are.
void ReadReduction(const JsonField& node, Graph& graph, Scope& scope) {
  node.AllowOnly({"name", "op", "inputs", "axes", "keepdims"});
  std::string function = Lowercase(node["op"].Text());
  if (function.starts_with("reduce")) function.erase(0, function.find_first_not_of('_', 6));
  if (node["inputs"].Items().size() != 1) node.Refuse("a reduction has one input");
  const NodeId tensor = ReadInput(node["inputs"].Items().front(), graph, scope);
  std::vector<int> axes;
  for (const JsonField& axis : node["axes"].Items()) {
    const int64_t number = axis.Integer(-64, 64);
    axes.push_back(AtField(axis, [&] { return graph.AxisOf(tensor, number); }));
  }
  const std::optional<JsonField> keepdims = node.Find("keepdims");
  if (keepdims && !keepdims->json().is_boolean()) keepdims->Refuse("this must be true or false");
  const std::string name = node["name"].Text();
  AtField(node,
          [&] { scope.Define(name, graph.Reduce(function, tensor, axes, keepdims && keepdims->json() == true)); });
}

void ReadNode(const JsonField& node, Graph& graph, Scope& scope) {
  if (node.Find("axes")) return ReadReduction(node, graph, scope);
  node.AllowOnly({"name", "op", "inputs", "dtype"});
  std::vector<NodeId> operands;
  for (const JsonField& input : node["inputs"].Items()) {
    if (operands.size() == 3) node.Refuse("no operator takes more than three inputs");
    operands.push_back(ReadInput(input, graph, scope));
  }
  const std::string name = node["name"].Text();
  const std::string op = node["op"].Text();
  const std::string dtype = node.Find("dtype") ? node["dtype"].Text() : "";
  AtField(node, [&] {
    const bool is_cast = OperatorNamed(op.substr(0, 40)).name() == "cast";
    if (is_cast == dtype.empty() || (is_cast && operands.size() != 1)) {
      throw InputError("a cast has one input and a \"dtype\"; the dtypes of other nodes are inferred");
    }
    scope.Define(name, is_cast ? scope.Cast(dtype, operands[0]) : scope.Apply(op, operands));
  });
}

}  // namespace

Graph ReadGraphFile(const std::string& path, const Tensors& tensors, const Scalars& scalars) {
  const JsonField file = JsonField::Parse(ReadFile(path, kMaxGraphFileBytes), path);
  file.AllowOnly({"format", "nodes", "outputs"});
  if (file["format"].Number() != 1) file.Refuse("this release reads graphs of \"format\": 1");
  Graph graph;
  Scope scope(graph, tensors, scalars);
  for (const JsonField& node : file["nodes"].Named(path + ": nodes").Items()) ReadNode(node, graph, scope);
  std::vector<std::string> outputs = file.Find("outputs") ? std::vector<std::string>() : scope.Unused();
  for (const JsonField& name : file.Items("outputs")) outputs.push_back(name.Text());
  AtField(file.Named(path + ": outputs"), [&] {
    for (const std::string& name : outputs) graph.AddOutput(name, scope.Find(name));
    if (outputs.empty()) throw InputError("there are none");
    scope.CheckTensorsAreUsed();
  });
  return graph;
}

}  // namespace aicsim::fuse
