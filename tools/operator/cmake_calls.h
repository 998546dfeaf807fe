// The calls in CMake files, read without running them. Variables of plain set() calls are filled in, and conditions
// are ignored.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace aicsim::launch {

struct CMakeCall {
  // The arguments after `keyword`, up to the next word in capitals.
  std::vector<std::string> After(const std::string& keyword) const;

  std::string name;  // In small letters.
  std::vector<std::string> arguments;
};

// Files that do not exist are passed over.
std::vector<CMakeCall> ReadCMakeCalls(const std::vector<std::filesystem::path>& files);

}  // namespace aicsim::launch
