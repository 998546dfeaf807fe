// The record of one register-API call inside a vector function.
//
// Records are hashed as bytes to find a function that has run before, so they hold nothing that depends on the data
// but scalar operands. Masks and indices computed from data go to the function's side words, which are not hashed.
#pragma once

#include <cstdint>

#include "isa/dtype.h"
#include "isa/op.h"
#include "isa/site.h"

namespace aicsim::isa {

// Names a result: 2 * (index of the producing record + 1) + which of its results. An id that does not name an
// earlier record of the same function is a register that the function never wrote.
using ValueId = uint32_t;
inline constexpr ValueId kNoValue = 0;
constexpr ValueId ResultOf(uint32_t index, uint32_t which = 0) { return 2 * (index + 1) + which; }
constexpr uint32_t ProducerOf(ValueId id) { return id / 2 - 1; }

struct Instr {
  static constexpr int kMask = 3;

  Site site;
  Op op;
  DType dtype;         // Of the result, or of the data stored.
  DType source_dtype;  // Differs from `dtype` only where the op converts.
  uint8_t mode;        // Per op: a distribution, a comparison, merging, a scalar operand.
  uint32_t operand;    // Per op: a UB address, a scalar's bits, a lane count, a loop's id or an index of side words.
  ValueId sources[4];  // Data sources in order, then at kMask the governing mask.
};
static_assert(sizeof(Instr) == 32, "no padding: records are hashed as bytes");

// `mode` of the loop markers, whose `operand` tells a function's loops apart. The low bits hold `#pragma unroll N`:
// 0 for none, kUnrollFully for a bare pragma.
struct LoopMode {
  static constexpr uint8_t kUnrollFully = 0x7F;
  static constexpr uint8_t kSoftware = 0x80;  // The loop lacks the form that the hardware loop unit needs.
};

}  // namespace aicsim::isa
