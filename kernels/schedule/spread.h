// The vector passes that expand a compact input for the body. Each chip has its own.
#pragma once

#include "kernels/schedule/tile.h"

namespace aicsim::kernels {
inline namespace AICSIM_ARCH {

// Once on each core, before the first Spread into `expanded`.
__aicore__ void PrepareSpread(const tiling::Plan& plan, int tensor, const Bytes& expanded);

__aicore__ void Spread(const tiling::Plan& plan, int tensor, const tiling::Index& extents, const Bytes& expanded,
                       const Bytes& slot);

}  // namespace AICSIM_ARCH
}  // namespace aicsim::kernels
