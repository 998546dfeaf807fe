#include "tools/reference/rules.h"

#include <fmt/core.h>

#include <cmath>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {
namespace {

using isa::DType;

constexpr FloatFormat kFloat32{32, 23};

int64_t FloorQuotient(int64_t x, int64_t y) {
  if (y == 0) return 0;
  if (y == -1) return static_cast<int64_t>(-static_cast<uint64_t>(x));
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

// Every float narrower than 64 bits is divided as float32.
double Quotient(DType dtype, double x, double y, bool flush) {
  if (dtype == DType::kF64) return x / y;
  if (!flush) return kFloat32.Round(x / y);
  return kFloat32.Flush(kFloat32.Round(kFloat32.Flush(x) / kFloat32.Flush(y)));
}

// Smith's formula.
template <class Real>
Element ComplexQuotient(const Element& x, const Element& y) {
  const Real a = x.re, b = x.im, c = y.re, d = y.im;
  const auto element = [](Real re, Real im) { return Element{static_cast<double>(re), static_cast<double>(im)}; };
  if (c == 0 && d == 0) return element(a / std::abs(c), b / std::abs(d));
  if (std::abs(c) >= std::abs(d)) {
    const Real r = d / c;
    return element((a + b * r) / (c + d * r), (b - a * r) / (c + d * r));
  }
  const Real r = c / d;
  return element((a * r + b) / (d + c * r), (b * r - a) / (d + c * r));
}

bool Finite(const Element& value) { return std::isfinite(value.re) && std::isfinite(value.im); }

bool SameBits(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// How far `got` is from `expected`, counting as no distance an overflow or a flush that `allowed` could have caused.
double Distance(const FloatFormat& format, double got, double expected, double allowed) {
  if (!std::isfinite(expected)) return SameBits(got, expected) ? 0 : INFINITY;
  if (std::isinf(got) && got * expected > 0 && std::abs(expected) + allowed >= format.largest()) return 0;
  if (got == 0 && std::abs(expected) - allowed < format.smallest_normal()) return 0;
  return std::abs(got - expected);
}

bool WithinNorm(const FloatFormat& format, const Element& got, const Element& expected, double amount,
                bool finite_operands) {
  if (!finite_operands || !Finite(expected)) {
    const auto agrees = [&](double g, double e) {
      return std::isfinite(e) ? std::isfinite(g) || std::isinf(format.Round(e)) : SameBits(g, e);
    };
    return agrees(got.re, expected.re) && agrees(got.im, expected.im);
  }
  const double allowed = amount * format.epsilon() * std::hypot(expected.re, expected.im) + format.smallest_normal();
  return std::hypot(Distance(format, got.re, expected.re, allowed), Distance(format, got.im, expected.im, allowed)) <=
         allowed;
}

}  // namespace

Element Divide(DType dtype, const Element& x, const Element& y, bool flush) {
  if (IsInteger(dtype)) return {.integer = FloorQuotient(x.integer, y.integer)};
  if (!IsComplex(dtype)) return {Quotient(dtype, x.re, y.re, flush)};
  const auto part = [flush](double value) { return flush ? kFloat32.Flush(value) : value; };
  // Finite operands get a format whose own range and rounding do not matter. The others are defined by float64.
  const auto quotient = Finite(x) && Finite(y) ? ComplexQuotient<long double> : ComplexQuotient<double>;
  return quotient({part(x.re), part(x.im)}, {part(y.re), part(y.im)});
}

Element FloorDivide(DType dtype, const Element& x, const Element& y, bool flush) {
  Element quotient = Divide(dtype, x, y, flush);
  quotient.re = std::floor(quotient.re);
  return quotient;
}

Element ExpOfDifference(DType, const Element& x, const Element& y, bool) { return {std::exp(x.re - y.re)}; }

Tolerance Tolerance::Parse(std::string_view text) {
  const std::vector<std::string> parts = Split(Lowercase(text), ':');
  if (parts.size() == 1 && parts[0] == "exact") return {};
  if (parts.size() == 1 && parts[0] == "expdif") return {Kind::kExpDif};
  const double amount = parts.size() == 2 ? ParseNumber<double>(parts[1]).value_or(-1) : -1;
  if (amount >= 0 && parts[0] == "ulp") return {Kind::kUlp, amount};
  if (amount >= 0 && parts[0] == "norm") return {Kind::kNorm, amount};
  throw InputError(fmt::format("'{}' is not a tolerance: write exact, ulp:N, norm:N or expdif", text));
}

Tolerance Tolerance::Of(Rule rule, DType dtype) {
  if (IsComplex(dtype)) return {Kind::kNorm, 4};
  if (rule != ExpOfDifference) return {};
  return dtype == DType::kBF16 ? Tolerance{Kind::kUlp, 1} : Tolerance{Kind::kExpDif};
}

bool Tolerance::Admits(DType dtype, const Element& got, const Element& expected, const Element& x,
                       const Element& y) const {
  if (IsInteger(dtype) || dtype == DType::kBool) return got.integer == RoundElement(dtype, expected).integer;
  const FloatFormat format = FloatFormat::Of(dtype);
  const double rounded = format.Round(expected.re);
  if (SameBits(got.re, rounded) && SameBits(got.im, format.Round(expected.im))) return true;
  if (kind == Kind::kExact) return false;
  if (kind == Kind::kNorm) return WithinNorm(format, got, expected, amount, Finite(x) && Finite(y));

  const double centre = std::isinf(rounded) ? expected.re : rounded;
  const double relative = (std::abs(x.re - y.re) / 2 + 2) * format.epsilon();
  const double allowed = kind == Kind::kUlp ? amount * format.Ulp(centre) : relative * std::abs(centre);
  // Among subnormals the spacing is wider than any relative bound.
  return std::isfinite(allowed) && got.im == expected.im &&
         Distance(format, got.re, centre, allowed) <= std::fmax(allowed, kind == Kind::kUlp ? 0 : format.Ulp(0));
}

}  // namespace aicsim::tools
