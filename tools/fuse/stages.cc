#include "tools/fuse/stages.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "isa/record/error.h"
#include "tools/fuse/stage_axes.h"

namespace aicsim::fuse {
namespace {

constexpr size_t kMostStreams = 31;
constexpr size_t kMostBoxes = 16;
constexpr size_t kMostStages = 32;
constexpr size_t kMostValues = 8192;

using Map = std::vector<Index>;               // For each axis of a node, its index in terms of a stage's axes.
using Cuts = std::vector<std::vector<Size>>;  // For each axis of a node, where a concatenation changes parts.

struct Storage {
  std::string tensor;
  int number;
  Size offset;
  std::vector<Size> strides;
};

struct Draft : Stage {
  std::multimap<NodeId, std::pair<Map, NodeId>> placed;
};

class StageBuilder {
 public:
  StageBuilder(const Graph& graph, const Tensors& tensors) : graph_(graph), tensors_(tensors), sizes_(result_.sizes) {
    sizes_ = graph.sizes;
  }

  Stages Run(bool gathers) {
    // The largest go first, so that totals find the nests that they come of.
    std::vector<Graph::Output> outputs = graph_.outputs();
    std::ranges::stable_sort(outputs, std::greater(), [&](const Graph::Output& output) {
      return std::ranges::count_if(graph_[output.node].sizes, [&](const Size& size) { return !sizes_.Same(size, 1); });
    });
    std::vector<Draft> last;
    for (const auto& [name, node] : outputs) Compute(node, {name, storages_++, 0, Dense(node)}, last);
    std::ranges::move(last, std::back_inserter(result_.stages));
    if (result_.stages.size() > kMostStages)
      throw InputError(fmt::format("this needs more than {} loop nests; fuse less at once", kMostStages));
    for (Stage& stage : result_.stages) ChooseAxes(stage, sizes_, gathers);
    return std::move(result_);
  }

 private:
  std::vector<Size> Dense(NodeId id) const {
    std::vector<Size> strides(graph_[id].sizes.size(), 1);
    for (size_t a = strides.size(); a-- > 1;) strides[a - 1] = strides[a] * graph_[id].sizes[a];
    return strides;
  }

  const Cuts& CutsOf(NodeId id) {
    if (cuts_.contains(id)) return cuts_[id];
    const Node& node = graph_[id];
    Cuts cuts(node.sizes.size());
    const auto add = [&](size_t axis, const Size& cut) {
      const int64_t at = sizes_.Value(cut);
      const auto place =
          std::ranges::lower_bound(cuts[axis], at, {}, [&](const Size& size) { return sizes_.Value(size); });
      if (at > 0 && at < node.shape[axis] && (place == cuts[axis].end() || sizes_.Value(*place) != at))
        cuts[axis].insert(place, cut);
    };
    Size start;
    for (const NodeId operand : node.operands) {
      const Cuts inner = CutsOf(operand);
      for (int a = 0; a < std::ssize(inner); ++a) {
        const bool joins = node.Is("concatenate") && a == node.axes[0];
        if (joins) add(a, start);
        for (const Size& cut : inner[a]) {
          if (!node.Is("view")) add(a + cuts.size() - inner.size(), joins ? start + cut : cut);
          if (node.Is("view") && node.index[a].step == 1) add(node.index[a].axis, cut - node.index[a].start);
        }
        if (joins) start = start + graph_[operand].sizes[a];
      }
    }
    return cuts_[id] = cuts;
  }

  // Adds a node to `stages` as outputs, one for each box within which no concatenation changes parts.
  void Compute(NodeId id, const Storage& storage, std::vector<Draft>& stages) {
    const Node& node = graph_[id];
    Cuts cuts = CutsOf(id);
    double boxes = 1;
    for (const std::vector<Size>& axis : cuts) boxes *= static_cast<double>(axis.size() + 1);
    for (int a = 0; a < std::ssize(cuts); ++a) {
      if (boxes > kMostBoxes && !(node.Is("concatenate") && a == node.axes[0])) cuts[a].clear();
      cuts[a].insert(cuts[a].begin(), 0);
      cuts[a].push_back(node.sizes[a]);
    }
    for (std::vector<size_t> box(cuts.size());;) {
      Map map;
      std::vector<Size> extents;
      for (size_t a = 0; a < cuts.size(); ++a) {
        map.push_back({cuts[a][box[a]]});
        extents.push_back(cuts[a][box[a] + 1] - cuts[a][box[a]]);
        sizes_.AtMost(0, extents.back());
      }
      Draft& stage = StageFor(id, extents, map, stages);
      const NodeId value = Place(stage, id, map);
      stage.streams.push_back(StreamOf(storage, map, value));
      stage.streams.back().is_output = true;
      CheckLimits(stage, id);

      size_t a = cuts.size();
      while (a > 0 && ++box[a - 1] + 1 == cuts[a - 1].size()) box[--a] = 0;
      if (a == 0) return;
    }
  }

  void CheckLimits(const Draft& stage, NodeId id) const {
    if (stage.streams.size() > kMostStreams)
      graph_.Refuse(id, fmt::format("one loop nest reads and writes at most {} tensors and slices", kMostStreams));
    if (stage.placed.size() > kMostValues)
      graph_.Refuse(id, fmt::format("one loop nest takes at most {} steps", kMostValues));
  }

  // Whether the last reductions on the way to a node run over extents like those of these axes.
  bool ReducesOver(NodeId id, const Stage& stage, const std::vector<bool>& axes) const {
    std::vector<Size> wanted;
    for (size_t a = 0; a < axes.size(); ++a) {
      if (axes[a]) wanted.push_back(sizes_.Resolved(stage.extents[a]));
    }
    std::vector<bool> reached(id + 1);
    for (reached[id] = true; id >= 0; --id) {
      const Node& node = graph_[id];
      std::vector<Size> extents;
      for (const int a : node.Has(Operator::kReduces) ? node.axes : std::vector<int>()) {
        const Size extent = sizes_.Resolved(graph_[node.operands[0]].sizes[a]);
        if (extent != 1) extents.push_back(extent);
      }
      if (reached[id] && extents == wanted) return true;
      for (const NodeId operand : node.operands)
        reached[operand] = reached[operand] || (reached[id] && extents.empty());
    }
    return false;
  }

  // One whose axes are the box's and perhaps some reduced ones, or else a new one. It completes the map.
  Draft& StageFor(NodeId id, const std::vector<Size>& extents, Map& map, std::vector<Draft>& stages) {
    const auto fits = [&](Draft& stage, bool skips_reduced) {
      std::vector<bool> spare(stage.extents.size(), true);
      size_t axis = 0;
      for (size_t a = 0; a < extents.size(); ++a) {
        if (sizes_.Same(extents[a], 1)) continue;
        while (axis < spare.size() &&
               (!sizes_.Same(stage.extents[axis], extents[a]) || (skips_reduced && stage.reduced[axis])))
          ++axis;
        if (axis == spare.size()) return false;
        map[a] = {map[a].start, static_cast<int>(axis), 1};
        spare[axis++] = false;
      }
      if (std::ranges::count(spare, true) == 0 || spare == stage.reduced) return true;
      if (std::ranges::count(stage.reduced, true) > 0 || !ReducesOver(id, stage, spare)) return false;
      stage.reduced = spare;
      return true;
    };
    for (Draft& stage : stages) {
      if (stage.streams.size() <= kMostStreams / 2 && (fits(stage, true) || fits(stage, false))) return stage;
    }
    Draft& stage = stages.emplace_back();
    std::ranges::copy_if(extents, std::back_inserter(stage.extents),
                         [&](const Size& size) { return !sizes_.Same(size, 1); });
    stage.reduced.resize(stage.extents.size());
    fits(stage, false);
    return stage;
  }

  StageStream StreamOf(const Storage& storage, const Map& map, NodeId value) const {
    StageStream stream{storage.tensor, storage.number, storage.offset, {}, value};
    for (size_t a = 0; a < map.size(); ++a) {
      stream.offset = sizes_.Resolved(stream.offset + map[a].start * storage.strides[a]);
      if (map[a].axis < 0) continue;
      if (std::ssize(stream.strides) <= map[a].axis) stream.strides.resize(map[a].axis + 1);
      stream.strides[map[a].axis] = sizes_.Resolved(storage.strides[a] * map[a].step);
    }
    return stream;
  }

  const Storage& StorageOf(NodeId id) {
    if (stored_.contains(id)) return stored_.at(id);
    const Node& node = graph_[id];
    Storage storage{node.is_input() ? node.name : "", storages_++, 0, Dense(id)};
    if (node.is_input()) {
      const tools::Tensor& tensor = tensors_.at(node.name);
      if (!tensor.dense()) storage.strides.assign(tensor.strides().begin(), tensor.strides().end());
      return stored_[id] = storage;
    }
    constexpr int64_t kAlignment = 512;
    const int bytes = Bytes(node.dtype);
    storage.offset = sizes_.Quotient(result_.workspace_bytes, bytes);
    const Size size = std::accumulate(node.sizes.begin(), node.sizes.end(), Size(bytes), std::multiplies());
    result_.workspace_bytes =
        result_.workspace_bytes + sizes_.Quotient(size + (kAlignment - 1), kAlignment) * kAlignment;
    std::vector<Draft> stages;
    Compute(id, storage, stages);
    std::ranges::move(stages, std::back_inserter(result_.stages));
    return stored_[id] = storage;
  }

  NodeId Read(Draft& stage, NodeId id, const Map& map) {
    StageStream stream = StreamOf(StorageOf(id), map, 0);
    for (const StageStream& other : stage.streams) {
      if (other.number == stream.number && other.offset == stream.offset && other.strides == stream.strides)
        return other.value;
    }
    // Equal inputs would be one node, and an input is known by its name.
    const auto slices = std::ranges::count(stage.streams, stream.number, &StageStream::number);
    const std::string name = graph_[id].is_input() ? graph_[id].name : fmt::format("stored{}", stream.number);
    stream.value = stage.values.Like({.dtype = graph_[id].dtype,
                                      .name = slices > 0 ? fmt::format("{}_slice{}", name, slices + 1) : name,
                                      .axes = {stream.number, static_cast<int>(slices)}},
                                     {});
    stage.streams.push_back(stream);
    CheckLimits(stage, id);
    return stream.value;
  }

  // The stage's value for a node's elements under a map.
  NodeId Place(Draft& stage, NodeId id, Map map) {
    const Node& node = graph_[id];
    map.erase(map.begin(), map.end() - std::ssize(node.sizes));
    for (size_t a = 0; a < map.size(); ++a) {
      if (sizes_.Same(node.sizes[a], 1)) map[a] = {};
    }
    for (auto [known, end] = stage.placed.equal_range(id); known != end; ++known) {
      if (known->second.first == map) return known->second.second;
    }
    const NodeId value = node.is_input()                ? Read(stage, id, map)
                         : node.Is("view")              ? Place(stage, node.operands[0], Through(node, map))
                         : node.Is("concatenate")       ? PlacePart(stage, id, map)
                         : node.Has(Operator::kReduces) ? PlaceTotal(stage, id, map)
                                                        : PlaceStep(stage, node, map);
    if (!node.name.empty()) stage.values.Label(value, node.name);
    stage.placed.emplace(id, std::pair(map, value));
    CheckLimits(stage, id);
    return value;
  }

  NodeId PlaceStep(Draft& stage, const Node& node, const Map& map) {
    std::vector<NodeId> operands;
    for (const NodeId operand : node.operands) operands.push_back(Place(stage, operand, map));
    if (node.Is("copy")) return operands[0];
    if (const std::optional<NodeId> difference = WithoutNegation(stage.values, node, operands)) return *difference;
    return stage.values.Like({.op = node.op,
                              .dtype = node.dtype,
                              .constant = node.constant,
                              .name = ScalarName(node),
                              .formula = node.formula},
                             operands);
  }

  // a + -b * c is a - b * c. In a rotary embedding that shows only here, once the concatenation is gone.
  static std::optional<NodeId> WithoutNegation(Graph& values, const Node& sum, const std::vector<NodeId>& terms) {
    if (!sum.Is("add") || !IsFloat(sum.dtype)) return std::nullopt;
    for (const int term : {0, 1}) {
      const Node product = values[terms[term]];
      for (int side = 0; side < 2 && product.Is("multiply"); ++side) {
        const Node factor = values[product.operands[side]];
        const bool negates =
            factor.Is("negative") || (factor.Is("multiply") && values[factor.operands[1]].is_literal() &&
                                      values[factor.operands[1]].constant->re == -1);
        if (!negates) continue;
        const NodeId positive = values.Like(product, {factor.operands[0], product.operands[1 - side]});
        return values.Like({.op = &OperatorNamed("subtract"), .dtype = sum.dtype}, {terms[1 - term], positive});
      }
    }
    return std::nullopt;
  }

  std::string ScalarName(Node node) {
    if (node.formula.empty()) return "";
    for (const Node& known : result_.scalars) {
      if (known.formula == node.formula && known.dtype == node.dtype) return known.name;
    }
    const std::string stem = node.name.empty() ? "scalar" : node.name;
    node.name = stem + "_value";
    if (std::ranges::count(result_.scalars, node.name, &Node::name) > 0)
      node.name += std::to_string(result_.scalars.size());
    return result_.scalars.emplace_back(node).name;
  }

  static Map Through(const Node& view, const Map& map) {
    Map inner;
    for (const Index& index : view.index) {
      const Index outer = index.axis < 0 ? Index{} : map[index.axis];
      inner.push_back({index.start + outer.start * index.step, outer.axis, outer.step * index.step});
    }
    return inner;
  }

  NodeId PlacePart(Draft& stage, NodeId id, Map map) {
    const Node& node = graph_[id];
    Index& index = map[node.axes[0]];
    const Size end = index.start + (index.axis < 0 ? 0 : (stage.extents[index.axis] - 1) * index.step) + 1;
    Size first;
    for (const NodeId part : node.operands) {
      const Size next = first + graph_[part].sizes[node.axes[0]];
      if (sizes_.Value(first) <= sizes_.Value(index.start) && sizes_.Value(end) <= sizes_.Value(next)) {
        sizes_.AtMost(first, index.start);
        sizes_.AtMost(end, next);
        index.start = index.start - first;
        return Place(stage, part, map);
      }
      first = next;
    }
    return Read(stage, id, map);
  }

  // The axes that a reduction runs over may be any of the stage's that have their extents, and that its own place
  // does not depend on. The first reduction of a stage picks them, or adds them if its place depends on all.
  NodeId PlaceTotal(Draft& stage, NodeId id, const Map& map) {
    const Node& node = graph_[id];
    const std::vector<Size>& extents = graph_[node.operands[0]].sizes;
    std::vector<int> wanted;
    std::ranges::copy_if(node.axes, std::back_inserter(wanted), [&](int a) { return !sizes_.Same(extents[a], 1); });
    if (wanted.empty()) return Place(stage, node.operands[0], map);

    std::vector<bool> spare(stage.extents.size(), true);
    for (const Index& index : map) {
      if (index.axis >= 0) spare[index.axis] = false;
    }
    const bool is_first = std::ranges::count(stage.reduced, true) == 0;
    if (is_first && std::ranges::count(spare, true) == 0) {
      for (const int a : wanted) stage.extents.push_back(extents[a]);
      spare.resize(stage.extents.size(), true);
      stage.reduced.resize(spare.size());
    }
    Map inner = map;
    std::vector<bool> taken(spare.size());
    for (auto a = wanted.rbegin(); a != wanted.rend(); ++a) {
      int axis = static_cast<int>(spare.size()) - 1;
      while (axis >= 0 && (!spare[axis] || taken[axis] || (!is_first && !stage.reduced[axis]) ||
                           !sizes_.Same(stage.extents[axis], extents[*a])))
        --axis;
      if (axis < 0) return Read(stage, id, map);
      taken[axis] = true;
      inner[*a] = {0, axis, 1};
    }
    // On any other spare axis, each tile would work the same total out again.
    if (taken != spare || (!is_first && taken != stage.reduced)) return Read(stage, id, map);
    stage.reduced = taken;
    return stage.values.Like({.op = node.op, .dtype = node.dtype}, {Place(stage, node.operands[0], inner)});
  }

  const Graph& graph_;
  const Tensors& tensors_;
  Stages result_;
  Sizes& sizes_;
  int storages_ = 0;
  std::map<NodeId, Storage> stored_;
  std::map<NodeId, Cuts> cuts_;
};

}  // namespace

std::vector<NodeId> Stage::Cone(const std::vector<NodeId>& targets, const std::map<NodeId, std::string>& known) const {
  std::vector<bool> needed(values.nodes().size());
  for (const NodeId id : targets) needed[id] = true;
  std::vector<NodeId> cone;
  for (NodeId id = static_cast<NodeId>(needed.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    cone.push_back(id);
    for (const NodeId operand : values[id].operands) needed[operand] = needed[operand] || !known.contains(id);
  }
  std::ranges::reverse(cone);
  return cone;
}

std::vector<NodeId> Stage::Reductions(int level) const {
  std::vector<NodeId> reductions;
  for (NodeId id = 0; id < std::ssize(levels); ++id) {
    if (values[id].Has(Operator::kReduces) && levels[id] == level) reductions.push_back(id);
  }
  return reductions;
}

int Stage::Depth() const { return std::ranges::max(levels); }

int Stage::StreamOf(NodeId id) const {
  const auto stream = std::ranges::find(streams, id, &StageStream::value);
  return stream == streams.end() ? -1 : static_cast<int>(stream - streams.begin());
}

Stages StagesOf(const Graph& lowered, const Tensors& tensors, bool gathers) {
  return StageBuilder(lowered, tensors).Run(gathers);
}

}  // namespace aicsim::fuse
