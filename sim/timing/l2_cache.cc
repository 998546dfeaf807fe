#include "sim/timing/l2_cache.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace aicsim::sim::timing {
namespace {

constexpr size_t kLookAhead = 4;  // Of evictions.

// Most masks are empty or one run of bits, and the baseline x86-64 has no instruction for the rest.
int64_t SectorsIn(uint64_t mask) {
  if (mask == 0) return 0;
  const uint64_t low = mask >> std::countr_zero(mask);
  return (low & (low + 1)) == 0 ? std::bit_width(low) : std::popcount(mask);
}
int64_t BytesIn(uint64_t mask) { return SectorsIn(mask) * L2Cache::kSectorBytes; }

}  // namespace

L2Cache::L2Cache(uint64_t bytes, L2Start start) : capacity_bytes_(static_cast<int64_t>(bytes)) {
  if (start == L2Start::kWarm) state_.preloaded_bytes = capacity_bytes_;
  if (start == L2Start::kDirty) state_.used_bytes = state_.foreign_bytes = capacity_bytes_;
}

void L2Cache::BeginLaunch() {
  ++launch_;
  state_.footprint = {};
}

void L2Cache::Mark() {
  Unmark();
  DropEvictedFills();
  mark_ = Save(std::max<size_t>(fills_.size(), 1) - 1);  // The last fill may still grow.
}

void L2Cache::Unmark() {
  mark_.reset();
  marked_pages_.clear();
}

void L2Cache::FromMark(const std::function<void()>& launch) {
  const Snapshot now = Save(mark_->first_fill);
  std::vector<SavedPage> pages = marked_pages_;
  for (SavedPage& saved : pages) saved.page = PageAt(saved.index);
  BackToMark();
  launch();
  BackToMark();
  Restore(now);
  for (SavedPage& saved : pages) std::swap(saved.page, PageAt(saved.index));
  marked_pages_ = std::move(pages);
}

L2Cache::Snapshot L2Cache::Save(size_t first_fill) const {
  return {state_, first_fill, {fills_.begin() + static_cast<ptrdiff_t>(first_fill), fills_.end()}};
}

void L2Cache::Restore(const Snapshot& snapshot) {
  state_ = snapshot.state;
  fills_.resize(snapshot.first_fill);
  fills_.insert(fills_.end(), snapshot.fills.begin(), snapshot.fills.end());
}

void L2Cache::BackToMark() {
  Restore(*mark_);
  for (const SavedPage& saved : marked_pages_) PageAt(saved.index) = saved.page;
  marked_pages_.clear();
}

void L2Cache::DropEvictedFills() {
  if (mark_ || 2 * state_.oldest_fill <= fills_.size()) return;
  fills_.erase(fills_.begin(), fills_.begin() + static_cast<ptrdiff_t>(std::exchange(state_.oldest_fill, 0)));
}

[[gnu::flatten]] void L2Cache::Touch(const Access& access, bool write, Outcome& outcome) {
  outcome = {};
  for (uint32_t burst = 0; burst < access.bursts; ++burst) {
    const uint64_t address = access.address + burst * access.stride_bytes;
    const uint64_t end = (address + access.run_bytes + kSectorBytes - 1) / kSectorBytes;
    for (uint64_t sector = address / kSectorBytes; sector < end;) {
      const uint64_t offset = sector % kPageSectors;
      const uint64_t count = std::min(end - sector, kPageSectors - offset);
      TouchPage({sector / kPageSectors, ~uint64_t{0} >> (kPageSectors - count) << offset}, write, !access.bypass_l2,
                outcome);
      sector += count;
    }
  }
  if (state_.foreign_bytes > 0) [[unlikely]] {
    const int64_t evicted = std::min(state_.used_bytes - capacity_bytes_, state_.foreign_bytes);
    state_.foreign_bytes -= evicted;
    state_.used_bytes -= evicted;
    state_.footprint.inherited_bytes += evicted;
    outcome.written_back_bytes += evicted;
  }
  while (state_.used_bytes > capacity_bytes_) EvictOldest(outcome);
}

[[gnu::noinline]] L2Cache::Page* L2Cache::TableAt(uint64_t index) {
  std::unique_ptr<Page[]>& table = tables_[index];
  if (table == nullptr) table = std::make_unique<Page[]>(kTablePages);
  return table.get();
}

inline L2Cache::Page& L2Cache::PageAt(uint64_t index) {
  const uint64_t table = index / kTablePages;
  RecentTable& recent = recent_[table % kRecentTables];
  if (recent.index != table) recent = {table, TableAt(table)};
  return recent.pages[index % kTablePages];
}

inline L2Cache::Page& L2Cache::PageToChange(uint64_t index) {
  Page& page = PageAt(index);
  if (page.launch == launch_) return page;
  if (mark_) marked_pages_.push_back({index, page});
  return page = {.present = page.present, .dirty = page.dirty, .launch = launch_};
}

inline void L2Cache::TouchPage(Fill part, bool write, bool allocate, Outcome& outcome) {
  Page& page = PageToChange(part.page);
  const uint64_t absent = part.sectors & ~page.present;
  const int64_t all = BytesIn(part.sectors);
  const auto bytes_in = [&](uint64_t mask) { return mask == part.sectors ? all : BytesIn(mask); };
  uint64_t missed = absent;
  if (state_.preloaded_bytes > 0 && !write) [[unlikely]] {
    missed &= page.read | page.written;
    state_.preloaded_bytes -= bytes_in(absent & ~missed);
    allocate = allocate || missed == 0;
  }
  outcome.bytes += all;
  outcome.missed_bytes += bytes_in(missed);
  if (allocate && absent != 0) {
    page.present |= absent;
    state_.used_bytes += bytes_in(absent);
    if (fills_.size() == state_.oldest_fill || fills_.back().page != part.page) fills_.push_back({part.page, 0});
    fills_.back().sectors |= absent;
  }
  if (write) {
    state_.footprint.written_bytes += bytes_in(part.sectors & ~page.written);
    state_.footprint.dirty_bytes += bytes_in(part.sectors & page.present & ~(page.dirty & page.written));
    page.written |= part.sectors;
    page.dirty |= part.sectors & page.present;
  } else {
    state_.footprint.read_bytes += bytes_in(part.sectors & ~page.read);
    state_.footprint.cold_bytes += bytes_in(missed & ~page.read & ~page.written);
    page.read |= part.sectors;
  }
}

void L2Cache::EvictOldest(Outcome& outcome) {
  const Fill oldest = fills_[state_.oldest_fill++];
  Prefetch(fills_[std::min(state_.oldest_fill + kLookAhead, fills_.size() - 1)].page * kPageSectors * kSectorBytes);
  DropEvictedFills();
  Page& page = PageToChange(oldest.page);
  if (const uint64_t dirty = page.dirty & oldest.sectors; dirty != 0) {
    const int64_t own = BytesIn(dirty & page.written);
    const int64_t inherited = BytesIn(dirty & ~page.written);
    outcome.written_back_bytes += own + inherited;
    state_.footprint.dirty_bytes -= own;
    state_.footprint.inherited_bytes += inherited;
  }
  page.present &= ~oldest.sectors;
  page.dirty &= ~oldest.sectors;
  state_.used_bytes -= BytesIn(oldest.sectors);
}

}  // namespace aicsim::sim::timing
