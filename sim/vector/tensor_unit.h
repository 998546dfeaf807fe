// The 910B's vector unit, which works from UB to UB: what one instruction costs, with its bank conflicts.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <unordered_map>

#include "isa/record/command.h"
#include "sim/chip/chip.h"
#include "sim/vector/cost.h"

namespace aicsim::sim {

// Not thread-safe: each worker thread has its own.
class TensorUnit {
 public:
  struct Cost {
    uint32_t cycles = 0;          // Until the next instruction may start.
    uint32_t latency_cycles = 0;  // After that, until its results are in UB.
    uint32_t conflict_cycles = 0;
    uint32_t steady_cycles = 0;  // That its repeats would add to a long instruction.
  };

  explicit TensorUnit(const Chip& chip);

  Cost Time(const isa::TensorOp& op);
  // Finds the best move of one of its buffers, when called later. The unit must still exist.
  std::function<VectorAdvice()> Adviser(const isa::TensorOp& op) const;

 private:
  struct TimingClass {
    double repeat_cycles = 0;
    double conflict_cycles = 0;  // Added for each cycle that a repeat loses in the banks.
    double floor_cycles = 0;
    uint32_t latency_cycles = 0;

    uint32_t Cycles(uint32_t repeats, double lost_cycles) const;
  };
  // Where an operand's blocks lie.
  struct Walk {
    uint32_t first_block = 0, block_stride = 0, repeat_stride = 0, blocks = 0;
    bool operator==(const Walk&) const = default;
  };
  struct Layout {
    std::array<Walk, 4> walks{};  // The destination, then the sources.
    uint32_t repeats = 0;
    bool operator==(const Layout&) const = default;
  };
  struct Hash {
    size_t operator()(const Layout& layout) const noexcept;
  };

  const TimingClass& ClassOf(const isa::TensorOp& op) const;
  static Layout LayoutOf(const isa::TensorOp& op);
  uint32_t RefillCycles(const isa::TensorOp& op) const;
  // The mean for one repeat.
  double LostCycles(const Layout& layout) const;

  // By op; then for sources of up to 16 bits, and for wider ones.
  std::array<std::array<TimingClass, 2>, isa::kOpCount> classes_;
  uint32_t groups_;
  uint32_t blocks_per_bank_set_;
  double write_conflict_cycles_;
  int64_t merge_buffer_elements_;
  double merge_refill_cycles_;
  std::unordered_map<Layout, double, Hash> lost_cycles_;
};

}  // namespace aicsim::sim
