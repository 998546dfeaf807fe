// From an elementwise graph to the passes that compute it under the broadcast schedules. A pass is one loop over a
// tile, and keeps its values in registers.
#pragma once

#include <optional>
#include <vector>

#include "tiling/problem.h"
#include "tools/fuse/graph.h"

namespace aicsim::fuse {

struct Pass {
  std::vector<NodeId> steps;
  std::vector<NodeId> inputs;   // Loaded from UB.
  std::vector<NodeId> outputs;  // Stored to it.
  int lanes = 0;
  double cycles = 0;  // For one vector.
};

// Where a value lies in UB.
struct Place {
  bool is_temporary = false;
  int index = 0;  // Among the kernel's tensors, or its temporaries.
};

struct Kernel {
  Graph graph;                 // Lowered.
  std::vector<NodeId> inputs;  // The kernel's tensors are these, then the graph's outputs.
  std::vector<Pass> passes;
  std::map<NodeId, Place> places;
  tiling::Work work;
};

// All in one pass.
Kernel Fused(const Graph& graph, bool fast_math = false);
// In as few passes as keep within the registers. Nothing if one pass does, or if UB would need too many temporaries.
std::optional<Kernel> SplitByRegisters(const Graph& graph, bool fast_math = false);
// Grouped by the rules of the vendor's generator.
Kernel GroupedAsVendor(const Graph& graph);

}  // namespace aicsim::fuse
