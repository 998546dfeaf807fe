// exp(x - y), the inner step of softmax: on one vector, as a body, and as an operation on five-axis tiles in UB.
#pragma once

#include "kernels/ascend950/elementwise.h"
#include "kernels/schedule/fixed_tile.h"

namespace aicsim::kernels {

__simd_callee__ inline void ExpDif(RegTensor<float>& z, RegTensor<float>& x, RegTensor<float>& y, MaskReg& mask) {
  Reg::ExpSub(z, x, y, mask);
}

// In 128 lanes.
__simd_callee__ inline void ExpDif(RegTensor<half>& z, RegTensor<half>& x, RegTensor<half>& y, MaskReg& mask) {
  Reg::Sub(z, x, y, mask);
  Reg::Exp(z, z, mask);
}

// In 64 lanes.
__simd_callee__ inline void ExpDif(RegTensor<bfloat16_t>& z, RegTensor<bfloat16_t>& x, RegTensor<bfloat16_t>& y,
                                   MaskReg& mask) {
  InFloat32(z, x, y, mask, [&](auto& wide_z, auto& wide_x, auto& wide_y) { ExpDif(wide_z, wide_x, wide_y, mask); });
}

template <class T>
struct ExpDifBody : BinaryBody<T> {
  static constexpr tiling::Work kWork = std::is_same_v<T, half> ? tiling::Work{128, 4} : tiling::Work{64, 2.5};
  __simd_callee__ void operator()(RegTensor<T>& z, RegTensor<T>& x, RegTensor<T>& y, MaskReg& all) {
    ExpDif(z, x, y, all);
  }
};

// z = exp(x - y) over z's valid shape, in one pass for every form of broadcast. Nothing else of z is written.
template <class T, class Z, class X, class Y>
__aicore__ inline void ExpandExpDif(const FixedTile<T, Z>& z, const FixedTile<T, X>& x, const FixedTile<T, Y>& y) {
  const Tile tile = TileOf(z, x, y);
  if (tile.space.elements() == 0) return;
  const CastsChooseSaturation casts;
  Elementwise<ExpDifBody<T>>::Compute(tile, Walk::kDown);
}

}  // namespace aicsim::kernels
