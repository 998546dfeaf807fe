#include "tools/fuse/stage_axes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "isa/record/error.h"

namespace aicsim::fuse {
namespace {

class AxisChooser {
 public:
  AxisChooser(Stage& stage, const Sizes& sizes)
      : stage_(stage), sizes_(sizes), reduces_(std::ranges::count(stage.reduced, true) > 0) {}

  void Run(bool gathers) {
    for (Size& extent : stage_.extents) extent = sizes_.Resolved(extent);
    for (StageStream& stream : stage_.streams) stream.strides.resize(stage_.extents.size());
    // The planner joins a slice to the one before it.
    std::ranges::stable_sort(stage_.streams, {}, [&](const StageStream& s) {
      return std::tuple(s.is_output, s.number, sizes_.Value(s.offset));
    });
    while (MergeTwo()) continue;
    if (axes() + 2 > kMostStageAxes)
      throw InputError(fmt::format("more than {} axes are left after merging", kMostStageAxes - 2));

    // Where no axis will do, one of extent 1 stands in.
    const int columns = BestColumns(gathers);
    MoveLast(columns, false);
    if (columns < 0) {
      for (StageStream& stream : stage_.streams) stream.strides.back() = 1;
    }
    stage_.given_columns = sizes_.Value(stage_.extents.back());
    const bool rows_are_reduced = reduces_ && !stage_.reduces_along();
    const int rows = BestRows(rows_are_reduced);
    MoveLast(rows, rows_are_reduced);
    stage_.given_rows = sizes_.Value(stage_.extents.back());
    MoveLast(axes() - 2, false);
    FindSpans(rows >= 0);
  }

 private:
  int axes() const { return static_cast<int>(stage_.extents.size()); }

  void Erase(int axis) {
    stage_.extents.erase(stage_.extents.begin() + axis);
    stage_.reduced.erase(stage_.reduced.begin() + axis);
    for (StageStream& stream : stage_.streams) stream.strides.erase(stream.strides.begin() + axis);
  }

  void MoveLast(int axis, bool new_one_is_reduced) {
    stage_.extents.push_back(axis < 0 ? 1 : stage_.extents[axis]);
    stage_.reduced.push_back(axis < 0 ? new_one_is_reduced : static_cast<bool>(stage_.reduced[axis]));
    for (StageStream& stream : stage_.streams) stream.strides.push_back(axis < 0 ? 0 : stream.strides[axis]);
    if (axis >= 0) Erase(axis);
  }

  bool MergeTwo() {
    for (int outer = 0; outer < axes(); ++outer) {
      for (int inner = 0; inner < axes(); ++inner) {
        const auto is_even = [&](const StageStream& s) {
          return s.strides[outer] == s.strides[inner] * stage_.extents[inner];
        };
        if (outer == inner || stage_.reduced[outer] != stage_.reduced[inner] ||
            !std::ranges::all_of(stage_.streams, is_even))
          continue;
        stage_.extents[inner] = stage_.extents[inner] * stage_.extents[outer];
        Erase(outer);
        return true;
      }
    }
    return false;
  }

  static bool Adjoins(const Size& stride) { return stride == 0 || stride == 1; }

  // The one along which the most elements lie side by side.
  int BestColumns(bool gathers) const {
    int best = -1;
    double most = -1;
    for (int axis = 0; axis < axes(); ++axis) {
      double score = 0;
      for (const StageStream& stream : stage_.streams) {
        if (!Adjoins(stream.strides[axis]) && (stream.is_output || !gathers)) score = -INFINITY;
        double elements = stream.strides[axis] == 0 ? 0 : 1;
        for (int a = 0; a < axes(); ++a)
          elements *= stream.strides[a] == 0 ? 1 : static_cast<double>(sizes_.Value(stage_.extents[a]) + 1);
        score += elements / static_cast<double>(stream.strides[axis] == 1
                                                    ? 1
                                                    : std::max<int64_t>(sizes_.Value(stream.strides[axis]), 2));
      }
      if (score < most) continue;
      best = axis;
      most = score;
    }
    return best;
  }

  // The innermost that makes a tile worth a copy. Values that hold for a whole row must lie side by side.
  int BestRows(bool reduced) const {
    constexpr int64_t kEnoughElements = 2048;
    int best = -1;
    int64_t most = 0;
    for (int axis = 0; axis + 1 < axes(); ++axis) {
      const auto serves = [&](const StageStream& s) { return s.strides.back() != 0 || Adjoins(s.strides[axis]); };
      const int64_t elements = std::min(sizes_.Value(stage_.extents[axis]) * stage_.given_columns, kEnoughElements);
      if (stage_.reduced[axis] != reduced || elements < most || !std::ranges::all_of(stage_.streams, serves)) continue;
      best = axis;
      most = elements;
    }
    return best;
  }

  rows::Span SpanOf(const StageStream& stream, bool has_rows) const {
    bool is_total = reduces_;
    for (int a = 0; a < axes(); ++a) is_total = is_total && (!stage_.reduced[a] || stream.strides[a] == 0);
    if (stream.is_output) return is_total ? TotalSpan() : rows::kWhole;
    const bool by_column = stream.strides.back() != 0;
    const bool by_row = has_rows ? stream.strides[axes() - 2] != 0 : by_column && !is_total;
    return static_cast<rows::Span>((by_column ? rows::kPerColumn : 0) | (by_row ? rows::kPerRow : 0));
  }
  rows::Span TotalSpan() const { return stage_.reduces_along() ? rows::kPerRow : rows::kPerColumn; }

  void FindSpans(bool has_rows) {
    Graph& values = stage_.values;
    for (NodeId id = 0; id < std::ssize(values.nodes()); ++id) {
      const Node& node = values[id];
      int span = node.is_input() ? SpanOf(stage_.streams[stage_.StreamOf(id)], has_rows) : rows::kScalar;
      int level = 0;
      for (const NodeId operand : node.operands) {
        span |= stage_.spans[operand];
        level = std::max(level, stage_.levels[operand]);
      }
      stage_.spans.push_back(node.Has(Operator::kReduces) ? TotalSpan() : static_cast<rows::Span>(span));
      stage_.levels.push_back(level + (node.Has(Operator::kReduces) ? 1 : 0));
    }
    std::set<NodeId> written;
    for (StageStream& stream : stage_.streams) {
      if (!stream.is_output) continue;
      const Node node = values[stream.value];
      const rows::Span span = SpanOf(stream, has_rows);
      if (node.op != nullptr && !node.Has(Operator::kReduces) && !node.Is("bits") &&
          stage_.spans[stream.value] == span && written.insert(stream.value).second)
        continue;
      stage_.spans.push_back(span);
      stage_.levels.push_back(stage_.levels[stream.value]);
      stream.value = values.Copy(stream.value);
      values.Label(stream.value, stream.tensor);
    }
  }

  Stage& stage_;
  const Sizes& sizes_;
  const bool reduces_;
};

}  // namespace

void ChooseAxes(Stage& stage, const Sizes& sizes, bool gathers) { AxisChooser(stage, sizes).Run(gathers); }

}  // namespace aicsim::fuse
