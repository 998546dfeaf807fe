#include "tools/driver/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>

#include "sim/io/file.h"

namespace aicsim::driver {
namespace {

bool IsOctal(char c) { return c >= '0' && c <= '7'; }

// The file name of a line marker, whose escapes are those of a string literal.
std::string Unescape(std::string_view text) {
  std::string path;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      path += text[i];
    } else if (i + 3 < text.size() && std::all_of(&text[i + 1], &text[i + 3] + 1, IsOctal)) {
      path += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 3)), nullptr, 8));
      i += 3;
    } else {
      const char c = text[++i];
      path += c == 'n' ? '\n' : c == 't' ? '\t' : c;
    }
  }
  return path;
}

}  // namespace

std::vector<Input> InputsOf(std::string_view text, const Words& search_folders) {
  namespace fs = std::filesystem;
  std::map<std::string, Input::Kind> kinds;
  std::vector<fs::path> open_files;  // A #line directive renames a file, but its headers are still found beside it.
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!line.starts_with('#')) continue;
    const size_t open = line.find_first_of("\"<");
    if (open == std::string_view::npos) continue;

    if (line.starts_with("# ")) {  // # LINE "FILE" FLAGS, where 1 enters a file, 2 returns and 3 marks a system file.
      const size_t close = line.rfind('"');
      const std::string_view flags = line.substr(close + 1);
      if (flags.starts_with(" 2") && open_files.size() > 1) open_files.pop_back();
      if (!flags.starts_with(" 1") && !open_files.empty()) continue;
      const std::string path = Unescape(line.substr(open + 1, close - open - 1));
      open_files.emplace_back(path);
      kinds[path] = flags.find('3') == std::string_view::npos ? Input::Kind::kUser : Input::Kind::kSystem;
    } else if (line.starts_with("#include") && !open_files.empty()) {
      const std::string_view name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
      if (line[open] == '"') kinds.emplace(open_files.back().parent_path() / name, Input::Kind::kSearched);
      for (const std::string& folder : search_folders) kinds.emplace(fs::path(folder) / name, Input::Kind::kSearched);
    }
  }
  std::vector<Input> inputs;
  for (const auto& [path, kind] : kinds) inputs.emplace_back(kind, path);
  return inputs;
}

std::string WithRealPaths(std::string_view text, std::string_view part) {
  std::ostringstream result;
  for (size_t at = 0; (at = text.find(part)) != std::string_view::npos;) {
    const size_t open = text.rfind('"', at);
    const size_t close = text.find('"', at);
    if (open == std::string_view::npos || close == std::string_view::npos) break;
    std::error_code absent;
    const std::filesystem::path real =
        std::filesystem::canonical(Unescape(text.substr(open + 1, close - open - 1)), absent);
    absent ? result << text.substr(0, close + 1) : result << text.substr(0, open) << real;
    text.remove_prefix(close + 1);
  }
  result << text;
  return result.str();
}

timespec FileClock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now;
}

bool AreSettled(const std::vector<Input>& inputs, timespec began) {
  return std::ranges::all_of(inputs, [&](const Input& input) {
    struct stat file{};
    if (stat(input.path.c_str(), &file) != 0) return input.state == "absent";
    if (S_ISDIR(file.st_mode)) return true;
    if (std::tie(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) >= std::tie(began.tv_sec, began.tv_nsec)) return false;
    if (input.kind != Input::Kind::kUser) return true;
    if (!S_ISREG(file.st_mode)) return false;
    const std::string text = ReadFile(input.path);
    return std::ranges::none_of(Words{"__has_include", "__DATE__", "__TIME"},
                                [&](const std::string& word) { return text.find(word) != std::string::npos; });
  });
}

}  // namespace aicsim::driver
