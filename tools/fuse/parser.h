// Reads a graph over named tensors. Bad input throws InputError, which says where the fault is.
#pragma once

#include <string>
#include <string_view>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

inline constexpr size_t kMaxExpressionBytes = 16 << 10;
inline constexpr int kMaxNesting = 64;

// numpy's spelling: "d = x - m; exp(d) / s". The outputs are the last statement's values, or if that is an assignment,
// every named value that nothing uses.
Graph ParseExpression(std::string_view text, const Tensors& tensors, const Scalars& scalars = {});

// The same graph as JSON; docs/fuse.md has the format.
Graph ReadGraphFile(const std::string& path, const Tensors& tensors, const Scalars& scalars = {});

}  // namespace aicsim::fuse
