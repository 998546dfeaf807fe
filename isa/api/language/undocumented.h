// Names that no page describes, but that production kernels take from the vendor's headers or compiler.
#pragma once

#include <cstdint>

#include "isa/api/memory/debug.h"
#include "isa/api/memory/scalar.h"
#include "isa/api/memory/system.h"
#include "isa/api/raw/pointer_forms.h"
#include "isa/api/reg/types.h"

using float16_t = half;
using float32_t = float;

constexpr int64_t clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
constexpr int64_t bcnt1(uint64_t value) { return AscendC::GetBitCount<1>(value); }
[[noreturn]] inline void trap(AICSIM_SITE) { AscendC::Trap(site); }
inline void __builtin_cce_dcci(const void* line, uint64_t whole_cache, uint64_t = 0, AICSIM_SITE) {
  FlushCache(line, whole_cache != 0, site);
}

// Makes a constant of a tiling's bytes, for a kernel that is compiled ahead of time for them.
template <class T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
  struct {
    uint8_t all[sizeof(T)];
  } copy{};
  for (size_t i = 0; i < sizeof(T); ++i) copy.all[i] = bytes[i];
  return __builtin_bit_cast(T, copy);
}

// The vendor's are in an unnamed namespace, which to a kernel is the same.
inline namespace aicsim_numbers {
inline constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9, TWELVE = 12,
                          SIXTEEN = 16, THIRTY_TWO = 32, FORTYEIGHT = 48;
}

// It only fetches instructions early.
#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
#define ASSERT_MSG(condition, ...) \
  ((condition) ? void(0) : ::aicsim::isa::FailAssertionWith(::aicsim::isa::Site::Here(), #condition, ##__VA_ARGS__))

namespace AscendC {

inline constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr uint32_t CACHE_LINE_SIZE = 64;
inline constexpr uint32_t F32_NEG_INF = 0xFF800000;
inline constexpr uint8_t PAD_SIZE = 4;
inline constexpr int32_t HALF_FACTOR = 2;
inline constexpr float FP32_MAX_V2 = 8.8F;
inline constexpr float FP32_MIN_V2 = -8.8F;
inline constexpr float DOUBLE_X = 2;

inline namespace AICSIM_ARCH {
inline constexpr uint32_t TMP_UB_OFFSET = TOTAL_VEC_LOCAL_SIZE;
}

#define AICSIM_TRAIT(name, saturation, rounding)                                                                       \
  inline constexpr Reg::CastTrait name = {Reg::RegLayout::ZERO, Reg::SatMode::saturation, Reg::MaskMergeMode::ZEROING, \
                                          RoundMode::rounding};
AICSIM_TRAIT(layoutZMrgZ, UNKNOWN, UNKNOWN)
AICSIM_TRAIT(layoutZMrgZRndR, UNKNOWN, CAST_RINT)
AICSIM_TRAIT(layoutZMrgZRndA, UNKNOWN, CAST_ROUND)
AICSIM_TRAIT(layoutZMrgZRndC, UNKNOWN, CAST_CEIL)
AICSIM_TRAIT(layoutZMrgZRndF, UNKNOWN, CAST_FLOOR)
AICSIM_TRAIT(layoutZMrgZRndZ, UNKNOWN, CAST_TRUNC)
AICSIM_TRAIT(layoutZSatSMrgZ, SAT, UNKNOWN)
AICSIM_TRAIT(layoutZSatSMrgZRndR, SAT, CAST_RINT)
AICSIM_TRAIT(layoutZSatSMrgZRndA, SAT, CAST_ROUND)
AICSIM_TRAIT(layoutZSatSMrgZRndH, SAT, CAST_HYBRID)
#undef AICSIM_TRAIT

inline constexpr int32_t CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;
template <class T>
struct SizeOfBits : std::integral_constant<int, aicsim::isa::kElementBits<T>> {};
template <class T>
constexpr int32_t AuxGetC0Size() {
  return 8 * ONE_BLK_SIZE / SizeOfBits<T>::value;
}

constexpr Hardware GetPhyType(TPosition position) {
  using H = Hardware;
  constexpr H kByPosition[] = {H::GM, H::L1, H::L0A, H::L1, H::L0B, H::L1,     H::BIAS,   H::L0C, H::GM,
                               H::UB, H::UB, H::UB,  H::L1, H::L1,  H::FIXBUF, H::FIXBUF, H::MAX};
  return kByPosition[static_cast<int>(position)];
}

using TrueType = std::true_type;
using FalseType = std::false_type;

constexpr int64_t CeilDiv(aicsim::isa::AnyInteger value, aicsim::isa::AnyInteger divisor) {
  return divisor.value == 0 ? 0 : (value.value + divisor.value - 1) / divisor.value;
}
constexpr int64_t Align(aicsim::isa::AnyInteger value, aicsim::isa::AnyInteger unit) { return CeilAlign(value, unit); }

namespace Std {
template <class T, class U>
constexpr auto ceil_align(T value, U unit) {
  return (value + unit - 1) / unit * unit;
}
}  // namespace Std

template <class T, class Bits = uint64_t>
Bits GetScalarBitcodeValue(T value) {
  return aicsim::isa::ScalarOfBits<Bits>(aicsim::isa::BitsOfScalar(value));
}

// The accumulator's bits, of which the low ones hold the last sum.
inline int64_t GetReduceRepeatSumSpr(AICSIM_SITE) {
  return static_cast<int64_t>(aicsim::isa::LastSumBits({"GetReduceRepeatSumSpr", site}));
}
inline int64_t GetAccVal(AICSIM_SITE) { return GetReduceRepeatSumSpr(site); }

// This holds back only the compiler. It synchronises no pipe.
inline void Barrier() {}
// The model's cross-core flags need no memory.
inline void SetSyncBaseAddr(uint64_t) {}

template <class T>
void DuplicateImpl(T* dst, aicsim::isa::Exactly<T> value, int64_t count, AICSIM_SITE) {
  using namespace aicsim::isa;
  ApplyLanewise({"Duplicate", site}, Op::kDuplicate, count, raw::At(dst), VectorOperand::Of<T>(value));
}
template <class T, bool set_mask = true>
void DuplicateImpl(T* dst, aicsim::isa::Exactly<T> value, aicsim::isa::LaneMask mask, int64_t repeats,
                   uint32_t block_stride, uint32_t repeat_stride, AICSIM_SITE) {
  using namespace aicsim::isa;
  const Sweep sweep(mask, set_mask, repeats, UnaryRepeatParams(block_stride, 0, repeat_stride, 0));
  ApplyLanewise({"Duplicate", site}, Op::kDuplicate, sweep, raw::At(dst), VectorOperand::Of<T>(value));
}

}  // namespace AscendC
