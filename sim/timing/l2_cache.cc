#include "sim/timing/l2_cache.h"

#include <algorithm>
#include <bit>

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

void L2Cache::BeginLaunch() {
  ++launch_;
  footprint_ = {};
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
  while (used_bytes_ > capacity_bytes_) EvictOldest(outcome);
}

inline L2Cache::Page& L2Cache::PageAt(uint64_t index) {
  if (index / kTablePages >= tables_.size()) tables_.resize(index / kTablePages + 1);
  std::vector<Page>& table = tables_[index / kTablePages];
  if (table.empty()) table.resize(kTablePages);
  return table[index % kTablePages];
}

inline void L2Cache::TouchPage(Fill part, bool write, bool allocate, Outcome& outcome) {
  Page& page = PageAt(part.page);
  if (page.launch != launch_) page = {.present = page.present, .dirty = page.dirty, .launch = launch_};
  const uint64_t missed = part.sectors & ~page.present;
  const int64_t all = BytesIn(part.sectors);
  const auto bytes_in = [&](uint64_t mask) { return mask == part.sectors ? all : BytesIn(mask); };
  outcome.bytes += all;
  outcome.missed_bytes += bytes_in(missed);
  if (allocate && missed != 0) {
    page.present |= missed;
    used_bytes_ += bytes_in(missed);
    if (fills_.empty() || fills_.back().page != part.page) fills_.push_back({part.page, 0});
    fills_.back().sectors |= missed;
  }
  if (write) {
    footprint_.written_bytes += bytes_in(part.sectors & ~page.written);
    page.written |= part.sectors;
    page.dirty |= part.sectors & page.present;
  } else {
    footprint_.read_bytes += bytes_in(part.sectors & ~page.read);
    footprint_.cold_bytes += bytes_in(missed & ~page.read & ~page.written);
    page.read |= part.sectors;
  }
}

void L2Cache::EvictOldest(Outcome& outcome) {
  const Fill oldest = fills_.front();
  fills_.pop_front();
  Prefetch(fills_[kLookAhead].page * kPageSectors * kSectorBytes);
  Page& page = PageAt(oldest.page);
  outcome.written_back_bytes += BytesIn(page.dirty & oldest.sectors);
  page.present &= ~oldest.sectors;
  page.dirty &= ~oldest.sectors;
  used_bytes_ -= BytesIn(oldest.sectors);
}

}  // namespace aicsim::sim::timing
