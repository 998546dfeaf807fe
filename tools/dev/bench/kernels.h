// Kernels as users write them: double-buffered queues around a body in one of the two APIs.
#pragma once

#include <cstdint>

namespace aicsim::bench {

enum class Body {
  kDivide,
  kDivideWithTails,
  kGelu,
  kAddInt16,
  kAddHalf,
  kSelect,
  kSumOf64,
  kGather,
  kRootOfLog,
  kTensorDivide,
  kTensorExpDif,
  kTensorGelu,
};

// Each block takes an equal share of the bytes, which is a whole number of tiles.
void Tiled(Body body, uint8_t* x, uint8_t* y, uint8_t* out, uint64_t bytes, uint32_t tile_bytes);

}  // namespace aicsim::bench
