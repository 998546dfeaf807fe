#include "kernels/host/rows.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "isa/lanes/lanes.h"
#include "isa/lanes/primitives.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/host/rows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::host::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using isa::DType;

template <class T>
const T* As(const void* data) {
  return static_cast<const T*>(data);
}

// Hosts differ in the NaN that they make, so every NaN becomes the device's.
template <class D, class V>
V Canonical(D d, V value) {
  const hn::RebindToSigned<D> bits;
  return hn::IfThenElse(hn::Eq(value, value), value,
                        hn::BitCast(d, hn::Set(bits, hwy::LimitsMax<hn::TFromD<decltype(bits)>>())));
}

template <class T, bool kFloor>
bool DivideFloats(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<T> d;
  const auto subnormal = [&](auto v) HWY_ATTR {
    return hn::AndNot(hn::Eq(v, hn::Zero(d)), hn::Lt(hn::Abs(v), hn::Set(d, std::numeric_limits<T>::min())));
  };
  auto found = hn::FirstN(d, 0);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::LoadU(d, As<T>(x) + i);
    const auto b = hn::LoadU(d, As<T>(y) + i);
    auto q = hn::Div(a, b);
    if constexpr (kFloor && sizeof(T) == 4)
      found = hn::Or(hn::Or(found, subnormal(q)), hn::Or(subnormal(a), subnormal(b)));
    if constexpr (kFloor) q = hn::CopySign(hn::Floor(q), q);
    hn::StoreU(Canonical(d, q), d, static_cast<T*>(out) + i);
  }
  return !hn::AllFalse(d, found);
}

bool DivideHalves(const void* x, const void* y, void* out, size_t count) {
  HWY_ALIGN float a[kMaxRow];
  HWY_ALIGN float b[kMaxRow];
  isa::lanes::Convert({DType::kF32, DType::kF16}, a, x, count);
  isa::lanes::Convert({DType::kF32, DType::kF16}, b, y, count);
  DivideFloats<float, false>(a, b, a, count);
  isa::lanes::Convert({DType::kF16, DType::kF32}, out, a, count);
  return false;
}

// Through a float that is wide enough for no quotient to round up to the next whole number.
template <class T>
bool DivideIntegers(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<std::conditional_t<sizeof(T) == 4, double, float>> real;
  const hn::Rebind<T, decltype(real)> d;
  const hn::Rebind<int32_t, decltype(real)> whole;
  const auto load = [&](const void* from, size_t i) HWY_ATTR {
    if constexpr (sizeof(T) == 4) {
      return hn::PromoteTo(real, hn::LoadU(d, As<T>(from) + i));
    } else {
      return hn::ConvertTo(real, hn::PromoteTo(whole, hn::LoadU(d, As<T>(from) + i)));
    }
  };
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto q = hn::Floor(hn::Div(load(x, i), load(y, i)));
    if constexpr (sizeof(T) == 4) {
      hn::StoreU(hn::DemoteTo(d, q), d, static_cast<T*>(out) + i);
    } else {
      hn::StoreU(hn::DemoteTo(d, hn::ConvertTo(whole, q)), d, static_cast<T*>(out) + i);
    }
  }
  return false;
}

// Magnitudes below 2^51 go through doubles, converted by adding a constant whose last place is 1.
bool DivideInt64(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<int64_t> d;
  const hn::ScalableTag<double> real;
  const auto magic = hn::Set(real, 0x1.8p52);
  const auto offset = hn::BitCast(d, magic);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto a = hn::Add(hn::LoadU(d, As<int64_t>(x) + i), offset);
    const auto b = hn::Add(hn::LoadU(d, As<int64_t>(y) + i), offset);
    const auto exponents = hn::And(hn::Or(hn::Xor(a, offset), hn::Xor(b, offset)), hn::Set(d, -(int64_t{1} << 52)));
    const auto q = hn::Floor(hn::Div(hn::Sub(hn::BitCast(real, a), magic), hn::Sub(hn::BitCast(real, b), magic)));
    if (hn::AllTrue(d, hn::Eq(exponents, hn::Zero(d)))) {
      hn::StoreU(hn::Sub(hn::BitCast(d, hn::Add(q, magic)), offset), d, static_cast<int64_t*>(out) + i);
      continue;
    }
    for (size_t j = i; j < i + hn::Lanes(d); ++j) {
      const int64_t top = As<int64_t>(x)[j];
      const int64_t bottom = As<int64_t>(y)[j];
      static_cast<int64_t*>(out)[j] = top / bottom - static_cast<int64_t>((top % bottom != 0) & ((top ^ bottom) < 0));
    }
  }
  return false;
}

// Smith's formula. Swapping the parts first makes its two branches one, and scaling keeps finite operands within range.
bool DivideComplex128(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<double> t;
  using V = hn::Vec<decltype(t)>;
  const auto rescale = [&](V& re, V& im, auto finite) HWY_ATTR {
    const V size = hn::IfThenElse(finite, hn::Add(hn::Abs(re), hn::Abs(im)), hn::Set(t, 1));
    const V factor =
        hn::IfThenElse(hn::Gt(size, hn::Set(t, 0x1p1020)), hn::Set(t, 0.25),
                       hn::IfThenElse(hn::Lt(size, hn::Set(t, 0x1p-960)), hn::Set(t, 0x1p110), hn::Set(t, 1)));
    re = hn::Mul(re, factor);
    im = hn::Mul(im, factor);
    return factor;
  };
  for (size_t i = 0; i < 2 * count; i += 2 * hn::Lanes(t)) {
    V a = hn::Zero(t), b = a, c = a, d = a;
    hn::LoadInterleaved2(t, As<double>(x) + i, a, b);
    hn::LoadInterleaved2(t, As<double>(y) + i, c, d);
    const auto finite = hn::And(hn::And(hn::IsFinite(a), hn::IsFinite(b)), hn::And(hn::IsFinite(c), hn::IsFinite(d)));
    const V undo = hn::Div(rescale(c, d, finite), rescale(a, b, finite));
    const auto zero = hn::And(hn::Eq(c, hn::Zero(t)), hn::Eq(d, hn::Zero(t)));
    const auto keep = hn::Ge(hn::Abs(c), hn::Abs(d));
    const V large = hn::IfThenElse(keep, c, d);
    const V small = hn::IfThenElse(keep, d, c);
    const V first = hn::IfThenElse(keep, a, b);
    const V second = hn::IfThenElse(keep, b, hn::Neg(a));
    const V r = hn::IfThenZeroElse(zero, hn::Div(small, large));
    const V bottom = hn::IfThenZeroElse(zero, hn::Add(large, hn::Mul(small, r)));
    const V turn = hn::IfThenElse(keep, r, hn::Neg(r));
    const V re = hn::IfThenElse(zero, a, hn::Add(first, hn::Mul(second, turn)));
    const V im = hn::IfThenElse(zero, b, hn::Sub(second, hn::Mul(first, turn)));
    hn::StoreInterleaved2(Canonical(t, hn::Mul(hn::Div(re, bottom), undo)),
                          Canonical(t, hn::Mul(hn::Div(im, bottom), undo)), t, static_cast<double*>(out) + i);
  }
  return false;
}

bool DivideComplex64(const void* x, const void* y, void* out, size_t count) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  HWY_ALIGN double a[2 * kMaxRow];
  HWY_ALIGN double b[2 * kMaxRow];
  size_t done = 0;
  do {
    hn::Store(hn::PromoteTo(wide, hn::LoadU(narrow, As<float>(x) + done)), wide, a + done);
    hn::Store(hn::PromoteTo(wide, hn::LoadU(narrow, As<float>(y) + done)), wide, b + done);
  } while ((done += hn::Lanes(wide)) < 2 * count);
  DivideComplex128(a, b, a, count);
#if AICSIM_PORTABLE_LANES  // Highway's portable DemoteTo never gives infinity.
  std::copy_n(a, 2 * count, static_cast<float*>(out));
#else
  for (size_t i = 0; i < 2 * count; i += hn::Lanes(wide)) {
    hn::StoreU(hn::DemoteTo(narrow, hn::Load(wide, a + i)), narrow, static_cast<float*>(out) + i);
  }
#endif
  return false;
}

enum class Sought { kZero, kZeroOrMinusOne, kOverflow };

template <class T, Sought kSought>
bool Find(const void* x, const void* y, void*, size_t count) {
  const hn::ScalableTag<T> d;
  auto found = hn::FirstN(d, 0);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto b = hn::LoadU(d, As<T>(y) + i);
    auto hit = hn::Eq(b, hn::Set(d, static_cast<T>(kSought == Sought::kZero ? 0 : -1)));
    if constexpr (kSought == Sought::kZeroOrMinusOne) hit = hn::Or(hit, hn::Eq(b, hn::Zero(d)));
    if constexpr (kSought == Sought::kOverflow)
      hit = hn::And(hit, hn::Eq(hn::LoadU(d, As<T>(x) + i), hn::Set(d, hwy::LimitsMin<T>())));
    found = hn::Or(found, hit);
  }
  return !hn::AllFalse(d, found);
}

template <class T>
RowFunctions IntegerRows(RowFunction divide) {
  if constexpr (std::is_unsigned_v<T>) {
    return {divide, divide, Find<T, Sought::kZero>, Find<T, Sought::kZero>};
  } else {
    return {divide, divide, Find<T, Sought::kZeroOrMinusOne>, Find<T, Sought::kZero>, Find<T, Sought::kOverflow>};
  }
}

void ChooseRows(DType dtype, RowFunctions* rows) {
  if (dtype == DType::kS8) *rows = IntegerRows<int8_t>(DivideIntegers<int8_t>);
  if (dtype == DType::kU8) *rows = IntegerRows<uint8_t>(DivideIntegers<uint8_t>);
  if (dtype == DType::kS16) *rows = IntegerRows<int16_t>(DivideIntegers<int16_t>);
  if (dtype == DType::kU16) *rows = IntegerRows<uint16_t>(DivideIntegers<uint16_t>);
  if (dtype == DType::kS32) *rows = IntegerRows<int32_t>(DivideIntegers<int32_t>);
  if (dtype == DType::kS64) *rows = IntegerRows<int64_t>(DivideInt64);
  if (dtype == DType::kF16) *rows = {DivideHalves};
  if (dtype == DType::kF32) *rows = {DivideFloats<float, false>, DivideFloats<float, true>};
  if (dtype == DType::kF64) *rows = {DivideFloats<double, false>, DivideFloats<double, true>};
  if (dtype == DType::kC64) *rows = {DivideComplex64};
  if (dtype == DType::kC128) *rows = {DivideComplex128};
}

}  // namespace aicsim::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::host {

RowFunctions RowsOf(isa::DType dtype) {
  using isa::lanes::Target;
  RowFunctions rows;
  AICSIM_FOR_TARGET(isa::lanes::BestTarget(), ChooseRows)(dtype, &rows);
  return rows;
}

}  // namespace aicsim::host
#endif
