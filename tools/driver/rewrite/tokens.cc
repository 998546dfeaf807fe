#include "tools/driver/rewrite/tokens.h"

#include <algorithm>

#include "isa/record/error.h"

namespace aicsim::rewrite {
namespace {

// Programs take about ten looks a token. A statement of thousands of keywords or launches would take their square.
constexpr int64_t kMaxLooksPerToken = 64;
constexpr int64_t kFreeLooks = int64_t{1} << 22;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordByte(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80) != 0;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  const char* position() const { return rest_.data(); }

  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  // Skips spaces and comments, up to the next token or the end of the logical line.
  void SkipSpace() {
    while (!done()) {
      if (Take("/*")) {
        SkipPast("*/");
      } else if (Take("//")) {
        while (!AtLineEnd()) SkipByte();
      } else if (std::string_view(" \t\r\f\v").find(rest_[0]) != std::string_view::npos) {
        rest_.remove_prefix(1);
      } else if (!TakeSplice()) {
        return;
      }
    }
  }

  bool AtLineEnd() const { return done() || rest_[0] == '\n'; }

  Token Next() {
    const char* start = position();
    const Token::Kind kind = SkipToken();
    return {kind, {start, position()}};
  }

 private:
  bool TakeSplice() { return Take("\\\n") || Take("\\\r\n"); }
  void SkipByte() {
    if (!TakeSplice()) rest_.remove_prefix(1);
  }
  void SkipPast(std::string_view end) {
    const size_t at = rest_.find(end);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  }
  std::string_view TakeWord() {
    const char* start = position();
    while (!done() && IsWordByte(rest_[0])) rest_.remove_prefix(1);
    return {start, position()};
  }

  Token::Kind SkipToken() {
    const char first = rest_[0];
    if (IsDigit(first)) {
      do {
        TakeWord();
      } while (Take(".") || Take("'"));
      return Token::Kind::kNumber;
    }
    if (IsWordByte(first)) {
      const Token word{Token::Kind::kWord, TakeWord()};
      if (!word.In({"R", "LR", "uR", "UR", "u8R"}) || !Take("\"")) return Token::Kind::kWord;
      SkipPast(")" + std::string(rest_.substr(0, 16).substr(0, rest_.substr(0, 17).find('('))) + "\"");
      return Token::Kind::kQuoted;
    }
    if (first == '"' || first == '\'') {
      rest_.remove_prefix(1);
      while (!AtLineEnd() && !Take({&first, 1})) {
        if (!Take("\\\\") && !Take("\\\"") && !Take("\\'")) SkipByte();
      }
      return Token::Kind::kQuoted;
    }
    // ">>" stays two tokens, since it may close two template argument lists.
    for (const char* symbol : {"::", "->", "<<", "<=", ">=", "==", "!=", "++", "--", "+=", "&&", "||"}) {
      if (first == symbol[0] && Take(symbol)) return Token::Kind::kSymbol;
    }
    rest_.remove_prefix(1);
    return Token::Kind::kSymbol;
  }

  std::string_view rest_;
};

}  // namespace

bool IsWord(std::string_view text) {
  return !text.empty() && !IsDigit(text[0]) && std::all_of(text.begin(), text.end(), IsWordByte);
}

bool Token::In(std::initializer_list<std::string_view> texts) const {
  return std::find(texts.begin(), texts.end(), text) != texts.end();
}

Tokens::Tokens(std::string_view text) : text_(text), blanked_(text) {
  for (Scanner scanner(text); !scanner.done(); scanner.Take("\n")) {
    scanner.SkipSpace();
    const char* start = scanner.position();
    const bool is_directive = scanner.Take("#");
    for (scanner.SkipSpace(); !scanner.AtLineEnd(); scanner.SkipSpace()) {
      const Token token = scanner.Next();
      if (!is_directive) tokens_.push_back(token);
    }
    if (is_directive) directives_.push_back({{start, scanner.position()}, size()});
  }
  MatchBrackets();
}

void Tokens::MatchBrackets() {
  int open = -1;
  int depth = 0;
  for (int i = 0; i < size(); ++i) {
    Token& token = tokens_[i];
    if (token.kind == Token::Kind::kSymbol && open >= 0 && token.In({")", "]", "}"})) {
      token.partner = open;
      tokens_[open].partner = i;
      open = tokens_[open].enclosing;
      --depth;
    }
    token.enclosing = open;
    if (token.kind != Token::Kind::kSymbol || !token.In({"(", "[", "{"})) continue;
    if (++depth > kMaxNesting)
      throw InputError("the source nests brackets over " + std::to_string(kMaxNesting) + " deep");
    open = i;
  }
}

const Token& Tokens::operator[](int index) const {
  static constexpr Token kEnd;
  if (++looks_ > kFreeLooks + kMaxLooksPerToken * size()) {
    throw InputError("the source repeats or nests a keyword or a launch hundreds of times within one statement");
  }
  return index >= 0 && index < size() ? tokens_[index] : kEnd;
}

int Tokens::After(int index) const { return std::max(index, (*this)[index].partner) + 1; }

int Tokens::Find(int begin, std::initializer_list<std::string_view> texts) const {
  int i = begin;
  while (i < size() && !(*this)[i].In(texts) && !(*this)[i].In({")", "]", "}"})) i = After(i);
  return i;
}

std::string Tokens::Spell(int begin, int end) const {
  std::string line;
  for (int i = begin; i < end; ++i) {
    if (i > begin && (*this)[i - 1].text.end() != (*this)[i].text.begin()) line += ' ';
    line += (*this)[i].text;
  }
  std::erase(line, '\n');
  return line;
}

std::vector<std::string> Tokens::Arguments(int open) const {
  std::vector<std::string> arguments;
  for (int i = open + 1; i < (*this)[open].partner; i = Find(i, {","}) + 1)
    arguments.push_back(Spell(i, Find(i, {","})));
  return arguments;
}

void Tokens::InsertBefore(int index, std::string_view text) {
  insertions_[tokens_.at(index).text.begin() - text_.begin()].append(text);
}

void Tokens::InsertAfter(int index, std::string_view text) {
  insertions_[tokens_.at(index).text.end() - text_.begin()].append(text);
}

void Tokens::Replace(int index, std::string_view text) {
  Blank(index, index + 1);
  InsertAfter(index, text);
}

void Tokens::Blank(std::string_view piece) {
  const auto begin = blanked_.begin() + (piece.begin() - text_.begin());
  std::replace_if(begin, begin + std::ssize(piece), [](char c) { return c != '\n'; }, ' ');
}

void Tokens::Blank(int begin, int end) {
  for (int i = begin; i < end; ++i) Blank(tokens_.at(i).text);
}

std::string Tokens::Edited() const {
  std::string result;
  size_t copied = 0;
  for (const auto& [offset, text] : insertions_) {
    result.append(blanked_, copied, offset - copied).append(text);
    copied = offset;
  }
  return result.append(blanked_, copied);
}

}  // namespace aicsim::rewrite
