// C++ text as tokens with matched brackets, and edits to it that keep every line where it was.
//
// Text that is not C++ gives odd tokens, and is left for the compiler to refuse. Only what would take long throws
// InputError: brackets nested too deep, and text whose tokens are looked at far more often than any program's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim::rewrite {

struct Token {
  enum class Kind { kWord, kNumber, kQuoted, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;
  int partner = -1;    // The bracket that matches this one.
  int enclosing = -1;  // The innermost bracket that is open here.

  bool is_word() const { return kind == Kind::kWord; }
  bool operator==(std::string_view other) const { return text == other; }
  bool In(std::initializer_list<std::string_view> texts) const;
};

// Whether the text is one identifier.
bool IsWord(std::string_view text);

// A whole preprocessor line.
struct Directive {
  std::string_view text;
  int next_token = 0;
};

class Tokens {
 public:
  static constexpr int kMaxNesting = 1024;  // The vendor's compiler stops at 256 of each kind.

  explicit Tokens(std::string_view text);

  int size() const { return static_cast<int>(tokens_.size()); }
  // Out of range, an empty token of kind kEnd.
  const Token& operator[](int index) const;
  const std::vector<Directive>& directives() const { return directives_; }

  // The index after this token or, if it opens brackets, after all of them.
  int After(int index) const;
  // The first of `texts` from `begin` on that is outside further brackets; else the bracket or end that stops the scan.
  int Find(int begin, std::initializer_list<std::string_view> texts) const;
  // The tokens from `begin` up to `end`, on one line.
  std::string Spell(int begin, int end) const;
  // What stands between the commas of the brackets that open at `open`.
  std::vector<std::string> Arguments(int open) const;

  void InsertBefore(int index, std::string_view text);
  void InsertAfter(int index, std::string_view text);
  void Replace(int index, std::string_view text);
  // Turns a piece of the text into spaces, but for its line breaks.
  void Blank(std::string_view piece);
  void Blank(int begin, int end);
  std::string Edited() const;

 private:
  void MatchBrackets();

  std::string_view text_;
  std::vector<Token> tokens_;
  std::vector<Directive> directives_;
  mutable int64_t looks_ = 0;
  std::string blanked_;
  std::map<size_t, std::string> insertions_;  // By offset.
};

}  // namespace aicsim::rewrite
