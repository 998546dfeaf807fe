#include "isa/lanes/register_loops.h"

#include "isa/core_state.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/register_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/format-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<uint32_t, 16> kWords;

template <class Narrow, class Wide>
void WidenLanes(void* dst, const void* src) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kVectorBytes / sizeof(Wide); i += hn::MaxLanes(hn::ScalableTag<Wide>())) {
    Write(Integers<Narrow, Wide>::Load(static_cast<const Narrow*>(src) + i), static_cast<Wide*>(dst) + i);
  }
}

template <class Narrow, class Wide>
void NarrowLanes(void* dst, const void* src) {
  const hn::ScalableTag<Wide> d;
#pragma GCC unroll 8
  for (size_t i = 0; i < kVectorBytes / sizeof(Wide); i += hn::MaxLanes(d)) {
    Integers<Narrow, Wide>::Store(Read(d, static_cast<const Wide*>(src) + i), static_cast<Narrow*>(dst) + i);
  }
}

template <class T>
void FillLanes(void* dst, const void* src) {
  const hn::ScalableTag<T> d;
  T element;
  std::memcpy(&element, src, sizeof(T));
  const auto lanes = hn::Set(d, element);
#pragma GCC unroll 8
  for (size_t i = 0; i < kVectorBytes / sizeof(T); i += hn::MaxLanes(d)) Write(lanes, static_cast<T*>(dst) + i);
}

// Gives every byte of a lane the lane's bit, and then selects bytes.
template <class T>
void BlendLanes(void* dst, const MaskBits& mask, const void* a, const void* b) {
  const hn::CappedTag<uint8_t, 64> d;
#pragma GCC unroll 4
  for (size_t word = 0; word < MaskBits::kWords; ++word) {
    const uint64_t enabled = (mask.words[word] & MaskBits::LaneBits(sizeof(T))) * ((1U << sizeof(T)) - 1);
#pragma GCC unroll 2
    for (size_t bit = 0; bit < 64; bit += hn::MaxLanes(d)) {
      const uint64_t bits = enabled >> bit;
      const size_t at = 64 * word + bit;
      Write(hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)),
                           Read(d, static_cast<const uint8_t*>(a) + at), Read(d, static_cast<const uint8_t*>(b) + at)),
            static_cast<uint8_t*>(dst) + at);
    }
  }
}

// The rest works on 32-bit lanes, the narrowest that hosts can compress or gather.

// Calls body(first lane, host mask) for each host vector's worth of a register's lanes.
template <class Body>
HWY_INLINE void ForEachMask(const MaskBits& mask, int pitch, Body body) {
  MaskBits packed;
  PackMask(&packed, &mask, pitch);
  for (size_t i = 0; i * pitch < kVectorBytes; i += hn::MaxLanes(kWords)) {
    const uint64_t bits = packed.words[i / 64] >> i % 64;
    body(i, hn::LoadMaskBits(kWords, reinterpret_cast<const uint8_t*>(&bits)));
  }
}

template <class T>
HWY_INLINE auto ReadAsWords(const void* src, size_t first) {
  return Resized<uint32_t>(Read(hn::Rebind<T, decltype(kWords)>(), static_cast<const T*>(src) + first));
}

template <class T>
uint32_t CompressLanes(void* dst, const void* src, const MaskBits& mask) {
  T kept[2 * kVectorBytes / sizeof(T)];
  size_t count = 0;
  ForEachMask(mask, sizeof(T), [&](size_t i, auto enabled) HWY_ATTR {
    Write(Resized<T>(hn::Compress(ReadAsWords<T>(src, i), enabled)), kept + count);
    count += hn::CountTrue(kWords, enabled);
  });
  const T zero = 0;
  FillLanes<T>(kept + count, &zero);
  WidenLanes<T, T>(dst, kept);
  return count * sizeof(T);
}

template <class V>
HWY_INLINE V GatherAt(const void* memory, V offsets) {
  return hn::GatherOffset(kWords, static_cast<const uint32_t*>(memory), Signed(offsets));
}

template <class T>
void LookUpLanes(void* dst, const void* src, const void* indices) {
  uint32_t table[kVectorBytes / sizeof(uint32_t) + 1]{};  // A word is read at the last lane too.
  WidenLanes<T, T>(table, src);
  for (size_t i = 0; i < kVectorBytes / sizeof(T); i += hn::MaxLanes(kWords)) {
    const auto offsets = hn::ShiftLeft<SizeIndex(sizeof(T))>(ReadAsWords<T>(indices, i));
    Write(Resized<T>(GatherAt(table, hn::And(offsets, hn::Set(kWords, kVectorBytes - 1)))), static_cast<T*>(dst) + i);
  }
}

uint32_t IndexLanes(int pitch, uint32_t* addresses, const uint32_t* indices, const MaskBits& mask, uint32_t base,
                    uint32_t scale) {
  auto highest = hn::Zero(kWords);
  ForEachMask(mask, pitch, [&](size_t i, auto enabled) HWY_ATTR {
    const auto index = hn::IfThenElseZero(enabled, Read(kWords, indices + i));
    const auto address = hn::Add(hn::Set(kWords, base), hn::Mul(index, hn::Set(kWords, scale)));
    Write(hn::IfThenElse(enabled, address, hn::Set(kWords, kNoAddress)), addresses + i);
    highest = hn::Max(highest, index);
  });
  return hn::GetLane(hn::MaxOfLanes(kWords, highest));
}

void GatherWords(uint32_t* dst, const std::byte* memory, const uint32_t* addresses, size_t count, uint32_t kept_bits) {
  for (size_t i = 0; i < count; i += hn::MaxLanes(kWords)) {
    const auto address = Read(kWords, addresses + i);
    const auto disabled = hn::Eq(address, hn::Set(kWords, kNoAddress));
    const auto words = hn::And(GatherAt(memory, hn::IfThenZeroElse(disabled, address)), hn::Set(kWords, kept_bits));
    Write(hn::IfThenZeroElse(disabled, words), dst + i);
  }
}

// Hosts before AVX-512 have no scatter.
template <class T>
void ScatterLanes(std::byte* memory, const uint32_t* addresses, const std::byte* src, size_t pitch) {
  for (const std::byte* lane = src; lane != src + kVectorBytes; lane += pitch, ++addresses) {
    if (*addresses != kNoAddress) std::memcpy(memory + *addresses, lane, sizeof(T));
  }
}

template <class T, class... Wider>
void InstallLaneSize() {
  constexpr int kSize = SizeIndex(sizeof(T));
  RegisterLoops& table = register_loops;
  table.widen[kSize][kSize] = table.narrow[kSize][kSize] = WidenLanes<uint8_t, uint8_t>;
  ((table.widen[kSize][SizeIndex(sizeof(Wider))] = WidenLanes<T, Wider>), ...);
  ((table.narrow[kSize][SizeIndex(sizeof(Wider))] = NarrowLanes<T, Wider>), ...);
  table.fill[kSize] = FillLanes<T>;
  table.blend[kSize] = BlendLanes<T>;
  table.scatter[kSize] = ScatterLanes<T>;
  if constexpr (sizeof...(Wider) > 0) {
    table.compress[kSize] = CompressLanes<T>;
    table.look_up[kSize] = LookUpLanes<T>;
    InstallLaneSize<Wider...>();
  }
}

void InstallEveryRegisterLoop() {
  InstallLaneSize<uint8_t, uint16_t, uint32_t, uint64_t>();
  register_loops.index = IndexLanes;
  register_loops.gather = GatherWords;
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aicsim::isa::lanes {

RegisterLoops register_loops;

void InstallRegisterLoops(Target target) { AICSIM_FOR_TARGET(target, InstallEveryRegisterLoop)(); }

}  // namespace aicsim::isa::lanes
#endif
