// A simulated chip as a planner sees it.
#pragma once

#include "sim/launch/device.h"
#include "tiling/problem.h"

namespace aicsim::tools {

tiling::Machine MachineOf(const sim::Device& device);

}  // namespace aicsim::tools
