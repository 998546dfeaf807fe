// The SIMD loops that only move bits: selection under a mask, interleaving, widening and narrowing.
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/movement_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/format-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::lanes::HWY_NAMESPACE {
namespace {

template <class T>
void SelectLoop(void* dst, const void* mask, const void* a, const void* b, size_t count, unsigned scalars) {
  using Format = Integers<T>;
  const hn::ScalableTag<T> d;
  typename Cursor<Format>::Room room[2];
  Cursor<Format> yes(a, scalars & kScalarA, room[0]);
  Cursor<Format> no(b, scalars & kScalarB, room[1]);
  for (size_t done = 0; done < count; done += kGranule) {
    uint64_t word;
    std::memcpy(&word, static_cast<const std::byte*>(mask) + done / 8, sizeof(word));
    for (size_t lane = 0; lane < kGranule; lane += hn::MaxLanes(d)) {
      const uint64_t bits = word >> lane;
      Write(hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)), yes.Next(), no.Next()),
            static_cast<T*>(dst) + done + lane);
    }
  }
}

template <class T>
void InterleaveLoop(void* dst, const void* even, const void* odd, size_t pairs) {
  const hn::ScalableTag<T> d;
  for (size_t i = 0; i < pairs; i += hn::MaxLanes(d)) {
    hn::StoreInterleaved2(Read(d, static_cast<const T*>(even) + i), Read(d, static_cast<const T*>(odd) + i), d,
                          static_cast<T*>(dst) + 2 * i);
  }
}

template <class T>
void DeinterleaveLoop(void* even, void* odd, const void* src, size_t pairs) {
  for (size_t i = 0; i < pairs; i += hn::MaxLanes(hn::ScalableTag<T>())) {
    const auto [first, second] = LoadPairs<Integers<T>>(static_cast<const T*>(src) + 2 * i);
    if (even != nullptr) Write(first, static_cast<T*>(even) + i);
    if (odd != nullptr) Write(second, static_cast<T*>(odd) + i);
  }
}

template <class Narrow, class Wide>
void SpreadLoop(void* dst, const void* src, size_t count, int shift_bits) {
  for (size_t i = 0; i < count; i += hn::MaxLanes(hn::ScalableTag<Wide>())) {
    const auto wide = Integers<Narrow, Wide>::Load(static_cast<const Narrow*>(src) + i);
    Write(hn::ShiftLeftSame(wide, shift_bits), static_cast<Wide*>(dst) + i);
  }
}

template <class Narrow, class Wide>
void PickLoop(void* dst, const void* src, size_t count, int shift_bits) {
  const hn::ScalableTag<Wide> d;
  for (size_t i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto wide = hn::ShiftRightSame(Read(d, static_cast<const Wide*>(src) + i), shift_bits);
    Integers<Narrow, Wide>::Store(wide, static_cast<Narrow*>(dst) + i);
  }
}

// Between pairs of 4-bit elements and a 32-bit word for each element.
using NibblePairs = Integers<uint8_t, uint32_t>;

void SpreadNibbles(void* dst, const void* src, size_t count, int) {
  using V = NibblePairs::Lanes;
  for (size_t i = 0; i < count / 2; i += NibblePairs::kBytes) {
    const V pair = NibblePairs::Load(static_cast<const uint8_t*>(src) + i);
    hn::StoreInterleaved2(hn::And(pair, Constant<V>(0xF)), hn::ShiftRight<4>(pair), Tag<V>(),
                          static_cast<uint32_t*>(dst) + 2 * i);
  }
}

void PickNibbles(void* dst, const void* src, size_t count, int) {
  for (size_t i = 0; i < count / 2; i += NibblePairs::kBytes) {
    const auto [low, high] = LoadPairs<Integers<uint32_t>>(static_cast<const uint32_t*>(src) + 2 * i);
    NibblePairs::Store(hn::Or(low, hn::ShiftLeft<4>(high)), static_cast<uint8_t*>(dst) + i);
  }
}

template <class T, class... Wider>
void InstallSize() {
  constexpr int kSize = SizeIndex(sizeof(T));
  primitives.select[kSize] = SelectLoop<T>;
  primitives.interleave[kSize] = InterleaveLoop<T>;
  primitives.deinterleave[kSize] = DeinterleaveLoop<T>;
  ((primitives.spread[kSize][SizeIndex(sizeof(Wider))] = SpreadLoop<T, Wider>), ...);
  ((primitives.pick[kSize][SizeIndex(sizeof(Wider))] = PickLoop<T, Wider>), ...);
  if constexpr (sizeof...(Wider) > 0) InstallSize<Wider...>();
}

void InstallMovementLoops() {
  InstallSize<uint8_t, uint16_t, uint32_t, uint64_t>();
  primitives.spread_nibbles = SpreadNibbles;
  primitives.pick_nibbles = PickNibbles;
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::lanes::InstallMovement(Target target) { AICSIM_FOR_TARGET(target, InstallMovementLoops)(); }
#endif
