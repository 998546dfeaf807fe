// What a TPipe needs of its queues. Users' files do not include this.
#pragma once

#include "isa/api/memory/checks.h"
#include "isa/api/memory/pipes.h"

namespace aicsim::isa {

// A bit for each id that a queue or the kernel holds.
inline uint64_t& TakenFlags(Core& core, Route route) {
  return core.tensor_state().layout.taken_flags[static_cast<int>(route.source)][static_cast<int>(route.target)];
}

// Consumes the flags that the buffers in a stretch of UB still hold.
void SettleQueues(Core& core, uint32_t address, uint32_t end, Site site);

}  // namespace aicsim::isa
