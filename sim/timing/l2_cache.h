// Which bytes of GM are in the shared L2: write-back, first in first out, in sectors of 128 bytes.
//
// A page of 64 sectors is a few bit masks, so a copy costs a look-up for each 8 KiB or burst, not for each sector.
// The replacement order is assumed. Like LRU, it keeps a set that fits and gives a larger sweep no hits.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/stream/options.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

class L2Cache {
 public:
  static constexpr uint32_t kSectorBytes = 128;

  struct Outcome {
    int64_t bytes = 0;  // All three are whole sectors.
    int64_t missed_bytes = 0;
    int64_t written_back_bytes = 0;
  };
  // Of one launch, each sector counted once.
  struct Footprint {
    int64_t read_bytes = 0;
    int64_t cold_bytes = 0;  // Read, and neither in L2 at the launch nor written before.
    int64_t written_bytes = 0;
    int64_t dirty_bytes = 0;      // Of those, the ones that have not reached HBM.
    int64_t inherited_bytes = 0;  // Left dirty by earlier launches, and written back by this one.
  };

  explicit L2Cache(uint64_t bytes, L2Start start = L2Start::kCold);

  void BeginLaunch();
  void Touch(const Access& access, bool write, Outcome& outcome);
  // Only speeds the host up: the tables are larger than its own cache.
  void Prefetch(uint64_t address) const {
    const uint64_t page = address / kSectorBytes / kPageSectors;
    const RecentTable& recent = recent_[page / kTablePages % kRecentTables];
    if (recent.pages == nullptr) return;
    __builtin_prefetch(&recent.pages[page % kTablePages].present);
    __builtin_prefetch(&recent.pages[page % kTablePages].launch);
  }
  const Footprint& footprint() const { return state_.footprint; }

  // From here on it remembers what one launch changes, at a cost in proportion to that launch and not to the cache.
  void Mark();
  void Unmark();
  size_t fills_since_mark() const { return mark_ ? fills_.size() - mark_->first_fill : 0; }
  // Runs another launch on the cache as it was at the mark, and then puts the cache back as it is now.
  void FromMark(const std::function<void()>& launch);

 private:
  static constexpr uint32_t kPageSectors = 64;
  static constexpr uint32_t kTablePages = 64;
  static constexpr uint32_t kRecentTables = 2048;

  struct Page {
    uint64_t present = 0;
    uint64_t dirty = 0;
    uint64_t read = 0;  // During `launch`.
    uint64_t written = 0;
    uint64_t launch = 0;
  };
  struct RecentTable {
    uint64_t index = ~uint64_t{0};
    Page* pages = nullptr;
  };
  struct Fill {
    uint64_t page = 0;
    uint64_t sectors = 0;
  };

  struct State {
    int64_t used_bytes = 0;
    int64_t foreign_bytes = 0;    // Of those, dirty ones from before the run, which have no address.
    int64_t preloaded_bytes = 0;  // So many more bytes are found in L2 when they are first read.
    size_t oldest_fill = 0;
    Footprint footprint;
  };
  struct SavedPage {
    uint64_t index;
    Page page;
  };
  // The state at some moment, and the fills from `first_fill` on.
  struct Snapshot {
    State state;
    size_t first_fill;
    std::vector<Fill> fills;
  };

  Snapshot Save(size_t first_fill) const;
  void Restore(const Snapshot& snapshot);
  void BackToMark();
  void DropEvictedFills();
  Page* TableAt(uint64_t index);
  Page& PageAt(uint64_t index);
  Page& PageToChange(uint64_t index);
  void TouchPage(Fill part, bool write, bool allocate, Outcome& outcome);
  void EvictOldest(Outcome& outcome);

  int64_t capacity_bytes_;
  State state_;
  std::unordered_map<uint64_t, std::unique_ptr<Page[]>> tables_;  // Addresses in use may lie terabytes apart.
  std::vector<RecentTable> recent_{kRecentTables};
  std::vector<Fill> fills_;  // In order of arrival. Those before the oldest are evicted.
  uint64_t launch_ = 0;
  std::optional<Snapshot> mark_;
  std::vector<SavedPage> marked_pages_;  // As they were at the mark.
};

}  // namespace aicsim::sim::timing
