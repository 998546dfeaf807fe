// Which cores a kernel runs on. Users' files include this, so it is light and C++17.
//
// A launch is only a closure that calls a kernel, and the type may depend on template arguments or the tiling key. So
// the runtime calls the closure once beforehand, and the kernel answers from its first lines and goes no further.
#pragma once

#include <cstdint>

#include "isa/record/units.h"

enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
  KERNEL_TYPE_MAX,
};

namespace aicsim::isa {

class GlobalMemory;

constexpr Group GroupOf(KernelMetaType type) {
  const bool is_alone = type == KERNEL_TYPE_AIC_ONLY || type == KERNEL_TYPE_MIX_AIC_1_0;
  return is_alone                          ? Group{1, 0}
         : type == KERNEL_TYPE_MIX_AIC_1_1 ? Group{1, 1}
         : type == KERNEL_TYPE_MIX_AIC_1_2 ? Group{1, 2}
                                           : Group{};
}

inline constexpr int kStatesType = kEveryCore + 1;  // With the bits of the kinds of core.

// Says, before main, that the program has code for cube cores. Always true.
bool NoteCubeCode();

extern "C" {
// The rewriter begins a kernel that states its type with this.
void aicsim_state_group(int cubes, int vectors);
// The pass begins every kernel of a mixed source with this, which says whether to go on in the cube core's copy of it.
// `calls` has the bit of each kind of core whose calls the kernel makes. It is negative for other functions.
bool aicsim_is_cube_core(int calls);
}

inline void StateGroup(Group group) { aicsim_state_group(group.cubes, group.vectors); }

// Throws InputError for a group that no chip has.
Group FindGroup(void (*run)(const void*), const void* closure, const GlobalMemory& memory, int arch);

}  // namespace aicsim::isa
