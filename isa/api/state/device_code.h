// What device code calls once tools/driver/pass has compiled it. The pass names these functions, so they have C names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/record/site.h"

namespace aicsim::isa {

enum RawFlags : uint32_t {
  kRawRead = 1,
  kRawWrite = 2,
  kRawFromNumber = 4,  // The kernel cast a number to the pointer, so a small address is an offset in UB.
};

extern "C" {

// Checks and records an access through a pointer, which was reached from `base`. Gives the address to use, which is a
// harmless one if the access is out of bounds.
void* aicsim_access(void* at, const void* base, uint64_t bytes, uint32_t flags, Site site);

// A __global__ function has begun. From here on the block may reach no host memory, as a C++ closure may.
void aicsim_enter_kernel();

// The running block's copy of a variable.
void* aicsim_block_local(void* variable, uint64_t bytes);
void* aicsim_ub_array(const void* variable, uint64_t bytes, Site site);
// Called before main.
void aicsim_gm_variable(void* variable, uint64_t bytes, const char* name);

// Warns that an integer is about to be divided by zero.
void aicsim_zero_divisor(Site site);
// Warns that device code calls a function of the host's libraries.
void aicsim_host_call(const char* name, Site site);
}

// A variable that device code uses, and that a launch must therefore map as GM.
struct GmVariable {
  void* host;
  uint64_t bytes;
  std::string name;
};
const std::vector<GmVariable>& GmVariables();

}  // namespace aicsim::isa
