// The cycle-level model of the vector unit: an out-of-order core with in-order dispatch, renaming and no speculation.
//
//   loop unit -> dispatch -> rename -+-> shared queue -+-> port queue 0 -> port 0
//                                    |                 +-> port queue 1 -> port 1
//                                    |                 +-> store buffer -> UB banks
//                                    +-> load queue -----> 2 load pipes <- UB banks
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/vector/program.h"
#include "sim/vector/unit_spec.h"

namespace aicsim::sim::vector {

// The life of one executed instruction. Cycle 0 is when the function leaves the vector pipe's queue.
struct PipelineEvent {
  const Node* node = nullptr;
  int port = 0;
  int64_t dispatch = 0;
  int64_t ready = 0;  // Its operands would have let it start.
  int64_t start = 0;
  int64_t done = 0;
};

struct RunOptions {
  bool bank_conflicts = true;  // If false, accesses are limited only by the two UB ports.
  int64_t events = 0;          // How many of the first instructions to keep events for.
};

struct RunResult {
  struct PerNode {
    const Node* node = nullptr;
    int64_t runs = 0;
    int64_t idle_cycles = 0;  // In which nothing started, before it did.
  };

  int64_t cycles = 0;
  std::vector<PerNode> nodes;  // In the order of ForEachNode.
  std::array<int64_t, UnitSpec::kPorts> port_starts{};
  int64_t bank_cycles = 0;            // In which some bank was in use.
  int64_t conflict_cycles = 0;        // Summed over accesses: how much later each was done for waiting for banks.
  int64_t barrier_cycles = 0;         // In which a barrier was executing.
  int64_t dispatch_cycles = 0;        // From the first dispatch to the last.
  int64_t loop_cycles = 0;            // In which dispatch waited for the loop unit or the scalar unit.
  int64_t stall_cycles = 0;           // In which dispatch waited for a register or a queue entry.
  std::vector<PipelineEvent> events;  // In program order.
};

// Runs a program on an idle unit.
RunResult Run(const UnitSpec& spec, const Program& program, const RunOptions& options = {});

}  // namespace aicsim::sim::vector
