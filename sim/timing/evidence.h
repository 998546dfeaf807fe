// What a timed launch leaves for its bound and its advice. It is valid until the next launch begins.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "sim/simt/thread_sample.h"
#include "sim/timing/function_table.h"
#include "sim/timing/guesses.h"
#include "sim/timing/l2_cache.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

inline constexpr int64_t kMaxLoggedSteps = 1'000'000;

struct Evidence {
  const Chip& chip;
  const Parameters& parameters;
  const Log& log;                            // Empty if the launch was too long to keep.
  std::span<const FunctionTable> functions;  // By core.
  L2Cache::Footprint footprint;
  int64_t issue_cycles = 0;  // Of all the vector instructions, at full rate.
  int64_t cube_cycles = 0;   // Likewise of all the Mmads.
  Guesses guesses;           // Summed over cores.
  int asked_repeats = 1;
  int usable_cores = 0;
  uint32_t ub_bytes = 0;
  isa::BySpace<uint32_t> used_bytes{};  // On the core that uses most.
  bool asked = false;                   // For advice. Otherwise only what is quick to find is wanted.
  bool has_threads = false;
  isa::Group group;
  const simt::Sampler& sampler;
  // The cycles of another log in the launch's place, or nothing if it deadlocks. Null if a program's own model is the
  // memory, since that cannot go back in time.
  std::function<std::optional<Cycles>(const Log&)> retime;
};

}  // namespace aicsim::sim::timing
