// The stores of a vector function whose addresses come from data, so that no run is like another. Usually they meet
// nothing else in the function, and then a pass over their addresses can stand for the whole analysis.
#pragma once

#include "sim/check/footprint.h"

namespace aicsim::sim::check {

// Adds this run's scattered and squeezed stores, each line's as its span. False if one may meet another access.
// `owners` is scratch space.
bool AddScatters(Footprint& footprint, const isa::VectorFunction& function, std::vector<uint32_t>& owners);

}  // namespace aicsim::sim::check
