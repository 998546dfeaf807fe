// Generates a graph's program, and runs it on tensors.
#pragma once

#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/calls/program_call.h"
#include "tools/fuse/graph.h"
#include "tools/suite/suite.h"

namespace aicsim::fuse {

// The program's source. Where one pass would spill registers, it simulates that and a split, and keeps the faster.
std::string Generate(const Graph& graph, const Tensors& tensors, tools::Variant variant, const sim::Options& options);

struct Outcome : tools::ProgramResult {
  std::vector<tools::Tensor> outputs;  // In the graph's order; none unless the status is 0.
};

// Builds and runs a generated program on the tensors. Reports name the file that `source` was `saved_as`, if any.
Outcome Run(const std::string& source, const std::string& saved_as, const sim::Settings& settings, const Graph& graph,
            const Tensors& tensors);

}  // namespace aicsim::fuse
