// A kernel of several elementwise bodies, which hand whole tiles to one another through UB. Its plan must expand every
// input to the tile (Work::broadcasts is false).
#pragma once

#include <initializer_list>

#include "kernels/ascend950/elementwise.h"

namespace aicsim::kernels {

// Names one of a tile's temporaries, where a smaller number names one of its tensors.
constexpr int Temporary(int index) { return tiling::kMaxTensors + index; }

// Runs a body over the tile. `operands` names its inputs, then its outputs.
template <class Body>
__aicore__ inline void RunPass(const Tile& tile, std::initializer_list<int> operands) {
  Tile view = tile;
  view.space.tensors = 0;
  for (const int operand : operands) {
    const bool is_tensor = operand < Temporary(0);
    const int place = view.space.tensors++;
    view.data[place] = is_tensor ? tile.data[operand] : tile.temporaries[operand - Temporary(0)];
    for (int a = 0; a < tile.space.rank; ++a) {
      view.space.axes[a].stride[place] = tile.space.axes[a].stride[is_tensor ? operand : tile.space.tensors - 1];
    }
  }
  Elementwise<Body>::Compute(view, Walk::kFlat);
}

}  // namespace aicsim::kernels
