// Register arithmetic in general: partial masks, merging, register pairs, conversions and reductions.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "isa/api/reg/computed_mask.h"
#include "isa/api/reg/execute.h"
#include "isa/api/reg/inspection.h"
#include "isa/core/core.h"

namespace aicsim::isa {
namespace {

constexpr auto kJunkBytes = [] {
  std::array<std::byte, 2 * kVectorBytes> bytes{};
  bytes.fill(Core::kJunk);
  return bytes;
}();

}  // namespace

const std::byte* const kJunkVectors = kJunkBytes.data();

namespace reg {
namespace {

// Room for the elements of a pair.
struct alignas(64) Elements {
  std::byte bytes[2 * kVectorBytes];
};

// How an operand's elements lie in its registers.
struct Spacing {
  [[gnu::always_inline]] Spacing(const InstrHead& call, DType dtype, bool may_be_pair = true)
      : registers(may_be_pair && call.Has(Instr::kPair) ? 2 : 1),
        pitch(Bytes(dtype) >> (registers - 1)),
        count(kVectorBytes >> __builtin_ctz(pitch)) {}

  const std::byte* Read(const Register* src, Elements& room) const {
    if (registers == 1) return src->data();
    lanes::Interleave(pitch, room.bytes, src[0].data(), src[1].data(), count);
    return room.bytes;
  }

  // The lanes that the mask leaves out become zero, or keep their value.
  void Write(Register* dst, ValueId id, const Elements& result, const Mask& mask, bool merging = false) const {
    Elements halves;
    if (registers == 2) lanes::Deinterleave(pitch, halves.bytes, halves.bytes + kVectorBytes, result.bytes, count);
    for (int i = 0; i < registers; ++i) {
      const std::byte* bytes = registers == 2 ? halves.bytes + size_t{kVectorBytes} * i : result.bytes;
      if (mask.IsFull(pitch)) {
        lanes::CopyRegister(dst[i].bytes, bytes);
      } else {
        lanes::BlendRegister(pitch, dst[i].bytes, mask.bits(), bytes, merging ? dst[i].data() : lanes::kZeroRegister);
      }
      dst[i].id = id + i;
    }
  }

  int registers;
  int pitch;
  uint32_t count;
};

ValueId IdOf(const Register* src, int which = 0) { return src == nullptr ? kNoValue : src[which].id; }

// Records a call whose sources, any of which may be null, are all pairs or all single.
[[gnu::always_inline]] inline ValueId RecordOperands(const InstrHead& call, uint64_t scalar, const Register* a,
                                                     const Register* b, const Register* old, const Mask& mask) {
  if (call.Has(Instr::kPair)) {
    InstrHead{call.site, Op::kMoreSources}.Record(0, IdOf(a, 1), IdOf(b, 1), IdOf(old, 1));
  }
  return call.Record(Folded(scalar), IdOf(a), IdOf(b), IdOf(old), mask.id);
}

// The call as it applies to one register of a pair, for ops that only move bits.
InstrHead OnOneRegister(InstrHead call) {
  if (!call.Has(Instr::kPair)) return call;
  call.dtype = call.source_dtype = UnsignedOf(Bytes(call.dtype) / 2);
  call.mode &= ~Instr::kPair;
  return call;
}

// A register's mask of the enabled lanes whose bit is set among one bit an element.
MaskBits AmongEnabled(const MaskBits& element_bits, int pitch, const Mask& mask) {
  MaskBits bits;
  lanes::SpreadMask(&bits, &element_bits, pitch);
  for (int i = 0; i < MaskBits::kWords; ++i) bits.words[i] &= mask.bits().words[i];
  return bits;
}

// The commonest reduction: of one register, to one element of its dtype.
void ReduceRegister(InstrHead call, Register& dst, const Register& src, const Mask& mask) {
  const int size = Bytes(call.dtype);
  const uint32_t count = kVectorBytes >> __builtin_ctz(size);
  const std::byte* elements = src.data();
  Register enabled;
  if (!mask.IsFull(size)) {
    const uint64_t identity = lanes::Identity(call.op, call.dtype);
    lanes::FillRegister(size, enabled.bytes, &identity);
    lanes::BlendRegister(size, enabled.bytes, mask.bits(), elements, enabled.bytes);
    elements = enabled.bytes;
  }
  uint64_t value = 0;
  lanes::Reduce(call.op, call.dtype, RunningMode(), &value, elements, count, count);
  const uint64_t index = call.op == Op::kReduceSum ? 0 : lanes::FirstIndex(call.dtype, elements, count, &value);
  lanes::CopyRegister(dst.bytes, lanes::kZeroRegister);
  std::memcpy(dst.bytes, &value, sizeof(value));
  std::memcpy(dst.bytes + size, &index, sizeof(index));
  dst.id = call.Record(0, src.id, kNoValue, kNoValue, mask.id);
}

bool DividesIntegers(const InstrHead& call) { return call.op == Op::kDiv && IsInteger(call.dtype); }

// For pairs, merging, and the modes that one loop does not give.
[[gnu::noinline]] void LanewiseInSteps(InstrHead call, Register* dst, const Register* a, const Register* b,
                                       uint64_t scalar, const Mask& mask) {
  const Spacing spacing(call, call.dtype);
  if (spacing.registers == 2 && Is(call.op, kBitwise)) {
    for (int i = 0; i < 2; ++i) Lanewise(OnOneRegister(call), dst + i, a + i, b == nullptr ? b : b + i, 0, mask);
    return;
  }
  const bool accumulates = Info(call.op).form == Form::kTernary;
  const bool merging = call.Has(Instr::kMerging);
  Elements room[3];
  Elements result;
  const void* second = b == nullptr ? static_cast<const void*>(&scalar) : spacing.Read(b, room[1]);
  lanes::Compute(call.op, call.dtype, RunningMode(), result.bytes, spacing.Read(a, room[0]), second,
                 accumulates ? spacing.Read(dst, room[2]) : nullptr, spacing.count,
                 call.Has(Instr::kScalar) ? lanes::kScalarB : 0);
  if (DividesIntegers(call)) {
    MaskBits zeros{};
    lanes::FindZeros(Bytes(call.dtype), &zeros, second, spacing.count);
    KeepMask(AmongEnabled(zeros, spacing.pitch, mask), kNoValue);
  }
  const ValueId id = RecordOperands(call, scalar, a, b, accumulates || merging ? dst : nullptr, mask);
  spacing.Write(dst, id, result, mask, merging);
}

}  // namespace

void Lanewise(InstrHead call, Register* dst, const Register* a, const Register* b, uint64_t scalar, const Mask& mask) {
  if (running->inspector != nullptr) [[unlikely]] {
    return Inspected(call, dst, a, b, scalar, mask, [=, &mask] { Lanewise(call, dst, a, b, scalar, mask); });
  }
  if (call.Has(Instr::kPair | Instr::kMerging) || DividesIntegers(call) ||
      !lanes::IsPlain(call.op, call.dtype, RunningMode())) {
    return LanewiseInSteps(call, dst, a, b, scalar, mask);
  }
  // A slow op stops after the last word of the mask that enables anything.
  static_assert(MaskBits::kWords * lanes::kLoopBytes == kVectorBytes);
  size_t words = MaskBits::kWords;
  while (words > 1 && mask.bits().words[words - 1] == 0 && Is(call.op, kCostly)) --words;
  lanes::loops[static_cast<int>(call.op)][static_cast<int>(call.dtype)](
      dst->bytes, a->data(), b == nullptr ? static_cast<const void*>(&scalar) : b->data(), dst->data(),
      words * lanes::kLoopBytes, call.Has(Instr::kScalar) ? lanes::kScalarB : 0);
  const ValueId old = Info(call.op).form == Form::kTernary ? dst->id : kNoValue;
  dst->id = call.Record(Folded(scalar), a->id, IdOf(b), old, mask.id);
  if (!mask.IsFull(Bytes(call.dtype))) lanes::BlendRegister(Bytes(call.dtype), dst->bytes, mask.bits(), dst->bytes);
}

void ComplexAbs(InstrHead call, Register& dst, const Register* src, const Mask& mask) {
  if (!call.Has(Instr::kPair)) {  // The chip works on pairs, so the results fill the low half.
    Register parts[2];
    Interleave({call.site, Op::kDeInterleave, call.dtype, call.dtype}, &parts[0], &parts[1], src, src);
    call.mode |= Instr::kPair;
    return ComplexAbs(call, dst, parts, MaskHalf(Op::kMaskPack, false, mask, call.site));
  }
  const Spacing spacing(call, call.source_dtype);
  Elements room;
  Elements result;
  lanes::Compute(Op::kAbs, call.source_dtype, RunningMode(), room.bytes, spacing.Read(src, room), nullptr, nullptr,
                 spacing.count);
  lanes::Pick(spacing.pitch, 2, 0, result.bytes, room.bytes, spacing.count);
  Spacing(call, call.dtype, false).Write(&dst, RecordOperands(call, 0, src, nullptr, nullptr, mask), result, mask);
}

void Mull(InstrHead call, Register& low, Register& high, const Register& a, const Register& b, const Mask& mask) {
  const Spacing spacing(call, call.dtype);
  Elements lows;
  Elements highs;
  lanes::Compute(Op::kMul, call.dtype, {}, lows.bytes, a.data(), b.data(), nullptr, spacing.count);
  lanes::Compute(Op::kMull, call.dtype, {}, highs.bytes, a.data(), b.data(), nullptr, spacing.count);
  const ValueId id = RecordOperands(call, 0, &a, &b, nullptr, mask);
  spacing.Write(&low, id, lows, mask);
  spacing.Write(&high, id + 1, highs, mask);
}

void WithCarry(InstrHead call, Mask& carry, Register& dst, const Register& a, const Register& b, const Mask* carry_in,
               const Mask& mask) {
  const Spacing spacing(call, call.dtype);
  MaskBits in{};
  MaskBits out{};
  Elements result;
  if (carry_in != nullptr) lanes::PackMask(&in, &carry_in->bits(), spacing.pitch);
  lanes::AddWithCarry(call.op == Op::kSubCarryOut || call.op == Op::kSubCarryIn, result.bytes, &out, a.data(), b.data(),
                      carry_in == nullptr ? nullptr : &in, spacing.count);
  const ValueId id = call.Record(0, a.id, b.id, carry_in == nullptr ? kNoValue : carry_in->id, mask.id);
  spacing.Write(&dst, id, result, mask);
  carry = KeepMask(AmongEnabled(out, spacing.pitch, mask), id + 1);
}

void Compare(InstrHead call, Mask& dst, const Register* a, const Register* b, uint64_t scalar, const Mask& mask) {
  // By CMPMODE.
  static constexpr struct {
    int loop;
    bool swaps;
    uint64_t flip;
  } kWays[] = {{0, false, 0}, {0, true, 0}, {2, false, 0}, {1, false, 0}, {1, true, 0}, {2, false, ~uint64_t{0}}};
  const auto& way = kWays[call.variant()];
  const auto compare = lanes::register_loops.compare[static_cast<int>(call.dtype)][way.loop];
  const ValueId id = RecordOperands(call, scalar, a, b, nullptr, mask);
  const Spacing spacing(call, call.dtype);

  Elements room[2];
  const std::byte* x = spacing.Read(a, room[0]);
  const std::byte* y = b == nullptr ? room[1].bytes : spacing.Read(b, room[1]);
  if (way.swaps) std::swap(x, y);
  MaskBits holds[2];
  for (size_t i = 0, at = 0; i < static_cast<size_t>(spacing.registers); ++i, at += kVectorBytes) {
    if (b == nullptr) lanes::FillRegister(Bytes(call.dtype), room[1].bytes + at, &scalar);
    compare(holds[i], x + at, y + at);
  }
  if (spacing.registers == 2) holds[0] = EveryNthBit(holds[0], holds[1], 2);

  const auto word = [&](int i) {
    return (holds[0].words[i] ^ way.flip) & mask.bits().words[i] & MaskBits::LaneBits(spacing.pitch);
  };
  dst = KeepMask({{word(0), word(1), word(2), word(3)}}, id);
}

void Duplicate(InstrHead call, Register* dst, const Register* src, uint64_t scalar, const Mask& mask) {
  const Spacing spacing(call, call.dtype);
  const bool merging = call.Has(Instr::kMerging);
  for (int i = 0; i < spacing.registers; ++i) {
    uint64_t element = scalar >> 8 * spacing.pitch * i & ~uint64_t{0} >> (64 - 8 * spacing.pitch);
    const uint32_t operand = Folded(element);
    if (src != nullptr) {
      std::memcpy(&element, src[i].data() + (call.variant() == 0 ? 0 : kVectorBytes - spacing.pitch), spacing.pitch);
    }
    const ValueId id =
        OnOneRegister(call).Record(operand, IdOf(src, i), kNoValue, merging ? dst[i].id : kNoValue, mask.id);
    Register filled;
    lanes::FillRegister(spacing.pitch, filled.bytes, &element);
    lanes::BlendRegister(spacing.pitch, dst[i].bytes, mask.bits(), filled.bytes,
                         merging ? dst[i].data() : lanes::kZeroRegister);
    dst[i].id = id;
  }
}

void Arange(InstrHead call, Register* dst, uint64_t first) {
  const Spacing spacing(call, call.dtype);
  Elements result;
  lanes::Arange(call.dtype, RunningMode(), result.bytes, &first, spacing.count);
  if (call.variant() == 1) {
    const ptrdiff_t size = Bytes(call.dtype);
    for (std::byte *low = result.bytes, *high = low + (spacing.count - 1) * size; low < high;
         low += size, high -= size) {
      std::swap_ranges(low, low + size, high);
    }
  }
  spacing.Write(dst, RecordOperands(call, first, nullptr, nullptr, nullptr, kUnmasked), result, kUnmasked);
}

namespace {

// Zeroes the wider lanes whose source the mask leaves out. The source is the narrower type's slot, if it is narrower.
void ZeroDisabledConversions(InstrHead call, Register& dst, const Mask& mask) {
  const int to = Bits(call.dtype);
  const int from = Bits(call.source_dtype);
  const int pitch = std::min(to, from) == 4 ? 4 : std::max(to, from) / 8;
  if (mask.IsFull(Bytes(call.source_dtype))) return;
  const int shift = from < to ? call.variant() * Bytes(call.source_dtype) : 0;
  MaskBits bits = mask.bits();
  for (uint64_t& word : bits.words) word >>= shift;
  lanes::BlendRegister(pitch, dst.bytes, bits, dst.bytes);
}

// Between a pair and a single register, which have the same number of lanes.
void CastWithPair(InstrHead call, Register* dst, const Register* src, const Mask& mask,
                  const lanes::Conversion& conversion) {
  const bool narrows = Bytes(call.source_dtype) == 8;
  const Spacing from(call, call.source_dtype, narrows);
  Elements room;
  Elements result;
  lanes::Convert(conversion, result.bytes, from.Read(src, room), from.count);
  InstrHead{call.site, Op::kMoreSources}.Record(0, narrows ? src[1].id : kNoValue);
  Spacing(call, call.dtype, !narrows).Write(dst, call.Record(0, src->id, kNoValue, kNoValue, mask.id), result, mask);
}

}  // namespace

void Cast(InstrHead call, Register* dst, const Register* src, const Mask& mask, lanes::Rounding rounding,
          bool saturate) {
  const lanes::Conversion conversion =
      lanes::ConversionUnder(RunningMode(), call.dtype, call.source_dtype, rounding, saturate);
  if (call.Has(Instr::kPair)) return CastWithPair(call, dst, src, mask, conversion);
  if (running->inspector != nullptr) [[unlikely]] {
    return Inspected(call, dst, src, nullptr, 0, mask, [=, &mask] { Cast(call, dst, src, mask, rounding, saturate); });
  }
  lanes::ConvertInRegister(conversion, dst->bytes, src->data(), call.variant());
  dst->id = call.Record(0, src->id, kNoValue, kNoValue, mask.id);
  ZeroDisabledConversions(call, *dst, mask);
}

void MulsCast(InstrHead call, Register& dst, const Register& src, uint64_t scalar, const Mask& mask) {
  if (running->inspector != nullptr) [[unlikely]] {
    return Inspected(call, &dst, &src, nullptr, scalar, mask, [&] { MulsCast(call, dst, src, scalar, mask); });
  }
  const lanes::Mode mode = RunningMode();
  lanes::ComputeBytes<Op::kMul, DType::kF32>(mode, dst.bytes, src.data(), &scalar, nullptr, kVectorBytes,
                                             lanes::kScalarB);
  lanes::ConvertInRegister(lanes::ConversionUnder(mode, DType::kF16, DType::kF32, lanes::Rounding::kRound, false),
                           dst.bytes, dst.bytes, call.variant());
  dst.id = call.Record(Folded(scalar), src.id, kNoValue, kNoValue, mask.id);
  ZeroDisabledConversions(call, dst, mask);
}

void WideningExpSub(InstrHead call, Register& dst, const Register& a, const Register& b, const Mask& mask) {
  if (running->inspector != nullptr) [[unlikely]] {
    return Inspected(call, &dst, &a, &b, 0, mask, [&] { WideningExpSub(call, dst, a, b, mask); });
  }
  Register wide[2];
  lanes::ConvertInRegister({DType::kF32, DType::kF16}, wide[0].bytes, a.data(), call.variant());
  lanes::ConvertInRegister({DType::kF32, DType::kF16}, wide[1].bytes, b.data(), call.variant());
  lanes::ComputeBytes<Op::kExpSub, DType::kF32>(RunningMode(), dst.bytes, wide[0].bytes, wide[1].bytes, nullptr,
                                                kVectorBytes);
  dst.id = call.Record(0, a.id, b.id, kNoValue, mask.id);
  ZeroDisabledConversions(call, dst, mask);
}

void Reduce(InstrHead call, Register* dst, const Register* src, const Mask& mask) {
  if (running->inspector != nullptr) [[unlikely]] {
    return Inspected(call, dst, src, nullptr, 0, mask, [=, &mask] { Reduce(call, dst, src, mask); });
  }
  const Spacing spacing(call, call.source_dtype);
  const int element_bytes = Bytes(call.source_dtype);
  const bool whole = call.op == Op::kReduceSum || call.op == Op::kReduceMax || call.op == Op::kReduceMin;
  if (whole && call.dtype == call.source_dtype && spacing.registers == 1) return ReduceRegister(call, *dst, *src, mask);

  Elements room[2];
  const void* elements = spacing.Read(src, room[0]);
  if (!mask.IsFull(spacing.pitch)) {
    const uint64_t identity = lanes::Identity(call.op, call.source_dtype);
    MaskBits enabled;
    lanes::PackMask(&enabled, &mask.bits(), spacing.pitch);
    lanes::Select(element_bytes, room[0].bytes, &enabled, elements, &identity, spacing.count, lanes::kScalarB);
    elements = room[0].bytes;
  }
  if (call.dtype != call.source_dtype) {
    lanes::Convert({call.dtype, call.source_dtype}, room[1].bytes, elements, spacing.count);
    elements = room[1].bytes;
  }

  const uint32_t group = whole ? spacing.count : call.op == Op::kPairSum ? 2 : kBlockBytes / element_bytes;
  Elements result;
  for (int i = 0; i < spacing.registers; ++i)
    lanes::CopyRegister(result.bytes + size_t{kVectorBytes} * i, lanes::kZeroRegister);
  lanes::Reduce(call.op, call.dtype, RunningMode(), result.bytes, elements, spacing.count, group);
  if (whole && call.op != Op::kReduceSum) {
    const uint64_t index = lanes::FirstIndex(call.dtype, elements, spacing.count, result.bytes);
    std::memcpy(result.bytes + element_bytes, &index, element_bytes);
  }
  Spacing(call, call.dtype).Write(dst, RecordOperands(call, 0, src, nullptr, nullptr, mask), result, kUnmasked);
}

}  // namespace reg
}  // namespace aicsim::isa
