// The SIMD loops that only move bits: selection under a mask, interleaving, widening, narrowing and ordering.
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
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kGranule; lane += hn::MaxLanes(d)) {
      const uint64_t bits = word >> lane;
      Write(hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)), yes.Next(), no.Next()),
            static_cast<T*>(dst) + done + lane);
    }
  }
}

// Wider vectors shuffle only within 16 bytes, and then cost more to put in order than they save.
template <class T>
using Block = hn::CappedTag<T, 16 / sizeof(T)>;

template <class T>
void InterleaveLoop(void* dst, const void* even, const void* odd, size_t pairs) {
  const Block<T> d;
#pragma GCC unroll 2
  for (size_t i = 0; i < pairs; i += hn::MaxLanes(d)) {
    hn::StoreInterleaved2(Read(d, static_cast<const T*>(even) + i), Read(d, static_cast<const T*>(odd) + i), d,
                          static_cast<T*>(dst) + 2 * i);
  }
}

template <class T>
void DeinterleaveLoop(void* even, void* odd, const void* src, size_t pairs) {
  const Block<T> d;
  for (size_t i = 0; i < pairs; i += hn::MaxLanes(d)) {
    auto first = hn::Zero(d);
    auto second = first;
    hn::LoadInterleaved2(d, static_cast<const T*>(src) + 2 * i, first, second);
    if (even != nullptr) Write(first, static_cast<T*>(even) + i);
    if (odd != nullptr) Write(second, static_cast<T*>(odd) + i);
  }
}

// By a table of byte shuffles: Highway 1.0's own Compress rebuilds its tables in every call.
template <class T>
size_t CompressLoop(void* dst, const void* mask, const void* src, size_t count) {
  constexpr size_t kLanes = std::min<size_t>(hn::MaxLanes(Block<T>()), 8);
  static constexpr auto kShuffles = [] {
    std::array<std::array<uint8_t, kLanes * sizeof(T)>, 1 << kLanes> shuffles{};
    for (size_t bits = 0; bits < shuffles.size(); ++bits) {
      for (size_t byte = 0, kept = 0; byte < kLanes * sizeof(T); ++byte) {
        if ((bits >> byte / sizeof(T) & 1) != 0) shuffles[bits][kept++] = byte;
      }
    }
    return shuffles;
  }();
  const hn::CappedTag<T, kLanes> d;
  size_t kept = 0;
  for (size_t done = 0; done < count; done += kGranule) {
    uint64_t word;
    std::memcpy(&word, static_cast<const std::byte*>(mask) + done / 8, sizeof(word));
    for (size_t lane = 0; lane < kGranule; lane += kLanes, word >>= kLanes) {
      const size_t bits = word % kShuffles.size();
      Write(hn::TableLookupBytes(Read(d, static_cast<const T*>(src) + done + lane), Read(d, &kShuffles[bits])),
            static_cast<T*>(dst) + kept);
      kept += std::popcount(bits);
    }
  }
  return kept;
}

// A score's place is the number of higher ones, and of equal ones before it.
void RankLoop(int32_t* places, const uint32_t* scores) {
  const hn::CappedTag<int32_t, kRanked> d;
  int32_t keys[kRanked];
  for (size_t i = 0; i < kRanked; i += hn::MaxLanes(d)) {
    const auto bits = Read(d, scores + i);
    const auto sign = hn::BroadcastSignBit(bits);
    Write(hn::Sub(hn::Xor(hn::And(bits, hn::Set(d, INT32_MAX)), sign), sign), keys + i);
  }
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kVectors = kRanked / kLanes;
  hn::Vec<decltype(d)> counts[kVectors];
  for (auto& count : counts) count = hn::Zero(d);
#pragma GCC unroll 2
  for (const int32_t key : keys) {
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v)
      counts[v] = hn::Sub(counts[v], hn::VecFromMask(d, hn::Gt(hn::Set(d, key), Read(d, keys + v * kLanes))));
  }
  auto sum = hn::Zero(d);
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    Write(counts[v], places + v * kLanes);
    sum = hn::Add(sum, counts[v]);
  }
  // Equal scores have been given one place, which the sum shows.
  if (hn::GetLane(hn::SumOfLanes(d, sum)) == kRanked * (kRanked - 1) / 2) return;
  uint8_t taken[kRanked] = {};
  for (size_t i = 0; i < kRanked; ++i) places[i] += taken[places[i]]++;
}

void IncludeLoop(OffsetRange& range, const void* offsets, size_t count, uint32_t base) {
  const hn::ScalableTag<int32_t> d;
  auto lowest = hn::Set(d, range.lowest);
  auto highest = hn::Set(d, range.highest);
  auto all_bits = hn::Zero(d);
  const auto include = [&](auto offset) HWY_ATTR {
    const auto sum = Signed(hn::Add(Unsigned(offset), Unsigned(hn::Set(d, static_cast<int32_t>(base)))));
    lowest = hn::Min(lowest, sum);
    highest = hn::Max(highest, sum);
    all_bits = hn::Or(all_bits, sum);
  };
  size_t i = 0;
  for (; i + hn::MaxLanes(d) <= count; i += hn::MaxLanes(d)) include(Read(d, static_cast<const int32_t*>(offsets) + i));
  for (int32_t offset = 0; i < count; ++i) {
    std::memcpy(&offset, static_cast<const int32_t*>(offsets) + i, sizeof(offset));
    include(hn::Set(d, offset));
  }
  range.lowest = hn::GetLane(hn::MinOfLanes(d, lowest));
  range.highest = hn::GetLane(hn::MaxOfLanes(d, highest));
  uint32_t words[hn::MaxLanes(d)];
  Write(all_bits, words);
  for (const uint32_t word : words) range.all_bits |= word;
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
  primitives.compress[kSize] = CompressLoop<T>;
  primitives.interleave[kSize] = InterleaveLoop<T>;
  primitives.deinterleave[kSize] = DeinterleaveLoop<T>;
  ((primitives.spread[kSize][SizeIndex(sizeof(Wider))] = SpreadLoop<T, Wider>), ...);
  ((primitives.pick[kSize][SizeIndex(sizeof(Wider))] = PickLoop<T, Wider>), ...);
  if constexpr (sizeof...(Wider) > 0) InstallSize<Wider...>();
}

void InstallMovementLoops() {
  InstallSize<uint8_t, uint16_t, uint32_t, uint64_t>();
  primitives.rank = RankLoop;
  primitives.include = IncludeLoop;
  primitives.spread_nibbles = SpreadNibbles;
  primitives.pick_nibbles = PickNibbles;
}

}  // namespace
}  // namespace aicsim::isa::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::lanes::InstallMovement(Target target) { AICSIM_FOR_TARGET(target, InstallMovementLoops)(); }
#endif
