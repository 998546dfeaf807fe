// A row kernel as one program for the shapes that it was given, with its plans written out.
#pragma once

#include <string>
#include <vector>

#include "tools/fuse/row_kernel.h"

namespace aicsim::fuse {

// For each stage, the cheapest first. Throws InputError if a stage has none.
std::vector<std::vector<rows::Choice>> ChoicesFor(const RowKernel& kernel, const rows::Chip& chip);

// "4 rows of 4096, 64 cores, 3 slots".
std::string Summary(const rows::Choice& choice);

std::string WriteRowProgram(const RowKernel& kernel, const Tensors& tensors, const rows::Chip& chip,
                            const std::vector<rows::Choice>& choices);

}  // namespace aicsim::fuse
