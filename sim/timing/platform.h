// The SystemC model of the chip. A process has one, elaborated on first use and re-armed for each launch, so only
// one thread at a time may call this.
#pragma once

#include <optional>
#include <vector>

#include "sim/timing/l2_cache.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"
#include "sim/timing/timing.h"

namespace aicsim::sim::timing {

struct Simulation {
  const Parameters& parameters;
  int cores = 0;
  StepSource& steps;
  L2Cache& cache;
  Parameters::ColdCosts cold;
  SliceSink* slices = nullptr;
  isa::Group group;
};

struct Times {
  Cycles cycles = 0;  // On the slowest core.
  std::vector<CoreTime> cores;
  std::vector<LineTime> lines;
};

// Nothing, if the pipes deadlock.
std::optional<Times> Simulate(const Simulation& simulation);

// Whether the program has put its own model in place of L2 and HBM.
bool HasBoundMemory();

}  // namespace aicsim::sim::timing
