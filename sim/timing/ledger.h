// Books a launch's cycles to source lines, and on request keeps what held up what, to find the critical path.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

// A time, and the last link of the chain of work that made it so late. One word, so that std::max carries both.
class Moment {
 public:
  static constexpr int kLinkBits = 21;

  Moment() = default;
  Moment(Cycles at, uint32_t link) : bits_(static_cast<uint64_t>(at) << kLinkBits | link) {}

  Cycles at() const { return static_cast<Cycles>(bits_ >> kLinkBits); }
  uint32_t link() const { return bits_ & ((1U << kLinkBits) - 1); }
  Moment operator+(Cycles delay) const {
    Moment later;
    later.bits_ = bits_ + (static_cast<uint64_t>(delay) << kLinkBits);
    return later;
  }
  bool operator<(Moment other) const { return bits_ < other.bits_; }

 private:
  uint64_t bits_ = 0;
};

class Ledger {
 public:
  // One line's use of one pipe.
  struct Account {
    const char* api = nullptr;
    int64_t calls = 0;
    Cycles busy = 0;
    Cycles critical = 0;
    std::array<Cycles, Stall::kCount> waiting{};
  };
  struct Line {
    isa::Site site;
    std::bitset<Chip::kMaxCores> fetched;  // Which cores have its code.
    std::bitset<Chip::kMaxCores> fetched_by_vector;
    isa::ByPipe<Account> accounts;
  };

  // The critical path is given up if it needs more links than a Moment can name.
  explicit Ledger(bool find_path) : links_left_(find_path ? (1U << Moment::kLinkBits) - 1 : 0) {}

  Line& At(isa::Site site, isa::CoreKind kind) {
    Line*& recent = recent_[static_cast<int>(kind)][site.bits() * 0x9E3779B97F4A7C15 >> (64 - kRecentBits)];
    if (recent == nullptr || recent->site != site) recent = &Find(site, kind);
    return *recent;
  }

  // The same time, as the start of work that is booked to `account`.
  Moment Begin(Moment start, Account& account) { return links_left_ == 0 ? start : AddLink(start, account); }

  void GiveUpPath() { links_left_ = 0; }

  // `end` is where the critical path ends.
  std::vector<LineTime> Close(Moment end);

 private:
  struct Link {
    Moment start;
    Account* account = nullptr;
  };
  static constexpr int kRecentBits = 10;

  Line& Find(isa::Site site, isa::CoreKind kind);
  Moment AddLink(Moment start, Account& account);

  // Each kind of core has its own.
  std::array<std::array<Line*, 1 << kRecentBits>, isa::kCoreKinds.size()> recent_{};
  std::map<std::pair<uint64_t, isa::CoreKind>, Line> lines_;
  uint32_t links_left_;
  std::vector<Link> links_;  // Moment::link counts from 1.
};

}  // namespace aicsim::sim::timing
