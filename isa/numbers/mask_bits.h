// The 256 bits of a mask register: one for each byte of a vector. A lane obeys the bit of its first byte.
#pragma once

#include <cstdint>

namespace aicsim::isa {

struct MaskBits {
  static constexpr int kWords = 4;

  // In one word, the bits that lanes of `pitch` bytes obey.
  static constexpr uint64_t LaneBits(uint32_t pitch) {
    return pitch == 4   ? 0x1111111111111111
           : pitch == 2 ? 0x5555555555555555
           : pitch == 1 ? ~uint64_t{0}
                        : 0x0101010101010101;
  }

  // Of the first `count` lanes, those whose index is a multiple of `step`.
  __attribute__((always_inline)) static constexpr MaskBits FirstLanes(uint32_t count, uint32_t pitch,
                                                                      uint32_t step = 1) {
    MaskBits mask{};
    const uint32_t end = count * pitch;
    if (step == 1) {
      const uint64_t part = LaneBits(pitch) & ((uint64_t{1} << end % 64) - 1);
      const auto word = [=](uint32_t i) { return i < end / 64 ? LaneBits(pitch) : i == end / 64 ? part : 0; };
      mask = {{word(0), word(1), word(2), word(3)}};
    } else {
      for (uint32_t bit = 0; bit < end; bit += step * pitch) mask.Set(bit);
    }
    return mask;
  }
  static constexpr MaskBits All() { return FirstLanes(64 * kWords, 1); }

  constexpr bool Has(uint32_t bit) const { return (words[bit / 64] >> bit % 64 & 1) != 0; }
  constexpr void Set(uint32_t bit) { words[bit / 64] |= uint64_t{1} << bit % 64; }
  constexpr bool AllLanes(uint32_t pitch) const {
    return (~(words[0] & words[1] & words[2] & words[3]) & LaneBits(pitch)) == 0;
  }
  constexpr bool AnyInBlock(uint32_t block, uint32_t pitch) const {
    return static_cast<uint32_t>((words[block / 2] & LaneBits(pitch)) >> 32 * (block % 2)) != 0;
  }

  uint64_t words[kWords];
};

}  // namespace aicsim::isa
