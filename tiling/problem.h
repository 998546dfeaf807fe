// What a planner is asked: the tensors, what the elementwise body needs, and the machine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/core_state.h"
#include "tiling/space.h"

namespace aicsim::tiling {

using Shape = std::vector<int64_t>;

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
  int flexible_inputs = 2;  // How many inputs, counted from the last, its loops can hold in a register or broadcast.
  int temporaries = 0;      // Whole-tile buffers for intermediate values.
  int temporary_bytes = 4;  // Of one element of those.
};

struct Machine {
  isa::Arch arch = isa::Arch::k950;
  int cores = 64;
  int64_t ub_bytes = int64_t{248} * 1024;
};

struct Problem {
  std::vector<Input> inputs;
  std::vector<int> output_bytes;  // Outputs are dense, and of the broadcast shape.
  Work work;
  Machine machine;

  // Of the outputs, by numpy's rules. Throws InputError where the inputs do not broadcast.
  Shape shape() const;
  // The outputs' axes, less those of extent 1, with each tensor's strides in GM. There is always at least one.
  // Throws InputError for more than kMaxRank.
  Space Collapse(bool merge_axes = true) const;
};

// "512x256" or "scalar".
std::string ShapeText(const Shape& shape);

}  // namespace aicsim::tiling
