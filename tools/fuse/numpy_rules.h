// Where a function of numpy's and the chip's operator of the same name part ways. An expression gets numpy's meaning,
// or is refused.
#pragma once

#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

// An elementwise function. Refuses any other, and says why.
const Operator& NumpyFunction(const std::string& name);

NodeId ApplyAsNumpy(Graph& graph, const Operator& op, std::vector<NodeId> operands);

// np.inf, np.nan, np.pi or np.e.
NodeId NumpyConstant(Graph& graph, const std::string& name);

}  // namespace aicsim::fuse
