// Copies for memory that is too large for the host's caches. Runs are at least kMinStreamBytes and do not overlap.
#pragma once

#include <cstddef>

namespace aicsim::isa::lanes {

inline constexpr size_t kMinStreamBytes = 512;

// Fetches what lies `ahead_bytes` past what it reads.
void StreamIn(std::byte* to, const std::byte* from, size_t bytes, ptrdiff_t ahead_bytes);
// Writes past the caches. Other threads see the bytes only after FinishStreaming.
void StreamOut(std::byte* to, const std::byte* from, size_t bytes);
void FinishStreaming();

}  // namespace aicsim::isa::lanes
