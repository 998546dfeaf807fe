// Writes an elementwise kernel for the broadcast schedules as one Ascend C program: its bodies, the kernel function,
// its tiling and a main().
#pragma once

#include <string>

#include "tiling/problem.h"
#include "tools/fuse/passes.h"

namespace aicsim::fuse {

// The program takes a raw file for each of the kernel's tensors. With `vendor_tiling` it plans as the vendor does.
// Throws InputError if no tile fits UB.
std::string WriteProgram(const Graph& graph, const Kernel& kernel, const Tensors& tensors,
                         const tiling::Machine& machine, bool vendor_tiling);

}  // namespace aicsim::fuse
