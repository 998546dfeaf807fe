#include "tools/fuse/numpy_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/fuse/numpy_rules.h"

namespace aicsim::fuse {
namespace {

bool IsDTypeName(std::string_view name) {
  return std::ranges::any_of(isa::kDTypes, [&](const isa::DTypeInfo& info) { return name == info.name; });
}

// Those after the * are given only by keyword, and those with a ? may be left out.
const char* ParametersOf(const std::string& function) {
  static const std::map<std::string, const char*> signatures = {{"sum", "a axis? dtype? * keepdims?"},
                                                                {"mean", "a axis? dtype? * keepdims?"},
                                                                {"var", "a axis? dtype? * keepdims?"},
                                                                {"std", "a axis? dtype? * keepdims?"},
                                                                {"max", "a axis? * keepdims?"},
                                                                {"amax", "a axis? * keepdims?"},
                                                                {"min", "a axis? * keepdims?"},
                                                                {"amin", "a axis? * keepdims?"},
                                                                {"astype", "a dtype"},
                                                                {"cast", "a dtype"},
                                                                {"clip", "a a_min? a_max? * min? max?"},
                                                                {"gelu", "x approximate?"},
                                                                {"square", "x"},
                                                                {"reciprocal", "x"},
                                                                {"split", "ary indices_or_sections axis?"},
                                                                {"concatenate", "arrays axis?"},
                                                                {"concat", "arrays axis?"},
                                                                {"expand_dims", "a axis"}};
  const auto found = signatures.find(function);
  return found != signatures.end() ? found->second : IsDTypeName(function) ? "x" : nullptr;
}

class NumpyCall {
 public:
  NumpyCall(Graph& graph, std::string function, const std::vector<Value>& arguments)
      : graph_(graph), function_(std::move(function)) {
    std::vector<std::string> names = Words(ParametersOf(function_));
    const size_t positional = std::ranges::find(names, "*") - names.begin();
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Value& argument = arguments[i];
      std::string name = argument.keyword.empty() && i < positional ? names[i] : argument.keyword;
      if (name.ends_with('?')) name.pop_back();
      if (std::ranges::count(names, name) + std::ranges::count(names, name + "?") == 0 ||
          !given_.emplace(name, argument).second) {
        throw InputError(fmt::format("{} is written {}", function_, Usage()));
      }
    }
    for (const std::string& name : names) {
      if (name != "*" && !name.ends_with('?') && !given_.contains(name))
        throw InputError(fmt::format("{} is written {}", function_, Usage()));
    }
  }

  Value Run() {
    if (function_ == "split") return Parts();
    return {graph_.at, Result()};
  }

 private:
  std::string Usage() const {
    std::vector<std::string> parameters;
    for (const std::string& name : Words(ParametersOf(function_))) {
      if (name != "*") parameters.push_back(name.ends_with('?') ? name.substr(0, name.size() - 1) + "=..." : name);
    }
    return fmt::format("{}({})", function_, Join(parameters));
  }

  bool Has(const std::string& name) const { return given_.contains(name) && given_.at(name).word != "None"; }
  NodeId Tensor(const std::string& name) const { return given_.at(name).Node(); }
  NodeId Apply(const char* op, std::vector<NodeId> operands) {
    return ApplyAsNumpy(graph_, OperatorNamed(op), std::move(operands));
  }
  int64_t Axis() { return given_.contains("axis") ? graph_.Fixed(Tensor("axis"), "an axis") : 0; }

  DType DTypeGiven() const {
    const std::string& word = given_.at("dtype").word;
    if (word.empty()) throw InputError(fmt::format("{} takes a dtype, such as float32", function_));
    return tools::ParseDType(word);
  }

  NodeId Result() {
    if (IsDTypeName(function_)) return graph_.Cast(tools::ParseDType(function_), Tensor("x"));
    if (function_ == "astype" || function_ == "cast") return graph_.Cast(DTypeGiven(), Tensor("a"));
    if (function_ == "square") return Apply("multiply", {Tensor("x"), Tensor("x")});
    if (function_ == "reciprocal") return Apply("divide", {graph_.Number(DType::kF64, {1}), Tensor("x")});
    if (function_ == "clip") return Clipped();
    if (function_ == "gelu") {
      const std::string form = Has("approximate") ? given_.at("approximate").word : "none";
      if (form != "none" && form != "tanh") throw InputError("gelu's approximate is 'none' or 'tanh'");
      return Apply(form == "tanh" ? "gelu_tanh" : "gelu", {Tensor("x")});
    }
    if (function_ == "expand_dims") {
      const int64_t axis = Axis();
      if (axis > std::ssize(graph_[Tensor("a")].shape) || ~axis > std::ssize(graph_[Tensor("a")].shape))
        graph_.AxisOf(Tensor("a"), axis);
      std::vector<Subscript> subscripts(axis < 0 ? ~axis : axis);
      subscripts.push_back({Subscript::Kind::kNewAxis});
      subscripts.push_back({Subscript::Kind::kEllipsis});
      if (axis < 0) std::ranges::reverse(subscripts);
      return graph_.Slice(Tensor("a"), subscripts);
    }
    if (!function_.starts_with("concat")) return Reduction();
    if (!given_.at("arrays").is_list) throw InputError("concatenate takes a list, as in concatenate([a, b], axis=-1)");
    std::vector<NodeId> parts;
    for (const Value& part : given_.at("arrays").items) parts.push_back(part.Node());
    return graph_.Concatenate(parts, Axis());
  }

  NodeId Clipped() {
    NodeId value = Tensor("a");
    for (const char* bound : {"a_min", "min", "a_max", "max"}) {
      if (Has(bound))
        value = Apply(std::string_view(bound).ends_with("min") ? "maximum" : "minimum", {value, Tensor(bound)});
    }
    return value;
  }

  NodeId Reduction() {
    NodeId tensor = Tensor("a");
    std::vector<int> axes(Has("axis") ? 0 : graph_[tensor].shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (Has("axis")) {
      const Value& given = given_.at("axis");
      for (const Value& axis : given.is_list ? given.items : std::vector{given}) {
        if (function_.size() == 3 && function_[0] == 'm' &&
            (!graph_[axis.Node()].weak || IsFloat(graph_[axis.Node()].dtype))) {
          throw InputError(
              fmt::format("{0} reduces along an axis; write {0}imum(a, b) to compare element by element", function_));
        }
        axes.push_back(graph_.AxisOf(tensor, graph_.Fixed(axis.Node(), "an axis")));
      }
    }
    bool keeps_axes = false;
    if (Has("keepdims")) {
      const std::string& word = given_.at("keepdims").word;
      keeps_axes = word == "True" || (word != "False" && graph_.Fixed(Tensor("keepdims"), "keepdims") != 0);
    }
    if (Has("dtype")) tensor = graph_.Cast(DTypeGiven(), tensor);
    const NodeId result =
        graph_.Reduce(function_.starts_with('a') ? function_.substr(1) : function_, tensor, axes, keeps_axes);
    return Has("dtype") ? graph_.Cast(DTypeGiven(), result) : result;
  }

  Value Parts() {
    const NodeId tensor = Tensor("ary");
    const int axis = graph_.AxisOf(tensor, Axis());
    const Value& cuts = given_.at("indices_or_sections");
    Value parts = Value::List(graph_.at, {});
    if (!cuts.is_list) {
      for (const NodeId part : graph_.Split(tensor, graph_.Fixed(cuts.Node(), "the number of parts"), axis))
        parts.items.push_back({graph_.at, part});
      return parts;
    }
    std::vector<Subscript> subscripts(axis + 1);
    for (size_t i = 0; i <= cuts.items.size(); ++i) {
      subscripts[axis].start = subscripts[axis].stop;
      subscripts[axis].stop = i < cuts.items.size() ? std::optional(cuts.items[i].Node()) : std::nullopt;
      parts.items.push_back({graph_.at, graph_.Slice(tensor, subscripts)});
    }
    return parts;
  }

  Graph& graph_;
  const std::string function_;
  std::map<std::string, Value> given_;
};

}  // namespace

NodeId Value::Node() const {
  if (node >= 0) return node;
  throw InputError(
      fmt::format("expected a tensor or a number, not {}", is_list ? "a list" : "'" + word.substr(0, 40) + "'"));
}

bool IsWord(const std::string& name) {
  return IsDTypeName(name) || std::ranges::count(Words("None True False newaxis float int"), name) > 0;
}

void CheckFunction(const std::string& name) {
  if (ParametersOf(Lowercase(name)) == nullptr) NumpyFunction(name);
}

Value CallAsNumpy(Graph& graph, const std::string& function, const std::vector<Value>& arguments) {
  if (ParametersOf(Lowercase(function)) != nullptr) return NumpyCall(graph, Lowercase(function), arguments).Run();
  std::vector<NodeId> operands;
  for (const Value& argument : arguments) {
    if (!argument.keyword.empty()) throw InputError(fmt::format("{} takes no '{:.40}'", function, argument.keyword));
    operands.push_back(argument.Node());
  }
  return {graph.at, ApplyAsNumpy(graph, NumpyFunction(function), operands)};
}

Value Subscripted(Graph& graph, const Value& value, const std::vector<Subscript>& subscripts) {
  if (!value.is_list) return {value.at, graph.Slice(value.Node(), subscripts)};
  const int64_t count = std::ssize(value.items);
  const bool is_one = subscripts.size() == 1 && subscripts[0].kind == Subscript::Kind::kElement;
  const int64_t index = is_one ? graph.Fixed(*subscripts[0].start, "an index") : count;
  if (index < -count || index >= count)
    throw InputError(fmt::format("this list takes one index, from 0 to {}", count - 1));
  return value.items[index < 0 ? index + count : index];
}

Value Attribute(Graph& graph, const Value& value, const std::string& name) {
  const NodeId tensor = value.Node();
  if (name == "dtype" && !graph[tensor].weak) return {.at = value.at, .word = Name(graph[tensor].dtype)};
  if (name == "T") CheckFunction("transpose");
  if (name != "shape") throw InputError(fmt::format("'{:.40}' is neither a call nor one of shape and dtype", name));
  Value shape = Value::List(value.at, {});
  for (int axis = 0; axis < std::ssize(graph[tensor].shape); ++axis)
    shape.items.push_back({value.at, graph.ExtentOf(tensor, axis)});
  return shape;
}

}  // namespace aicsim::fuse
