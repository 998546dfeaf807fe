// What a launch's threads did, by source line, and what to change.
#pragma once

#include <span>

#include "sim/profile/profile.h"
#include "sim/simt/thread_timer.h"

namespace aicsim::sim::simt {

// Fills in the launch's thread lines, and adds notes on those that lose the most.
void DescribeThreads(std::span<const ThreadTimer* const> timers, const Parameters& parameters, LaunchProfile& launch);

}  // namespace aicsim::sim::simt
