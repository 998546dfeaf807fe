#include "sim/check/needless.h"

#include <fmt/core.h>

namespace aicsim::sim::check {
namespace {

// Bounds the cost of a kernel with very many lines that order nothing. Lines beyond it get no advice.
constexpr size_t kMaxSuspects = 64;

bool SameLine(const Sync& a, const Sync& b) {
  return a.site == b.site && a.kind == b.kind && a.pipe == b.pipe && a.other == b.other && a.origin == b.origin;
}

bool Has(const std::vector<isa::Site>& sites, isa::Site site) { return std::ranges::find(sites, site) != sites.end(); }

}  // namespace

size_t NeedlessSyncs::Find(const Sync& sync) const {
  return std::ranges::find_if(lines_, [&](const Line& line) { return SameLine(line.sync, sync); }) - lines_.begin();
}

void NeedlessSyncs::Apply(const Sync& sync, const Order& order, const Clock& now) {
  if (sync.origin == Sync::Origin::kKernel) Note(sync, order, now);
  for (Suspect& suspect : suspects_) {
    Line& line = lines_[suspect.line];
    if (line.pending && *line.pending != now) line.avoidable = true;
    if (!SameLine(line.sync, sync)) suspect.without.Apply(sync, now);
  }
}

void NeedlessSyncs::Note(const Sync& sync, const Order& order, const Clock& now) {
  if (sync.kind == Sync::Kind::kSet) sets_[FlagOf(sync)] = {sync.site, now[sync.pipe] > 0};
  if (sync.kind != Sync::Kind::kWait && sync.kind != Sync::Kind::kBarrier) return;
  const size_t index = Find(sync);
  if (index == lines_.size()) {
    lines_.push_back({sync, suspects_.size() == kMaxSuspects, sync.kind == Sync::Kind::kBarrier});
    if (!lines_.back().needed) suspects_.push_back({index, order});
  }
  if (sync.kind == Sync::Kind::kBarrier) return;

  Line& line = lines_[index];
  const Set& set = sets_[FlagOf(sync)];
  if (!Has(line.sets, set.site)) line.sets.push_back(set.site);
  if (set.follows_work && !line.pending) line.pending = now;
  // A set and a wait side by side are no part of a loop's pipelining.
  if (const int apart = sync.site.line() - set.site.line(); apart == 0 || apart == 1) line.avoidable = true;
}

void NeedlessSyncs::Learn(Pipe pipe, const Clock& clock) {
  for (Suspect& suspect : suspects_) suspect.without.Learn(pipe, clock);
}

template <class Differs>
void NeedlessSyncs::Clear(Differs differs) {
  std::erase_if(suspects_,
                [&](const Suspect& suspect) { return lines_[suspect.line].needed = differs(suspect.without); });
}

void NeedlessSyncs::Rely(Pipe pipe, Pipe earlier, Epoch epoch) {
  Clear([&](const Order& without) { return without.Before(pipe)[earlier] < epoch; });
}

void NeedlessSyncs::RelyOnAwaits(Pipe pipe, Epoch awaits) {
  Clear([&](const Order& without) { return without.Before(pipe).awaits < awaits; });
}

void NeedlessSyncs::RelyOnAll(Pipe pipe, const Order& order, const Clock& now) {
  Clear([&](const Order& without) { return without.After(pipe, now) != order.After(pipe, now); });
}

void NeedlessSyncs::List(std::vector<Clock>& clocks) const {
  for (const Suspect& suspect : suspects_) suspect.without.List(clocks);
}

void NeedlessSyncs::Merge(const NeedlessSyncs& other) {
  for (const Line& line : other.lines_) {
    const size_t index = Find(line.sync);
    if (index == lines_.size()) lines_.push_back(line);
    Line& merged = lines_[index];
    merged.needed |= line.needed;
    merged.avoidable |= line.avoidable;
    for (const isa::Site set : line.sets) {
      if (!Has(merged.sets, set)) merged.sets.push_back(set);
    }
  }
}

std::vector<isa::Site> NeedlessSyncs::Needed() const {
  std::vector<isa::Site> sites;
  for (const Line& line : lines_) {
    if (line.needed) sites.push_back(line.sync.site);
  }
  return sites;
}

std::vector<isa::Fault> NeedlessSyncs::Advise(const NeedlessSyncs& all) const {
  constexpr std::string_view kCaveat = "unless it serves a shape that this run did not have";
  std::vector<isa::Fault> advice;
  for (const Line& own : lines_) {
    const Line& line = all.lines_[all.Find(own.sync)];
    const auto shares_a_set = [&](const Line& other) {
      return other.needed && std::ranges::any_of(line.sets, [&](isa::Site set) { return Has(other.sets, set); });
    };
    if (line.needed || !line.avoidable || std::ranges::any_of(all.lines_, shares_a_set)) continue;
    const Sync& sync = line.sync;
    if (sync.kind == Sync::Kind::kBarrier) {
      advice.push_back(
          {isa::FaultKind::kNeedlessSync, sync.site,
           fmt::format("this PIPE_{} barrier orders nothing that is not ordered without it", Name(sync.pipe)),
           fmt::format("remove it, {}; then run again before removing another", kCaveat)});
    } else {
      advice.push_back({isa::FaultKind::kNeedlessSync,
                        sync.site,
                        fmt::format("this {}_{} flag orders nothing that is not ordered without it", Name(sync.other),
                                    Name(sync.pipe)),
                        fmt::format("remove the set and the wait, {}; then run again before removing another", kCaveat),
                        {{line.sets.front(), "it is set here"}}});
    }
  }
  return advice;
}

}  // namespace aicsim::sim::check
