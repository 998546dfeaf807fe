#include "tiling/gather.h"

#include <algorithm>
#include <numeric>

namespace aicsim::tiling {
namespace {

// Vector-unit cycles, fitted to the simulator.
constexpr double kGatherCycles = 2.5;
constexpr double kPeriodVectorCycles = 8;
constexpr double kTableCyclesPerAxis = 8;

}  // namespace

Space GatherSpace(const Plan& plan, int tensor) {
  const int lanes = LanesPerElement(plan.operands[tensor].bytes);
  Space space{2};
  for (int a = 0; a < plan.seen.rank; ++a) {
    const int64_t source = plan.copied.axes[a].stride[tensor];
    space.Append({plan.seen.axes[a].extent, {source * lanes, plan.seen.axes[a].stride[tensor] * lanes}});
  }
  space.Append({lanes, {1, 1}});
  space = space.Merged();
  if (space.rank == 0) space.Append({1, {0, 1}});
  return space;
}

GatherShape ShapeGather(const Plan& plan, int tensor) {
  const int bytes = plan.operands[tensor].bytes;
  const int lanes = GatherLanes(bytes);
  const int lane_bytes = bytes / LanesPerElement(bytes);
  Space space = GatherSpace(plan, tensor);
  const Axis outer = space.axes[0];

  // A period is a group of indices of the outermost axis. Its stores must start on blocks.
  const int64_t block_lanes = kBlockBytes / lane_bytes;
  const int64_t least_group = block_lanes / std::gcd(outer.stride[kTarget], block_lanes);
  GatherShape best;
  for (int64_t group = least_group;; group *= 2) {
    const int64_t period = group * outer.stride[kTarget];
    const int64_t repeats = CeilDiv(outer.extent, group);
    const auto vectors = static_cast<double>(CeilDiv(period, lanes));
    const double table_cycles = vectors * lanes / 64 * space.rank * kTableCyclesPerAxis;
    const double tile_cycles = vectors * (kPeriodVectorCycles + static_cast<double>(repeats) * kGatherCycles);
    const auto tiles = static_cast<double>(plan.tiles_per_core);
    if (best.period == 0 || table_cycles + tiles * tile_cycles < best.table_cycles + tiles * best.tile_cycles) {
      space.axes[0].extent = repeats * group;
      best = {static_cast<uint32_t>(period),
              static_cast<uint32_t>(group * outer.stride[kSource]),
              RoundUp(period, lanes) * kVectorBytes / lanes,
              CeilDiv(space.Span(kSource), LanesPerElement(bytes)),
              CeilDiv((repeats - 1) * period + RoundUp(period, lanes), LanesPerElement(bytes)),
              bytes >= 4 || space.Span(kSource) + group * outer.stride[kSource] <= UINT16_MAX,
              table_cycles,
              tile_cycles};
    }
    if (repeats == 1 || period % lanes == 0) return best;
  }
}

}  // namespace aicsim::tiling
