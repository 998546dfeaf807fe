// One tile of each of a kernel's tensors, in UB.
#pragma once

#include <array>
#include <cstdint>

#include "kernel_operator.h"
#include "tiling/plan.h"

namespace aicsim::kernels {

using Bytes = AscendC::LocalTensor<uint8_t>;
using GlobalBytes = AscendC::GlobalTensor<uint8_t>;

template <class T>
__aicore__ inline __ubuf__ T* PointerTo(const Bytes& buffer) {
  return reinterpret_cast<__ubuf__ T*>(buffer.GetPhyAddr());
}

struct Tile {
  tiling::Space space;  // The valid extents, which are smaller than the capacity at an edge, and the strides in UB.
  std::array<Bytes, tiling::kMaxTensors> data;             // The inputs, then the outputs.
  std::array<Bytes, tiling::kMaxTemporaries> temporaries;  // Laid out as the outputs are.

  // From an output's first valid element to its last, with the padding between.
  __aicore__ uint32_t span() const { return static_cast<uint32_t>(space.Span(space.tensors - 1)); }
};

// Calls `function` with a value of the unsigned type that has the given size. Moving data needs no more than that.
template <class Function>
__aicore__ inline void WithUnsigned(int bytes, Function function) {
  if (bytes == 1) return function(uint8_t{});
  if (bytes == 2) return function(uint16_t{});
  if (bytes == 4) return function(uint32_t{});
  function(uint64_t{});
}

}  // namespace aicsim::kernels
