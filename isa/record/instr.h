// The record of one register-API call inside a vector function.
//
// Records are hashed as bytes to find a function that has run before, so they hold nothing that depends on the data
// but scalar operands. Masks and indices computed from data go to the function's side words, which are not hashed.
// isa/ops/register.def says what each op keeps in its fields, and isa/core/decode.h reads them.
#pragma once

#include <cstdint>

#include "isa/numbers/dtype.h"
#include "isa/record/op.h"
#include "isa/record/site.h"

namespace aicsim::isa {

// Names a result: 2 * (index of the producing record + 1) + which of its results. An id that does not name an
// earlier record of the same function is a register that the function never wrote.
using ValueId = uint32_t;
inline constexpr ValueId kNoValue = 0;
inline constexpr ValueId kUnwritten = 1;  // A register that nothing at all has written.
constexpr ValueId ResultOf(uint32_t index, uint32_t which = 0) { return 2 * (index + 1) + which; }
constexpr uint32_t ProducerOf(ValueId id) { return id / 2 - 1; }

struct Instr {
  static constexpr int kOld = 2;  // The slot of the destination's old value, where an op accumulates or merges.
  static constexpr int kMask = 3;

  // Bits of `mode`, for every op but the loop markers.
  static constexpr uint8_t kVariant = 0x0F;  // Per op: a Distribution, a CMPMODE, a layout, a half.
  static constexpr uint8_t kPair = 0x10;     // Operands of two registers: 64-bit or complex, under RegTraitNumTwo.
  static constexpr uint8_t kScalar = 0x20;   // `operand` is the last source. A 64-bit one has its halves XORed.
  static constexpr uint8_t kMerging = 0x40;  // Lanes that the mask leaves out come from source kOld, and are not zero.
  // Loads and stores have these instead of the last two.
  static constexpr uint8_t kPostUpdate = 0x20;  // The access advances its pointer.
  static constexpr uint8_t kSkipped = 0x80;     // It was reported as out of bounds and touched nothing.

  // The `operand` of a load or store is a UB address, and above these bits a byte count or a block stride.
  static constexpr int kAddressBits = 19;

  Site site;
  Op op;
  DType dtype;         // Of the result, or of the data stored. Of a mask, the lanes that it was made for.
  DType source_dtype;  // Differs from `dtype` only where the op converts, packs or unpacks.
  uint8_t mode;
  uint32_t operand;    // Per op: a UB address, a scalar's bits, a lane count or a loop's id.
  ValueId sources[4];  // Data sources in order, then at kMask the governing mask. Unused slots hold kNoValue.
};
static_assert(sizeof(Instr) == 32, "no padding: records are hashed as bytes");

// In side words, a lane that touches no memory.
inline constexpr uint32_t kNoAddress = ~uint32_t{0};

// The variant of Load, LoadMask and StoreMask: how elements in UB spread over the lanes.
enum class Distribution : uint8_t {
  kNormal,          // One element a lane. Where the lanes are wider, the rest of each is zero.
  kBroadcast,       // One element to every lane.
  kUpsample,        // Each element twice.
  kDownsample,      // Every second element.
  kBlock,           // One 32-byte block to every block.
  kElementToBlock,  // Each of eight elements to a whole block.
};

// LocalMemBar's `operand`: a set of these that must finish, and above kHeldShift a set that waits for them.
struct AccessKinds {
  static constexpr uint32_t kVectorStore = 1;
  static constexpr uint32_t kVectorLoad = 2;
  static constexpr uint32_t kScalarStore = 4;
  static constexpr uint32_t kScalarLoad = 8;
  static constexpr int kHeldShift = 4;
};

// `mode` of the loop markers, whose `operand` tells a function's loops apart. The low bits hold `#pragma unroll N`:
// 0 for none, kUnrollFully for a bare pragma.
struct LoopMode {
  static constexpr uint8_t kUnrollFully = 0x7F;
  static constexpr uint8_t kSoftware = 0x80;  // The loop lacks the form that the hardware loop unit needs.
};

}  // namespace aicsim::isa
