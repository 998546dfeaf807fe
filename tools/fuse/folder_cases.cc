#include "tools/fuse/folder_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/io/spelling.h"
#include "tools/fuse/host_program.h"

namespace aicsim::fuse {
namespace {

// The variables that can take any value from 1 up: the rest follow from them, or are held by a guard.
std::vector<int> FreeVariables(const Sizes& sizes) {
  const std::vector<Sizes::Variable>& variables = sizes.variables();
  std::string held;
  for (const std::string& guard : sizes.guards()) {
    if (!sizes.IsSolved(guard) && !guard.starts_with("1 <= ")) held += guard + " ";
  }
  for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
    const bool is_equated = std::ranges::any_of(
        sizes.guards(), [&](const std::string& guard) { return guard.find(variable->name) != std::string::npos; });
    if (is_equated && !variable->is_share)
      held += variable->definition + " " + (variable->definition.empty() ? "" : variable->name + " ");
  }
  std::set<int> fixed;
  for (const Sizes::Variable& variable : variables) {
    if (held.find(variable.name) == std::string::npos) continue;
    Size itself;
    itself.terms[{static_cast<int>(&variable - variables.data())}] = 1;
    for (const auto& [factors, coefficient] : sizes.Resolved(itself).terms)
      fixed.insert(factors.begin(), factors.end());
  }
  std::vector<int> free;
  for (int v = 0; v < std::ssize(variables); ++v) {
    if (variables[v].equals) {
      for (const auto& [factors, coefficient] : sizes.Resolved(*variables[v].equals).terms) {
        if (coefficient < 0) return {};
      }
    }
    if (!variables[v].equals && !fixed.contains(v) && (variables[v].definition.empty() || variables[v].is_share))
      free.push_back(v);
  }
  return free;
}

std::string Tuple(const std::vector<std::string>& items) {
  return "(" + Join(items) + (items.size() == 1 ? ",)" : ")");
}

}  // namespace

std::string CaseTable(const Graph& graph, const Sizes& sizes, const std::string& operator_name) {
  // The first and the last free extent, and those between: one element, tails, many rows, and more than UB holds.
  constexpr std::array<std::array<int64_t, 3>, 9> kCases = {{{1, 1, 1},
                                                             {3, 2, 7},
                                                             {2, 3, 64},
                                                             {67, 1, 129},
                                                             {5, 2, 4097},
                                                             {1031, 1, 33},
                                                             {2, 1, 70001},
                                                             {70001, 1, 3},
                                                             {130, 1, 1000}}};
  const std::vector<int> free = FreeVariables(sizes);
  std::string table = "testcase_name,op_name,input_shapes,input_dtypes\n";
  for (size_t c = 0; c < (free.empty() ? 1 : kCases.size()); ++c) {
    Sizes changed = sizes;
    for (const int v : free) {
      const int64_t value = kCases[c][v == free.back() ? 2 : v == free.front() ? 0 : 1];
      changed.Suppose(v, value);
    }
    std::vector<std::string> shapes, dtypes;
    for (const Port& port : PortsOf(graph)) {
      if (port.is_output) continue;
      std::vector<std::string> extents;
      for (const Size& size : port.node->sizes)
        extents.push_back(std::to_string(changed.Value(changed.Resolved(size))));
      shapes.push_back(Tuple(extents));
      dtypes.push_back(fmt::format("'{}'", Name(port.node->dtype)));
    }
    table += fmt::format("awkward_{},{},\"{}\",\"{}\"\n", c + 1, operator_name, Tuple(shapes), Tuple(dtypes));
  }
  return table;
}

}  // namespace aicsim::fuse
