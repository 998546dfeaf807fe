// Masks, selection and the rearrangement of elements, for any count.
#include "isa/lanes/primitives.h"

namespace aicsim::isa::lanes {
namespace {

constexpr int kMaskWords = 4;
using MaskWords = std::array<uint64_t, kMaskWords>;

// The low `run` bits of every `pitch`.
constexpr uint64_t Runs(int run, int pitch) {
  return pitch >= 64 ? (uint64_t{1} << run) - 1
                     : ((uint64_t{1} << run) - 1) * (~uint64_t{0} / ((uint64_t{1} << pitch) - 1));
}

// Gathers every kSize-th bit at the bottom of a word, by joining runs of kRun bits in pairs.
template <int kSize, int kRun = 1>
uint64_t Gathered(uint64_t word) {
  word &= std::integral_constant<uint64_t, Runs(kRun, kRun * kSize)>();
  if constexpr (kRun * kSize == 64) {
    return word;
  } else {
    return Gathered<kSize, 2 * kRun>(word | word >> kRun * (kSize - 1));
  }
}

// The reverse of Gathered.
template <int kSize, int kRun = 64 / kSize>
uint64_t Scattered(uint64_t word) {
  word &= std::integral_constant<uint64_t, Runs(kRun, kRun * kSize)>();
  if constexpr (kRun == 1) {
    return word;
  } else {
    return Scattered<kSize, kRun / 2>(word | word << kRun / 2 * (kSize - 1));
  }
}

template <int kSize>
MaskWords Packed(const MaskWords& words) {
  MaskWords packed{};
#pragma GCC unroll 4
  for (int i = 0; i < kMaskWords; ++i) packed[i / kSize] |= Gathered<kSize>(words[i]) << i % kSize * (64 / kSize);
  return packed;
}

template <int kSize>
MaskWords Unpacked(const MaskWords& packed) {
  MaskWords words;
#pragma GCC unroll 4
  for (int i = 0; i < kMaskWords; ++i) words[i] = Scattered<kSize>(packed[i / kSize] >> i % kSize * (64 / kSize));
  return words;
}

template <MaskWords (*... change)(const MaskWords&)>
void ChangeMask(void* dst, const void* src, int element_bytes) {
  MaskWords words;
  std::memcpy(words.data(), src, sizeof(words));
  int size = 1;
  ((element_bytes == (size *= 2) ? words = change(words) : words), ...);
  std::memcpy(dst, words.data(), sizeof(words));
}

void RunMove(Primitives::Move loop, int shift_bits, Stream dst, Stream src, size_t count) {
  InGranules(count, kGranule / 2, [=](size_t n, void* out, void* in) { loop(out, in, n, shift_bits); }, dst, src);
}

}  // namespace

void PackMask(void* element_bits, const void* byte_bits, int element_bytes) {
  ChangeMask<Packed<2>, Packed<4>, Packed<8>>(element_bits, byte_bits, element_bytes);
}

void SpreadMask(void* byte_bits, const void* element_bits, int element_bytes) {
  ChangeMask<Unpacked<2>, Unpacked<4>, Unpacked<8>>(byte_bits, element_bits, element_bytes);
}

void Select(int element_bytes, void* dst, const void* mask, const void* a, const void* b, size_t count,
            unsigned scalars) {
  static constexpr uint64_t kZero = 0;
  if (b == nullptr) return Select(element_bytes, dst, mask, a, &kZero, count, scalars | kScalarB);
  const auto loop = primitives.select[SizeIndex(element_bytes)];
  const int bits = 8 * element_bytes;
  InGranules(
      count, kGranule, [=](size_t n, void* out, void* m, void* x, void* y) { loop(out, m, x, y, n, scalars); },
      Stream(dst, bits), Stream(mask, 1), Source(a, bits, scalars & kScalarA), Source(b, bits, scalars & kScalarB));
}

void Fill(int element_bytes, void* dst, const void* element, size_t count) {
  if (element_bytes <= 8) {
    return Compute(Op::kMove, UnsignedOfSize(element_bytes), {}, dst, element, nullptr, nullptr, count, kScalarA);
  }
  for (size_t i = 0; i < count; ++i) std::memmove(Stream(dst, 8 * element_bytes).After(i), element, element_bytes);
}

void Interleave(int element_bytes, void* dst, const void* even, const void* odd, size_t pairs) {
  const auto loop = primitives.interleave[SizeIndex(element_bytes)];
  const int bits = 8 * element_bytes;
  InGranules(
      pairs, kGranule / 2, [=](size_t n, void* out, void* x, void* y) { loop(out, x, y, n); }, Stream(dst, 2 * bits),
      Stream(even, bits), Stream(odd, bits));
}

void Deinterleave(int element_bytes, void* even, void* odd, const void* src, size_t pairs) {
  const auto loop = primitives.deinterleave[SizeIndex(element_bytes)];
  const int bits = 8 * element_bytes;
  InGranules<2>(
      pairs, kGranule / 2, [=](size_t n, void* x, void* y, void* in) { loop(x, y, in, n); }, Stream(even, bits),
      Stream(odd, bits), Stream(src, 2 * bits));
}

void Spread(int element_bytes, int ratio, int slot, void* dst, const void* src, size_t count) {
  const int bits = 8 * element_bytes;
  RunMove(primitives.spread[SizeIndex(element_bytes)][SizeIndex(element_bytes * ratio)], slot * bits,
          Stream(dst, ratio * bits), Stream(src, bits), count);
}

void Pick(int element_bytes, int ratio, int slot, void* dst, const void* src, size_t count) {
  const int bits = 8 * element_bytes;
  RunMove(primitives.pick[SizeIndex(element_bytes)][SizeIndex(element_bytes * ratio)], slot * bits, Stream(dst, bits),
          Stream(src, ratio * bits), count);
}

size_t Compress(int element_bytes, void* dst, const void* mask, const void* src, size_t count) {
  const auto loop = primitives.compress[SizeIndex(element_bytes)];
  const size_t rest = count % kGranule;
  const size_t kept = loop(dst, mask, src, count - rest);
  if (rest == 0) return kept;
  uint64_t word = 0;
  std::array<uint64_t, kGranule> in{};
  std::array<uint64_t, kGranule> out;
  std::memcpy(&word, Stream(mask, 1).After(count - rest), (rest + 7) / 8);
  std::memcpy(in.data(), Stream(src, 8 * element_bytes).After(count - rest), rest * element_bytes);
  word &= (uint64_t{1} << rest) - 1;
  const size_t more = loop(out.data(), &word, in.data(), kGranule);
  std::memcpy(Stream(dst, 8 * element_bytes).After(kept), out.data(), more * element_bytes);
  return kept + more;
}

// Eight lanes to a word, from a table of the running counts of each byte's bits.
void CountBefore(uint8_t* dst, const void* mask, size_t count) {
  constexpr uint64_t kOnes = Runs(1, 8);
  static constexpr auto kSums = [] {
    std::array<uint64_t, 256> sums{};
    for (size_t bits = 0; bits < sums.size(); ++bits) {
      for (int i = 0; i < 8; ++i) sums[bits] += (bits >> i & 1) * (kOnes << 8 * i);
    }
    return sums;
  }();
  uint64_t before = 0;
  for (size_t first = 0; first < count; first += 32) {
    uint32_t bits;
    std::memcpy(&bits, Stream(mask, 1).After(first), sizeof(bits));
#pragma GCC unroll 4
    for (size_t i = 0; i < 32; i += 8) {
      const uint64_t sums = kSums[bits >> i & 0xFF];
      const uint64_t word = before + (sums << 8);
      std::memcpy(dst + first + i, &word, sizeof(word));
      before += (sums >> 56) * kOnes;
    }
  }
}

void Rank(int32_t* places, const uint32_t* scores) { primitives.rank(places, scores); }

void Include(OffsetRange& range, const void* offsets, size_t count, uint32_t base) {
  primitives.include(range, offsets, count, base);
}

}  // namespace aicsim::isa::lanes
