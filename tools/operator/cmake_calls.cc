#include "tools/operator/cmake_calls.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::launch {
namespace {

// Words, quoted texts without their quotes, and single parentheses.
std::vector<std::string> CMakeWords(const std::string& text) {
  std::vector<std::string> words;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size();) {
    const char first = text[at];
    size_t end = at + 1;
    if (first == '#') {
      end = text.find('\n', at);
    } else if (first == '"') {
      end = std::min(text.find('"', at + 1), text.size()) + 1;
      words.push_back(text.substr(at + 1, end - at - 2));
    } else if (std::isspace(static_cast<unsigned char>(first)) == 0) {
      if (first != '(' && first != ')') end = text.find_first_of(" \t\r\n()#\"", at + 1);
      words.push_back(text.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

}  // namespace

std::vector<std::string> CMakeCall::After(const std::string& keyword) const {
  const auto is_keyword = [](const std::string& word) {
    return word.size() > 3 && word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos &&
           word != "FALSE" && word != "TRUE";
  };
  auto first = std::ranges::find(arguments, keyword);
  if (first != arguments.end()) ++first;
  return {first, std::find_if(first, arguments.end(), is_keyword)};
}

std::vector<CMakeCall> ReadCMakeCalls(const std::vector<std::filesystem::path>& files) {
  constexpr size_t kMaxArguments = 10'000;
  std::vector<CMakeCall> calls;
  std::map<std::string, std::vector<std::string>> variables;
  for (const std::filesystem::path& file : files) {
    if (std::error_code absent; !std::filesystem::exists(file, absent)) continue;
    const std::vector<std::string> words = CMakeWords(ReadFile(file));
    for (size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i + 1] != "(") continue;
      CMakeCall& call = calls.emplace_back(CMakeCall{Lowercase(words[i])});
      for (i += 2; i < words.size() && words[i] != ")" && call.arguments.size() < kMaxArguments; ++i) {
        const auto variable = variables.find(words[i]);
        const std::vector<std::string> values = variable != variables.end() ? variable->second : std::vector{words[i]};
        call.arguments.insert(call.arguments.end(), values.begin(), values.end());
      }
      if (call.name == "set" && !call.arguments.empty()) {
        variables["${" + call.arguments[0] + "}"].assign(call.arguments.begin() + 1, call.arguments.end());
      }
    }
  }
  return calls;
}

}  // namespace aicsim::launch
