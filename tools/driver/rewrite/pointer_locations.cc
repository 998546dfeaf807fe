#include "tools/driver/rewrite/pointer_locations.h"

#include <algorithm>
#include <utility>

namespace aicsim::rewrite {
namespace {

constexpr int kMaxAliases = 16;

// The Te::Location that a qualifier names; empty for any other token.
std::string_view LocationOfWord(const Token& word) {
  constexpr std::pair<const char*, const char*> kLocations[] = {
      {"__ubuf__", "UB"}, {"__local_mem__", "UB"}, {"__cbuf__", "L1"},     {"__ca__", "L0A"},
      {"__cb__", "L0B"},  {"__cc__", "L0C"},       {"__fbuf__", "FIXBUF"}, {"__biasbuf__", "BIAS"}};
  const auto* found = std::ranges::find_if(kLocations, [&](const auto& row) { return word == row.first; });
  return found != std::end(kLocations) ? found->second : "";
}

// Of the type that is spelt from `begin` on.
std::string_view LocationOfType(const Tokens& t, int begin) {
  for (int i = begin; t[i].is_word() || t[i] == "::"; ++i) {
    if (const std::string_view location = LocationOfWord(t[i]); !location.empty()) return location;
  }
  return {};
}

// Where the type begins, if the name at `at` is being declared; else -1.
int TypeOfDeclarator(const Tokens& t, int at) {
  const bool is_parameter = t[t[at].enclosing] == "(";
  int last = at - 1;
  while (t[last].In({"*", "&", "const", "__restrict", "__restrict__"})) --last;
  if (!t[last].is_word() && t[last] != ">" && (is_parameter || t[last] != ",")) return -1;
  if (t[last].In({"return", "else", "do"})) return -1;
  int begin = last;
  for (int angles = 0; begin > t[at].enclosing; --begin) {
    angles += (t[begin] == ">") - (t[begin] == "<");
    if (t[begin].In({";", "}", ":"}) || (is_parameter && angles == 0 && t[begin] == ",")) break;
    if (t[begin].partner >= 0) begin = std::min(begin, t[begin].partner);
  }
  ++begin;
  while (t[begin].In({"alignas", "__attribute__"})) begin = t.After(begin + 1);
  return begin;
}

// The nearest declaration that the name at `use` can see; -1 if there is none.
int DeclarationOf(const Tokens& t, int use) {
  bool is_in_head = false;  // Of a block that holds the use, whose parameters it sees.
  for (int i = use - 1; i >= 0; --i) {
    if (t[i].In({"{", "}", ";"})) is_in_head = t[i] == "{";
    if (t[i].partner >= 0 && t[i].partner < i && !(is_in_head && t[i] == ")")) i = t[i].partner;
    if (t[i] == t[use].text && TypeOfDeclarator(t, i) >= 0) return i;
  }
  // A class may declare a member after its methods.
  for (int open = t[use].enclosing; open >= 0; open = t[open].enclosing) {
    if (t[open] != "{" || !t[open - 2].In({"class", "struct", "public"})) continue;
    for (int i = open + 1; i < t[open].partner; i = t.After(i)) {
      if (t[i] == t[use].text && TypeOfDeclarator(t, i) >= 0) return i;
    }
  }
  return -1;
}

// Of the expression that begins at `at` with a cast or a name.
std::string_view LocationOfPointer(const Tokens& t, int at) {
  for (int aliases = 0; aliases < kMaxAliases; ++aliases) {
    while (t[at].In({"(", "&", "this", "->"})) ++at;
    if (t[at].In({"reinterpret_cast", "static_cast", "const_cast"})) return LocationOfType(t, at + 2);
    if (const std::string_view cast = LocationOfType(t, at); !cast.empty()) return cast;
    if (!t[at].is_word() || !t[at + 1].In({")", "+", "-", "[", ";"})) break;
    const int name = DeclarationOf(t, at);
    if (name < 0) break;
    const int type = TypeOfDeclarator(t, name);
    if (t[type + (t[type] == "const" ? 1 : 0)] != "auto" || t[name + 1] != "=") return LocationOfType(t, type);
    at = name + 2;
  }
  return {};
}

}  // namespace

void StateLocation(Tokens& tokens, int at) {
  if (tokens[at + 1] != "(" || tokens[at - 1] == "auto") return;
  const std::string_view location = LocationOfPointer(tokens, at + 2);
  if (!location.empty()) tokens.InsertAfter(at, "<::AscendC::Te::Location::" + std::string(location) + ">");
}

}  // namespace aicsim::rewrite
