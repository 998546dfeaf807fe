// What a launch's threads did, by source line.
#pragma once

#include <span>

#include "sim/profile/profile.h"
#include "sim/simt/thread_timer.h"

namespace aicsim::sim::simt {

// Fills in the launch's thread lines.
void DescribeThreads(std::span<const ThreadTimer* const> timers, LaunchProfile& launch);

}  // namespace aicsim::sim::simt
