// The register ops that move data between lanes, or count it.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "isa/api/reg/execute.h"

namespace aicsim::isa::reg {
namespace {

constexpr size_t kHalfVectorBytes = kVectorBytes / 2;

int SizeIndex(DType dtype) { return __builtin_ctz(Bytes(dtype)); }

void Assign(Register& dst, const void* bytes, ValueId id) {
  lanes::CopyRegister(dst.bytes, bytes);
  dst.id = id;
}

template <class Visit>
void ForEachEnabledLane(const Mask& mask, uint32_t pitch, Visit visit) {
  for (int i = 0; i < MaskBits::kWords; ++i) {
    for (uint64_t word = mask.bits().words[i] & MaskBits::LaneBits(pitch); word != 0; word &= word - 1) {
      visit(64 * i + std::countr_zero(word));
    }
  }
}

}  // namespace

void Pack(Call call, Register& dst, const Register* src) {
  if (call.Has(Instr::kPair)) return Lanewise<Op::kMove, DType::kU32, 0>(&dst, src, nullptr, 0, kUnmasked, call.site);
  const int bytes = Bytes(call.dtype);
  std::array<std::byte, kVectorBytes> packed{};
  lanes::NarrowRegister(bytes, 2 * bytes, &packed[call.variant() * kHalfVectorBytes], src->data());
  Assign(dst, packed.data(), call.Record(0, src->id));
}

void UnPack(Call call, Register* dst, const Register& src) {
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

void Interleave(Call call, Register* dst0, Register* dst1, const Register* a, const Register* b) {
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

void Squeeze(Call call, Register& dst, const Register& src, const Mask& mask) {
  Register kept;
  const uint32_t bytes = lanes::register_loops.compress[SizeIndex(call.dtype)](kept.bytes, src.data(), mask.bits());
  if (call.variant() == 1) running->last_squeeze_bytes = bytes;
  Assign(dst, kept.bytes, call.Record(0, src.id, kNoValue, kNoValue, mask.id));
}

void Unsqueeze(Call call, Register& dst, const Mask& mask) {
  const int pitch = Bytes(call.dtype);
  std::array<uint8_t, kVectorBytes + 1> counts{};
  ForEachEnabledLane(mask, pitch, [&](int byte) { counts[(byte >> SizeIndex(call.dtype)) + 1] = 1; });
  std::partial_sum(counts.begin(), counts.begin() + kVectorBytes / pitch, counts.begin());
  lanes::WidenRegister(1, pitch, dst.bytes, counts.data());
  dst.id = call.Record(0, kNoValue, kNoValue, kNoValue, mask.id);
}

void Shuffle(Call call, Register& dst, const Register& src, const Register& indices) {
  Register picked;
  lanes::register_loops.look_up[SizeIndex(call.dtype)](picked.bytes, src.data(), indices.data());
  RecordSideWords(indices.data(), kVectorBytes / sizeof(uint32_t));
  Assign(dst, picked.bytes, call.Record(0, src.id, indices.id));
}

void Histogram(Call call, Register& dst, const Register& src, const Mask& mask) {
  std::array<uint16_t, 256> counts{};
  const std::byte* values = src.data();
  ForEachEnabledLane(mask, 1, [&](int lane) { ++counts[std::to_integer<int>(values[lane])]; });
  if (call.op == Op::kCumulativeHistogram) std::partial_sum(counts.begin(), counts.end(), counts.begin());
  lanes::ComputeBytes<Op::kAdd, DType::kU16>({}, dst.bytes, dst.data(), &counts[call.variant() * counts.size() / 2],
                                             nullptr, kVectorBytes);
  dst.id = call.Record(0, src.id, kNoValue, dst.id, mask.id);
}

}  // namespace aicsim::isa::reg
