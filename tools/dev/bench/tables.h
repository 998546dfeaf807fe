// The benchmark's tables, after that of the main path.
#pragma once

#include "tools/dev/bench/table.h"

namespace aicsim::bench {

// Ten layers of neural networks, each against its own SIMD loop and against itself without checks.
void TimeLayers(const Request& request);
// Each op family and dtype in each API, against its own SIMD loop; then many launches and barriers.
void TimeFamilies(const Request& request);
// SIMT kernels, each against a plain loop.
void TimeThreads(const Request& request);
// Matmuls on the cube cores, against OpenBLAS.
void TimeCube(const Request& request);
// The program's commands and reports, each against the plainest command that does the same simulation.
void TimeCommands(const Request& request);
// Ten times the work in one run, against ten runs.
void TimeScaling(const Request& request);

}  // namespace aicsim::bench
