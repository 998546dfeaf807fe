// Which conversions the 950 has, and the roundings that each takes.
#pragma once

#include <cstdint>

#include "isa/numbers/dtype.h"
#include "isa/record/op.h"

namespace aicsim::isa::lanes {

// In the order of the vendor's RoundMode. kNone rounds as kRint does.
enum class Rounding : uint8_t { kNone, kRint, kFloor, kCeil, kRound, kTrunc, kOdd, kHybrid };

constexpr DType PartOf(DType complex) {
  return complex == DType::kC32 ? DType::kF16 : complex == DType::kC64 ? DType::kF32 : DType::kF64;
}

constexpr DTypeSet TargetsOf(DType from) {
  switch (from) {
    case DType::kS4:
      return DType::kS16 | DType::kF16 | DType::kBF16;
    case DType::kS8:
      return DType::kS16 | DType::kS32 | DType::kF16;
    case DType::kU8:
      return DType::kU16 | DType::kU32 | DType::kF16;
    case DType::kS16:
      return DType::kS4 | DType::kU8 | kInts32 | kHalfAndFloat;
    case DType::kU16:
      return DType::kU8 | DType::kU32;
    case DType::kS32:
      return DType::kU8 | kInts16 | DType::kS64 | kHalfAndFloat;
    case DType::kU32:
      return DType::kU8 | kInts16;
    case DType::kS64:
      return DType::kS32 | DType::kF32 | DType::kF64;
    case DType::kF4E2M1:
    case DType::kF4E1M2:
    case DType::kF8E8M0:
      return DType::kBF16;
    case DType::kF8E4M3:
    case DType::kF8E5M2:
      return DType::kF32;
    case DType::kHiF8:
      return kHalfAndFloat;
    case DType::kF16:
      return DType::kS4 | kInts8 | DType::kS16 | DType::kS32 | DType::kHiF8 | DType::kBF16 | DType::kF32;
    case DType::kBF16:
      return DType::kS32 | DType::kF4E2M1 | DType::kF4E1M2 | DType::kF8E8M0 | kHalfAndFloat;
    case DType::kF32:
      return DType::kS16 | DType::kS32 | DType::kS64 | DType::kF8E4M3 | DType::kF8E5M2 | DType::kHiF8 | kReals;
    case DType::kF64:
      return DType::kS32 | DType::kS64 | DType::kBF16 | DType::kF32;
    case DType::kC32:
      return DType::kC64;
    case DType::kC64:
      return kComplexes;
    default:
      return {};
  }
}

constexpr bool Converts(DType to, DType from) { return TargetsOf(from).Has(to); }

// Where no bits can be lost, any rounding will do.
constexpr bool Rounds(DType to, DType from, Rounding rounding) {
  if (IsComplex(to) && IsComplex(from)) return Rounds(PartOf(to), PartOf(from), rounding);
  const bool exact = IsFloat(from) ? IsFloat(to) && (Bits(to) > Bits(from) || to == DType::kF8E8M0)
                                   : !IsFloat(to) || Bits(to) > Bits(from);
  if (exact || rounding == Rounding::kNone) return true;
  if (to == DType::kHiF8) return rounding == Rounding::kRound || rounding == Rounding::kHybrid;
  if (to == DType::kF8E4M3 || to == DType::kF8E5M2) return rounding == Rounding::kRint;
  return rounding == Rounding::kOdd ? to == DType::kF16 && from == DType::kF32 : rounding != Rounding::kHybrid;
}

}  // namespace aicsim::isa::lanes
