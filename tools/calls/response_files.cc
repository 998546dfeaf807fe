#include "tools/calls/response_files.h"

#include <fmt/core.h>

#include <cctype>
#include <string_view>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/file.h"

namespace aicsim::tools {
namespace {

constexpr int kMaxResponseFiles = 200;
constexpr uint64_t kMaxResponseBytes = 1 << 20;

std::vector<std::string> WordsInFile(const std::string& path) {
  const std::string text = ReadFile(path, kMaxResponseBytes);
  if (text.find('\0') != std::string::npos) throw InputError(fmt::format("{} is not UTF-8 text", path));
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError(fmt::format("{} has a quote that is never closed", path));
  return words;
}

void Expand(const std::vector<std::string>& words, std::vector<std::string>& expanded, int& files) {
  for (const std::string& word : words) {
    if (word.size() < 2 || word[0] != '@') {
      expanded.push_back(word);
    } else if (++files <= kMaxResponseFiles) {
      Expand(WordsInFile(word.substr(1)), expanded, files);
    } else {
      throw InputError(fmt::format("{} names itself, or is one of over {} such files", word, kMaxResponseFiles));
    }
  }
}

}  // namespace

std::vector<std::string> WithResponseFiles(const std::vector<std::string>& words) {
  std::vector<std::string> expanded;
  int files = 0;
  Expand(words, expanded, files);
  return expanded;
}

}  // namespace aicsim::tools
