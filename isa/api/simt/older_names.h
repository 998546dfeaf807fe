// AscendC::Simt, the earlier spelling of the threads' API, which much production code still uses.
#pragma once

#include "isa/api/language/enums.h"
#include "isa/api/simt/math.h"
#include "isa/api/simt/memory.h"

namespace AscendC::Simt {

using Dim3 = dim3;
enum class SatMode { NO_SAT, SAT };

template <auto function, class... Args>
void VF_CALL(Dim3 threads, Args&&... args) {
  ::asc_vf_call<function>(threads, args...);
}

template <int32_t dimension = 0>
uint32_t GetThreadIdx() {
  return dimension == 0 ? threadIdx.x : dimension == 1 ? threadIdx.y : threadIdx.z;
}
template <int32_t dimension = 0>
uint32_t GetThreadNum() {
  return dimension == 0 ? blockDim.x : dimension == 1 ? blockDim.y : blockDim.z;
}
inline uint32_t GetBlockIdx() { return blockIdx.x; }
inline uint32_t GetBlockNum() { return gridDim.x; }
constexpr int32_t GetWarpSize() { return warpSize; }

// The sum wraps.
template <class T>
T UintDiv(T dividend, T magic, T shift) {
  return static_cast<T>(dividend + (sizeof(T) == 8 ? __umul64hi(dividend, magic) : __umulhi(dividend, magic))) >> shift;
}
template <class T>
T MulHi(T x, T y) {
  if constexpr (sizeof(T) == 8) return std::is_signed_v<T> ? __mul64hi(x, y) : __umul64hi(x, y);
  return std::is_signed_v<T> ? __mulhi(x, y) : __umulhi(x, y);
}

template <class To, class From, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
To Cast(From value) {
  using aicsim::isa::Rounding;
  constexpr Rounding kRounding =
      mode == RoundMode::CAST_NONE || mode > RoundMode::CAST_HYBRID ? Rounding::kRint : static_cast<Rounding>(mode);
  return aicsim::isa::Converted < To, kRounding, saturation == SatMode::SAT > (value);
}

template <class T>
T Abs(T x) {
  if constexpr (std::is_integral_v<T>) return x < 0 ? -x : x;
  return static_cast<T>(fabsf(x));
}
template <class T>
T Max(T x, T y) {
  if constexpr (std::is_integral_v<T>) return x < y ? y : x;
  return static_cast<T>(fmaxf(x, y));
}
template <class T>
T Min(T x, T y) {
  if constexpr (std::is_integral_v<T>) return y < x ? y : x;
  return static_cast<T>(fminf(x, y));
}

#define AICSIM_SAME(Name, name) \
  template <class... Args>      \
  auto Name(Args... args) {     \
    return ::name(args...);     \
  }
// The result has the type of the first argument.
#define AICSIM_IN_FLOAT(Name, name)            \
  template <class T, class... Args>            \
  T Name(T x, Args... args) {                  \
    return static_cast<T>(::name(x, args...)); \
  }
#define AICSIM_ATOMIC(Name, name)                      \
  template <class T, class... Values>                  \
  T Name(volatile T* address, Values... values) {      \
    return ::name(address, static_cast<T>(values)...); \
  }
inline bool IsFinite(float x) { return __builtin_isfinite(x); }

// clang-format off
AICSIM_ATOMIC(AtomicAdd, asc_atomic_add) AICSIM_ATOMIC(AtomicSub, asc_atomic_sub) AICSIM_ATOMIC(AtomicMax, asc_atomic_max)
AICSIM_ATOMIC(AtomicMin, asc_atomic_min) AICSIM_ATOMIC(AtomicAnd, asc_atomic_and) AICSIM_ATOMIC(AtomicOr, asc_atomic_or)
AICSIM_ATOMIC(AtomicXor, asc_atomic_xor) AICSIM_ATOMIC(AtomicInc, asc_atomic_inc) AICSIM_ATOMIC(AtomicDec, asc_atomic_dec)
AICSIM_ATOMIC(AtomicCas, asc_atomic_cas) AICSIM_ATOMIC(AtomicExch, asc_atomic_exch)

AICSIM_SAME(ThreadBarrier, asc_syncthreads) AICSIM_SAME(ThreadFence, asc_threadfence) AICSIM_SAME(WarpAllSync, asc_all)
AICSIM_SAME(WarpAnySync, asc_any) AICSIM_SAME(WarpBallotSync, asc_ballot) AICSIM_SAME(WarpActiveMask, asc_activemask)
AICSIM_SAME(WarpShflSync, asc_shfl) AICSIM_SAME(WarpShflUpSync, asc_shfl_up) AICSIM_SAME(WarpShflDownSync, asc_shfl_down)
AICSIM_SAME(WarpShflXorSync, asc_shfl_xor) AICSIM_SAME(WarpReduceAddSync, asc_reduce_add)
AICSIM_SAME(WarpReduceMaxSync, asc_reduce_max) AICSIM_SAME(WarpReduceMinSync, asc_reduce_min) AICSIM_SAME(Brev, __brev)
AICSIM_SAME(Clz, __clz) AICSIM_SAME(Popc, __popc) AICSIM_SAME(Ffs, __ffs) AICSIM_SAME(BytePerm, __byte_perm)
AICSIM_SAME(IsNan, __hisnan) AICSIM_SAME(IsInf, __hisinf) AICSIM_SAME(Ilogb, ilogbf)
AICSIM_SAME(Norm, normf) AICSIM_SAME(Rnorm, rnormf) AICSIM_SAME(Jn, jnf)
AICSIM_SAME(Yn, ynf)

AICSIM_IN_FLOAT(Acos, acosf) AICSIM_IN_FLOAT(Acosh, acoshf) AICSIM_IN_FLOAT(Asin, asinf) AICSIM_IN_FLOAT(Asinh, asinhf)
AICSIM_IN_FLOAT(Atan, atanf) AICSIM_IN_FLOAT(Atan2, atan2f) AICSIM_IN_FLOAT(Atanh, atanhf) AICSIM_IN_FLOAT(Cbrt, cbrtf)
AICSIM_IN_FLOAT(Ceil, ceilf) AICSIM_IN_FLOAT(CopySign, copysignf) AICSIM_IN_FLOAT(Cos, cosf) AICSIM_IN_FLOAT(Cosh, coshf)
AICSIM_IN_FLOAT(Cospi, cospif) AICSIM_IN_FLOAT(CylBesselI0, cyl_bessel_i0f) AICSIM_IN_FLOAT(CylBesselI1, cyl_bessel_i1f)
AICSIM_IN_FLOAT(Erf, erff) AICSIM_IN_FLOAT(Erfc, erfcf) AICSIM_IN_FLOAT(Erfcinv, erfcinvf) AICSIM_IN_FLOAT(Erfcx, erfcxf)
AICSIM_IN_FLOAT(Erfinv, erfinvf) AICSIM_IN_FLOAT(Exp, expf) AICSIM_IN_FLOAT(Exp10, exp10f) AICSIM_IN_FLOAT(Exp2, exp2f)
AICSIM_IN_FLOAT(Expm1, expm1f) AICSIM_IN_FLOAT(Fdim, fdimf) AICSIM_IN_FLOAT(Floor, floorf) AICSIM_IN_FLOAT(Fma, fmaf)
AICSIM_IN_FLOAT(Hypot, hypotf) AICSIM_IN_FLOAT(J0, j0f) AICSIM_IN_FLOAT(J1, j1f) AICSIM_IN_FLOAT(Ldexp, ldexpf)
AICSIM_IN_FLOAT(Lgamma, lgammaf) AICSIM_IN_FLOAT(Log, logf) AICSIM_IN_FLOAT(Log10, log10f) AICSIM_IN_FLOAT(Log1p, log1pf)
AICSIM_IN_FLOAT(Log2, log2f) AICSIM_IN_FLOAT(Logb, logbf) AICSIM_IN_FLOAT(Mod, fmodf) AICSIM_IN_FLOAT(NearbyInt, nearbyintf)
AICSIM_IN_FLOAT(NextAfter, nextafterf) AICSIM_IN_FLOAT(Norm3d, norm3df) AICSIM_IN_FLOAT(Norm4d, norm4df)
AICSIM_IN_FLOAT(Normcdf, normcdff) AICSIM_IN_FLOAT(Pow, powf) AICSIM_IN_FLOAT(Rcbrt, rcbrtf) AICSIM_IN_FLOAT(RemQuo, remquof)
AICSIM_IN_FLOAT(Remainder, remainderf) AICSIM_IN_FLOAT(Rhypot, rhypotf) AICSIM_IN_FLOAT(Rint, rintf)
AICSIM_IN_FLOAT(Rnorm3d, rnorm3df) AICSIM_IN_FLOAT(Rnorm4d, rnorm4df) AICSIM_IN_FLOAT(Round, roundf)
AICSIM_IN_FLOAT(Rsqrt, rsqrtf) AICSIM_IN_FLOAT(ScaLbn, scalbnf) AICSIM_IN_FLOAT(Sin, sinf) AICSIM_IN_FLOAT(Sinh, sinhf)
AICSIM_IN_FLOAT(Sinpi, sinpif) AICSIM_IN_FLOAT(Sqrt, sqrtf) AICSIM_IN_FLOAT(Tan, tanf) AICSIM_IN_FLOAT(Tanh, tanhf)
AICSIM_IN_FLOAT(Tanpi, tanpif) AICSIM_IN_FLOAT(Tgamma, tgammaf) AICSIM_IN_FLOAT(Trunc, truncf) AICSIM_IN_FLOAT(Y0, y0f)
AICSIM_IN_FLOAT(Y1, y1f)
#undef AICSIM_ATOMIC
#undef AICSIM_IN_FLOAT
#undef AICSIM_SAME

inline float Frexp(float x, int& exponent) { return frexpf(x, &exponent); }
inline void Sincos(float x, float& sine, float& cosine) { sine = sinf(x), cosine = cosf(x); }
inline void Sincospi(float x, float& sine, float& cosine) { sincospif(x, &sine, &cosine); }
// clang-format on

}  // namespace AscendC::Simt
