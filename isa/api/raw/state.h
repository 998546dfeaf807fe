// What raw intrinsics and the C API set with one call and use in a later one.
#pragma once

#include <array>
#include <cstdint>

#include "isa/api/copy.h"

namespace aicsim::isa {

struct RawState {
  std::array<AscendC::LoopModeParams, 2> copy_loops{};  // By DataCopyMVType.
  std::array<NdDmaAxis, 5> nddma_axes{};
  uint64_t nddma_pad_bits = 0;
  uint64_t kept_elements = 0;  // By the last gather under a pattern.
};

}  // namespace aicsim::isa
