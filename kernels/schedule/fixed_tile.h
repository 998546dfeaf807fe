// Tiles that a kernel keeps in UB by itself, for tile operations: five axes, of which the capacity is fixed at compile
// time and the valid shape known at run time.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/schedule/tile.h"

namespace aicsim::kernels {

inline constexpr int kTileAxes = 5;
using TileShape = std::array<int64_t, kTileAxes>;

// Pad a lower rank with leading ones. An input broadcasts along each axis on which its capacity is 1.
template <int64_t... kExtents>
struct Capacity {
  static_assert(sizeof...(kExtents) == kTileAxes && ((kExtents > 0) && ...), "a capacity has five positive extents");
  static constexpr TileShape kShape = {kExtents...};
};

template <class T, class TileCapacity>
struct FixedTile {
  static constexpr TileShape kCapacity = TileCapacity::kShape;

  // Rows are padded to 32 bytes; but a tile of one column, which holds a value for each row, is padded only after
  // each plane.
  static constexpr int64_t Stride(int axis) {
    const int padded_axis = kCapacity[4] == 1 ? 3 : 4;
    int64_t stride = 1;
    for (int a = kTileAxes - 1; a > axis; --a) {
      stride *= kCapacity[a];
      if (a == padded_axis) stride = tiling::RoundUp(stride, tiling::kBlockBytes / sizeof(T));
    }
    return stride;
  }
  static constexpr int64_t kElements = Stride(-1);

  AscendC::LocalTensor<T> data;  // Of kElements.
  TileShape valid = kCapacity;
};

// The operands of z = f(x, y), over z's valid shape.
template <class T, class Z, class X, class Y>
__aicore__ inline Tile TileOf(const FixedTile<T, Z>& z, const FixedTile<T, X>& x, const FixedTile<T, Y>& y) {
  static_assert(Z::kShape[4] > 1, "an output's rows need a capacity above 1");
  Tile tile{{3},
            {x.data.template ReinterpretCast<uint8_t>(), y.data.template ReinterpretCast<uint8_t>(),
             z.data.template ReinterpretCast<uint8_t>()}};
  for (int a = 0; a < kTileAxes; ++a) {
    tile.space.Append(
        {z.valid[a], {X::kShape[a] == 1 ? 0 : x.Stride(a), Y::kShape[a] == 1 ? 0 : y.Stride(a), z.Stride(a)}});
  }
  return tile;
}

}  // namespace aicsim::kernels
