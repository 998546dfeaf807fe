// Awkward shapes for an emitted operator, as a case table of the vendor's kind.
#pragma once

#include <string>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// Every case keeps the guards of `sizes`.
std::string CaseTable(const Graph& graph, const Sizes& sizes, const std::string& operator_name);

}  // namespace aicsim::fuse
