// C++ leaves open which operand of an expression is evaluated first, so the order of an expansion's records depends on
// the compiler that built aicsim. Whatever times an expansion puts them in one order first.
#pragma once

#include <vector>

#include "isa/record/instr.h"

namespace aicsim::isa::library {

// Stores, loop markers and masks of lanes stay where they are. Between two, each result is computed just before its
// first use, and a record's sources in the order of their slots. Side words no longer follow the records.
void PutInCanonicalOrder(std::vector<Instr>& records);

}  // namespace aicsim::isa::library
