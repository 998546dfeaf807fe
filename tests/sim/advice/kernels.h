// A kernel that adds two tensors, with a switch for each fault that the profile can advise on.
#pragma once

#include <cstdint>

#include "isa/core/core_state.h"

namespace aicsim::testing {

struct AddDesign {
  enum class Order : uint8_t { kFlags, kQueues, kMutexes, kBarriers };

  uint32_t cores = 8;
  uint32_t elements = 1 << 19;
  uint32_t tile = 4096;
  uint32_t buffers = 2;
  Order order = Order::kFlags;
  uint32_t adds = 1;              // Times that each tile is added.
  uint32_t first_core_share = 1;  // Of the elements, where each other core has 1.
  uint32_t gm_offset = 0;         // Of the inputs, in elements.
  uint32_t y_shift_bytes = 0;     // In UB.
  bool barrier_between_loads = false;
  bool bypass_l2 = false;
  uint32_t call_length = 0;  // If not 0, two calls go over the tile in pieces of this length, with barriers.
  enum class Scale : uint8_t { kNone, kByScalar, kByVector };
  Scale scale = Scale::kNone;  // How each row of the tile is multiplied by its sum.
  uint32_t row = 1024;
  enum class Loop : uint8_t { kNone, kSoftware, kHardware };
  Loop loop = Loop::kNone;    // On the 950: a vector function with such a loop.
  uint32_t busy_cores = 0;    // If not 0, only so many have work.
  uint32_t live_vectors = 0;  // On the 950, if not 0: a vector function with 48 running sums, this many at once.
};

template <isa::Arch arch>
void AddKernel(const AddDesign& design, float* x, float* y, float* z);
template <>
void AddKernel<isa::Arch::k950>(const AddDesign& design, float* x, float* y, float* z);
template <>
void AddKernel<isa::Arch::k910B>(const AddDesign& design, float* x, float* y, float* z);

}  // namespace aicsim::testing
