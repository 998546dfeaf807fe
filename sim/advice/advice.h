// What would make a launch faster, and by how much: each gain comes from timing its log again with one thing changed.
#pragma once

#include <vector>

#include "sim/timing/evidence.h"

namespace aicsim::sim::advice {

// The largest gain first.
std::vector<Advice> Advise(const timing::Evidence& evidence, const LaunchProfile& launch);

}  // namespace aicsim::sim::advice
