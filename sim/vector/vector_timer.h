// What the 950's vector unit takes to run a vector function: lowering and the cycle-level model, behind a memo.
#pragma once

#include <cstdint>
#include <memory>

#include "isa/command.h"
#include "sim/chip/chip.h"

namespace aicsim::sim {

struct VectorCost {
  int64_t cycles = 0;          // On an idle unit with its code cached, start-up and drain included.
  int64_t overlap_cycles = 0;  // Saved when it leaves the queue directly behind another function.
  int64_t instructions = 0;    // Chip instructions, after lowering.
  int64_t issue_cycles = 0;    // Of those instructions at full issue rate.
  int64_t code_bytes = 0;      // For the first fetch of its code.
};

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
