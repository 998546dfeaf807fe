// How a vector of 32- or 64-bit numbers is rounded and encoded as any other dtype, in any mode. Each step maps signed
// lanes that hold bits to the same.
#if defined(AICSIM_LANES_ENCODE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AICSIM_LANES_ENCODE_INL_H
#undef AICSIM_LANES_ENCODE_INL_H
#else
#define AICSIM_LANES_ENCODE_INL_H
#endif

#include "isa/lanes/encodings.h"
#include "isa/lanes/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {

using Words = hn::Vec<hn::ScalableTag<int32_t>>;

template <class V>
HWY_INLINE V LowBits(V v, int bits) {
  return hn::And(v, Constant<V>(~uint64_t{0} >> (64 - bits)));
}

// Plain loads: on many hosts a gather instruction takes several times as long.
HWY_INLINE Words LookUp(const uint32_t* table, Words index) {
  return Signed(PerLane<uint32_t>([table](auto in) { return table[in(0)]; }, index));
}

// ---- Rounding

template <class V>
HWY_INLINE V Below(V bits) {
  return hn::Sub(hn::Shl(Constant<V>(1), bits), Constant<V>(1));
}

// Drops a magnitude's low bits. `negative` is all ones or zero.
template <class V>
HWY_INLINE V RoundedShift(V magnitude, V dropped, V negative, Rounding rounding) {
  const V all = Below(dropped);
  const V odd = hn::And(Signed(hn::Shr(Unsigned(magnitude), Unsigned(dropped))), Constant<V>(1));
  V bias = hn::Add(hn::ShiftRight<1>(all), odd);
  if (rounding == Rounding::kRound) bias = hn::Add(hn::ShiftRight<1>(all), Constant<V>(1));
  if (rounding == Rounding::kFloor) bias = negative;
  if (rounding == Rounding::kCeil) bias = hn::Not(negative);
  if (rounding == Rounding::kTrunc) bias = Constant<V>(0);
  if (rounding == Rounding::kOdd) bias = hn::Sub(odd, Constant<V>(1));
  return Signed(hn::Shr(Unsigned(hn::Add(magnitude, hn::And(bias, all))), Unsigned(dropped)));
}

// The fields of the float32 or float64 in each lane. Its value is significand * 2^(exponent - kFraction).
template <class V>
struct Fields {
  static constexpr FloatLayout kLayout = LayoutOf(sizeof(Lane<V>) == 4 ? DType::kF32 : DType::kF64);
  static constexpr int kFraction = kLayout.fraction_bits;

  HWY_INLINE explicit Fields(V bits)
      : negative(hn::BroadcastSignBit(bits)), magnitude(hn::And(bits, Constant<V>(kLayout.nan))) {
    const V below = hn::Sub(hn::Max(Signed(hn::ShiftRight<kFraction>(Unsigned(magnitude))), One(bits)), One(bits));
    exponent = hn::Add(below, Constant<V>(1 - kLayout.bias));
    significand = hn::Sub(magnitude, hn::ShiftLeft<kFraction>(below));
  }

  HWY_INLINE auto IsNan() const { return hn::Gt(magnitude, Constant<V>(kLayout.overflow)); }
  HWY_INLINE auto IsInfinite() const { return hn::Eq(magnitude, Constant<V>(kLayout.overflow)); }
  HWY_INLINE V Rounded(V dropped, Rounding rounding) const {
    const V bounded = hn::Min(hn::Max(dropped, Constant<V>(0)), Constant<V>(kFraction + 2));
    return RoundedShift(significand, bounded, negative, rounding);
  }

  V negative;
  V magnitude;
  V exponent;
  V significand;
};

// ---- Encoding

// To a format that is no wider.
struct FloatToFloat {
  Conversion conversion;
  FloatLayout to = LayoutOf(conversion.to);

  template <class V>
  HWY_INLINE V operator()(V bits) const {
    const Fields<V> x(bits);
    const V above_least = hn::Add(x.exponent, Constant<V>(to.bias - 1));
    const V dropped = hn::Sub(Constant<V>(x.kFraction - to.fraction_bits), hn::Min(above_least, Constant<V>(0)));
    const V code = hn::Add(x.Rounded(dropped, conversion.rounding),
                           hn::ShiftLeftSame(hn::Max(above_least, Constant<V>(0)), to.fraction_bits));

    // IEEE 754 overflows to infinity only in the directions that round away from zero.
    const V largest = Constant<V>(to.largest);
    const V overflow = Constant<V>(conversion.saturate ? to.largest : to.overflow);
    const auto away =
        hn::Eq(RoundedShift(Constant<V>(7), Constant<V>(2), x.negative, conversion.rounding), Constant<V>(2));
    const V beyond = hn::IfThenElse(hn::Or(away, x.IsInfinite()), overflow, largest);
    const V magnitude = hn::IfThenElse(hn::Gt(code, largest), beyond, code);

    const V sign = hn::And(x.negative, Constant<V>(uint64_t{1} << (Bits(conversion.to) - 1)));
    const V nan = Constant<V>(conversion.saturate && !conversion.keep_nan ? 0 : to.nan);
    return hn::IfThenElse(x.IsNan(), nan, hn::Or(magnitude, sign));
  }
};

// Adding 2^23 (or 2^52) rounds a smaller magnitude to nearest even, and a larger one is whole already.
template <class F>
HWY_INLINE F Whole(F x, Rounding rounding) {
#if !AICSIM_PORTABLE_LANES  // Highway's portable versions lose the sign of zero.
  if (rounding == Rounding::kRint) return hn::Round(x);
  if (rounding == Rounding::kFloor) return hn::Floor(x);
  if (rounding == Rounding::kCeil) return hn::Ceil(x);
  if (rounding == Rounding::kTrunc) return hn::Trunc(x);
  const F below_half = Floating(hn::Sub(Signed(Constant<F>(0.5)), Signed(Constant<decltype(Signed(x))>(1))));
  if (rounding == Rounding::kRound) return hn::Trunc(hn::Add(x, hn::CopySignToAbs(below_half, x)));
#endif
  const F large = Constant<F>(uint64_t{1} << kFractionBits<F>);
  const F magnitude = hn::Abs(x);
  F whole = hn::CopySignToAbs(hn::Sub(hn::Add(magnitude, large), large), x);
  if (rounding != Rounding::kRint) {
    const F unit = hn::CopySignToAbs(One(x), x);
    const F inner = hn::Sub(whole, hn::IfThenElseZero(hn::Gt(hn::Abs(whole), magnitude), unit));
    auto outward = hn::Ge(hn::Abs(hn::Sub(x, inner)), Constant<F>(rounding == Rounding::kRound ? 0.5 : 1));
    if (rounding == Rounding::kFloor) outward = hn::Lt(x, inner);
    if (rounding == Rounding::kCeil) outward = hn::Gt(x, inner);
    whole = hn::CopySign(hn::Add(inner, hn::IfThenElseZero(outward, unit)), x);
  }
  return hn::IfThenElse(hn::Lt(magnitude, large), whole, x);
}

struct FloatToWhole {
  Rounding rounding;

  template <class V>
  HWY_INLINE V operator()(V bits) const {
    return Where(hn::IsNaN(Floating(bits)), Constant<V>(Fields<V>::kLayout.nan),
                 Signed(Whole(Floating(bits), rounding)));
  }
};

struct IntegerRange {
  explicit constexpr IntegerRange(DType dtype)
      : highest(~uint64_t{0} >> (64 - Bits(dtype) + (IsUnsigned(dtype) ? 0 : 1))),
        lowest(IsUnsigned(dtype) ? 0 : ~highest) {}

  uint64_t highest;
  uint64_t lowest;
};

// Without saturation the low bits of the whole number are kept, though infinity still clamps.
struct FloatToInteger {
  Conversion conversion;
  IntegerRange range{conversion.to};

  template <class V>
  HWY_INLINE V operator()(V bits) const {
    using F = decltype(Floating(bits));
    const F whole = Whole(Floating(bits), conversion.rounding);
    const auto fits = hn::And(hn::Ge(whole, Constant<F>(static_cast<int64_t>(range.lowest))),
                              hn::Lt(whole, Constant<F>(range.highest & hwy::LimitsMax<Lane<V>>())));
    if (HWY_LIKELY(hn::AllTrue(Tag<F>(), fits))) return LowBits(hn::ConvertTo(Tag<V>(), whole), Bits(conversion.to));

    const Fields<V> x(Signed(whole));
    const V up = hn::Sub(x.exponent, Constant<V>(x.kFraction));
    const auto magnitude = hn::Or(ShiftedLeft(Unsigned(x.significand), Unsigned(up)),
                                  ShiftedRight(Unsigned(x.significand), Unsigned(hn::Neg(up))));
    const V wrapped = Signed(hn::Sub(hn::Xor(magnitude, Unsigned(x.negative)), Unsigned(x.negative)));

    const auto is_negative = hn::MaskFromVec(x.negative);
    const V bound = hn::IfThenElse(is_negative, Constant<V>(range.lowest), Constant<V>(range.highest));
    const V reach = hn::IfThenElse(is_negative, Constant<V>(0 - range.lowest), bound);
    const auto outside =
        hn::Or(hn::Gt(x.exponent, LargestShift<V>()), hn::RebindMask(Tag<V>(), hn::Gt(magnitude, Unsigned(reach))));
    const V result = hn::IfThenElse(conversion.saturate ? outside : x.IsInfinite(), bound, wrapped);
    return LowBits(hn::IfThenZeroElse(x.IsNan(), result), Bits(conversion.to));
  }
};

struct IntegerToInteger {
  Conversion conversion;
  IntegerRange range{conversion.to};

  template <class V>
  HWY_INLINE V operator()(V v) const {
    if (conversion.saturate) {
      const V clamped = Signed(hn::Min(Unsigned(v), Unsigned(Constant<V>(range.highest))));
      const V raised = hn::Max(v, Constant<V>(range.lowest));
      v = IsUnsigned(conversion.from) ? clamped : hn::IfThenElse(hn::Lt(v, Constant<V>(0)), raised, clamped);
    }
    return LowBits(v, Bits(conversion.to));
  }
};

// To the float of the lanes' width, from two halves that each convert exactly.
struct IntegerToFloat {
  bool is_unsigned;
  Rounding rounding;

  template <class V>
  HWY_INLINE V operator()(V v) const {
    using F = decltype(Floating(v));
    constexpr int kHalf = 4 * sizeof(Lane<V>);
    const V upper = is_unsigned ? Signed(hn::ShiftRight<kHalf>(Unsigned(v))) : hn::ShiftRight<kHalf>(v);
    const F high = hn::Mul(hn::ConvertTo(Tag<F>(), upper), Constant<F>(uint64_t{1} << kHalf));
    const F low = hn::ConvertTo(Tag<F>(), LowBits(v, kHalf));
    const F nearest = hn::Add(high, low);
    if (rounding == Rounding::kRint) return Signed(nearest);

    const F error = ErrorOfSum(high, low, nearest);
    if (rounding == Rounding::kOdd) return Signed(RoundedToOdd(nearest, error));
    const F other = OtherNeighbour(nearest, error);
    const F zero = Constant<F>(0);
    auto moves = hn::Lt(hn::Mul(error, nearest), zero);
    if (rounding == Rounding::kFloor) moves = hn::Lt(error, zero);
    if (rounding == Rounding::kCeil) moves = hn::Gt(error, zero);
    if (rounding == Rounding::kRound) {
      moves = hn::And(hn::Gt(hn::Mul(error, nearest), zero), hn::Eq(hn::Add(error, error), hn::Sub(other, nearest)));
    }
    return Signed(hn::IfThenElse(moves, other, nearest));
  }
};

struct FloatToExponent {
  HWY_INLINE Words operator()(Words bits) const { return LowBits(hn::ShiftRight<23>(bits), 8); }
};

// Rounds ties away from zero. Away from 1, hybrid rounding instead compares the first 14 dropped bits with a threshold
// made of the source's last bits.
struct FloatToHiFloat8 {
  Conversion conversion;

  HWY_INLINE Words operator()(Words bits) const {
    const auto at = [](uint32_t value) HWY_ATTR { return Constant<Words>(value); };
    const Fields<Words> x(bits);
    const Words distance = hn::Abs(x.exponent);
    Words dropped = at(20);
    for (const int tier : {3, 7, 15})
      dropped = hn::Sub(dropped, hn::VecFromMask(Tag<Words>(), hn::Gt(distance, at(tier))));
    const auto tiny = hn::Lt(x.exponent, at(HiFloat8::kLeastExponent));

    const Words rest = hn::IfThenElse(tiny, hn::ShiftRight<10>(x.significand),
                                      LowBits(hn::Shr(x.magnitude, hn::Sub(dropped, at(14))), 14));
    Words threshold = at(0x2000);
    if (conversion.rounding == Rounding::kHybrid) {
      const Words own =
          conversion.from == DType::kF16 ? hn::Or(hn::And(bits, at(0x2000)), at(0x1000)) : LowBits(bits, 14);
      threshold = hn::IfThenElse(hn::Gt(distance, at(3)), own, threshold);
    }
    const Words up = hn::IfThenZeroElse(hn::Lt(rest, threshold), at(1));
    const Words index =
        hn::Shl(hn::Add(hn::Shr(x.magnitude, dropped), up), hn::Sub(dropped, at(HiFloat8::kIndexShift)));

    const Words first = at(HiFloat8::kFirstIndex);
    Words code = LookUp(HiFloat8::kCodes.data(), hn::Sub(hn::Clamp(index, first, at(HiFloat8::kInfinityIndex)), first));
    if (conversion.saturate) code = hn::IfThenElse(hn::Eq(code, at(HiFloat8::kInfinity)), at(HiFloat8::kLargest), code);
    code = hn::IfThenZeroElse(hn::Lt(index, first), hn::Or(code, hn::And(x.negative, at(0x80))));
    return hn::IfThenElse(x.IsNan(), at(conversion.saturate ? 0 : HiFloat8::kNan), code);
  }
};

}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
