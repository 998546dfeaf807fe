// Scalar accesses to UB that have happened and are not yet emitted. Loops over elements would drown the observers, so
// the accesses that one line makes to adjacent elements become one command. Users' files include this.
#pragma once

#include <cstdint>

#include "isa/record/site.h"

namespace aicsim::isa {

class Sink;

class ScalarRuns {
 public:
  struct Access {
    Site site;
    const char* api;
    uint32_t address;
    uint32_t bytes;
    bool writes;
  };

  // The quick way, for a loop over elements. False if the access needs Add.
  __attribute__((always_inline)) bool Lengthen(const Access& access) {
    for (Run* run = runs_; run != runs_ + count_; ++run) {
      if (!run->IsFollowedBy(access)) continue;
      const uint32_t end = access.address + access.bytes;
      if (end > run->limit) break;
      run->end = end;
      return true;
    }
    return false;
  }
  // False if the runs must be emitted first: there is no room, or the access would pass one that it must follow.
  bool Add(const Access& access, uint32_t buffer_end);

  bool empty() const { return count_ == 0; }
  void EmitTo(Sink& sink);

 private:
  static constexpr uint32_t kRuns = 8;

  struct Run {
    __attribute__((always_inline)) bool IsFollowedBy(const Access& access) const {
      return end == access.address && first.site == access.site && first.writes == access.writes &&
             first.bytes == access.bytes;
    }
    bool Overlaps(uint32_t address, uint32_t bytes) const { return first.address < address + bytes && address < end; }

    Access first{};
    uint32_t end = 0;
    uint32_t limit = 0;  // Up to here it stays in its buffer, and meets no other run.
  };

  Run runs_[kRuns];
  uint32_t count_ = 0;
};

}  // namespace aicsim::isa
