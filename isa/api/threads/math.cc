// The threads' math functions and conversions. The pass sends a thread's call of expf to aicsim_expf, and so on.
#include <cmath>
#include <limits>
#include <numbers>

#include "isa/api/simt/conversions.h"
#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

float Flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

double SinPi(double x) {
  const double turn = std::remainder(x, 2);
  if (std::abs(turn) == 1 || turn == 0) return std::copysign(0.0, x);
  return std::sin(std::numbers::pi * (std::abs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn));
}
double CosPi(double x) { return std::sin(std::numbers::pi * (0.5 - std::abs(std::remainder(x, 2)))); }

double ScaledErfc(double x) {
  if (x < 25) return std::exp(x * x) * std::erfc(x);
  const double t = 1 / (2 * x * x);
  return (1 - t + 3 * t * t - 15 * t * t * t) * std::numbers::inv_sqrtpi / x;
}

// Newton's method on the logarithm, which is concave, so that it converges from any start.
double InverseErfc(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? kInfinite : y == 2 ? -kInfinite : NAN;
  if (y >= 1) return y == 1 ? 0 : -InverseErfc(2 - y);
  double x = std::sqrt(-std::log(y));
  for (int i = 0; i < 8; ++i) x += std::log(std::erfc(x) / y) * ScaledErfc(x) / (2 * std::numbers::inv_sqrtpi);
  return x;
}
double InverseErf(double y) {
  if (std::abs(y) < 1e-4) return y / (2 * std::numbers::inv_sqrtpi) * (1 + std::numbers::pi / 12 * y * y);
  return std::copysign(InverseErfc(1 - std::abs(y)), y);
}

double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double ModifiedBessel(int order, double x) {
  if (std::isnan(x)) return x;
  const double value = std::abs(x) > 100 ? kInfinite : std::cyl_bessel_i(order, std::abs(x));
  return order == 1 ? std::copysign(value, x) : value;
}

}  // namespace

extern "C" {

#define AICSIM_MATH(name, cost, flushes, parameters, value)                                        \
  float aicsim_##name parameters {                                                                 \
    const auto In = [](float in) -> double { return (flushes) ? Flushed(in) : in; };               \
    const auto result = static_cast<float>(value);                                                 \
    return std::isnan(result) ? std::bit_cast<float>(0x7FFFFFFF) : static_cast<float>(In(result)); \
  }
#include "isa/api/threads/math.def"

uint64_t aicsim_convert(DType to, DType from, Rounding rounding, bool saturates, uint64_t bits) {
  const lanes::Mode mode{running != nullptr ? running->control : CoreState::kDefaultControl};
  const lanes::Conversion conversion = IsInteger(to) ? lanes::Conversion{to, from, rounding, true}
                                                     : lanes::ConversionUnder(mode, to, from, rounding, saturates);
  uint64_t result = 0;
  lanes::Convert(conversion, &result, &bits, 1);
  return result;
}

bool aicsim_in_thread() { return running != nullptr && Core::Running().tensor_state().threads.running != nullptr; }

int aicsim_space_of(const void* pointer) {
  const Core& core = Core::Running();
  const GlobalMemory::Range* range = core.memory().Before(pointer);
  if (range != nullptr && range->Holds(pointer, 1)) return static_cast<int>(Space::kGm);
  return static_cast<uint64_t>(static_cast<const std::byte*>(pointer) - core.ub) < core.ub_bytes
             ? static_cast<int>(Space::kUb)
             : -1;
}
}

}  // namespace aicsim::isa
