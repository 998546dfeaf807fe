// Evaluates a graph on the host as it was written, to check a kernel's outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// Nothing if every element is among the results that docs/fuse.md allows; otherwise how many are not, and the first.
std::optional<std::string> FindMismatch(const Graph& graph, const Tensors& inputs,
                                        const std::vector<tools::Tensor>& outputs, bool fast_math = false);

}  // namespace aicsim::fuse
