#include "tools/cli/compiler_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/calls/response_files.h"

namespace aicsim::cli {
namespace {

// Their value may be the next word.
const std::vector<std::string> kSpacedFlags = Words(
    "-D -U -I -L -l -x -include -imacros -isystem -iquote -idirafter -MF -MT -MQ -Xlinker -mllvm --npu-arch --npu-soc "
    "--cce-aicore-arch --cce-soc-version --run-mode --tiling-header --op-host --opbase");
// How the compiler's other long options begin.
const std::vector<std::string> kLongFlags = Words(
    "--cce- --allow-host-calls --enable-simt --sanitizer --shared --std --param --sysroot --coverage --target --gcc-");

std::string NearestOwn(const std::string& name, const OwnOptions& own) {
  std::vector<std::string> names;
  std::vector<std::string> longer;
  for (const auto& [option, has_value] : own) {
    names.push_back(option);
    if (name.size() > 4 && option.starts_with(name)) longer.push_back(option);
  }
  return Nearest(name, longer.empty() ? names : longer);
}

bool IsMistyped(const std::string& name, const OwnOptions& own) {
  if (std::ranges::count(kSpacedFlags, name) > 0) return false;
  if (!name.starts_with("--")) return own.contains("-" + name);
  return EditDistance(name, NearestOwn(name, own)) <= 2 ||
         std::ranges::none_of(kLongFlags, [&](const std::string& start) { return name.starts_with(start); });
}

}  // namespace

void RefuseOption(const std::string& word, const OwnOptions& own) {
  const std::string name = Split(word, '=')[0].substr(0, 100);
  const std::string nearest = NearestOwn(name, own);
  const bool is_near = nearest.starts_with(name) || 3 * EditDistance(name, nearest) <= name.size();
  throw InputError(
      fmt::format("unknown option {}; {}", name, is_near ? "did you mean " + nearest + "?" : "--help lists them all"));
}

std::vector<std::string> CompilerFlags::Take(const std::vector<std::string>& arguments, const OwnOptions& own) {
  OwnOptions known = own;
  known.emplace("--npu-arch", true);
  const std::vector<std::string> words = tools::WithResponseFiles(arguments);
  std::vector<std::string> left;
  for (auto word = words.begin(); word != words.end();) {
    const std::string name = Split(*word, '=')[0];
    const bool is_own = own.contains(name) || (word->starts_with("-o") && own.contains("-o"));
    const bool is_spaced = is_own ? own.contains(*word) && own.at(*word) : std::ranges::count(kSpacedFlags, *word) > 0;
    if (is_spaced && word + 1 == words.end()) throw InputError(*word + " needs a value");
    const auto end = word + (is_spaced ? 2 : 1);
    const auto add_to = [&](std::vector<std::string>& list) { list.insert(list.end(), word, end); };
    if (is_own) {
      add_to(left);
    } else if (!word->starts_with('-')) {
      add_to(left);
      add_to(line_);
    } else {
      if (IsMistyped(name, known)) RefuseOption(name, known);
      add_to(flags_);
      add_to(word->starts_with("-l") || word->starts_with("-Wl,") || *word == "-Xlinker" ? libraries_ : line_);
    }
    word = end;
  }
  return left;
}

std::vector<std::string> CompilerFlags::WithFiles() const {
  std::vector<std::string> words = line_;
  words.insert(words.end(), libraries_.begin(), libraries_.end());
  return words;
}

}  // namespace aicsim::cli
