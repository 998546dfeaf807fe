// The SIMD loops of conversions: general passes, which take any pair and mode, and a direct loop for each usual one.
// A host's conversion instruction is used only where IEEE 754 defines its result.
#include "isa/lanes/targets.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/conversion_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/encode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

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

// ---- Encoding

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

HWY_NOINLINE Words Wrapped(Floats x, DType to, Rounding rounding) {
  return FloatToInteger{{to, DType::kF32, rounding}}(Signed(x));
}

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
      return HWY_LIKELY(small) ? low_bits(whole) : Unsigned(Wrapped(x, to, conversion.rounding));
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
