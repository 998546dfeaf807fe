#include "tools/fuse/tile_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/fuse/code_text.h"

namespace aicsim::fuse {

int TileWriter::NewBuffer(int bytes, rows::Span span) {
  const int index = static_cast<int>(code_.body.buffers.size());
  code_.body.buffers.push_back({bytes, span, index % 2});
  return index;
}

std::string TileWriter::FoldOf(const Node& reduction) {
  return reduction.Is("reduce_sum") ? "Fold::kSum" : reduction.Is("reduce_max") ? "Fold::kMax" : "Fold::kMin";
}

std::string TileWriter::Combination(const std::vector<NodeId>& reductions) const {
  std::string accumulate, publish, collect;
  for (const NodeId id : reductions) {
    const std::string type = TypeName(values_[id].dtype);
    const std::string fold = FoldOf(values_[id]);
    const auto number = std::distance(totals_.begin(), totals_.find(id));
    if (!resident_)
      accumulate += fmt::format("tile.Accumulate<{}, {}>({}, {});\n", fold, type, totals_.at(id), parts_.at(id));
    publish += fmt::format("  tile.Publish<{}>({}, {});\n", type, number, totals_.at(id));
    collect += fmt::format("  tile.Collect<{}, {}>({}, {}{});\n", fold, type, number, totals_.at(id),
                           collect.empty() ? "" : ", true");
  }
  return fmt::format("{}if (tile.must_meet()) {{\n{}  tile.Meet();\n{}}}\n", accumulate, publish, collect);
}

// Whether these are softmax's max(x) and sum(exp(x - max)), and nothing would show a finite max of nothing but -inf.
bool TileWriter::CanShareAPass(const std::vector<NodeId>& first, const std::vector<NodeId>& second) const {
  if (resident_ || first.size() != 1 || second.size() != 1 || !values_[first[0]].Is("reduce_max") ||
      !values_[second[0]].Is("reduce_sum"))
    return false;
  const std::vector<NodeId> operands = {values_[first[0]].operands[0], first[0]};
  const auto is_difference = [&](const Node& node) {
    return (node.Is("subtract") || node.Is("exp_sub")) && node.operands == operands;
  };
  const Node& term = values_[values_[second[0]].operands[0]];
  return term.Has(Operator::kInexact) && is_difference(term.Is("exp") ? values_[term.operands[0]] : term) &&
         std::ranges::all_of(values_.nodes(),
                             [&](const Node& node) {
                               return is_difference(node) || std::ranges::count(node.operands, first[0]) == 0;
                             }) &&
         std::ranges::all_of(stage_.streams, [&](const StageStream& s) {
           return !s.is_output || stage_.spans[s.value] == rows::kWhole;
         });
}

std::string TileWriter::CombinationWithPeak(NodeId peak, NodeId sum) const {
  const auto number = [&](NodeId id) { return std::distance(totals_.begin(), totals_.find(id)); };
  return fmt::format(R"(tile.Accumulate<Fold::kSum, float>({2}, {3});
if (tile.must_meet()) {{
  tile.Publish<float>({4}, {0});
  tile.Meet();
  tile.Collect<Fold::kMax, float>({4}, {1});
  tile.AdoptPeak({0}, {1}, {2});
  tile.Publish<float>({5}, {2});
  tile.Meet();
  tile.Collect<Fold::kSum, float>({5}, {2});
}}
)",
                     totals_.at(peak), parts_.at(peak), totals_.at(sum), parts_.at(sum), number(peak), number(sum));
}

TileCode TileWriter::Write() {
  std::vector<std::vector<NodeId>> sweeps;
  for (int level = 1; level <= stage_.Depth(); ++level) {
    for (const NodeId id : sweeps.emplace_back(stage_.Reductions(level))) {
      totals_[id] = NewBuffer(Bytes(values_[id].dtype), stage_.spans[id]);
      parts_[id] = resident_ ? totals_[id] : NewBuffer(Bytes(values_[id].dtype), stage_.spans[id]);
    }
  }
  std::vector<NodeId> whole, of_totals;
  std::map<NodeId, std::string> lasting;
  for (int s = 0; s < std::ssize(stage_.streams); ++s) {
    const NodeId id = stage_.streams[s].value;
    if (stage_.streams[s].is_output) (resident_ || stage_.spans[id] == rows::kWhole ? whole : of_totals).push_back(id);
    if (!stage_.streams[s].is_output) lasting[id] = fmt::format("tile.Input<{}>({})", TypeName(values_[id].dtype), s);
  }
  if (!whole.empty()) sweeps.push_back(whole);
  if (!of_totals.empty()) sweeps.push_back(of_totals);

  std::vector<std::string> phases;
  for (auto sweep = sweeps.begin(); sweep != sweeps.end(); ++sweep) {
    const bool leads = sweep + 1 != sweeps.end() && CanShareAPass(sweep[0], sweep[1]);
    const bool follows = sweep != sweeps.begin() && CanShareAPass(sweep[-1], sweep[0]);
    if ((!resident_ && !follows) || sweep == sweeps.begin()) {
      known_ = lasting;
      code_.body.phases.push_back({{0, 0, *sweep == of_totals ? 0U : 1U}, 0, 0, 0, 1, 1});
    }
    rows::PhasePlan& plan = code_.body.phases.back().plan;
    for (const NodeId id : stage_.Cone(*sweep, lasting)) {
      const int stream = stage_.StreamOf(id);
      if (values_[id].is_input()) plan.reads |= 1U << stream;
      if (stream >= 0 && std::ranges::count(*sweep, id) > 0) plan.writes |= 1U << stream;
    }
    std::vector<NodeId> later;
    for (auto next = sweep + 1; resident_ && next != sweeps.end(); ++next)
      later.insert(later.end(), next->begin(), next->end());
    Sweep(*sweep, later);
    if (totals_.contains(sweep->front())) {
      const NodeId first = sweep->front();
      Combine(leads ? fmt::format("tile.RaisePeak({}, {}, {});\n", totals_[first], parts_[first], totals_[sweep[1][0]])
              : follows ? CombinationWithPeak(sweep[-1][0], first)
                        : Combination(*sweep),
              *sweep);
      for (const NodeId id : *sweep)
        known_[id] = lasting[id] = fmt::format("tile.Buffer<{}>({})", TypeName(values_[id].dtype), totals_[id]);
    }
    if (later.empty() && !leads) phases.push_back(EndPhase());
  }
  if (phases.size() == 1) code_.statements = phases[0];
  for (size_t p = 0; p < phases.size() && phases.size() > 1; ++p) {
    code_.statements += fmt::format("{}if (tile.phase() == {}) {{\n{}}}{}", p > 0 ? " else " : "", p,
                                    Indented(phases[p]), p + 1 == phases.size() ? "\n" : "");
  }
  return code_;
}

}  // namespace aicsim::fuse
