// What the vendor's compiler does to a vector function, as passes over a program whose registers are still variables.
// `variables` is the highest number in use.
#pragma once

#include <cstdint>

#include "sim/vector/program.h"

namespace aicsim::sim::vector {

// A loop that always makes one trip is taken to have a constant count, and disappears.
void DissolveSingleTrips(Program& program);

// Drops loads and computations that no store depends on.
void RemoveDeadCode(Program& program, uint32_t variables);

// Moves up to `limit` invariant computations out of each loop, and keeps one copy of each constant.
void Hoist(Program& program, uint32_t variables, int limit);

// Carries out `#pragma unroll` on innermost loops, interleaving up to `width` copies instruction by instruction.
void Unroll(Program& program, uint32_t& variables, int width);

// How many more vector and mask registers the program needs at once than the chip can name.
int ExcessPressure(const UnitSpec& spec, const Program& program, uint32_t variables);

// Turns variables into register names, and returns how many it had to keep in UB.
int AllocateRegisters(const UnitSpec& spec, Program& program, uint32_t variables);

}  // namespace aicsim::sim::vector
