// Carries out register-API calls: each function records its call and computes its result. The vendor's names are thin
// forms over these. The commonest cases are inline; the rest is compiled once, and knows types only as dtypes.
//
// A pointer to a Register points to two where the call has Instr::kPair. Destinations may be sources too.
#pragma once

#include <cstdint>

#include "isa/api/reg/registers.h"
#include "isa/core/core_state.h"
#include "isa/lanes/lanes.h"
#include "isa/lanes/register_loops.h"

namespace aicsim::isa::reg {

// The part of a record that is known at compile time. It travels in two host registers.
struct InstrHead {
  Site site;
  Op op;
  DType dtype;
  DType source_dtype;
  uint8_t mode;

  constexpr bool Has(uint8_t bit) const { return (mode & bit) != 0; }
  constexpr int variant() const { return mode & Instr::kVariant; }

  __attribute__((always_inline)) ValueId Record(uint32_t operand, ValueId a = kNoValue, ValueId b = kNoValue,
                                                ValueId old = kNoValue, ValueId mask = kNoValue) const {
    return isa::Record({site, op, dtype, source_dtype, mode, operand, {a, b, old, mask}});
  }
};

constexpr DType UnsignedOf(int bytes) {
  return bytes == 1 ? DType::kU8 : bytes == 2 ? DType::kU16 : bytes == 4 ? DType::kU32 : DType::kU64;
}
constexpr uint32_t Folded(uint64_t scalar) { return static_cast<uint32_t>(scalar ^ scalar >> 32); }
inline lanes::Mode RunningMode() { return {running->control, running->inexact_seed}; }

// ---- Arithmetic (compute.cc). `b` is null where the op is unary or has a scalar.

void Lanewise(InstrHead call, Register* dst, const Register* a, const Register* b, uint64_t scalar, const Mask& mask);

// The commonest case, a call that repeats its record, ends in a jump to its loop and so needs no frame.
template <Op op, DType dtype, uint8_t mode>
inline void Lanewise(Register* dst, const Register* a, const Register* b, uint64_t scalar, const Mask& mask,
                     Site site) {
  constexpr bool kOneLoop = (mode & Instr::kPair) == 0 && !(op == Op::kDiv && IsInteger(dtype));
  constexpr bool kScalar = (mode & Instr::kScalar) != 0;
  constexpr bool kSecond = !kScalar && Info(op).form != Form::kUnary;
  constexpr bool kOld = (mode & Instr::kMerging) != 0 || Info(op).form == Form::kTernary;
  constexpr int kPitch = Bytes(dtype);
  CoreState& core = *running;
  const ValueId second = kSecond ? b->id : kNoValue;
  const ValueId old = kOld ? dst->id : kNoValue;
  const bool written = a->id != kUnwritten && second != kUnwritten && old != kUnwritten;
  const InstrWords record({site, op, dtype, dtype, mode, kScalar ? Folded(scalar) : 0, {a->id, second, old, mask.id}});
  if (__builtin_expect(!kOneLoop || !written || !mask.IsFull(kPitch) || !record.AreAt(core.next) ||
                           !lanes::IsPlain(op, dtype, RunningMode()),
                       0)) {
    return Lanewise({site, op, dtype, dtype, mode}, dst, a, b, scalar, mask);
  }
  dst->id = PassRecord(core);
  if (kScalar) core.scalar = scalar;
  lanes::loops[static_cast<int>(op)][static_cast<int>(dtype)](
      dst->bytes, a->bytes, kSecond ? static_cast<const void*>(b->bytes) : &core.scalar, dst->bytes, kVectorBytes,
      kScalar ? lanes::kScalarB : 0);
}

void ComplexAbs(InstrHead call, Register& dst, const Register* src, const Mask& mask);
void Mull(InstrHead call, Register& low, Register& high, const Register& a, const Register& b, const Mask& mask);
void WithCarry(InstrHead call, Mask& carry, Register& dst, const Register& a, const Register& b, const Mask* carry_in,
               const Mask& mask);
void Compare(InstrHead call, Mask& dst, const Register* a, const Register* b, uint64_t scalar, const Mask& mask);
// Of `scalar`, or of a lane of `src` if that is not null.
void Duplicate(InstrHead call, Register* dst, const Register* src, uint64_t scalar, const Mask& mask);
void Arange(InstrHead call, Register* dst, uint64_t first);  // Variant 1 descends.
void MulsCast(InstrHead call, Register& dst, const Register& src, uint64_t scalar, const Mask& mask);
void WideningExpSub(InstrHead call, Register& dst, const Register& a, const Register& b, const Mask& mask);
void Reduce(InstrHead call, Register* dst, const Register* src, const Mask& mask);

template <Op op, DType dtype, uint8_t mode>
inline void Duplicate(Register* dst, const Register* src, uint64_t scalar, const Mask& mask, Site site) {
  constexpr int kPitch = Bytes(dtype);
  const InstrHead call{site, op, dtype, dtype, mode};
  if (__builtin_expect((mode & ~Instr::kScalar) != 0 || !mask.IsFull(kPitch), 0))
    return Duplicate(call, dst, src, scalar, mask);
  const uint64_t element = scalar;
  lanes::FillRegister(kPitch, dst->bytes, op == Op::kDuplicate ? static_cast<const void*>(&element) : src->data());
  dst->id = call.Record(Folded(scalar), op == Op::kDuplicate ? kNoValue : src->id, kNoValue, kNoValue, mask.id);
}

// Of one register, even of a pair.
template <DType dtype>
inline void Select(Register& dst, const Register& a, const Register& b, const Mask& mask, Site site) {
  constexpr int kPitch = Bytes(dtype);
  lanes::BlendRegister(kPitch, dst.bytes, mask.bits(), a.data(), b.data());
  dst.id = InstrHead{site, Op::kSelect, dtype, dtype, 0}.Record(0, a.id, b.id, kNoValue, mask.id);
}

// Of Cast and Truncate. Variant is the slot of the narrower type.
void Cast(InstrHead call, Register* dst, const Register* src, const Mask& mask, lanes::Rounding rounding,
          bool saturate);

template <Op op, DType to, DType from, uint8_t mode, lanes::Rounding rounding, bool saturate>
inline void Cast(Register* dst, const Register* src, const Mask& mask, Site site) {
  constexpr int kSlot = mode & Instr::kVariant;
  constexpr int kPitch = kSlot == 0 && Bits(to) > Bits(from) ? Bytes(to) : Bytes(from);
  CoreState& core = *running;
  const lanes::Conversion conversion = lanes::ConversionUnder(RunningMode(), to, from, rounding, saturate);
  const lanes::DirectLoop loop = lanes::DirectLoopOf(conversion, true);
  const InstrWords record({site, op, to, from, mode, 0, {src->id, kNoValue, kNoValue, mask.id}});
  if (__builtin_expect((mode & Instr::kPair) != 0 || src->id == kUnwritten || !mask.IsFull(kPitch) ||
                           !record.AreAt(core.next) || loop == nullptr,
                       0)) {
    return Cast({site, op, to, from, mode}, dst, src, mask, rounding, saturate);
  }
  dst->id = PassRecord(core);
  lanes::ConvertInRegister(loop, conversion, dst->bytes, src->bytes, kSlot);
}

// ---- Masks (masks.cc).

inline Mask FirstLanes(uint32_t count, uint32_t pitch) { return Mask(MaskBits::FirstLanes(count, pitch)); }
Mask MaskLogic(Op op, const Mask& a, const Mask& b, const Mask& mask, Site site);
Mask MaskHalf(Op op, bool high, const Mask& src, Site site);
void MaskShuffle(InstrHead call, Mask& dst0, Mask& dst1, const Mask& a, const Mask& b);
Mask MaskFromRegister(InstrHead call, const Register& src, uint32_t first_byte);
Mask MoveMask(InstrHead call);

// Bits, each repeated `times` times; and of each `step` bits, the first. Both factors are powers of two.
MaskBits RepeatBits(MaskBits bits, int times);
MaskBits EveryNthBit(MaskBits low, MaskBits high, int step);

// ---- Moves between lanes (permute.cc).

void Pack(InstrHead call, Register& dst, const Register* src);
void UnPack(InstrHead call, Register* dst, const Register& src);
void Interleave(InstrHead call, Register* dst0, Register* dst1, const Register* a,
                const Register* b);                                                  // Or DeInterleave.
void Squeeze(InstrHead call, Register& dst, const Register& src, const Mask& mask);  // Variant 1 feeds the next store.
void Unsqueeze(InstrHead call, Register& dst, const Mask& mask);
void Shuffle(InstrHead call, Register& dst, const Register& src, const Register& indices);
void Histogram(InstrHead call, Register& dst, const Register& src, const Mask& mask);

// ---- Loads and stores (access.cc). An access that would leave UB is reported and skipped.

template <class T>
inline T* Advanced(T* address, int64_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

inline uintptr_t UbOffset(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(running->ub);
}

constexpr uint32_t LoadAlignment(Distribution distribution, uint32_t element_bytes) {
  return distribution == Distribution::kBroadcast        ? element_bytes
         : distribution == Distribution::kElementToBlock ? 8 * element_bytes
                                                         : kBlockBytes;
}

// Spreads elements of UB over a register's lanes.
__attribute__((always_inline)) inline void Distribute(Distribution distribution, int element_bytes, int lane_bytes,
                                                      std::byte* dst, const std::byte* src) {
  const uint32_t count = kVectorBytes / lane_bytes;
  switch (distribution) {
    case Distribution::kNormal:
      return lanes::WidenRegister(element_bytes, lane_bytes, dst, src);
    case Distribution::kBroadcast:
      return lanes::FillRegister(element_bytes, dst, src);
    case Distribution::kUpsample:
      return lanes::Interleave(element_bytes, dst, src, src, count / 2);
    case Distribution::kDownsample:
      return lanes::Pick(element_bytes, 2, 0, dst, src, count);
    case Distribution::kBlock:
      return lanes::Fill(kBlockBytes, dst, src, kVectorBytes / kBlockBytes);
    case Distribution::kElementToBlock:
      for (size_t i = 0; i < 8; ++i)
        lanes::Fill(element_bytes, dst + i * kBlockBytes, src + i * element_bytes, count / 8);
  }
}

void Load(InstrHead call, Register& dst, const void* address);

template <DType dtype, DType element, uint8_t mode>
inline void Load(Register& dst, const void* address, Site site) {
  constexpr auto kDistribution = static_cast<Distribution>(mode & Instr::kVariant);
  constexpr int kElementBytes = Bytes(element);
  constexpr int kLaneBytes = Bytes(dtype);
  const InstrHead call{site, Op::kLoad, dtype, element, mode};
  const uintptr_t offset = UbOffset(address);
  if (__builtin_expect(offset >= running->ub_bytes || offset % LoadAlignment(kDistribution, kElementBytes) != 0, 0)) {
    return Load(call, dst, address);
  }
  dst.id = call.Record(static_cast<uint32_t>(offset), kNoValue, kNoValue, dst.id);
  if (kDistribution == Distribution::kNormal)
    running->read_ahead.Reading<kVectorBytes / kLaneBytes * kElementBytes>(address, offset);
  Distribute(kDistribution, kElementBytes, kLaneBytes, dst.bytes, static_cast<const std::byte*>(address));
}

void Store(InstrHead call, void* address, const Register* src, const Mask& mask);

template <DType element, DType dtype, uint8_t mode>
inline void Store(void* address, const Register* src, const Mask& mask, Site site) {
  constexpr int kElementBytes = Bytes(element);
  constexpr int kLaneBytes = Bytes(dtype);
  const InstrHead call{site, Op::kStore, element, dtype, mode};
  const uintptr_t offset = UbOffset(address);
  const bool full = mask.IsFull(kLaneBytes);
  if (__builtin_expect(call.Has(Instr::kPair) || (!full && kElementBytes != kLaneBytes) || offset % kBlockBytes != 0 ||
                           offset > running->ub_bytes - kVectorBytes,
                       0)) {
    return Store(call, address, src, mask);
  }
  call.Record(static_cast<uint32_t>(offset), src->id, kNoValue, kNoValue, mask.id);
  if (__builtin_expect(full, 1)) return lanes::NarrowRegister(kElementBytes, kLaneBytes, address, src->data());
  lanes::BlendRegister(kLaneBytes, address, mask.bits(), src->data(), address);
}

void LoadDeInterleaved(InstrHead call, Register& even, Register& odd, const void* address);
void StoreInterleaved(InstrHead call, void* address, const Register& even, const Register& odd);
void StoreFirst(InstrHead call, void* address, const Register& src);
void LoadBlocks(InstrHead call, Register& dst, const void* address, uint32_t stride_blocks, const Mask& mask);
void StoreBlocks(InstrHead call, void* address, const Register& src, uint32_t stride_blocks, const Mask& mask);
Mask LoadMask(InstrHead call, const void* address);
void StoreMask(InstrHead call, void* address, const Mask& src);

struct Indices {
  const Register& values;
  int bytes;  // Of each.
};
void LoadGathered(InstrHead call, Register* dst, const void* base, Indices indices, const Mask& mask);
void LoadGatheredBlocks(InstrHead call, Register& dst, const void* base, const Register& offsets, const Mask& mask);
void StoreScattered(InstrHead call, void* base, const Register* src, Indices indices, const Mask& mask);

void LoadUnalignedPre(InstrHead call, UnalignedState& state, const void* address);
// Then caches the block for a load at `advance_bytes` past `address`.
void LoadUnaligned(InstrHead call, Register* dst, UnalignedState& state, const void* address, uint64_t advance_bytes);
void StoreUnaligned(InstrHead call, void* address, const Register* src, UnalignedState& state, uint64_t bytes);
void StoreMaskUnaligned(InstrHead call, void* address, const Mask& src, UnalignedState& state);
void StoreSqueezed(InstrHead call, void* base, const Register& src, UnalignedState& state);
void StoreUnalignedPost(InstrHead call, void* address, UnalignedState& state);  // Or StoreSqueezedPost, from its base.

}  // namespace aicsim::isa::reg
