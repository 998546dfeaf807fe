// The benchmark's tables, after that of the main path.
#pragma once

#include "tools/bench/table.h"

namespace aicsim::bench {

// Each op family and dtype in each API, against its own SIMD loop; then many launches and barriers.
void TimeFamilies(const Request& request);

}  // namespace aicsim::bench
