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
// With a pipe, only the buffers that it fills change, and each of those gets a twin.
Steps WithAnotherBuffer(const Steps& steps, Pipe filler = Pipe::kAll);

// Each wait for other cores is for the round before that at the same line, as if a stage ran one step ahead.
Steps WithLaterWaits(const Steps& steps);

// Barriers on all pipes give way to flags between the pipes that hand data on, where the kernel has none yet.
// Those beside the scalar unit's work or a meeting of cores stay.
Steps WithFlagsForBarriers(const Steps& steps, const Parameters& parameters);

// A tile starts at each call of the core's most frequent load.
int64_t CountTiles(const Steps& steps);
// Each `factor` tiles become one. Work that goes row by row, through reductions or the scalar unit, stays as it is.
Steps WithLargerTiles(const Steps& steps, int factor, const Parameters& parameters);
// All cores' tiles, dealt out again in equal shares.
Log Redealt(const Log& log, int cores);

// Where vector calls follow one another with nothing but barriers between, the short ones of a line become one call.
Steps WithLongerCalls(const Steps& steps);

// Whether the scalar unit waits here for the vector unit.
bool IsRoundTrip(const Step& step);
// The values that the scalar unit fetches from the vector unit stay there, and a short call spreads each.
Steps WithoutRoundTrips(const Steps& steps, const Step::Work& spread, uint32_t spread_cycles);

}  // namespace aicsim::sim::advice
