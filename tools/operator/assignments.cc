#include "tools/operator/assignments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/calls/own_command.h"
#include "tools/operator/operator.h"
#include "tools/operator/tiling_values.h"

namespace aicsim::launch {
namespace {

// How a kernel's sources use names, as far as their text shows before it is preprocessed.
struct NameUses {
  explicit NameUses(const std::filesystem::path& target) {
    namespace fs = std::filesystem;
    std::error_code absent;
    const auto read = [&](const fs::path& file) {
      if (file == target || std::ranges::count(Words(".h .hpp .cpp .asc"), file.extension().string()) > 0) {
        Read(ReadFile(file), file == target);
      }
    };
    if (fs::is_directory(target, absent)) {
      std::ranges::for_each(fs::recursive_directory_iterator(target / "op_kernel", absent), read);
    } else {
      read(target);
    }
  }

  void Read(const std::string& text, bool has_entry) {
    const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    bool in_signature = false;
    for (const std::string& whole : Split(text, '\n')) {
      const std::string line = whole.substr(0, whole.find("//"));
      for (auto at = line.begin(); (at = std::find_if(at, line.end(), is_part)) != line.end();) {
        const std::string_view before = Trimmed({line.begin(), at});
        const auto end = std::find_if_not(at, line.end(), is_part);
        const std::string word(std::exchange(at, end), end);
        const std::string_view after = Trimmed({end, line.end()});
        in_signature =
            (in_signature && before.find('{') == std::string_view::npos) || (has_entry && word == "__global__");
        if (before.starts_with('#') && (Words(before.substr(1)).size() == 1 || before.starts_with("#if")))
          macros.insert(word);
        if (before.ends_with('.') || before.ends_with("->")) members.insert(word);
        if (in_signature && (after.starts_with(',') || after.starts_with(')'))) parameters.insert(word);
      }
      in_signature = in_signature && line.find_first_of("{;") == std::string::npos;
    }
  }

  std::set<std::string> macros;
  std::set<std::string> members;
  std::set<std::string> parameters;
};

void Replace(std::vector<std::string>& assignments, const std::string& name, const std::string& text) {
  std::erase_if(assignments, [&](const std::string& other) { return other.starts_with(name + "="); });
  assignments.push_back(text);
}

}  // namespace

void Assign(const std::vector<std::string>& assignments, Request& request, const sim::Settings& settings) {
  if (assignments.empty()) return;
  NameUses uses(request.file);
  std::set<std::string> attributes;
  const bool is_folder = std::filesystem::is_directory(request.file);
  if (is_folder) {
    const Operator op(request, settings);
    for (const auto& attribute : op.signature().attributes) attributes.insert(attribute.name);
    for (const auto& input : op.signature().inputs) uses.parameters.insert(input.name);
  }
  const TilingValues tiling(request.tiling);
  std::vector<std::string> fields;
  for (size_t i = 0; i + 2 < tiling.words.size(); i += 3)
    fields.push_back(tiling.words[i + 1] + "=" + tiling.words[i + 2]);

  std::vector<std::string> options;
  bool changes_tiling = false;
  for (const std::string& text : assignments) {
    const std::string name = Split(text, '=')[0];
    if (name == text) throw InputError(fmt::format("--with takes NAME=VALUE, not '{}'", text));
    const std::string value = text.substr(name.size() + 1);
    const auto is_among = [&](const std::vector<std::string>& given) {
      return std::ranges::any_of(given, [&](const std::string& other) { return other.starts_with(name + "="); });
    };
    // A struct from elsewhere may have any member, and by custom a macro has no small letter.
    const bool has_tiling = is_folder || !request.tiling.empty();
    const bool may_be_field =
        uses.members.contains(name) || std::ranges::any_of(name, [](unsigned char c) { return std::islower(c) != 0; });
    if (name == "blocks") {
      request.blocks = ParseNumber<int64_t>(value);
      if (!request.blocks) throw InputError(fmt::format("blocks must be a whole number, not '{}'", value));
      options.insert(options.end(), {"--blocks", value});
    } else if (name == "block_threads") {
      request.block_threads = ParseNumber<uint32_t>(value);
      if (!request.block_threads)
        throw InputError(fmt::format("block_threads must be a whole number, not '{}'", value));
      options.insert(options.end(), {"--block-threads", value});
    } else if (attributes.contains(name)) {
      Replace(request.attributes, name, text);
      options.insert(options.end(), {"--attr", text});
    } else if (is_among(request.inputs) || (uses.parameters.contains(name) && !uses.macros.contains(name))) {
      Replace(request.inputs, name, text);
      options.push_back(text);
    } else if (is_among(fields) || (has_tiling && may_be_field && !uses.macros.contains(name))) {
      if (tiling.bytes) throw InputError(fmt::format("{} cannot be set in a tiling that is given as bytes", name));
      Replace(fields, name, text);
      changes_tiling = true;
    } else {
      options.push_back(request.flags.emplace_back("-D" + text));
    }
  }
  if (changes_tiling) options.insert(options.end(), {"--tiling", request.tiling = Join(fields, ",")});
  fmt::print(stderr, "{}{}\n", kWithMeans, tools::ShellText(options));
}

}  // namespace aicsim::launch
