// Scalar accesses to UB and GM that have happened and are not yet emitted. Loops over elements would drown the
// observers, so the accesses that one line makes to adjacent elements become one command. Users' files include this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/record/site.h"

namespace aicsim::isa {

class ScalarLog;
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
    uint64_t address = 0;  // On the chip.
    // Its buffer or allocation. Accesses within that need no check.
    const std::byte* low = nullptr;
    const std::byte* high = nullptr;
  };

  explicit constexpr ScalarRuns(ScalarLog* log) : log_(log) {}

  // The quick way, for an access that follows a run's last or repeats it. False if it needs a run of its own.
  __attribute__((always_inline)) bool Lengthen(const Access& access) {
    for (Run* run = runs_; run != runs_ + count_; ++run) {
      if (run->end != access.at || run->site != access.site || run->writes != access.writes ||
          access.at + access.bytes > run->clear_until) {
        continue;
      }
      run->end = access.at + access.bytes;
      run->accesses += AccessesIn(access.bytes);
      return true;
    }
    return LengthenAmongOthers(access.site, access.at, access.bytes, access.writes);
  }
  // Ends the runs if there is no room for another. See ScalarLog for `may_scatter`.
  void MakeRoom(Sink& sink, bool may_scatter);
  void Begin(const Access& access, const Place& place);
  static ScalarOp Describe(const Access& access, const Place& place);
  // The scalar unit moves 8 bytes at a time.
  static uint32_t AccessesIn(uint64_t bytes) { return static_cast<uint32_t>((bytes + 7) / 8); }

  // The latest elements that `tensor(i)` has handed out since the last other command. The vendor's compiler
  // synchronises the accesses to those, and none through a pointer.
  void NoteReference(const void* element) { references_[references_made_++ % kRuns] = element; }
  bool IsReference(const void* element) const;

  bool empty() const { return (count_ | references_made_) == 0 && !has_logged_; }
  void EmitTo(Sink& sink, bool may_scatter);

 private:
  static constexpr uint32_t kRuns = 8;
  static constexpr uint32_t kRepeats = 32;  // A loop that polls one address must still be seen to run away.

  struct Run {
    Access whole() const { return {site, begin, static_cast<uint64_t>(end - begin), writes}; }

    Site site;
    const std::byte* begin = nullptr;
    const std::byte* end = nullptr;
    const std::byte* bound = nullptr;        // It can grow this far,
    const std::byte* clear_until = nullptr;  // and this far whatever later runs do.
    bool writes = false;
    uint32_t accesses = 0;
    uint32_t repeats = 0;
    Place place;
  };

  bool LengthenAmongOthers(Site site, const std::byte* at, uint64_t bytes, bool writes);
  void LogRuns();
  void Emit(Sink& sink, bool may_scatter);

  ScalarLog* log_;
  bool has_logged_ = false;
  uint32_t count_ = 0;
  uint32_t references_made_ = 0;
  Run runs_[kRuns];
  const void* references_[kRuns] = {};
};

}  // namespace aicsim::isa
