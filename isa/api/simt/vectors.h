// The threads' short vectors. Each is aligned to its size.
#pragma once

#include "isa/numbers/number_types.h"

namespace aicsim::isa {

template <class T>
struct alignas(2 * sizeof(T)) Vector2 {
  T x, y;
};
template <class T>
struct alignas(4 * sizeof(T)) Vector4 {
  T x, y, z, w;
};

#define AICSIM_PAIRWISE(op)                                          \
  template <class T>                                                 \
  Vector2<T> operator op(Vector2<T> a, Vector2<T> b) {               \
    return {static_cast<T>(a.x op b.x), static_cast<T>(a.y op b.y)}; \
  }                                                                  \
  template <class T>                                                 \
  Vector2<T>& operator op##=(Vector2<T>& a, Vector2<T> b) {          \
    return a = a op b;                                               \
  }
AICSIM_PAIRWISE(+)
AICSIM_PAIRWISE(-)
AICSIM_PAIRWISE(*)
AICSIM_PAIRWISE(/)
#undef AICSIM_PAIRWISE

}  // namespace aicsim::isa

#define AICSIM_VECTORS(name, T)                                 \
  using name##2 = aicsim::isa::Vector2<T>;                      \
  using name##4 = aicsim::isa::Vector4<T>;                      \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
AICSIM_VECTORS(char, signed char)
AICSIM_VECTORS(uchar, unsigned char)
AICSIM_VECTORS(short, short)
AICSIM_VECTORS(ushort, unsigned short)
AICSIM_VECTORS(int, int)
AICSIM_VECTORS(uint, unsigned)
AICSIM_VECTORS(long, long)
AICSIM_VECTORS(ulong, unsigned long)
AICSIM_VECTORS(longlong, long long)
AICSIM_VECTORS(ulonglong, unsigned long long)
AICSIM_VECTORS(float, float)
#undef AICSIM_VECTORS

using half2 = aicsim::isa::Vector2<half>;
using bfloat16x2_t = aicsim::isa::Vector2<bfloat16_t>;
using hifloat8x2_t = aicsim::isa::Vector2<hifloat8_t>;
using float8_e4m3x2_t = aicsim::isa::Vector2<fp8_e4m3fn_t>;
using float8_e5m2x2_t = aicsim::isa::Vector2<fp8_e5m2_t>;
constexpr half2 make_half2(half x, half y) { return {x, y}; }
constexpr bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }
