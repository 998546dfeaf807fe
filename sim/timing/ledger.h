// Books a launch's cycles to source lines, and on request keeps what held up what, to find the critical path.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

// A time, and the last link of the chain of work that made it so late.
struct Moment {
  Cycles at = 0;
  uint32_t link = 0;

  Moment operator+(Cycles delay) const { return {at + delay, link}; }
};
inline Moment Later(Moment a, Moment b) { return b.at > a.at ? b : a; }

class Ledger {
 public:
  // One line's use of one pipe.
  struct Account {
    const char* api = nullptr;
    int64_t calls = 0;
    Cycles busy = 0;
    Cycles critical = 0;
    std::array<Cycles, kStallCount> waiting{};
  };
  struct Line {
    isa::Site site;
    std::bitset<Chip::kMaxCores> fetched;  // Which cores have its code.
    std::bitset<Chip::kMaxCores> fetched_by_vector;
    std::array<Account, isa::kPipeCount> accounts;
  };

  // Past `max_links` the critical path is given up.
  explicit Ledger(size_t max_links) : max_links_(max_links) {}

  Line& At(isa::Site site) {
    Line*& recent = recent_[site.bits() * 0x9E3779B97F4A7C15 >> (64 - kRecentBits)];
    if (recent == nullptr || recent->site != site) recent = &Find(site);
    return *recent;
  }

  // The same time, as the start of work that is booked to `account`.
  Moment Begin(Moment start, Account& account) {
    if (links_.size() >= max_links_) return start;
    links_.push_back({start, &account});
    return {start.at, static_cast<uint32_t>(links_.size())};
  }

  // `end` is where the critical path ends.
  std::vector<LineTime> Close(Moment end);

 private:
  struct Link {
    Moment start;
    Account* account = nullptr;
  };
  static constexpr int kRecentBits = 10;

  Line& Find(isa::Site site);

  std::array<Line*, 1 << kRecentBits> recent_{};
  std::unordered_map<uint64_t, Line> lines_;
  size_t max_links_;
  std::vector<Link> links_;  // Moment::link counts from 1.
};

}  // namespace aicsim::sim::timing
