#include "tools/driver/tiling_definitions.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/driver/rewrite/tokens.h"

namespace aicsim::driver {
namespace {

using rewrite::Tokens;

constexpr int kMaxNesting = 64;

std::string FieldSource(const Tokens& t, int at) {
  const std::vector<std::string> words = t.Arguments(at + 1);
  const size_t count = t[at] == "TILING_DATA_FIELD_DEF_ARR" ? 3 : 2;
  if (words.size() != count) {
    throw InputError(fmt::format("{} takes {} arguments: {}", t[at].text, count, t.Spell(at, t.After(at + 1))));
  }
  if (count == 3) return fmt::format("  {} {}[{}];\n", words[0], words[2], words[1]);
  if (t[at] == "TILING_DATA_FIELD_DEF_STRUCT") {
    return fmt::format("  alignas(8) {} {};\n  uint64_t : 0;\n", words[0], words[1]);  // As tilingdata_base.h has it.
  }
  // Kernel tests may fill the struct as host code does.
  return fmt::format("  {0} {1};\n  void set_{1}({0} value_) {{ {1} = value_; }}\n", words[0], words[1]);
}

// The same for AddV2 and add_v2.
std::string Letters(const std::string& name) {
  std::string letters = Lowercase(name);
  std::erase(letters, '_');
  return letters;
}

}  // namespace

void TilingDefinitions::Read(const std::string& text) {
  const Tokens t(text);
  const auto constant = [&](std::string_view name, const std::string& value) {
    definitions_.emplace(name, Definition{false, fmt::format("constexpr auto {} = {};\n", name, value)});
  };
  for (const rewrite::Directive& directive : t.directives()) {
    const Tokens line(directive.text.substr(1));
    if (line[0] == "define" && line.size() > 2) constant(line[1].text, line.Spell(2, line.size()));
  }

  std::string name;
  std::string fields;
  for (int i = 0; i < t.size(); ++i) {
    if (t[i] == "BEGIN_TILING_DATA_DEF") {
      name = t[i + 2].text;
      fields.clear();
    } else if (t[i].text.starts_with("TILING_DATA_FIELD_DEF")) {
      fields += FieldSource(t, i);
    } else if (t[i] == "END_TILING_DATA_DEF" && !name.empty()) {
      if (name == "TCubeTiling") continue;  // Kernels have it from the API, and pass it to the Matmul class.
      definitions_.emplace(name, Definition{true, fmt::format("struct {} {{\n{}}};\n", name, fields)});
      lists_.push_back(name);
    } else if (t[i] == "REGISTER_TILING_DATA_CLASS") {
      registrations_.emplace_back(t[i + 2].text, t[i + 4].text);
    } else if (t[i].In({"const", "constexpr"})) {
      int equals = i;
      while (t[equals].is_word() || t[equals] == "::") ++equals;
      if (t[equals] == "=") constant(t[equals - 1].text, t.Spell(equals + 1, t.Find(equals, {";"})));
      i = equals - 1;
    }
  }
}

std::string TilingDefinitions::Default(std::optional<uint64_t> key, const std::vector<std::string>& hints) const {
  // A registration is for TYPE, for TYPE_KEY, or for a nested struct NAME as NAMEOp.
  std::vector<std::string> types;
  for (const auto& [op, name] : registrations_) {
    const size_t end = op.find_last_not_of("0123456789");
    if (op != name + "Op") types.push_back(end < op.size() - 1 && op[end] == '_' ? op.substr(0, end) : op);
  }
  std::string type = types.empty() ? "" : types[0];
  for (auto hint = hints.rbegin(); hint != hints.rend(); ++hint) {
    const auto same = std::ranges::find(types, Letters(*hint), Letters);
    if (same != types.end()) type = *same;
  }
  for (const std::string& op : {key ? fmt::format("{}_{}", type, *key) : type, type}) {
    const auto found = std::ranges::find(registrations_, op, &std::pair<std::string, std::string>::first);
    if (found != registrations_.end()) return found->second;
  }
  return lists_.empty() ? "" : lists_.back();
}

void TilingDefinitions::Emit(const std::string& name, Names& done, std::string& source, int depth) const {
  const auto found = definitions_.find(name);
  if (found == definitions_.end() || !done.insert(name).second) return;
  if (depth > kMaxNesting) throw InputError(fmt::format("tiling definitions nest more than {} deep", kMaxNesting));
  const Definition& definition = found->second;
  const Tokens t(definition.source);
  for (int i = 0; i < t.size(); ++i) {
    const bool is_field_name = definition.is_struct && t[i + 1].In({";", "["});
    if (t[i].is_word() && !is_field_name) Emit(std::string(t[i].text), done, source, depth + 1);
  }
  // The kernel may have constants of the same names, so only the structs leave the namespace.
  source += fmt::format("namespace aicsim::tiling_lists {{\n{}}}\n", definition.source);
  if (definition.is_struct) source += fmt::format("using aicsim::tiling_lists::{};\n", name);
}

std::string TilingDefinitions::Source(const Names& wanted, Names defined) const {
  std::string source;
  for (const std::string& name : lists_) {
    if (wanted.contains(name)) Emit(name, defined, source, 0);
  }
  return source;
}

std::string TilingDefinitions::Header(const std::vector<std::string>& hints) const {
  if (lists_.empty()) return "";
  // A test may include the lists too, and then finds the same structs under the host's names.
  return Source({lists_.begin(), lists_.end()}, {}) + fmt::format("REGISTER_TILING_DEFAULT({})\n", Default({}, hints)) +
         "#include <register/tilingdata_base.h>\n#undef BEGIN_TILING_DATA_DEF\n"
         "#define BEGIN_TILING_DATA_DEF(Name) using Name = ::Name; struct Name##Again {\n";
}

}  // namespace aicsim::driver
