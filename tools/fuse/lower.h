// From a graph as it was written to the same graph in steps that a chip has.
#pragma once

#include <vector>

#include "isa/core/core_state.h"
#include "tools/fuse/graph.h"

namespace aicsim::fuse {

struct Arithmetic {
  isa::Arch arch = isa::Arch::k950;
  bool fast_math = false;
  bool as_vendor = false;  // It takes none of the cheaper sequences.
};

// Each output is a node of its own. On the 910B a bool is a float32 0 or 1, but for a comparison that a `where` uses,
// and tensors of bools and 8-bit floats are bytes. Throws InputError for what the chip cannot do.
Graph Lower(const Graph& graph, const Arithmetic& arithmetic);

// By node, whether 11 bits of it are enough, because it is only scaled on its way to being rounded to 16 bits or fewer.
std::vector<bool> Coarse(const Graph& graph, bool fast_math);

}  // namespace aicsim::fuse
