// Names the library's functions. Operators' host code includes this, and must not see the kernels' API.
#pragma once

#include <cstdint>

namespace aicsim::isa::library {

enum class Function : uint8_t {
#define AICSIM_FUNCTION(id, ...) k##id,
#include "isa/api/library/functions.def"
#undef AICSIM_FUNCTION
};

}  // namespace aicsim::isa::library
