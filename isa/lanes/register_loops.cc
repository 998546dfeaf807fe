#include "isa/lanes/register_loops.h"

#include "isa/core/core_state.h"
#include "isa/lanes/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/lanes/register_loops.cc"
#include <hwy/foreach_target.h>

#include "isa/lanes/math-inl.h"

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

// Byte by byte, since a mask has a bit for each.
template <class T>
void BlendLanes(void* dst, const MaskBits& mask, const void* a, const void* b) {
  const hn::CappedTag<uint8_t, 64> d;
#pragma GCC unroll 4
  for (size_t word = 0; word < MaskBits::kWords; ++word) {
    const uint64_t enabled = (mask.words[word] & MaskBits::LaneBits(sizeof(T))) * ((1 << sizeof(T)) - 1);
#pragma GCC unroll 4
    for (size_t bit = 0; bit < 64; bit += hn::MaxLanes(d)) {
      const uint64_t bits = enabled >> bit;
      const size_t at = 64 * word + bit;
      Write(hn::IfThenElse(hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits)),
                           Read(d, static_cast<const std::byte*>(a) + at),
                           Read(d, static_cast<const std::byte*>(b) + at)),
            static_cast<std::byte*>(dst) + at);
    }
  }
}

// Of lanes that are all ones or zero.
template <class V>
HWY_INLINE uint64_t BitOfEachByte(V truth) {
#if HWY_TARGET == HWY_SCALAR
  return hn::GetLane(truth) & ((1 << sizeof(Lane<V>)) - 1);
#else
  const hn::Repartition<uint8_t, Tag<V>> bytes;
  return BitsOfMask(bytes, hn::MaskFromVec(hn::BitCast(bytes, truth)));
#endif
}

template <class Format, bool less, bool equal>
void CompareLanes(MaskBits& holds, const void* a, const void* b) {
  const Tag<typename Format::Lanes> d;
#pragma GCC unroll 4
  for (size_t word = 0; word < MaskBits::kWords; ++word) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t bit = 0; bit < 64; bit += Format::kBytes) {
      const auto x = Format::Load(static_cast<const std::byte*>(a) + 64 * word + bit);
      const auto y = Format::Load(static_cast<const std::byte*>(b) + 64 * word + bit);
      const auto lanes = !equal ? hn::Lt(x, y) : !less ? hn::Eq(x, y) : hn::Or(hn::Lt(x, y), hn::Eq(x, y));
      bits |= BitOfEachByte(Resized<hwy::UnsignedFromSize<Format::kElementBytes>>(Unsigned(hn::VecFromMask(d, lanes))))
              << bit;
    }
    holds.words[word] = bits;
  }
}

// The rest works on 32-bit lanes, the narrowest that hosts can gather.

// Calls body(first lane, host mask) for each host vector's worth of a register's lanes.
template <class Body>
HWY_INLINE void ForEachMask(const MaskBits& mask, int pitch, Body body) {
  if (mask.AllLanes(pitch)) {
    const auto all = hn::FirstN(kWords, hn::MaxLanes(kWords));
    for (size_t i = 0; i * pitch < kVectorBytes; i += hn::MaxLanes(kWords)) body(i, all);
    return;
  }
  MaskBits packed;
  PackMask(&packed, &mask, pitch);
  for (size_t i = 0; i * pitch < kVectorBytes; i += hn::MaxLanes(kWords)) {
    const uint64_t bits = packed.words[i / 64] >> i % 64;
    body(i, hn::LoadMaskBits(kWords, reinterpret_cast<const uint8_t*>(&bits)));
  }
}

// Plain loads, as in GatherWords.
template <class T>
void LookUpLanes(void* dst, const void* src, const void* indices) {
  constexpr size_t kCount = kVectorBytes / sizeof(T);
#pragma GCC unroll 8
  for (size_t i = 0; i < kCount; ++i)
    static_cast<T*>(dst)[i] = static_cast<const T*>(src)[static_cast<const T*>(indices)[i] % kCount];
}

uint32_t IndexLanes(int pitch, uint32_t* addresses, const uint32_t* indices, const MaskBits& mask, uint32_t base,
                    uint32_t scale) {
  auto highest = hn::Zero(kWords);
  const int shift = std::countr_zero(scale);
  ForEachMask(mask, pitch, [&](size_t i, auto enabled) HWY_ATTR {
    const auto index = hn::IfThenElseZero(enabled, Read(kWords, indices + i));
    const auto address = hn::Add(hn::Set(kWords, base), hn::ShiftLeftSame(index, shift));
    Write(hn::IfThenElse(enabled, address, hn::Set(kWords, kNoAddress)), addresses + i);
    highest = hn::Max(highest, index);
  });
  return hn::GetLane(hn::MaxOfLanes(kWords, highest));
}

// A permutation where a host vector's words lie close together, as when short rows are repeated. Elsewhere plain loads,
// which take half the time of the host's gather instruction.
void GatherWords(uint32_t* dst, const std::byte* memory, const uint32_t* addresses, size_t count, uint32_t kept_bits) {
  constexpr uint32_t kLanes = hn::MaxLanes(kWords);
  const auto at = [&](size_t i) { return memory + static_cast<int32_t>(addresses[i]); };
  size_t done = 0;
  for (; done < count; done += kLanes) {
    const auto ahead = hn::Sub(Read(kWords, addresses + done), hn::Set(kWords, addresses[done]));
    if (!hn::AllTrue(kWords, hn::Eq(hn::And(ahead, hn::Set(kWords, 4 * (kLanes - 1))), ahead))) break;
    Write(hn::TableLookupLanes(Read(kWords, at(done)), hn::IndicesFromVec(kWords, hn::ShiftRight<2>(ahead))),
          dst + done);
  }
#pragma GCC unroll 8
  for (; done < count; ++done) std::memcpy(dst + done, at(done), sizeof(*dst));
  for (size_t i = 0; i < count; i += hn::MaxLanes(kWords)) {
    const auto disabled = hn::Eq(Read(kWords, addresses + i), hn::Set(kWords, kNoAddress));
    Write(hn::IfThenZeroElse(disabled, hn::And(Read(kWords, dst + i), hn::Set(kWords, kept_bits))), dst + i);
  }
}

// As signed numbers, kNoAddress is below every address; as unsigned ones it is above them.
void BoundAddresses(const uint32_t* addresses, size_t count, uint32_t& lowest, int32_t& highest) {
  const hn::CappedTag<uint32_t, 8> d;
  auto low = hn::Set(d, lowest);
  auto high = Signed(hn::Set(d, highest));
  for (size_t i = 0; i < count; i += hn::MaxLanes(d)) {
    low = hn::Min(low, Read(d, addresses + i));
    high = hn::Max(high, Signed(Read(d, addresses + i)));
  }
  lowest = hn::GetLane(hn::MinOfLanes(d, low));
  highest = hn::GetLane(hn::MaxOfLanes(Tag<decltype(high)>(), high));
}

// Hosts before AVX-512 have no scatter. Eight lanes are read before any is written, since a load may have to wait until
// the addresses of earlier stores are known.
template <class T>
void ScatterLanes(std::byte* memory, const uint32_t* addresses, const std::byte* src, size_t pitch) {
  for (const std::byte* lane = src; lane != src + kVectorBytes; lane += 8 * pitch, addresses += 8) {
    [&]<size_t... i>(std::index_sequence<i...>) {
      const uint32_t places[] = {addresses[i]...};
      const T values[] = {*reinterpret_cast<const T*>(lane + i * pitch)...};
      ((places[i] != kNoAddress ? std::memcpy(memory + places[i], &values[i], sizeof(T)) : nullptr), ...);
    }(std::make_index_sequence<8>());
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
    table.look_up[kSize] = LookUpLanes<T>;
    InstallLaneSize<Wider...>();
  }
}

template <DType... dtype>
void InstallComparisons() {
  const auto install = []<class Format>(auto& row, Format) {
    row[0] = CompareLanes<Format, true, false>;
    row[1] = CompareLanes<Format, true, true>;
    row[2] = CompareLanes<Format, false, true>;
  };
  (install(register_loops.compare[Index(dtype)], FormatOf<dtype>()), ...);
}

void InstallEveryRegisterLoop() {
  using enum DType;
  InstallComparisons<kS8, kU8, kS16, kU16, kS32, kU32, kS64, kU64, kF16, kBF16, kF32>();
  InstallLaneSize<uint8_t, uint16_t, uint32_t, uint64_t>();
  register_loops.index = IndexLanes;
  register_loops.gather = GatherWords;
  register_loops.bound = BoundAddresses;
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
