// The shape of one tensor's copy between GM and its slot. Kernels issue copies from it, and the planner prices them.
#pragma once

#include "tiling/plan.h"

namespace aicsim::tiling {

// The two tensors of a transfer's space.
inline constexpr int kGm = 0;
inline constexpr int kUb = 1;
inline constexpr int kNdDmaAxes = 5;

// For a tile of the given extents: merged axes, in the order in which they lie in UB.
Space Transfer(const Plan& plan, int tensor, const Index& extents);

// A transfer as block copies: for each index of `loops`, `rows.extent` runs of `run` elements.
struct Bursts {
  Bursts(const Space& transfer, int element_bytes);

  Space loops;
  Axis rows;
  int64_t run = 1;
  bool compact = false;  // The runs follow one another in UB without padding, which only the 950 can do.
  bool aligned = true;   // Every copy starts on a block of UB, as it must.
};

}  // namespace aicsim::tiling
