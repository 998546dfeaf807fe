// The text of the source files that a profile names, where they can still be read.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim::sim {

class Sources {
 public:
  // Empty if the file cannot be read.
  const std::vector<std::string>& Lines(const std::string& file);
  std::string_view Line(const std::string& file, int line);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace aicsim::sim
