// Changes to a sample of a SIMT function's work that imitate a change to the function.
#pragma once

#include <cstdint>
#include <functional>

#include "sim/simt/thread_sample.h"

namespace aicsim::sim::advice {

using simt::Sample;
using SiteFilter = std::function<bool(const isa::ThreadSite&)>;

// The lanes of those sites' accesses to one memory take neighbouring elements, which in GM no other warp takes.
Sample WithNeighbouringLanes(Sample sample, const SiteFilter& wanted, isa::Space space);
// Steps of one site that have few lanes are joined into full ones.
Sample WithFullWarps(Sample sample);
// Only the first warps of each block are left.
Sample WithFewerWarps(Sample sample, uint32_t warps);
// There are `factor` times as many warps, and as much more work.
Sample WithMoreWarps(Sample sample, uint32_t factor);
// The work of several blocks, one after another: as trips of one function, or else as they are.
Sample OfSeveralBlocks(const Sample& sample, uint32_t blocks, bool as_trips);

}  // namespace aicsim::sim::advice
