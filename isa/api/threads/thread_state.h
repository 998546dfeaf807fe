// What a block keeps for its SIMT functions.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/record/thread_code.h"

namespace aicsim::isa {

class Threads;

struct ThreadState {
  std::optional<Dim3> threads;  // Of the function that is about to start.
  std::optional<Dim3> grid;
  uint64_t dynamic_ub_bytes = 0;
  Threads* running = nullptr;
};

// For thread code that the pass could not inline, and that therefore calls aicsim_access.
void* AccessFromThread(Threads& threads, void* at, uint64_t bytes, bool writes, Site site);

}  // namespace aicsim::isa
