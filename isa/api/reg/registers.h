// The contents of the 950's registers, whatever the element type. Each carries the id of the record that wrote it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/core/core_state.h"
#include "isa/numbers/mask_bits.h"

namespace aicsim::isa {

// What a register holds before it is written, and what a skipped load reads: two vectors of UB's junk.
extern const std::byte* const kJunkVectors;

struct alignas(64) Register {
  // Leaves the bytes alone: kernels declare registers inside their loops.
  Register() {}  // NOLINT(modernize-use-equals-default)

  const std::byte* data() const { return id == kUnwritten ? kJunkVectors : bytes; }

  std::byte bytes[kVectorBytes];
  ValueId id = kUnwritten;
};

class alignas(16) Mask {
 public:
  constexpr Mask() = default;
  __attribute__((always_inline)) explicit constexpr Mask(const MaskBits& bits, ValueId value = kNoValue)
      : bits_(bits),
        full_pitches_(bits.AllLanes(1) | bits.AllLanes(2) << 1 | bits.AllLanes(4) << 2 | bits.AllLanes(8) << 3),
        id(value) {}

  constexpr const MaskBits& bits() const { return bits_; }
  // Whether it is known to enable every lane of `pitch` bytes.
  constexpr bool IsFull(uint32_t pitch) const { return (full_pitches_ & pitch) != 0; }

  // In place, since a copy of words that were only just stored would stall the host.
  void KeepFirstLanes(uint32_t count, uint32_t pitch);

 private:
  MaskBits bits_ = MaskBits::All();  // Kernels that forget to write a mask have come to rely on this.
  uint32_t full_pitches_ = 0;

 public:
  ValueId id = kUnwritten;
};

// Stands in where a call takes no mask.
inline constexpr Mask kUnmasked(MaskBits::All());

// One block of UB between unaligned accesses: what a load has cached, or bytes begin..end that a store has held back.
struct UnalignedState {
  ~UnalignedState() {
    if (begin < end) ReportHeldBack();
  }
  void ReportHeldBack() const;

  std::byte block[kBlockBytes]{};
  uint32_t begin = 0;
  uint32_t end = 0;
  ValueId id = kNoValue;
  Site site;  // Of the last store.
};

struct AddressRegister {
  int64_t offset_bytes = 0;
  uint32_t step_bytes = 0;  // Of its innermost loop.
};

}  // namespace aicsim::isa
