// Turns a copy into steps: how long the core's own engine needs for it, and which bytes of GM it touches.
#pragma once

#include <vector>

#include "isa/record/command.h"
#include "sim/timing/guesses.h"
#include "sim/timing/l2_cache.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

void AppendCopy(const isa::Copy& copy, const Parameters& parameters, std::vector<Step>& steps, Guesses& guesses);

inline void MoveTo(Access& access, uint64_t address) {
  access.address = address;
  access.misaligned = (address | access.stride_bytes) % L2Cache::kSectorBytes != 0;
}

}  // namespace aicsim::sim::timing
