#include "kernels/ascend950/nest.h"

namespace aicsim::kernels {
namespace {

using tiling::Axis;

// The axes outside a row. Walking down, the innermost of them stays, because each input's access depends on it.
__aicore__ tiling::Space OuterAxes(const Tile& tile, Walk walk, Axis& columns) {
  if (walk == Walk::kFlat) {
    columns = {tile.span(), tile.space.last().stride};
    return {tile.space.tensors};
  }
  tiling::Space outer = walk == Walk::kAlong ? tile.space.MergedRows() : tile.space;
  columns = outer.RemoveLast();
  return outer.rank > 0 ? outer.MergedRows() : outer;
}

}  // namespace

__aicore__ void RunNests(const Tile& tile, const int* bytes, int lanes, Walk walk, void (*function)(const Nest&)) {
  Axis columns;
  tiling::Space outer = OuterAxes(tile, walk, columns);
  Axis vectors{tiling::CeilDiv(columns.extent, lanes)};
  for (int t = 0; t < outer.tensors; ++t) vectors.stride[t] = columns.stride[t] * lanes;
  const Axis rows = outer.RemoveLast();
  const Axis planes = outer.RemoveLast();
  const Axis& lines = walk == Walk::kDown ? vectors : rows;
  const Axis& trips = walk == Walk::kDown ? rows : vectors;

  Nest nest;
  nest.planes = planes.extent;
  nest.lines = lines.extent;
  nest.trips = trips.extent;
  nest.lanes_left = walk == Walk::kDown ? columns.extent : lines.extent * lanes;
  for (tiling::Cursor at(outer); !at.done(); at.Next()) {
    for (int t = 0; t < outer.tensors; ++t) {
      const bool is_held = trips.stride[t] == 0;
      const Access one = is_held ? Access::kHeldOne : Access::kStreamOne;
      const Access vector = is_held ? Access::kHeld : Access::kStream;
      nest.operands[t] = {PointerTo<uint8_t>(tile.data[t]) + at.offset(t) * bytes[t],
                          static_cast<int32_t>(planes.stride[t]), static_cast<int32_t>(lines.stride[t]),
                          static_cast<int32_t>(trips.stride[t]), columns.stride[t] == 0 ? one : vector};
    }
    function(nest);
  }
}

}  // namespace aicsim::kernels
