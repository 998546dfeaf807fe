// The threads' conversions: __float2int_rn and its kin. A suffix names the rounding, and _sat asks for saturation.
#pragma once

#include "isa/api/simt/threads.h"
#include "isa/api/simt/vectors.h"
#include "isa/record/casts.h"

namespace aicsim::isa {

using lanes::Rounding;

// To an integer it always saturates. To a float, the control register decides as it does for Cast.
extern "C" uint64_t aicsim_convert(DType to, DType from, Rounding rounding, bool saturates, uint64_t bits);

template <class To, Rounding rounding, bool saturates = false, class From>
To Converted(From value) {
  return FromWord<To>(aicsim_convert(kDType<To>, kDType<From>, rounding, saturates, ToWord(value)));
}
template <class To, Rounding rounding, bool saturates = false, class From>
Vector2<To> Converted(Vector2<From> pair) {
  return {Converted<To, rounding, saturates>(pair.x), Converted<To, rounding, saturates>(pair.y)};
}

}  // namespace aicsim::isa

// They are templates only so that a program pays for none that it does not call.
#define AICSIM_CONVERSION(name, From, To, rounding)                                \
  template <class Part = To>                                                       \
  auto name(From x) {                                                              \
    return aicsim::isa::Converted<Part, aicsim::isa::Rounding::rounding>(x);       \
  }                                                                                \
  template <class Part = To>                                                       \
  auto name##_sat(From x) {                                                        \
    return aicsim::isa::Converted<Part, aicsim::isa::Rounding::rounding, true>(x); \
  }
#define AICSIM_ROUNDINGS(name, From, To)         \
  AICSIM_CONVERSION(name##_rn, From, To, kRint)  \
  AICSIM_CONVERSION(name##_rz, From, To, kTrunc) \
  AICSIM_CONVERSION(name##_rd, From, To, kFloor) \
  AICSIM_CONVERSION(name##_ru, From, To, kCeil)  \
  AICSIM_CONVERSION(name##_rna, From, To, kRound)
#define AICSIM_WITH_INTEGER(name, T, integer, Integer) \
  AICSIM_ROUNDINGS(__##name##2##integer, T, Integer)   \
  AICSIM_ROUNDINGS(__##integer##2##name, Integer, T)
#define AICSIM_REAL(name, T)                            \
  AICSIM_WITH_INTEGER(name, T, int, int32_t)            \
  AICSIM_WITH_INTEGER(name, T, uint, uint32_t)          \
  AICSIM_WITH_INTEGER(name, T, ll, long long)           \
  AICSIM_WITH_INTEGER(name, T, ull, unsigned long long) \
  AICSIM_ROUNDINGS(__##name##2half, T, half)            \
  AICSIM_ROUNDINGS(__##name##2bfloat16, T, bfloat16_t)
AICSIM_REAL(float, float)
AICSIM_REAL(half, half)
AICSIM_REAL(bfloat16, bfloat16_t)
AICSIM_ROUNDINGS(__float2float, float, float)
AICSIM_ROUNDINGS(__float22half2, float2, half)
AICSIM_ROUNDINGS(__float22bfloat162, float2, bfloat16_t)
AICSIM_CONVERSION(__float2half_ro, float, half, kOdd)
AICSIM_CONVERSION(__float22half2_ro, float2, half, kOdd)
AICSIM_CONVERSION(__float22hif82_rna, float2, hifloat8_t, kRound)
AICSIM_CONVERSION(__float22hif82_rh, float2, hifloat8_t, kHybrid)
AICSIM_CONVERSION(__half22hif82_rna, half2, hifloat8_t, kRound)
AICSIM_CONVERSION(__half22hif82_rh, half2, hifloat8_t, kHybrid)
#undef AICSIM_REAL
#undef AICSIM_WITH_INTEGER
#undef AICSIM_ROUNDINGS
#undef AICSIM_CONVERSION

inline half __float2half(float x) { return static_cast<half>(x); }
inline float __half2float(half x) { return x; }
inline bfloat16_t __float2bfloat16(float x) { return x; }
inline float __bfloat162float(bfloat16_t x) { return x; }
inline half2 __floats2half2_rn(float x, float y) { return {__float2half(x), __float2half(y)}; }
inline bfloat16x2_t __floats2bfloat162_rn(float x, float y) { return {x, y}; }
inline bfloat16x2_t __float2bfloat162_rn(float x) { return {x, x}; }
inline bfloat16x2_t __bfloat162bfloat162(bfloat16_t x) { return {x, x}; }
inline float2 __half22float2(half2 pair) { return {pair.x, pair.y}; }
inline float2 __bfloat1622float2(bfloat16x2_t pair) { return {pair.x, pair.y}; }
inline float2 __hif822float2(hifloat8x2_t pair) { return {pair.x, pair.y}; }
inline half2 __hif822half2(hifloat8x2_t pair) { return __floats2half2_rn(pair.x, pair.y); }
inline float2 __e4m3x22float2(float8_e4m3x2_t pair) { return {pair.x, pair.y}; }
inline float2 __e5m2x22float2(float8_e5m2x2_t pair) { return {pair.x, pair.y}; }

enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
using __asc_fp8x2_storage_t = unsigned short;
inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 pair, __asc_saturation_t saturation,
                                                       __asc_fp8_interpretation_t format) {
  using namespace aicsim::isa;
  const DType to = format == __ASC_E4M3 ? DType::kF8E4M3 : DType::kF8E5M2;
  const auto one = [&](float x) {
    return aicsim_convert(to, DType::kF32, Rounding::kRint, saturation == __ASC_SATFINITE, ToWord(x));
  };
  return one(pair.x) | one(pair.y) << 8;
}

#define AICSIM_HALVES(name, T, Pair)                                    \
  inline float __low2float(Pair pair) { return pair.x; }                \
  inline float __high2float(Pair pair) { return pair.y; }               \
  inline T __low2##name(Pair pair) { return pair.x; }                   \
  inline T __high2##name(Pair pair) { return pair.y; }                  \
  inline Pair __low2##name##2(Pair pair) { return {pair.x, pair.x}; }   \
  inline Pair __high2##name##2(Pair pair) { return {pair.y, pair.y}; }  \
  inline Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }   \
  inline Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }  \
  inline Pair __halves2##name##2(T x, T y) { return {x, y}; }           \
  inline Pair __lowhigh2highlow(Pair pair) { return {pair.y, pair.x}; } \
  constexpr T __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(T, bits); }
AICSIM_HALVES(half, half, half2)
AICSIM_HALVES(bfloat16, bfloat16_t, bfloat16x2_t)
#undef AICSIM_HALVES

constexpr float __int_as_float(int32_t bits) { return __builtin_bit_cast(float, bits); }
constexpr float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
constexpr int32_t __float_as_int(float x) { return __builtin_bit_cast(int32_t, x); }
constexpr uint32_t __float_as_uint(float x) { return __builtin_bit_cast(uint32_t, x); }
