// One SIMD loop for each dtype of each row of isa/ops/arithmetic.def, and those that compare lanes.
#include "isa/lanes/targets.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/arithmetic_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

// A row's lanes expression as a function object. Where it is empty, the result is void.
template <Op op>
struct Row;
#define AICSIM_OP(name, form, traits, dtypes, instruction, manual, ...)                               \
  template <>                                                                                         \
  struct Row<Op::k##name> {                                                                           \
    static constexpr bool kHasLanes = sizeof(#__VA_ARGS__) > 1;                                       \
    template <class Format, class V>                                                                  \
    HWY_INLINE auto operator()([[maybe_unused]] Format f, [[maybe_unused]] V a, [[maybe_unused]] V b, \
                               [[maybe_unused]] V c) const {                                          \
      return __VA_ARGS__;                                                                             \
    }                                                                                                 \
  };
#include "isa/ops/arithmetic.def"
#undef AICSIM_OP

// Bitwise ops see only bits. Integers are widened for the ops that hosts lack, or that need room, at their own width.
template <Op op, DType dtype>
constexpr auto FormatFor() {
  if constexpr (Is(op, kBitwise)) {
    return FormatOf<UnsignedOfSize(Bytes(dtype))>();
  } else if constexpr (IsInteger(dtype) && Bits(dtype) == 32 && (op == Op::kDiv || op == Op::kMull)) {
    return Integers<IntegerOf<dtype>, int64_t>();
  } else if constexpr (IsInteger(dtype) && Bits(dtype) < 32 &&
                       (Is(op, kShifts) || op == Op::kDiv || (op == Op::kMul && Bits(dtype) == 8))) {
    return Integers<IntegerOf<dtype>, int32_t>();
  } else {
    return FormatOf<dtype>();
  }
}

// Only the commonest ops are unrolled, as each lengthens the build.
constexpr bool IsUnrolled(Op op, DType dtype) {
  using enum Op;
  const bool basic = op == kAdd || op == kSub || op == kMul || op == kMax || op == kMin;
  if (AICSIM_PORTABLE_LANES) return false;
  if (dtype == DType::kF32) {
    return basic || op == kAbs || op == kNeg || op == kRelu || op == kMulAddDst || op == kAxpy || op == kDiv ||
           op == kDivCompensated || op == kExp || op == kExpSub;
  }
  return Is(op, kBitwise) || (basic && (dtype == DType::kF16 || dtype == DType::kS32 || dtype == DType::kU32));
}

template <Op op, DType dtype>
constexpr Loop LoopFor() {
  if constexpr (!Row<op>::kHasLanes || !Info(op).dtypes.Has(dtype)) {
    return nullptr;
  } else if constexpr (FormatFor<op, dtype>().kBytes > kLoopBytes) {
    return nullptr;
  } else if constexpr (IsUnrolled(op, dtype)) {
    return MapUnrolled<decltype(FormatFor<op, dtype>()), Row<op>, SourceCount(op)>;
  } else {
    return Map<decltype(FormatFor<op, dtype>()), Row<op>, SourceCount(op)>;
  }
}

template <Op op, size_t... dtype>
void InstallRow(std::index_sequence<dtype...>) {
  static constexpr Loop kRow[] = {LoopFor<op, static_cast<DType>(dtype)>()...};
  for (size_t i = 0; i < std::size(kRow); ++i) {
    if (kRow[i] != nullptr) loops[Index(op)][i] = kRow[i];
  }
}

template <class Format>
void CompareLoop(void* mask, const void* a, const void* b, size_t count, unsigned scalars, bool less, bool equal,
                 uint64_t flip) {
  const Tag<typename Format::Lanes> d;
  typename Cursor<Format>::Room room[2];
  Cursor<Format> first(a, scalars & kScalarA, room[0]);
  Cursor<Format> second(b, scalars & kScalarB, room[1]);
  const auto if_less = hn::FirstN(d, less ? hn::MaxLanes(d) : 0);
  const auto if_equal = hn::FirstN(d, equal ? hn::MaxLanes(d) : 0);
  for (size_t done = 0; done < count; done += kGranule) {
    uint64_t word = flip;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kGranule; lane += hn::MaxLanes(d)) {
      const auto x = first.Next();
      const auto y = second.Next();
      word ^= BitsOfMask(d, hn::Or(hn::And(hn::Lt(x, y), if_less), hn::And(hn::Eq(x, y), if_equal))) << lane;
    }
    std::memcpy(static_cast<std::byte*>(mask) + done / 8, &word, sizeof(word));
  }
}

template <DType... dtype>
void InstallCompareLoops() {
  ((primitives.compare[Index(dtype)] = CompareLoop<decltype(FormatOf<dtype>())>), ...);
}

void CarryLoop(bool subtract, void* dst, void* carry_out, const void* a, const void* b, const void* carry_in,
               size_t count) {
  const hn::ScalableTag<uint32_t> d;
  const auto flip = hn::Set(d, subtract ? ~0U : 0U);
  for (size_t done = 0; done < count; done += kGranule) {
    uint64_t in = subtract ? ~uint64_t{0} : 0;
    uint64_t out = 0;
    if (carry_in != nullptr) std::memcpy(&in, static_cast<const std::byte*>(carry_in) + done / 8, sizeof(in));
    for (size_t lane = 0; lane < kGranule; lane += hn::MaxLanes(d)) {
      const auto x = Read(d, static_cast<const uint32_t*>(a) + done + lane);
      const auto y = hn::Xor(Read(d, static_cast<const uint32_t*>(b) + done + lane), flip);
      uint64_t bits = in >> lane;
      const auto sum =
          hn::Sub(hn::Add(x, y), hn::VecFromMask(d, hn::LoadMaskBits(d, reinterpret_cast<uint8_t*>(&bits))));
      const auto carries = Signed(hn::Or(hn::And(x, y), hn::AndNot(sum, hn::Or(x, y))));
      Write(sum, static_cast<uint32_t*>(dst) + done + lane);
      out |= BitsOfMask(hn::RebindToSigned<decltype(d)>(), hn::MaskFromVec(hn::BroadcastSignBit(carries))) << lane;
    }
    std::memcpy(static_cast<std::byte*>(carry_out) + done / 8, &out, sizeof(out));
  }
}

// On the bits of float16: infinity becomes the largest finite number, and NaN zero.
struct SaturateHalf {
  template <class Format, class V>
  HWY_INLINE V operator()(Format, V a, V, V) const {
    const V magnitude = hn::And(a, Constant<V>(0x7FFF));
    const V finite = hn::Add(a, hn::VecFromMask(Tag<V>(), hn::Eq(magnitude, Constant<V>(0x7C00))));
    return hn::IfThenZeroElse(hn::Gt(magnitude, Constant<V>(0x7C00)), finite);
  }
};

struct FlushFloat {
  template <class Format, class V>
  HWY_INLINE V operator()(Format, V a, V, V) const {
    return Flush(a);
  }
};

struct Hash {
  template <class V>
  static HWY_INLINE V Mix(V x) {
    x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), Constant<V>(0x9E3779B1));
    return hn::Mul(hn::Xor(x, hn::ShiftRight<13>(x)), Constant<V>(0x85EBCA6B));
  }
  template <class Format, class V>
  HWY_INLINE V operator()(Format, V a, V b, V c) const {
    return hn::ShiftRight<16>(Mix(hn::Add(Mix(hn::Add(Mix(c), a)), b)));
  }
};

// Moves a normal number to either neighbour, if that is normal too, or leaves it. Exp(0) is documented to be 1.
struct Nudge {
  template <class Format, class V>
  HWY_INLINE V operator()(Format, V result, V hash, V operand) const {
    constexpr bool kHalf = Format::kElementBytes == 2;
    const V no_sign = Constant<V>(kHalf ? 0x7FFF : 0x7FFFFFFF);
    const V least = Constant<V>(kHalf ? 0x0400 : 0x00800000);
    const V span = Constant<V>(kHalf ? 0x7800 : 0x7F000000);
    const V moved = hn::Sub(hn::Add(result, hn::ShiftRight<16>(hn::Mul(hash, Constant<V>(3)))), Constant<V>(1));
    const auto normal = hn::And(hn::Lt(hn::Sub(hn::And(result, no_sign), least), span),
                                hn::Lt(hn::Sub(hn::And(moved, no_sign), least), span));
    return hn::IfThenElse(hn::AndNot(hn::Eq(hn::And(operand, no_sign), Constant<V>(0)), normal), moved, result);
  }
};

void InstallArithmeticLoops() {
#define AICSIM_OP(name, ...) InstallRow<Op::k##name>(std::make_index_sequence<kDTypeCount>());
#include "isa/ops/arithmetic.def"
#undef AICSIM_OP
  using enum DType;
  InstallCompareLoops<kS8, kU8, kS16, kU16, kS32, kU32, kS64, kU64, kF16, kBF16, kF32, kF64>();
  primitives.add_with_carry = CarryLoop;
  primitives.saturate_half = Map<Integers<int16_t>, SaturateHalf, 1>;
  primitives.flush_float = Map<Reals<kF32>, FlushFloat, 1>;
  primitives.hash[0] = Map<Integers<uint16_t, uint32_t>, Hash, 3>;
  primitives.hash[1] = Map<Integers<uint32_t>, Hash, 3>;
  primitives.nudge[0] = Map<Integers<uint16_t, uint32_t>, Nudge, 3>;
  primitives.nudge[1] = Map<Integers<uint32_t>, Nudge, 3>;
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::lanes::InstallArithmetic(Target target) { AICSIM_FOR_TARGET(target, InstallArithmeticLoops)(); }
#endif
