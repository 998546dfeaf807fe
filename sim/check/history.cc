#include "sim/check/history.h"

#include <limits>
#include <utility>

namespace aicsim::sim::check {
namespace {

// How many accesses gather between folds, at least.
constexpr size_t kFoldBatch = 24;
constexpr size_t kRingLength = 8;
// Likewise for runs, which are folded only if more than kMaxRuns differ.
constexpr size_t kSiftBatch = 32;
constexpr size_t kMaxRuns = 384;
constexpr int kSieveBits = 11;
// A log that folds to more than this is irregular. Its shapes of few runs then go to heaps.
constexpr size_t kMaxShapes = 256;
constexpr int64_t kFewRuns = 8;
// So many batches then go there with no attempt to fold them.
constexpr int kFoldsToSpare = 63;

bool AreAlike(const PastAccess& a, const PastAccess& b) {
  return a.site == b.site && a.mode == b.mode && a.epoch == b.epoch && a.awaits == b.awaits && a.compared == b.compared;
}

void Tidy(std::vector<Span>& runs) {
  JoinRuns(runs);
  runs.shrink_to_fit();
}

// A heap joins an older one that is not much larger, so each run is moved only a few times.
void Pile(Heap heap, std::vector<Heap>& heaps) {
  for (size_t i = heaps.size(); i-- > 0;) {
    const Heap& old = heaps[i];
    if (!AreAlike(old.like, heap.like) || old.runs.size() > 2 * heap.runs.size()) continue;
    std::vector<Span> both(old.runs.size() + heap.runs.size());
    std::ranges::merge(old.runs, heap.runs, both.begin(), {}, &Span::begin, &Span::begin);
    heap.runs = std::move(both);
    Tidy(heap.runs);
    heaps.erase(heaps.begin() + static_cast<ptrdiff_t>(i));
  }
  heaps.push_back(std::move(heap));
}

}  // namespace

std::optional<Span> Heap::Meet(const Access& access) const {
  const Span hull = access.bytes.hull();
  auto run = std::ranges::partition_point(runs, [&](Span before) { return before.end <= hull.begin; });
  for (; run != runs.end() && run->begin < hull.end; ++run) {
    if (const std::optional<Span> common = check::Meet(access.bytes, access.only, Shape(*run), nullptr)) return common;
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

void History::PassOnElements() {
  for (Ledger& ledger : gm_) {
    for (Log* log : {&ledger.reads[Pipe::kVector], &ledger.writes[Pipe::kVector], &ledger.reads[Pipe::kScalar],
                     &ledger.writes[Pipe::kScalar]}) {
      for (PastAccess& past : log->accesses) {
        if (past.only != nullptr && past.only->heir != nullptr) past.only = past.only->heir;
      }
    }
  }
}

void History::ForgetOwnMemories() {
  // Their memory serves the next core, while the host's cache still has it.
  own_ = {};
  unfolded_ = std::vector<PastAccess>();
}

// Keeps only the last of the accesses that a line makes to the same bytes.
void History::Sift(Log& log, Pipe pipe) {
  std::vector<PastRun>& runs = log.runs;
  std::array<uint16_t, 1 << kSieveBits> sieve{};  // By a hash, one more than the index of a run that is kept.
  size_t kept = runs.size();
  for (size_t i = runs.size(); i-- > 0;) {
    const PastRun& run = runs[i];
    uint16_t& slot =
        sieve[(static_cast<uint32_t>(run.site.line()) * 0x85EBCA6B + run.begin) * 0x9E3779B1 >> (32 - kSieveBits)];
    if (const PastRun* later = slot != 0 ? &runs[slot - 1] : nullptr;
        later != nullptr && later->site == run.site && later->bytes() == run.bytes() && later->mode == run.mode &&
        later->may_overtake == run.may_overtake) {
      continue;
    }
    slot = kept--;
    runs[kept] = run;
  }
  runs.erase(runs.begin(), runs.begin() + static_cast<ptrdiff_t>(kept));
  if (runs.size() > kMaxRuns) {
    const auto old = std::ssize(log.accesses);
    for (const PastRun& run : runs) log.accesses.push_back(run.Whole());
    std::ranges::inplace_merge(log.accesses, log.accesses.begin() + old, {}, &PastAccess::epoch);
    runs.clear();
    if (log.accesses.size() >= log.fold_at) Fold(log, pipe);
  }
  log.sift_at = 2 * runs.size() + kSiftBatch;
  runs.reserve(log.sift_at);
}

void History::AddShape(Log& log, Pipe pipe, const Access& access, Epoch awaits) {
  std::vector<PastAccess>& accesses = log.accesses;
  const Epoch epoch = log.newest;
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
      if (log.folds_to_spare == 0) FoldLast(log.accesses, first);
    }
  }
  const size_t shapes = log.accesses.size();
  if (shapes > kMaxShapes) HeapUp(log, pipe);
  const bool was_in_vain = shapes - log.accesses.size() > unfolded_.size() / kFewRuns;
  log.folds_to_spare = log.folds_to_spare > 0 ? log.folds_to_spare - 1 : was_in_vain ? kFoldsToSpare : 0;
  log.fold_at = 2 * log.accesses.size() + (log.heaps.empty() ? 0 : kMaxShapes);
}

void History::HeapUp(Log& log, Pipe pipe) {
  std::vector<Heap> fresh;
  std::erase_if(log.accesses, [&](const PastAccess& past) {
    if (past.bytes.runs() > kFewRuns || past.only != nullptr) return false;
    const auto known = std::ranges::find_if(fresh, [&](const Heap& heap) { return AreAlike(heap.like, past); });
    Heap& heap = known != fresh.end() ? *known : fresh.emplace_back(past);
    past.bytes.ForEachRun(past.bytes.hull(), [&](Span run) { heap.runs.push_back(run); });
    return true;
  });
  // Old heaps may have become alike since they were made.
  for (Heap& heap : std::exchange(log.heaps, {})) {
    heap.like.epoch = LastAlike(heap.like.epoch, log, pipe);
    Pile(std::move(heap), log.heaps);
  }
  for (Heap& heap : fresh) {
    std::ranges::sort(heap.runs, {}, &Span::begin);
    Tidy(heap.runs);
    Pile(std::move(heap), log.heaps);
  }
}

}  // namespace aicsim::sim::check
