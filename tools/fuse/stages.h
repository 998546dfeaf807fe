// From a lowered graph to the loop nests that compute it, one after another in a single launch.
//
// Views become the strides of the tensors that they read, and a concatenation becomes one output for each part. A
// nest reduces over one set of its axes. What it needs of any other reduction goes through the workspace, from an
// earlier nest.
#pragma once

#include <string>
#include <vector>

#include "tiling/row_plan.h"
#include "tools/fuse/graph.h"

namespace aicsim::fuse {

struct StageStream {
  std::string tensor;  // Empty for the workspace.
  int number = 0;      // Of the tensor, or of the value in the workspace.
  Size offset;
  std::vector<Size> strides;
  NodeId value = 0;
  bool is_output = false;
};

struct Stage {
  // What `targets` depend on, themselves included, in order. It does not look behind a node that is `known`.
  std::vector<NodeId> Cone(const std::vector<NodeId>& targets, const std::map<NodeId, std::string>& known) const;
  std::vector<NodeId> Reductions(int level) const;
  int Depth() const;
  // -1 if it has none.
  int StreamOf(NodeId id) const;
  bool reduces_along() const { return reduced.back(); }

  std::vector<Size> extents;  // The last two are a tile's rows and columns.
  std::vector<bool> reduced;
  int64_t given_rows = 0;  // For the given shapes.
  int64_t given_columns = 0;
  Graph values;  // Its inputs are streams. Each output is an operator's node of its own.
  std::vector<rows::Span> spans;
  std::vector<int> levels;  // How many reductions lie on the longest path to a value.
  std::vector<StageStream> streams;
};

struct Stages {
  std::vector<Stage> stages;
  std::vector<Node> scalars;  // Those that the launch passes. Their names differ.
  Size workspace_bytes;
  Sizes sizes;
};

// With `gathers`, a copy can pick elements that lie apart. Throws InputError past a limit.
Stages StagesOf(const Graph& lowered, const Tensors& tensors, bool gathers);

}  // namespace aicsim::fuse
