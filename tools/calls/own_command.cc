#include "tools/calls/own_command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/process/children.h"
#include "tools/process/memory_file.h"

namespace aicsim::tools {

int RunOwnCommand(const std::vector<std::string>& words, const std::string& out, const std::string& errors,
                  const std::vector<std::string>& environment, const std::string& folder) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> arguments = {const_cast<char*>(self.c_str())};
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const MemoryFile inputs;
  const std::string list = inputs.path_for_others();
  const auto become = [&] {
    constexpr int kAppending = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(out.c_str(), kAppending, 0600), STDOUT_FILENO);
    dup2(open(errors.c_str(), kAppending, 0600), STDERR_FILENO);
    for (const std::string& entry : environment) putenv(const_cast<char*>(entry.c_str()));
    setenv(kInputListVariable, list.c_str(), 1);
    if (chdir(folder.c_str()) == 0) execv(self.c_str(), arguments.data());
    return 2;
  };
  Children children;
  children.Start(become, /*detached=*/true);
  const int status = children.Wait().status;
  for (const std::string& input : Split(ReadFile(inputs.path()), '\0')) NoteInput(input);
  return status;
}

std::vector<std::string> OptionWords(const sim::Settings& settings) {
  std::vector<std::string> words;
  for (const sim::Setting& setting : sim::AllSettings()) {
    const std::string value = setting.get(settings);
    if (setting.help != nullptr && value != setting.get({}))
      words.push_back(fmt::format("--{}={}", setting.name, value));
  }
  return words;
}

bool IsLaunched(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::filesystem::is_directory(path, absent);
  std::string code;
  for (const std::string& line : Split(ReadFile(path), '\n'))
    code += " " + Join(Words(line.substr(0, line.find("//"))), " ");
  const auto has = [&](const char* text) { return code.find(text) != std::string::npos; };
  return has("__global__") && !has(" main(") && !has(" main (") && !has("<<<") && !has("ICPU_RUN_KF");
}

std::string ShellText(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_-+=.,:/@%").find(c) != std::string_view::npos;
    });
    quoted.push_back(is_plain ? word : "'" + Join(Split(word, '\''), "'\\''") + "'");
  }
  return Join(quoted, " ");
}

}  // namespace aicsim::tools
