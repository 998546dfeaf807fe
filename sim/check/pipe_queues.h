// The queues of one core's pipes. They pass work on in an order in which the chip could run it, so that a wait comes
// after its set, and find the faults of flags and locks themselves: deadlock, flag-leak, flag-double-set, lock-misuse.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "sim/check/order.h"
#include "sim/check/reporter.h"

namespace aicsim::sim::check {

class PipeQueues {
 public:
  class Runner {
   public:
    virtual ~Runner() = default;
    virtual void Run(Pipe pipe, std::span<const Access> accesses) = 0;
    virtual void Run(const Sync& sync) = 0;
  };

  PipeQueues(Runner& runner, const Reporter& report) : runner_(runner), report_(report) {}

  void Issue(Pipe pipe, std::span<const Access> accesses) {
    if (held_[pipe].empty()) return runner_.Run(pipe, accesses);
    Hold(pipe, {{}, {accesses.begin(), accesses.end()}});
  }
  void Issue(const Sync& sync);
  void EndBlock();

  // The core hangs, so nothing that it is given later would run.
  bool deadlocked() const { return deadlocked_; }
  // Counts the steps that have had to wait.
  uint64_t steps_held() const { return holds_; }
  bool is_blocked() const { return held_count_ > 0; }

 private:
  // A sync, unless it has accesses.
  struct Step {
    Sync sync;
    std::vector<Access> accesses;
  };
  struct Flag {
    int32_t unmatched = 0;  // Sets less waits, as issued.
    int32_t raised = 0;     // The same, as run.
    Sync last_set;
  };
  struct Mutex {
    std::optional<Sync> holder;  // As issued.
    uint32_t locks_issued = 0;
    uint32_t unlocks_run = 0;
  };

  void IssueLock(Sync lock);
  void IssueUnlock(Sync unlock);
  void Enqueue(const Sync& sync);
  void Hold(Pipe pipe, Step step);
  bool TryToRun(const Sync& sync);
  void RunHeld();
  void ReportDeadlock(isa::Fault::Note scalar_unit);

  Runner& runner_;
  const Reporter& report_;
  ByPipe<std::list<Step>> held_;  // The first step of each is a wait or a lock that cannot go on yet.
  size_t held_count_ = 0;
  uint64_t holds_ = 0;
  Sparse<Flag, kFlags> flags_;
  std::array<Mutex, kMutexes> mutexes_{};
  bool deadlocked_ = false;
};

}  // namespace aicsim::sim::check
