// The SIMD loops of reductions. Only a sum of floats depends on its order, which is a tree of adjacent pairs.
#include "isa/lanes/targets.h"

#include <cmath>

#include "isa/lanes/encodings.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/reduction_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

template <Fold fold, class V>
HWY_INLINE V Joined(V a, V b) {
  return fold == Fold::kSum ? Sum(a, b) : fold == Fold::kMax ? Larger(a, b) : Smaller(a, b);
}

template <class Format, Fold fold>
void Halve(void* dst, const void* src, size_t bytes) {
  for (size_t done = 0; done < bytes; done += Format::kBytes) {
    const auto [even, odd] = LoadPairs<Format>(static_cast<const std::byte*>(src) + 2 * done);
    Format::Store(Joined<fold>(even, odd), static_cast<std::byte*>(dst) + done);
  }
}

#if !AICSIM_PORTABLE_LANES

// The sums of adjacent lanes of two vectors that lie side by side, each rounded to the format.
template <class Format, class V>
HWY_INLINE V PairSums(V low, V high) {
  const V sums = Sum(hn::ConcatEven(Tag<V>(), high, low), hn::ConcatOdd(Tag<V>(), high, low));
  if constexpr (Format::kElementBytes == 4) return sums;
  return hn::PromoteTo(Tag<V>(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag<V>>(), sums));
}

// Leaves one sum in each lane.
template <class Format, size_t kBytes>
HWY_INLINE typename Format::Lanes TreeSums(const std::byte* src) {
  if constexpr (kBytes == Format::kBytes) {
    return Format::Load(src);
  } else {
    return PairSums<Format>(TreeSums<Format, kBytes / 2>(src), TreeSums<Format, kBytes / 2>(src + kBytes / 2));
  }
}

// The bits of a register's sum or extreme. A float's extreme is that of integers which order as it does.
template <DType dtype, Fold fold>
HWY_INLINE auto OfRegister(const std::byte* src) {
  if constexpr (IsFloat(dtype) && fold == Fold::kSum) {
    using Format = Reals<dtype>;
    auto sums = TreeSums<Format, kRegisterBytes>(src);
#pragma GCC unroll 4
    for (size_t left = Format::kBytes / Bytes(dtype); left > 1; left /= 2) sums = PairSums<Format>(sums, sums);
    return hn::GetLane(Format::Encode(sums));
  } else {
    using T = IntegerOf<dtype>;
    const hn::ScalableTag<T> d;
    const auto no_sign = hn::Set(d, hwy::LimitsMax<T>());
    auto magnitude = hn::Zero(d);
    const auto key_at = [&](size_t at) HWY_ATTR {
      const auto v = Read(d, src + at);
      if constexpr (IsFloat(dtype)) {
        magnitude = hn::Max(magnitude, hn::And(v, no_sign));
        return hn::Xor(v, hn::And(hn::BroadcastSignBit(v), no_sign));
      }
      return v;
    };
    auto all = key_at(0);
#pragma GCC unroll 8
    for (size_t at = sizeof(all); at < kRegisterBytes; at += sizeof(all)) all = Joined<fold>(all, key_at(at));
    const T key = hn::GetLane(fold == Fold::kSum   ? hn::SumOfLanes(d, all)
                              : fold == Fold::kMax ? hn::MaxOfLanes(d, all)
                                                   : hn::MinOfLanes(d, all));
    if constexpr (IsFloat(dtype)) {
      const bool has_nan = !hn::AllFalse(d, hn::Gt(magnitude, hn::Set(d, LayoutOf(dtype).overflow)));
      return static_cast<T>(has_nan ? hwy::LimitsMax<T>() : key ^ (key >> (Bits(dtype) - 1) & hwy::LimitsMax<T>()));
    }
    return key;
  }
}

template <DType dtype, Fold fold>
void FoldRegisters(void* dst, const void* src, size_t registers) {
  size_t i = 0;
  if constexpr (IsFloat(dtype) &&
                fold == Fold::kSum) {  // As many registers as a vector has lanes share the last levels.
    using Format = Reals<dtype>;
    constexpr size_t kLanes = Format::kBytes / Bytes(dtype);
    for (typename Format::Lanes sums[2 * kLanes - 1]; i + kLanes <= registers; i += kLanes) {
      for (size_t j = 0; j < kLanes; ++j)
        sums[j] = TreeSums<Format, kRegisterBytes>(static_cast<const std::byte*>(src) + (i + j) * kRegisterBytes);
      for (size_t j = 0; j < kLanes - 1; ++j) sums[kLanes + j] = PairSums<Format>(sums[2 * j], sums[2 * j + 1]);
      Format::Store(sums[2 * kLanes - 2], static_cast<std::byte*>(dst) + i * Bytes(dtype));
    }
  }
  for (; i < registers; ++i) {
    const auto bits = OfRegister<dtype, fold>(static_cast<const std::byte*>(src) + i * kRegisterBytes);
    std::memcpy(static_cast<std::byte*>(dst) + i * sizeof(bits), &bits, sizeof(bits));
  }
}
#else
template <DType, Fold>
constexpr std::nullptr_t FoldRegisters = nullptr;
#endif

template <class T>
size_t Find(const void* src, size_t count, const void* value) {
  const hn::ScalableTag<T> d;
  T wanted;
  std::memcpy(&wanted, value, sizeof(T));
  size_t i = 0;
  for (; i + hn::MaxLanes(d) <= count; i += hn::MaxLanes(d)) {
    const uint64_t bits = BitsOfMask(d, hn::Eq(Read(d, static_cast<const T*>(src) + i), hn::Set(d, wanted)));
    if (bits != 0) return i + std::countr_zero(bits);
  }
  for (; i < count; ++i) {
    if (std::memcmp(static_cast<const T*>(src) + i, &wanted, sizeof(T)) == 0) return i;
  }
  return 0;
}

template <Fold fold, DType... dtype>
void InstallFold() {
  ((primitives.halve[static_cast<int>(fold)][Index(dtype)] = Halve<decltype(FormatOf<dtype>()), fold>), ...);
  ((primitives.fold_registers[static_cast<int>(fold)][Index(dtype)] = FoldRegisters<dtype, fold>), ...);
}

template <DType... dtype>
void InstallFolds() {
  InstallFold<Fold::kSum, dtype...>();
  InstallFold<Fold::kMax, dtype...>();
  InstallFold<Fold::kMin, dtype...>();
}

void InstallReductionLoops() {
  using enum DType;
  InstallFolds<kS16, kU16, kS32, kU32, kS64, kU64, kF16, kF32>();
  primitives.find = {Find<uint8_t>, Find<uint16_t>, Find<uint32_t>, Find<uint64_t>};
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::lanes::InstallReductions(Target target) { AICSIM_FOR_TARGET(target, InstallReductionLoops)(); }
#endif
