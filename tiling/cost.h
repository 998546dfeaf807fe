// What a plan costs, by a formula that takes about a microsecond. Both figures are a task's cycles, launch included.
#pragma once

#include "tiling/plan.h"

namespace aicsim::tiling {

double EstimateCycles(const Plan& plan, const Machine& machine);

// What EstimateCycles would give at least, for any plan on that many cores.
double LeastCycles(const Problem& problem, const Space& global, int cores);

}  // namespace aicsim::tiling
