// Names the library's functions, and says what one call asks for besides its operands.
#pragma once

#include <cstdint>

#include "isa/api/memory/operands.h"

namespace aicsim::isa::library {

enum class Function : uint8_t {
#define AICSIM_FUNCTION(id, ...) k##id,
#include "isa/api/library/functions.def"
#undef AICSIM_FUNCTION
};

// A call's sharedTmpBuffer.
struct Workspace {
  static constexpr int64_t kNotGiven = -1;

  UbRef at;
  int64_t bytes = kNotGiven;
};

struct Request {
  Function function;
  Site site;
  Workspace workspace;
  bool reuses_source = false;
  bool basic_block = false;
};

}  // namespace aicsim::isa::library
