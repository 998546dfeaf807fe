// Scalars of the number formats that C++ lacks. Each is exactly its bits, so it may be copied to and from a tensor.
#pragma once

#include <cstdint>
#include <type_traits>

#include "isa/numbers/dtype.h"

// Where the compiler has a 16-bit float type of its own, `half` is that type, as it is on the device.
#if defined(__FLT16_MAX__) && (defined(__clang__) || defined(__x86_64__) || __GNUC__ >= 13)
#define AICSIM_NATIVE_HALF 1
#else
#define AICSIM_NATIVE_HALF 0
#endif

namespace aicsim::isa {

// The bits of the nearest number of a real dtype, and the value of such bits.
uint64_t EncodeNumber(DType dtype, double value);
double DecodeNumber(DType dtype, uint64_t bits);

template <class T>
using IfNumber = std::enable_if_t<std::is_convertible_v<T, double>, int>;

// An IEEE 754 format of 16 bits. It converts both ways implicitly, rounding to nearest even.
template <int kFractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;
  template <class T, IfNumber<T> = 0>
  constexpr ShortFloat(T value) : storage(Encode(static_cast<double>(value))) {}

  static constexpr ShortFloat FromBits(uint16_t bits) { return __builtin_bit_cast(ShortFloat, bits); }
  constexpr uint16_t bits() const { return storage; }

  constexpr operator float() const {
    const uint32_t sign = uint32_t{storage} >> 15 << 31;
    const uint32_t magnitude = storage & 0x7FFF;
    const uint32_t aligned = sign | magnitude << (23 - kFractionBits);
    if (magnitude >= kInfinity) return __builtin_bit_cast(float, aligned | 0x7F800000U);
    return __builtin_bit_cast(float, aligned) * __builtin_bit_cast(float, (254 - kBias) << 23);
  }

  constexpr ShortFloat operator-() const { return FromBits(storage ^ 0x8000); }
  constexpr ShortFloat& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  constexpr ShortFloat& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  constexpr ShortFloat& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  constexpr ShortFloat& operator/=(float other) { return *this = static_cast<float>(*this) / other; }

  uint16_t storage;  // Public, or compilers would warn of a memcpy into it.

 private:
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr uint32_t kInfinity = 0x7FFF >> kFractionBits << kFractionBits;

  static constexpr uint16_t Encode(double value) {
    if (value != value) return 0x7FFF;
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const uint64_t sign = bits >> 63 << 15;
    const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023 + kBias;
    if (exponent < -kFractionBits) return static_cast<uint16_t>(sign);
    const int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t significand = (bits << 12 >> 12) | uint64_t{1} << 52;
    const uint64_t rounded =
        (significand + (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    const uint64_t magnitude = rounded + (static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << kFractionBits);
    return static_cast<uint16_t>(sign | (magnitude < kInfinity ? magnitude : kInfinity));
  }
};

// Two of one format give that format; any other mix goes through float.
template <int n>
constexpr ShortFloat<n> operator+(ShortFloat<n> a, ShortFloat<n> b) {
  return a += b;
}
template <int n>
constexpr ShortFloat<n> operator-(ShortFloat<n> a, ShortFloat<n> b) {
  return a -= b;
}
template <int n>
constexpr ShortFloat<n> operator*(ShortFloat<n> a, ShortFloat<n> b) {
  return a *= b;
}
template <int n>
constexpr ShortFloat<n> operator/(ShortFloat<n> a, ShortFloat<n> b) {
  return a /= b;
}

using Float16 = ShortFloat<10>;
using BFloat16 = ShortFloat<7>;

// A byte that holds a number of 8 bits, or one or two of 4 bits, of which it converts the first.
template <DType dtype, int kPerByte = 8 / Bits(dtype)>
struct ByteNumber {
  ByteNumber() = default;
  template <class T, IfNumber<T> = 0>
  constexpr ByteNumber(T value)
      : bits(__builtin_is_constant_evaluated() && static_cast<double>(value) == 0
                 ? 0
                 : static_cast<uint8_t>(EncodeNumber(dtype, static_cast<double>(value)))) {}

  operator float() const { return static_cast<float>(DecodeNumber(dtype, bits)); }

  uint8_t bits;
};

}  // namespace aicsim::isa
