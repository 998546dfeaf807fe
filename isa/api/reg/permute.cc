// The register ops that move data between lanes, or count it.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "isa/api/reg/execute.h"
#include "isa/api/reg/rules.h"
#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"
#include "isa/lanes/ordering.h"

namespace aicsim::isa::reg {
namespace {

constexpr size_t kHalfVectorBytes = kVectorBytes / 2;

int SizeIndex(DType dtype) { return __builtin_ctz(Bytes(dtype)); }

void Assign(Register& dst, const void* bytes, ValueId id) {
  lanes::CopyRegister(dst.bytes, bytes);
  dst.id = id;
}

// One bit for each lane of `pitch` bytes.
MaskBits LaneBitsOf(const Mask& mask, int pitch) {
  MaskBits bits;
  lanes::PackMask(&bits, &mask.bits(), pitch);
  return bits;
}

}  // namespace

void Pack(InstrHead call, Register& dst, const Register* src) {
  if (call.Has(Instr::kPair)) return Lanewise<Op::kMove, DType::kU32, 0>(&dst, src, nullptr, 0, kUnmasked, call.site);
  const int bytes = Bytes(call.dtype);
  std::array<std::byte, kVectorBytes> packed{};
  lanes::NarrowRegister(bytes, 2 * bytes, &packed[call.variant() * kHalfVectorBytes], src->data());
  Assign(dst, packed.data(), call.Record(0, src->id));
}

void UnPack(InstrHead call, Register* dst, const Register& src) {
  if (call.Has(Instr::kPair)) {
    Lanewise<Op::kMove, DType::kU32, 0>(dst, &src, nullptr, 0, kUnmasked, call.site);
    if (IsUnsigned(call.dtype)) {
      return Duplicate({call.site, Op::kDuplicate, DType::kU32, DType::kU32, Instr::kScalar}, dst + 1, nullptr, 0,
                       kUnmasked);
    }
    return Lanewise<Op::kShiftRight, DType::kS32, Instr::kScalar>(dst + 1, dst, nullptr, 31, kUnmasked, call.site);
  }
  Register wide;
  const std::byte* half = src.data() + call.variant() * kHalfVectorBytes;
  const int bytes = Bytes(call.source_dtype);
  if (IsInteger(call.source_dtype) && !IsUnsigned(call.source_dtype)) {
    lanes::Convert({call.dtype, call.source_dtype}, wide.bytes, half, kHalfVectorBytes / bytes);
  } else {
    lanes::WidenRegister(bytes, 2 * bytes, wide.bytes, half);
  }
  Assign(*dst, wide.bytes, call.Record(0, src.id));
}

void Interleave(InstrHead call, Register* dst0, Register* dst1, const Register* a, const Register* b) {
  if (call.Has(Instr::kPair)) {
    const DType half = UnsignedOf(Bytes(call.dtype) / 2);
    for (int i = 0; i < 2; ++i) Interleave({call.site, call.op, half, half}, dst0 + i, dst1 + i, a + i, b + i);
    return;
  }
  const int bytes = Bytes(call.dtype);
  alignas(64) std::byte both[2 * kVectorBytes];
  if (call.op == Op::kInterleave) {
    lanes::Interleave(bytes, both, a->data(), b->data(), kVectorBytes / bytes);
  } else {
    std::byte* odd = both + kVectorBytes;
    lanes::Deinterleave(bytes, both, odd, a->data(), kHalfVectorBytes / bytes);
    lanes::Deinterleave(bytes, both + kHalfVectorBytes, odd + kHalfVectorBytes, b->data(), kHalfVectorBytes / bytes);
  }
  const ValueId id = call.Record(0, a->id, b->id);
  Assign(*dst0, both, id);
  Assign(*dst1, both + kVectorBytes, id + 1);
}

void Squeeze(InstrHead call, Register& dst, const Register& src, const Mask& mask) {
  const int pitch = Bytes(call.dtype);
  const MaskBits enabled = LaneBitsOf(mask, pitch);
  std::byte kept[2 * kVectorBytes];
  const uint32_t bytes =
      pitch * lanes::Compress(pitch, kept, &enabled, src.data(), kVectorBytes >> SizeIndex(call.dtype));
  lanes::CopyRegister(kept + bytes, lanes::kZeroRegister);
  if (call.variant() == 1) {
    running->last_squeeze_bytes = bytes;
    if (std::exchange(Core::Running().tensor_state().squeeze.pending, true))
      Report(Breach::kUnstoredSqueeze, call.site);
  }
  Assign(dst, kept, call.Record(0, src.id, kNoValue, kNoValue, mask.id));
}

void Unsqueeze(InstrHead call, Register& dst, const Mask& mask) {
  const int pitch = Bytes(call.dtype);
  const MaskBits enabled = LaneBitsOf(mask, pitch);
  std::array<uint8_t, kVectorBytes> counts;
  lanes::CountBefore(counts.data(), &enabled, kVectorBytes >> SizeIndex(call.dtype));
  lanes::WidenRegister(1, pitch, dst.bytes, counts.data());
  dst.id = call.Record(0, kNoValue, kNoValue, kNoValue, mask.id);
}

void Shuffle(InstrHead call, Register& dst, const Register& src, const Register& indices) {
  Register picked;
  lanes::register_loops.look_up[SizeIndex(call.dtype)](picked.bytes, src.data(), indices.data());
  lanes::CopyRegister(Core::Running().AddSideWords(kVectorBytes / sizeof(uint32_t)), indices.data());
  Assign(dst, picked.bytes, call.Record(0, src.id, indices.id));
}

void Histogram(InstrHead call, Register& dst, const Register& src, const Mask& mask) {
  std::array<uint16_t, 256> counts{};
  std::array<std::byte, kVectorBytes> enabled;
  const bool full = mask.IsFull(1);
  const size_t count = full ? kVectorBytes : lanes::Compress(1, enabled.data(), &mask.bits(), src.data(), kVectorBytes);
  // No host instruction counts. A word at a time, since a load may have to wait for the last store's address.
  const std::byte* values = full ? src.data() : enabled.data();
  for (size_t i = 0; i + 8 <= count; i += 8) {
    uint64_t word;
    std::memcpy(&word, values + i, sizeof(word));
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8) ++counts[word >> shift & 0xFF];
  }
  for (size_t i = count / 8 * 8; i < count; ++i) ++counts[std::to_integer<int>(values[i])];
  if (call.op == Op::kCumulativeHistogram) std::partial_sum(counts.begin(), counts.end(), counts.begin());
  lanes::ComputeBytes<Op::kAdd, DType::kU16>({}, dst.bytes, dst.data(), &counts[call.variant() * counts.size() / 2],
                                             nullptr, kVectorBytes);
  dst.id = call.Record(0, src.id, kNoValue, dst.id, mask.id);
}

}  // namespace aicsim::isa::reg
