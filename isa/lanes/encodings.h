// The bit layouts of the floating-point dtypes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/numbers/dtype.h"

namespace aicsim::isa::lanes {

// A format with a sign, a biased exponent and subnormals. Its codes are magnitudes: they lack the sign.
struct FloatLayout {
  int fraction_bits;
  int bias;
  uint64_t largest;
  uint64_t overflow;  // Infinity, where there is one.
  uint64_t nan;
};

constexpr FloatLayout LayoutOf(DType dtype) {
  switch (dtype) {
    case DType::kF4E2M1:
      return {1, 1, 7, 7, 0};
    case DType::kF4E1M2:
      return {2, 1, 7, 7, 0};
    case DType::kF8E4M3:
      return {3, 7, 0x7E, 0x7F, 0x7F};
    case DType::kF8E5M2:
      return {2, 15, 0x7B, 0x7C, 0x7F};
    case DType::kF16:
      return {10, 15, 0x7BFF, 0x7C00, 0x7FFF};
    case DType::kBF16:
      return {7, 127, 0x7F7F, 0x7F80, 0x7FFF};
    case DType::kF32:
      return {23, 127, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF};
    default:
      return {52, 1023, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000, 0x7FFFFFFFFFFFFFFF};
  }
}

// The float32 bits of each code of a float dtype of at most 8 bits.
const std::array<uint32_t, 256>& ValuesOf(DType dtype);

// hifloat8 has tapered precision: 3 fraction bits near 1, and none at the small end.
struct HiFloat8 {
  static constexpr int kLeastExponent = -22;
  static constexpr uint32_t kLargest = 0x6E;
  static constexpr uint32_t kInfinity = 0x6F;
  static constexpr uint32_t kNan = 0x80;

  // A positive float32's exponent and three leading fraction bits index its code, from 2^kLeastExponent to infinity.
  static constexpr uint32_t kIndexShift = 20;
  static constexpr uint32_t kFirstIndex = (127 + kLeastExponent) << 3;
  static constexpr uint32_t kInfinityIndex = ((127 + 15) << 3) + 4;
  static const std::array<uint32_t, kInfinityIndex - kFirstIndex + 1> kCodes;
};

}  // namespace aicsim::isa::lanes
