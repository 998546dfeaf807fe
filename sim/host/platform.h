// The simulated chip as tiling code sees it.
#pragma once

#include "sim/chip/chip.h"
#include "sim/host/include/platform/platform_info.h"

namespace aicsim::host {

// That of the program's device, unless SetPlatform came first.
fe::PlatFormInfos& ThePlatform();
void SetPlatform(const sim::Chip& chip, int cores);

}  // namespace aicsim::host
