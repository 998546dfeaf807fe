// The tiling that an operator's launch ran with.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace aicsim::sim {

// Numbers are text, since JSON's readers round those of 64 bits.
struct Tiling {
  struct Field {
    std::string name;
    std::string value;   // An array is in brackets, less the zeros at its end.
    std::string origin;  // "tiling" for the bytes of a tiling function or file, "given" for --tiling, or "unset".
  };

  std::string key;  // Empty if there is none.
  int64_t workspace_bytes = 0;
  int64_t bytes = 0;          // 0 if it was made of fields alone.
  std::vector<Field> fields;  // Of the structs that the kernel read.
};

// For a terminal.
std::string TilingText(const Tiling& tiling, int64_t blocks);

}  // namespace aicsim::sim
