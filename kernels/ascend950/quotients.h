// Division and floor division of one vector, for each real dtype.
//
// Each result is exact although the divide instruction may be 1 ulp off. Integers round towards minus infinity, wrap
// at MIN / -1, and give 0 for a zero divisor. Narrow types lie in wider lanes as lanes.h says: kDivideLanes tells how
// many to a vector. The sources are left as they are, and `q` must be another register.
#pragma once

#include "kernels/ascend950/lanes.h"

namespace aicsim::kernels {

template <class T>
inline constexpr int kDivideLanes = sizeof(T) == 1 ? 128 : 64;

// What float32 and bfloat16 do with subnormal operands and results.
enum class Subnormals : uint8_t { kFlush, kKeep };

template <Subnormals kSubnormals>
inline constexpr Reg::DivSpecificMode kCorrectlyRounded = {Reg::MaskMergeMode::ZEROING, true,
                                                           kSubnormals == Subnormals::kKeep
                                                               ? AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE
                                                               : AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE};

template <Subnormals kSubnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegTensor<float>& q, RegTensor<float>& x, RegTensor<float>& y, MaskReg& mask) {
  Reg::Div<float, &kCorrectlyRounded<kSubnormals>>(q, x, y, mask);
}

// A quotient of 8-bit significands is never within 1 ulp of float32 of a tie, so it needs no compensation.
template <Subnormals kSubnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegTensor<bfloat16_t>& q, RegTensor<bfloat16_t>& x, RegTensor<bfloat16_t>& y,
                                   MaskReg& mask) {
  InFloat32(q, x, y, mask, [&](auto& wide_q, auto& wide_x, auto& wide_y) {
    if constexpr (kSubnormals == Subnormals::kKeep) {
      Divide<kSubnormals>(wide_q, wide_x, wide_y, mask);
    } else {
      Reg::Div(wide_q, wide_x, wide_y, mask);
    }
  });
}

// The same holds for 11 bits, except that a subnormal result can be an exact tie. Scaling by 2^-112 makes just those
// results subnormal in float32 too, and that rounding puts a quotient that is 1 ulp off back on its tie.
template <Subnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegTensor<half>& q, RegTensor<half>& x, RegTensor<half>& y, MaskReg& mask) {
  InFloat32(q, x, y, mask, [&](auto& wide_q, auto& wide_x, auto& wide_y) {
    Reg::Div(wide_q, wide_x, wide_y, mask);
    Reg::Muls(wide_q, wide_q, 0x1p-112f, mask);
    Reg::Muls(wide_q, wide_q, 0x1p112f, mask);
  });
}

// floor((x + sign(y) / 2) / y) in float16: the half keeps each quotient over 1 ulp away from an integer.
template <Subnormals = Subnormals::kFlush, class T, std::enable_if_t<sizeof(T) == 1, int> = 0>
__simd_callee__ inline void Divide(RegTensor<T>& q, RegTensor<T>& x, RegTensor<T>& y, MaskReg& mask) {
  RegTensor<half> wide_x, wide_y, nudge;
  MaskReg nonzero;
  Convert(wide_x, x, mask);
  Convert(wide_y, y, mask);
  if constexpr (std::is_signed_v<T>) {
    Reg::Mins(nudge, wide_y, half(0.5f), mask);
    Reg::Maxs(nudge, nudge, half(-0.5f), mask);
    Reg::Add(wide_x, wide_x, nudge, mask);
  } else {
    Reg::Adds(wide_x, wide_x, half(0.5f), mask);
  }
  Reg::Compares<half, CMPMODE::NE>(nonzero, wide_y, half(0.0f), mask);
  Reg::Div(wide_x, wide_x, wide_y, nonzero);
  Convert<RoundMode::CAST_FLOOR>(q, wide_x, mask);
}

// Two steps through one float32 reciprocal. The first leaves a remainder of at most |y| / 2 + 2^10, which is either
// small enough for the second to be exact, as for 8 bits, or so far below |y| that only its sign counts.
template <Subnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegTensor<int32_t>& q, RegTensor<int32_t>& x, RegTensor<int32_t>& y, MaskReg& mask) {
  RegTensor<float> one, inverse, estimate, rest;
  RegTensor<int32_t> remainder;
  MaskReg nonzero;
  Reg::Duplicate(one, 1.0f);
  Reg::Compares<int32_t, CMPMODE::NE>(nonzero, y, 0, mask);
  Convert(inverse, y, mask);
  Reg::Div(inverse, one, inverse, nonzero);

  Convert(estimate, x, mask);
  Reg::Mul(estimate, estimate, inverse, mask);
  Convert(q, estimate, mask);
  Reg::Mul(remainder, q, y, mask);
  Reg::Sub(remainder, x, remainder, mask);

  Convert(rest, remainder, mask);
  Reg::Mul(rest, rest, inverse, mask);
  Reg::Abs(inverse, inverse, mask);
  Reg::Axpy(rest, inverse, 0.5f, mask);
  Convert<RoundMode::CAST_FLOOR>(remainder, rest, mask);
  Reg::Add(q, q, remainder, mask);
}

// The truncating divide, less one where a remainder is left whose sign is not the divisor's.
template <Subnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegPair<int64_t>& q, RegPair<int64_t>& x, RegPair<int64_t>& y, MaskReg& mask) {
  RegPair<int64_t> remainder, lower;
  MaskReg nonzero, inexact, rounded_up;
  Reg::Compares<int64_t, CMPMODE::NE>(nonzero, y, int64_t{0}, mask);
  Reg::Div(q, x, y, nonzero);
  Reg::Mul(remainder, q, y, mask);
  Reg::Sub(remainder, x, remainder, mask);
  Reg::Compares<int64_t, CMPMODE::NE>(inexact, remainder, int64_t{0}, nonzero);
  Reg::Xor(remainder, remainder, y, mask);
  Reg::Compares<int64_t, CMPMODE::LT>(rounded_up, remainder, int64_t{0}, inexact);
  Reg::Adds(lower, q, int64_t{-1}, mask);
  Reg::Select(q, lower, q, rounded_up);
}

// The correctly rounded float32 quotient of two widened 16-bit floats. It is never near a tie, so one Newton step gives
// it. bfloat16 has float32's range, and tiny operands are lifted so that the residual does not flush.
template <class T>
__simd_callee__ inline void DivideWidened(RegTensor<float>& q, RegTensor<float>& x, RegTensor<float>& y,
                                          MaskReg& mask) {
  RegTensor<float> size, residual, scaled_y;
  MaskReg is_normal;
  Reg::Div(q, x, y, mask);
  Reg::Neg(residual, x, mask);
  Reg::Abs(size, x, mask);
  if constexpr (std::is_same_v<T, bfloat16_t>) {
    RegTensor<float> up, one, scale;
    MaskReg tiny;
    Reg::Duplicate(up, 0x1p64f);
    Reg::Duplicate(one, 1.0f);
    Reg::Compares<float, CMPMODE::LT>(tiny, size, 0x1p-64f, mask);
    Reg::Select(scale, up, one, tiny);
    Reg::Mul(residual, residual, scale, mask);
    Reg::Mul(scaled_y, y, scale, mask);
    Reg::Abs(size, residual, mask);
  }
  RegTensor<float>& divisor = std::is_same_v<T, bfloat16_t> ? scaled_y : y;
  RegTensor<float> error;
  Reg::MulAddDst(residual, q, divisor, mask);
  Reg::Abs(error, residual, mask);
  Reg::Compare<float, CMPMODE::LT>(is_normal, error, size, mask);  // False where q is zero, infinite or NaN.
  Reg::Div(error, residual, divisor, is_normal);
  Reg::Sub(q, q, error, mask);
}

// For floats, the floor of the correctly rounded float32 quotient, narrowed afterwards. For integers, Divide.
template <Subnormals kSubnormals = Subnormals::kFlush, class Register>
__simd_callee__ inline void FloorDivide(Register& q, Register& x, Register& y, MaskReg& mask) {
  using T = typename Register::ActualT;
  if constexpr (std::is_integral_v<T>) {
    Divide(q, x, y, mask);
  } else if constexpr (std::is_same_v<T, float>) {
    Divide<kSubnormals>(q, x, y, mask);
    Reg::Truncate<float, RoundMode::CAST_FLOOR>(q, q, mask);
  } else {
    InFloat32(q, x, y, mask, [&](auto& wide_q, auto& wide_x, auto& wide_y) {
      if constexpr (kSubnormals == Subnormals::kKeep) {
        Divide<kSubnormals>(wide_q, wide_x, wide_y, mask);
      } else {
        DivideWidened<T>(wide_q, wide_x, wide_y, mask);
      }
      Reg::Truncate<float, RoundMode::CAST_FLOOR>(wide_q, wide_q, mask);
    });
  }
}

}  // namespace aicsim::kernels
