// The values of the threads' atomics and warp operations.
#pragma once

#include <array>

#include "isa/record/thread_code.h"

namespace aicsim::isa {

// Replaces each lane's first operand by its result. False if a shuffle's width is none that the chip has.
bool ExchangeInWarp(ThreadAction action, Warp& warp, uint32_t lanes);

// As a table, so that the compiler can vectorise loops which make a mask.
alignas(16) inline constexpr std::array<uint32_t, kWarpLanes> kLaneBits = [] {
  std::array<uint32_t, kWarpLanes> bits{};
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

template <class Visit>
[[gnu::always_inline]] inline void ForEachLane(uint32_t lanes, Visit&& visit) {
  if (lanes == ~0U) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kWarpLanes; ++lane) visit(lane);
  } else {
    for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<size_t>(__builtin_ctz(lanes)));
  }
}

template <class Word>
[[gnu::always_inline]] inline bool AreEqual(const Word* values, uint32_t lanes) {
  const Word first = values[__builtin_ctz(lanes)];
  Word differences = 0;
  ForEachLane(lanes, [&](size_t lane) { differences |= values[lane] ^ first; });
  return differences == 0;
}

}  // namespace aicsim::isa
