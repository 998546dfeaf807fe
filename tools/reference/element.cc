#include "tools/reference/element.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "isa/record/error.h"

namespace aicsim::tools {
namespace {

using isa::DType;

// For exponents of normal doubles.
double PowerOfTwo(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

int Exponent(const FloatFormat& format, double value) {
  return std::clamp(static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023, 1 - format.bias(),
                    format.bias() + (format.has_infinity ? 0 : 1));
}

template <class T>
T Read(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(value));
  return value;
}

uint64_t ReadBits(const std::byte* at, int bytes) {
  return bytes == 1   ? Read<uint8_t>(at)
         : bytes == 2 ? Read<uint16_t>(at)
         : bytes == 4 ? Read<uint32_t>(at)
                      : Read<uint64_t>(at);
}

double Decode(const FloatFormat& format, uint64_t bits) {
  if (format.bits == 64) return std::bit_cast<double>(bits);
  if (format.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  const int exponent = static_cast<int>(bits >> format.fraction_bits) & (2 * format.bias() + 1);
  const uint64_t fraction = bits & (one - 1);
  const double magnitude = exponent > 2 * format.bias() && (format.has_infinity || fraction == one - 1)
                               ? (fraction == 0 ? INFINITY : NAN)
                               : static_cast<double>(fraction + (exponent == 0 ? 0 : one)) *
                                     PowerOfTwo(std::max(exponent, 1) - format.bias() - format.fraction_bits);
  return std::copysign(magnitude, std::bit_cast<double>(bits << (64 - format.bits)));
}

uint64_t Encode(const FloatFormat& format, double value) {
  if (format.bits == 64) return std::bit_cast<uint64_t>(value);
  const uint64_t sign = uint64_t{std::signbit(value)} << (format.bits - 1);
  const uint64_t infinity = static_cast<uint64_t>(2 * format.bias() + 1) << format.fraction_bits;
  const double magnitude = std::abs(format.Round(value));
  if (!std::isfinite(magnitude) && !format.has_infinity) return sign | ((uint64_t{1} << (format.bits - 1)) - 1);
  if (!std::isfinite(magnitude)) return sign | infinity | uint64_t{std::isnan(value)} << (format.fraction_bits - 1);
  // A normal number's leading one carries into the exponent.
  return sign | ((static_cast<uint64_t>(Exponent(format, magnitude) + format.bias() - 1) << format.fraction_bits) +
                 static_cast<uint64_t>(magnitude / format.Ulp(magnitude)));
}

bool IsWhole(DType dtype) { return dtype == DType::kBool || IsInteger(dtype); }

}  // namespace

FloatFormat FloatFormat::Of(DType dtype) {
  if (dtype == DType::kF16 || dtype == DType::kC32) return {16, 10};
  if (dtype == DType::kBF16) return {16, 7};
  if (dtype == DType::kF8E4M3) return {8, 3, false};
  if (dtype == DType::kF8E5M2) return {8, 2};
  if (dtype == DType::kF32 || dtype == DType::kC64) return {32, 23};
  if (dtype == DType::kF64 || dtype == DType::kC128) return {64, 52};
  throw InputError(fmt::format("there is no host reference for {}", Name(dtype)));
}

double FloatFormat::epsilon() const { return PowerOfTwo(-fraction_bits); }
double FloatFormat::smallest_normal() const { return PowerOfTwo(1 - bias()); }
double FloatFormat::largest() const { return (has_infinity ? 2 - epsilon() : 4 - 4 * epsilon()) * PowerOfTwo(bias()); }
double FloatFormat::Ulp(double value) const { return PowerOfTwo(Exponent(*this, value)) * epsilon(); }
double FloatFormat::Flush(double value) const { return std::abs(value) < smallest_normal() ? value * 0 : value; }

double FloatFormat::Round(double value) const {
  if (bits == 64 || value == 0) return value;
  if (bits == 32) return static_cast<float>(value);
  const double ulp = Ulp(value);
  const double rounded = std::rint(value / ulp) * ulp;
  return std::abs(rounded) > largest() ? value * (has_infinity ? INFINITY : NAN) : rounded;
}

Element ReadElement(DType dtype, const std::byte* at) {
  if (IsWhole(dtype)) {
    const int spare = IsUnsigned(dtype) ? 0 : 64 - 8 * Bytes(dtype);
    return {.integer = static_cast<int64_t>(ReadBits(at, Bytes(dtype)) << spare) >> spare};
  }
  const FloatFormat format = FloatFormat::Of(dtype);
  const int part = format.bits / 8;
  return {Decode(format, ReadBits(at, part)), IsComplex(dtype) ? Decode(format, ReadBits(at + part, part)) : 0};
}

void WriteElement(DType dtype, const Element& element, std::byte* at) {
  if (IsWhole(dtype)) {
    std::memcpy(at, &element.integer, Bytes(dtype));
    return;
  }
  const FloatFormat format = FloatFormat::Of(dtype);
  const int part = format.bits / 8;
  for (int done = 0; done < Bytes(dtype); done += part) {
    const uint64_t bits = Encode(format, done == 0 ? element.re : element.im);
    std::memcpy(at + done, &bits, part);
  }
}

Element RoundElement(DType dtype, const Element& element) {
  std::byte bytes[16];
  WriteElement(dtype, element, bytes);
  return ReadElement(dtype, bytes);
}

std::string ElementText(DType dtype, const Element& element) {
  if (IsWhole(dtype)) return std::to_string(element.integer);
  const int digits = Bits(dtype) / (IsComplex(dtype) ? 2 : 1) == 64 ? 17 : 9;
  return fmt::format("{:.{}g}", element.re, digits) +
         (IsComplex(dtype) ? fmt::format("{:+.{}g}i", element.im, digits) : "");
}

}  // namespace aicsim::tools
