// What one call of the library asks for besides its operands.
#pragma once

#include <cstdint>

#include "isa/api/library/function_names.h"
#include "isa/api/memory/operands.h"

namespace aicsim::isa::library {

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
