// The data movement of every schedule, for any body: it walks a core's share of a plan's tiles.
//
//   for (TileLoop loop(plan, {x, y, z}); loop.Next();) Compute(loop.tile());
//
// Tile n uses stage n % depth of the buffers, and each stage has its own flags. So the copy-in of one tile, the vector
// work on an earlier one and the copy-out of a still earlier one overlap, and the body needs no flag of its own.
// On the 910B it does need a PIPE_V barrier somewhere after its last read of the inputs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/catalog.h"
#include "kernels/schedule/tile.h"
#include "tiling/transfer.h"

namespace aicsim::kernels {
inline namespace AICSIM_ARCH {

class TileLoop {
 public:
  __aicore__ TileLoop(const tiling::Plan& plan, const Addresses& tensors);

  // Sends the last tile's outputs to GM and brings the next tile's inputs. False when this core has no tile left.
  __aicore__ bool Next();
  __aicore__ const Tile& tile() const { return tile_; }

 private:
  struct Stream {
    std::array<Bytes, tiling::kMaxDepth> slots;
    Bytes expanded;
    int64_t offset = -1;  // Of the current tile in GM, in elements.
    int64_t place = -1;   // Numbers the part of the tensor that the current tile covers.
    int64_t repeats = 0;  // How many tiles before this one covered the same part.
    int64_t transfers = 0;
    std::optional<tiling::Bursts> bursts;  // Kept while tiles have the same extents.
  };

  __aicore__ void Locate();
  __aicore__ void CopyIn();
  __aicore__ void CopyOut();
  __aicore__ tiling::Index InputExtents(int tensor) const;
  __aicore__ const Bytes& NextSlot(int tensor);
  __aicore__ GlobalBytes InGm(int tensor) const;
  __aicore__ const tiling::Bursts& BurstsOf(int tensor);
  __aicore__ void Fetch(int tensor);
  __aicore__ bool FreesInputsEarly() const;
  __aicore__ bool HasSuccessor() const { return index_ + plan_.choice.depth < count_; }
  __aicore__ int32_t Stage() const { return static_cast<int32_t>(index_ % plan_.choice.depth); }

  const tiling::Plan plan_;  // On the stack, as the chip keeps its tiling.
  const Addresses tensors_;
  int64_t first_ = 0;
  int64_t count_ = 0;
  int64_t index_ = -1;
  tiling::Index extents_{};
  std::array<Stream, tiling::kMaxTensors> streams_;
  Tile tile_;
};

// A whole kernel from a function that computes one tile.
template <void (&kCompute)(const Tile&)>
__aicore__ inline void TileKernel(const tiling::Plan& plan, const Addresses& tensors) {
  for (TileLoop loop(plan, tensors); loop.Next();) kCompute(loop.tile());
}

}  // namespace AICSIM_ARCH
}  // namespace aicsim::kernels
