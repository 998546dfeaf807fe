// The calls of the vendor's CPU mode, so that a kernel test written for it runs on the simulator.
#pragma once

#include <cstddef>

#include "kernel_operator.h"
#include "sim/host/launch.h"
#include "sim/host/operator_macros.h"

#undef __CCE_KT_TEST__  // Some kernels drop their barriers under it, and a test may go on to include one.

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE };

namespace AscendC {

void* GmAlloc(size_t bytes);
void GmFree(void* address);
// Blocks run on vector cores in any mode.
inline void SetKernelMode(KernelMode) {}

}  // namespace AscendC

namespace aicsim::sim {
inline uint64_t& tiling_key = TILING_KEY_VAR;  // A test may go on to define that name as a macro.
}

#define ICPU_SET_TILING_KEY(key) (::aicsim::sim::tiling_key = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) \
  ::aicsim::sim::KernelLaunch(           \
      {#kernel, __NPU_ARCH__, ::aicsim::sim::AutoSync::kUnset, true}, [&] { kernel(__VA_ARGS__); }, blocks)()
