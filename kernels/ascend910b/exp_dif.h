// exp(x - y) on a tile of the 910B: subtract, barrier, exp in place.
//
// Vector instructions work on UB and may overlap, so without a barrier the exp could read what is not yet written.
#pragma once

#include "kernels/ascend910b/repeats.h"

namespace aicsim::kernels {

// For float32 and float16. The tile holds x, y and z.
template <class T>
__aicore__ inline void SubtractThenExp(const Tile& tile) {
  const auto subtract = [](uint64_t mask, uint8_t repeats, Strided<T> z, Strided<T> x, Strided<T> y) {
    AscendC::Sub(z.first, x.first, y.first, mask, repeats,
                 {1, x.block_stride, y.block_stride, z.repeat_stride, x.repeat_stride, y.repeat_stride});
  };
  const auto exp = [](uint64_t mask, uint8_t repeats, Strided<T> z) {
    AscendC::Exp(z.first, z.first, mask, repeats, {1, 1, z.repeat_stride, z.repeat_stride});
  };
  const View<T> z{tile.data[2], 2};
  ForEachInstruction(tile.space, subtract, z, View<T>{tile.data[0], 0}, View<T>{tile.data[1], 1});
  AscendC::PipeBarrier<PIPE_V>();
  ForEachInstruction(tile.space, exp, z);
}

}  // namespace aicsim::kernels
