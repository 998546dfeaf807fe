#include "sim/profile/sources.h"

#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {

const std::vector<std::string>& Sources::Lines(const std::string& file) {
  constexpr uint64_t kMaxSourceBytes = 4 << 20;
  const auto [entry, is_new] = files_.try_emplace(file);
  if (!is_new) return entry->second;
  std::error_code ignored;
  // The suite's kernels are named from the root of the headers that are installed beside the command.
  const std::filesystem::path path =
      std::filesystem::exists(file, ignored)
          ? std::filesystem::path(file)
          : std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "../include/aicsim" / file;
  if (!std::filesystem::is_regular_file(path, ignored)) return entry->second;
  try {
    std::string text = ReadFile(path, kMaxSourceBytes);
    // A terminal would obey control characters.
    std::erase_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
    entry->second = Split(text, '\n');
  } catch (const InputError&) {  // A report is still of use without its source.
  }
  return entry->second;
}

std::string_view Sources::Line(const std::string& file, int line) {
  const std::vector<std::string>& lines = Lines(file);
  return line >= 1 && line <= std::ssize(lines) ? std::string_view(lines[line - 1]) : "";
}

}  // namespace aicsim::sim
