#include "tools/operator/kernel_source.h"

#include <fmt/core.h>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/rewrite/tokens.h"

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

}  // namespace

const char* const KernelSource::kMarkers =
    "#undef __global__\n#define __global__ __aicsim_entry\n#undef ASCENDC_TPL_ARGS_DECL\n";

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
    } else if (t[t[i].enclosing - 1] == "ASCENDC_TPL_ARGS_DECL" && t[i + 1] == "(") {
      source.key_fields.push_back({std::string(t[i].text), t.Arguments(i + 1)});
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
  throw InputError("choose a kernel with --entry: the file has " + Join(names));
}

std::string KernelSource::TemplateArguments(uint64_t key) const {
  std::vector<std::string> arguments;
  std::string shift = "0";
  for (const auto& [macro, words] : key_fields) {
    const bool is_uint = macro == "ASCENDC_TPL_UINT_DECL" && words.size() > 3;
    const std::string width = is_uint ? words[1] : macro == "ASCENDC_TPL_BOOL_DECL" ? "1" : "8";
    std::string value = fmt::format("::aicsim::sim::KeyBits({}U, {}, {})", key, shift, width);
    if (is_uint) {
      value = fmt::format("::aicsim::sim::DeclaredValue({}, {}, {{{}}})", value, words[2],
                          Join({words.begin() + 3, words.end()}));
    }
    arguments.push_back(macro == "ASCENDC_TPL_DATATYPE_DECL" ? "TypeFromId<" + value + ">::type" : value);
    shift += " + (" + width + ")";
  }
  return Join(arguments);
}

}  // namespace aicsim::launch
