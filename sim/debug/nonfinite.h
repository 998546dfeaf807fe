// Finds where a call makes a NaN or an infinity from finite operands. Junk is a NaN, so what comes of it does not
// count.
#pragma once

#include <optional>

#include "isa/core/inspector.h"
#include "isa/record/fault.h"

namespace aicsim::sim {

std::optional<isa::Fault> FindNonfinite(const isa::InspectedCall& call, int64_t block);

// An element's value; 0 for a dtype that is neither an integer nor a float of 16 or 32 bits.
double ValueAt(const isa::InspectedCall::Operand& operand, size_t index);

}  // namespace aicsim::sim
