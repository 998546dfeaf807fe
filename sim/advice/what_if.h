// Changes to a launch's log that imitate a change to its kernel, so that timing it again gives that change's gain.
#pragma once

#include <cstdint>

#include "sim/timing/parameters.h"
#include "sim/timing/step.h"

namespace aicsim::sim::advice {

using isa::Pipe;
using timing::Log;
using timing::Parameters;
using timing::Step;
using timing::Steps;

inline bool IsLoad(const Step& step) { return IsCopy(step) && !step.access.writes(); }

// Each wait for a free buffer is ended by the release that ended the wait before it at the same line.
Steps WithAnotherBuffer(const Steps& steps);

// Barriers on all pipes give way to flags between the pipes that hand data on, where the kernel has none yet.
// Those beside the scalar unit's work or a meeting of cores stay.
Steps WithFlagsForBarriers(const Steps& steps, const Parameters& parameters);

// A tile starts at each call of the core's most frequent load.
int64_t CountTiles(const Steps& steps);
// Each `factor` tiles become one.
Steps WithLargerTiles(const Steps& steps, int factor, const Parameters& parameters);
// All cores' tiles, dealt out again in equal shares.
Log Redealt(const Log& log, int cores);

}  // namespace aicsim::sim::advice
