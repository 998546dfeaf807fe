#include "tools/verify/graph_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <future>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>

#include "sim/io/spelling.h"
#include "tools/fuse/lower.h"
#include "tools/verify/ranges.h"

namespace aicsim::fuse {
namespace {

using tools::Shape;

int64_t Count(const Shape& shape) { return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()); }

// Of an axis of extent 1, any index is the first.
int64_t OffsetOf(const Shape& shape, const Shape& at) {
  int64_t offset = 0;
  for (size_t a = 0; a < shape.size(); ++a) offset = offset * shape[a] + (shape[a] == 1 ? 0 : at[a]);
  return offset;
}

// One element of a reduction.
struct Total {
  double low = 0;
  double high = 0;
  double size = 0;  // The sum of the terms' magnitudes.
  int64_t whole_low = 0;
  int64_t whole_high = 0;
  bool is_any = false;
};

struct Shared {
  const Graph& graph;
  const Tensors& inputs;
  std::vector<Licence> licences;
  std::map<NodeId, std::vector<Total>> totals;
};

// Gives any run of elements along a node's last axis, from runs of its operands. Only reductions are ever held whole.
class Evaluator {
 public:
  explicit Evaluator(const Shared& shared) : shared_(shared), graph_(shared.graph), runs_(graph_.nodes().size()) {}

  const Ranges& RunOf(NodeId id, const Shape& at, int count) {
    std::unique_ptr<Run>& run = runs_[id];
    if (!run) run = std::make_unique<Run>();
    // A run of a node that is one element wide is that element, over and over.
    const Node& node = graph_[id];
    Shape& wanted = run->wanted;
    wanted.assign(at.end() - std::ssize(node.shape), at.end());
    for (size_t a = 0; a < wanted.size(); ++a) wanted[a] = node.shape[a] == 1 ? 0 : wanted[a];
    if (run->count >= count && run->at == wanted) return run->ranges;
    run->at = wanted;
    run->count = count;
    const bool repeats = node.shape.empty() || node.shape.back() == 1;
    Evaluate(id, run->at, repeats ? 1 : count, run->ranges);
    for (int i = 1; repeats && i < count; ++i) run->ranges.Copy(i, run->ranges, 0);
    return run->ranges;
  }

 private:
  struct Run {
    Shape at, wanted;
    int count = 0;
    Ranges ranges;
    std::unique_ptr<std::array<Ranges, 2>> operands;
  };

  void Evaluate(NodeId id, const Shape& at, int count, Ranges& to) {
    const Node& node = graph_[id];
    if (node.constant) return to.Set(0, *node.constant, *node.constant);
    if (node.is_input()) {
      const tools::Tensor& tensor = shared_.inputs.at(node.name);
      const int64_t offset = std::inner_product(at.begin(), at.end(), tensor.strides().begin(), int64_t{0});
      return ReadRanges(node.dtype, tensor.data() + offset * Bytes(node.dtype),
                        at.empty() ? 0 : tensor.strides().back(), count, to);
    }
    if (node.Has(Operator::kReduces)) {
      const Total* totals = shared_.totals.at(id).data() + OffsetOf(node.shape, at);
      for (int i = 0; i < count; ++i)
        to.Set(i, {totals[i].low, 0, totals[i].whole_low}, {totals[i].high, 0, totals[i].whole_high}, totals[i].is_any);
      return;
    }
    if (node.Has(Operator::kMoves)) return Move(node, at, count, to);

    // One operand's run may be evaluated again elsewhere, through a view, for the next operand. Then it is copied.
    std::array<const Ranges*, 3> operands{};
    for (size_t k = 0; k < node.operands.size(); ++k) {
      operands[k] = &RunOf(node.operands[k], at, count);
      if (k + 1 == node.operands.size() || !Disturbs(node, k)) continue;
      auto& copies = runs_[id]->operands;
      if (!copies) copies = std::make_unique<std::array<Ranges, 2>>();
      operands[k] = &((*copies)[k] = *operands[k]);
    }
    ApplyToRanges(node, graph_[node.operands.back()].dtype, shared_.licences[id],
                  std::span(operands).first(node.operands.size()), count, to);
  }

  bool Disturbs(const Node& node, size_t operand) {
    for (auto id = static_cast<NodeId>(moves_.size()); id < std::ssize(runs_); ++id) {
      moves_.push_back(graph_[id].Has(Operator::kMoves) ||
                       (!graph_[id].Has(Operator::kReduces) &&
                        std::ranges::any_of(graph_[id].operands, [&](NodeId from) { return moves_[from]; })));
    }
    return std::any_of(node.operands.begin() + operand + 1, node.operands.end(),
                       [&](NodeId later) { return moves_[later]; });
  }

  void Move(const Node& node, Shape at, int count, Ranges& to) {
    for (int done = 0; done < count;) {
      NodeId source = node.operands[0];
      Shape inner = at;
      int length = count - done;
      if (node.Is("view")) {
        inner.clear();
        for (const Index& index : node.index)
          inner.push_back(graph_.sizes.Value(index.start) + (index.axis < 0 ? 0 : index.step * at[index.axis]));
        if (inner.empty() || node.index.back().step != 1 || node.index.back().axis + 1 != std::ssize(at)) length = 1;
      } else {
        const int axis = node.axes[0];
        for (size_t part = 1; inner[axis] >= graph_[source].shape[axis]; source = node.operands[part++])
          inner[axis] -= graph_[source].shape[axis];
        length = static_cast<int>(std::min<int64_t>(length, graph_[source].shape.back() - inner.back()));
      }
      const Ranges& from = RunOf(source, inner, length);
      for (int i = 0; i < length; ++i) to.Copy(done + i, from, i);
      done += length;
      if (!at.empty()) at.back() += length;
    }
  }

  const Shared& shared_;
  const Graph& graph_;
  std::vector<std::unique_ptr<Run>> runs_;
  std::vector<bool> moves_;  // By node, whether a view or a concatenation lies behind it.
};

// Calls visit(at, count, ranges) for every run of a node. Threads share out `axis`, or nothing if it is -1.
template <class Visit>
void ForEachRun(const Shared& shared, NodeId id, int axis, Visit visit) {
  constexpr int64_t kWorthAThread = 1 << 16;
  const Shape& shape = shared.graph[id].shape;
  if (Count(shape) == 0) return;
  const int64_t parts = axis < 0 ? 1
                                 : std::clamp<int64_t>(std::min(Count(shape) / kWorthAThread, shape[axis]), 1,
                                                       std::max(std::thread::hardware_concurrency(), 1U));
  const auto walk = [&](int64_t part) {
    Evaluator evaluator(shared);
    Shape begin(shape.size()), end = shape;
    if (axis >= 0) begin[axis] = shape[axis] * part / parts;
    if (axis >= 0) end[axis] = shape[axis] * (part + 1) / parts;
    for (Shape at = begin;;) {
      const int count = at.empty() ? 1 : static_cast<int>(std::min<int64_t>(Ranges::kMost, end.back() - at.back()));
      visit(at, count, evaluator.RunOf(id, at, count));
      size_t a = at.size();
      for (; a > 0 && (at[a - 1] += a == at.size() ? count : 1) == end[a - 1]; --a) at[a - 1] = begin[a - 1];
      if (a == 0) return;
    }
  };
  std::vector<std::future<void>> others;
  for (int64_t part = 1; part < parts; ++part) others.push_back(std::async(std::launch::async, walk, part));
  walk(0);
  for (std::future<void>& other : others) other.get();
}

int LongestAxis(const Shape& shape) {
  return shape.empty() ? -1 : static_cast<int>(std::ranges::max_element(shape) - shape.begin());
}

// A sum in float32, in any order, is taken to be within (16 + 2 sqrt(n)) half ulps of the sum of its terms' magnitudes.
std::vector<Total> TotalsOf(const Shared& shared, const Node& node) {
  const bool is_sum = node.Is("reduce_sum");
  const bool is_max = node.Is("reduce_max");
  const bool is_float = IsFloat(node.dtype);
  const double start = is_sum ? 0 : is_max ? -INFINITY : INFINITY;
  const int64_t whole_start = is_sum ? 0 : is_max ? INT64_MIN : INT64_MAX;
  std::vector<Total> totals(Count(node.shape), {start, start, 0, whole_start, whole_start});
  const auto fold = [&](auto total, auto term) -> decltype(total) {
    if constexpr (std::is_integral_v<decltype(total)>) {
      if (is_sum) return static_cast<int64_t>(static_cast<uint64_t>(total) + static_cast<uint64_t>(term));
    }
    return is_sum ? total + term : std::isnan(total) || (is_max ? total > term : total < term) ? total : term;
  };
  ForEachRun(shared, node.operands[0], totals.size() > 1 ? LongestAxis(node.shape) : -1,
             [&](const Shape& at, int count, const Ranges& x) {
               const auto add = [&](Total& total, int i) {
                 total.is_any = total.is_any || x.is_any[i] != 0;
                 if (is_float) {
                   total.low = fold(total.low, double{x.low[i]});
                   total.high = fold(total.high, double{x.high[i]});
                   total.size += std::max(std::abs(x.low[i]), std::abs(x.high[i]));
                 } else {
                   total.whole_low = fold(total.whole_low, x.whole_low[i]);
                   total.whole_high = fold(total.whole_high, x.whole_high[i]);
                 }
               };
               Total* first = &totals[OffsetOf(node.shape, at)];
               if (node.shape.back() != 1) {
                 for (int i = 0; i < count; ++i) add(first[i], i);
                 return;
               }
               Total total = *first;
               for (int i = 0; i < count; ++i) add(total, i);
               *first = total;
             });
  const double terms = static_cast<double>(Count(shared.graph[node.operands[0]].shape)) /
                       static_cast<double>(std::max<size_t>(totals.size(), 1));
  for (Total& total : totals) {
    const bool may_overflow = is_sum && total.size > FLT_MAX && (std::isfinite(total.size) || total.low != total.high);
    total.is_any =
        total.is_any || std::isnan(total.low) != std::isnan(total.high) || (may_overflow && !std::isnan(total.low));
    const double error =
        is_sum && std::isfinite(total.size) ? std::min(terms - 1, 16 + 2 * std::sqrt(terms)) * 0x1p-24 * total.size : 0;
    total.low -= error;
    total.high += error;
  }
  return totals;
}

}  // namespace

std::optional<std::string> FindMismatch(const Graph& graph, const Tensors& inputs,
                                        const std::vector<tools::Tensor>& outputs, bool fast_math) {
  Shared shared{graph, inputs};
  const std::vector<bool> live = graph.Live(), loose = graph.Loose();
  const std::vector<int> bits = BitsThatShow(graph, fast_math);
  for (NodeId id = 0; id < std::ssize(live); ++id) {
    const Node& node = graph[id];
    shared.licences.push_back({loose[id] || fast_math, bits[id], fast_math && !node.Is("cast")});
    for (const NodeId operand : node.Is("add") && node.dtype == DType::kF32 ? node.operands : std::vector<NodeId>()) {
      shared.licences[operand].may_be_fused = shared.licences[operand].is_loose;
    }
    // The exp of a bfloat16 difference does not round that difference.
    if (node.Is("exp") && node.dtype == DType::kBF16 && graph[node.operands[0]].Is("subtract"))
      shared.licences[node.operands[0]].may_not_round = true;
  }
  for (NodeId id = 0; id < std::ssize(live); ++id) {
    if (live[id] && graph[id].Has(Operator::kReduces)) shared.totals[id] = TotalsOf(shared, graph[id]);
  }

  std::mutex mutex;
  int64_t wrong = 0;
  std::pair<std::pair<size_t, int64_t>, std::string> first{{outputs.size(), 0}, ""};
  for (size_t o = 0; o < outputs.size(); ++o) {
    const Graph::Output& output = graph.outputs()[o];
    const Node& node = graph[output.node];
    const bool is_float = IsFloat(node.dtype);
    const int axis = !node.shape.empty() && node.shape[0] >= 16 ? 0 : LongestAxis(node.shape);
    ForEachRun(shared, output.node, axis, [&](const Shape& at, int count, const Ranges& allowed) {
      thread_local Ranges got;
      const int64_t offset = OffsetOf(node.shape, at);
      ReadRanges(node.dtype, outputs[o].data() + offset * Bytes(node.dtype), 1, count, got);
      for (int i = 0; i < count; ++i) {
        const bool is_right =
            is_float ? (got.low[i] >= allowed.low[i] && got.low[i] <= allowed.high[i]) ||
                           (std::isnan(got.low[i]) && std::isnan(allowed.low[i]))
                     : got.whole_low[i] >= allowed.whole_low[i] && got.whole_low[i] <= allowed.whole_high[i];
        if (is_right || allowed.is_any[i] != 0) continue;
        const std::scoped_lock lock(mutex);
        ++wrong;
        if (first.first < std::pair(o, offset + i)) continue;
        const std::string low = ElementText(node.dtype, allowed.Low(i, node.dtype)),
                          high = ElementText(node.dtype, allowed.High(i, node.dtype));
        first = {{o, offset + i},
                 fmt::format("element {} of {} is {}, not {}", offset + i, output.name,
                             ElementText(node.dtype, got.Low(i, node.dtype)),
                             low == high ? low : fmt::format("between {} and {}", low, high))};
      }
    });
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} wrong; {}", Counted(wrong, "element"), first.second);
}

}  // namespace aicsim::fuse
