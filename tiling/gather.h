// The gather that expands a compact input to a whole tile, whatever its rows' length.
#pragma once

#include "tiling/plan.h"

namespace aicsim::tiling {

// The two tensors of a gather's space.
inline constexpr int kSource = 0;
inline constexpr int kTarget = 1;

// Gathers move 32-bit words, or 128 elements of a narrower type through 16-bit lanes.
constexpr int GatherLanes(int element_bytes) { return element_bytes < 4 ? 128 : 64; }
constexpr int LanesPerElement(int element_bytes) { return element_bytes == 8 ? 2 : 1; }

// A full tile's merged axes, counted in lanes.
Space GatherSpace(const Plan& plan, int tensor);

struct GatherShape {
  uint32_t period = 0;  // As in GatherTable.
  uint32_t step = 0;
  int64_t table_bytes = 0;
  int64_t source_elements = 0;  // The last period is gathered whole, so both reach past the tile.
  int64_t target_elements = 0;
  bool indices_fit = false;
  double table_cycles = 0;  // Once on each core.
  double tile_cycles = 0;
};

// Picks the period: a short one needs a small table, and a long one fills its vectors.
GatherShape ShapeGather(const Plan& plan, int tensor);

}  // namespace aicsim::tiling
