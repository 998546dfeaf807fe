// A scalar second definition of the number formats, in plain mathematics. It shares no code with isa/lanes.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "isa/lanes/primitives.h"

namespace aicsim::isa::lanes {

using Real = long double;  // Holds every 64-bit integer.

Real ValueOf(DType dtype, uint64_t bits);
// The bits that the chip's documentation gives for a conversion's result.
uint64_t BitsOf(DType dtype, Real value, Rounding rounding = Rounding::kRint, bool saturate = false);
Real Whole(Real value, Rounding rounding);

// Densely packed elements, one byte off every alignment, with a guard after them.
class Elements {
 public:
  Elements(DType dtype, size_t count)
      : bits_(Bits(dtype)), count_(count), bytes_((count * bits_ + 7) / 8 + 17, kGuard) {}
  Elements(DType dtype, const std::vector<uint64_t>& values);

  uint64_t operator[](size_t i) const;
  std::vector<uint64_t> All() const;
  uint8_t* data() { return &bytes_[1]; }
  const uint8_t* data() const { return &bytes_[1]; }
  bool GuardIsIntact() const { return bytes_[0] == kGuard && bytes_[bytes_.size() - 16] == kGuard; }

 private:
  static constexpr uint8_t kGuard = 0xA5;

  int bits_;
  size_t count_;
  std::vector<uint8_t> bytes_;
};

// The dtype's extremes and special values.
std::vector<uint64_t> Edges(DType dtype);
// Every bit pattern of up to 16 bits; otherwise the edges, ties and seeded values of every magnitude.
const std::vector<uint64_t>& Samples(DType dtype);

// Runs `body` on each instruction set that this host has.
void OnEveryTarget(const std::function<void()>& body);

}  // namespace aicsim::isa::lanes
