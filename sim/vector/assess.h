// Runs a program through the pipeline model and explains the result.
#pragma once

#include <memory>

#include "sim/vector/cost.h"
#include "sim/vector/program.h"

namespace aicsim::sim::vector {

struct Function {
  std::shared_ptr<const UnitSpec> spec;
  Program program;
};

VectorCost Assess(Function function, int spills = 0);

}  // namespace aicsim::sim::vector
