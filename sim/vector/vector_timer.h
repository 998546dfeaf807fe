// What the 950's vector unit takes to run a vector function: lowering and the cycle-level model, behind a memo.
#pragma once

#include <memory>

#include "isa/record/command.h"
#include "sim/chip/chip.h"
#include "sim/vector/cost.h"

namespace aicsim::sim {

// Not thread-safe: each worker thread has its own.
class VectorTimer {
 public:
  VectorTimer(const Chip& chip, bool memoise);
  ~VectorTimer();

  // The result is valid until the next call.
  const VectorCost& Time(const isa::VectorFunction& function);
  // On the 950 a memory-based call is library code that runs as a vector function.
  const VectorCost& Time(const isa::TensorOp& op);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aicsim::sim
