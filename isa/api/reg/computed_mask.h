// Makes the masks whose bits depend on the data. Users' files do not include this.
#pragma once

#include <cstring>

#include "isa/api/reg/registers.h"
#include "isa/core/core.h"

namespace aicsim::isa::reg {

// Keeps the bits in the side words of the record `id`. They are stored two words at a time, as kernels copy a mask: a
// load that spans several recent stores would stall the host.
[[gnu::always_inline]] inline Mask KeepMask(const MaskBits& bits, ValueId id) {
  using Pair __attribute__((vector_size(16))) = uint64_t;
  const Pair pairs[] = {{bits.words[0], bits.words[1]}, {bits.words[2], bits.words[3]}};
  Mask mask(bits, id);
  uint32_t* const side = Core::Running().AddSideWords(sizeof(bits) / sizeof(uint32_t));
  for (void* to : {static_cast<void*>(side), static_cast<void*>(&mask)}) {
    std::memcpy(to, &pairs[0], sizeof(Pair));
    std::memcpy(static_cast<std::byte*>(to) + sizeof(Pair), &pairs[1], sizeof(Pair));
  }
  return mask;
}

}  // namespace aicsim::isa::reg
