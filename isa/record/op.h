// The op table: one row for each thing that the vector unit can be asked to do, whichever API asks.
#pragma once

#include <cstdint>

#include "isa/numbers/dtype.h"

namespace aicsim::isa {

// How lanes flow from an op's sources to its result.
enum class Form : uint8_t {
  kMarker,  // No instruction: structure of the program.
  kUnary,   // Lane i of the result depends on lane i of each source.
  kBinary,
  kTernary,
  kCompare,  // As binary, giving a mask.
  kSelect,
  kCast,
  kFill,  // No register source.
  kReduce,
  kPermute,
  kMask,  // Makes or combines masks.
  kLoad,
  kStore,
  kBarrier,
  kTensor,  // Only in the memory-based API.
};

// What else is true of an op. A row has any number of these.
enum Trait : uint8_t {
  kCostly = 1,        // For the host, so that it pays to skip lanes that a mask leaves out.
  kBounded = 2,       // The vendor gives only a bound on its floating-point results.
  kBitwise = 4,       // It sees only bits, whatever the dtype.
  kShifts = 8,        // Its second source is a count.
  kSaturates = 16,    // For integers, when the control register says so.
  kAccumulates = 32,  // In UB, it may gather its result in its second source from one repeat to the next.
  kMerges = 64,       // In registers, it has a MERGING mode.
};

// The sets of dtypes that rows name.
inline constexpr DTypeSet kInts8 = DType::kS8 | DType::kU8;
inline constexpr DTypeSet kInts16 = DType::kS16 | DType::kU16;
inline constexpr DTypeSet kInts32 = DType::kS32 | DType::kU32;
inline constexpr DTypeSet kInts64 = DType::kS64 | DType::kU64;
inline constexpr DTypeSet kWideInts = kInts16 | kInts32 | kInts64;
inline constexpr DTypeSet kInts = kInts8 | kWideInts;
inline constexpr DTypeSet kSignedInts = DType::kS8 | DType::kS16 | DType::kS32 | DType::kS64;
inline constexpr DTypeSet kHalfAndFloat = DType::kF16 | DType::kF32;
inline constexpr DTypeSet kReals = kHalfAndFloat | DType::kBF16;
inline constexpr DTypeSet kComplexes = DType::kC32 | DType::kC64;
inline constexpr DTypeSet kTinyFloats =
    DType::kF4E2M1 | DType::kF4E1M2 | DType::kF8E4M3 | DType::kF8E5M2 | DType::kF8E8M0 | DType::kHiF8;
inline constexpr DTypeSet kAnyBits = kInts | kReals | kComplexes | kTinyFloats | DType::kBool | DType::kS4;

enum class Op : uint8_t {
#define AICSIM_OP(name, ...) k##name,
#include "isa/ops/all.def"
#undef AICSIM_OP
};

struct OpInfo {
  const char* name;
  Form form;
  uint8_t traits;
  DTypeSet dtypes;
  const char* instruction;  // The 950's mnemonic, which a chip maps to a timing class. Empty for a sequence.
  const char* manual;
};

inline constexpr OpInfo kOps[] = {
#define AICSIM_OP(name, form, traits, dtypes, instruction, manual, ...) \
  {#name, Form::k##form, traits, dtypes, instruction, manual},
#include "isa/ops/all.def"
#undef AICSIM_OP
};
inline constexpr int kOpCount = sizeof(kOps) / sizeof(kOps[0]);

constexpr const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }
constexpr bool Is(Op op, Trait trait) { return (Info(op).traits & trait) != 0; }

}  // namespace aicsim::isa
