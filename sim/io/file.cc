#include "sim/io/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/outputs.h"

namespace aicsim {

std::string ReadFile(const std::string& path, uint64_t max_bytes) {
  NoteInput(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  char chunk[1 << 16];
  while (const size_t got = file ? std::fread(chunk, 1, sizeof chunk, file.get()) : 0) {
    text.append(chunk, got);
    if (text.size() > max_bytes) throw InputError(fmt::format("{} is over the limit of {} bytes", path, max_bytes));
  }
  if (!file || std::ferror(file.get()) != 0) throw InputError(fmt::format("cannot read {}: {}", path, strerror(errno)));
  return text;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (path_ == "/dev/stdout" || path_ == "/dev/stderr") {  // Opened anew, they would lose their place in a file.
    file_ = fdopen(fcntl(path_ == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "wb");
    if (file_ == nullptr) Fail();
    return;
  }
  if (exists && (!S_ISREG(existing.st_mode) || existing.st_nlink == 0)) {  // It has no name that could be replaced.
    if (!Open(path_, O_TRUNC)) Fail();
    return;
  }
  if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT || path_.empty()) Fail();
  static std::atomic<int> serial = 0;
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path_));
  target_ = target;
  // Other hosts and containers may write to the folder under the same process id.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  temporary_ = target.parent_path() / fmt::format(".aicsim-{}-{:x}-{}.tmp", getpid(), now, serial++);
  unnamed_ = Open(target.parent_path(), O_TMPFILE);
  if (!unnamed_ && access(target.parent_path().c_str(), W_OK | X_OK) != 0) Fail();
}

bool OutputFile::Open(const std::string& name, int flags) {
  const int descriptor = open(name.c_str(), flags | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  if (struct stat existing{}; stat(target_.c_str(), &existing) == 0) fchmod(descriptor, existing.st_mode & 0777);
  file_ = fdopen(descriptor, "wb");
  return true;
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::Fail() const { throw InputError(fmt::format("cannot write {}: {}", path_, strerror(errno))); }

void OutputFile::Write(std::string_view bytes) {
  if (file_ == nullptr && !Open(temporary_, O_CREAT | O_EXCL)) Fail();
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) Fail();
}

void OutputFile::Commit(std::string_view last_bytes) {
  Write(last_bytes);
  if (std::fflush(file_) != 0) Fail();
  const std::string self = fmt::format("/proc/self/fd/{}", fileno(file_));
  if (unnamed_ && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) Fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) Fail();
  if (!target_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) Fail();
  NoteWritten(path_);
}

void WriteFile(const std::string& path, std::string_view bytes) { OutputFile(path).Commit(bytes); }

}  // namespace aicsim
