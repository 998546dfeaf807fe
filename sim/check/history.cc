#include "sim/check/history.h"

#include <limits>

namespace aicsim::sim::check {
namespace {

// How many accesses gather between folds, at least.
constexpr size_t kFoldBatch = 24;
constexpr size_t kRingLength = 8;

}  // namespace

History::Ledger& History::GmLedger(const Access& access) {
  const Span hull = access.bytes.hull();
  for (Ledger& ledger : gm_) {
    if (ledger.addresses.Overlaps(hull)) return ledger;
  }
  const isa::GlobalMemory::Range* range = memory_ == nullptr ? nullptr : memory_->AtDeviceAddress(hull.begin);
  return gm_.emplace_back(range, range == nullptr ? Span{0, std::numeric_limits<int64_t>::max()} : AddressesOf(*range));
}

void History::ForgetUb() {
  // Their memory serves the next core, while the host's cache still has it.
  ub_ = {};
  unfolded_ = std::vector<PastAccess>();
}

void History::Add(Pipe pipe, const Access& access, Epoch epoch, Epoch awaits) {
  Ledger& ledger = LedgerOf(access);
  Log& log = IsRead(access.mode) ? ledger.reads[pipe] : ledger.writes[pipe];
  std::vector<PastAccess>& accesses = log.accesses;
  log.hull = accesses.empty() ? access.bytes.hull() : log.hull.With(access.bytes.hull());
  log.newest = epoch;
  accesses.reserve(kRingLength);
  // The two quick folds: a run that goes on, and a buffer of a short ring that comes round again.
  if (!accesses.empty()) {
    PastAccess& last = accesses.back();
    if (last.epoch == epoch && last.awaits == awaits && last.Access::Absorb(access)) return;
  }
  if (access.space == isa::Space::kUb && accesses.size() <= kRingLength) {
    const auto same = std::ranges::find_if(accesses, [&](const PastAccess& past) {
      return past.site == access.site && past.bytes == access.bytes && past.mode == access.mode;
    });
    if (same != accesses.end()) accesses.erase(same);
  }
  accesses.emplace_back(access, epoch, awaits);
  if (accesses.size() >= log.fold_at + kFoldBatch) Fold(log, pipe);
}

void History::Fold(Log& log, Pipe pipe) {
  clocks_.clear();
  list_clocks_(clocks_);
  unfolded_.swap(log.accesses);
  log.accesses.clear();
  for (auto next = unfolded_.begin(); next != unfolded_.end();) {
    Epoch last_alike = unfolded_.back().epoch;
    for (const Clock& clock : clocks_) {
      if (clock[pipe] >= next->epoch) last_alike = std::min(last_alike, clock[pipe]);
    }
    for (const size_t first = log.accesses.size(); next != unfolded_.end() && next->epoch <= last_alike; ++next) {
      log.accesses.push_back(*next);
      log.accesses.back().epoch = last_alike;
      FoldLast(log.accesses, first);
    }
  }
  log.fold_at = 2 * log.accesses.size();
}

}  // namespace aicsim::sim::check
