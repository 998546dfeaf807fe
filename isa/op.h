// The op table: one row for each thing that the vector unit can be asked to do, whichever API asks.
#pragma once

#include <cstdint>

#include "isa/dtype.h"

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

enum class Op : uint8_t {
#define AICSIM_OP(name, ...) k##name,
#include "isa/ops/all.def"
#undef AICSIM_OP
};

struct OpInfo {
  const char* name;
  Form form;
  DTypeSet dtypes;
  const char* instruction;  // The 950's mnemonic, which a chip maps to a timing class. Empty for a sequence.
  const char* manual;
};

inline constexpr OpInfo kOps[] = {
#define AICSIM_OP(name, form, dtypes, instruction, manual, ...) {#name, Form::k##form, dtypes, instruction, manual},
#include "isa/ops/all.def"
#undef AICSIM_OP
};
inline constexpr int kOpCount = sizeof(kOps) / sizeof(kOps[0]);

constexpr const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }

}  // namespace aicsim::isa
