// Masks, selection and the rearrangement of elements, for any count.
#include "isa/lanes/primitives.h"

namespace aicsim::isa::lanes {
namespace {

constexpr int kMaskWords = 4;
using MaskWords = std::array<uint64_t, kMaskWords>;

// Runs of 1, 2, 4... set bits, each followed by as many clear ones.
constexpr uint64_t kRuns[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                              0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

uint64_t EvenBits(uint64_t word) {
  word &= kRuns[0];
#pragma GCC unroll 5
  for (int i = 0; i < 5; ++i) word = (word | word >> (1 << i)) & kRuns[i + 1];
  return word;
}

uint64_t ToEvenBits(uint32_t bits) {
  uint64_t word = bits;
#pragma GCC unroll 5
  for (int i = 4; i >= 0; --i) word = (word | word << (1 << i)) & kRuns[i];
  return word;
}

MaskWords ReadMask(const void* bits) {
  MaskWords words;
  std::memcpy(words.data(), bits, sizeof(words));
  return words;
}

void RunMove(Primitives::Move loop, int shift_bits, Stream dst, Stream src, size_t count) {
  InGranules(count, kGranule, [&](size_t n, void* out, void* in) { loop(out, in, n, shift_bits); }, dst, src);
}

}  // namespace

void PackMask(void* element_bits, const void* byte_bits, int element_bytes) {
  MaskWords w = ReadMask(byte_bits);
  for (int size = 1; size < element_bytes; size *= 2) {
    w = {EvenBits(w[0]) | EvenBits(w[1]) << 32, size == 1 ? EvenBits(w[2]) | EvenBits(w[3]) << 32 : 0};
  }
  std::memcpy(element_bits, w.data(), sizeof(w));
}

void SpreadMask(void* byte_bits, const void* element_bits, int element_bytes) {
  MaskWords w = ReadMask(element_bits);
  for (int size = element_bytes; size > 1; size /= 2) {
    w = {ToEvenBits(w[0]), ToEvenBits(w[0] >> 32), ToEvenBits(w[1]), ToEvenBits(w[1] >> 32)};
  }
  std::memcpy(byte_bits, w.data(), sizeof(w));
}

void Select(int element_bytes, void* dst, const void* mask, const void* a, const void* b, size_t count,
            unsigned scalars) {
  static constexpr uint64_t kZero = 0;
  if (b == nullptr) return Select(element_bytes, dst, mask, a, &kZero, count, scalars | kScalarB);
  const auto loop = primitives.select[SizeIndex(element_bytes)];
  const int bits = 8 * element_bytes;
  InGranules(
      count, kGranule, [&](size_t n, void* out, void* m, void* x, void* y) { loop(out, m, x, y, n, scalars); },
      Stream(dst, bits), Stream(mask, 1), Source(a, bits, scalars & kScalarA), Source(b, bits, scalars & kScalarB));
}

void SelectInRegister(int element_bytes, void* dst, const void* byte_bits, const void* a, const void* b) {
  MaskWords mask;
  PackMask(mask.data(), byte_bits, element_bytes);
  Select(element_bytes, dst, mask.data(), a, b, 8 * sizeof(mask) >> SizeIndex(element_bytes));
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
      pairs, kGranule, [&](size_t n, void* out, void* x, void* y) { loop(out, x, y, n); }, Stream(dst, 2 * bits),
      Stream(even, bits), Stream(odd, bits));
}

void Deinterleave(int element_bytes, void* even, void* odd, const void* src, size_t pairs) {
  const auto loop = primitives.deinterleave[SizeIndex(element_bytes)];
  const int bits = 8 * element_bytes;
  InGranules<2>(
      pairs, kGranule, [&](size_t n, void* x, void* y, void* in) { loop(x, y, in, n); }, Stream(even, bits),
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

}  // namespace aicsim::isa::lanes
