// The register API's lane-wise arithmetic, comparisons, conversions and reductions. An old spelling is a second
// instance of its form.
#pragma once

#include <type_traits>

#include "isa/api/language/precision.h"
#include "isa/api/reg/types.h"

namespace aicsim::isa::reg {

using AscendC::Reg::MaskMergeMode;

// The mode of Div and its like is a MaskMergeMode, or points to a struct that holds one.
template <class Mode>
constexpr MaskMergeMode MergeModeOf(Mode mode) {
  if constexpr (std::is_pointer_v<Mode>) {
    return mode->mrgMode;
  } else {
    return mode;
  }
}

constexpr uint8_t MergingBit(MaskMergeMode mode) { return mode == MaskMergeMode::MERGING ? Instr::kMerging : 0; }

// The row of the op table that a precision mode picks.
constexpr Op RowUnder(MaskMergeMode, Op plain, DType) { return plain; }

template <class Mode>
constexpr Op RowUnder(const Mode* mode, Op, DType) {
  return OpOf(mode->algo);
}

constexpr Op RowUnder(const AscendC::Reg::DivSpecificMode* mode, Op, DType dtype) {
  const Op op = OpOf(mode->algo);
  return op == Op::kDiv && mode->precisionMode && Info(Op::kDivCompensated).dtypes.Has(dtype) ? Op::kDivCompensated
                                                                                              : op;
}

constexpr Op RowUnder(const AscendC::Reg::SqrtSpecificMode* mode, Op, DType dtype) {
  const Op op = OpOf(mode->algo);
  return op == Op::kSqrt && mode->precisionMode && dtype == DType::kF32 ? Op::kSqrtExact : op;
}

template <Op op, uint8_t mode, class R>
inline void Apply(R& dst, const R& a, const Register* b, uint64_t scalar, const Mask& mask, Site site) {
  Lanewise<op, kDTypeOf<R>, mode | kPairBit<R>>(dst.reg, a.reg, b, scalar, mask, site);
}

// A shift's count is 16 bits whatever the lanes are; any count past their width has the same effect.
template <Op op, class R, class Scalar>
inline uint64_t ScalarOf(Scalar scalar, Site site) {
  if constexpr (Is(op, kShifts)) {
    if (static_cast<int16_t>(scalar) < 0) Report(Breach::kNegativeShift, site);
    return static_cast<uint16_t>(scalar) < 127 ? static_cast<uint16_t>(scalar) : 127;
  } else {
    return BitsAs<R>(scalar);
  }
}

constexpr lanes::Rounding RoundingOf(AscendC::RoundMode mode) {
  if (mode == AscendC::RoundMode::CAST_ZERO) return lanes::Rounding::kTrunc;
  return mode > AscendC::RoundMode::CAST_HYBRID ? lanes::Rounding::kNone : static_cast<lanes::Rounding>(mode);
}

// How many slots for the narrower type each lane of the wider has.
constexpr int SlotCount(DType to, DType from) {
  return Bits(to) > Bits(from) ? Bits(to) / Bits(from) : Bits(from) / Bits(to);
}

// A layout counts only where a register has slots to choose among.
template <class To, class From>
constexpr int SlotOf(AscendC::Reg::RegLayout layout) {
  const bool chooses = SlotCount(kDTypeOf<To>, kDTypeOf<From>) > 1 && (kPairBit<To> | kPairBit<From>) == 0;
  return chooses && layout != AscendC::Reg::RegLayout::UNKNOWN ? static_cast<int>(layout) : 0;
}

// The pairs whose page asks for a SatMode.
constexpr bool CanOverflow(DType to, DType from) {
  if (IsInteger(from)) return IsInteger(to) && Bits(to) < Bits(from);
  if (IsInteger(to)) return from != DType::kF16 || to != DType::kS32;
  return from == DType::kBF16 ? to == DType::kF16 : Bits(to) < Bits(from);
}

inline void CheckApart(const Register* dst, const Register* src, Site site) {
  if (dst == src) Report(Breach::kResultIsSource, site);
}

// Sums of 16-bit integers have 32 bits, whatever register they are put in.
template <class R>
constexpr InstrHead ReductionOf(Op sum, AscendC::ReduceType type, Site site) {
  InstrHead call = HeadOn<R>(OpOf(type, sum), site);
  if (type == AscendC::ReduceType::SUM && kInts16.Has(call.dtype))
    call.dtype = IntegerDType(4, !IsUnsigned(call.dtype));
  return call;
}

}  // namespace aicsim::isa::reg

namespace AscendC::Reg {

// Declares kOp, the row that a call runs, and checks the call against it.
#define AICSIM_REG_ROW(name, op, variant, R, merges)                                                       \
  using namespace aicsim::isa;                                                                             \
  constexpr Op kOp = reg::RowUnder(mode, Op::op, reg::kDTypeOf<R>);                                        \
  constexpr DTypeSet kTaken =                                                                              \
      std::is_same_v<T, reg::AsInstruction> ? Info(kOp).dtypes : DTypesInRegisters(kOp, Variant::variant); \
  AICSIM_REG_DTYPE(name, kTaken, R);                                                                       \
  AICSIM_REG_ZEROING(name, (merges) ? MaskMergeMode::ZEROING : reg::MergeModeOf(mode))

#define AICSIM_FRONT_UNARY(name, op)                                            \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U> \
  inline void name(U& dst, const U& src, const MaskReg& mask, AICSIM_SITE) {    \
    AICSIM_REG_ROW(name, op, kPlain, U, false);                                 \
    reg::Apply<kOp, 0>(dst, src, nullptr, 0, mask, site);                       \
  }

#define AICSIM_FRONT_BINARY(name, op)                                                             \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U>                   \
  inline void name(U& dst, const U& src0, const U& src1, const MaskReg& mask, AICSIM_SITE) {      \
    AICSIM_REG_ROW(name, op, kPlain, U, Is(kOp, kMerges));                                        \
    reg::Apply<kOp, reg::MergingBit(reg::MergeModeOf(mode))>(dst, src0, src1.reg, 0, mask, site); \
  }

#define AICSIM_FRONT_SCALAR(name, op)                                                                    \
  template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, class S>        \
  inline void name(S& dst, const S& src, U scalar, const MaskReg& mask, AICSIM_SITE) {                   \
    AICSIM_REG_ROW(name, op, kScalar, S, false);                                                         \
    reg::Apply<kOp, Instr::kScalar>(dst, src, nullptr, reg::ScalarOf<kOp, S>(scalar, site), mask, site); \
  }

#define AICSIM_FRONT_OWN(name, op)
#define AICSIM_FRONT_NONE(name, op)
#define AICSIM_CALL(name, op, variant, memory_front, front, ...) AICSIM_FRONT_##front(name, k##op)
#include "isa/ops/calls.def"
AICSIM_FRONT_UNARY(Log, kLn)
AICSIM_FRONT_BINARY(FusedAbsSub, kAbsSub)
AICSIM_FRONT_BINARY(Mula, kMulAddDst)
AICSIM_FRONT_BINARY(FusedMulDstAdd, kMulDstAdd)
#undef AICSIM_CALL
#undef AICSIM_FRONT_NONE
#undef AICSIM_FRONT_OWN
#undef AICSIM_FRONT_SCALAR
#undef AICSIM_FRONT_BINARY
#undef AICSIM_FRONT_UNARY

#define AICSIM_SHIFT(name)                                                                                         \
  template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S,    \
            class V>                                                                                               \
  inline void name(S& dst, const S& src, const V& counts, const MaskReg& mask, AICSIM_SITE) {                      \
    AICSIM_REG_ROW(name, k##name, kPlain, S, false);                                                               \
    AICSIM_REG_TAKES(name, sizeof(typename S::ActualT) == sizeof(typename V::ActualT) && S::REG_NUM == V::REG_NUM, \
                     "takes counts as wide as its lanes");                                                         \
    reg::CheckShiftCounts(reg::kDTypeOf<V>, counts.reg[V::REG_NUM - 1], mask,                                      \
                          sizeof(typename V::ActualT) / V::REG_NUM, site);                                         \
    reg::Apply<kOp, 0>(dst, src, counts.reg, 0, mask, site);                                                       \
  }
AICSIM_SHIFT(ShiftLeft)
AICSIM_SHIFT(ShiftRight)
#undef AICSIM_SHIFT
#undef AICSIM_REG_ROW

// The modulus of complex numbers.
template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>
inline void Abs(S& dst, const V& src, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_TAKES(Abs, (std::is_same_v<typename V::ActualT, Complex<typename S::ActualT>>),
                   "gives its source's dtype, or the real part's of a complex one");
  AICSIM_REG_ZEROING(Abs, mode);
  reg::CheckApart(dst.reg, src.reg, site);
  reg::ComplexAbs(reg::HeadOn<S, V>(Op::kAbs, site), dst.reg[0], src.reg, mask);
}

template <class T = DefaultType, class U>
inline void Mull(U& low, U& high, const U& src0, const U& src1, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_DTYPE(Mull, kInts32, U);
  if (&low == &high) reg::Report(reg::Breach::kSameResults, site);
  reg::Mull(reg::HeadOn<U>(Op::kMull, site), low.reg[0], high.reg[0], src0.reg[0], src1.reg[0], mask);
}

#define AICSIM_WITH_CARRY(out_name, in_name, op)                                                                    \
  template <class T = DefaultType, class U>                                                                         \
  inline void out_name(MaskReg& carry, U& dst, const U& src0, const U& src1, const MaskReg& mask, AICSIM_SITE) {    \
    using namespace aicsim::isa;                                                                                    \
    AICSIM_REG_DTYPE(out_name, kInts32, U);                                                                         \
    reg::WithCarry(reg::HeadOn<U>(Op::op##Out, site), carry, dst.reg[0], src0.reg[0], src1.reg[0], nullptr, mask);  \
  }                                                                                                                 \
  template <class T = DefaultType, class U>                                                                         \
  inline void in_name(MaskReg& carry, U& dst, const U& src0, const U& src1, const MaskReg& carry_in,                \
                      const MaskReg& mask, AICSIM_SITE) {                                                           \
    using namespace aicsim::isa;                                                                                    \
    AICSIM_REG_DTYPE(in_name, kInts32, U);                                                                          \
    reg::WithCarry(reg::HeadOn<U>(Op::op##In, site), carry, dst.reg[0], src0.reg[0], src1.reg[0], &carry_in, mask); \
  }
AICSIM_WITH_CARRY(Add, AddC, kAddCarry)
AICSIM_WITH_CARRY(Sub, SubC, kSubCarry)
AICSIM_WITH_CARRY(AddCarryOut, AddCarryOuts, kAddCarry)
AICSIM_WITH_CARRY(SubCarryOut, SubCarryOuts, kSubCarry)
#undef AICSIM_WITH_CARRY

// ---- Comparison and selection.

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U>
inline void Compare(MaskReg& dst, const U& src0, const U& src1, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_DTYPE(Compare, kInts | kReals, U);
  reg::Compare(reg::HeadOn<U>(Op::kCompare, site, static_cast<int>(mode)), dst, src0.reg, src1.reg, 0, mask);
}

#define AICSIM_COMPARES(name)                                                                                        \
  template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class S>                                     \
  inline void name(MaskReg& dst, const U& src, S scalar, const MaskReg& mask, AICSIM_SITE) {                         \
    using namespace aicsim::isa;                                                                                     \
    AICSIM_REG_DTYPE(name, kInts | kReals, U);                                                                       \
    reg::Compare(reg::HeadOn<U>(Op::kCompare, site, static_cast<int>(mode) | Instr::kScalar), dst, src.reg, nullptr, \
                 reg::BitsAs<U>(scalar), mask);                                                                      \
  }
AICSIM_COMPARES(Compares)
AICSIM_COMPARES(CompareScalar)
#undef AICSIM_COMPARES

template <class T = DefaultType, class U>
inline void Select(U& dst, const U& src0, const U& src1, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr DType kPart = U::REG_NUM == 1 ? reg::kDTypeOf<U> : reg::UnsignedOf(sizeof(typename U::ActualT) / 2);
  for (int i = 0; i < U::REG_NUM; ++i) reg::Select<kPart>(dst.reg[i], src0.reg[i], src1.reg[i], mask, site);
}

// ---- Conversions.

template <class T = DefaultType, class U = DefaultType, const CastTrait& trait = castTrait, class S, class V>
inline void Cast(S& dst, const V& src, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  constexpr DType kTo = reg::kDTypeOf<S>;
  constexpr DType kFrom = reg::kDTypeOf<V>;
  constexpr int kSlot = reg::SlotOf<S, V>(trait.layoutMode);
  constexpr lanes::Rounding kRounding = reg::RoundingOf(trait.roundMode);
  constexpr bool kSaturate = trait.satMode == SatMode::UNKNOWN ? IsInteger(kTo) : trait.satMode == SatMode::SAT;
  if constexpr (!Has(CastOfferOf(kTo, kFrom).in_registers, kRounding)) reg::RefuseCast(kTo, kFrom, kRounding, site);
  if constexpr (trait.layoutMode == RegLayout::UNKNOWN && reg::SlotOf<S, V>(RegLayout::ONE) != 0)
    reg::Report(reg::Breach::kNoLayout, site);
  if constexpr (trait.satMode == SatMode::UNKNOWN && reg::CanOverflow(kTo, kFrom))
    reg::Report(reg::Breach::kNoSaturation, site);
  AICSIM_REG_TAKES(Cast, kSlot < reg::SlotCount(kTo, kFrom), "has only layouts ZERO and ONE between these dtypes");
  AICSIM_REG_ZEROING(Cast, trait.mrgMode);
  reg::Cast<Op::kCast, kTo, kFrom, kSlot | reg::kPairBit<S> | reg::kPairBit<V>, kRounding, kSaturate>(dst.reg, src.reg,
                                                                                                      mask, site);
}

template <class T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S>
inline void Truncate(S& dst, const S& src, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_DTYPE(Truncate, Info(Op::kTruncate).dtypes, S);
  if constexpr (!Has(kFiveModes, reg::RoundingOf(roundMode)))
    Refuse({"Reg::Truncate", site}, "this RoundMode", "CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC");
  AICSIM_REG_ZEROING(Truncate, mode);
  reg::Cast<Op::kTruncate, reg::kDTypeOf<S>, reg::kDTypeOf<S>, 0, reg::RoundingOf(roundMode), false>(dst.reg, src.reg,
                                                                                                     mask, site);
}

#define AICSIM_CONVERTING(muls_cast, exp_sub)                                                                          \
  template <class T0 = DefaultType, class T1 = DefaultType, class T2, RegLayout layout = RegLayout::ZERO, class T3,    \
            class T4>                                                                                                  \
  inline void muls_cast(T3& dst, const T4& src, T2 scalar, const MaskReg& mask, AICSIM_SITE) {                         \
    using namespace aicsim::isa;                                                                                       \
    AICSIM_REG_TAKES(muls_cast,                                                                                        \
                     reg::kDTypeOf<T3> == DType::kF16 && reg::kDTypeOf<T4> == DType::kF32 && layout <= RegLayout::ONE, \
                     "gives half from float, in layout ZERO or ONE");                                                  \
    reg::CheckApart(dst.reg, src.reg, site);                                                                           \
    reg::MulsCast(reg::HeadOn<T3, T4>(Op::kMulsCast, site, reg::SlotOf<T3, T4>(layout) | Instr::kScalar), dst.reg[0],  \
                  src.reg[0], reg::BitsAs<T4>(scalar), mask);                                                          \
  }                                                                                                                    \
  template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO,                          \
            MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>                                             \
  inline void exp_sub(S& dst, const V& src0, const V& src1, const MaskReg& mask, AICSIM_SITE) {                        \
    using namespace aicsim::isa;                                                                                       \
    constexpr int kSlot = reg::SlotOf<S, V>(layout);                                                                   \
    AICSIM_REG_TAKES(exp_sub, reg::kDTypeOf<S> == DType::kF32 && kHalfAndFloat.Has(reg::kDTypeOf<V>) && kSlot < 2,     \
                     "gives float from float, or from half in layout ZERO or ONE");                                    \
    AICSIM_REG_ZEROING(exp_sub, mode);                                                                                 \
    if constexpr (std::is_same_v<S, V>) {                                                                              \
      reg::Apply<Op::kExpSub, 0>(dst, src0, src1.reg, 0, mask, site);                                                  \
    } else {                                                                                                           \
      reg::CheckApart(dst.reg, +dst.reg == +src0.reg ? src0.reg : src1.reg, site);                                     \
      reg::WideningExpSub(reg::HeadOn<S, V>(Op::kExpSub, site, kSlot), dst.reg[0], src0.reg[0], src1.reg[0], mask);    \
    }                                                                                                                  \
  }
AICSIM_CONVERTING(MulsCast, ExpSub)
AICSIM_CONVERTING(FusedMulsCast, FusedExpSub)
#undef AICSIM_CONVERTING

// ---- Reductions. The arguments after `type` are the function's leading template parameters.

#define AICSIM_REDUCE(name, sum, type, ...)                                        \
  template <__VA_ARGS__, class S, class V>                                         \
  inline void name(S& dst, const V& src, const MaskReg& mask, AICSIM_SITE) {       \
    using namespace aicsim::isa;                                                   \
    AICSIM_REG_DTYPE(name, Info(Op::sum).dtypes, V);                               \
    AICSIM_REG_TAKES(name, type != ReduceType::NONE && S::REG_NUM == V::REG_NUM,   \
                     "takes SUM, MAX or MIN, and registers of one RegTrait");      \
    AICSIM_REG_ZEROING(name, mode);                                                \
    reg::Reduce(reg::ReductionOf<V>(Op::sum, type, site), dst.reg, src.reg, mask); \
  }
#define AICSIM_ONE_TYPE class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING
#define AICSIM_TWO_TYPES class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING
AICSIM_REDUCE(Reduce, kReduceSum, type, ReduceType type = ReduceType::SUM, AICSIM_TWO_TYPES)
AICSIM_REDUCE(ReduceSum, kReduceSum, ReduceType::SUM, AICSIM_TWO_TYPES)
AICSIM_REDUCE(ReduceMax, kReduceSum, ReduceType::MAX, AICSIM_ONE_TYPE)
AICSIM_REDUCE(ReduceMin, kReduceSum, ReduceType::MIN, AICSIM_ONE_TYPE)
AICSIM_REDUCE(ReduceDataBlock, kBlockSum, type, ReduceType type = ReduceType::SUM, AICSIM_TWO_TYPES)
AICSIM_REDUCE(ReduceDataBlock, kBlockSum, type, ReduceType type, class T, MaskMergeMode mode)
AICSIM_REDUCE(ReduceSumWithDataBlock, kBlockSum, ReduceType::SUM, AICSIM_ONE_TYPE)
AICSIM_REDUCE(ReduceMaxWithDataBlock, kBlockSum, ReduceType::MAX, AICSIM_ONE_TYPE)
AICSIM_REDUCE(ReduceMinWithDataBlock, kBlockSum, ReduceType::MIN, AICSIM_ONE_TYPE)
AICSIM_REDUCE(PairReduceElem, kPairSum, ReduceType::SUM, PairReduce = PairReduce::SUM, AICSIM_ONE_TYPE)
AICSIM_REDUCE(PairReduceSum, kPairSum, ReduceType::SUM, AICSIM_ONE_TYPE)
#undef AICSIM_TWO_TYPES
#undef AICSIM_ONE_TYPE
#undef AICSIM_REDUCE

template <class T = DefaultType, class U = DefaultType, HistogramsBinType bin, HistogramsType type, class S, class V>
inline void Histograms(V& dst, const S& src, const MaskReg& mask, AICSIM_SITE) {
  using namespace aicsim::isa;
  AICSIM_REG_TAKES(Histograms,
                   reg::kDTypeOf<S> == DType::kU8 && reg::kDTypeOf<V> == DType::kU16 && bin <= HistogramsBinType::BIN1,
                   "counts uint8_t into uint16_t, in BIN0 or BIN1");
  constexpr Op kOp = type == HistogramsType::FREQUENCY ? Op::kHistogram : Op::kCumulativeHistogram;
  reg::Histogram(reg::HeadOn<V, S>(kOp, site, static_cast<int>(bin)), dst.reg[0], src.reg[0], mask);
}

}  // namespace AscendC::Reg
