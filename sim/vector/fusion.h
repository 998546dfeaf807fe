// What the vendor's compiler makes of two adjacent vector functions under --cce-simd-vf-fusion: one hardware loop, in
// which values pass through registers instead of UB.
#pragma once

#include <optional>

#include "sim/vector/calls.h"

namespace aicsim::sim::vector {

// Whether a function is one hardware loop of plain accesses and lane-wise work, with no store before it and nothing
// after it. A reduction is not.
bool MayFuse(const Source& source);

// Both must pass MayFuse, and the result does. Nothing if their loops differ in trips, or if one touches bytes that the
// other writes in another trip.
std::optional<Source> Fuse(const Source& first, const Source& second);

}  // namespace aicsim::sim::vector
