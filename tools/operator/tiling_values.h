// Tiling values given as JSON: an object of numbers, booleans, arrays and objects, shaped like the struct.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace aicsim::launch {

struct TilingValues {
  // `source` names the text in messages.
  static TilingValues Parse(const std::string& json, const std::string& source);

  std::set<std::string> member_names;
  std::vector<std::string> words;  // For sim::RunOperator.
};

}  // namespace aicsim::launch
