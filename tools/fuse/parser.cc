#include "tools/fuse/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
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
bool IsDTypeName(std::string_view name) {
  return std::ranges::any_of(isa::kDTypes, [&](const isa::DTypeInfo& info) { return name == info.name; });
}

class Parser {
 public:
  Parser(std::string_view text, const Tensors& tensors) : text_(text), scope_(graph_, tensors) {}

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
    } else if (rest.starts_with("**")) {
      Fail(at, "there is no ** operator; multiply, or use exp and log");
    } else if (!rest.empty()) {
      const auto infix = std::ranges::find_if(kInfixes, [&](const Infix& i) { return rest.starts_with(i.symbol); });
      if (infix == std::end(kInfixes) && std::string_view("()~,=;.'\"\n").find(rest[0]) == std::string_view::npos) {
        Fail(at, "this character has no meaning in an expression");
      }
      end_ += infix == std::end(kInfixes) ? 1 : infix->symbol.size();
      open_brackets_ += rest[0] == '(' ? 1 : rest[0] == ')' ? -1 : 0;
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

  [[noreturn]] void Fail(size_t at, std::string_view message) const {
    constexpr size_t kContext = 60;
    const size_t line_start = at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
    const size_t first = std::max(line_start, at - std::min(at, kContext));
    std::string shown(text_.substr(first, std::min(text_.find('\n', at), at + kContext) - first));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, ' ');
    const auto line = std::count(text_.begin(), text_.begin() + at, '\n') + 1;
    throw InputError(fmt::format("{}column {}: {}\n  {}\n  {:>{}}", line > 1 ? fmt::format("line {}, ", line) : "",
                                 at - line_start + 1, message, shown, '^', at - first + 1));
  }
  [[noreturn]] void Unexpected(std::string_view wanted) const {
    Fail(next_.at, fmt::format("expected {}, not {}", wanted,
                               next_.kind == Token::Kind::kEnd ? "the end" : fmt::format("'{:.20}'", next_.text)));
  }

  // Takes a step on the graph, and points its error at a column.
  template <class Step>
  auto At(size_t at, Step step) -> decltype(step()) {
    try {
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

  // Grammar.

  bool Assignment() {
    const size_t after = text_.find_first_not_of(" \t", end_);
    if (next_.kind != Token::Kind::kName || next_.is_numpys || CharAt(after) != '=' || CharAt(after + 1) == '=')
      return false;
    const Token name = Take();
    Expect("=");
    const NodeId value = Expression();
    At(name.at, [&] { scope_.Define(name.text, value); });
    defined_at_[name.text] = name.at;
    return true;
  }

  void Outputs() {
    do {
      const Token first = next_;
      const NodeId value = Expression();
      const std::string_view spelling = text_.substr(first.at, next_.at - first.at);
      const bool is_name = !first.is_numpys && defined_at_.contains(first.text) &&
                           spelling.find_last_not_of(" \t\r") + 1 == first.text.size();
      const size_t count = graph_.outputs().size();
      std::string name = is_name ? first.text : count == 0 ? "out" : fmt::format("out{}", count + 1);
      At(first.at, [&] { graph_.AddOutput(name, value); });
    } while (Accept(","));
  }

  NodeId Expression(int precedence = kComparison) {
    NodeId left = Prefixed();
    for (bool compared = false;;) {
      const auto infix = std::ranges::find(kInfixes, next_.text, &Infix::symbol);
      if (infix == std::end(kInfixes) || infix->precedence < precedence) return left;
      const size_t at = Take().at;
      if (infix->precedence == kComparison && std::exchange(compared, true)) {
        Fail(at, "comparisons do not chain, and & binds tighter than they do: write (a < b) & (b < c)");
      }
      const NodeId right = Expression(infix->precedence + 1);
      left = Apply(at, OperatorNamed(infix->op), {left, right});
    }
  }

  NodeId Prefixed() {
    if (++depth_ > kMaxNesting) Fail(next_.at, fmt::format("an expression nests at most {} deep", kMaxNesting));
    const size_t at = next_.at;
    const char* op = Accept("-") ? "negative" : Accept("~") ? "invert" : nullptr;
    NodeId value = op != nullptr || Accept("+") ? Prefixed() : Primary();
    if (op != nullptr) value = Apply(at, OperatorNamed(op), {value});
    while (Accept(".")) {
      Expect("astype");
      Expect("(");
      value = CastTo(value);
    }
    --depth_;
    return value;
  }

  // A dtype, perhaps in quotes, and the closing bracket.
  NodeId CastTo(NodeId value) {
    const std::string quote = next_.text == "'" || next_.text == "\"" ? Take().text : "";
    if (next_.kind != Token::Kind::kName) Unexpected("a dtype");
    const Token dtype = Take();
    if (!quote.empty()) Expect(quote);
    Expect(")");
    return At(dtype.at, [&] { return scope_.Cast(dtype.text, value); });
  }

  NodeId Primary() {
    if (Accept("(")) {
      const NodeId value = Expression();
      Expect(")");
      return value;
    }
    if (next_.kind == Token::Kind::kNumber) return Number(Take());
    if (next_.kind != Token::Kind::kName) Unexpected("a name, a number or '('");
    const Token name = Take();
    if (!Accept("(")) {
      return At(name.at, [&] { return name.is_numpys ? NumpyConstant(graph_, name.text) : scope_.Find(name.text); });
    }
    if (IsDTypeName(name.text)) {
      const NodeId value = Expression();
      Expect(")");
      return At(name.at, [&] { return scope_.Cast(name.text, value); });
    }

    const Operator& op = *At(name.at, [&] { return &NumpyFunction(name.text); });
    std::vector<NodeId> operands = {Expression()};
    if (name.text == "cast" && Accept(",")) return CastTo(operands[0]);
    while (Accept(",")) operands.push_back(Expression());
    Expect(")");
    return Apply(name.at, op, operands);
  }

  NodeId Number(const Token& token) {
    if (const auto integer = ParseNumber<int64_t>(token.text)) return graph_.Number(DType::kS64, {.integer = *integer});
    if (const auto real = ParseNumber<double>(token.text)) return graph_.Number(DType::kF64, {*real});
    Fail(token.at, fmt::format("'{:.40}' is not a number that float64 holds", token.text));
  }

  const std::string_view text_;
  Graph graph_;
  Scope scope_;
  Token next_;
  size_t end_ = 0;  // Of `next_`.
  int open_brackets_ = 0;
  int depth_ = 0;
  std::map<std::string, size_t> defined_at_;
};

}  // namespace

Graph ParseExpression(std::string_view text, const Tensors& tensors) {
  if (text.size() > kMaxExpressionBytes) {
    throw InputError(fmt::format("an expression has at most {} bytes", Grouped(kMaxExpressionBytes)));
  }
  return Parser(text, tensors).Parse();
}

}  // namespace aicsim::fuse
