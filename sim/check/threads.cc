#include "sim/check/threads.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/core/core.h"

namespace aicsim::sim::check {
namespace {

using isa::ThreadAction;
using isa::ThreadOp;
using isa::WarpStep;

// GM has a table of stamps in which a later address displaces an earlier, so that memory does not grow with tensors.
constexpr int kGmStampBits = 16;
constexpr uint16_t kManyReaders = 0x8000;
// A core's first scattered loads are followed one by one. Later ones stand for all the bytes that they span.
constexpr int64_t kExactLanes = 1024;
constexpr size_t kCachedLoads = 64;
constexpr int64_t kThreadLineBytes = 128;

const char* VerbOf(ThreadOp op) {
  return op == ThreadOp::kLoad ? "reads" : op == ThreadOp::kStore ? "writes" : "atomically updates";
}

}  // namespace

void ThreadChecks::Bitmap::Set(uint64_t address, uint64_t bytes) {
  if (words.empty()) words.resize(isa::Core::kMaxUbBytes / 64);
  low = std::min(low, address / 64);
  high = std::max(high, (address + bytes + 63) / 64);
  for (uint64_t part = 0; bytes != 0; address += part, bytes -= part) {
    part = std::min(bytes, 64 - address % 64);
    words[address / 64] |= ~uint64_t{0} >> (64 - part) << address % 64;
  }
}

void ThreadChecks::Bitmap::MoveTo(const Access& like, std::vector<Access>& accesses) {
  const size_t first = accesses.size();
  Span run;
  const auto end_run = [&] {
    if (run.empty()) return;
    accesses.emplace_back(like).bytes = Shape(run);
    FoldLast(accesses, first);
  };
  for (size_t index = low; index < high; ++index) {
    for (uint64_t word = std::exchange(words[index], 0); word != 0; word &= word + (word & -word)) {
      const int64_t begin = static_cast<int64_t>(64 * index) + std::countr_zero(word);
      if (begin != run.end) end_run(), run.begin = begin;
      run.end = begin + std::countr_one(word >> std::countr_zero(word));
    }
  }
  end_run();
  low = SIZE_MAX;
  high = 0;
}

void ThreadChecks::Begin(const isa::ThreadWork& work) {
  first_interval_ = ++interval_;
  uint8_t grain = 8;
  fences_ = false;
  for (const isa::ThreadSite& site : work.sites) {
    if (site.action.is_access() && site.action.op != ThreadOp::kLoad) {
      grain = std::min<uint8_t>(grain, site.action.Has(ThreadAction::kAligned) ? site.action.bytes : 1);
    }
    fences_ |= site.action.op == ThreadOp::kFence;
  }
  grain_shift_ = std::countr_zero(grain);
  reported_.clear();
  written_allocations_.clear();
  reaches_.resize(std::max(reaches_.size(), work.sites.size()));
}

Span ThreadChecks::AllocationOf(uint64_t address) {
  const auto at = static_cast<int64_t>(address);
  if (!last_allocation_.Contains({at, at + 1})) last_allocation_ = AddressesOf(*memory_.AtDeviceAddress(address));
  return last_allocation_;
}

const ThreadChecks::Effects& ThreadChecks::Check(const isa::ThreadWork& work) {
  work_ = &work;
  if (work.begins) Begin(work);
  effects_.relied_on.clear();
  effects_.accesses.clear();
  const auto is_written = [this](Span allocation) { return std::ranges::count(written_allocations_, allocation) != 0; };
  for (const WarpStep& step : work.steps) {
    if (!step.accesses || step.space != isa::Space::kGm || work.sites[step.site].action.op == ThreadOp::kLoad) continue;
    if (const Span allocation = AllocationOf(work.AddressOf(step, 0)); !is_written(allocation))
      written_allocations_.push_back(allocation);
  }

  for (const WarpStep& step : work.steps) {
    const ThreadAction action = work.sites[step.site].action;
    effects_.publishes |= action.op == ThreadOp::kFence;
    if (action.op == ThreadOp::kRefresh) cached_.clear(), stale_.clear();
    if (!step.accesses) continue;
    if (step.space == isa::Space::kUb) {
      AddUb(step, Stamped(step));
      continue;
    }
    effects_.polls |=
        action.op == ThreadOp::kAtomic || (action.op == ThreadOp::kLoad && action.Has(ThreadAction::kUncached));
    Reach& reach = reaches_[step.site];
    const Span allocation = AllocationOf(work.AddressOf(step, 0));
    const bool may_race = is_written(allocation);
    if (!may_race && step.listed && (exact_lanes_ += step.count()) > kExactLanes) {
      const auto [low, high] = std::ranges::minmax(work.addresses.subspan(step.address, step.count()));
      const Span span{static_cast<int64_t>(low), static_cast<int64_t>(high + action.bytes)};
      Span& all = reach.spans.try_emplace(allocation.begin, span).first->second;
      all = all.With(span);
      continue;
    }
    const uint32_t written = may_race ? Stamped(step) : 0;
    AddGm(step, action.op == ThreadOp::kStore ? step.lanes : written, reach.gm);
    if (action.op != ThreadOp::kStore) AddGm(step, step.lanes & ~written, reach.unwritten_gm);
  }
  Collect();
  if (work.end == isa::ThreadWork::End::kBarrier) ++interval_;
  return effects_;
}

uint32_t ThreadChecks::Stamped(const WarpStep& step) {
  const bool in_ub = step.space == isa::Space::kUb;
  Stamps& table = in_ub ? ub_stamps_ : gm_stamps_;
  if (table == nullptr)
    table.reset(static_cast<Stamp*>(std::calloc(in_ub ? isa::Core::kMaxUbBytes : 1 << kGmStampBits, sizeof(Stamp))));
  Stamp* const stamps = table.get();
  const isa::ThreadWork& work = *work_;
  const ThreadAction action = work.sites[step.site].action;
  const uint32_t interval = interval_;
  const int shift = grain_shift_;
  const uint64_t grains = std::max(1, action.bytes >> shift);
  uint32_t written = step.lanes;
  int n = 0;
  for (uint32_t lanes = step.lanes; lanes != 0; lanes &= lanes - 1, ++n) {
    const int lane = std::countr_zero(lanes);
    const auto thread = static_cast<uint16_t>(step.warp * isa::kWarpLanes + lane + 1);
    const uint64_t address = work.AddressOf(step, n);
    for (uint64_t grain = address >> shift, end = grain + grains; grain != end; ++grain) {
      const auto tag = static_cast<uint32_t>(in_ub ? 0 : grain >> kGmStampBits);
      Stamp& stamp = stamps[in_ub ? grain : static_cast<uint16_t>(grain + (tag * 0x9E3779B9U >> 16))];
      if (stamp.interval != interval || stamp.tag != tag) {
        const bool is_known = stamp.interval >= first_interval_ && stamp.tag == tag;
        stamp = {tag, interval, 0, is_known ? stamp.write_site : uint16_t{0}, 0, 0};
      }
      if (stamp.write_site == 0) written &= ~(1U << lane);
      if (stamp.writer != 0 && stamp.writer != thread &&
          (action.op != ThreadOp::kAtomic || work.sites[stamp.write_site].action.op != ThreadOp::kAtomic))
          [[unlikely]] {
        ReportRace(step, thread - 1, address, stamp.writer - 1, stamp.write_site);
      }
      if (action.op == ThreadOp::kLoad) {
        if (stamp.reader == thread) continue;
        if (stamp.reader == 0) stamp.read_site = step.site;
        stamp.reader = stamp.reader == 0 ? thread : stamp.reader | kManyReaders;
        continue;
      }
      if (stamp.reader != 0 && stamp.reader != thread) [[unlikely]] {
        const uint32_t reader = stamp.reader & ~kManyReaders;
        ReportRace(step, thread - 1, address, reader == thread ? isa::kMaxThreads : reader - 1, stamp.read_site);
      }
      stamp.writer = thread;
      stamp.write_site = step.site;
    }
  }
  return written;
}

void ThreadChecks::ReportRace(const WarpStep& step, uint32_t thread, uint64_t address, uint32_t other,
                              uint16_t other_site) {
  const isa::ThreadSite& site = work_->sites[step.site];
  const isa::ThreadSite& earlier = work_->sites[other_site];
  const bool changes_nothing = (step.unchanged >> thread % isa::kWarpLanes & 1) != 0;
  const char* excuse = nullptr;
  if (changes_nothing && earlier.action.op == ThreadOp::kStore) {
    excuse = "both store the same value in this run";
  } else if (fences_) {
    excuse = "the function has fences, and what they order by hand is not followed";
  } else if (other / isa::kWarpLanes == step.warp && other_site != step.site) {
    excuse = "they are lanes of one warp, which lockstep orders for as long as the compiler keeps them together";
  }
  const isa::Severity severity = excuse != nullptr ? isa::Severity::kWarning : isa::Severity::kError;
  if (!reported_.emplace(std::min(step.site, other_site), std::max(step.site, other_site), severity).second) return;
  const std::string whose = other == isa::kMaxThreads ? "another thread" : fmt::format("thread {}", other);
  const Span bytes = Span{0, site.action.bytes}.Shifted(static_cast<int64_t>(address));
  isa::Fault fault{
      isa::FaultKind::kThreadRace,
      site.site(),
      fmt::format("thread {} {} bytes that {} {}", thread, VerbOf(site.action.op), whose, VerbOf(earlier.action.op)),
      other_site == step.site ? "give each thread its own element, or use an atomic"
                              : "put asc_syncthreads() between the two lines",
      {{earlier.site(), fmt::format("{} {} them here, with no barrier between", whose, VerbOf(earlier.action.op))},
       {{}, fmt::format("{}, in block {}", report_.Describe(step.space, bytes), work_->block)}},
      severity};
  if (excuse != nullptr) fault.notes.push_back({{}, excuse});
  report_(std::move(fault));
}

Access ThreadChecks::Like(uint16_t site, isa::Space space) const {
  const ThreadOp op = work_->sites[site].action.op;
  const Mode mode = op == ThreadOp::kLoad ? Mode::kRead : op == ThreadOp::kStore ? Mode::kWrite : Mode::kAtomic;
  return {work_->sites[site].site(), "a thread", space, mode, /*by_register=*/true};
}

// An access to what the function has written adds nothing to that write.
void ThreadChecks::AddUb(const WarpStep& step, uint32_t written) {
  const ThreadAction action = work_->sites[step.site].action;
  const uint32_t lanes = step.lanes & ~written;
  if (lanes == 0) return;
  const auto add = [&](Bitmap& bitmap) {
    if (lanes == step.lanes && !step.listed && step.stride == action.bytes)
      return bitmap.Set(step.address, uint64_t{action.bytes} * step.count());
    int n = 0;
    for (uint32_t left = step.lanes; left != 0; left &= left - 1, ++n) {
      if ((lanes & left & -left) != 0) bitmap.Set(work_->AddressOf(step, n), action.bytes);
    }
  };
  if (action.op != ThreadOp::kLoad) add(reaches_[step.site].ub);
  if (action.op != ThreadOp::kStore) add(reaches_[step.site].unwritten_ub);
}

// Evenly spaced lanes make one shape.
void ThreadChecks::AddGm(const WarpStep& step, uint32_t lanes, std::vector<Access>& accesses) const {
  if (lanes == 0) return;
  const uint64_t bytes = work_->sites[step.site].action.bytes;
  const auto add = [&](uint64_t address, int64_t stride, uint32_t count) {
    Access& access = accesses.emplace_back(Like(step.site, isa::Space::kGm));
    access.bytes = Shape(isa::Region{isa::Space::kGm, address, bytes, 1, {{{count, stride}}}});
    FoldLast(accesses, accesses.size() - std::min<size_t>(accesses.size(), 4));
  };
  if (lanes == step.lanes && !step.listed) return add(step.address, step.stride, step.count());
  uint64_t addresses[isa::kWarpLanes];
  uint32_t count = 0;
  int n = 0;
  for (uint32_t left = step.lanes; left != 0; left &= left - 1, ++n) {
    if ((lanes & left & -left) != 0) addresses[count++] = work_->AddressOf(step, n);
  }
  for (uint32_t first = 0, end = 0; first < count; first = end) {
    const uint64_t stride = first + 1 < count ? addresses[first + 1] - addresses[first] : 0;
    for (end = first + 1; end < count && addresses[end] - addresses[end - 1] == stride;) ++end;
    if (end == first + 2 && stride != bytes) --end;  // Any two are evenly spaced.
    add(addresses[first], static_cast<int64_t>(stride), end - first);
  }
}

// Nothing else of pipe V comes between the stretches of a function, so UB waits for the last.
void ThreadChecks::Collect() {
  const bool is_last = work_->end == isa::ThreadWork::End::kReturn;
  for (size_t site = 0; site < work_->sites.size(); ++site) {
    const ThreadAction action = work_->sites[site].action;
    if (!action.is_access()) continue;
    Reach& reach = reaches_[site];
    const size_t first = effects_.accesses.size();
    // What another block has stored behind a fence does not yet count as written here.
    if (!fences_)
      effects_.relied_on.insert(effects_.relied_on.end(), reach.unwritten_gm.begin(), reach.unwritten_gm.end());
    for (std::vector<Access>* list : {&reach.gm, &reach.unwritten_gm}) {
      effects_.accesses.insert(effects_.accesses.end(), list->begin(), list->end());
      list->clear();
    }
    for (const auto& [allocation, span] : std::exchange(reach.spans, {})) {
      effects_.accesses.emplace_back(Like(site, isa::Space::kGm)).bytes = Shape(span);
    }
    if (action.op == ThreadOp::kLoad && !action.Has(ThreadAction::kUncached)) {
      for (const Access& read : std::span(effects_.accesses).subspan(first)) CheckCache(read);
    }
    if (!is_last) continue;
    const size_t read = effects_.relied_on.size();
    reach.unwritten_ub.MoveTo(Like(site, isa::Space::kUb), effects_.relied_on);
    if (action.op == ThreadOp::kLoad)
      std::ranges::copy(std::span(effects_.relied_on).subspan(read), std::back_inserter(effects_.accesses));
    if (!reported_.empty()) effects_.relied_on.resize(read);  // A read that races may come before its write.
    reach.ub.MoveTo(Like(site, isa::Space::kUb), effects_.accesses);
  }
}

void ThreadChecks::CheckCache(const Access& read) {
  for (const Access& write : stale_) {
    const std::optional<Span> bytes = read.bytes.Meet(write.bytes);
    if (!bytes) continue;
    report_({isa::FaultKind::kStaleCache,
             read.site,
             "a thread's load may give an old copy from the data cache, which an earlier load filled",
             "read it through a volatile pointer or asc_ldcg, or call asc_dcci_entire first",
             {{write.site, fmt::format("{} has written it here since", write.api)},
              {{}, report_.Describe(isa::Space::kGm, *bytes)}}});
    return stale_.clear();
  }
  if (cached_.size() == kCachedLoads) cached_.clear();
  cached_.push_back(read);
}

void ThreadChecks::Outdate(const Access& write) {
  const Span hull = write.bytes.hull();
  const Shape lines(Span{hull.begin & -kThreadLineBytes, (hull.end + kThreadLineBytes - 1) & -kThreadLineBytes});
  if (stale_.size() < kCachedLoads &&
      std::ranges::any_of(cached_, [&](const Access& read) { return read.bytes.Meet(lines).has_value(); })) {
    stale_.push_back(write);
  }
}

void ThreadChecks::EndBlock() {
  cached_.clear();
  stale_.clear();
}

}  // namespace aicsim::sim::check
