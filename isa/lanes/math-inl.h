// The vocabulary in which isa/ops/arithmetic.def states each lane's result.
//
// Only operations that IEEE 754 defines exactly are used, so every host gives the same bits. Highway's own Exp, Min,
// Max and unfused MulAdd do not.
#if defined(AICSIM_LANES_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef AICSIM_LANES_MATH_INL_H
#undef AICSIM_LANES_MATH_INL_H
#else
#define AICSIM_LANES_MATH_INL_H
#endif

#include "isa/lanes/format-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {

// ---- Building blocks

inline constexpr double kInfinity = __builtin_inf();
inline constexpr double kLn2 = 0.693147180559945309;
inline constexpr double kLn10 = 2.302585092994045684;

// Adding this leaves a small whole number in a float's low bits.
template <class V>
inline constexpr double kShifter = sizeof(Lane<V>) == 4 ? 0x1.8p23 : 0x1.8p52;
template <class V>
inline constexpr int kFractionBits = sizeof(Lane<V>) == 4 ? 23 : 52;

template <FloatVector V>
HWY_INLINE V Fma(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  return PerLane<Lane<V>>([](auto in) { return std::fma(in(0), in(1), in(2)); }, a, b, c);
#endif
}

template <FloatVector V>
HWY_INLINE V Ratio(V a, V b) {
#if AICSIM_PORTABLE_LANES  // Highway's portable Div may give zero for a zero divisor.
  return PerLane<Lane<V>>([](auto in) { return in(0) / in(1); }, a, b);
#else
  return hn::Div(a, b);
#endif
}

// Lowest power first.
template <class V, class... Rest>
HWY_INLINE V Polynomial(V x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Constant<V>(first);
  } else {
    return Fma(Polynomial(x, rest...), x, Constant<V>(first));
  }
}

template <class V>
HWY_INLINE auto ToFloat(V v) {
#if AICSIM_PORTABLE_LANES  // Highway's portable DemoteTo never gives infinity.
  return PerLane<float>([](auto in) { return static_cast<float>(in(0)); }, v);
#else
  return hn::DemoteTo(hn::Rebind<float, Tag<V>>(), v);
#endif
}

// Evaluates a function of float32 lanes in float64, and rounds once.
template <class Function, class V, class... More>
HWY_INLINE V InDouble(Function function, V first, More... more) {
  const hn::ScalableTag<double> wide;
#if HWY_TARGET == HWY_SCALAR
  return ToFloat(function(hn::PromoteTo(wide, first), hn::PromoteTo(wide, more)...));
#else
  const hn::Half<Tag<V>> d;
  const auto low =
      function(hn::PromoteTo(wide, hn::LowerHalf(d, first)), hn::PromoteTo(wide, hn::LowerHalf(d, more))...);
  const auto high =
      function(hn::PromoteTo(wide, hn::UpperHalf(d, first)), hn::PromoteTo(wide, hn::UpperHalf(d, more))...);
  return hn::Combine(Tag<V>(), ToFloat(high), ToFloat(low));
#endif
}

// What rounding took away from sum = a + b.
template <class V>
HWY_INLINE V ErrorOfSum(V a, V b, V sum) {
  const V b_part = hn::Sub(sum, a);
  return hn::Add(hn::Sub(a, hn::Sub(sum, b_part)), hn::Sub(b, b_part));
}

// The neighbour of `nearest` on the side where `error` says that the exact value lies.
template <class V>
HWY_INLINE V OtherNeighbour(V nearest, V error) {
  const auto step = hn::BroadcastSignBit(Signed(hn::Xor(nearest, error)));
  return Floating(hn::Add(Signed(nearest), hn::Or(step, Constant<std::decay_t<decltype(step)>>(1))));
}

// Rounding to odd keeps enough of the exact value to round it again to a narrower format.
template <class V>
HWY_INLINE V RoundedToOdd(V nearest, V error) {
  const auto even = hn::Not(hn::TestBit(Unsigned(nearest), Constant<decltype(Unsigned(nearest))>(1)));
  const auto inexact = hn::Gt(hn::Abs(error), Constant<V>(0));
  return hn::IfThenElse(inexact, Where(even, OtherNeighbour(nearest, error), nearest), nearest);
}

// ---- Sums and products

template <class V>
HWY_INLINE V Sum(V a, V b) {
  return hn::Add(a, b);
}
template <class V>
HWY_INLINE V Difference(V a, V b) {
  return hn::Sub(a, b);
}
template <class V>
HWY_INLINE V Product(V a, V b) {
  if constexpr (IntegerVector<V>) {
    return hn::BitCast(Tag<V>(), hn::Mul(Unsigned(a), Unsigned(b)));
  } else {
    return hn::Mul(a, b);
  }
}
// Of 32-bit integers in 64-bit lanes.
template <class V>
HWY_INLINE V HighProduct(V a, V b) {
  return Signed(hn::ShiftRight<32>(Unsigned(Product(a, b))));
}

HWY_INLINE ComplexLanes Sum(ComplexLanes a, ComplexLanes b) { return {Sum(a.real, b.real), Sum(a.imag, b.imag)}; }
HWY_INLINE ComplexLanes Difference(ComplexLanes a, ComplexLanes b) {
  return {Difference(a.real, b.real), Difference(a.imag, b.imag)};
}
HWY_INLINE ComplexLanes Product(ComplexLanes a, ComplexLanes b) {
  return {Difference(Product(a.real, b.real), Product(a.imag, b.imag)),
          Sum(Product(a.real, b.imag), Product(a.imag, b.real))};
}

template <class Format, class V>
HWY_INLINE V Fused(Format, V a, V b, V c) {
  if constexpr (IntegerVector<V>) {
    return Sum(Product(a, b), c);
  } else if constexpr (Format::kElementBytes == 4) {
    return Fma(a, b, c);
  } else {
    const V sum = Fma(a, b, c);
    // Its first rounding matters only at a midpoint of the narrower format, whose subnormals have theirs elsewhere.
    const auto dropped = hn::ShiftLeft<std::is_same_v<Format, Reals<DType::kF16>> ? 19 : 16>(Signed(sum));
    const auto midway = hn::RebindMask(Tag<V>(), hn::Eq(dropped, Signed(Constant<V>(-0.0))));
    const auto tiny = hn::Lt(hn::Abs(sum), Constant<V>(2 * Format::kLeastNormal));
    if (HWY_LIKELY(hn::AllFalse(Tag<V>(), hn::Or(midway, tiny)))) return sum;
    return RoundedToOdd(sum, ErrorOfSum(Product(a, b), c, sum));  // A product of 16-bit floats is exact.
  }
}

// ---- Order and sign

// Given a NaN or two zeros, x86 picks the second operand. So the two orders between them hold the right answer.
inline constexpr bool kPicksSecond = HWY_ARCH_X86 && !AICSIM_PORTABLE_LANES;

template <class V>
HWY_INLINE V Larger(V a, V b) {
  if constexpr (IntegerVector<V>) {
    return hn::Max(a, b);
  } else if constexpr (kPicksSecond) {
    return hn::Sub(hn::Or(hn::Max(a, b), hn::Max(b, a)), hn::Xor(hn::Max(a, b), hn::Max(b, a)));
  } else {
    const V larger = hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b);
    return hn::IfThenElse(hn::Eq(a, b), hn::And(a, b), larger);
  }
}
template <class V>
HWY_INLINE V Smaller(V a, V b) {
  if constexpr (IntegerVector<V>) {
    return hn::Min(a, b);
  } else if constexpr (kPicksSecond) {
    return hn::Or(hn::Min(a, b), hn::Min(b, a));
  } else {
    const V smaller = hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b);
    return hn::IfThenElse(hn::Eq(a, b), hn::Or(a, b), smaller);
  }
}

template <class V>
HWY_INLINE V Negative(V a) {
  return hn::Neg(a);
}
template <class V>
HWY_INLINE V Magnitude(V a) {
  return hn::Abs(a);
}

struct Hypotenuse {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Sqrt(Sum(Product(a, a), Product(b, b)));
  }
};
HWY_INLINE ComplexLanes Magnitude(ComplexLanes a) {
  return {InDouble(Hypotenuse(), a.real, a.imag), Constant<decltype(a.imag)>(0)};
}

template <class V>
HWY_INLINE V Rectified(V a) {
  if constexpr (IntegerVector<V>) {
    return hn::Max(a, Constant<V>(0));
  } else {
    return hn::IfThenZeroElse(hn::Le(a, Constant<V>(0)), a);
  }
}
// By the sign bit, as the vendor's boundary tables have it: +0 passes, and -0 is multiplied.
template <class V>
HWY_INLINE V Leaky(V a, V slope) {
  return Where(hn::Lt(Signed(a), Signed(Constant<V>(0))), Product(a, slope), a);
}

// ---- Shifts. A negative count is beyond the width.

template <class V>
HWY_INLINE V LargestShift() {
  return Constant<V>(8 * sizeof(Lane<V>) - 1);
}
template <class V>
HWY_INLINE V ShiftedLeft(V a, V count) {
  const auto largest = Unsigned(LargestShift<V>());
  const auto shifted = hn::Shl(Unsigned(a), hn::Min(Unsigned(count), largest));
  return hn::BitCast(Tag<V>(), hn::IfThenZeroElse(hn::Gt(Unsigned(count), largest), shifted));
}
template <class V>
HWY_INLINE V ShiftedRight(V a, V count) {
  const auto largest = Unsigned(LargestShift<V>());
  const V shifted = hn::Shr(a, hn::BitCast(Tag<V>(), hn::Min(Unsigned(count), largest)));
  if constexpr (std::is_signed_v<Lane<V>>) {
    return shifted;
  } else {
    return hn::IfThenZeroElse(hn::Gt(count, largest), shifted);
  }
}
template <class V>
HWY_INLINE V ShiftedRightRounding(V a, V count) {
  const V last_out = hn::And(ShiftedRight(a, hn::Sub(count, Constant<V>(1))), Constant<V>(1));
  return hn::Add(ShiftedRight(a, count), hn::IfThenZeroElse(hn::Eq(count, Constant<V>(0)), last_out));
}

// ---- Quotients and roots

template <FloatVector V>
HWY_INLINE V Flush(V a, float least_normal = 0x1p-126F) {
  const V magnitude = hn::Abs(a);
  return hn::Xor(a, hn::IfThenElseZero(hn::Lt(magnitude, Constant<V>(least_normal)), magnitude));
}
HWY_INLINE ComplexLanes Flush(ComplexLanes a, float least_normal) {
  return {Flush(a.real, least_normal), Flush(a.imag, least_normal)};
}

// Of integers at most half as wide as their signed lanes, which floats of the lanes' width divide exactly enough.
template <class V>
HWY_INLINE V NarrowQuotient(V a, V b) {
  using F = decltype(Floating(a));
  if constexpr (sizeof(Lane<V>) == 4) {
    const V by_zero = hn::VecFromMask(Tag<V>(), hn::Eq(b, Constant<V>(0)));
    const F divisor = hn::ConvertTo(Tag<F>(), hn::Or(b, by_zero));  // Converting a NaN is undefined in portable code.
    return hn::Or(hn::ConvertTo(Tag<V>(), Ratio(hn::ConvertTo(Tag<F>(), a), divisor)), by_zero);
  }
  const F shifter = Constant<F>(kShifter<F>);
  const F exact = hn::Abs(Ratio(hn::Sub(Floating(hn::Add(a, Signed(shifter))), shifter),
                                hn::Sub(Floating(hn::Add(b, Signed(shifter))), shifter)));
  const F nearest = hn::Add(exact, shifter);
  const V excess = Signed(hn::VecFromMask(Tag<F>(), hn::Gt(hn::Sub(nearest, shifter), exact)));
  const V whole = hn::Add(hn::Sub(Signed(nearest), Signed(shifter)), excess);
  const V sign = hn::BroadcastSignBit(hn::Xor(a, b));
  return hn::IfThenElse(hn::Eq(b, Constant<V>(0)), Constant<V>(-1), hn::Sub(hn::Xor(whole, sign), sign));
}

template <class T>
T WideQuotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - static_cast<uint64_t>(a));
  return a / b;
}

// The real part of (a + bi) / (c + di). In float64 no product of float32 numbers overflows.
struct RealPartOfQuotient {
  template <class V>
  HWY_INLINE V operator()(V a, V b, V c, V d) const {
    return Ratio(Sum(Product(a, c), Product(b, d)), Sum(Product(c, c), Product(d, d)));
  }
};

struct Quotient {
  template <FloatVector V>
  HWY_INLINE V operator()(V a, V b) const {
    return Ratio(a, b);
  }
  HWY_INLINE ComplexLanes operator()(ComplexLanes a, ComplexLanes b) const {
    return {InDouble(RealPartOfQuotient(), a.real, a.imag, b.real, b.imag),
            InDouble(RealPartOfQuotient(), a.imag, Negative(a.real), b.real, b.imag)};
  }
};

struct Root {
  template <class V>
  HWY_INLINE V operator()(V a) const {
    return hn::Sqrt(a);
  }
};

struct InverseRoot {
  template <class V>
  HWY_INLINE V operator()(V a) const {
    if constexpr (sizeof(Lane<V>) == 4) {
      return InDouble(*this, a);
    } else {
      return Ratio(Constant<V>(1), hn::Sqrt(a));
    }
  }
};

// Applies a function as the chip's own instructions do: subnormal operands and results count as zero.
template <class Function, class Format, class... V>
HWY_INLINE auto Flushing(Format, V... sources) {
  return Flush(Function()(Flush(sources, Format::kLeastNormal)...), Format::kLeastNormal);
}

template <class Format, class V>
HWY_INLINE V Divided(Format f, V a, V b) {
  if constexpr (std::is_same_v<Format, Reals<DType::kF32>>) {
    // Flushing costs more than dividing, and seldom changes anything: `a` is normal if these two are far from zero.
    const V quotient = Ratio(a, b);
    const auto tiny = hn::Lt(Floating(hn::Min(Signed(hn::Abs(b)), Signed(hn::Abs(quotient)))), Constant<V>(0x1p-62F));
    return HWY_LIKELY(hn::AllFalse(Tag<V>(), tiny)) ? quotient : Flushing<Quotient>(f, a, b);
  } else if constexpr (requires { Format::kLeastNormal; }) {
    return Flushing<Quotient>(f, a, b);
  } else if constexpr (Format::kElementBytes < 8) {
    return NarrowQuotient(a, b);
  } else {
    return PerLane<Lane<V>>([](auto in) { return WideQuotient(in(0), in(1)); }, a, b);
  }
}

template <class V>
HWY_INLINE V One(V) {
  return Constant<V>(1);
}

// Rounds to 9 significant bits. The vendor says only that its estimates miss a relative error of 1e-3.
template <class V>
HWY_INLINE V Coarse(V a) {
  using U = decltype(Unsigned(a));
  const V rounded = Floating(hn::AndNot(Constant<U>(0x7FFF), hn::Add(Unsigned(a), Constant<U>(0x4000))));
  return hn::IfThenElse(hn::IsNaN(a), a, rounded);
}

// ---- Exponential and logarithms

// e^x for results in the normal range. The polynomial is a minimax fit for float32, and Taylor's for float64.
template <class V>
HWY_INLINE V NormalExp(V x) {
  constexpr auto kLn2High = static_cast<Lane<V>>(kLn2);
  const V shifted = Fma(x, Constant<V>(1 / kLn2), Constant<V>(kShifter<V>));
  const V power = hn::Sub(shifted, Constant<V>(kShifter<V>));
  V r = Fma(power, Constant<V>(-kLn2High), x);
  V fraction;
  if constexpr (sizeof(Lane<V>) == 4) {
    r = Fma(power, Constant<V>(kLn2High - kLn2), r);
    fraction = Polynomial(r, 1, 1, 0.49999994, 0.16666521, 0.04166839, 0.008368724, 0.0013814584);
  } else {
    fraction = Polynomial(r, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
                          1. / 3628800, 1. / 39916800);
  }
  return Floating(hn::Add(Unsigned(fraction), hn::ShiftLeft<kFractionBits<V>>(Unsigned(shifted))));
}

// Zero below `lowest`, and infinite above `highest`.
template <class V>
HWY_INLINE V ExpBetween(V x, double lowest, double highest) {
  const V beyond = hn::Add(x, Constant<V>(kInfinity));  // NaN stays NaN.
  const V result = hn::IfThenElse(hn::Le(x, Constant<V>(highest)), NormalExp(x), beyond);
  return hn::IfThenZeroElse(hn::Lt(x, Constant<V>(lowest)), result);
}

// Within 1 ulp in float32, and quick.
template <class Format, class V>
HWY_INLINE V FlushedExp(Format, V x) {
  const bool in_range = hn::AllTrue(Tag<V>(), hn::Lt(hn::Abs(x), Constant<V>(87)));
  const V result = HWY_LIKELY(in_range) ? NormalExp(x) : ExpBetween(x, -87.33654F, 88.72283F);
  return Format::kElementBytes == 4 ? result : Flush(result, Format::kLeastNormal);
}

// All but correctly rounded, as the logarithms are.
struct Exponential {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    if constexpr (sizeof(Lane<V>) == 4) {
      return InDouble(*this, x);
    } else {
      return ExpBetween(x, -200, 200);
    }
  }
};

inline constexpr int kBaseE = 0;

template <int kBase>
struct Logarithm {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    if constexpr (sizeof(Lane<V>) == 4) {
      const V zero = Constant<V>(0);
      const V finite = hn::IfThenElse(hn::Eq(x, zero), Constant<V>(-kInfinity), InDouble(*this, x));
      const V defined = hn::IfThenElse(hn::Lt(x, Constant<V>(kInfinity)), finite, x);
      return hn::IfThenElse(hn::Lt(x, zero), hn::NaN(Tag<V>()), defined);
    } else {
      // x = m * 2^power with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh((m - 1) / (m + 1)).
      constexpr double kLnBase = kBase == kBaseE ? 1 : kBase == 2 ? kLn2 : kLn10;
      const V one = Constant<V>(1);
      const auto to_binade = hn::Sub(Unsigned(one), Unsigned(Constant<V>(0.70710678118654752)));
      const auto biased = hn::ShiftRight<52>(hn::Add(Unsigned(x), to_binade));
      const V m = Floating(hn::Add(hn::Sub(Unsigned(x), hn::ShiftLeft<52>(biased)), Unsigned(one)));
      const V power = hn::Sub(Floating(hn::Or(biased, Unsigned(Constant<V>(0x1p52)))), Constant<V>(0x1p52 + 1023));
      const V s = Ratio(hn::Sub(m, one), hn::Add(m, one));
      const V series = Polynomial(hn::Mul(s, s), 1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15);
      return Fma(hn::Mul(s, Constant<V>(2 / kLnBase)), series, hn::Mul(power, Constant<V>(kLn2 / kLnBase)));
    }
  }
};

}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
