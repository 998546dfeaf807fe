// What raw intrinsics and the C API set with one call and use in a later one.
#pragma once

#include <array>
#include <cstdint>

#include "isa/api/memory/copy.h"

namespace aicsim::isa {

// The loops that are open in a vector function, as far as its records have been read.
struct OpenLoops {
  struct Loop {
    uint32_t id;
    int64_t trip;
  };

  uint64_t function = 0;
  int64_t records_read = 0;
  int depth = 0;
  std::array<Loop, 16> loops;
};

struct RawState {
  OpenLoops open_loops;
  std::array<AscendC::LoopModeParams, 2> copy_loops{};  // By DataCopyMVType.
  std::array<NdDmaAxis, 5> nddma_axes{};
  uint64_t nddma_pad_bits = 0;
  uint64_t kept_elements = 0;  // By the last gather under a pattern.
};

}  // namespace aicsim::isa
