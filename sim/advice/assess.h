// Judges a launch that has just been timed: how fast it could be, and what would bring it nearer.
#pragma once

#include "sim/profile/profile.h"
#include "sim/timing/timing.h"

namespace aicsim::sim {

// Fills in the launch's bound, assumptions and advice. It must come before the next launch on `timing`.
void Assess(Timing& timing, LaunchProfile& launch);

}  // namespace aicsim::sim
