// What --tiling gives: the struct's bytes, or fields. Those are JSON shaped like the struct, or NAME=NUMBER pairs.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace aicsim::launch {

struct TilingValues {
  explicit TilingValues(const std::string& spelling);  // Empty for nothing.
  // `source` names the text in messages.
  static TilingValues Parse(const std::string& json, const std::string& source);

  std::optional<std::string> bytes;
  std::vector<std::string> words;  // The fields, for sim::RunOperator.
};

}  // namespace aicsim::launch
