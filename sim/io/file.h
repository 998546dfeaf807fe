// Reading files, and writing them whole or not at all. Failures are InputErrors that name the file and the cause.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace aicsim {

// Refuses a file of more than `max_bytes`.
std::string ReadFile(const std::string& path, uint64_t max_bytes = uint64_t{256} << 20);

// A file that appears under its name only on Commit. Until then it has no name at all where the file system allows,
// so that even a killed process leaves nothing behind; elsewhere it has a hidden one from the first write on. Devices
// and pipes are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);  // Fails at once if the file could not be written.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void Write(std::string_view bytes);
  void Commit(std::string_view last_bytes = "");

 private:
  [[noreturn]] void Fail() const;
  bool Open(const std::string& name, int flags);

  std::string path_;
  std::string target_;     // With links resolved; empty when writing directly.
  std::string temporary_;  // A name beside the target.
  bool unnamed_ = false;
  std::FILE* file_ = nullptr;
};

void WriteFile(const std::string& path, std::string_view bytes);

}  // namespace aicsim
