#include "tools/fuse/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/fuse/numpy_calls.h"
#include "tools/fuse/numpy_rules.h"

namespace aicsim::fuse {
namespace {

struct Token {
  enum class Kind : uint8_t { kEnd, kName, kNumber, kSymbol };

  Kind kind = Kind::kEnd;
  std::string text;
  size_t at = 0;
  bool is_numpys = false;  // It came after "np.".
};

struct Infix {
  std::string_view symbol;
  const char* op;
  int precedence;
};

constexpr int kComparison = 1;
// Python's. Longer symbols come first.
constexpr Infix kInfixes[] = {{"==", "equal", kComparison},
                              {"!=", "not_equal", kComparison},
                              {"<=", "less_equal", kComparison},
                              {">=", "greater_equal", kComparison},
                              {"//", "floor_divide", 6},
                              {"<", "less", kComparison},
                              {">", "greater", kComparison},
                              {"|", "bitwise_or", 2},
                              {"^", "bitwise_xor", 3},
                              {"&", "bitwise_and", 4},
                              {"+", "add", 5},
                              {"-", "subtract", 5},
                              {"*", "multiply", 6},
                              {"/", "divide", 6}};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordPart(char c) { return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

class Parser {
 public:
  Parser(std::string_view text, const Tensors& tensors, const Scalars& scalars)
      : text_(text), tensors_(tensors), scope_(graph_, tensors, scalars) {}

  Graph Parse() {
    Advance();
    for (bool has_outputs = false; !has_outputs;) {
      while (Accept(";")) continue;
      if (next_.kind == Token::Kind::kEnd && !scope_.Unused().empty()) break;
      has_outputs = !Assignment();
      if (has_outputs) Outputs();
      if (next_.kind != Token::Kind::kEnd && next_.text != ";") Unexpected("an operator");
    }
    while (Accept(";")) continue;
    if (next_.kind != Token::Kind::kEnd) Fail(next_.at, "only the last statement may be a value without a name");
    if (graph_.outputs().empty()) {
      for (const std::string& name : scope_.Unused())
        At(defined_at_[name], [&] { graph_.AddOutput(name, scope_.Find(name)); });
    }
    if (graph_.outputs().empty()) Fail(0, "the expression has no output");
    scope_.CheckTensorsAreUsed();
    graph_.source = text_;
    return std::move(graph_);
  }

 private:
  // Tokens.

  char CharAt(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }

  void Advance() {
    const std::string_view blanks = open_brackets_ > 0 ? " \t\r\n" : " \t\r";
    const size_t at = std::min(text_.find_first_not_of(blanks, end_), text_.size());
    const std::string_view rest = text_.substr(at);
    Token::Kind kind = rest.empty() ? Token::Kind::kEnd : Token::Kind::kSymbol;
    end_ = at;
    if (IsDigit(CharAt(at)) || (CharAt(at) == '.' && IsDigit(CharAt(at + 1)))) {
      kind = Token::Kind::kNumber;
      const auto is_sign = [&] {
        return (CharAt(end_) == '-' || CharAt(end_) == '+') && (CharAt(end_ - 1) | 0x20) == 'e';
      };
      while (IsWordPart(CharAt(end_)) || CharAt(end_) == '.' || is_sign()) ++end_;
    } else if (rest.starts_with("np.") || rest.starts_with("numpy.")) {
      end_ += rest.find('.') + 1;
      if (!IsWordPart(CharAt(end_)) || IsDigit(CharAt(end_)) || rest.substr(end_ - at).starts_with("np") ||
          rest.substr(end_ - at).starts_with("numpy"))
        Fail(end_, "expected a name");
      Advance();
      next_.is_numpys = true;
      return;
    } else if (IsWordPart(CharAt(at))) {
      kind = Token::Kind::kName;
      while (IsWordPart(CharAt(end_))) ++end_;
    } else if (rest.starts_with("**") || rest.starts_with("...")) {
      end_ += rest[0] == '*' ? 2 : 3;
    } else if (rest.starts_with('@')) {
      Fail(at, "@ cannot be fused: it is work for the cube core; for a small product, write sum(a * b, axis)");
    } else if (!rest.empty()) {
      const auto infix = std::ranges::find_if(kInfixes, [&](const Infix& i) { return rest.starts_with(i.symbol); });
      if (infix == std::end(kInfixes) && std::string_view("()[]:~,=;.'\"\n").find(rest[0]) == std::string_view::npos) {
        Fail(at, "this character has no meaning in an expression");
      }
      end_ += infix == std::end(kInfixes) ? 1 : infix->symbol.size();
      open_brackets_ += rest[0] == '(' || rest[0] == '[' ? 1 : rest[0] == ')' || rest[0] == ']' ? -1 : 0;
    }
    next_ = {kind, CharAt(at) == '\n' ? ";" : std::string(text_.substr(at, end_ - at)), at};
  }

  Token Take() {
    Token token = next_;
    Advance();
    return token;
  }
  bool Accept(std::string_view symbol) { return next_.text == symbol && (Advance(), true); }
  void Expect(std::string_view symbol) {
    if (!Accept(symbol)) Unexpected(fmt::format("'{}'", symbol));
  }

  // Errors.

  [[noreturn]] void Fail(size_t at, std::string_view message) const { throw InputError(Pointing(text_, at, message)); }
  [[noreturn]] void Unexpected(std::string_view wanted) const {
    Fail(next_.at, fmt::format("expected {}, not {}", wanted,
                               next_.kind == Token::Kind::kEnd ? "the end" : fmt::format("'{:.20}'", next_.text)));
  }

  // Takes a step on the graph, and points its error at a column.
  template <class Step>
  auto At(size_t at, Step step) -> decltype(step()) {
    try {
      graph_.at = at;
      return step();
    } catch (const InputError& error) {
      Fail(at, error.what());
    }
  }

  NodeId Apply(size_t at, const Operator& op, const std::vector<NodeId>& operands) {
    return At(at, [&] {
      scope_.Count();
      return ApplyAsNumpy(graph_, op, operands);
    });
  }

  NodeId NodeOf(const Value& value) {
    return At(value.at, [&] { return value.Node(); });
  }

  // Grammar.

  // Whether names and an = come next.
  bool AtAssignment() const {
    if (next_.kind != Token::Kind::kName || next_.is_numpys) return false;
    size_t after = end_;
    while (IsWordPart(CharAt(after)) || CharAt(after) == ' ' || CharAt(after) == '\t' ||
           (open_brackets_ == 0 && CharAt(after) == ','))
      ++after;
    return CharAt(after) == '=' && CharAt(after + 1) != '=';
  }

  bool Assignment() {
    if (!AtAssignment()) return false;
    std::vector<Token> names = {Take()};
    while (Accept(",")) names.push_back(Take());
    Expect("=");
    Value value = Expression();
    if (next_.text == ",") value = Value::List(value.at, {value});
    while (Accept(",")) value.items.push_back(Expression());
    if (names.size() == 1 && value.is_list) {
      At(names[0].at, [&] { CheckName(names[0].text); });
      if (!lists_.emplace(names[0].text, value).second || defined_at_.contains(names[0].text) ||
          tensors_.contains(names[0].text))
        Fail(names[0].at, fmt::format("'{}' already has a value; take a new name", names[0].text));
      return true;
    }
    const std::vector<Value> values = value.is_list ? value.items : std::vector{value};
    if (values.size() != names.size()) {
      Fail(value.at,
           fmt::format("{} cannot take {}", Counted(std::ssize(names), "name"), Counted(std::ssize(values), "value")));
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const NodeId node = NodeOf(values[i]);
      if (lists_.contains(names[i].text)) Fail(names[i].at, "this name already has a value; take a new one");
      At(names[i].at, [&] { scope_.Define(names[i].text, node); });
      defined_at_[names[i].text] = names[i].at;
    }
    return true;
  }

  void Outputs() {
    do {
      const Value value = Expression();
      for (const Value& output : value.is_list ? value.items : std::vector{value}) {
        const size_t count = graph_.outputs().size();
        const std::string name = defined_at_.contains(output.name) ? output.name
                                 : count == 0                      ? "out"
                                                                   : fmt::format("out{}", count + 1);
        At(output.at, [&] { graph_.AddOutput(name, output.Node()); });
      }
    } while (Accept(","));
  }

  Value Expression(int precedence = kComparison) {
    Value left = Prefixed();
    for (bool compared = false;;) {
      const auto infix = std::ranges::find(kInfixes, next_.text, &Infix::symbol);
      if (infix == std::end(kInfixes) || infix->precedence < precedence) return left;
      const size_t at = Take().at;
      if (infix->precedence == kComparison && std::exchange(compared, true)) {
        Fail(at, "comparisons do not chain, and & binds tighter than they do: write (a < b) & (b < c)");
      }
      const Value right = Expression(infix->precedence + 1);
      left = {left.at, Apply(at, OperatorNamed(infix->op), {NodeOf(left), NodeOf(right)})};
    }
  }

  Value Prefixed() {
    if (++depth_ > kMaxNesting) Fail(next_.at, fmt::format("an expression nests at most {} deep", kMaxNesting));
    const size_t at = next_.at;
    const char* op = Accept("-") ? "negative" : Accept("~") ? "invert" : nullptr;
    Value value = op != nullptr || Accept("+") ? Prefixed() : Suffixed();
    if (op != nullptr) value = {at, Apply(at, OperatorNamed(op), {NodeOf(value)})};
    if (const size_t power = next_.at; Accept("**")) {
      const Value exponent = Prefixed();
      value = {at, Apply(power, OperatorNamed("power"), {NodeOf(value), NodeOf(exponent)})};
    }
    --depth_;
    return value;
  }

  Value Suffixed() {
    for (Value value = Primary();;) {
      const size_t at = next_.at;
      if (Accept("[")) {
        const std::vector<Subscript> subscripts = Subscripts();
        value = At(at, [&] { return Subscripted(graph_, value, subscripts); });
      } else if (Accept(".")) {
        if (next_.kind != Token::Kind::kName) Unexpected("a method");
        const Token name = Take();
        value = Accept("(") ? Call(name, {value}) : At(name.at, [&] { return Attribute(graph_, value, name.text); });
      } else {
        return value;
      }
      At(at, [&] { scope_.Count(); });
    }
  }

  std::vector<Subscript> Subscripts() {
    const auto bound = [&]() -> std::optional<NodeId> {
      if (next_.text == ":" || next_.text == "," || next_.text == "]") return std::nullopt;
      const Value value = Expression();
      return value.word == "None" ? std::nullopt : std::optional(NodeOf(value));
    };
    std::vector<Subscript> subscripts;
    do {
      Subscript& subscript = subscripts.emplace_back();
      if (Accept("...")) {
        subscript.kind = Subscript::Kind::kEllipsis;
        continue;
      }
      if (next_.text == "," || next_.text == "]") Unexpected("an index or a slice");
      subscript.start = bound();
      if (!Accept(":")) {
        subscript.kind = subscript.start ? Subscript::Kind::kElement : Subscript::Kind::kNewAxis;
        continue;
      }
      subscript.stop = bound();
      if (Accept(":")) subscript.step = bound();
    } while (Accept(",") && next_.text != "]");
    Expect("]");
    return subscripts;
  }

  // The rest of a call, after its opening bracket.
  Value Call(const Token& name, std::vector<Value> arguments) {
    At(name.at, [&] { CheckFunction(name.text); });
    while (!Accept(")")) {
      const std::string keyword = AtAssignment() ? Take().text : "";
      if (!keyword.empty()) Expect("=");
      if (keyword.empty() && !arguments.empty() && !arguments.back().keyword.empty())
        Unexpected("a keyword, as the argument before has");
      arguments.push_back(Expression());
      arguments.back().keyword = keyword;
      if (next_.text != ")" && !Accept(",")) Unexpected("')'");
    }
    return At(name.at, [&] {
      scope_.Count();
      return CallAsNumpy(graph_, name.text, arguments);
    });
  }

  Value Primary() {
    const size_t at = next_.at;
    if (next_.text == "(" || next_.text == "[") {
      const std::string closing = Take().text == "(" ? ")" : "]";
      Value list = Value::List(at, {});
      while (!Accept(closing)) {
        list.items.push_back(Expression());
        if (closing == ")" && list.items.size() == 1 && Accept(")"))
          return {list.items[0].at, list.items[0].node, list.items[0].is_list, list.items[0].items, list.items[0].word};
        if (next_.text != closing && !Accept(",")) Unexpected(fmt::format("'{}'", closing));
      }
      return list;
    }
    if (next_.text == "'" || next_.text == "\"") {
      const std::string quote = Take().text;
      if (next_.kind != Token::Kind::kName) Unexpected("a dtype or another word");
      const std::string word = Take().text;
      Expect(quote);
      return {.at = at, .word = word};
    }
    if (next_.kind == Token::Kind::kNumber) return {at, Number(Take())};
    if (next_.kind != Token::Kind::kName) Unexpected("a name, a number or '('");
    const Token name = Take();
    if (Accept("(")) return Call(name, {});
    const bool is_known = !name.is_numpys && (defined_at_.contains(name.text) || tensors_.contains(name.text) ||
                                              graph_.scalars.contains(name.text));
    if (!is_known && IsWord(name.text)) return {.at = at, .word = name.text == "newaxis" ? "None" : name.text};
    if (!name.is_numpys && lists_.contains(name.text)) return lists_.at(name.text);
    return {.at = at,
            .node = At(at, [&] { return name.is_numpys ? NumpyConstant(graph_, name.text) : scope_.Find(name.text); }),
            .name = is_known ? name.text : ""};
  }

  NodeId Number(const Token& token) {
    if (const auto integer = ParseNumber<int64_t>(token.text)) return graph_.Number(DType::kS64, {.integer = *integer});
    if (const auto real = ParseNumber<double>(token.text)) return graph_.Number(DType::kF64, {*real});
    Fail(token.at, fmt::format("'{:.40}' is not a number that float64 holds", token.text));
  }

  const std::string_view text_;
  const Tensors& tensors_;
  Graph graph_;
  Scope scope_;
  Token next_;
  size_t end_ = 0;  // Of `next_`.
  int open_brackets_ = 0;
  int depth_ = 0;
  std::map<std::string, size_t> defined_at_;
  std::map<std::string, Value> lists_;
};

}  // namespace

Graph ParseExpression(std::string_view text, const Tensors& tensors, const Scalars& scalars) {
  if (text.size() > kMaxExpressionBytes) {
    throw InputError(fmt::format("an expression has at most {} bytes", Grouped(kMaxExpressionBytes)));
  }
  return Parser(text, tensors, scalars).Parse();
}

}  // namespace aicsim::fuse
