// What would make a launch faster, and by how much: each gain comes from timing its log again with one thing changed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/timing/function_table.h"
#include "sim/timing/l2_cache.h"
#include "sim/timing/what_if.h"

namespace aicsim::sim::timing {

struct Evidence {
  const Parameters& parameters;
  const LaunchProfile& launch;
  const Log& log;
  std::span<const FunctionTable> functions;  // By core.
  const L2Cache& cache;                      // As the launch found it.
  int usable_cores = 0;
  uint32_t ub_bytes = 0;
  uint32_t used_ub_bytes = 0;
  bool asked = false;  // Otherwise only what is quick to find.
};

// The largest gain first.
std::vector<Advice> Advise(const Evidence& evidence);

}  // namespace aicsim::sim::timing
