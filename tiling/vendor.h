// The plans that the vendor's broadcast tiling makes, which the baseline kernels run.
#pragma once

#include "tiling/plan.h"

namespace aicsim::tiling {

// UB is cut into equal slots: two for each tensor and one for each of the work's temporaries. `narrowest_bytes` is the
// graph's narrowest element, a mask counting as 1. Throws InputError if UB is too small.
Plan VendorPlan(const Problem& problem, int narrowest_bytes);

// For the vendor's tile operations, which keep broadcast operands compact in padded rows: its split of several axes,
// for six slots. Kernels for the 910B run these plans too.
Plan VendorTilePlan(const Problem& problem);

}  // namespace aicsim::tiling
