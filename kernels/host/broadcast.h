// Feeds a function of dense runs from two operands that broadcast.
#pragma once

#include "kernels/host/host_operators.h"
#include "kernels/host/rows.h"

namespace aicsim::host {

// Applies `function` over all of `shape`, writing to the dense `out` unless that is null, and says whether any call
// returned true. An operand is read in place where it is dense, is spread once where it has one element, and is
// otherwise gathered a run at a time, which packs short rows into whole vectors.
bool ForEachRow(RowFunction function, const View& x, const View& y, const std::vector<int64_t>& shape, std::byte* out,
                int threads);

}  // namespace aicsim::host
