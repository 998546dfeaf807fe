// The documented rules of the Matmul class. Users' files do not include this.
#pragma once

#include "isa/api/matmul/job.h"

namespace aicsim::isa::cube {

// The bytes that a base block takes in L0A or L0B, and in L0C.
int64_t OperandBytes(const Recipe& recipe, const AscendC::tiling::TCubeTiling& tiling, int side);
int64_t SumBytes(const AscendC::tiling::TCubeTiling& tiling);

// Each reports what breaks a rule, and ends the kernel if the product cannot be made.
void CheckTiling(Call call, const Recipe& recipe, const AscendC::tiling::TCubeTiling& tiling);
void CheckProblem(Call call, const Recipe& recipe, const Problem& problem);

}  // namespace aicsim::isa::cube
