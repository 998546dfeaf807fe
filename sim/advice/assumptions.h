// What in a launch's time rests on assumed figures, or on aicsim's guess at the vendor's instructions.
#pragma once

#include <vector>

#include "sim/timing/evidence.h"

namespace aicsim::sim::advice {

// Those with a share of 1% or more, the largest first. The launch has its bound already.
std::vector<Assumption> FindAssumptions(const timing::Evidence& evidence, const LaunchProfile& launch);

}  // namespace aicsim::sim::advice
