// Reads records (isa/record/instr.h) for the observers of a vector function: what a record gives, and which bytes it
// touches.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/core/core_state.h"
#include "isa/numbers/mask_bits.h"
#include "isa/record/instr.h"

namespace aicsim::isa {

constexpr Form FormOf(const Instr& instr) { return Info(instr.op).form; }
constexpr bool IsLoad(const Instr& instr) { return FormOf(instr) == Form::kLoad; }
constexpr bool IsStore(const Instr& instr) { return FormOf(instr) == Form::kStore; }
constexpr bool IsAccess(const Instr& instr) { return IsLoad(instr) || IsStore(instr); }

constexpr int VariantOf(const Instr& instr) { return instr.mode & Instr::kVariant; }
constexpr Distribution DistributionOf(const Instr& instr) { return static_cast<Distribution>(VariantOf(instr)); }
constexpr bool IsPair(const Instr& instr) { return FormOf(instr) != Form::kMarker && (instr.mode & Instr::kPair) != 0; }
constexpr bool IsMerging(const Instr& instr) { return (instr.mode & Instr::kMerging) != 0; }
constexpr bool HasScalar(const Instr& instr) {
  return (instr.mode & Instr::kScalar) != 0 && !IsAccess(instr) && FormOf(instr) != Form::kMarker;
}
constexpr bool PostUpdates(const Instr& instr) { return IsAccess(instr) && (instr.mode & Instr::kPostUpdate) != 0; }

// The value that a record reads through a slot. A load reads nothing at kOld: that only names what it overwrites.
constexpr ValueId SourceOf(const Instr& instr, int slot) {
  return slot == Instr::kOld && IsLoad(instr) ? kNoValue : instr.sources[slot];
}

// Results.

enum class RegisterFile : uint8_t { kNone, kVector, kMask, kUnaligned };

// Where result 0 or 1 of a record lives, if it has one.
constexpr RegisterFile FileOfResult(const Instr& instr, int which) {
  using enum RegisterFile;
  const auto results = [which](RegisterFile first, RegisterFile second = kNone) { return which == 0 ? first : second; };
  switch (instr.op) {
    case Op::kInterleave:
    case Op::kDeInterleave:
    case Op::kLoadDeInterleaved:
    case Op::kMull:
      return kVector;
    case Op::kAddCarryOut:
    case Op::kSubCarryOut:
    case Op::kAddCarryIn:
    case Op::kSubCarryIn:
      return results(kVector, kMask);
    case Op::kMaskInterleave:
    case Op::kMaskDeInterleave:
      return kMask;
    case Op::kLoadMask:
      return results(kMask);
    case Op::kLoadUnaligned:
      return results(kVector, kUnaligned);
    case Op::kLoadUnalignedPre:
    case Op::kStoreUnaligned:
    case Op::kStoreMaskUnaligned:
    case Op::kStoreSqueezed:
      return results(kUnaligned);
    default:
      break;
  }
  switch (FormOf(instr)) {
    case Form::kMarker:
    case Form::kStore:
    case Form::kBarrier:
      return kNone;
    case Form::kMask:
    case Form::kCompare:
      return results(kMask);
    default:
      return results(kVector, IsPair(instr) && (Bytes(instr.dtype) == 8 || IsComplex(instr.dtype)) ? kVector : kNone);
  }
}

// Masks.

constexpr bool IsStaticMask(const Instr& instr) { return instr.op == Op::kCreateMask || instr.op == Op::kUpdateMask; }
constexpr MaskBits StaticMask(const Instr& instr) {
  return MaskBits::FirstLanes(instr.operand, Bytes(instr.dtype), VariantOf(instr));
}

// Lane i of a record's sources obeys bit i * MaskPitch of its mask. A pair's lane is the same lane of both registers.
constexpr int MaskPitch(const Instr& instr) {
  if (instr.op == Op::kLoadGatheredBlocks) return 4;
  if (IsAccess(instr)) return std::max(Bytes(instr.dtype), Bytes(instr.source_dtype));
  return IsPair(instr) ? std::max(Bytes(instr.dtype), Bytes(instr.source_dtype)) / 2 : Bytes(instr.source_dtype);
}

// Side words lie in the order of their records, so a record's start where those of the records before it end. The bits
// of mask result `which` are the kMaskWords from which * kMaskWords, or from 0 if it is the only mask.
inline constexpr uint32_t kMaskWords = sizeof(MaskBits) / sizeof(uint32_t);
constexpr uint32_t SideWordCount(const Instr& instr) {
  switch (instr.op) {
    case Op::kLoadGathered:
    case Op::kStoreScattered:
      return kVectorBytes / MaskPitch(instr);
    case Op::kLoadGatheredBlocks:
      return kVectorBytes / kBlockBytes;
    case Op::kShuffle:
      return kVectorBytes / sizeof(uint32_t);
    case Op::kStoreSqueezed:
      return 2;
    case Op::kDiv:
      return IsInteger(instr.dtype) ? kMaskWords : 0;
    default:
      if (IsStaticMask(instr)) return 0;
      return kMaskWords *
             ((FileOfResult(instr, 0) == RegisterFile::kMask) + (FileOfResult(instr, 1) == RegisterFile::kMask));
  }
}

// Loads and stores.

constexpr uint32_t AddressOf(const Instr& instr) { return instr.operand & ((1U << Instr::kAddressBits) - 1); }
// The block stride of LoadBlocks and StoreBlocks; the byte count of StoreUnaligned and StoreMaskUnaligned.
constexpr uint32_t ExtentOf(const Instr& instr) { return instr.operand >> Instr::kAddressBits; }

// The access's addresses are in its side words, and not at AddressOf.
constexpr bool IsIndexed(const Instr& instr) {
  return instr.op == Op::kLoadGathered || instr.op == Op::kLoadGatheredBlocks || instr.op == Op::kStoreScattered ||
         instr.op == Op::kStoreSqueezed;
}

// How far past AddressOf an access that is not indexed reaches when every lane is enabled.
constexpr uint32_t SpanBytes(const Instr& instr) {
  const uint32_t element = Bytes(IsLoad(instr) ? instr.source_dtype : instr.dtype);
  const uint32_t whole = instr.op == Op::kLoadMask || instr.op == Op::kStoreMask
                             ? sizeof(MaskBits)
                             : kVectorBytes / MaskPitch(instr) * element;
  if ((instr.mode & Instr::kSkipped) != 0) return 0;
  switch (instr.op) {
    case Op::kLoad:
    case Op::kLoadMask:
      return std::array{whole, element, whole / 2, 2 * whole, kBlockBytes, 8 * element}[VariantOf(instr)];
    case Op::kStore:
    case Op::kLoadUnaligned:
      return whole;
    case Op::kStoreMask:
      return DistributionOf(instr) == Distribution::kDownsample ? whole / 2 : whole;
    case Op::kStoreFirst:
      return element;
    case Op::kLoadDeInterleaved:
    case Op::kStoreInterleaved:
      return 2 * kVectorBytes;
    case Op::kLoadBlocks:
    case Op::kStoreBlocks:
      return (7 * ExtentOf(instr) + 1) * kBlockBytes;
    case Op::kStoreUnaligned:
    case Op::kStoreMaskUnaligned:
      return ExtentOf(instr);
    default:
      return 0;
  }
}

// The UB address of byte `byte` of the vector that an access moves (its second, if `which` is 1), or kNoAddress if that
// byte does not move. `mask` is the record's mask, or all ones if it has none; `side` points at its side words. This is
// the definition, a byte at a time. Masks move as whole bytes: SpanBytes covers them.
constexpr uint32_t AddressOfByte(const Instr& instr, const MaskBits& mask, const uint32_t* side, int which,
                                 uint32_t byte) {
  const uint32_t pitch = MaskPitch(instr);
  const uint32_t element = Bytes(IsLoad(instr) ? instr.source_dtype : instr.dtype);
  const uint32_t lane = byte / pitch;
  const uint32_t within = byte % pitch;
  const uint32_t block = byte / kBlockBytes;
  const uint32_t base = AddressOf(instr);
  const uint32_t strided = base + block * ExtentOf(instr) * kBlockBytes + byte % kBlockBytes;
  const auto at = [&](uint32_t index) { return within < element ? base + index * element + within : kNoAddress; };
  if ((instr.mode & Instr::kSkipped) != 0) return kNoAddress;
  switch (instr.op) {
    case Op::kLoad:
      return at(std::array{lane, 0U, lane / 2, 2 * lane, lane % (kBlockBytes / pitch), block}[VariantOf(instr)]);
    case Op::kLoadUnaligned:
      return at(lane);
    case Op::kStore:
      return mask.Has(lane * pitch) ? at(lane) : kNoAddress;
    case Op::kStoreFirst:
      return lane == 0 ? at(0) : kNoAddress;
    case Op::kLoadDeInterleaved:
    case Op::kStoreInterleaved:
      return at(2 * lane + which);
    case Op::kLoadBlocks:
      return mask.AnyInBlock(block, pitch) ? strided : kNoAddress;
    case Op::kStoreBlocks:
      return mask.Has(lane * pitch) ? strided : kNoAddress;
    case Op::kStoreUnaligned:
      return byte < ExtentOf(instr) ? base + byte : kNoAddress;
    case Op::kStoreSqueezed:
      return byte < side[1] ? side[0] + byte : kNoAddress;
    case Op::kLoadGathered:
    case Op::kStoreScattered:
      return side[lane] != kNoAddress && within < element ? side[lane] + within : kNoAddress;
    case Op::kLoadGatheredBlocks:
      return side[block] != kNoAddress ? side[block] + byte % kBlockBytes : kNoAddress;
    default:
      return kNoAddress;
  }
}

}  // namespace aicsim::isa
