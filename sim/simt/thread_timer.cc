#include "sim/simt/thread_timer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>
#include <string>
#include <utility>

#include "isa/record/error.h"

namespace aicsim::sim::simt {
namespace {

using isa::ThreadAction;
using isa::ThreadOp;
using isa::WarpStep;

constexpr int kSectorShift = 7;
constexpr int kWordShift = 3;  // A subbank is 8 bytes wide.
constexpr uint32_t kMaxSubbanks = 64;
constexpr uint64_t kGeneration = uint64_t{1} << 48;
constexpr ptrdiff_t kMaxHolds = 32;

double Take(double& free, double now, double cycles) { return free = std::max(free, now) + cycles; }

// As when lanes branch on data. Only its ends are looked at.
bool IsRowWithHoles(const isa::ThreadWork& work, const WarpStep& step) {
  const uint64_t gaps = std::bit_width(step.lanes) - 1 - std::countr_zero(step.lanes);
  return work.AddressOf(step, step.count() - 1) - work.AddressOf(step, 0) == gaps * work.sites[step.site].action.bytes;
}

}  // namespace

Parameters::Parameters(const Chip& chip) {
  if (chip.Children("simt").empty()) return;
  schedulers = chip.Integer("simt.schedulers", 1, 64);
  subbanks = std::bit_floor<uint32_t>(chip.Integer("simt.subbanks", 1, kMaxSubbanks));
#define AICSIM_READ(name) name = chip.Number("simt." #name, 0, 1e5)
  AICSIM_READ(start_cycles), AICSIM_READ(atomic_growth), AICSIM_READ(issue_cycles), AICSIM_READ(dependent_cycles);
  AICSIM_READ(division_slots), AICSIM_READ(function_slots), AICSIM_READ(pass_cycles), AICSIM_READ(request_cycles);
  AICSIM_READ(ub_cycles), AICSIM_READ(hit_cycles), AICSIM_READ(miss_cycles), AICSIM_READ(store_cycles);
  AICSIM_READ(barrier_cycles), AICSIM_READ(sector_in_cycles), AICSIM_READ(sector_out_cycles);
  AICSIM_READ(ub_atomic_cycles), AICSIM_READ(gm_atomic_cycles), AICSIM_READ(posted_atomic_cycles);
#undef AICSIM_READ
  cold_share = chip.Number("simt.cold_share", 0, 1);
}

void ThreadTimer::Begin(const isa::ThreadWork& work) {
  if (p_.schedulers == 0) throw InputError("the chip's description has no [simt] table, so it cannot time threads");
  // The time of an empty launch has the start of each core's first function in it.
  const double start = now_ + (std::exchange(has_run_, true) ? p_.start_cycles : 0);
  warps_.assign((work.threads.x * work.threads.y * work.threads.z + isa::kWarpLanes - 1) / isa::kWarpLanes, {start});
  ready_.assign(warps_.size() * work.sites.size(), 0);
  schedulers_.resize(p_.schedulers);
  if (const size_t lines = work.cache_bytes / kSectorBytes; lines != cache_.size()) cache_.assign(lines, {});
  std::vector<SiteCounts>& counts = counts_[work.sites.data()];
  counts.resize(work.sites.size());
  site_counts_ = counts.data();
}

const Stretch& ThreadTimer::Time(const isa::ThreadWork& work) {
  work_ = &work;
  if (work.begins) Begin(work);
  stretch_.instructions = 0;
  stretch_.awaits_atomics = false;
  stretch_.holds.clear();
  stretch_.traffic.assign(work.sites.size(), {});
  for (const WarpStep& step : work.steps) {
    Warp& warp = warps_[step.warp];
    if (warp.next == warp.end) warp.next = &step;
    warp.end = &step + 1;
  }

  // The earliest warp comes first: its time, with its number in the lowest bits.
  constexpr uint64_t kNumbers = isa::kMaxThreads / isa::kWarpLanes - 1;
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  const auto place = [&](Warp& warp) {
    Wait(warp);
    return (std::bit_cast<uint64_t>(warp.time) & ~kNumbers) | (&warp - warps_.data());
  };
  for (Warp& warp : warps_) {
    if (warp.next != warp.end) queue.push(place(warp));
  }
  while (!queue.empty()) {
    Warp& warp = warps_[queue.top() & kNumbers];
    queue.pop();
    Advance(warp);
    if (++warp.next != warp.end) queue.push(place(warp));
  }

  double end = std::max(now_, std::ranges::max(warps_, {}, &Warp::time).time);
  if (work.end == isa::ThreadWork::End::kBarrier) {
    end = std::max(end + p_.barrier_cycles, stored_);
    for (Warp& warp : warps_) warp.time = end;
  } else if (work.end == isa::ThreadWork::End::kReturn) {
    end = std::max({end, unit_free_, port_free_});  // The chip's model adds the last store's way to L2.
    stored_ = 0;
  }
  stretch_.cycles = static_cast<uint64_t>(end) - static_cast<uint64_t>(std::exchange(now_, end));
  std::erase_if(stretch_.traffic, [](const Stretch::Traffic& traffic) { return traffic.sectors == 0; });
  std::ranges::stable_partition(stretch_.traffic, std::logical_not(), &Stretch::Traffic::writes);
  KeepLongestHolds();
  return stretch_;
}

void ThreadTimer::Hold(uint64_t sector, double cycles) {
  std::vector<Stretch::Hold>& holds = stretch_.holds;
  const auto place_of = [&](uint64_t key) -> uint32_t& {
    for (uint64_t slot = key * 0x9E3779B97F4A7C15 >> 32;; ++slot) {
      uint32_t& place = hold_places_[slot & (hold_places_.size() - 1)];
      if (place == 0 || holds[place - 1].sector == key) return place;
    }
  };
  if (2 * holds.size() >= hold_places_.size()) {
    hold_places_.assign(std::max<size_t>(64, 8 * holds.size()), 0);
    for (uint32_t i = 0; i < holds.size(); ++i) place_of(holds[i].sector) = i + 1;
  }
  uint32_t& place = place_of(sector);
  if (place == 0) holds.push_back({sector}), place = holds.size();
  holds[place - 1].cycles += cycles;
}

void ThreadTimer::KeepLongestHolds() {
  std::vector<Stretch::Hold>& holds = stretch_.holds;
  const auto end = holds.begin() + std::min(std::ssize(holds), kMaxHolds);
  std::ranges::partial_sort(holds, end, {},
                            [](const Stretch::Hold& hold) { return std::pair(-hold.cycles, hold.sector); });
  holds = std::vector(holds.begin(), end);
  hold_places_ = std::vector<uint32_t>();
}

// Loads overlap until a step needs one. A loop is taken to need all of a trip's before the next.
inline void ThreadTimer::Wait(Warp& warp) {
  const WarpStep& step = *warp.next;
  const isa::ThreadSite& site = work_->sites[step.site];
  const bool needs_all = step.jumped || site.action.op == ThreadOp::kBarrier;
  const double ready =
      std::max(warp.time, needs_all ? warp.loaded : ready_[step.warp * work_->sites.size() + site.after]);
  site_counts_[step.site].wait_cycles += ready - std::exchange(warp.time, ready);
}

inline void ThreadTimer::Advance(Warp& warp) {
  const WarpStep& step = *warp.next;
  const ThreadAction action = work_->sites[step.site].action;
  const double slots = 1.0 + static_cast<uint32_t>(step.work) +
                       p_.division_slots * static_cast<uint16_t>(step.work >> std::countr_zero(isa::kThreadDivision)) +
                       p_.function_slots * static_cast<uint16_t>(step.work >> std::countr_zero(isa::kThreadFunction));
  const double issued = Take(schedulers_[step.warp % p_.schedulers], warp.time, slots * p_.issue_cycles);
  warp.time = std::max(issued, warp.time + slots * p_.dependent_cycles);
  stretch_.instructions += static_cast<int64_t>(slots);
  SiteCounts& counts = site_counts_[step.site];
  counts.op = action.op;
  ++counts.steps;
  counts.lanes += step.count();
  counts.slots += slots;

  if (action.op == ThreadOp::kFence && !action.Has(ThreadAction::kNear)) warp.time = std::max(warp.time, stored_);
  if (action.op == ThreadOp::kRefresh) std::ranges::fill(cache_, Line());
  if (!step.accesses) return;
  const double ready = step.space == isa::Space::kUb ? InUb(step, issued) : InGm(step, issued);
  ready_[step.warp * work_->sites.size() + step.site] = ready;
  if (action.Has(ThreadAction::kResultUsed)) warp.loaded = std::max(warp.loaded, ready);
}

inline bool ThreadTimer::IsNew(uint64_t unit) {
  return std::exchange(seen_[(unit ^ unit >> 8) % seen_.size()], unit | generation_) != (unit | generation_);
}

template <class Visit>
inline void ThreadTimer::ForEachUnit(const WarpStep& step, int shift, Visit visit) {
  const int count = step.count();
  if (!step.listed && std::abs(step.stride) <= int64_t{1} << shift) {
    const auto [low, high] = std::minmax({step.address, work_->AddressOf(step, count - 1)});
    for (uint64_t unit = low >> shift; unit <= high >> shift; ++unit) visit(unit);
    return;
  }
  generation_ += kGeneration;
  for (int n = 0; n < count; ++n) {
    if (const uint64_t unit = work_->AddressOf(step, n) >> shift; IsNew(unit)) visit(unit);
  }
}

// Lanes in one word merge, and the other words of its subbank queue. So do the lanes of an atomic on one word.
double ThreadTimer::InUb(const WarpStep& step, double now) {
  const ThreadAction action = work_->sites[step.site].action;
  std::array<uint8_t, kMaxSubbanks> loads{};
  uint8_t passes = 0;
  const auto add = [&](uint64_t word) { passes = std::max(passes, ++loads[word & (p_.subbanks - 1)]); };
  if (action.op == ThreadOp::kAtomic) {
    for (int n = 0, count = step.count(); n < count; ++n) add(work_->AddressOf(step, n) >> kWordShift);
  } else {
    ForEachUnit(step, kWordShift, add);
  }
  SiteCounts& counts = site_counts_[step.site];
  ++counts.ub_requests;
  counts.passes += passes;
  counts.least_passes += std::min<int64_t>(passes, 1 + ((step.count() * action.bytes - 1) >> kWordShift) / p_.subbanks);
  return Take(unit_free_, now, passes * (action.op == ThreadOp::kAtomic ? p_.ub_atomic_cycles : p_.pass_cycles)) +
         p_.ub_cycles;
}

double ThreadTimer::InGm(const WarpStep& step, double now) {
  const ThreadAction action = work_->sites[step.site].action;
  SiteCounts& counts = site_counts_[step.site];
  Stretch::Traffic traffic = stretch_.traffic[step.site];
  traffic.writes = action.op != ThreadOp::kLoad;
  const bool is_cached = action.op == ThreadOp::kLoad && !action.Has(ThreadAction::kUncached);
  const double start = std::max(unit_free_, now);
  const uint64_t lines = cache_.size();
  const uint32_t before = traffic.sectors;
  double port = std::max(port_free_, start);
  const double sector_cycles = traffic.writes ? p_.sector_out_cycles : p_.sector_in_cycles;
  double ready = 0;
  int sectors = 0;
  ForEachUnit(step, kSectorShift, [&](uint64_t sector) {
    ++sectors;
    Line& line = cache_[static_cast<uint32_t>(sector * 0x9E3779B9U) * lines >> 32];
    if (is_cached && line.sector == sector) return void(ready = std::max(ready, line.ready));
    port += sector_cycles;
    if (is_cached) line = {sector, port + p_.miss_cycles};
    traffic.low = std::min(traffic.low, sector);
    traffic.high = std::max(traffic.high, sector);
    ++traffic.sectors;
  });
  if (traffic.warp < 0) traffic.warp = step.warp;
  traffic.trips += traffic.warp == step.warp ? 1 : 0;
  traffic.scattered |= step.listed ? !IsRowWithHoles(*work_, step) : std::abs(step.stride) > int64_t{kSectorBytes};
  stretch_.traffic[step.site] = traffic;
  unit_free_ = start + sectors * p_.request_cycles;
  ++counts.gm_requests;
  counts.sectors += sectors;
  counts.least_sectors += std::min(sectors, 1 + ((step.count() * action.bytes - 1) >> kSectorShift));
  counts.hits += sectors - (traffic.sectors - before);
  if (traffic.sectors != before) {
    port_free_ = port;
    ready = std::max(ready, port + p_.miss_cycles);
  }
  if (traffic.writes) stored_ = port + p_.store_cycles;
  if (action.op == ThreadOp::kAtomic) HoldSectors(step);
  return std::max(ready, unit_free_ + p_.hit_cycles);
}

// Each lane holds its sector in turn. Adds of 32 bits whose results nobody needs go faster, and side by side unless
// they meet in one word.
void ThreadTimer::HoldSectors(const WarpStep& step) {
  const ThreadAction action = work_->sites[step.site].action;
  const bool is_posted =
      !action.Has(ThreadAction::kResultUsed) && action.bytes <= 4 && action.combine <= isa::Combine::kSub;
  const auto hold = [&, cycles = is_posted ? p_.posted_atomic_cycles : p_.gm_atomic_cycles](uint64_t sector) {
    Hold(sector, cycles);
    site_counts_[step.site].atomic_cycles += cycles;
  };
  stretch_.awaits_atomics |= !is_posted;
  if (is_posted) ForEachUnit(step, kSectorShift, hold);
  if (is_posted && !step.listed && step.stride != 0) return;
  generation_ += kGeneration;
  for (int n = 0, count = step.count(); n < count; ++n) {
    const uint64_t address = work_->AddressOf(step, n);
    if (!is_posted || !IsNew(address / action.bytes)) hold(address >> kSectorShift);
  }
}

}  // namespace aicsim::sim::simt
