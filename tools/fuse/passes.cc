#include "tools/fuse/passes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "isa/record/error.h"
#include "tiling/plan.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/lower.h"

namespace aicsim::fuse {
namespace {

constexpr int kVectorRegisters = 32;
constexpr int kMaskRegisters = 6;  // Besides the two that the loops hold.
constexpr size_t kVendorMaxPorts = 8;

using Steps = std::vector<NodeId>;

bool Has(const Steps& steps, NodeId id) { return std::ranges::find(steps, id) != steps.end(); }
bool IsOutput(const Graph& graph, NodeId id) {
  return std::ranges::count(graph.outputs(), id, &Graph::Output::node) > 0;
}

Steps StepsOf(const Graph& graph) {
  Steps steps;
  const std::vector<bool> live = graph.Live();
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    if (graph[id].op != nullptr && live[id]) steps.push_back(id);
  }
  return steps;
}

Pass PassOf(const Graph& graph, const Steps& steps) {
  std::vector<bool> inside(graph.nodes().size());
  for (const NodeId id : steps) inside[id] = true;
  std::set<NodeId> inputs;
  std::set<NodeId> outputs;
  for (NodeId id = 0; id < std::ssize(inside); ++id) {
    if (inside[id] && IsOutput(graph, id)) outputs.insert(id);
    for (const NodeId operand : graph[id].operands) {
      if (inside[id] != inside[operand] && !graph[operand].constant) (inside[id] ? inputs : outputs).insert(operand);
    }
  }
  Pass pass{steps, {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}};
  // A pass that is the whole kernel must have the kernel's order.
  std::ranges::stable_sort(pass.outputs, {},
                           [&](NodeId id) { return std::ranges::find(graph.outputs(), id, &Graph::Output::node); });
  for (const NodeId id : steps) {
    const Node& node = graph[id];
    pass.cycles += node.op->cycles / (node.op->Is(Operator::kWorksWider) && Bytes(node.dtype) < 4 ? 4 : 1);
  }
  pass.lanes = RegisterCode::LanesFor(graph, steps);
  pass.cycles =
      std::max({pass.cycles, static_cast<double>(inputs.size()) / 2, static_cast<double>(outputs.size()), 2.0});
  return pass;
}

size_t Ports(const Pass& pass) { return pass.inputs.size() + pass.outputs.size(); }

// Inputs may be held from trip to trip and outputs are stored last, so those count throughout.
bool FitsRegisters(const Graph& graph, const Pass& pass) {
  std::set<NodeId> live(pass.inputs.begin(), pass.inputs.end());
  live.insert(pass.outputs.begin(), pass.outputs.end());
  for (auto step = pass.steps.rbegin(); step != pass.steps.rend(); ++step) {
    for (const NodeId operand : graph[*step].operands) {
      if (!graph[operand].constant) live.insert(operand);
    }
    int vectors = graph[*step].op->scratch;
    int masks = 0;
    for (const NodeId id : live)
      (graph[id].dtype == DType::kBool ? masks : vectors) += Bytes(graph[id].dtype) == 8 ? 2 : 1;
    if (vectors > kVectorRegisters || masks > kMaskRegisters) return false;
    live.erase(*step);
  }
  return Ports(pass) <= tiling::kMaxTensors;
}

// Gives the values that cross between passes temporaries, each free again after its last reader.
Kernel Assemble(Graph lowered, const std::vector<Steps>& groups, bool expands) {
  Kernel kernel{std::move(lowered)};
  const Graph& graph = kernel.graph;
  for (NodeId id = 0; id < std::ssize(graph.nodes()); ++id) {
    if (graph[id].is_input()) kernel.inputs.push_back(id);
  }
  int tensors = 0;
  for (const NodeId id : kernel.inputs) kernel.places[id] = {false, tensors++};
  for (const Graph::Output& output : graph.outputs()) kernel.places[output.node] = {false, tensors++};
  for (const Steps& steps : groups) kernel.passes.push_back(PassOf(graph, steps));

  tiling::Work& work = kernel.work;
  work = {std::ranges::max(kernel.passes, {}, &Pass::lanes).lanes, 0, static_cast<int>(groups.size()), 0, 1, !expands};
  Steps holders;
  for (auto pass = kernel.passes.begin(); pass != kernel.passes.end(); ++pass) {
    work.cycles += pass->cycles * work.lanes / pass->lanes;
    const auto is_free = [&](NodeId held) {
      return std::none_of(pass, kernel.passes.end(), [&](const Pass& later) { return Has(later.inputs, held); });
    };
    for (const NodeId id : pass->outputs) {
      if (kernel.places.contains(id)) continue;
      const auto slot = std::ranges::find_if(holders, is_free) - holders.begin();
      (slot == std::ssize(holders) ? holders.emplace_back() : holders[slot]) = id;
      kernel.places[id] = {true, static_cast<int>(slot)};
      work.temporary_bytes = std::max(work.temporary_bytes, Bytes(graph[id].dtype));
    }
  }
  work.temporaries = static_cast<int>(holders.size());
  return kernel;
}

// The vendor's grouping. Each node in turn draws its producers' groups into its own.
class VendorGroups {
 public:
  explicit VendorGroups(const Graph& graph) : graph_(graph), group_(graph.nodes().size(), -1) {
    for (const NodeId id : StepsOf(graph)) {
      group_[id] = id;
      for (const NodeId producer : graph[id].operands) {
        if (MayFuse(producer, id)) std::replace(group_.begin(), group_.end(), int{group_[producer]}, id);
      }
    }
  }

  // Producers first.
  std::vector<Steps> InOrder() const {
    std::vector<Steps> groups;
    std::set<int> seen;
    for (const Graph::Output& output : graph_.outputs()) Visit(group_[output.node], seen, &groups);
    return groups;
  }

 private:
  Steps Members(int group, int other) const {
    Steps steps;
    for (NodeId id = 0; id < std::ssize(group_); ++id) {
      if (group_[id] == group || group_[id] == other) steps.push_back(id);
    }
    return steps;
  }

  void Visit(int group, std::set<int>& seen, std::vector<Steps>* order = nullptr) const {
    if (group < 0 || !seen.insert(group).second) return;
    const Steps steps = Members(group, group);
    for (const NodeId id : steps) {
      for (const NodeId operand : graph_[id].operands) Visit(group_[operand], seen, order);
    }
    if (order != nullptr) order->push_back(steps);
  }

  // Above 0 for a cast that widens, and below for one that narrows.
  int Widening(const Node& node) const {
    return node.Is("cast") ? Bytes(node.dtype) - Bytes(graph_[node.operands[0]].dtype) : 0;
  }

  bool MayFuse(NodeId from, NodeId to) const {
    const Node& producer = graph_[from];
    const Node& consumer = graph_[to];
    if (producer.op == nullptr || group_[from] == to || producer.shape != consumer.shape ||
        producer.op->Is(Operator::kLibrary) || consumer.op->Is(Operator::kLibrary) || Widening(consumer) > 0 ||
        Widening(producer) < 0) {
      return false;
    }
    const Pass merged = PassOf(graph_, Members(group_[from], to));
    std::set<int> widths;
    for (const NodeId id : merged.steps) {
      if (graph_[id].dtype != DType::kBool) widths.insert(Bytes(graph_[id].dtype));
    }
    std::set<int> before;  // The groups that the merged one would wait for.
    for (const NodeId input : merged.inputs) Visit(group_[input], before);
    return Ports(merged) <= kVendorMaxPorts && (widths.empty() || *widths.rbegin() <= 2 * *widths.begin()) &&
           !before.contains(group_[from]) && !before.contains(to);
  }

  const Graph& graph_;
  std::vector<int> group_;  // By node; -1 for inputs and constants.
};

}  // namespace

Kernel Fused(const Graph& graph, bool fast_math) {
  const Graph lowered = Lower(graph, {.fast_math = fast_math});
  const Steps steps = StepsOf(lowered);
  Kernel kernel = Assemble(lowered, {steps}, false);
  // A compensated divide is one long chain, which a second trip beside it hides, if little else needs registers.
  const auto is_compensated = [&](NodeId id) {
    return lowered[id].op->Is(Operator::kWorksWider) && lowered[id].dtype == DType::kF32;
  };
  if (steps.size() <= 2 && std::ranges::any_of(steps, is_compensated)) kernel.work.unroll = 2;
  return kernel;
}

std::optional<Kernel> SplitByRegisters(const Graph& graph, bool fast_math) {
  const Graph lowered = Lower(graph, {.fast_math = fast_math});
  const Steps steps = StepsOf(lowered);
  if (FitsRegisters(lowered, PassOf(lowered, steps))) return std::nullopt;
  std::vector<Steps> groups(1);
  for (const NodeId id : steps) {
    groups.back().push_back(id);
    if (groups.back().size() == 1 || FitsRegisters(lowered, PassOf(lowered, groups.back()))) continue;
    groups.back().pop_back();
    groups.push_back({id});
  }
  Kernel kernel = Assemble(lowered, groups, true);
  if (kernel.work.temporaries > tiling::kMaxTemporaries) return std::nullopt;
  return kernel;
}

Kernel GroupedAsVendor(const Graph& graph) {
  const Graph lowered = Lower(graph, {.as_vendor = true});
  Kernel kernel = Assemble(lowered, VendorGroups(lowered).InOrder(), true);
  if (kernel.work.temporaries > tiling::kMaxTemporaries) {
    throw InputError(fmt::format("the baseline of this graph needs {} temporary tiles, and a kernel has at most {}",
                                 kernel.work.temporaries, tiling::kMaxTemporaries));
  }
  return kernel;
}

}  // namespace aicsim::fuse
