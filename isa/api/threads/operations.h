// The values of the threads' atomics and warp operations.
#pragma once

#include "isa/record/thread_code.h"

namespace aicsim::isa {

// Replaces each lane's first operand by its result. False if a shuffle's width is none that the chip has.
bool ExchangeInWarp(ThreadAction action, Warp& warp, uint32_t lanes);

template <class Visit>
[[gnu::always_inline]] inline void ForEachLane(uint32_t lanes, Visit&& visit) {
  if (lanes == ~0U) {
    for (uint32_t lane = 0; lane < kWarpLanes; ++lane) visit(lane);
  } else {
    for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<uint32_t>(__builtin_ctz(lanes)));
  }
}

}  // namespace aicsim::isa
