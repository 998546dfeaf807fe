// What lets a check leave out the middle trips of a loop.
//
// Whether two accesses are ordered depends only on the syncs between them, and trips share their UB addresses. So two
// trips in a row show every race in UB that any would. Only GM accesses move: those of the trips left out are logged
// as one shape each, and the last few trips run in full, so that the clocks pass those shapes as they would have.
#pragma once

#include <vector>

#include "sim/check/access.h"
#include "sim/stream/observer.h"

namespace aicsim::sim::check {

// The GM side of one copy of a loop.
struct Sweep {
  Access Over(int64_t first_trip, int64_t end_trip) const;

  isa::Pipe pipe;
  Access access;  // In trip 0.
  int64_t stride_bytes;
};

std::vector<Sweep> SweepsOf(const Trips& trips);

// Whether a trip below `end_trip` writes bytes that another touches, except where no address moves.
bool TripsCollide(std::span<const Sweep> sweeps, int64_t end_trip);

// The trips, one at least, after which the end of earlier work is known to every pipe that the loop ever tells of it.
int64_t LagOf(const Trips& trips);

}  // namespace aicsim::sim::check
