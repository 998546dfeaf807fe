// Evaluates a graph on the host, an element at a time and by its operators' definitions, to check a kernel's outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// Nothing if every element is right; otherwise how many are wrong, and the first of them. A result must be exact,
// unless it depends on an operator that the chip only bounds: then it must lie among the results of moving those.
std::optional<std::string> FindMismatch(const Graph& graph, const Tensors& inputs,
                                        const std::vector<tools::Tensor>& outputs);

}  // namespace aicsim::fuse
