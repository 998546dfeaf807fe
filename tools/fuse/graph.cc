#include "tools/fuse/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "isa/record/error.h"
#include "kernels/host/host_operators.h"
#include "sim/io/spelling.h"
#include "tiling/space.h"

namespace aicsim::fuse {
namespace {

bool SameNode(const Node& a, const Node& b) {
  const auto bits = [](const Node& node) {
    const Element value = node.constant.value_or(Element{});
    return std::tuple(node.constant.has_value(), std::bit_cast<uint64_t>(value.re), value.integer);
  };
  return a.op == b.op && a.operands == b.operands && a.dtype == b.dtype && a.weak == b.weak && bits(a) == bits(b) &&
         a.formula == b.formula && a.index == b.index && a.axes == b.axes && (!a.Is("view") || a.sizes == b.sizes) &&
         (!a.is_input() || a.name == b.name);
}

bool Fits(DType integer, double value) {
  const double limit = std::ldexp(1, Bits(integer) - (IsUnsigned(integer) ? 0 : 1));
  return value >= (IsUnsigned(integer) ? 0 : -limit) && value < limit;
}

void CheckDType(DType dtype) {
  if (kAllDTypes.Has(dtype)) return;
  throw InputError(
      fmt::format("{} is not supported: use float32, float16, bfloat16, float8_e4m3fn, float8_e5m2, int8, "
                  "uint8, int16, int32, int64 or bool",
                  Name(dtype)));
}

// In C++, of Python's arithmetic on numbers. Empty where the device must do it.
std::string FormulaOf(const Operator& op, DType dtype, const std::vector<std::string>& x) {
  static const std::map<std::string, const char*> forms = {{"add", "({0} + {1})"},
                                                           {"subtract", "({0} - {1})"},
                                                           {"multiply", "({0} * {1})"},
                                                           {"negative", "(-{0})"},
                                                           {"divide", "(1.0 * {0} / {1})"},
                                                           {"floor_divide", "std::floor(1.0 * {0} / {1})"},
                                                           {"power", "std::pow({0}, {1})"},
                                                           {"sqrt", "std::sqrt({0})"},
                                                           {"rsqrt", "(1 / std::sqrt({0}))"},
                                                           {"exp", "std::exp({0})"},
                                                           {"log", "std::log({0})"},
                                                           {"abs", "std::abs({0})"},
                                                           {"maximum", "std::fmax({0}, {1})"},
                                                           {"minimum", "std::fmin({0}, {1})"}};
  const auto form = forms.find(op.name());
  if (form == forms.end()) return "";
  const std::string text = fmt::format(fmt::runtime(form->second), x.front(), x.back());
  return IsFloat(dtype) || text.starts_with('(') ? text : "static_cast<int64_t>(" + text + ")";
}

std::string FormulaOf(const Node& number) {
  if (!number.formula.empty()) return number.formula;
  const double real = number.constant->re;
  if (!std::isfinite(real)) return std::isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "(-INFINITY)";
  const std::string text = IsFloat(number.dtype) ? fmt::format("{:#}", real) : std::to_string(number.constant->integer);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

// Through the host's FloorDiv, which declines whatever the device might compute otherwise.
std::optional<Element> FoldFloorDiv(DType dtype, Operands operands) {
  std::array<std::array<std::byte, 8>, 3> bytes{};
  for (const int i : {0, 1}) tools::WriteElement(dtype, operands[i], bytes[i].data());
  const auto view = [&](int i) { return host::View{dtype, {}, std::span(bytes[i]).first(Bytes(dtype))}; };
  if (host::FoldFloorDiv(std::array{view(0), view(1)}, view(2))) return std::nullopt;
  return tools::ReadElement(dtype, bytes[2].data());
}

}  // namespace

std::optional<Element> CastValue(DType to, DType from, const Element& value) {
  if (to == DType::kBool) return Element{.integer = value.re != 0 || value.integer != 0};
  if (IsFloat(to) && IsFloat(from)) return tools::RoundElement(to, value);
  if (IsFloat(to)) return tools::RoundElement(to, {static_cast<float>(value.integer)});
  if (!IsFloat(from)) return tools::RoundElement(to, value);
  if (!Fits(to, std::trunc(value.re))) return std::nullopt;
  return Element{.integer = static_cast<int64_t>(value.re)};
}

std::string Pointing(std::string_view source, size_t at, std::string_view message) {
  constexpr size_t kContext = 60;
  const size_t line_start = at == 0 ? 0 : source.rfind('\n', at - 1) + 1;
  const size_t first = std::max(line_start, at - std::min(at, kContext));
  std::string shown(source.substr(first, std::min(source.find('\n', at), at + kContext) - first));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, ' ');
  const auto line = std::count(source.begin(), source.begin() + at, '\n') + 1;
  return fmt::format("{}column {}: {}\n  {}\n  {:>{}}", line > 1 ? fmt::format("line {}, ", line) : "",
                     at - line_start + 1, message, shown, '^', at - first + 1);
}

void Graph::Refuse(NodeId id, std::string_view message) const {
  if (source.empty()) throw InputError(fmt::format("at '{}': {}", nodes_[id].name, message));
  throw InputError(Pointing(source, nodes_[id].at, message));
}

void CheckName(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto continues = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > Graph::kMaxNameLength || !is_letter(name[0]) ||
      !std::ranges::all_of(name, continues)) {
    throw InputError(fmt::format("'{:.40}' is not a name: write a letter, then letters, digits or _, {} at most", name,
                                 Graph::kMaxNameLength));
  }
}

NodeId Graph::Add(Node node) {
  const auto same = std::ranges::find_if(nodes_, [&](const Node& other) { return SameNode(node, other); });
  if (same != nodes_.end()) return static_cast<NodeId>(same - nodes_.begin());
  node.at = at;
  nodes_.push_back(std::move(node));
  return static_cast<NodeId>(nodes_.size()) - 1;
}

NodeId Graph::Input(const std::string& name, DType dtype, const tools::Shape& shape) {
  CheckName(name);
  CheckDType(dtype);
  Node node{.dtype = dtype, .shape = shape, .name = name};
  for (int axis = 0; axis < std::ssize(shape); ++axis) node.sizes.push_back(sizes.Extent(name, axis, shape[axis]));
  return Add(std::move(node));
}

NodeId Graph::Like(Node node, std::vector<NodeId> operands) {
  node.operands = std::move(operands);
  if (node.op != nullptr) node.name.clear();
  return Add(std::move(node));
}

NodeId Graph::Number(DType dtype, const Element& value, const std::string& formula) {
  if (formula.size() > 4096) throw InputError("this scalar has too long a formula; give its value as one scalar");
  return Add({.dtype = dtype, .constant = value, .weak = true, .formula = formula});
}

NodeId Graph::Constant(DType dtype, const Element& value) {
  return Add({.dtype = dtype, .constant = tools::RoundElement(dtype, value)});
}

// Gives a bare number a dtype that holds it.
NodeId Graph::Settle(NodeId id, DType dtype) {
  const Node node = nodes_[id];
  if (!node.weak) return id;
  const double real = IsFloat(node.dtype) ? node.constant->re : static_cast<double>(node.constant->integer);
  if (!node.formula.empty()) {
    // The kernel takes it as a float32 or an int32.
    const DType passed = IsFloat(dtype) ? DType::kF32 : DType::kS32;
    Settle(Number(node.dtype, *node.constant), dtype);
    const NodeId value = Settle(Number(node.dtype, *node.constant), passed);
    if (!IsFloat(dtype)) {
      const double limit = std::ldexp(1, std::min(Bits(dtype), 32) - (IsUnsigned(dtype) ? 0 : 1));
      sizes.Require(fmt::format("{0} >= {1} && {0} < {2}", node.formula, IsUnsigned(dtype) ? 0 : -limit, limit));
    }
    return Cast(dtype,
                Add({.dtype = passed, .constant = nodes_[value].constant, .name = node.name, .formula = node.formula}));
  }
  if (IsFloat(dtype) && std::isfinite(tools::RoundElement(dtype, {real}).re) == std::isfinite(real))
    return Constant(dtype, {real});
  if (dtype == node.dtype) return Constant(dtype, *node.constant);
  if (IsInteger(dtype) && real == std::trunc(real) && Fits(dtype, real)) {
    return Constant(dtype, {.integer = static_cast<int64_t>(real)});
  }
  throw InputError(fmt::format("{} cannot hold the constant {}; cast the tensor first", Name(dtype),
                               ElementText(node.dtype, *node.constant)));
}

// That of the tensors among the operands; if there are none, the widest of the bare numbers'.
DType Graph::CommonDType(const Operator& op, std::span<const NodeId> operands) const {
  std::optional<DType> typed;
  DType weak = op.dtypes.Has(DType::kS64) && op.name() != "divide" ? DType::kS64 : DType::kF64;
  for (const NodeId id : operands) {
    const Node& node = nodes_[id];
    if (!node.weak && typed && *typed != node.dtype) {
      throw InputError(
          fmt::format("{0} is given {1} and {2}; cast one, as in {2}(...)", op.name(), Name(*typed), Name(node.dtype)));
    }
    if (!node.weak) typed = node.dtype;
    if (node.weak && IsFloat(node.dtype)) weak = DType::kF64;
  }
  const DType dtype = typed.value_or(weak);
  if (!op.dtypes.Has(dtype == DType::kF64 ? DType::kF32 : dtype)) {
    throw InputError(fmt::format("{} does not take {}; cast it first", op.name(), Name(dtype)));
  }
  return dtype;
}

std::optional<NodeId> Graph::Fold(const Operator& op, std::span<const NodeId> operands, DType dtype) {
  const bool weak = std::ranges::all_of(operands, [&](NodeId id) { return nodes_[id].weak; });
  const bool literal = std::ranges::all_of(operands, [&](NodeId id) { return nodes_[id].is_literal(); });
  if (!op.meaning || op.Is(Operator::kCompares) || op.Is(Operator::kChooses) ||
      (!weak && (op.Is(Operator::kInexact) || !literal))) {
    return std::nullopt;
  }
  std::vector<std::string> formulas;
  for (const NodeId id : operands) formulas.push_back(FormulaOf(nodes_[id]));
  const std::string formula = literal ? "" : FormulaOf(op, dtype, formulas);
  if (!literal && formula.empty()) return std::nullopt;
  std::vector<Element> values;
  for (const NodeId id : operands) {
    const NodeId settled = Settle(weak ? Number(nodes_[id].dtype, *nodes_[id].constant) : id, dtype);
    values.push_back(*nodes_[settled].constant);
  }
  const std::optional<Element> value =
      op.name() == "floor_divide" ? FoldFloorDiv(dtype, values) : op.meaning(dtype, values);
  if (!value) return std::nullopt;
  return weak ? Number(dtype, *value, formula) : Constant(dtype, *value);
}

NodeId Graph::Apply(const Operator& op, std::vector<NodeId> operands) {
  if (op.name() == "cast") throw InputError("a cast is written float16(x) or x.astype(float16)");
  if (std::ssize(operands) != op.arity) {
    throw InputError(fmt::format("{} takes {}, not {}", op.name(), Counted(op.arity, "operand"), operands.size()));
  }
  if (op.Is(Operator::kLogical)) {
    for (NodeId& operand : operands) operand = Cast(DType::kBool, operand);
  }
  const size_t first = op.Is(Operator::kChooses) ? 1 : 0;
  DType dtype = CommonDType(op, std::span(operands).subspan(first));
  if (const std::optional<NodeId> folded = Fold(op, operands, dtype)) return *folded;
  if (std::all_of(operands.begin() + first, operands.end(), [&](NodeId id) { return nodes_[id].weak; })) {
    dtype = IsFloat(dtype) ? DType::kF32 : DType::kS32;
  }

  Node node{.op = &op, .dtype = op.Is(Operator::kCompares) ? DType::kBool : dtype};
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = i < first ? Cast(DType::kBool, operands[i]) : Settle(operands[i], dtype);
    Broadcast(node, nodes_[operands[i]]);
  }
  // A constant goes last, where instructions take a scalar.
  const auto rank = [&](NodeId id) { return std::pair(nodes_[id].constant.has_value(), id); };
  if (op.Is(Operator::kCommutes) && rank(operands[0]) > rank(operands[1])) std::swap(operands[0], operands[1]);
  return Like(std::move(node), std::move(operands));
}

NodeId Graph::Cast(DType dtype, NodeId operand) {
  CheckDType(dtype);
  const Node node = nodes_[operand];
  if (node.weak && dtype != DType::kBool) return Settle(operand, dtype);
  if (node.weak && !node.formula.empty()) return Cast(dtype, Settle(operand, DType::kF32));
  if (node.weak) return Cast(dtype, Constant(DType::kS32, *CastValue(dtype, node.dtype, *node.constant)));
  if (node.dtype == dtype) return operand;
  if ((kFloat8s.Has(dtype) || kFloat8s.Has(node.dtype)) && dtype != DType::kF32 && node.dtype != DType::kF32) {
    return Cast(dtype, Cast(DType::kF32, operand));
  }
  if (dtype == DType::kBool) return Apply("not_equal", {operand, Constant(node.dtype, {})});
  if (node.dtype == DType::kBool) return Apply("where", {operand, Constant(dtype, {1, 0, 1}), Constant(dtype, {})});
  if (const auto value = node.is_literal() ? CastValue(dtype, node.dtype, *node.constant) : std::nullopt) {
    return Constant(dtype, *value);
  }
  return Like({.op = &OperatorNamed("cast"), .dtype = dtype, .shape = node.shape, .sizes = node.sizes}, {operand});
}

NodeId Graph::Copy(NodeId operand) {
  const Node& node = nodes_[operand];
  nodes_.push_back({.op = &OperatorNamed("copy"),
                    .operands = {operand},
                    .dtype = node.dtype,
                    .shape = node.shape,
                    .sizes = node.sizes,
                    .at = at});
  return static_cast<NodeId>(nodes_.size()) - 1;
}

void Graph::Label(NodeId id, const std::string& name, bool replace) {
  if (!nodes_[id].is_input() && !nodes_[id].is_literal() && (replace || nodes_[id].name.empty()))
    nodes_[id].name = name;
}

void Graph::AddOutput(const std::string& name, NodeId id) {
  if (nodes_[id].constant) throw InputError(fmt::format("the output '{}' is a constant", name));
  if (std::ranges::count(outputs_, name, &Output::name) > 0)
    throw InputError(fmt::format("'{}' is an output twice", name));
  outputs_.push_back({name, id});
  if (outputs_.size() + std::ranges::count_if(nodes_, &Node::is_input) > tiling::kMaxTensors) {
    throw InputError(fmt::format("a graph has at most {} inputs and outputs in all", tiling::kMaxTensors));
  }
}

std::vector<bool> Graph::Live() const {
  std::vector<bool> live(nodes_.size());
  for (const Output& output : outputs_) live[output.node] = true;
  for (size_t id = nodes_.size(); id-- > 0;) {
    for (const NodeId operand : nodes_[id].operands) live[operand] = live[operand] || live[id];
  }
  return live;
}

std::vector<bool> Graph::Loose() const {
  std::vector<bool> loose;
  for (const Node& node : nodes_) {
    loose.push_back(node.Has(Operator::kInexact) || node.Has(Operator::kReduces) ||
                    std::ranges::any_of(node.operands, [&](NodeId operand) { return loose[operand]; }));
  }
  return loose;
}

NodeId Scope::Find(const std::string& name) {
  if (const auto found = defined_.find(name); found != defined_.end()) {
    std::erase(unused_, name);
    return found->second;
  }
  if (const auto found = tensors_.find(name); found != tensors_.end()) {
    return graph_.Input(name, found->second.dtype(), found->second.shape());
  }
  if (const auto found = graph_.scalars.find(name); found != graph_.scalars.end()) {
    scalars_used_.push_back(name);
    const NodeId id = graph_.Number(found->second.first, found->second.second, name + "_attr");
    graph_.Label(id, name);
    return id;
  }
  if (name == "inf" || name == "nan") return graph_.Number(DType::kF64, {name == "inf" ? INFINITY : NAN});
  CheckName(name);
  throw InputError(
      fmt::format("unknown name '{0}': define it first, or give it a value as {0}=FILE.npy or {0}=NUMBER", name));
}

void Scope::Define(const std::string& name, NodeId id) {
  CheckName(name);
  Count();
  if (tensors_.contains(name) || graph_.scalars.contains(name) || !defined_.emplace(name, id).second) {
    throw InputError(fmt::format("'{}' already has a value; take a new name", name));
  }
  unused_.push_back(name);
  graph_.Label(id, name);
}

void Scope::Count() {
  if (++operations_ <= Graph::kMaxSteps) return;
  throw InputError(fmt::format("a graph has at most {} operations and names in all", Graph::kMaxSteps));
}

NodeId Scope::Apply(std::string_view op, std::vector<NodeId> operands) {
  Count();
  return graph_.Apply(PublicOperator(op), std::move(operands));
}

NodeId Scope::Cast(std::string_view dtype, NodeId operand) {
  Count();
  return graph_.Cast(tools::ParseDType(dtype), operand);
}

void Scope::CheckTensorsAreUsed() const {
  const std::vector<bool> live = graph_.Live();
  for (const auto& [name, tensor] : tensors_) {
    bool used = false;
    for (size_t id = 0; id < live.size(); ++id)
      used |= live[id] && graph_.nodes()[id].is_input() && graph_.nodes()[id].name == name;
    if (!used) throw InputError(fmt::format("no output depends on the tensor '{}'", name));
  }
  for (const auto& [name, scalar] : graph_.scalars) {
    if (std::ranges::count(scalars_used_, name) == 0)
      throw InputError(fmt::format("nothing uses the scalar '{}'", name));
  }
}

}  // namespace aicsim::fuse
