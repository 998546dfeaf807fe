// The least time in which the chip could do a launch's work.
#pragma once

#include "sim/timing/evidence.h"

namespace aicsim::sim::advice {

// Also fills in the bytes that it moved, and what it left in L2.
void FindBound(const timing::Evidence& evidence, LaunchProfile& launch);

}  // namespace aicsim::sim::advice
