// What each chip offers: the dtypes of each vector call, and the rounding modes of each cast.
#pragma once

#include <cstdint>

#include "isa/record/casts.h"
#include "isa/record/op.h"

namespace aicsim::isa {

// Tells apart the calls that share an op.
enum class Variant : uint8_t { kPlain, kScalar, kRounded, kToRegister, kWhole, kPlanes };
// What follows a call's name in a message.
inline constexpr const char* kVariantNames[] = {
    "", " with a scalar", " with roundEn", " into its register", " of a whole tensor", " between NCHW and NHWC"};

inline constexpr DTypeSet kBasic = DType::kS16 | DType::kS32 | kHalfAndFloat;
inline constexpr DTypeSet kWords = kInts16 | kInts32 | kReals;
inline constexpr DTypeSet kNumbers = kInts | kReals | kComplexes;
inline constexpr DTypeSet kFactors = kNumbers.Without(kInts8);
inline constexpr DTypeSet kOddWidths = kAnyBits.Without(kWords) | DType::kF64;

struct Offer {
  const char* name;
  Op op;
  Variant variant;
  DTypeSet on_910b;
  DTypeSet on_950;
  DTypeSet count_only_on_950;
  DTypeSet in_registers;
};

inline constexpr Offer kOffers[] = {
#define AICSIM_CALL(name, op, variant, front, register_front, ...) {#name, Op::k##op, Variant::k##variant, __VA_ARGS__},
#include "isa/ops/calls.def"
#undef AICSIM_CALL
};

constexpr DTypeSet DTypesInRegisters(Op op, Variant variant = Variant::kPlain) {
  for (const Offer& offer : kOffers) {
    if (offer.op == op && offer.variant == variant && !offer.in_registers.empty()) return offer.in_registers;
  }
  return Info(op).dtypes;  // A precision mode, or an op that only registers have.
}

// A bit for each lanes::Rounding.
enum Roundings : uint8_t {
  kNoCast = 0,
  kOnlyNone = 0b1,
  kOnlyRint = 0b10,
  kOnlyTrunc = 0b100000,
  kFiveModes = 0b111110,
  kFiveOrNone = 0b111111,
  kFiveOrOdd = 0b1111110,
  kFiveOddOrNone = 0b1111111,
  kRoundOrHybrid = 0b10010000,
  kAnyMode = 0b11111111,  // The mode has no effect.
};
constexpr bool Has(Roundings roundings, lanes::Rounding one) { return (roundings >> static_cast<int>(one) & 1) != 0; }

struct CastOffer {
  DType from;
  DTypeSet to;
  Roundings on_910b = kNoCast;
  Roundings on_950 = kNoCast;
  Roundings in_registers = kNoCast;
};

// The 950's page leaves CAST_NONE out of some rows where the 910B has it. Kernels for both chips rely on it there, and
// the page on rounding says that it stands for CAST_RINT, so those rows keep it.
inline constexpr CastOffer kCastOffers[] = {
    {DType::kS4, DType::kF16, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kS4, DType::kS16 | DType::kBF16, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS8, DType::kF16, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kS8, DType::kS16 | DType::kS32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kU8, DType::kF16, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kU8, DType::kU16 | DType::kU32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS16, DType::kS4 | DType::kU8 | kInts32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS16, DType::kF16, kFiveOrNone, kFiveOrNone, kFiveModes},
    {DType::kS16, DType::kF32, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kU16, DType::kU8 | DType::kU32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS32, DType::kU8 | DType::kU16, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS32, DType::kS16 | DType::kS64, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kS32, DType::kF16, kAnyMode, kAnyMode, kNoCast},
    {DType::kS32, DType::kF32, kFiveOrNone, kFiveOrNone, kFiveModes},
    {DType::kU32, DType::kU8 | kInts16, kNoCast, kOnlyNone, kAnyMode},
    {DType::kS64, DType::kS32, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kS64, DType::kF32, kFiveModes, kFiveModes, kFiveModes},
    {DType::kS64, DType::kF64, kNoCast, kFiveModes, kNoCast},
    {DType::kF4E2M1, DType::kBF16, kNoCast, kOnlyNone, kAnyMode},
    {DType::kF4E1M2, DType::kBF16, kNoCast, kOnlyNone, kAnyMode},
    {DType::kF8E4M3, DType::kF32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kF8E5M2, DType::kF32, kNoCast, kOnlyNone, kAnyMode},
    {DType::kF8E8M0, DType::kBF16, kNoCast, kNoCast, kAnyMode},
    {DType::kHiF8, kHalfAndFloat, kNoCast, kOnlyNone, kAnyMode},
    {DType::kF16, DType::kS4 | kInts8, kFiveOrNone, kFiveOrNone, kFiveModes},
    {DType::kF16, DType::kS16 | DType::kS32, kFiveModes, kFiveModes, kFiveModes},
    {DType::kF16, DType::kHiF8, kNoCast, kRoundOrHybrid, kRoundOrHybrid},
    {DType::kF16, DType::kBF16, kNoCast, kFiveModes, kFiveModes},
    {DType::kF16, DType::kF32, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kBF16, DType::kS32, kFiveModes, kFiveModes, kFiveModes},
    {DType::kBF16, DType::kF4E2M1 | DType::kF4E1M2 | DType::kF16, kNoCast, kFiveModes, kFiveModes},
    {DType::kBF16, DType::kF8E8M0, kNoCast, kNoCast, kAnyMode},
    {DType::kBF16, DType::kF32, kOnlyNone, kOnlyNone, kAnyMode},
    {DType::kF32, DType::kS16 | DType::kS32 | DType::kS64 | DType::kBF16, kFiveModes, kFiveModes, kFiveModes},
    {DType::kF32, DType::kF8E4M3 | DType::kF8E5M2, kNoCast, kOnlyRint, kOnlyRint},
    {DType::kF32, DType::kHiF8, kNoCast, kRoundOrHybrid, kRoundOrHybrid},
    {DType::kF32, DType::kF16, kFiveOddOrNone, kFiveOddOrNone, kFiveOrOdd},
    {DType::kF32, DType::kF32, kFiveModes, kFiveModes, kNoCast},
    {DType::kF64, DType::kS32 | DType::kS64, kNoCast, kOnlyTrunc, kNoCast},
    {DType::kF64, DType::kBF16 | DType::kF32, kNoCast, kFiveModes, kNoCast},
    {DType::kC32, DType::kC64, kNoCast, kOnlyNone, kNoCast},
    {DType::kC64, DType::kC32, kNoCast, kFiveOddOrNone, kNoCast},
    {DType::kC64, DType::kC64, kNoCast, kFiveModes, kNoCast},
};

constexpr CastOffer CastOfferOf(DType to, DType from) {
  for (const CastOffer& offer : kCastOffers) {
    if (offer.from == from && offer.to.Has(to)) return offer;
  }
  return {from, to};
}

}  // namespace aicsim::isa
