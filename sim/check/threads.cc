#include "sim/check/threads.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/check/cross_core.h"

namespace aicsim::sim::check {
namespace {

using isa::ThreadAction;
using isa::ThreadOp;
using isa::WarpStep;

// Loads that make more shapes than this in a stretch count as scattered, as do those of rows picked by data.
constexpr size_t kMaxReadShapes = 32;
constexpr size_t kCachedLoads = 64;
constexpr int64_t kThreadLineBytes = 128;

uint32_t AllPlaces(const WarpStep& step) { return ~0U >> (isa::kWarpLanes - step.count()); }

Span SpanOf(const isa::ThreadWork& work, const WarpStep& step) {
  uint64_t low = work.AddressOf(step, 0);
  uint64_t high = low;
  const int count = step.count();
  for (int n = step.listed ? 0 : count - 1; n < count; ++n) {
    const uint64_t address = work.AddressOf(step, n);
    low = address < low ? address : low;
    high = address > high ? address : high;
  }
  return BytesAt(low, static_cast<int64_t>(high - low) + work.sites[step.site].action.bytes);
}

// Of one site's shapes in a stretch. Writes of a few runs cost little, and long strided ones meet all others by their
// hulls.
bool AreTooMany(std::span<const Access> shapes, bool may_be_written) {
  constexpr int64_t kFew = 8;
  return may_be_written
             ? std::ranges::count_if(shapes, [](const Access& shape) { return shape.bytes.runs() > kFew; }) > kFew
             : shapes.size() > kMaxReadShapes;
}

Shape LinesOf(const Shape& bytes) {
  const Span hull = bytes.hull();
  return Shape(Span{hull.begin & -kThreadLineBytes, (hull.end + kThreadLineBytes - 1) & -kThreadLineBytes});
}

}  // namespace

void ThreadChecks::Bitmap::Set(uint64_t address, uint64_t bytes) {
  low = std::min(low, address / 64);
  high = std::max(high, (address + bytes + 63) / 64);
  if (high > words.size()) words.resize(high);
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

// A warp takes several trips of a loop in its turn, and the next warp goes on where each of those has stopped.
inline void ThreadChecks::Rows::Add(const Access& like, uint64_t address, int64_t stride, uint32_t count) {
  const int64_t bytes = like.bytes.hull().size();
  if (stride != bytes && count > 1)
    return Fold(like, {isa::Space::kGm, address, static_cast<uint64_t>(bytes), 1, {{{count, stride}}}});
  const Span run = BytesAt(address, bytes * count);
  const auto slot = [this](int64_t end) -> uint16_t& {
    return by_end[static_cast<uint64_t>(end) * 0x9E3779B97F4A7C15 >> 56];
  };
  size_t index = slot(run.begin);
  if (index < runs.size() && runs[index].end == run.begin) {
    runs[index].end = run.end;
  } else {
    index = runs.size();
    runs.push_back(run);
  }
  slot(run.end) = index;
}

void ThreadChecks::Rows::Fold(const Access& like, const isa::Region& row) {
  isa::Region::Axis& rows = open.axes[1];
  const auto step = static_cast<int64_t>(row.address - std::exchange(last, row.address));
  if (open.rank != 0 && open.run_bytes == row.run_bytes && open.axes[0] == row.axes[0] &&
      (rows.count == 1 || rows.stride_bytes == step)) {
    rows = {rows.count + 1, step};
    return;
  }
  Close(like);
  open = row;
  open.rank = 2;
}

void ThreadChecks::Rows::MoveTo(const Access& like, std::vector<Access>& accesses) {
  if (!std::ranges::is_sorted(runs)) std::ranges::sort(runs);
  if (!runs.empty()) JoinRuns(runs);
  for (const Span run : runs)
    Fold(like, {isa::Space::kGm, static_cast<uint64_t>(run.begin), static_cast<uint64_t>(run.size())});
  Close(like);
  std::ranges::copy(closed, std::back_inserter(accesses));
}

void ThreadChecks::Rows::Close(const Access& like) {
  if (open.rank == 0) return;
  closed.emplace_back(like).bytes = Shape(open);
  FoldLast(closed, closed.size() - std::min<size_t>(closed.size(), 4));
  open.rank = 0;
}

const ThreadChecks::Effects& ThreadChecks::Check(const isa::ThreadWork& work, Epoch awaits) {
  work_ = &work;
  if (work.begins) {
    block_ = work.block;
    awaits_ = awaits;
    reaches_.resize(std::max(reaches_.size(), work.sites.size()));
  }
  effects_.relied_on.clear();
  effects_.accesses.clear();
  effects_.written.clear();
  effects_.scattered_writes.clear();
  effects_.cached_reads.clear();
  races_.BeginStretch(work, awaits);
  for (const WarpStep& step : work.steps) {
    if (step.accesses) {
      step.space == isa::Space::kUb ? AddUb(step) : AddGm(step);
      continue;
    }
    const ThreadAction action = work.sites[step.site].action;
    effects_.publishes |= action.op == ThreadOp::kFence && !action.Has(ThreadAction::kNear);
    if (action.op == ThreadOp::kRefresh) cached_.clear(), stale_.clear();
    races_.Follow(step);
  }
  races_.EndStretch();
  // Nothing else of pipe V comes between the stretches of a function, so UB can wait for the last.
  const bool needs_ub = work.end == isa::ThreadWork::End::kReturn || work.talks;
  for (size_t site = 0; site < work.sites.size(); ++site) {
    if (!reaches_[site].targets.empty()) CollectGm(site);
    if (needs_ub && work.sites[site].action.is_access()) CollectUb(site);
  }
  if (races_.has_found_error()) effects_.relied_on.clear();  // A read that races may come before its write.
  return effects_;
}

Access ThreadChecks::Like(uint16_t site, isa::Space space) const {
  const ThreadAction action = work_->sites[site].action;
  const Mode mode = action.op == ThreadOp::kLoad    ? Mode::kRead
                    : action.op == ThreadOp::kStore ? Mode::kWrite
                                                    : Mode::kAtomic;
  return {work_->sites[site].site(), "a thread", space, mode, /*by_register=*/true, Shape(Span{0, action.bytes})};
}

// Only the function's first access to a byte, and its first write, tell the other checks anything.
void ThreadChecks::AddUb(const WarpStep& step) {
  const ThreadAction action = work_->sites[step.site].action;
  const ThreadRaces::Novelty novelty = races_.Access(step);
  const auto add = [&](Bitmap& bitmap, uint32_t places) {
    if (places == ~0U && !step.listed && step.stride == action.bytes)
      return bitmap.Set(step.address, uint64_t{action.bytes} * isa::kWarpLanes);
    for (; places != 0; places &= places - 1)
      bitmap.Set(work_->AddressOf(step, std::countr_zero(places)), action.bytes);
  };
  if (action.op != ThreadOp::kLoad) add(reaches_[step.site].ub, novelty.unwritten);
  if (action.op != ThreadOp::kStore) add(reaches_[step.site].unwritten_ub, novelty.untouched);
}

inline ThreadChecks::Target& ThreadChecks::TargetOf(const WarpStep& step) {
  const uint64_t address = work_->AddressOf(step, 0);
  std::vector<Target>& targets = reaches_[step.site].targets;
  for (Target& target : targets) {
    if (target.allocation.Contains(BytesAt(address, 1))) return target;
  }
  const ThreadAction action = work_->sites[step.site].action;
  Target& target = targets.emplace_back(AddressesOf(*memory_.AtDeviceAddress(address)), Like(step.site, step.space));
  target.is_stamped = step.writable;
  if (work_->synchronises) {
    if (step.writable) shared_.stamped.insert(target.allocation.begin);
    target.is_stamped = shared_.stamped.contains(target.allocation.begin);
  }
  if (work_->synchronises && target.is_stamped) target.like.compared = Compared::kByFences;
  target.may_hold_junk = junk_.MayHold(target.allocation);
  target.needs_only_span = work_->is_kernel && !target.is_stamped;
  effects_.polls |=
      action.op == ThreadOp::kAtomic || (action.op == ThreadOp::kLoad && action.Has(ThreadAction::kUncached));
  // A load that guesses what a compare-and-swap will find goes with it.
  if (action.Has(ThreadAction::kPolls) && !work_->synchronises && step.writable) target.like.mode = Mode::kAtomic;
  return target;
}

inline void ThreadChecks::AddGm(const WarpStep& step) {
  Target& target = TargetOf(step);
  const ThreadOp op = work_->sites[step.site].action.op;
  const uint32_t untouched = target.is_stamped ? races_.Access(step).untouched : AllPlaces(step);
  if (target.may_hold_junk && op != ThreadOp::kStore && untouched != 0 && junk_.MayHold(SpanOf(*work_, step))) {
    uint32_t places = untouched;
    for (uint32_t left = step.scattered ? places : 0; left != 0; left &= left - 1) {
      const Span bytes =
          target.like.bytes.hull().Shifted(static_cast<int64_t>(work_->AddressOf(step, std::countr_zero(left))));
      if (!junk_.MayHold(bytes)) places &= ~(left & -left);
    }
    AddRows(step, places, target.like, target.unwritten);
  }
  if (step.scattered || (target.needs_only_span && step.listed) ||
      (!target.is_stamped && target.rows.closed.size() > kMaxReadShapes)) {
    AddScattered(step, target);
  } else {
    AddRows(step, AllPlaces(step), target.like, target.rows);
  }
}

inline void ThreadChecks::AddRows(const WarpStep& step, uint32_t places, const Access& like, Rows& rows) const {
  if (!step.listed && places == AllPlaces(step)) return rows.Add(like, step.address, step.stride, step.count());
  uint64_t addresses[isa::kWarpLanes];
  uint32_t count = 0;
  for (; places != 0; places &= places - 1) addresses[count++] = work_->AddressOf(step, std::countr_zero(places));
  const auto bytes = static_cast<uint64_t>(like.bytes.hull().size());
  for (uint32_t first = 0, end = 0; first < count; first = end) {
    const uint64_t stride = first + 1 < count ? addresses[first + 1] - addresses[first] : 0;
    for (end = first + 1; end < count && addresses[end] - addresses[end - 1] == stride;) ++end;
    if (end == first + 2 && stride != bytes) --end;  // Any two are evenly spaced.
    rows.Add(like, addresses[first], end - first > 1 ? static_cast<int64_t>(stride) : 0, end - first);
  }
}

ElementSet& ThreadChecks::ElementsOf(uint16_t index, Target& target) {
  if (target.scatter != nullptr) return target.scatter->block;
  const isa::ThreadSite& site = work_->sites[index];
  Access like = target.like;
  if (target.is_stamped && !work_->synchronises) like.compared = Compared::kByLayers;
  const int shift = site.action.Has(ThreadAction::kAligned) ? std::countr_zero(site.action.bytes) : 0;
  const ElementSet kept(target.allocation, shift, ElementSet::kKeptBytes);
  const auto [entry, is_new] =
      scatters_.try_emplace({&site, target.allocation.begin, awaits_}, like, awaits_,
                            like.compared == Compared::kByLayers ? ElementSet(target.allocation, shift) : kept, kept);
  target.scatter = &entry->second;
  if (is_new) scatter_order_.push_back(target.scatter);
  target.scatter->block.heir = &target.scatter->earlier_blocks;
  return target.scatter->block;
}

void ThreadChecks::AddScattered(const WarpStep& step, Target& target) {
  const isa::ThreadSite& site = work_->sites[step.site];
  const Span span = SpanOf(*work_, step);
  target.span = target.span.With(span);
  if (target.needs_only_span) return;
  ElementSet& elements = ElementsOf(step.site, target);
  const bool cleans = site.action.op != ThreadOp::kLoad && target.may_hold_junk;
  if (!step.listed && step.stride == site.action.bytes) {
    if (cleans) effects_.scattered_writes.push_back(span);
    return elements.Add(span);
  }
  uint64_t room[isa::kWarpLanes];
  const std::span addresses(room, step.count());
  for (int n = 0; uint64_t& address : addresses) address = work_->AddressOf(step, n++);
  elements.Add(addresses, site.action.bytes);
  if (!cleans) return;
  for (const uint64_t address : addresses) effects_.scattered_writes.push_back(BytesAt(address, site.action.bytes));
}

// It passes no junk on to a result, and a new process often finds the zeros that it hopes for.
void ThreadChecks::WarnOfJunk(const Access& swap) {
  const JunkMap* junk = junk_.Read(swap.bytes);
  if (junk == nullptr) return;
  report_({FaultKind::kUninitRead,
           swap.site,
           "a thread's compare-and-swap tests bytes that nothing has written",
           "clear the table or the lock first, with aclrtMemset: fresh GM need not hold zeros",
           {{{}, report_.Describe(isa::Space::kGm, junk->FirstIn(swap.bytes)->bytes)}},
           isa::Severity::kWarning});
}

void ThreadChecks::CollectGm(uint16_t site) {
  const ThreadAction action = work_->sites[site].action;
  const size_t first = effects_.accesses.size();
  for (Target& target : reaches_[site].targets) {
    std::vector<Access> swaps;
    const bool only_compares = action.op == ThreadOp::kAtomic && action.combine == isa::Combine::kCompare;
    target.unwritten.MoveTo(target.like, only_compares ? swaps : effects_.relied_on);
    for (const Access& swap : swaps) WarnOfJunk(swap);
    const size_t before = effects_.accesses.size();
    target.rows.MoveTo(target.like, effects_.accesses);
    const std::span shapes = std::span(effects_.accesses).subspan(before);
    const bool has_scattered =
        !scatters_.empty() && scatters_.contains({&work_->sites[site], target.allocation.begin, awaits_});
    if (has_scattered || AreTooMany(shapes, target.is_stamped)) {
      for (const Access& shape : shapes) {
        target.span = target.span.With(shape.bytes.hull());
        if (target.needs_only_span) continue;
        ElementSet& elements = ElementsOf(site, target);
        shape.bytes.ForEachRun(shape.bytes.hull(), [&](Span run) { elements.Add(run); });
        if (!IsRead(shape.mode)) effects_.written.push_back(shape.bytes);
      }
      effects_.accesses.resize(before);
    }
    if (target.span.empty()) continue;
    Access& access = effects_.accesses.emplace_back(target.scatter != nullptr ? target.scatter->like : target.like);
    access.bytes = Shape(target.span);
    if (target.scatter != nullptr) access.only = &target.scatter->block;
  }
  reaches_[site].targets.clear();
  if (const isa::StoredValue stored = work_->stored[site]; action.op == ThreadOp::kStore)
    values_.Note(work_->sites[site].site(),
                 stored.kind == isa::StoredValue::Kind::kOne ? std::optional(stored.bits) : std::nullopt);
  if (action.op == ThreadOp::kLoad && !action.Has(ThreadAction::kUncached) && !work_->is_kernel) {
    for (const Access& read : std::span(effects_.accesses).subspan(first)) CheckCache(read);
  }
}

void ThreadChecks::CollectUb(uint16_t site) {
  Reach& reach = reaches_[site];
  const Access like = Like(site, isa::Space::kUb);
  const size_t read = effects_.relied_on.size();
  reach.unwritten_ub.MoveTo(like, effects_.relied_on);
  if (like.mode == Mode::kRead)
    std::ranges::copy(std::span(effects_.relied_on).subspan(read), std::back_inserter(effects_.accesses));
  reach.ub.MoveTo(like, effects_.accesses);
}

// The data cache.

void ThreadChecks::CheckCache(const Access& read) {
  for (const Access& write : stale_) {
    const std::optional<Span> bytes = Meet(read.bytes, read.only, write.bytes, nullptr);
    if (!bytes) continue;
    report_(StaleLoad(read.site, write.site, write.api, report_.Describe(isa::Space::kGm, *bytes)));
    return stale_.clear();
  }
  // Another core may have written the line between the barriers that have passed since it was filled.
  for (const auto& [earlier, awaits] : cached_) {
    const std::optional<Span> bytes =
        awaits != awaits_ ? Meet(read.bytes, read.only, earlier.bytes, earlier.only) : std::nullopt;
    if (!bytes) continue;
    effects_.cached_reads.emplace_back(read, awaits).read.bytes = Shape(*bytes);
    break;
  }
  if (cached_.size() == kCachedLoads) cached_.pop_front();
  cached_.push_back({read, awaits_});
}

void ThreadChecks::Outdate(const Access& write) {
  const Shape lines = LinesOf(write.bytes);
  if (stale_.size() < kCachedLoads && std::ranges::any_of(cached_, [&](const Effects::CachedRead& cached) {
        return Meet(cached.read.bytes, cached.read.only, lines, nullptr).has_value();
      })) {
    stale_.push_back(write);
  }
}

// Between blocks.

void ThreadChecks::EndBlock() {
  cached_.clear();
  stale_.clear();
  races_.EndBlock();
  effects_.scattered_writes = std::vector<Span>();
  for (Scatter* scatter : scatter_order_) {
    if (scatter->block.empty()) continue;
    scatter->earlier_blocks.Add(scatter->block);
    if (scatter->like.compared == Compared::kByLayers)
      ended_.push_back(
          {{scatter->like, scatter->awaits, scatter->block.Take(), values_.ValueOf(scatter->like.site)}, block_});
    scatter->block.Take();
  }
}

void ThreadChecks::Publish() {
  using Layer = SharedThreads::Layer;
  for (auto first = ended_.begin(); first != ended_.end();) {
    const std::span block(
        first, std::find_if(first, ended_.end(), [&](const Ended& other) { return other.block != first->block; }));
    first += std::ssize(block);
    for (const auto& [own, number] : block) {
      const Span allocation = own.elements.allocation();
      for (const Layer& other : shared_.layers) {
        if (other.elements.allocation() != allocation || other.awaits != own.awaits ||
            !Conflict(own.like.mode, other.like.mode))
          continue;
        const std::optional<Span> bytes = own.elements.AnyIn(other.elements);
        if (!bytes) continue;
        isa::Fault fault =
            RaceBetween(own.like, other.like, "another block",
                        fmt::format("{}, in block {}", report_.Describe(isa::Space::kGm, *bytes), number));
        if (own.value && own.value == other.value) NoteEqualBytes(fault);
        report_(std::move(fault));
      }
    }
    for (const auto& [own, number] : block) {
      auto layer = std::ranges::find_if(shared_.layers, [&own = own](const Layer& other) {
        return other.like.site == own.like.site && other.like.mode == own.like.mode && other.awaits == own.awaits &&
               other.elements.allocation() == own.elements.allocation() &&
               other.elements.shift() == own.elements.shift();
      });
      if (layer == shared_.layers.end()) {
        layer = shared_.layers.insert(layer, own);
        layer->elements.UseBits();
      }
      layer->elements.Add(own.elements);
      if (layer->value != own.value) layer->value.reset();
    }
  }
  ended_.clear();
}

}  // namespace aicsim::sim::check
