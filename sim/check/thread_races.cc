#include "sim/check/thread_races.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace aicsim::sim::check {
namespace {

using isa::ThreadAction;
using isa::ThreadOp;
using isa::WarpStep;
using StampKind = Stamp::Kind;

constexpr uint64_t kCachedLineBytes = 128;

const char* VerbOf(Stamp stamp) {
  return stamp.kind() <= StampKind::kPoll     ? "reads"
         : stamp.kind() == StampKind::kAtomic ? "atomically updates"
                                              : "writes";
}

bool Conflict(StampKind a, StampKind b) {
  const auto [low, high] = std::minmax(a, b);
  return high > StampKind::kPoll && (low == StampKind::kLoad || low >= StampKind::kStore || high == StampKind::kStore);
}

// Of the same time and kind.
bool AreOfOneSort(Stamp a, Stamp b) { return (a.bits ^ b.bits) >> Stamp::kKindShift == 0; }

// Visits (place, lane, address) for each lane that takes part.
template <class Visit>
[[gnu::always_inline]] inline void ForEachAddress(const isa::ThreadWork& work, const WarpStep& step, Visit visit) {
  const uint64_t* const list = step.listed ? &work.addresses[step.address] : nullptr;
  const int64_t stride = step.stride;
  uint64_t address = step.address;
  uint32_t n = 0;
  for (uint32_t lanes = step.lanes; lanes != 0; lanes &= lanes - 1, address += stride, ++n)
    visit(n, static_cast<uint32_t>(std::countr_zero(lanes)), list != nullptr ? list[n] : address);
}

// An access that is out of line with its size is taken byte by byte.
template <class Visit>
void ForEachCell(Stamps& stamps, uint64_t address, int shift, bool is_lone, Visit visit) {
  const uint64_t bytes = uint64_t{1} << shift;
  const bool is_aligned = (address & (bytes - 1)) == 0;
  for (const uint64_t end = address + (is_aligned ? 1 : bytes); address != end; ++address) {
    for (Cell& cell : stamps.At(address, is_aligned ? shift : 0, is_lone)) visit(cell);
  }
}

// Whether its lanes lie far apart, with nothing to show that others will fill the gaps.
bool IsLone(const isa::ThreadWork& work, const WarpStep& step, Stamps& stamps) {
  constexpr int64_t kFarElements = 16;
  if (step.space != isa::Space::kGm) return false;
  const int64_t bytes = work.sites[step.site].action.bytes;
  const int gaps = step.count() - 1;
  const uint64_t first = work.AddressOf(step, 0);
  if (std::abs(static_cast<int64_t>(work.AddressOf(step, gaps) - first)) < gaps * kFarElements * bytes) return false;
  return (step.scattered && step.listed) || !stamps.HasNeighbours(first, bytes);
}

}  // namespace

void ThreadRaces::BeginStretch(const isa::ThreadWork& work, Epoch awaits) {
  work_ = &work;
  if (!state_) state_.emplace(spare_);
  if (work.begins) {
    block_ = work.block;
    awaits_ = awaits;
    has_found_error_ = false;
    reported_.clear();
    for (Warp& warp : state_->warps) warp.fenced_at = warp.just_fenced[0] = warp.just_fenced[1] = 0;
    time_ = 0;
    if (work.synchronises) call_ = shared_.order.Begin({work.sites, work.block, core_, awaits});
  }
  if (work.synchronises && (work.begins || !work.steps.empty())) shared_.order.Resume(call_);
  if (work.begins) Meet();
  if (!work.talks || !work.synchronises || work.steps.empty()) return;
  const uint32_t threads = work.threads.x * work.threads.y * work.threads.z;
  for (Warp& warp : std::span(state_->warps).first((threads - 1) / isa::kWarpLanes + 1))
    warp.known = shared_.order.Join(warp.known, state_->told);
}

void ThreadRaces::EndStretch() {
  if (work_->end == isa::ThreadWork::End::kPause) return;
  state_->gm.Clear();
  work_->end == isa::ThreadWork::End::kBarrier ? Meet() : state_->ub.Clear();
}

void ThreadRaces::EndBlock() { state_.reset(); }

// The block's threads learn all that any of them has done or knows.
void ThreadRaces::Meet() {
  if (!work_->synchronises) return void(met_at_ = ++time_);
  ThreadOrder& order = shared_.order;
  const auto join = [&](auto of) {
    ThreadOrder::Node all = 0;
    for (ThreadOrder::Node last = 0; Warp & warp : state_->warps) {
      if (of(warp) != std::exchange(last, of(warp))) all = order.Join(all, last);
    }
    return all;
  };
  const Release release{join([](Warp& warp) { return warp.release.wide; }),
                        join([](Warp& warp) { return warp.release.near; })};
  met_at_ = order.Add(ThreadOrder::kAllWarps, join([](Warp& warp) { return warp.known; }));
  for (Warp& warp : state_->warps) warp.known = met_at_, warp.release = release;
}

void ThreadRaces::Follow(const WarpStep& step) {
  const ThreadAction action = work_->sites[step.site].action;
  if (action.op == ThreadOp::kFence) Fence(step);
  if (action.op == ThreadOp::kRefresh) state_->cache.clear();
  if (action.op == ThreadOp::kBallot && action.Has(ThreadAction::kNear))
    state_->warps[step.warp].fenced_at = work_->synchronises ? shared_.order.Add(ThreadOrder::kNoWarp, 0) : ++time_;
}

// Lanes go in lockstep, so one lane's fence serves its warp.
void ThreadRaces::Fence(const WarpStep& step) {
  Warp& warp = state_->warps[step.warp];
  warp.fenced_at = shared_.order.Add(step.warp, warp.known);
  (work_->sites[step.site].action.Has(ThreadAction::kNear) ? warp.release.near : warp.release.wide) = warp.fenced_at;
  for (uint32_t& lanes : warp.just_fenced) lanes |= step.lanes;
}

ThreadRaces::Novelty ThreadRaces::Access(const WarpStep& step) {
  step_ = &step;
  const ThreadAction action = work_->sites[step.site].action;
  const StampKind kind = action.op == ThreadOp::kStore      ? StampKind::kStore
                         : action.op == ThreadOp::kAtomic   ? StampKind::kAtomic
                         : action.Has(ThreadAction::kPolls) ? StampKind::kPoll
                                                            : StampKind::kLoad;
  const Stamp like = Stamp::Of(now(), kind, step.site, step.warp * isa::kWarpLanes);
  if (work_->synchronises) return Synchronise(step, like);
  Stamps& stamps = step.space == isa::Space::kUb ? state_->ub : state_->gm;
  return kind == StampKind::kStore ? StampAll<true>(step, stamps, like) : StampAll<false>(step, stamps, like);
}

template <bool kStores>
ThreadRaces::Novelty ThreadRaces::StampAll(const WarpStep& step, Stamps& stamps, Stamp like) {
  const uint32_t bytes = work_->sites[step.site].action.bytes;
  const int shift = std::countr_zero(bytes);
  const uint64_t since = Stamp::Of(met_at_).bits;
  uint32_t untouched = 0;
  uint32_t unwritten = 0;
  const auto visit = [&](Cell& cell, uint32_t n, uint32_t lane, uint64_t address) __attribute__((always_inline)) {
    const Stamp own{like.bits + lane};
    // Two lanes stand for their warp.
    if (!kStores && cell.first.warp() == like.warp() && AreOfOneSort(cell.second, like) &&
        AreOfOneSort(cell.first, like))
      return;
    if (cell.store.bits == 0) {
      unwritten |= 1U << n;
      untouched |= uint32_t{(cell.first.bits | cell.second.bits) == 0} << n;
    }
    const auto is_old = [&](Stamp other) { return other.bits < since; };
    const auto is_before = [&](Stamp other) { return is_old(other) || other.thread() == own.thread(); };
    if (kStores && is_before(cell.store) && is_before(cell.first) && is_before(cell.second)) {
      cell = {own};
    } else if (!kStores && is_before(cell.store) && is_old(cell.first) && is_before(cell.second)) {
      cell.first = own;
    } else {
      Compare(cell, own, address);
    }
  };

  const auto is_crowded = [like](const Cell* cell) {
    return !kStores && cell != nullptr && (cell->second.bits ^ (like.bits | Stamp::kCrowded)) < Stamp::kCrowded;
  };
  // Counters and tables, which every warp uses.
  if (!kStores && step.listed &&
      std::ranges::all_of(work_->addresses.subspan(step.address, step.count()),
                          [&](uint64_t address) { return is_crowded(stamps.RecentAt(address, shift)); })) {
    return {};
  }
  // A row on fresh memory, as most results are.
  if (step.lanes == ~0U && !step.listed && step.stride == bytes && step.space == isa::Space::kGm) {
    const std::span<Cell> row = stamps.RowAt(step.address, shift, isa::kWarpLanes);
    uint64_t any = row.empty() ? 1 : 0;
    for (const Cell& cell : row) any |= cell.store.bits | cell.first.bits | cell.second.bits;
    if (any == 0) {
      for (uint64_t own = like.bits; Cell & cell : row) (kStores ? cell.store : cell.first).bits = own++;
      return {~0U, ~0U};
    }
  }
  const bool is_lone = IsLone(*work_, step, stamps);
  if (is_lone)
    ForEachAddress(*work_, step, [&](uint32_t, uint32_t, uint64_t address) __attribute__((always_inline)) {
      stamps.Prefetch(address);
    });
  ForEachAddress(*work_, step, [&](uint32_t n, uint32_t lane, uint64_t address) __attribute__((always_inline)) {
    if (Cell* cell = stamps.RecentAt(address, shift)) [[likely]]
      return is_crowded(cell) ? void() : visit(*cell, n, lane, address);
    Novelty novelty;
    ForEachCell(stamps, address, shift, is_lone,
                [&](Cell& cell) { Touch(cell, {like.bits + lane}, address, n, novelty); });
    untouched |= novelty.untouched;
    unwritten |= novelty.unwritten;
  });
  return {untouched, unwritten};
}

void ThreadRaces::Touch(Cell& cell, Stamp own, uint64_t address, uint32_t place, Novelty& novelty) {
  novelty.untouched |= uint32_t{(cell.store.bits | cell.first.bits | cell.second.bits) == 0} << place;
  novelty.unwritten |= uint32_t{cell.store.bits == 0} << place;
  Compare(cell, own, address);
}

ThreadRaces::Novelty ThreadRaces::Synchronise(const WarpStep& step, Stamp like) {
  ThreadOrder& order = shared_.order;
  const ThreadAction action = work_->sites[step.site].action;
  const bool in_gm = step.space == isa::Space::kGm;
  Releases& releases = in_gm ? shared_.releases : state_->ub_releases;
  Warp& warp = state_->warps[step.warp];
  const bool is_plain = action.op != ThreadOp::kAtomic && !action.Has(ThreadAction::kUncached);
  const bool acquires = !is_plain && action.op != ThreadOp::kStore && action.Has(ThreadAction::kResultUsed);
  // Stores write through, so the first after a fence is as good as a volatile one.
  const uint32_t signals = action.op == ThreadOp::kLoad ? 0 : is_plain ? warp.just_fenced[in_gm] : ~0U;
  if (action.op != ThreadOp::kLoad) warp.just_fenced[in_gm] &= ~step.lanes;

  Stamps& stamps = in_gm ? shared_.gm : state_->ub;
  const bool is_lone = IsLone(*work_, step, stamps);
  Novelty novelty;
  ForEachAddress(*work_, step, [&](uint32_t n, uint32_t lane, uint64_t address) {
    const bool is_signal = (signals >> lane & 1) != 0;
    const Stamp own =
        Stamp::Of(order.now(), is_signal && action.op == ThreadOp::kStore ? StampKind::kSignal : like.kind(), step.site,
                  like.thread() + lane);
    const auto found = acquires || is_signal ? releases.find(address) : releases.end();
    const Release left = found != releases.end() ? found->second : Release();
    const ThreadOrder::Node near = left.block == block_ ? left.near : 0;
    if (acquires) {
      warp.known = order.Join(warp.known, order.Join(left.wide, near));
      warp.release = {order.Join(warp.release.wide, left.wide), order.Join(warp.release.near, near)};
    }
    if (is_signal && (found != releases.end() || (warp.release.wide | warp.release.near) != 0)) {
      if (!in_gm && !work_->is_kernel)
        state_->told = order.Join(state_->told, order.Join(warp.release.wide, warp.release.near));
      const bool adds = action.op == ThreadOp::kAtomic;
      releases[address] = {order.Join(warp.release.wide, adds ? left.wide : 0),
                           order.Join(warp.release.near, adds ? near : 0), block_};
    }
    ForEachCell(stamps, address, std::countr_zero(action.bytes), is_lone, [&](Cell& cell) {
      novelty.untouched |= uint32_t{(cell.store.bits | cell.first.bits | cell.second.bits) == 0} << n;
      novelty.unwritten |= uint32_t{cell.store.bits == 0} << n;
      if (in_gm && is_plain && action.op == ThreadOp::kLoad) CheckCache(cell, own, address);
      // It has seen what these wrote, so they come before whatever follows it.
      for (Stamp* other : {&cell.store, &cell.first, &cell.second}) {
        const bool is_meant = other->kind() == StampKind::kSignal || other->kind() == StampKind::kAtomic;
        if (acquires && is_meant && own.kind() != StampKind::kLoad) *other = {};
      }
      Compare(cell, own, address);
    });
  });
  return novelty;
}

void ThreadRaces::Compare(Cell& cell, Stamp own, uint64_t address) {
  for (const Stamp other : {cell.store, cell.first, cell.second}) {
    if (other.bits != 0 && Conflict(other.kind(), own.kind()) && !Precedes(other, own)) ReportRace(other, own, address);
  }
  if (own.kind() >= StampKind::kStore) return void(cell = {own});
  const auto is_own_block = [&](Stamp other) {
    const ThreadOrder::Call* call = work_->synchronises ? shared_.order.CallAt(other.time()) : nullptr;
    return call == nullptr || call->block == block_;
  };
  for (Stamp* other : {&cell.first, &cell.second}) {
    const bool is_spent = other->time() < met_at_ || (other->thread() == own.thread() && other->kind() == own.kind());
    if (is_spent && is_own_block(*other)) return void(*other = own);
  }
  // The two that are kept are of different warps, if they can be.
  const bool is_like_second = own.warp() == cell.second.warp() && is_own_block(cell.second);
  const bool is_like_first = own.warp() == cell.first.warp() && is_own_block(cell.first);
  (is_like_first && !is_like_second ? cell.first : cell.second) = own;
  if (AreOfOneSort(cell.first, cell.second) && cell.first.warp() != cell.second.warp())
    cell.second.bits |= Stamp::kCrowded;
}

inline bool ThreadRaces::Precedes(Stamp other, Stamp own) {
  const ThreadOrder::Call* call = work_->synchronises ? shared_.order.CallAt(other.time()) : nullptr;
  // What a barrier between cores orders is left to the checks that know of it.
  if (work_->synchronises && (call == nullptr || (call->awaits != awaits_ && call->block != block_))) return true;
  const Warp& warp = state_->warps[own.warp()];
  if (call == nullptr || call->block == block_) {
    if (other.time() < met_at_ || other.thread() == own.thread()) return true;
    if (other.warp() == own.warp() && other.time() < warp.fenced_at) return true;
  }
  return call != nullptr && shared_.order.Knows(warp.known, other.time(), other.warp());
}

void ThreadRaces::CheckCache(const Cell& cell, Stamp own, uint64_t address) {
  const uint64_t line = address / kCachedLineBytes;
  state_->cache.resize(work_->cache_bytes / kCachedLineBytes);
  CachedLine& cached = state_->cache[line % state_->cache.size()];
  if (cached.line != line) cached = {line, own.time()};
  for (const Stamp other : {cell.store, cell.first, cell.second}) {
    if (other.time() <= cached.time || other.kind() <= StampKind::kPoll || own.kind() == StampKind::kPoll) continue;
    const ThreadOrder::Call* call = shared_.order.CallAt(other.time());
    if (call == nullptr || call->core == core_ || !Precedes(other, own)) continue;
    const isa::ThreadSite& site = work_->sites[own.site()];
    if (!IsNews(site, call->sites[other.site()], FaultKind::kStaleCache, isa::Severity::kWarning)) continue;
    const Span bytes = BytesAt(address, site.action.bytes);
    report_(StaleLoad(
        site.site(), call->sites[other.site()].site(),
        fmt::format("thread {} of block {}", other.thread(), call->block),
        fmt::format("{}, in thread {} of block {}", report_.Describe(isa::Space::kGm, bytes), own.thread(), block_)));
  }
}

bool ThreadRaces::IsNews(const isa::ThreadSite& a, const isa::ThreadSite& b, FaultKind kind, isa::Severity severity) {
  return reported_.emplace(std::min(&a, &b, std::less()), std::max(&a, &b, std::less()), kind, severity).second;
}

[[gnu::noinline]] void ThreadRaces::ReportRace(Stamp other, Stamp own, uint64_t address) {
  const ThreadOrder::Call* call = work_->synchronises ? shared_.order.CallAt(other.time()) : nullptr;
  const bool is_inside = call == nullptr || call->block == block_;
  const isa::ThreadSite& site = work_->sites[own.site()];
  const isa::ThreadSite& earlier = (call != nullptr ? call->sites : work_->sites)[other.site()];
  const auto may_poll = [](const isa::ThreadSite& load, Stamp write) {
    return load.action.op == ThreadOp::kLoad && load.action.Has(ThreadAction::kUncached) &&
           write.kind() == StampKind::kAtomic;
  };
  const char* excuse = nullptr;
  if ((step_->unchanged >> own.thread() % isa::kWarpLanes & 1) != 0 && other.kind() >= StampKind::kStore &&
      own.kind() >= StampKind::kStore) {
    excuse = "both store the same value in this run";
  } else if (work_->synchronises && (may_poll(site, other) || may_poll(earlier, own))) {
    excuse = "the load is volatile; if it is meant to see the value as it changes, all is well";
  } else if (is_inside && other.warp() == own.warp() && other.site() != own.site()) {
    excuse = "they are lanes of one warp, which lockstep orders for as long as the compiler keeps them together";
  }
  const isa::Severity severity = excuse != nullptr ? isa::Severity::kWarning : isa::Severity::kError;
  const FaultKind kind = is_inside ? FaultKind::kThreadRace : FaultKind::kCoreRace;
  has_found_error_ |= excuse == nullptr;
  if (!IsNews(site, earlier, kind, severity)) return;

  const auto name = [&](Stamp stamp, int64_t block) {
    return is_inside ? fmt::format("thread {}", stamp.thread())
                     : fmt::format("thread {} of block {}", stamp.thread(), block);
  };
  const std::string whose = name(other, is_inside ? block_ : call->block);
  const std::string bytes = report_.Describe(step_->space, BytesAt(address, site.action.bytes));
  isa::Fault fault{kind,
                   site.site(),
                   fmt::format("{} {} bytes that {} {}", name(own, block_), VerbOf(own), whose, VerbOf(other)),
                   &earlier == &site ? "give each thread its own element, or use an atomic"
                   : is_inside       ? "put asc_syncthreads() between the two lines"
                               : "after the earlier access call asc_threadfence() and then set a flag; before the "
                                 "later one, wait for that flag",
                   {{earlier.site(), fmt::format("{} {} them here, {}", whose, VerbOf(other),
                                                 work_->synchronises ? "and no barrier or fence and flag orders the two"
                                                                     : "with no barrier between")},
                    {{}, is_inside ? fmt::format("{}, in block {}", bytes, block_) : bytes}},
                   severity};
  if (excuse != nullptr) fault.notes.push_back({{}, excuse});
  report_(std::move(fault));
}

isa::Fault StaleLoad(isa::Site load, isa::Site write, std::string_view writer, std::string where) {
  return {FaultKind::kStaleCache,
          load,
          "a thread's load may give an old copy from the data cache, which an earlier load filled",
          "read it through a volatile pointer or asc_ldcg, or call asc_dcci_entire first",
          {{write, fmt::format("{} has written it here since", writer)}, {{}, std::move(where)}}};
}

}  // namespace aicsim::sim::check
