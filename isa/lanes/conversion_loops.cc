// The SIMD loops of conversions: general passes, which take any pair and mode, and a direct loop for each usual one.
// A host's conversion instruction is used only where IEEE 754 defines its result.
#include "isa/lanes/targets.h"

#include <cmath>

#include "isa/lanes/encodings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/conversion_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

using Words = hn::Vec<hn::ScalableTag<int32_t>>;
using Half = Reals<DType::kF16>;
using BFloat = Reals<DType::kBF16>;

// Every step maps signed lanes that hold bits to the same.
template <class V, class Step>
HWY_INLINE void Apply(const Step step, void* dst, const void* src, size_t count, int in_shift, int out_shift) {
  for (size_t i = 0; i < count; i += hn::MaxLanes(Tag<V>())) {
    const V in = Signed(hn::ShiftRightSame(Unsigned(Read(Tag<V>(), static_cast<const Lane<V>*>(src) + i)), in_shift));
    Write(hn::ShiftLeftSame(Unsigned(step(in)), out_shift), static_cast<Lane<V>*>(dst) + i);
  }
}

template <class V>
HWY_INLINE V LowBits(V v, int bits) {
  return hn::And(v, Constant<V>(~uint64_t{0} >> (64 - bits)));
}

// Plain loads: on many hosts a gather instruction takes several times as long.
HWY_INLINE Words LookUp(const uint32_t* table, Words index) {
  return Signed(PerLane<uint32_t>([table](auto in) { return table[in(0)]; }, index));
}

// ---- Decoding

struct ExtendInteger {
  DType from;
  HWY_INLINE Words operator()(Words v) const {
    const Words sign = Constant<Words>(IsUnsigned(from) || from == DType::kBool ? 0 : 1U << (Bits(from) - 1));
    return Signed(hn::Sub(Unsigned(hn::Xor(LowBits(v, Bits(from)), sign)), Unsigned(sign)));
  }
};

template <class Format>
struct DecodeShort {
  HWY_INLINE Words operator()(Words v) const {
    if constexpr (std::is_same_v<Format, BFloat>) {
      return Signed(WithChipNan(Floating(hn::ShiftLeft<16>(Unsigned(v)))));
    } else {
      return Signed(WithChipNan(Format::Decode(Resized<uint16_t>(v))));
    }
  }
};

struct DecodeTiny {
  const uint32_t* values;
  HWY_INLINE Words operator()(Words v) const { return LookUp(values, LowBits(v, 8)); }
};

void Decode(const Conversion& conversion, void* dst, const void* src, size_t count, int shift_bits) {
  const DType from = conversion.from;
  if (from == DType::kF16) return Apply<Words>(DecodeShort<Half>(), dst, src, count, shift_bits, 0);
  if (from == DType::kBF16) return Apply<Words>(DecodeShort<BFloat>(), dst, src, count, shift_bits, 0);
  if (IsFloat(from)) return Apply<Words>(DecodeTiny{ValuesOf(from).data()}, dst, src, count, shift_bits, 0);
  Apply<Words>(ExtendInteger{from}, dst, src, count, shift_bits, 0);
}

void Widen(const Conversion& conversion, void* dst, const void* src, size_t count, int) {
  const hn::ScalableTag<double> d;
  for (size_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto word = Read(hn::Rebind<int32_t, decltype(d)>(), static_cast<const int32_t*>(src) + i);
    auto wide = Resized<int64_t>(word);
    if (IsFloat(conversion.from)) wide = Signed(hn::PromoteTo(d, Floating(word)));
    if (conversion.from == DType::kU32) wide = LowBits(wide, 32);
    Write(wide, static_cast<int64_t*>(dst) + i);
  }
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

template <class V>
void Encode(const Conversion& conversion, void* dst, const void* src, size_t count, int shift_bits) {
  const DType to = conversion.to;
  if (IsInteger(to) && IsFloat(conversion.from))
    return Apply<V>(FloatToInteger{conversion}, dst, src, count, 0, shift_bits);
  if (IsInteger(to)) return Apply<V>(IntegerToInteger{conversion}, dst, src, count, 0, shift_bits);
  if (conversion.from == to || !IsFloat(conversion.from)) {
    const bool done = Bytes(to) == sizeof(Lane<V>);
    if (conversion.from == to) {
      Apply<V>(FloatToWhole{conversion.rounding}, dst, src, count, 0, 0);
    } else {
      Apply<V>(IntegerToFloat{IsUnsigned(conversion.from),
                              done || Bits(conversion.from) <= 16 ? conversion.rounding : Rounding::kOdd},
               dst, src, count, 0, 0);
    }
    if (done) return;
    src = dst;
  }
  if constexpr (sizeof(Lane<V>) == 4) {
    if (to == DType::kHiF8) return Apply<V>(FloatToHiFloat8{conversion}, dst, src, count, 0, shift_bits);
    if (to == DType::kF8E8M0) return Apply<V>(FloatToExponent(), dst, src, count, 0, shift_bits);
  }
  Apply<V>(FloatToFloat{conversion}, dst, src, count, 0, shift_bits);
}

// ---- Direct loops, for the modes that DirectLoopOf admits. Hosts without SIMD have none.
#if !AICSIM_PORTABLE_LANES

using Floats = Reals<DType::kF32>::Lanes;
template <int kBits>
using UnsignedOfBits = hwy::UnsignedFromSize<kBits / 8>;

// The integer in the low bits of each lane, in lanes of T.
template <DType dtype, class T, class V>
HWY_INLINE auto IntegerIn(V raw) {
  constexpr int kAbove = 8 * sizeof(Lane<V>) - Bits(dtype);
  if constexpr (IsUnsigned(dtype)) {
    return Resized<T>(kAbove == 0 ? raw : LowBits(raw, Bits(dtype)));
  } else if constexpr (kAbove == 0) {
    return Resized<T>(Signed(raw));
  } else if constexpr (sizeof(Lane<V>) == 8) {
    return Resized<T>(Resized<IntegerOf<dtype>>(raw));
  } else {
    return Resized<T>(hn::ShiftRight<kAbove>(Signed(hn::ShiftLeft<kAbove>(raw))));
  }
}

// The number in the low bits of each lane, as the nearest float32.
template <DType dtype, class V>
HWY_INLINE auto FloatIn(V raw) {
  if constexpr (dtype == DType::kS64) {
    const auto low = Resized<int32_t>(raw);
    if (hn::AllTrue(Tag<V>(), hn::Eq(Unsigned(Resized<int64_t>(low)), raw)))
      return hn::ConvertTo(hn::Rebind<float, Tag<V>>(), low);
    return PerLane<float>([](auto in) { return static_cast<float>(in(0)); }, Signed(raw));
  } else if constexpr (IsInteger(dtype)) {
    return hn::ConvertTo(Tag<Floats>(), IntegerIn<dtype, int32_t>(raw));
  } else if constexpr (dtype == DType::kF16) {
    return Half::Decode(Resized<uint16_t>(raw));
  } else if constexpr (Bits(dtype) >= 16) {
    return Floating(hn::ShiftLeft<32 - Bits(dtype)>(Resized<uint32_t>(raw)));
  } else {  // Placed in a float16, it is only scaled.
    constexpr FloatLayout kFrom = LayoutOf(dtype);
    using U = decltype(Resized<uint16_t>(raw));
    const U code = Resized<uint16_t>(raw);
    const U magnitude = LowBits(code, Bits(dtype) - 1);
    U half = hn::Or(hn::ShiftLeft<10 - kFrom.fraction_bits>(magnitude),
                    hn::And(hn::ShiftLeft<16 - Bits(dtype)>(code), Constant<U>(0x8000)));
    if (dtype == DType::kF8E4M3)
      half = hn::Or(half, hn::VecFromMask(Tag<U>(), hn::Eq(magnitude, Constant<U>(kFrom.nan))));
    return hn::Mul(Half::Decode(half), Constant<Floats>(1 << (15 - kFrom.bias)));
  }
}

// Adding a power of two whose last place is the result's rounds the magnitude, normal or not.
template <DType to>
HWY_INLINE Words NearestTiny(Floats x, Conversion conversion) {
  constexpr FloatLayout kTo = LayoutOf(to);
  constexpr int kDropped = 23 - kTo.fraction_bits;
  const Words least = Constant<Words>((128 - kTo.bias) << 23);
  const Words magnitude = hn::Min(Signed(hn::Abs(x)), Signed(Constant<Floats>(0x1p20)));
  const Words binade = hn::Max(hn::And(magnitude, Constant<Words>(0x7F800000)), least);
  const Words shifter = hn::Add(binade, Constant<Words>(kDropped << 23));
  const Words steps = hn::Sub(Signed(hn::Add(Floating(magnitude), Floating(shifter))), shifter);
  const Words code = hn::Min(hn::Add(steps, hn::ShiftRight<kDropped>(hn::Sub(binade, least))),
                             Constant<Words>(conversion.saturate ? kTo.largest : kTo.overflow));
  const Words sign = hn::And(hn::ShiftRight<32 - Bits(to)>(Signed(x)), Constant<Words>(1 << (Bits(to) - 1)));
  return Where(hn::IsNaN(x), Constant<Words>(conversion.saturate && !conversion.keep_nan ? 0 : kTo.nan),
               hn::Or(code, sign));
}

// Rounding ties away needs only one bit below the three that hifloat8 has at most. So a float32's upper 13 bits index
// its code, in a table that the general pass fills.
HWY_INLINE Words NearestHiFloat8(Floats x, bool saturate) {
  constexpr int kShift = HiFloat8::kIndexShift - 1;
  using Codes = std::array<uint8_t, 1 << (32 - kShift)>;
  static const auto kCodes = []() HWY_ATTR {
    std::array<Codes, 2> codes;
    for (const bool saturating : {false, true}) {
      const FloatToHiFloat8 encode{{DType::kHiF8, DType::kF32, Rounding::kRound, saturating}};
      for (size_t i = 0; i < Codes().size(); i += hn::MaxLanes(Tag<Words>()))
        Write(Resized<uint8_t>(encode(hn::ShiftLeft<kShift>(hn::Iota(Tag<Words>(), i)))), &codes[saturating][i]);
    }
    return codes;
  }();
  const uint8_t* const codes = kCodes[saturate].data();
  return PerLane<int32_t>([codes](auto in) { return codes[in(0)]; }, hn::ShiftRight<kShift>(Unsigned(WithChipNan(x))));
}

HWY_NOINLINE Words Wrapped(Floats x, Conversion conversion) { return FloatToInteger{conversion}(Signed(x)); }

// From the low bits of unsigned lanes to the low bits of others. What lies above is ignored, and junk in the result.
template <DType to, DType from, class V>
HWY_INLINE auto Converted(V raw, Conversion conversion) {
  constexpr IntegerRange kRange(to);
  if constexpr (IsInteger(to) && IsInteger(from)) {
    using Wide = UnsignedOfBits<std::max(Bits(to), Bits(from))>;
    auto v = IntegerIn<from, std::conditional_t<IsUnsigned(from), Wide, hwy::MakeSigned<Wide>>>(raw);
    using W = decltype(v);
    if (Bits(to) > Bits(from) || !conversion.saturate) return Unsigned(v);
    if (!IsUnsigned(from)) v = hn::Max(v, Constant<W>(kRange.lowest));
    return Unsigned(hn::Min(v, Constant<W>(kRange.highest)));
  } else if constexpr (IsInteger(to)) {
    const Floats x = FloatIn<from>(raw);
    const Floats whole = Whole(x, conversion.rounding);
    // Adding the shifter leaves a small whole number's two's complement in the low bits.
    const auto low_bits = [](Floats small) HWY_ATTR {
      return Bits(to) == 32 ? Unsigned(hn::ConvertTo(Tag<Words>(), small))
                            : Unsigned(hn::Add(small, Constant<Floats>(kShifter<Floats>)));
    };
    if (!conversion.saturate) {
      const bool small =
          hn::AllTrue(Tag<Floats>(), hn::Lt(hn::Abs(x), Constant<Floats>(Bits(to) == 32 ? 0x1p31 : 0x1p21)));
      return HWY_LIKELY(small) ? low_bits(whole) : Unsigned(Wrapped(x, conversion));
    }
    const Floats number = hn::IfThenZeroElse(hn::IsNaN(x), whole);
    return low_bits(Bits(to) == 32 ? number
                                   : hn::Clamp(number, Constant<Floats>(static_cast<int64_t>(kRange.lowest)),
                                               Constant<Floats>(kRange.highest)));
  } else if constexpr (to == DType::kHiF8) {
    return Unsigned(NearestHiFloat8(FloatIn<from>(raw), conversion.saturate));
  } else {
    auto x = FloatIn<from>(raw);
    using F = decltype(x);
    if constexpr (to == from) {
      x = Whole(x, conversion.rounding);
    } else if constexpr (IsFloat(from) && Bits(to) <= Bits(from)) {
      // With its last bit set, a tie lies just beyond the midpoint, and nothing else crosses one.
      const F last = Floating(Constant<Words>(1));
      if (conversion.rounding == Rounding::kRound) x = hn::Or(x, hn::IfThenElseZero(hn::IsFinite(x), last));
    } else if constexpr (from == DType::kS32 && to == DType::kF16) {
      x = hn::Clamp(x, Constant<F>(-65504), Constant<F>(65504));
    }
    if constexpr (Bits(to) <= 8) {
      return Unsigned(NearestTiny<to>(x, conversion));
    } else if constexpr (to == DType::kF32) {
      return Unsigned(IsInteger(from) ? x : WithChipNan(x));
    } else if constexpr (to == DType::kBF16) {
      return BFloat::NearestUpperHalf(x);
    } else {
      return Half::Encode(x);
    }
  }
}

// A unit is an element, or two where 4-bit ones share a byte.
template <DType to, DType from, bool kInRegister>
HWY_INLINE void ConvertUnits(void* dst, const void* src, size_t count, const Conversion conversion, int shift_bits) {
  constexpr int kPerUnit = Bits(to) == 4 || Bits(from) == 4 ? 2 : 1;
  constexpr int kToBits = kPerUnit * Bits(to);
  constexpr int kFromBits = kPerUnit * Bits(from);
  constexpr int kWidest = std::max(kToBits, kFromBits);
  using In = UnsignedOfBits<kInRegister ? kWidest : kFromBits>;
  using Out = UnsignedOfBits<kInRegister ? kWidest : kToBits>;
  using Wide = UnsignedOfBits<IsInteger(to) && IsInteger(from) ? kWidest : std::max(kWidest, 32)>;
  const hn::Rebind<In, hn::ScalableTag<Wide>> d;
  const auto convert = [conversion](auto raw) HWY_ATTR __attribute__((always_inline)) {
    if constexpr (kPerUnit == 1) {
      return Resized<Out>(Converted<to, from>(raw, conversion));
    } else {
      const auto words = Resized<uint32_t>(raw);
      const auto first = Resized<uint32_t>(Converted<to, from>(words, conversion));
      const auto second = Resized<uint32_t>(Converted<to, from>(hn::ShiftRight<Bits(from)>(words), conversion));
      return Resized<Out>(hn::Or(LowBits(first, Bits(to)), hn::ShiftLeft<Bits(to)>(second)));
    }
  };
  for (size_t i = 0; i < count / kPerUnit; i += hn::MaxLanes(d)) {
    auto raw = Read(d, static_cast<const In*>(src) + i);
    if constexpr (8 * sizeof(In) > kFromBits) raw = hn::ShiftRightSame(raw, shift_bits);
    auto result = convert(raw);
    if constexpr (8 * sizeof(Out) > kToBits) result = hn::ShiftLeftSame(LowBits(result, kToBits), shift_bits);
    Write(result, static_cast<Out*>(dst) + i);
  }
}

// The two commonest roundings to an integer have loops without branches.
template <DType to, DType from, bool kInRegister>
void Direct(void* dst, const void* src, size_t count, Conversion conversion, int shift_bits) {
  if (conversion.rounding == Rounding::kNone) conversion.rounding = Rounding::kRint;
  if constexpr (IsFloat(from) && IsInteger(to) && Bits(to) > 4) {
    if (conversion.rounding == Rounding::kRint)
      return ConvertUnits<to, from, kInRegister>(dst, src, count, {to, from, Rounding::kRint, conversion.saturate},
                                                 shift_bits);
    if (conversion.rounding == Rounding::kFloor)
      return ConvertUnits<to, from, kInRegister>(dst, src, count, {to, from, Rounding::kFloor, conversion.saturate},
                                                 shift_bits);
  }
  ConvertUnits<to, from, kInRegister>(dst, src, count, conversion, shift_bits);
}

template <DType from, DType... to>
void InstallDirect() {
  ((direct_loops[false][Index(to)][Index(from)] = Direct<to, from, false>), ...);
  ((direct_loops[true][Index(to)][Index(from)] = Direct < to, from, Bits(to) != Bits(from) >), ...);
}

void InstallDirectLoops() {
  using enum DType;
  InstallDirect<kS4, kF16>();
  InstallDirect<kS8, kS16, kS32, kF16>();
  InstallDirect<kU8, kU16, kU32, kF16>();
  InstallDirect<kS16, kU8, kS32, kF16, kF32>();
  InstallDirect<kU16, kU8, kU32>();
  InstallDirect<kS32, kU8, kS16, kS64, kF16, kF32>();
  InstallDirect<kU32, kU8, kU16>();
  InstallDirect<kS64, kS32, kF32>();
  InstallDirect<kF4E2M1, kBF16>();
  InstallDirect<kF8E4M3, kF32>();
  InstallDirect<kF8E5M2, kF32>();
  InstallDirect<kF16, kS4, kS8, kU8, kS16, kS32, kF16, kBF16, kF32>();
  InstallDirect<kBF16, kS32, kF4E2M1, kF16, kBF16, kF32>();
  InstallDirect<kF32, kS16, kS32, kF8E4M3, kF8E5M2, kHiF8, kF16, kBF16, kF32>();
}
#else
void InstallDirectLoops() { std::memset(direct_loops, 0, sizeof(direct_loops)); }
#endif

void InstallConversionLoops() {
  primitives.decode = Decode;
  primitives.widen = Widen;
  primitives.encode[0] = Encode<Words>;
  primitives.encode[1] = Encode<hn::Vec<hn::ScalableTag<int64_t>>>;
  InstallDirectLoops();
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::lanes::InstallConversions(Target target) { AICSIM_FOR_TARGET(target, InstallConversionLoops)(); }
#endif
