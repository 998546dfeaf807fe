// The host's part of a generated program: a main() that takes a raw file for each tensor.
#pragma once

#include <string>
#include <vector>

#include "tools/fuse/graph.h"

namespace aicsim::fuse {

struct Port {
  std::string name;
  const Node* node;
  bool is_output;
};

// The inputs, then the outputs.
std::vector<Port> PortsOf(const Graph& graph);

std::string ProgramHeading(const Graph& graph);
// `launch` finds the tensors' addresses in `tensors`, and has a `stream`.
std::string HostProgram(const Graph& graph, const Tensors& tensors, const std::string& launch,
                        const std::string& clean_up = "");

}  // namespace aicsim::fuse
