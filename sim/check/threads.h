// Checks a SIMT function: thread-race and stale-cache here, and its accesses for the checks that all commands share.
#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "sim/check/access.h"
#include "sim/check/reporter.h"

namespace aicsim::sim::check {

class ThreadChecks {
 public:
  // What a stretch of the function means to the other checks.
  struct Effects {
    std::vector<Access> relied_on;  // Bytes that it read, and that the function had not written itself.
    std::vector<Access> accesses;
    bool publishes = false;  // It orders its stores for other blocks by hand,
    bool polls = false;      // or waits for theirs.
  };

  ThreadChecks(const isa::GlobalMemory& memory, const Reporter& report) : memory_(memory), report_(report) {}

  // Valid until the next call.
  const Effects& Check(const isa::ThreadWork& work);
  // A copy or the scalar unit of this core writes GM.
  void NoteWrite(const Access& write) {
    if (!cached_.empty()) Outdate(write);
  }
  void EndBlock();

 private:
  // The last write of some bytes, and their readers. Those of an earlier interval between barriers do not count.
  struct Stamp {
    uint32_t tag;
    uint32_t interval;
    uint16_t writer;  // One more than the thread's number.
    uint16_t write_site;
    uint16_t reader;
    uint16_t read_site;
  };
  using Stamps = std::unique_ptr<Stamp[], decltype(&std::free)>;

  // The bytes of UB that one site has reached, a bit for each.
  struct Bitmap {
    std::vector<uint64_t> words;
    size_t low = SIZE_MAX;
    size_t high = 0;

    void Set(uint64_t address, uint64_t bytes);
    void MoveTo(const Access& like, std::vector<Access>& accesses);
  };
  struct Reach {
    Bitmap ub;
    Bitmap unwritten_ub;
    std::vector<Access> gm;
    std::vector<Access> unwritten_gm;
    std::map<int64_t, Span> spans;  // Of scattered reads, by allocation.
  };

  void Begin(const isa::ThreadWork& work);
  Span AllocationOf(uint64_t address);
  // Gives the lanes whose bytes the function has written before.
  uint32_t Stamped(const isa::WarpStep& step);
  void ReportRace(const isa::WarpStep& step, uint32_t thread, uint64_t address, uint32_t other, uint16_t other_site);
  Access Like(uint16_t site, isa::Space space) const;
  void AddUb(const isa::WarpStep& step, uint32_t written);
  void AddGm(const isa::WarpStep& step, uint32_t lanes, std::vector<Access>& accesses) const;
  void Collect();
  void CheckCache(const Access& read);
  void Outdate(const Access& write);

  const isa::GlobalMemory& memory_;
  const Reporter& report_;
  const isa::ThreadWork* work_ = nullptr;
  Effects effects_;

  Stamps ub_stamps_{nullptr, std::free};
  Stamps gm_stamps_{nullptr, std::free};
  uint32_t interval_ = 0;
  uint32_t first_interval_ = 0;  // Of the function.
  int grain_shift_ = 0;          // A stamp stands for as many bytes as the function's narrowest store.
  bool fences_ = false;
  std::set<std::tuple<uint16_t, uint16_t, isa::Severity>> reported_;
  std::vector<Reach> reaches_;  // By site.
  std::vector<Span> written_allocations_;
  Span last_allocation_;
  int64_t exact_lanes_ = 0;

  std::vector<Access> cached_;  // The latest plain loads of GM.
  std::vector<Access> stale_;   // Writes of their lines since.
};

}  // namespace aicsim::sim::check
