#include "tests/isa/lanes/reference.h"
#include "tests/support/host_targets.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace aicsim::isa::lanes {
namespace {

using enum DType;

struct Shape {
  int fraction_bits;
  int least_exponent;
  Real largest;
  bool has_infinity = true;
};

Shape ShapeOf(DType dtype) {
  if (dtype == kF4E2M1) return {1, 0, 6, false};
  if (dtype == kF4E1M2) return {2, 0, 1.75, false};
  if (dtype == kF8E4M3) return {3, -6, 448, false};
  if (dtype == kF8E5M2) return {2, -14, 57344};
  if (dtype == kF16) return {10, -14, 65504};
  if (dtype == kBF16) return {7, -126, 0x1.FEp127};
  if (dtype == kF32) return {23, -126, 0x1.FFFFFEp127};
  return {52, -1022, 0x1.FFFFFFFFFFFFFp1023};
}

// value * 2^exponent, much sooner than std::ldexp gives it.
Real Scaled(Real value, int exponent) {
  const auto power = [](int64_t n) { return __builtin_bit_cast(double, (1023 + n) << 52); };
  return value * power(exponent / 2) * power(exponent - exponent / 2);
}

uint64_t Ones(int bits) { return ~uint64_t{0} >> (64 - bits); }

Real HiFloat8Magnitude(unsigned code) {
  if (code == 0x6F) return INFINITY;
  const auto number = [&](int exponent_bits, int fraction_bits) {
    const int fraction = code % (1 << fraction_bits);
    const int field = (code >> fraction_bits) % (1 << exponent_bits);
    const int half = (1 << exponent_bits) / 2;
    const int exponent = exponent_bits == 0 ? 0 : (field >= half ? -1 : 1) * (half + field % half);
    return Scaled(1 + Scaled(Real(fraction), -fraction_bits), exponent);
  };
  if (code >= 0b1100000) return number(4, 1);
  if (code >= 0b1000000) return number(3, 2);
  if (code >= 0b0100000) return number(2, 3);
  if (code >= 0b0010000) return number(1, 3);
  if (code >= 0b0001000) return number(0, 3);
  return code == 0 ? 0 : Scaled(1, static_cast<int>(code) - 23);
}

// Ties away from zero, between the two codes around the value.
uint64_t HiFloat8Bits(Real value, bool saturate) {
  static const std::map<Real, unsigned> codes = [] {
    std::map<Real, unsigned> all;
    for (unsigned code = 0; code < 0x80; ++code) all[code == 0x6F ? 49152 : HiFloat8Magnitude(code)] = code;
    return all;
  }();
  if (std::isnan(value)) return saturate ? 0 : 0x80;
  const Real size = std::min<Real>(std::abs(value), 49152);
  auto above = codes.lower_bound(size);
  if (above->first != size && size - std::prev(above)->first < above->first - size) --above;
  const unsigned code = saturate && above->second == 0x6F ? 0x6E : above->second;
  return code != 0 && value < 0 ? code | 0x80 : code;
}

uint64_t IntegerBits(DType dtype, Real value, Rounding rounding, bool saturate) {
  if (std::isnan(value)) return 0;
  const Real modulus = Scaled(1, Bits(dtype));
  const Real lowest = IsUnsigned(dtype) ? 0 : -modulus / 2;
  Real whole = Whole(value, rounding);
  if (saturate || std::isinf(value)) whole = std::clamp(whole, lowest, lowest + (modulus - 1));
  if (std::abs(whole) >= modulus) whole -= std::trunc(whole / modulus) * modulus;
  return static_cast<uint64_t>(whole < 0 ? whole + modulus : whole);
}

}  // namespace

Real ValueOf(DType dtype, uint64_t bits) {
  const int width = Bits(dtype);
  const bool negative = (bits >> (width - 1) & 1) != 0;
  if (!IsFloat(dtype)) return negative && !IsUnsigned(dtype) ? Real(bits) - Scaled(1, width) : Real(bits);
  if (dtype == kF8E8M0) return bits == 255 ? NAN : Scaled(1, static_cast<int>(bits) - 127);
  const uint64_t code = bits & Ones(width - 1);
  if (dtype == kHiF8) return bits == 0x80 ? NAN : (negative ? -1 : 1) * HiFloat8Magnitude(code);

  const Shape shape = ShapeOf(dtype);
  const int field = static_cast<int>(code >> shape.fraction_bits);
  const uint64_t fraction = code & Ones(shape.fraction_bits);
  Real size = Scaled((field == 0 ? 0 : 1) + Scaled(Real(fraction), -shape.fraction_bits),
                     shape.least_exponent + std::max(field - 1, 0));
  if (size > shape.largest) size = fraction == 0 ? INFINITY : NAN;
  return negative ? -size : size;
}

Real Whole(Real value, Rounding rounding) {
  if (rounding == Rounding::kFloor) return std::floor(value);
  if (rounding == Rounding::kCeil) return std::ceil(value);
  if (rounding == Rounding::kRound) return std::round(value);
  if (rounding == Rounding::kTrunc) return std::trunc(value);
  if (rounding == Rounding::kOdd) return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
  return std::rint(value);
}

uint64_t BitsOf(DType dtype, Real value, Rounding rounding, bool saturate) {
  if (!IsFloat(dtype)) return IntegerBits(dtype, value, rounding, saturate);
  if (dtype == kHiF8) return HiFloat8Bits(value, saturate);
  if (dtype == kF8E8M0) return !std::isfinite(value) ? 255 : value == 0 ? 0 : std::max(std::ilogb(value) + 127, 0);

  const int width = Bits(dtype);
  const Shape shape = ShapeOf(dtype);
  saturate |= width == 4;
  if (std::isnan(value)) return saturate ? 0 : Ones(width - 1);
  const uint64_t sign = std::signbit(value) ? uint64_t{1} << (width - 1) : 0;
  const auto exponent_of = [&](Real x) { return std::max(x == 0 ? -2000 : std::ilogb(x), shape.least_exponent); };

  Real size = INFINITY;
  if (std::isfinite(value)) {
    const int unit = exponent_of(value) - shape.fraction_bits;
    size = std::abs(Scaled(Whole(Scaled(value, -unit), rounding), unit));
    const bool inward = rounding == Rounding::kTrunc || rounding == Rounding::kOdd ||
                        rounding == (value < 0 ? Rounding::kCeil : Rounding::kFloor);
    if (inward) size = std::min(size, shape.largest);
  }
  if (saturate) size = std::min(size, shape.largest);
  if (size > shape.largest) return sign | (Ones(width - 1) ^ (shape.has_infinity ? Ones(shape.fraction_bits) : 0));
  const int exponent = exponent_of(size);
  const auto below = static_cast<uint64_t>(exponent - shape.least_exponent) << shape.fraction_bits;
  return sign | (below + static_cast<uint64_t>(Scaled(size, shape.fraction_bits - exponent)));
}

Elements::Elements(DType dtype, const std::vector<uint64_t>& values) : Elements(dtype, values.size()) {
  for (size_t i = 0; i < count_; ++i) {
    if (bits_ == 4) {
      data()[i / 2] = i % 2 == 0 ? values[i] : data()[i / 2] | values[i] << 4;
    } else {
      std::memcpy(data() + i * bits_ / 8, &values[i], bits_ / 8);
    }
  }
}

uint64_t Elements::operator[](size_t i) const {
  uint64_t word;
  std::memcpy(&word, data() + i * bits_ / 8, sizeof(word));
  return word >> (i * bits_ % 8) & Ones(bits_);
}

std::vector<uint64_t> Elements::All() const {
  std::vector<uint64_t> values(count_);
  for (size_t i = 0; i < count_; ++i) values[i] = (*this)[i];
  return values;
}

std::vector<uint64_t> Edges(DType dtype) {
  const int width = Bits(dtype);
  const uint64_t top = uint64_t{1} << (width - 1);
  std::vector<uint64_t> edges = {0, 1, top, top + 1, top - 1, Ones(width)};
  std::vector<Real> values = {1, 2, 3, 7, Real(width - 1), Real(width), Real(width + 1)};
  if (IsFloat(dtype)) {
    const Shape shape = ShapeOf(dtype);
    values = {1, 0.5, 2.5, 3, INFINITY, shape.largest, Scaled(1, shape.least_exponent)};
    edges.push_back(Ones(shape.fraction_bits));
  }
  for (const Real value : values) edges.insert(edges.end(), {BitsOf(dtype, value), BitsOf(dtype, -value)});
  return edges;
}

const std::vector<uint64_t>& Samples(DType dtype) {
  const int width = Bits(dtype);
  static std::vector<uint64_t> made[kDTypeCount];
  std::vector<uint64_t>& samples = made[Index(dtype)];
  if (!samples.empty()) return samples;
  if (width <= 16) {
    for (uint64_t bits = 0; bits <= Ones(width); ++bits) samples.push_back(bits);
    return samples;
  }
  samples = Edges(dtype);
  std::mt19937_64 random(1);
  for (int i = 0; i < 3001; ++i) {
    samples.push_back(random() & Ones(width));
    // Few significant bits, and a neighbour: these fall on and beside every kind of tie.
    const Real tie = Scaled(Real(random() >> (8 + random() % 56)), static_cast<int>(random() % 64) - 40);
    const uint64_t bits = BitsOf(dtype, i % 2 == 0 ? tie : -tie);
    samples.insert(samples.end(), {bits, (bits + random() % 3 - 1) & Ones(width)});
    samples.push_back(BitsOf(dtype, Scaled(Real(static_cast<int32_t>(random())), -24)));
  }
  return samples;
}

void OnEveryTarget(const std::function<void()>& body) {
  for (const Target target : aicsim::testing::HostTargets()) {
    SCOPED_TRACE(::testing::Message() << "target " << static_cast<int>(target));
    UseTarget(target);
    body();
  }
}

}  // namespace aicsim::isa::lanes
