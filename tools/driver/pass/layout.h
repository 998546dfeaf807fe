// What compiled device code must know of the runtime's types. It is apart, so that a change to those rebuilds little.
#pragma once

#include <cstdint>

namespace aicsim::pass {

// Offsets in isa::CoreState.
struct CoreLayout {
  uint64_t stack_low;
  uint64_t stack_bytes;
  uint64_t scalar_work;
};
extern const CoreLayout kCoreLayout;

// The bits that an isa::Site adds to the address of its file's name.
uint64_t SiteBits(unsigned line);

}  // namespace aicsim::pass
