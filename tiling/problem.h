// What a planner is asked: the tensors, what the elementwise body needs, and the machine.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/core/core_state.h"
#include "tiling/shape.h"
#include "tiling/space.h"

namespace aicsim::tiling {

struct Input {
  int bytes = 4;  // Of one element: 1, 2, 4 or 8.
  Shape shape;
  Shape strides;  // In elements; empty for row-major.

  Shape Strides() const;
  bool dense() const;
};

// What the body asks of the vector unit and of UB.
struct Work {
  int lanes = 64;           // Elements in one trip of its loop.
  double cycles = 2;        // Of one trip, once the loop is under way.
  int calls = 1;            // Vector functions, or memory-based steps, that follow one another on a tile.
  int temporaries = 0;      // Whole-tile buffers for intermediate values.
  int temporary_bytes = 4;  // Of one element of those.
  bool broadcasts = true;   // It reads compact operands. Otherwise every input must be expanded to the whole tile.
  int unroll = 1;           // What suits its loop best: 1, 2 or 4.
};

// The figures of a chip that the cost formula uses, in cycles and bytes. The defaults are about the 950's.
struct Rates {
  struct Port {
    double bytes_per_cycle = 136;
    double burst_cycles = 2;  // The least for a burst, and for a copy.
    double issue_cycles = 39;
    double latency_cycles = 630;
  };

  // Of one element, by the logarithm of its bytes.
  struct NdDma {
    double element_cycles = 0.08;
    double stride_cycles = 0.02;  // For each element of its stride in GM.
  };

  double launch_cycles = 2000;
  double dispatch_cycles = 25;    // From one core's start to the next's.
  double line_fetch_cycles = 40;  // Of the code of one call.
  // Cores that start together wait for each other. Each other core, up to the largest crowd, adds these.
  int largest_crowd = 31;
  double crowd_cycles = 110;
  double crowd_store_cycles = 16;  // Before the first store, so later tiles may hide them.
  double crowd_fetch_share = 0.04;
  double scalar_instruction_cycles = 0.5;
  double vector_call_cycles = 40;
  double loop_entry_cycles = 3;
  double least_loop_cycles = 7;
  double hbm_bytes_per_cycle = 990;
  double l2_bytes_per_cycle = 3270;
  double l2_bytes = 118e6;              // What a stream can fill before evictions begin.
  double saturated_wait_cycles = 1100;  // Of a read, from this load of HBM on.
  double saturation_load = 0.8;
  int64_t nddma_stride_limit = 128;
  std::array<NdDma, 4> nddma{};
  Port read;
  Port write = {136, 4, 39, 220};
};

struct Machine {
  isa::Arch arch = isa::Arch::k950;
  int cores = 64;
  int64_t ub_bytes = int64_t{248} * 1024;
  Rates rates;
};

struct Problem {
  std::vector<Input> inputs;
  std::vector<int> output_bytes;  // Outputs are dense, and of the broadcast shape.
  Work work;
  Machine machine;

  int tensors() const { return static_cast<int>(inputs.size() + output_bytes.size()); }
  int ElementBytes(size_t tensor) const {
    return tensor < inputs.size() ? inputs[tensor].bytes : output_bytes[tensor - inputs.size()];
  }

  // Of the outputs, by numpy's rules. Throws InputError where the inputs do not broadcast.
  Shape shape() const;
  // The outputs' axes, less those of extent 1, with each tensor's strides in GM. There is always at least one.
  // Throws InputError for more than kMaxRank.
  Space Collapse(bool merge_axes = true) const;
};

std::string ExtentsText(const Space& space);

}  // namespace aicsim::tiling
