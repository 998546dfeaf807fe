// What a block keeps for its SIMT functions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "isa/record/thread_code.h"

namespace aicsim::isa {

class Core;
class Threads;

struct ThreadState {
  std::optional<Dim3> threads;  // Of the function that is about to start.
  std::optional<Dim3> grid;
  uint64_t dynamic_ub_bytes = 0;
  Threads* running = nullptr;
  std::shared_ptr<Threads> waiting;  // Until they end, which may be after their call has returned.
};

// For thread code that the pass could not inline, and that therefore calls aicsim_access.
void* AccessFromThread(Threads& threads, void* at, uint64_t bytes, bool writes, Site site);

// The scalar unit is about to access memory while threads wait. If it is polling, they run for a while.
void ServeThreads(Core& core, const void* at, bool writes);

}  // namespace aicsim::isa
