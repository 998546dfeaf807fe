// The least time in which the chip could do a launch's work.
#pragma once

#include "sim/timing/evidence.h"

namespace aicsim::sim::advice {

void FindBound(const timing::Evidence& evidence, LaunchProfile& launch);

}  // namespace aicsim::sim::advice
