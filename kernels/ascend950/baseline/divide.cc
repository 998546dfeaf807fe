// Equivalents of the vendor's Div and FloorDiv, pass for pass and instruction for instruction. They are the yardstick,
// so they keep its faults: a zero integer divisor is undefined, and complex quotients overflow and flush early.
#include "kernels/ascend950/divide.h"

#include <limits>

#include "kernels/ascend950/baseline/pass.h"
#include "kernels/catalog.h"

namespace aicsim::kernels {
namespace baseline {
namespace {

// A tile's buffers, by name.
template <class T>
struct Buffers {
  explicit Buffers(const Tile& of)
      : tile(of),
        count(of.span()),
        x(PointerTo<T>(of.data[0])),
        y(PointerTo<T>(of.data[1])),
        z(PointerTo<T>(of.data[2])) {}

  template <class U>
  __ubuf__ U* Temporary(int index) const {
    return PointerTo<U>(tile.temporaries[index]);
  }

  const Tile& tile;
  uint32_t count;
  __ubuf__ T *x, *y, *z;
};

constexpr auto kDivide = [](MaskReg& mask, auto& q, auto& x, auto& y) { Reg::Div(q, x, y, mask); };
constexpr auto kMultiply = [](MaskReg& mask, auto& z, auto& x, auto& y) { Reg::Mul(z, x, y, mask); };
constexpr auto kSubtract = [](MaskReg& mask, auto& z, auto& x, auto& y) { Reg::Sub(z, x, y, mask); };
constexpr auto kAnd = [](MaskReg& mask, auto& z, auto& x, auto& y) { Reg::And(z, x, y, mask); };
constexpr auto kFloor = [](MaskReg& mask, auto& z, auto& x) {
  Reg::Truncate<float, RoundMode::CAST_FLOOR>(z, x, mask);
};

template <class T, bool kFloors, Subnormals kSubnormals>
__aicore__ void FloatTile(const Tile& tile) {
  constexpr auto kCompensated = [](MaskReg& mask, auto& q, auto& x, auto& y) { Divide<kSubnormals>(q, x, y, mask); };
  const Buffers<T> b(tile);
  const auto wide = [&](int index) { return b.template Temporary<float>(index); };
  if constexpr (std::is_same_v<T, float>) {
    Pass<64>(b.count, kCompensated, kFloors ? wide(0) : b.z, b.x, b.y);
    if (kFloors) Pass<64>(b.count, kFloor, b.z, wide(0));
  } else {
    CastPass(b.count, wide(0), b.x);
    CastPass(b.count, wide(1), b.y);
    Pass<64>(b.count, kCompensated, wide(2), wide(0), wide(1));
    if (kFloors) Pass<64>(b.count, kFloor, wide(0), wide(2));
    CastPass(b.count, b.z, wide(kFloors ? 0 : 2));
  }
}

__aicore__ void Uint8Tile(const Tile& tile) {
  const Buffers<uint8_t> b(tile);
  const auto wide = [&](int index) { return b.Temporary<uint16_t>(index); };
  CastPass(b.count, wide(0), b.x);
  CastPass(b.count, wide(1), b.y);
  Pass<128>(b.count, kDivide, wide(2), wide(0), wide(1));
  CastPass(b.count, b.z, wide(2));
}

// Thirteen passes over temporaries 0 to 4. `x` may be temporary 4, and `z` temporary 1.
template <class T, class Stored>
__aicore__ void SignedPasses(const Buffers<Stored>& b, __ubuf__ T* z, __ubuf__ T* x, __ubuf__ T* y) {
  constexpr int kLanes = tiling::kVectorBytes / sizeof(T);
  constexpr auto kDiffer = [](MaskReg& mask, MaskReg& to, auto& u, auto& v) {
    Reg::Compare<T, CMPMODE::NE>(to, u, v, mask);
  };
  constexpr auto kSelect = [](MaskReg&, auto& to, MaskReg& first, auto& u, auto& v) { Reg::Select(to, u, v, first); };
  const auto fill = [&](__ubuf__ T* tile, T value) {
    Pass<kLanes>(b.count, [value](MaskReg&, RegTensor<T>& to) { Reg::Duplicate(to, value); }, tile);
  };
  const auto subtract = [&](auto... tiles) { Pass<kLanes>(b.count, kSubtract, tiles...); };
  const auto differ = [&](auto... tiles) { Pass<kLanes>(b.count, kDiffer, tiles...); };
  const auto both = [&](auto... tiles) { Pass<kLanes>(b.count, kAnd, tiles...); };
  const auto t = [&](int index) { return b.template Temporary<T>(index); };
  const auto m = [&](int index) { return b.template Temporary<StoredMask>(index); };
  Pass<kLanes>(b.count, kDivide, t(0), x, y);
  Pass<kLanes>(b.count, kMultiply, t(1), t(0), y);
  subtract(t(2), x, t(1));
  fill(t(1), 0);
  differ(m(3), t(2), t(1));  // A remainder is left.
  fill(t(1), std::numeric_limits<T>::min());
  both(t(2), x, t(1));
  both(t(4), y, t(1));
  differ(m(1), t(2), t(4));  // The signs differ.
  both(m(2), m(3), m(1));
  fill(t(1), 1);
  subtract(t(3), t(0), t(1));
  Pass<kLanes>(b.count, kSelect, z, m(2), t(3), t(0));
}

__aicore__ void Int32Tile(const Tile& tile) {
  const Buffers<int32_t> b(tile);
  SignedPasses(b, b.z, b.x, b.y);
}

__aicore__ void Int8DivTile(const Tile& tile) {
  const Buffers<int8_t> b(tile);
  const auto wide = [&](int index) { return b.Temporary<int16_t>(index); };
  CastPass(b.count, wide(4), b.x);
  CastPass(b.count, wide(5), b.y);
  SignedPasses(b, wide(1), wide(4), wide(5));
  CastPass(b.count, b.Temporary<half>(0), wide(1));
  CastPass(b.count, b.z, b.Temporary<half>(0));
}

// The steps of SignedPasses after the divide, and the narrowing, in registers.
__simd_callee__ void FloorInt8(MaskReg& mask, RegTensor<int8_t>& z, RegTensor<int16_t>& q, RegTensor<int16_t>& x,
                               RegTensor<int16_t>& y) {
  RegTensor<int16_t> zero, one, sign_bit, remainder, x_sign, y_sign, lower;
  RegTensor<half> floor;
  MaskReg inexact, signs_differ, rounded_up;
  Reg::Duplicate(zero, int16_t{0});
  Reg::Duplicate(one, int16_t{1});
  Reg::Duplicate(sign_bit, std::numeric_limits<int16_t>::min());
  Reg::Mul(remainder, q, y, mask);
  Reg::Sub(remainder, x, remainder, mask);
  Reg::Compare<int16_t, CMPMODE::NE>(inexact, remainder, zero, mask);
  Reg::And(x_sign, x, sign_bit, mask);
  Reg::And(y_sign, y, sign_bit, mask);
  Reg::Compare<int16_t, CMPMODE::NE>(signs_differ, x_sign, y_sign, mask);
  Reg::And(rounded_up, inexact, signs_differ, mask);
  Reg::Sub(lower, q, one, mask);
  Reg::Select(lower, lower, q, rounded_up);
  Convert(floor, lower, mask);
  Convert(z, floor, mask);
}

__aicore__ void Int8FloorDivTile(const Tile& tile) {
  const Buffers<int8_t> b(tile);
  const auto wide = [&](int index) { return b.Temporary<int16_t>(index); };
  CastPass(b.count, wide(0), b.x);
  CastPass(b.count, wide(1), b.y);
  Pass<128>(b.count, kDivide, wide(2), wide(0), wide(1));
  Pass<128>(b.count, FloorInt8, b.z, wide(2), wide(0), wide(1));
}

// Smith's formula for (a + bi) / (c + di): all three branches under predicates, in the component type.
template <class T>
__simd_callee__ void SmithBranches(MaskReg& mask, RegPair<T>& q, RegPair<T>& x, RegPair<T>& y) {
  using Part = typename T::EleType;
  using Register = RegTensor<Part>;
  Register &a = As<Part>(x.reg[0]), &b = As<Part>(x.reg[1]), &c = As<Part>(y.reg[0]), &d = As<Part>(y.reg[1]);
  Register &re = As<Part>(q.reg[0]), &im = As<Part>(q.reg[1]);
  Register zero, one, abs_c, abs_d, ratio, scale, branch_re, branch_im;
  MaskReg c_is_zero, by_zero, by_nonzero, first, second;
  Reg::Duplicate(zero, Part(0.0f));
  Reg::Duplicate(one, Part(1.0f));
  Reg::Abs(abs_c, c, mask);
  Reg::Abs(abs_d, d, mask);
  Reg::Compare<Part, CMPMODE::EQ>(c_is_zero, abs_c, zero, mask);
  Reg::Compare<Part, CMPMODE::EQ>(by_zero, abs_d, zero, c_is_zero);
  Reg::Not(by_nonzero, by_zero, mask);
  Reg::Compare<Part, CMPMODE::GE>(first, abs_c, abs_d, by_nonzero);
  Reg::Not(second, first, by_nonzero);

  Reg::Div(branch_re, a, abs_c, by_zero);
  Reg::Div(branch_im, b, abs_d, by_zero);
  Reg::Select(re, branch_re, zero, by_zero);
  Reg::Select(im, branch_im, zero, by_zero);

  const auto branch = [&](MaskReg& taken, Register& larger, Register& smaller, Register& u, Register& v, bool flips) {
    Reg::Div(ratio, smaller, larger, taken);
    Reg::Mul(scale, smaller, ratio, taken);
    Reg::Add(scale, larger, scale, taken);
    Reg::Div(scale, one, scale, taken);
    Reg::Mul(branch_re, v, ratio, taken);
    Reg::Add(branch_re, u, branch_re, taken);
    Reg::Mul(branch_re, branch_re, scale, taken);
    Reg::Mul(branch_im, u, ratio, taken);
    Reg::Sub(branch_im, flips ? branch_im : v, flips ? v : branch_im, taken);
    Reg::Mul(branch_im, branch_im, scale, taken);
    Reg::Select(re, branch_re, re, taken);
    Reg::Select(im, branch_im, im, taken);
  };
  branch(first, c, d, a, b, false);
  branch(second, d, c, b, a, true);
}

template <class T>
constexpr int kComplexLanes = 2 * tiling::kVectorBytes / sizeof(T);

template <class T>
__aicore__ void ComplexTile(const Tile& tile) {
  const Buffers<T> b(tile);
  Pass<kComplexLanes<T>>(b.count, SmithBranches<T>, b.z, b.x, b.y);
}

template <void (&kCompute)(const Tile&)>
__aicore__ void Kernel(const tiling::Plan& plan, const Addresses& tensors) {
  const CastsChooseSaturation casts;
  TileKernel<kCompute>(plan, tensors);
}

template <class T, void (&kCompute)(const Tile&)>
Entry Passes(Operator op, int lanes, int temporaries, bool stores_masks = false) {
  const tiling::Work work{.lanes = lanes,
                          .temporaries = temporaries,
                          .temporary_bytes = tiling::kVectorBytes / lanes,
                          .broadcasts = op == Operator::kExpandExpDif};
  return {.op = op, .dtype = isa::kDType<T>, .kernel = Kernel<kCompute>, .work = work, .stores_masks = stores_masks};
}

template <class T, Operator kOp, Subnormals kSubnormals = Subnormals::kFlush>
Entry FloatPasses() {
  constexpr bool kFloors = kOp == Operator::kFloorDiv;
  Entry entry = Passes<T, FloatTile<T, kFloors, kSubnormals>>(kOp, 64, sizeof(T) == 2 ? 3 : kFloors);
  entry.keeps_subnormals = kSubnormals == Subnormals::kKeep;
  return entry;
}

}  // namespace
}  // namespace baseline

// The vendor's int32 and int64 FloorDiv are SIMT code, which is not modelled. int32 takes Div's passes instead.
std::vector<Entry> Ascend950Baselines() {
  using namespace baseline;
  using enum Operator;
  return {
      FloatPasses<float, kDiv>(),
      FloatPasses<half, kDiv>(),
      FloatPasses<bfloat16_t, kDiv>(),
      Passes<int8_t, Int8DivTile>(kDiv, 128, 6, true),
      Passes<uint8_t, Uint8Tile>(kDiv, 128, 3),
      Passes<int32_t, Int32Tile>(kDiv, 64, 5, true),
      Passes<complex32, ComplexTile<complex32>>(kDiv, kComplexLanes<complex32>, 0),
      Passes<complex64, ComplexTile<complex64>>(kDiv, kComplexLanes<complex64>, 0),
      FloatPasses<float, kDiv, Subnormals::kKeep>(),
      FloatPasses<bfloat16_t, kDiv, Subnormals::kKeep>(),

      FloatPasses<float, kFloorDiv>(),
      FloatPasses<half, kFloorDiv>(),
      FloatPasses<bfloat16_t, kFloorDiv>(),
      Passes<int8_t, Int8FloorDivTile>(kFloorDiv, 128, 3),
      Passes<uint8_t, Uint8Tile>(kFloorDiv, 128, 3),
      Passes<int32_t, Int32Tile>(kFloorDiv, 64, 5, true),
      FloatPasses<float, kFloorDiv, Subnormals::kKeep>(),
      FloatPasses<bfloat16_t, kFloorDiv, Subnormals::kKeep>(),

      Passes<float, ExpDifTile<float>>(kExpandExpDif, 64, 0),
      Passes<half, ExpDifTile<half>>(kExpandExpDif, 128, 0),
      Passes<bfloat16_t, ExpDifTile<bfloat16_t>>(kExpandExpDif, 64, 3),
  };
}

}  // namespace aicsim::kernels
