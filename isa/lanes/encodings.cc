// The value of every code of the 4- and 8-bit float dtypes.
#include "isa/lanes/encodings.h"

#include <bit>

namespace aicsim::isa::lanes {
namespace {

constexpr uint32_t kNanBits = LayoutOf(DType::kF32).nan;
constexpr uint32_t kInfinityBits = LayoutOf(DType::kF32).overflow;

constexpr uint32_t Scaled(uint32_t significand, int exponent) {
  return std::bit_cast<uint32_t>(
      static_cast<float>(significand * std::bit_cast<double>(uint64_t(1023 + exponent) << 52)));
}

// A prefix gives the exponent's width. The exponent is a sign, then a magnitude without its leading one.
constexpr uint32_t HiFloat8Magnitude(uint32_t code) {
  if (code == HiFloat8::kInfinity) return kInfinityBits;
  if (code < 8) return code == 0 ? 0 : Scaled(1, static_cast<int>(code) + HiFloat8::kLeastExponent - 1);
  const int width = code >= 0x20 ? static_cast<int>(code >> 5) + 1 : static_cast<int>(code >> 4);
  const int fraction_bits = width > 2 ? 5 - width : 3;
  const int field = static_cast<int>(code >> fraction_bits) & ((1 << width) - 1);
  const int top = 1 << width >> 1;
  const int exponent = (field & top) != 0 ? -field : field | top;
  return Scaled(1 << fraction_bits | (code & ((1 << fraction_bits) - 1)), exponent - fraction_bits);
}

constexpr uint32_t Magnitude(const FloatLayout& layout, uint32_t code) {
  if (code > layout.largest) return code == layout.overflow && code != layout.nan ? kInfinityBits : kNanBits;
  const uint32_t below = code >> layout.fraction_bits == 0 ? 0 : (code >> layout.fraction_bits) - 1;
  return Scaled(code - (below << layout.fraction_bits),
                static_cast<int>(below) + 1 - layout.bias - layout.fraction_bits);
}

constexpr uint32_t ValueOf(DType dtype, uint32_t code) {
  if (dtype == DType::kF8E8M0) return code == 0xFF ? kNanBits : Scaled(1, static_cast<int>(code) - 127);
  if (dtype == DType::kHiF8 && code == HiFloat8::kNan) return kNanBits;
  const uint32_t sign = 1U << (Bits(dtype) - 1);
  const uint32_t magnitude =
      dtype == DType::kHiF8 ? HiFloat8Magnitude(code % sign) : Magnitude(LayoutOf(dtype), code % sign);
  return (code & sign) != 0 && magnitude != kNanBits ? magnitude | 0x80000000 : magnitude;
}

constexpr int kFirstTiny = static_cast<int>(DType::kF4E2M1);
constexpr auto kValues = [] {
  std::array<std::array<uint32_t, 256>, static_cast<int>(DType::kHiF8) + 1 - kFirstTiny> values{};
  for (size_t i = 0; i < values.size(); ++i) {
    for (uint32_t code = 0; code < 256; ++code) values[i][code] = ValueOf(static_cast<DType>(kFirstTiny + i), code);
  }
  return values;
}();

}  // namespace

const std::array<uint32_t, 256>& ValuesOf(DType dtype) { return kValues[static_cast<int>(dtype) - kFirstTiny]; }

constinit const decltype(HiFloat8::kCodes) HiFloat8::kCodes = [] {
  std::remove_const_t<decltype(kCodes)> codes{};
  for (uint32_t code = 1; code < kNan; ++code) {
    codes[(code == kInfinity ? kInfinityIndex : HiFloat8Magnitude(code) >> kIndexShift) - kFirstIndex] = code;
  }
  return codes;
}();

}  // namespace aicsim::isa::lanes
