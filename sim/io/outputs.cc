#include "sim/io/outputs.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>

namespace aicsim {
namespace {

struct FileRoles {
  std::mutex mutex;
  std::set<std::string> inputs;
  std::set<std::string> outputs;
};

// Never destroyed, since reports are written at exit.
FileRoles& Roles() {
  static auto* const roles = new FileRoles;
  return *roles;
}

bool SameFile(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(a, error) || fs::exists(b, error)) return fs::equivalent(a, b, error);
  const fs::path place = fs::weakly_canonical(fs::absolute(a, error), error);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(b, error), error);
}

void KeepApart(const std::string& output, const std::string& input) {
  if (!SameFile(output, input)) return;
  throw OutputClash(fmt::format("the output {} is also {}; give it another name", output,
                                input == output ? "an input" : "the input " + input));
}

}  // namespace

void ReserveOutput(const std::string& path) {
  std::error_code absent;
  if (path.empty() || path == "/dev/stdout" || path == "/dev/stderr" || std::filesystem::is_other(path, absent)) return;
  const std::lock_guard lock(Roles().mutex);
  for (const std::string& input : Roles().inputs) KeepApart(path, input);
  for (const std::string& other : Roles().outputs) {
    if (!SameFile(path, other)) continue;
    throw OutputClash(fmt::format("two outputs name the file {}{}; give each its own", other,
                                  other == path ? "" : ", once as " + path));
  }
  Roles().outputs.insert(path);
}

void NoteInput(const std::string& path) {
  if (path.empty()) return;
  const std::lock_guard lock(Roles().mutex);
  for (const std::string& output : Roles().outputs) KeepApart(output, path);
  const char* list = std::getenv(kInputListVariable);
  if (Roles().inputs.insert(path).second && list != nullptr)
    std::ofstream(list, std::ios::app) << std::filesystem::absolute(path).string() << '\0';
}

void NoteWritten(const std::string& path) {
  const std::lock_guard lock(Roles().mutex);
  Roles().outputs.erase(path);
}

}  // namespace aicsim
