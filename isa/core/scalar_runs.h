// Scalar accesses to UB and GM that have happened and are not yet emitted. Loops over elements would drown the
// observers, so the accesses that one line makes to adjacent elements become one command. Users' files include this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/record/site.h"

namespace aicsim::isa {

class Sink;
struct ScalarOp;

class ScalarRuns {
 public:
  struct Access {
    Site site;
    const std::byte* at;  // On the host.
    uint64_t bytes;
    bool writes;
  };
  // What the first access of a run has found out.
  struct Place {
    const char* api = "";
    bool in_gm = false;
    bool raw = false;
    uint64_t address = 0;              // On the chip.
    const std::byte* bound = nullptr;  // Accesses up to here need no check.
  };

  // The quick way, for an access that follows a run's last or repeats it. False if it needs a run of its own.
  __attribute__((always_inline)) bool Lengthen(const Access& access) {
    const std::byte* const end = access.at + access.bytes;
    for (Run* run = runs_; run != runs_ + count_; ++run) {
      if (run->site != access.site || run->writes != access.writes) continue;
      const bool follows = access.at == run->end;
      // A repeat may pass later runs, since it tells the sanitizer nothing new.
      const bool fits = follows ? end <= run->place.bound && !WouldPass(run + 1, access)
                                : end == run->end && access.at >= run->begin && run->repeats < kRepeats;
      if (!fits) continue;
      run->end = end;
      run->accesses += AccessesIn(access.bytes);
      run->repeats += !follows;
      return true;
    }
    return false;
  }
  // Emits the runs if there is no room for another.
  void MakeRoom(Sink& sink);
  void Begin(const Access& access, const Place& place);
  static ScalarOp Describe(const Access& access, const Place& place);

  // The latest elements that `tensor(i)` has handed out since the last other command. The vendor's compiler
  // synchronises the accesses to those, and none through a pointer.
  void NoteReference(const void* element) { references_[references_made_++ % kRuns] = element; }
  bool IsReference(const void* element) const;

  bool empty() const { return (count_ | references_made_) == 0; }
  void EmitTo(Sink& sink);

 private:
  static constexpr uint32_t kRuns = 8;
  static constexpr uint32_t kRepeats = 32;  // A loop that polls one address must still be seen to run away.

  struct Run {
    Site site;
    const std::byte* begin = nullptr;
    const std::byte* end = nullptr;
    bool writes = false;
    uint32_t accesses = 0;
    uint32_t repeats = 0;
    Place place;
  };

  // The scalar unit moves 8 bytes at a time.
  static uint32_t AccessesIn(uint64_t bytes) { return static_cast<uint32_t>((bytes + 7) / 8); }

  // Whether the access must come after one of the runs from `later` on.
  __attribute__((always_inline)) bool WouldPass(const Run* later, const Access& access) const {
    for (; later != runs_ + count_; ++later) {
      if (later->writes != access.writes && later->begin < access.at + access.bytes && access.at < later->end)
        return true;
    }
    return false;
  }
  void EmitRuns(Sink& sink);

  uint32_t count_ = 0;
  uint32_t references_made_ = 0;
  Run runs_[kRuns];
  const void* references_[kRuns] = {};
};

}  // namespace aicsim::isa
