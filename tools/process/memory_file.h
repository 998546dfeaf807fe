// A file in memory, for what a child process has to say: it never blocks the child, and needs no room on a disk.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace aicsim::tools {

class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("aicsim", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  int descriptor() const { return descriptor_; }
  // Valid in this process and its copies.
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  // Valid in the programs that it runs, too.
  std::string path_for_others() const {
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(descriptor_);
  }

 private:
  int descriptor_;
};

}  // namespace aicsim::tools
