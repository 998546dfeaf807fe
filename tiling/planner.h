// Our plans: the candidates for a problem, and the one that the cost formula likes best.
#pragma once

#include <vector>

#include "tiling/plan.h"

namespace aicsim::tiling {

// Throws InputError for shapes that do not broadcast, or too small a UB.
Plan BestPlan(const Problem& problem);

// Padded rows, in tiles of the caller's capacity, which has the output's rank. Throws InputError if they do not fit.
Plan PlanWithTile(const Problem& problem, const Shape& tile);

struct Candidate {
  Choice choice;
  double cycles = 0;  // By the formula.
};

// Choices that can run, cheapest first. Their tiles are boxes of RowSpace(problem, true). Core counts that could not
// come within `slack` times the cheapest are left out.
std::vector<Candidate> Candidates(const Problem& problem, double slack);

// The collapsed problem. The 910B copies only contiguous runs, so where an input has none, a last axis of extent 1
// makes each element a row.
Space RowSpace(const Problem& problem, bool merge_axes);

[[noreturn]] void RefuseSmallUb(const Problem& problem);

}  // namespace aicsim::tiling
