// The SIMD loops behind isa/lanes/lanes.h, and the choice of the host instruction set that runs them.
//
// Each *_loops.cc file is compiled once per instruction set and fills in its part of the tables. The other files of
// this folder compose those loops, and deal with modes and ragged ends.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/lanes/lanes.h"
#include "isa/lanes/ordering.h"

namespace aicsim::isa::lanes {

enum class Target : uint8_t { kBaseline, kAvx2, kAvx512 };  // The baseline is NEON on Arm and portable C++ elsewhere.
Target BestTarget();
// Fills every table. It has run with the best target before any other static initialiser.
void UseTarget(Target target);

void InstallArithmetic(Target target);
void InstallConversions(Target target);
void InstallMovement(Target target);
void InstallReductions(Target target);
void InstallRegisterLoops(Target target);

inline constexpr size_t kRegisterBytes = 256;
// Every count below is a positive multiple of this, or of half of it where no mask is involved.
inline constexpr size_t kGranule = 64;
// Work that takes several passes goes by this many elements, so that its temporaries stay in the first-level cache.
inline constexpr size_t kChunk = 256;
struct Scratch {
  alignas(64) std::byte bytes[kChunk * 8];
  operator std::byte*() { return bytes; }
};

// Tables by element size are indexed by its logarithm.
constexpr int SizeIndex(int bytes) { return std::countr_zero(static_cast<unsigned>(bytes)); }
constexpr DType UnsignedOfSize(int bytes) {
  return static_cast<DType>(static_cast<int>(DType::kU8) + 2 * SizeIndex(bytes));
}
constexpr int Index(DType dtype) { return static_cast<int>(dtype); }
constexpr int Index(Op op) { return static_cast<int>(op); }

enum class Fold : uint8_t { kSum, kMax, kMin };

struct Primitives {
  using Move = void (*)(void* dst, const void* src, size_t count, int shift_bits);
  using Recode = void (*)(const Conversion& conversion, void* dst, const void* src, size_t count, int shift_bits);

  Loop saturate_half;
  // For --inexact, on 16 and 32 bits: a hash of a, b and c; and the result a, moved by the hash b unless c is zero.
  Loop hash[2];
  Loop nudge[2];
  Loop flush_float;
  // Folds adjacent pairs into `bytes`, which it rounds up to kLoopBytes. It works in place.
  void (*halve[3][kDTypeCount])(void* dst, const void* src, size_t bytes);
  // Folds each register's worth to one element. Null on a host without SIMD.
  void (*fold_registers[3][kDTypeCount])(void* dst, const void* src, size_t registers);
  // FirstIndex of some bits, for any count.
  std::array<size_t (*)(const void* src, size_t count, const void* value), 4> find;
  void (*add_with_carry)(bool subtract, void* dst, void* carry_out, const void* a, const void* b, const void* carry_in,
                         size_t count);
  // Marks where a < b if `less`, and where a == b if `equal`; then exclusive-ors each word with `flip`.
  void (*compare[kDTypeCount])(void* mask, const void* a, const void* b, size_t count, unsigned scalars, bool less,
                               bool equal, uint64_t flip);

  void (*select[4])(void* dst, const void* mask, const void* a, const void* b, size_t count, unsigned scalars);
  void (*interleave[4])(void* dst, const void* even, const void* odd, size_t pairs);
  void (*deinterleave[4])(void* even, void* odd, const void* src, size_t pairs);
  Move spread[4][4];  // By the sizes of the narrow and the wide element.
  Move pick[4][4];
  Move spread_nibbles;
  Move pick_nibbles;
  size_t (*compress[4])(void* dst, const void* mask, const void* src, size_t count);
  void (*rank)(int32_t* places, const uint32_t* scores);
  void (*include)(OffsetRange& range, const void* offsets, size_t count, uint32_t base);  // For any count.

  // A conversion decodes elements that sit `shift_bits` up in 32-bit words to int32 or float32, widens those if either
  // dtype has 64 bits, and encodes them.
  Recode decode;
  Recode widen;
  Recode encode[2];  // On 32 and 64 bits.
};
extern Primitives primitives;

// An operand of a loop. One of no bits stays where it is: it is a scalar, or absent.
struct Stream {
  Stream(const void* start, int element_bits)
      : at(static_cast<std::byte*>(const_cast<void*>(start))), bits(start == nullptr ? 0 : element_bits) {}

  std::byte* After(size_t count) const { return at + count * bits / 8; }

  std::byte* at;
  int bits;
};

// Calls `body` on padded copies of fewer elements than a granule.
template <size_t kOutputs, class Body, class... Streams>
[[gnu::noinline]] void OnRaggedEnd(size_t whole, size_t rest, size_t granule, Body body, Streams... streams) {
  const std::array<Stream, sizeof...(streams)> all{streams...};
  alignas(64) std::byte padded[all.size()][kGranule * 16];
  std::array<std::byte*, all.size()> at;
  for (size_t i = 0; i < all.size(); ++i) {
    at[i] = all[i].bits == 0 ? all[i].at : padded[i];
    if (i < kOutputs || all[i].bits == 0) continue;
    std::memset(padded[i], 0, granule * all[i].bits / 8);
    std::memcpy(padded[i], all[i].After(whole), (rest * all[i].bits + 7) / 8);
  }
  [&]<size_t... i>(std::index_sequence<i...>) { body(granule, at[i]...); }(std::index_sequence_for<Streams...>());
  for (size_t i = 0; i < kOutputs; ++i) {
    const size_t bits = rest * all[i].bits;
    if (bits % 8 != 0) padded[i][bits / 8] &= static_cast<std::byte>((1 << bits % 8) - 1);
    if (bits != 0) std::memcpy(all[i].After(whole), padded[i], (bits + 7) / 8);
  }
}

// Calls `body` on the whole granules, and on a last one that overlaps them. Its results are computed first and stored
// last, since an output may be an input too.
template <size_t kOutputs, class Body, class... Streams>
[[gnu::noinline]] void WithOverlappingEnd(size_t count, size_t granule, Body body, Streams... streams) {
  const std::array<Stream, sizeof...(streams)> all{streams...};
  alignas(64) std::byte last[kOutputs][kGranule * 16];
  [&]<size_t... i>(std::index_sequence<i...>) {
    body(granule, (i < kOutputs && all[i].bits != 0 ? last[i % kOutputs] : all[i].After(count - granule))...);
  }(std::index_sequence_for<Streams...>());
  body(count & -granule, streams.at...);
  for (size_t i = 0; i < kOutputs; ++i) {
    if (all[i].bits != 0) std::memcpy(all[i].After(count - granule), last[i], granule * all[i].bits / 8);
  }
}

// Calls body(count, pointers...) on whole granules until `count` is covered. The first `kOutputs` streams are written.
template <size_t kOutputs = 1, class Body, class... Streams>
[[gnu::always_inline]] inline void InGranules(size_t count, size_t granule, Body body, Streams... streams) {
  const size_t rest = count & (granule - 1);
  if (rest != 0 && count > granule && ((rest * streams.bits % 8 == 0) && ...))
    return WithOverlappingEnd<kOutputs>(count, granule, body, streams...);
  if (count != rest) body(count - rest, streams.at...);
  if (rest != 0) [[unlikely]]
    OnRaggedEnd<kOutputs>(count - rest, rest, granule, body, streams...);
}

// Calls body(count, pointers...) for each chunk.
template <class Body, class... Streams>
void InChunks(size_t count, Body body, Streams... streams) {
  for (size_t done = 0; done < count; done += kChunk) body(std::min(kChunk, count - done), streams.After(done)...);
}

// A source that may be marked in `scalars`.
inline Stream Source(const void* start, int bits, unsigned is_scalar) { return {start, is_scalar != 0 ? 0 : bits}; }

}  // namespace aicsim::isa::lanes
