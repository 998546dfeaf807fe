#include "tools/operator/kernel_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/driver/rewrite/tokens.h"

namespace aicsim::launch {
namespace {

using rewrite::Tokens;

// The head of the template whose declaration holds the token at `at`.
std::string TemplateParametersAt(const Tokens& t, int at) {
  int begin = at;
  while (!t[begin].In({"template", ";", "{", "}", ""})) --begin;
  if (t[begin] != "template") return "";
  while (at > begin && t[at] != ">") --at;
  return t.Spell(begin + 2, at);
}

// Gives an entry with no name if the keyword at `at` begins no definition.
Entry EntryAt(const Tokens& t, int at) {
  const int body = t.Find(at, {"{", ";"});
  int close = body - 1;
  while (close > at && t[close] != ")") --close;
  const int open = t[close].partner;
  if (t[body] != "{" || open <= at) return {};

  Entry entry{std::string(t[open - 1].text), TemplateParametersAt(t, at)};
  for (int begin = open + 1; begin < close; begin = t.Find(begin, {","}) + 1) {
    const int name = t.Find(begin, {",", "=", "[", "__attribute__"}) - 1;
    if (t[name] != "void") entry.parameters.emplace_back(t[name].text);
  }
  for (int brace = t[at].enclosing; brace >= 0; brace = t[brace].enclosing) {
    const std::string scope = t[brace - 1] == "namespace" || !t[brace - 1].is_word() ? "" : t.Spell(brace - 1, brace);
    if (!scope.empty()) entry.name.insert(0, scope + "::");
  }
  return entry;
}

// The value of the tokens from `begin` to `end`, if they are a number or a constant that is defined as one.
std::optional<uint64_t> ConstantAt(const Tokens& t, int begin, int end) {
  while (t[begin] == "(" && t[begin].partner == end - 1) ++begin, --end;
  if (end != begin + 1) return std::nullopt;
  if (!t[begin].is_word()) {
    std::string digits(t[begin].text);
    std::erase(digits, '\'');
    char* suffix = nullptr;
    const uint64_t value = std::strtoull(digits.c_str(), &suffix, 0);
    return std::strspn(suffix, "uUlL") == std::strlen(suffix) ? std::optional(value) : std::nullopt;
  }
  for (int at = begin - 1; at >= 0; --at) {
    if (t[at].text == t[begin].text && t[at + 1] == "=") {
      return t[at + 2].is_word() || t[at + 2] == "(" ? std::nullopt : ConstantAt(t, at + 2, t.Find(at, {";", ","}));
    }
  }
  return std::nullopt;
}

// C++ for whether `value` is among those of a line of ASCENDC_TPL_ARGS_DECL or ASCENDC_TPL_ARGS_SEL.
std::string IsAmong(const std::string& value, const KeyField& field) {
  const std::vector<std::string>& words = field.arguments;
  const size_t first = field.macro == "ASCENDC_TPL_UINT_DECL" ? 3 : field.macro == "ASCENDC_TPL_UINT_SEL" ? 2 : 1;
  if (words.size() <= first) return "true";
  return fmt::format("::aicsim::sim::IsAmong({}, {}, {{{}}})", value, first == 1 ? "1" : words[first - 1],
                     Join({words.begin() + static_cast<int64_t>(first), words.end()}));
}

// C++ for the number that a key gives each declared argument, and then for its bits that are left over.
std::vector<std::string> Decoded(const std::vector<KeyField>& fields, uint64_t key) {
  std::vector<std::string> values;
  std::string shift = "0";
  for (const auto& [macro, words] : fields) {
    const bool is_uint = macro == "ASCENDC_TPL_UINT_DECL" && words.size() > 3;
    const std::string width = is_uint ? words[1] : macro == "ASCENDC_TPL_BOOL_DECL" ? "1" : "8";
    values.push_back(fmt::format("::aicsim::sim::KeyBits({}U, {}, {})", key, shift, width));
    if (is_uint) {
      values.back() = fmt::format("::aicsim::sim::DeclaredValue({}, {}, {{{}}})", values.back(), words[2],
                                  Join({words.begin() + 3, words.end()}));
    }
    shift += " + (" + width + ")";
  }
  values.push_back(fmt::format("::aicsim::sim::KeyBits({}U, {}, 64)", key, shift));
  return values;
}

std::string IsSelected(const std::vector<KeyField>& selection, const std::vector<KeyField>& fields, uint64_t key) {
  const std::vector<std::string> values = Decoded(fields, key);
  std::string test = "(true";
  for (const KeyField& line : selection) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (line.arguments[0] == fields[i].arguments[0]) test += " && " + IsAmong(values[i], line);
    }
  }
  return test + ")";
}

}  // namespace

const char* const KernelSource::kMarkers =
    "#undef __global__\n#define __global__ __aicsim_entry\n#undef ASCENDC_TPL_ARGS_DECL\n"
    "#undef ASCENDC_TPL_SEL\n#undef ASCENDC_TPL_ARGS_SEL\n"

    "#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key) + __aicsim_key)\n";

KernelSource KernelSource::Read(const std::string& preprocessed) {
  const Tokens t(preprocessed);
  KernelSource source;
  for (const rewrite::Directive& directive : t.directives()) {
    const std::vector<std::string> parts = Split(directive.text, '"');
    if (directive.text.starts_with("# 1 ") && parts.size() == 3) source.files.insert(parts[1]);
  }
  for (int i = 0; i < t.size(); ++i) {
    if (!t[i].is_word()) continue;
    source.words.emplace(t[i].text);
    if (t[i] == "__aicsim_entry") {
      if (Entry entry = EntryAt(t, i); !entry.name.empty()) source.entries.push_back(std::move(entry));
    } else if (t[i].In({"struct", "class", "using"}) && t[i + 2].In({"{", ":", "="})) {
      source.structs.emplace(t[i + 1].text);
    } else if (t[i] == "ASCENDC_TPL_ARGS_DECL") {
      source.key_fields.clear();
    } else if (t[i] == "ASCENDC_TPL_SEL") {
      source.selections.clear();
    } else if (t[i] == "ASCENDC_TPL_ARGS_SEL") {
      source.selections.emplace_back();
    } else if (t[i] == "__aicsim_key") {
      const std::optional<uint64_t> key = t[i - 2] == ")" ? ConstantAt(t, t[i - 2].partner, i - 1) : std::nullopt;
      if (key) source.tested_keys.insert(*key);
      source.tests_computed_keys |= !key;
    } else if (t[i].text.starts_with("ASCENDC_TPL_") && t[i + 1] == "(" && t[i + 2] != ")") {
      const KeyField field{std::string(t[i].text), t.Arguments(i + 1)};
      const rewrite::Token& list = t[t[i].enclosing - 1];
      if (field.arguments.empty()) continue;
      if (list == "ASCENDC_TPL_ARGS_DECL") source.key_fields.push_back(field);
      if (list == "ASCENDC_TPL_ARGS_SEL" && !source.selections.empty()) source.selections.back().push_back(field);
    }
  }
  return source;
}

const Entry& KernelSource::Choose(const std::string& name, const std::string& operator_name) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    if (name.empty() && entries.size() == 1) return entry;
    if (("::" + entry.name).ends_with("::" + (name.empty() ? operator_name : name))) return entry;
    names.push_back(entry.name);
  }
  if (names.empty()) throw InputError("the file defines no __global__ function");
  if (name == operator_name && names.size() == 1) return entries[0];
  throw InputError("choose a kernel with --entry: the file has " + Join(names));
}

std::string KernelSource::TemplateArguments(uint64_t key, const Entry& entry) const {
  const std::vector<std::string> parameters = Split(entry.template_parameters, ',');
  std::vector<std::string> arguments = Decoded(key_fields, key);
  arguments.pop_back();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::vector<std::string> words = aicsim::Words(i < parameters.size() ? parameters[i] : "");
    if (!words.empty() && (words[0] == "class" || words[0] == "typename"))
      arguments[i] = "TypeFromId<" + arguments[i] + ">::type";
  }
  return Join(arguments);
}

std::string KernelSource::HasInstance(uint64_t key) const {
  const std::vector<std::string> values = Decoded(key_fields, key);
  std::string test = values.back() + " == 0";
  for (size_t i = 0; i < key_fields.size(); ++i) {
    const std::string& macro = key_fields[i].macro;
    if (macro == "ASCENDC_TPL_UINT_DECL") test += " && " + IsAmong(values[i], key_fields[i]);
    if (macro == "ASCENDC_TPL_DATATYPE_DECL") test += " && !std::is_void_v<TypeFromId<" + values[i] + ">::type>";
  }
  std::vector<std::string> choices;
  for (const std::vector<KeyField>& selection : selections) choices.push_back(IsSelected(selection, key_fields, key));
  return choices.empty() ? test : test + " && (" + Join(choices, " || ") + ")";
}

std::string KernelSource::StatesType(uint64_t key) const {
  std::string statements;
  bool may_have_cube = false;
  const auto state = [&](const std::string& condition, const std::string& type) {
    may_have_cube |= type.find("AIV") == std::string::npos && type != "0" && type != "4";
    std::string choice;
    for (const char* name : {"AIC_ONLY", "MIX_AIC_1_0", "MIX_AIC_1_1", "MIX_AIC_1_2"})
      choice += fmt::format("({0}) == ASCENDC_TPL_{1} ? KERNEL_TYPE_{1} : ", type, name);
    statements += fmt::format("if ({}) aicsim::isa::StateGroup(aicsim::isa::GroupOf({}KERNEL_TYPE_AIV_ONLY));",
                              condition, choice);
  };
  for (size_t i = 0; i < key_fields.size(); ++i) {
    if (key_fields[i].macro == "ASCENDC_TPL_KERNEL_TYPE_DECL") state("true", Decoded(key_fields, key)[i]);
  }
  for (const std::vector<KeyField>& selection : selections) {
    const auto line = std::ranges::find(selection, "ASCENDC_TPL_KERNEL_TYPE_SEL", &KeyField::macro);
    if (line != selection.end()) state(IsSelected(selection, key_fields, key), line->arguments[0]);
  }
  return may_have_cube ? statements : "";
}

std::string KernelSource::SelectedStruct(uint64_t key) const {
  std::string type;
  for (const std::vector<KeyField>& selection : selections) {
    const auto line = std::ranges::find(selection, "ASCENDC_TPL_TILING_STRUCT_SEL", &KeyField::macro);
    if (line == selection.end()) continue;
    const std::string named = Join(line->arguments);
    type = type.empty()
               ? named
               : fmt::format("std::conditional_t<{}, {}, {}>", IsSelected(selection, key_fields, key), named, type);
  }
  return type;
}

}  // namespace aicsim::launch
