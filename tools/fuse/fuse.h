// Generates a graph's program, and runs it on tensors.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/calls/program_call.h"
#include "tools/fuse/graph.h"
#include "tools/suite/suite.h"

namespace aicsim::fuse {

struct Style {
  tools::Variant variant = tools::Variant::kBest;
  bool fast_math = false;
  bool as_folder = false;                         // It must be the kernel that an operator folder would hold.
  int trials = 0;                                 // How many plans to simulate; 0 to trust the planner.
  std::function<void(const std::string&)> tried;  // It is told of each.
};

// The program's source.
std::string Generate(const Graph& graph, const Tensors& tensors, const Style& style, const sim::Options& options);

struct Outcome : tools::ProgramResult {
  std::vector<tools::Tensor> outputs;  // In the graph's order; none unless the status is 0.
};

// Builds and runs a generated program on the tensors. Reports name the file that `source` was `saved_as`, if any.
Outcome Run(const std::string& source, const std::string& saved_as, const sim::Settings& settings, const Graph& graph,
            const Tensors& tensors);

}  // namespace aicsim::fuse
