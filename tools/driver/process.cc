#include "tools/driver/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "sim/io/spelling.h"

namespace aicsim::driver {
namespace {

std::vector<char*> Pointers(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words Environment(const Words& overrides) {
  Words entries = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(overrides, [&](const std::string& other) { return other.starts_with(name); })) {
      entries.emplace_back(*entry);
    }
  }
  return entries;
}

bool Redirect(const std::string& log) {
  return dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO) >= 0 &&
         dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0;
}

}  // namespace

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::string Variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string FindProgram(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Words{""} : Split(Variable("PATH", "/usr/bin:/bin"), ':')) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
  }
  return "";
}

Ending Run(const Process& process) {
  const Words environment = Environment(process.environment);
  const std::vector<char*> arguments = Pointers(process.arguments);
  const std::vector<char*> variables = Pointers(environment);
  const bool detached = !process.log.empty();
  tools::Children children;
  children.Start(
      [&] {
        if (!detached || Redirect(process.log)) execvpe(process.program.c_str(), arguments.data(), variables.data());
        fmt::print(stderr, "aicsim: error: cannot run {}: {}\n", process.program, std::strerror(errno));
        return 2;
      },
      detached);
  return children.Wait(/*may_decline=*/!detached);
}

}  // namespace aicsim::driver
