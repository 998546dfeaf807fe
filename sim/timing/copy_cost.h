// Turns a copy into steps: how long the core's own engine needs for it, and which bytes of GM it touches.
#pragma once

#include <vector>

#include "isa/command.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

void AppendCopy(const isa::Copy& copy, const Parameters& parameters, std::vector<Step>& steps);

}  // namespace aicsim::sim::timing
