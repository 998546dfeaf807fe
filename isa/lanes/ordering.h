// The rearrangements in which data decides where an element goes. The rules of isa/lanes/lanes.h hold here too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aicsim::isa::lanes {

// Moves down the elements that the mask marks, and gives their number. It may write to any of `count` elements.
size_t Compress(int element_bytes, void* dst, const void* mask, const void* src, size_t count);

// For each of `count` bits, a multiple of 32 up to 256, how many before it are set.
void CountBefore(uint8_t* dst, const void* mask, size_t count);

// Where each score goes in a stable sort, highest first. Scores are a sign and a magnitude, so both zeros are equal.
inline constexpr size_t kRanked = 32;
void Rank(int32_t* places, const uint32_t* scores);

struct OffsetRange {
  int32_t lowest = INT32_MAX;
  int32_t highest = INT32_MIN;
  uint32_t all_bits = 0;
};
// Widens the range to hold each base + offset, which wraps at 32 bits as the chip's addresses do.
void Include(OffsetRange& range, const void* offsets, size_t count, uint32_t base);

}  // namespace aicsim::isa::lanes
