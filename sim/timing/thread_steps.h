// Turns a stretch of a SIMT function into steps of pipe V.
#pragma once

#include "sim/simt/thread_timer.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

// The names of those steps, which are told apart by their addresses.
inline constexpr char kThreadsName[] = "threads";
// It holds the sector with its address for its cycles. It has a burst if its atomics make round trips.
inline constexpr char kAtomicsName[] = "threads' atomics";

constexpr bool IsOfThreads(const Step& step) { return step.name == kThreadsName || step.name == kAtomicsName; }

// Appends one step at least.
void AppendStretch(const simt::Stretch& stretch, isa::Site site, Steps& steps);

}  // namespace aicsim::sim::timing
