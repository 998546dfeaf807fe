// The values of vector instructions, computed over plain memory with the best SIMD code that the host can run.
//
// Results have the same bits on every host. Pointers need no alignment, counts are in elements, and nothing past the
// count is read or written. A destination may be the very same memory as a source of its own element size, but may
// not otherwise overlap one. Nothing here records an instruction or checks a bound.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/numbers/dtype.h"
#include "isa/record/casts.h"
#include "isa/record/op.h"

namespace aicsim::isa::lanes {

// What besides its operands decides a result.
struct Mode {
  static constexpr uint64_t kKeepInfinities = uint64_t{1} << 48;
  static constexpr uint64_t kKeepFp8Nan = uint64_t{1} << 50;
  static constexpr uint64_t kSaturateIntegers = uint64_t{1} << 53;
  static constexpr uint64_t kWrapCasts = uint64_t{1} << 59;
  static constexpr uint64_t kGlobalSaturation = uint64_t{1} << 60;

  uint64_t control = kGlobalSaturation | kKeepInfinities;  // The control register.
  uint64_t inexact_seed = 0;

  constexpr bool SaturatesHalf() const {
    return (control & (kGlobalSaturation | kKeepInfinities)) == kGlobalSaturation;
  }
};

// ---- Lane-wise arithmetic: the rows that have a lanes expression.

// Marks the sources that point to one element, which then stands in every lane.
inline constexpr unsigned kScalarA = 1;
inline constexpr unsigned kScalarB = 2;
inline constexpr unsigned kScalarC = 4;

// Sources that the op lacks may be null. The result has the sources' dtype: Mull gives the high halves, and Abs of a
// complex number has a zero imaginary part. A shift's b has a's width.
void Compute(Op op, DType dtype, const Mode& mode, void* dst, const void* a, const void* b, const void* c, size_t count,
             unsigned scalars = 0);

// The loop behind Compute. It knows no mode, and `bytes` is a positive multiple of kLoopBytes.
using Loop = void (*)(void* dst, const void* a, const void* b, const void* c, size_t bytes, unsigned scalars);
inline constexpr size_t kLoopBytes = 64;
extern Loop loops[kOpCount][kDTypeCount];

constexpr int SourceCount(Op op) { return Info(op).form == Form::kUnary ? 1 : Info(op).form == Form::kBinary ? 2 : 3; }

// Whether the op's loop alone gives the result. For a constant op and dtype this is one test, or none.
constexpr bool IsPlain(Op op, DType dtype, const Mode& mode) {
  if (Is(op, kBitwise)) return true;
  if (IsInteger(dtype)) return (mode.control & Mode::kSaturateIntegers) == 0;
  if (dtype == DType::kF16 && mode.SaturatesHalf()) return false;
  return !Is(op, kBounded) || mode.inexact_seed == 0;
}

// Compute for a multiple of kLoopBytes, such as a register, in one indirect call.
template <Op op, DType dtype>
__attribute__((always_inline)) inline void ComputeBytes(const Mode& mode, void* dst, const void* a, const void* b,
                                                        const void* c, size_t bytes, unsigned scalars = 0) {
  if (__builtin_expect(IsPlain(op, dtype, mode), 1)) {
    loops[static_cast<int>(op)][static_cast<int>(dtype)](dst, a, b, c, bytes, scalars);
  } else {
    Compute(op, dtype, Mode(mode), dst, a, b, c, bytes / Bytes(dtype), scalars);
  }
}

// dst = first + index. `first` points to one element.
void Arange(DType dtype, const Mode& mode, void* dst, const void* first, size_t count);

// ---- Masks. A mask has one bit per element, lowest first, and a function that writes one writes whole bytes.

// Between that form and a register's 256-bit mask, where a lane has the bit of its first byte. Spreading clears the
// lane's other bits. Both forms are 32-byte objects here.
void PackMask(void* element_bits, const void* byte_bits, int element_bytes);
void SpreadMask(void* byte_bits, const void* element_bits, int element_bytes);

// dst = a where the mask is set, else b, or zero if b is null. So it also zeroes or merges a result's inactive lanes.
void Select(int element_bytes, void* dst, const void* mask, const void* a, const void* b, size_t count,
            unsigned scalars = 0);

enum class Relation : uint8_t { kLt, kGt, kEq, kLe, kGe, kNe };  // In the order of the vendor's CMPMODE.
void Compare(Relation relation, DType dtype, void* mask, const void* a, const void* b, size_t count,
             unsigned scalars = 0);

// Marks the elements whose bits are all zero, such as integer divisors, and says whether there is one.
bool FindZeros(int element_bytes, void* mask, const void* src, size_t count);

// 32-bit a + b + carry, or a + ~b + carry. Without a carry mask, that is a + b or a - b.
void AddWithCarry(bool subtract, void* dst, void* carry_out, const void* a, const void* b, const void* carry_in,
                  size_t count);

// ---- Conversions. Two 4-bit elements share a byte, the first in its low bits.

// It fits one word. A larger one is put together in memory, and to read that back stalls the host.
struct Conversion {
  DType to{};
  DType from{};
  Rounding rounding = Rounding::kRint;
  bool saturate : 1;
  bool keep_nan : 1;  // Saturation otherwise turns NaN into zero.
};

// `saturate` is the instruction's own wish, which the control register overrides by default.
constexpr Conversion ConversionUnder(const Mode& mode, DType to, DType from, Rounding rounding, bool saturate = true) {
  if ((mode.control & Mode::kGlobalSaturation) != 0) {
    saturate = (mode.control & (IsInteger(to) ? Mode::kWrapCasts : Mode::kKeepInfinities)) == 0;
  }
  const bool fp8 = to >= DType::kF8E4M3 && to <= DType::kF8E8M0;
  return {to, from, rounding, saturate, fp8 && (mode.control & Mode::kKeepFp8Nan) != 0};
}

// Takes any two real dtypes, or two complex ones. From a float dtype to itself, it rounds to a whole number.
void Convert(const Conversion& conversion, void* dst, const void* src, size_t count);

// Converts in one pass. `count` is a multiple of 32, and the narrower type lies `shift_bits` up in its lane, if it has
// one.
using DirectLoop = void (*)(void* dst, const void* src, size_t count, Conversion conversion, int shift_bits);
// By whether both types have lanes of the wider, as in a register; then by `to` and `from`.
extern DirectLoop direct_loops[2][kDTypeCount][kDTypeCount];

// Null for the rarer pairs and modes.
__attribute__((always_inline)) inline DirectLoop DirectLoopOf(Conversion c, bool in_register) {
  const bool nearest = c.rounding <= Rounding::kRint || (c.rounding == Rounding::kRound && IsFloat(c.from));
  const bool any_mode = IsInteger(c.to) || c.to == c.from || Bits(c.to) > Bits(c.from);
  const bool usual = any_mode || (nearest && (!c.saturate || Bits(c.to) != 16));
  return usual ? direct_loops[in_register][static_cast<int>(c.to)][static_cast<int>(c.from)] : nullptr;
}

// Convert over one register, unmasked and in place if wished. The narrower type has storage unit `slot` of each 2 or
// 4, and a narrower result is zero elsewhere.
void ConvertInRegister(Conversion conversion, void* dst, const void* src, int slot);

// The same through a loop that DirectLoopOf has given.
__attribute__((always_inline)) inline void ConvertInRegister(DirectLoop loop, Conversion c, void* dst, const void* src,
                                                             int slot) {
  const bool widens = Bits(c.to) > Bits(c.from);
  loop(dst, src, 2048 / Bits(widens ? c.to : c.from), c, 8 * slot * Bytes(widens ? c.from : c.to));
}

// ---- Reductions. `op` is any row of that form; a caller that wants a wider sum converts first.

// Reduces each `group` elements, a power of two that divides `count`, to one. Sums are a tree of adjacent pairs.
void Reduce(Op op, DType dtype, const Mode& mode, void* dst, const void* src, size_t count, size_t group);
// The bits that an inactive element counts as.
uint64_t Identity(Op op, DType dtype);
// The index of the first element that has the bits of `*value`, any NaN matching any other; 0 if there is none.
size_t FirstIndex(DType dtype, const void* src, size_t count, const void* value);

// ---- Rearrangement. Elements are 1, 2, 4 or 8 bytes, and these do not work in place.

// Also takes elements of 16 or 32 bytes.
void Fill(int element_bytes, void* dst, const void* element, size_t count);
void Interleave(int element_bytes, void* dst, const void* even, const void* odd, size_t pairs);
// Either destination may be null.
void Deinterleave(int element_bytes, void* even, void* odd, const void* src, size_t pairs);
// dst[i * ratio + slot] = src[i] for i below `count`, and the rest is zero: at slot 0, a zero extension. The ratio is 2
// or 4, and the wide element at most 8 bytes.
void Spread(int element_bytes, int ratio, int slot, void* dst, const void* src, size_t count);
// dst[i] = src[i * ratio + slot] for i below `count`: at slot 0, the low bits of wider elements.
void Pick(int element_bytes, int ratio, int slot, void* dst, const void* src, size_t count);

}  // namespace aicsim::isa::lanes
