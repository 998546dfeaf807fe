#include "sim/timing/l2_cache.h"

#include <algorithm>
#include <bit>

namespace aicsim::sim::timing {
namespace {

// Most masks are empty or full, and the baseline x86-64 has no instruction for the rest.
int64_t SectorsIn(uint64_t mask) { return mask == 0 ? 0 : ~mask == 0 ? 64 : std::popcount(mask); }
int64_t BytesIn(uint64_t mask) { return SectorsIn(mask) * L2Cache::kSectorBytes; }

}  // namespace

void L2Cache::BeginLaunch() {
  ++launch_;
  footprint_ = {};
}

L2Cache::Outcome L2Cache::Touch(const Access& access, bool write) {
  Outcome outcome;
  for (uint32_t burst = 0; burst < access.bursts; ++burst) {
    const uint64_t address = access.address + burst * access.stride_bytes;
    const uint64_t end = (address + access.run_bytes + kSectorBytes - 1) / kSectorBytes;
    for (uint64_t sector = address / kSectorBytes; sector < end;) {
      const uint64_t offset = sector % kPageSectors;
      const uint64_t count = std::min(end - sector, kPageSectors - offset);
      TouchPage({sector / kPageSectors, ~uint64_t{0} >> (kPageSectors - count) << offset}, write, !access.bypass_l2,
                outcome);
      outcome.bytes += static_cast<int64_t>(count) * kSectorBytes;
      sector += count;
    }
  }
  while (used_ > capacity_) EvictOldest(outcome);
  return outcome;
}

L2Cache::Page& L2Cache::PageAt(uint64_t index) {
  if (index / kTablePages >= tables_.size()) tables_.resize(index / kTablePages + 1);
  std::vector<Page>& table = tables_[index / kTablePages];
  if (table.empty()) table.resize(kTablePages);
  return table[index % kTablePages];
}

void L2Cache::TouchPage(Fill part, bool write, bool allocate, Outcome& outcome) {
  Page& page = PageAt(part.page);
  if (page.launch != launch_) page = {.present = page.present, .dirty = page.dirty, .launch = launch_};
  const uint64_t missed = part.sectors & ~page.present;
  outcome.missed_bytes += BytesIn(missed);
  if (allocate && missed != 0) {
    page.present |= missed;
    used_ += SectorsIn(missed);
    if (fills_.empty() || fills_.back().page != part.page) fills_.push_back({part.page, 0});
    fills_.back().sectors |= missed;
  }
  if (write) {
    footprint_.written_bytes += BytesIn(part.sectors & ~page.written);
    page.written |= part.sectors;
    page.dirty |= part.sectors & page.present;
  } else {
    footprint_.read_bytes += BytesIn(part.sectors & ~page.read);
    footprint_.cold_bytes += BytesIn(missed & ~page.read & ~page.written);
    page.read |= part.sectors;
  }
}

void L2Cache::EvictOldest(Outcome& outcome) {
  const Fill oldest = fills_.front();
  fills_.pop_front();
  Page& page = PageAt(oldest.page);
  outcome.written_back_bytes += BytesIn(page.dirty & oldest.sectors);
  page.present &= ~oldest.sectors;
  page.dirty &= ~oldest.sectors;
  used_ -= SectorsIn(oldest.sectors);
}

}  // namespace aicsim::sim::timing
