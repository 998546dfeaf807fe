// The threads' math library. Names that the host's library has too keep its declarations: see isa/api/threads/math.def.
#pragma once

#include <math.h>

#include <cstdint>

#include "isa/api/simt/conversions.h"

// Only threads may call these, so nothing defines them.
extern "C" {
float rsqrtf(float) noexcept, rcbrtf(float) noexcept, sinpif(float) noexcept, cospif(float) noexcept;
float tanpif(float) noexcept, erfcxf(float) noexcept, erfinvf(float) noexcept, erfcinvf(float) noexcept;
float normcdff(float) noexcept, normcdfinvf(float) noexcept, cyl_bessel_i0f(float) noexcept,
    cyl_bessel_i1f(float) noexcept;
float fdividef(float, float) noexcept, rhypotf(float, float) noexcept;
}

inline float __fdividef(float x, float y) { return fdividef(x, y); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
inline float normf(int count, const float* values) {
  float norm = 0;
  for (int i = 0; i < count; ++i) norm = hypotf(norm, values[i]);
  return norm;
}
inline float rnormf(int count, const float* values) { return 1 / normf(count, values); }
inline float norm3df(float a, float b, float c) { return hypotf(hypotf(a, b), c); }
inline float norm4df(float a, float b, float c, float d) { return hypotf(hypotf(a, b), hypotf(c, d)); }
inline float rnorm3df(float a, float b, float c) { return 1 / norm3df(a, b, c); }
inline float rnorm4df(float a, float b, float c, float d) { return 1 / norm4df(a, b, c, d); }

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __int_as_float(0x7FFFFFFF)
#define ASCRT_MIN_DENORM_F 0x1p-149F
#define ASCRT_MAX_NORMAL_F 0x1.FFFFFEp127F
#define ASCRT_NORM_HUGE_F ASCRT_MAX_NORMAL_F
#define ASCRT_NEG_ZERO_F (-0.0F)
#define ASCRT_ZERO_F 0.0F
#define ASCRT_ONE_F 1.0F
#define ASCRT_THIRD_F (1.0F / 3)
#define ASCRT_SQRT_TWO_F float(M_SQRT2)
#define ASCRT_SQRT_HALF_F float(M_SQRT1_2)
#define ASCRT_SQRT_HALF_HI_F ASCRT_SQRT_HALF_F
#define ASCRT_SQRT_HALF_LO_F float(M_SQRT1_2 - ASCRT_SQRT_HALF_F)
#define ASCRT_PI_F float(M_PI)
#define ASCRT_PIO2_F float(M_PI_2)
#define ASCRT_PIO4_F float(M_PI_4)
#define ASCRT_3PIO4_F float(3 * M_PI_4)
#define ASCRT_2_OVER_PI_F float(M_2_PI)
#define ASCRT_SQRT_2_OVER_PI_F float(M_2_SQRTPI * M_SQRT1_2)
#define ASCRT_L2E_F float(M_LOG2E)
#define ASCRT_L2T_F float(M_LN10 / M_LN2)
#define ASCRT_LG2_F float(M_LN2 / M_LN10)
#define ASCRT_LGE_F float(M_LOG10E)
#define ASCRT_LN2_F float(M_LN2)
#define ASCRT_LNT_F float(M_LN10)
#define ASCRT_LNPI_F 1.1447298858F
#define ASCRT_TWO_TO_M126_F 0x1p-126F
#define ASCRT_TWO_TO_126_F 0x1p126F
#define ASCRT_TWO_TO_23_F 0x1p23F
#define ASCRT_TWO_TO_24_F 0x1p24F
#define ASCRT_TWO_TO_31_F 0x1p31F
#define ASCRT_TWO_TO_32_F 0x1p32F
#define ASCRT_TRIG_PLOSS_F 105615.0F
#define ASCRT_REMQUO_BITS_F 3U
#define ASCRT_REMQUO_MASK_F 7U
#define ASCRT_MIN_VAL_S 0x80000000
#define ASCRT_MAX_VAL_S 0x7FFFFFFF
#define ASCRT_INF_FP16 __ushort_as_half(0x7C00)
#define ASCRT_NAN_FP16 __ushort_as_half(0x7FFF)
#define ASCRT_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define ASCRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define ASCRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define ASCRT_ZERO_FP16 __ushort_as_half(0)
#define ASCRT_ONE_FP16 __ushort_as_half(0x3C00)
#define ASCRT_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define ASCRT_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define ASCRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define ASCRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define ASCRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define ASCRT_ZERO_BF16 __ushort_as_bfloat16(0)
#define ASCRT_ONE_BF16 __ushort_as_bfloat16(0x3F80)

// ---- Integers.

inline int32_t __mulhi(int32_t x, int32_t y) { return int64_t{x} * y >> 32; }
// A template, because kernel tests define their own: the vendor's CPU mode has none.
template <class = void>
uint32_t __umulhi(uint32_t x, uint32_t y) {
  return uint64_t{x} * y >> 32;
}
inline long long __mul64hi(long long x, long long y) { return __int128_t{x} * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t{x} * y >> 64; }
inline long long __mul_i32toi64(int32_t x, int32_t y) { return static_cast<long long>(x) * y; }
inline unsigned long long __mul_i32toi64(uint32_t x, uint32_t y) { return static_cast<unsigned long long>(x) * y; }
inline uint32_t __umul24(uint32_t x, uint32_t y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int32_t __mul24(uint32_t x, uint32_t y) {
  return static_cast<int32_t>(x << 8) * int64_t{static_cast<int32_t>(y << 8)} >> 16;
}
inline uint32_t __sad(int32_t x, int32_t y, uint32_t sum) { return sum + (x > y ? int64_t{x} - y : int64_t{y} - x); }
inline uint32_t __usad(uint32_t x, uint32_t y, uint32_t sum) { return sum + (x > y ? x - y : y - x); }
inline int32_t __hadd(int32_t x, int32_t y) { return (int64_t{x} + y) >> 1; }
inline int32_t __rhadd(int32_t x, int32_t y) { return (int64_t{x} + y + 1) >> 1; }
inline uint32_t __uhadd(uint32_t x, uint32_t y) { return (uint64_t{x} + y) >> 1; }
inline uint32_t __urhadd(uint32_t x, uint32_t y) { return (uint64_t{x} + y + 1) >> 1; }
inline uint32_t __byte_perm(uint32_t x, uint32_t y, uint32_t selectors) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) result |= ((uint64_t{y} << 32 | x) >> 8 * (selectors >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
}
template <class T>
int32_t __popc(T x) {
  return __builtin_popcountll(static_cast<std::make_unsigned_t<T>>(x));
}
template <class T>
int32_t __clz(T x) {
  return x == 0 ? 8 * sizeof(T) : __builtin_clzll(static_cast<std::make_unsigned_t<T>>(x)) + 8 * sizeof(T) - 64;
}
template <class T>
int32_t __ffs(T x) {
  return __builtin_ffsll(x);
}
template <class T>
T __brev(T x) {
  uint64_t bits = __builtin_bswap64(static_cast<std::make_unsigned_t<T>>(x));
  bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return bits >> (64 - 8 * sizeof(T));
}

#define AICSIM_EXTREMES(prefix, T) \
  template <class = void>          \
  T prefix##max(T x, T y) {        \
    return x < y ? y : x;          \
  }                                \
  template <class = void>          \
  T prefix##min(T x, T y) {        \
    return y < x ? y : x;          \
  }
AICSIM_EXTREMES(u, unsigned)
AICSIM_EXTREMES(ll, long long)
AICSIM_EXTREMES(ull, unsigned long long)
#undef AICSIM_EXTREMES

// ---- half and bfloat16_t, and pairs of them. They compute in float, and round once more.

namespace aicsim::isa {
template <class T>
using ShortReal = std::enable_if_t<kDType<T> == DType::kF16 || kDType<T> == DType::kBF16, T>;
}

#define AICSIM_SHORT_UNARY(name, pair_name, value)               \
  template <class T>                                             \
  aicsim::isa::ShortReal<T> name(T operand) {                    \
    const float x = operand;                                     \
    return static_cast<T>(value);                                \
  }                                                              \
  template <class T>                                             \
  aicsim::isa::Vector2<T> pair_name(aicsim::isa::Vector2<T> a) { \
    return {name(a.x), name(a.y)};                               \
  }
#define AICSIM_SHORT_MATH(name) AICSIM_SHORT_UNARY(h##name, h2##name, name##f(x))
AICSIM_SHORT_MATH(cos)
AICSIM_SHORT_MATH(sin)
AICSIM_SHORT_MATH(tanh)
AICSIM_SHORT_MATH(exp)
AICSIM_SHORT_MATH(exp2)
AICSIM_SHORT_MATH(exp10)
AICSIM_SHORT_MATH(log)
AICSIM_SHORT_MATH(log2)
AICSIM_SHORT_MATH(log10)
AICSIM_SHORT_MATH(sqrt)
AICSIM_SHORT_MATH(rsqrt)
AICSIM_SHORT_MATH(floor)
AICSIM_SHORT_MATH(ceil)
AICSIM_SHORT_MATH(rint)
AICSIM_SHORT_MATH(trunc)
AICSIM_SHORT_UNARY(hrcp, h2rcp, fdividef(1, x))
AICSIM_SHORT_UNARY(__habs, __habsx2, fabsf(x))
AICSIM_SHORT_UNARY(__hneg, __hnegx2, -x)
#undef AICSIM_SHORT_MATH
#undef AICSIM_SHORT_UNARY

#define AICSIM_SHORT_BINARY(name, pair_name, value)                                         \
  template <class T>                                                                        \
  aicsim::isa::ShortReal<T> name(T first, T second) {                                       \
    const float x = first, y = second;                                                      \
    return static_cast<T>(value);                                                           \
  }                                                                                         \
  template <class T>                                                                        \
  aicsim::isa::Vector2<T> pair_name(aicsim::isa::Vector2<T> a, aicsim::isa::Vector2<T> b) { \
    return {name(a.x, b.x), name(a.y, b.y)};                                                \
  }
AICSIM_SHORT_BINARY(__hadd, __haddx2, x + y)
AICSIM_SHORT_BINARY(__hsub, __hsubx2, x - y)
AICSIM_SHORT_BINARY(__hmul, __hmulx2, (x * y))
AICSIM_SHORT_BINARY(__hdiv, __hdivx2, fdividef(x, y))
AICSIM_SHORT_BINARY(__hmax, __hmaxx2, fmaxf(x, y))
AICSIM_SHORT_BINARY(__hmin, __hminx2, fminf(x, y))
AICSIM_SHORT_BINARY(__hmax_nan, __hmaxx2_nan, __builtin_isunordered(x, y) ? ASCRT_NAN_F : fmaxf(x, y))
AICSIM_SHORT_BINARY(__hmin_nan, __hminx2_nan, __builtin_isunordered(x, y) ? ASCRT_NAN_F : fminf(x, y))
#undef AICSIM_SHORT_BINARY

template <class T>
aicsim::isa::ShortReal<T> __hfma(T x, T y, T z) {
  return static_cast<T>(static_cast<double>(x) * static_cast<double>(y) + static_cast<double>(z));
}
template <class T>
aicsim::isa::ShortReal<T> __hfma_relu(T x, T y, T z) {
  return __hmax_nan(__hfma(x, y, z), T(0.0F));
}
template <class Pair>
Pair __hfmax2(Pair x, Pair y, Pair z) {
  return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)};
}
template <class Pair>
Pair __hfmax2_relu(Pair x, Pair y, Pair z) {
  return {__hfma_relu(x.x, y.x, z.x), __hfma_relu(x.y, y.y, z.y)};
}
// Of complex numbers.
template <class Pair>
Pair __hcmadd(Pair x, Pair y, Pair z) {
  return {__hfma(__hneg(x.y), y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))};
}

inline bool __hisnan(float x) { return __builtin_isnan(x); }
inline bool __hisinf(float x) { return __builtin_isinf(x); }
template <class T>
aicsim::isa::Vector2<T> __isnanx2(aicsim::isa::Vector2<T> a) {
  return {T(float(__hisnan(a.x))), T(float(__hisnan(a.y)))};
}

#define AICSIM_SHORT_TEST(name, holds)                                                          \
  inline bool __h##name(float x, float y) { return holds; }                                     \
  template <class T>                                                                            \
  aicsim::isa::Vector2<T> __h##name##x2(aicsim::isa::Vector2<T> a, aicsim::isa::Vector2<T> b) { \
    return {T(float(__h##name(a.x, b.x))), T(float(__h##name(a.y, b.y)))};                      \
  }                                                                                             \
  template <class Pair>                                                                         \
  uint32_t __h##name##x2_mask(Pair a, Pair b) {                                                 \
    return __h##name(a.x, b.x) * 0xFFFFU | __h##name(a.y, b.y) * 0xFFFF0000U;                   \
  }                                                                                             \
  template <class Pair>                                                                         \
  bool __hb##name##x2(Pair a, Pair b) {                                                         \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                          \
  }
// With a u, the test also holds for a NaN.
#define AICSIM_SHORT_TESTS(name, op)                              \
  AICSIM_SHORT_TEST(name, !__builtin_isunordered(x, y) && x op y) \
  AICSIM_SHORT_TEST(name##u, __builtin_isunordered(x, y) || x op y)
AICSIM_SHORT_TESTS(eq, ==)
AICSIM_SHORT_TESTS(ne, !=)
AICSIM_SHORT_TESTS(lt, <)
AICSIM_SHORT_TESTS(le, <=)
AICSIM_SHORT_TESTS(gt, >)
AICSIM_SHORT_TESTS(ge, >=)
#undef AICSIM_SHORT_TESTS
#undef AICSIM_SHORT_TEST
