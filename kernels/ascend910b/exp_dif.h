// exp(x - y) on a tile of the 910B: subtract, barrier, exp in place.
//
// Vector instructions work on UB and may overlap, so without a barrier the exp could read what is not yet written.
#pragma once

#include <utility>

#include "kernels/ascend910b/repeats.h"
#include "kernels/schedule/fixed_tile.h"

namespace aicsim::kernels {

template <class T>
__aicore__ inline void SubtractThenExp(const tiling::Space& space, View<T> z, View<T> x, View<T> y) {
  const auto subtract = [](uint64_t mask, uint8_t repeats, Strided<T> to, Strided<T> a, Strided<T> b) {
    AscendC::Sub(to.first, a.first, b.first, mask, repeats,
                 {1, a.block_stride, b.block_stride, to.repeat_stride, a.repeat_stride, b.repeat_stride});
  };
  const auto exp = [](uint64_t mask, uint8_t repeats, Strided<T> to) {
    AscendC::Exp(to.first, to.first, mask, repeats, {1, 1, to.repeat_stride, to.repeat_stride});
  };
  ForEachInstruction(space, subtract, z, x, y);
  AscendC::PipeBarrier<PIPE_V>();
  ForEachInstruction(space, exp, z);
}

// The tile holds x, y and z. bfloat16 goes through two float32 temporaries.
template <class T>
__aicore__ inline void ExpDifTile(const Tile& tile) {
  const View<T> x{tile.data[0], 0}, y{tile.data[1], 1}, z{tile.data[2], 2};
  if constexpr (std::is_same_v<T, bfloat16_t>) {
    const View<float> wide_x{tile.temporaries[0], z.tensor}, wide_y{tile.temporaries[1], z.tensor};
    MoveElements(tile.space, wide_x, x);
    MoveElements(tile.space, wide_y, y);
    AscendC::PipeBarrier<PIPE_V>();
    SubtractThenExp(tile.space, wide_x, wide_x, wide_y);
    AscendC::PipeBarrier<PIPE_V>();
    MoveElements(tile.space, z, wide_x);
  } else {
    SubtractThenExp(tile.space, z, x, y);
  }
}

// z = exp(x - y) over z's valid shape. Nothing else of z is written. `scratch` needs 32 bytes for each element of an
// input of one column, and for bfloat16 another 8 for each element of z.
template <class T, class Z, class X, class Y>
__aicore__ inline void ExpandExpDif(const FixedTile<T, Z>& z, const FixedTile<T, X>& x, const FixedTile<T, Y>& y,
                                    Bytes scratch) {
  Tile tile = TileOf(z, x, y);
  if (tile.space.elements() == 0) return;
  for (const int t : {0, 1}) {
    if (tile.space.last().stride[t] != 0) continue;
    const int64_t values = tiling::RoundUp(tile.space.Span(t), kValuesPerRepeat);
    FillBlocks<T>(scratch, tile.data[t], values);
    AscendC::PipeBarrier<PIPE_V>();
    tile.data[t] = std::exchange(scratch, scratch[values * tiling::kBlockBytes]);
    for (tiling::Axis& axis : tile.space.axes) axis.stride[t] *= tiling::kBlockBytes / sizeof(T);
  }
  tile.temporaries = {scratch, scratch[z.kElements * sizeof(float)]};
  ExpDifTile<T>(tile);
}

}  // namespace aicsim::kernels
