#include "isa/core/scalar_log.h"

#include <algorithm>
#include <utility>

namespace aicsim::isa {

void ScalarLog::Add(const ScalarRuns::Access& access, const ScalarRuns::Place& place, uint32_t count) {
  constexpr ptrdiff_t kReach = ptrdiff_t{1} << 30;  // So that a group's bytes fit in a ScalarOp.
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.Holds(access.site, access.at, access.bytes, access.writes) && other.op.api == place.api;
  });
  if (group == groups_.end()) {
    const ptrdiff_t before = std::min(access.at - place.low, kReach);
    const std::byte* const end = access.at + access.bytes;
    group = groups_.insert(
        group, {ScalarRuns::Describe(access, place), access.at - before, end + std::min(place.high - end, kReach)});
    group->op.address -= before;
  }
  AddPart(*group, access.at, access.bytes, count);
}

bool ScalarLog::TryToAdd(Site site, const std::byte* at, uint64_t bytes, bool writes) {
  if (!is_scattering() || part_count_ >= kMaxParts) return false;
  for (const Group& group : groups_) {
    if (!group.Holds(site, at, bytes, writes)) continue;
    AddPart(group, at, bytes, ScalarRuns::AccessesIn(bytes));
    return true;
  }
  return false;
}

inline void ScalarLog::AddPart(const Group& group, const std::byte* at, uint64_t bytes, uint32_t count) {
  if (part_count_ == parts_.size()) [[unlikely]]
    parts_.resize(2 * part_count_ + kFewParts);
  parts_[part_count_++] = {group.op.address + (at - group.low), static_cast<uint32_t>(bytes), count,
                           static_cast<uint32_t>(&group - groups_.data())};
}

void ScalarLog::Clear() {
  groups_.clear();
  part_count_ = 0;
}

void ScalarLog::EmitTo(Sink& sink, bool may_scatter) {
  const bool scatters = may_scatter && is_scattering();
  spans_.clear();
  for (const Group& group : groups_) spans_.push_back(group.op);
  const ScalarScatter scatter{spans_.front().site, spans_, std::span(parts_).first(part_count_)};
  Clear();
  if (!scatters) {
    // The sink may run a held call, which makes accesses of its own.
    std::vector<ScalarOp> ops;
    ops.reserve(scatter.parts.size());
    for (const ScalarScatter::Part& part : scatter.parts) ops.push_back(scatter.OpOf(part));
    for (const ScalarOp& op : ops) sink.Consume(op);
    return;
  }
  std::vector<std::pair<uint64_t, uint64_t>> ends(spans_.size(), {UINT64_MAX, 0});
  for (const ScalarScatter::Part& part : scatter.parts) {
    auto& [low, high] = ends[part.group];
    low = std::min(low, part.address);
    high = std::max(high, part.address + part.bytes);
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    spans_[i].address = ends[i].first;
    spans_[i].bytes = ends[i].second - ends[i].first;
  }
  sink.Consume(scatter);
}

}  // namespace aicsim::isa
