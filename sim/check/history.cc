#include "sim/check/history.h"

#include <limits>

namespace aicsim::sim::check {
namespace {

// How many accesses gather between folds, at least.
constexpr size_t kFoldBatch = 24;
constexpr size_t kRingLength = 8;
// A log that folds to more than this is irregular. Its shapes of few runs then go to heaps.
constexpr size_t kMaxShapes = 256;
constexpr int64_t kFewRuns = 8;

bool AreAlike(const PastAccess& a, const PastAccess& b) {
  return a.site == b.site && a.mode == b.mode && a.epoch == b.epoch && a.awaits == b.awaits;
}

}  // namespace

std::optional<Span> Heap::Meet(const Shape& bytes) const {
  const Span hull = bytes.hull();
  auto run = std::ranges::partition_point(runs, [&](Span before) { return before.end <= hull.begin; });
  for (; run != runs.end() && run->begin < hull.end; ++run) {
    if (const std::optional<Span> common = bytes.Meet(Shape(*run))) return common;
  }
  return std::nullopt;
}

History::Ledger& History::GmLedger(const Access& access) {
  const Span hull = access.bytes.hull();
  for (Ledger& ledger : gm_) {
    if (ledger.addresses.Overlaps(hull)) return ledger;
  }
  const isa::GlobalMemory::Range* range = memory_ == nullptr ? nullptr : memory_->AtDeviceAddress(hull.begin);
  return gm_.emplace_back(range, range == nullptr ? Span{0, std::numeric_limits<int64_t>::max()} : AddressesOf(*range));
}

void History::ForgetOwnMemories() {
  // Their memory serves the next core, while the host's cache still has it.
  own_ = {};
  unfolded_ = std::vector<PastAccess>();
}

void History::Add(Pipe pipe, const Access& access, Epoch epoch, Epoch awaits) {
  Ledger& ledger = LedgerOf(access);
  ledger.pipes = std::max(ledger.pipes, static_cast<int>(pipe) + 1);
  Log& log = IsRead(access.mode) ? ledger.reads[pipe] : ledger.writes[pipe];
  std::vector<PastAccess>& accesses = log.accesses;
  log.hull = accesses.empty() && log.heaps.empty() ? access.bytes.hull() : log.hull.With(access.bytes.hull());
  log.newest = epoch;
  accesses.reserve(kRingLength);
  // The two quick folds: a run that goes on, and a buffer of a short ring that comes round again.
  if (!accesses.empty()) {
    PastAccess& last = accesses.back();
    if (last.epoch == epoch && last.awaits == awaits && last.Access::Absorb(access)) return;
  }
  if (!IsShared(access.space) && accesses.size() <= kRingLength) {
    const auto same = std::ranges::find_if(accesses, [&](const PastAccess& past) {
      return past.site == access.site && past.bytes == access.bytes && past.mode == access.mode;
    });
    if (same != accesses.end()) accesses.erase(same);
  }
  accesses.emplace_back(access, epoch, awaits);
  if (accesses.size() >= log.fold_at + kFoldBatch) Fold(log, pipe);
}

Epoch History::LastAlike(Epoch epoch, const Log& log, Pipe pipe) const {
  Epoch last = log.newest;
  for (const Clock& clock : clocks_) {
    if (clock[pipe] >= epoch) last = std::min(last, clock[pipe]);
  }
  return last;
}

void History::Fold(Log& log, Pipe pipe) {
  clocks_.clear();
  list_clocks_(clocks_);
  unfolded_.swap(log.accesses);
  log.accesses.clear();
  for (auto next = unfolded_.begin(); next != unfolded_.end();) {
    const Epoch last_alike = LastAlike(next->epoch, log, pipe);
    for (const size_t first = log.accesses.size(); next != unfolded_.end() && next->epoch <= last_alike; ++next) {
      log.accesses.push_back(*next);
      log.accesses.back().epoch = last_alike;
      FoldLast(log.accesses, first);
    }
  }
  if (log.accesses.size() > kMaxShapes) HeapUp(log, pipe);
  log.fold_at = 2 * log.accesses.size() + (log.heaps.empty() ? 0 : kMaxShapes);
}

// A heap joins an older one that is not much larger, so each run is moved only a few times.
void History::HeapUp(Log& log, Pipe pipe) {
  std::vector<Heap> fresh;
  std::erase_if(log.accesses, [&](const PastAccess& past) {
    if (past.bytes.runs() > kFewRuns) return false;
    const auto known = std::ranges::find_if(fresh, [&](const Heap& heap) { return AreAlike(heap.like, past); });
    Heap& heap = known != fresh.end() ? *known : fresh.emplace_back(past);
    past.bytes.ForEachRun(past.bytes.hull(), [&](Span run) { heap.runs.push_back(run); });
    return true;
  });
  for (Heap& heap : log.heaps) heap.like.epoch = LastAlike(heap.like.epoch, log, pipe);
  for (Heap& heap : fresh) {
    std::ranges::sort(heap.runs, {}, &Span::begin);
    for (size_t i = log.heaps.size(); i-- > 0;) {
      const Heap& old = log.heaps[i];
      if (!AreAlike(old.like, heap.like) || old.runs.size() > 2 * heap.runs.size()) continue;
      std::vector<Span> both(old.runs.size() + heap.runs.size());
      std::ranges::merge(old.runs, heap.runs, both.begin(), {}, &Span::begin, &Span::begin);
      heap.runs = std::move(both);
      log.heaps.erase(log.heaps.begin() + static_cast<ptrdiff_t>(i));
    }
    JoinRuns(heap.runs);
    heap.runs.shrink_to_fit();
    log.heaps.push_back(std::move(heap));
  }
}

}  // namespace aicsim::sim::check
