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

inline constexpr int kAllBits = 24;

// By node, how many of its bits can show in a result: fewer if it is only scaled on its way to a narrower float.
std::vector<int> BitsThatShow(const Graph& graph, bool fast_math);

}  // namespace aicsim::fuse
