// Division of complex numbers, and the bodies that divide tensors of each dtype.
#pragma once

#include "kernels/ascend950/elementwise.h"
#include "kernels/ascend950/quotients.h"

namespace aicsim::kernels {

struct ComplexVector {
  RegTensor<float> re, im;
};

// Smith's formula has two branches. Multiplying both operands by -i where |im y| > |re y| turns the second into the
// first. `larger` gets the greater of those two magnitudes.
__simd_callee__ inline void TurnForSmith(ComplexVector& x, ComplexVector& y, RegTensor<float>& larger, MaskReg& mask) {
  RegTensor<float> other;
  MaskReg stays;
  Reg::Abs(larger, y.re, mask);
  Reg::Abs(other, y.im, mask);
  Reg::Compare<float, CMPMODE::GE>(stays, larger, other, mask);
  Reg::Max(larger, larger, other, mask);
  const auto turn = [&](ComplexVector& z) {
    Reg::Neg(other, z.re, mask);
    Reg::Select(z.re, z.re, z.im, stays);
    Reg::Select(z.im, z.im, other, stays);
  };
  turn(x);
  turn(y);
}

// The first branch. It divides where a reciprocal would flush. For y = 0 the masked lanes leave x / +0.
__simd_callee__ inline void SmithQuotient(RegTensor<float>& re, RegTensor<float>& im, ComplexVector& x,
                                          ComplexVector& y, RegTensor<float>& larger, MaskReg& mask) {
  RegTensor<float> ratio, denominator;
  MaskReg nonzero;
  Reg::Compares<float, CMPMODE::NE>(nonzero, larger, 0.0f, mask);
  Reg::Div(ratio, y.im, y.re, mask);
  Reg::Mul(denominator, y.im, ratio, mask);
  Reg::Add(denominator, y.re, denominator, nonzero);
  Reg::Mul(re, x.im, ratio, nonzero);
  Reg::Mul(im, x.re, ratio, nonzero);
  Reg::Add(re, x.re, re, mask);
  Reg::Sub(im, x.im, im, mask);
  Reg::Div(re, re, denominator, mask);
  Reg::Div(im, im, denominator, mask);
}

// In float32, where nothing overflows or flushes. `mask` must enable both halves of a lane.
template <Subnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegTensor<complex32>& q, RegTensor<complex32>& x, RegTensor<complex32>& y,
                                   MaskReg& mask) {
  constexpr RoundMode kRound = RoundMode::CAST_RINT;
  ComplexVector wide_x, wide_y, wide_q;
  RegTensor<float> larger;
  RegTensor<half> re, im;
  Convert(wide_x.re, As<half>(x), mask);
  Convert(wide_y.re, As<half>(y), mask);
  Convert<kRound, Reg::RegLayout::ONE>(wide_x.im, As<half>(x), mask);
  Convert<kRound, Reg::RegLayout::ONE>(wide_y.im, As<half>(y), mask);
  TurnForSmith(wide_x, wide_y, larger, mask);
  SmithQuotient(wide_q.re, wide_q.im, wide_x, wide_y, larger, mask);
  Convert(re, wide_q.re, mask);
  Convert<kRound, Reg::RegLayout::ONE>(im, wide_q.im, mask);
  Reg::Or(As<uint32_t>(q), As<uint32_t>(re), As<uint32_t>(im), mask);
}

// Both operands are first scaled alike, away from the end of the range that they are nearer to, so that no sum
// overflows and none flushes unless the quotient does.
template <Subnormals = Subnormals::kFlush>
__simd_callee__ inline void Divide(RegPair<complex64>& q, RegPair<complex64>& x, RegPair<complex64>& y, MaskReg& mask) {
  ComplexVector a{As<float>(x.reg[0]), As<float>(x.reg[1])};
  ComplexVector b{As<float>(y.reg[0]), As<float>(y.reg[1])};
  RegTensor<float> larger, largest, part, up, down, one, scale;
  MaskReg small;
  Reg::Duplicate(up, 0x1p60f);
  Reg::Duplicate(down, 0.5f);
  Reg::Duplicate(one, 1.0f);
  TurnForSmith(a, b, larger, mask);
  Reg::Compares<float, CMPMODE::LT>(small, larger, 0x1p-100f, mask);
  Reg::Select(scale, one, down, small);  // Halving could flush such a divisor.
  Reg::Abs(part, a.re, mask);
  Reg::Max(largest, larger, part, mask);
  Reg::Abs(part, a.im, mask);
  Reg::Max(largest, largest, part, mask);
  Reg::Compares<float, CMPMODE::LT>(small, largest, 0x1p60f, mask);
  Reg::Select(scale, up, scale, small);
  Reg::Mul(a.re, a.re, scale, mask);
  Reg::Mul(a.im, a.im, scale, mask);
  Reg::Mul(b.re, b.re, scale, mask);
  Reg::Mul(b.im, b.im, scale, mask);
  SmithQuotient(As<float>(q.reg[0]), As<float>(q.reg[1]), a, b, larger, mask);
}

// The cycles are as simulated. Unrolling pays where the compensated divide's long chain fills the issue window.
template <class T>
constexpr tiling::Work DivideWork(bool floors, Subnormals subnormals) {
  constexpr int kLanes = kDivideLanes<T>;
  if (std::is_integral_v<T>) return {kLanes, sizeof(T) == 1 ? 5.5 : sizeof(T) == 4 ? 12 : 185};
  if (std::is_same_v<T, complex32>) return {kLanes, 21};
  if (std::is_same_v<T, complex64>) return {kLanes, 27};
  if (subnormals == Subnormals::kKeep) return {kLanes, 90};

  if (std::is_same_v<T, half>) return {kLanes, floors ? 9 : 4.3};
  if (std::is_same_v<T, bfloat16_t>) return {kLanes, floors ? 12 : 3.0};
  tiling::Work compensated = {kLanes, 21};
  compensated.unroll = 2;
  return compensated;
}

template <class T, Subnormals kSubnormals = Subnormals::kFlush>
struct DivBody : BinaryBody<T> {
  static constexpr tiling::Work kWork = DivideWork<T>(false, kSubnormals);
  using Register = Vector<T, kDivideLanes<T>>;
  __simd_callee__ void operator()(Register& q, Register& x, Register& y, MaskReg& all) {
    Divide<kSubnormals>(q, x, y, all);
  }
};

template <class T, Subnormals kSubnormals = Subnormals::kFlush>
struct FloorDivBody : BinaryBody<T> {
  static constexpr tiling::Work kWork = DivideWork<T>(true, kSubnormals);
  using Register = Vector<T, kDivideLanes<T>>;
  __simd_callee__ void operator()(Register& q, Register& x, Register& y, MaskReg& all) {
    FloorDivide<kSubnormals>(q, x, y, all);
  }
};

}  // namespace aicsim::kernels
