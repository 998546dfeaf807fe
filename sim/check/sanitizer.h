// Checks launches. It orders accesses by flags and barriers, never by cycles.
#pragma once

#include <functional>
#include <memory>

#include "isa/core/global_memory.h"
#include "isa/record/fault.h"
#include "sim/check/host_checks.h"
#include "sim/chip/chip.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

class Sanitizer {
 public:
  struct Launch {
    int cores = 1;  // Core c runs blocks c, c + cores, and so on.
    int64_t blocks = 1;
    isa::Group group;  // `cores` and `blocks` count each of its cores.
    int threads = 1;
    bool auto_sync = true;
    const isa::GlobalMemory* memory = nullptr;
    // May be called for a core from that core's sink, and for any core from EndRound and Finish. Repeats are merged.
    std::function<void(int core, isa::Fault)> report;
  };

  // `junk` outlives it.
  Sanitizer(const Chip& chip, check::GmJunk& junk);
  ~Sanitizer();

  // Core c's sink is called on the thread WorkerOf(c). A core delivers Sync::kSignal, Sync::kAwait (once it is
  // satisfied) and whatever follows Host::TakeTurn while no other core runs, in an order that is the same every time.
  void Begin(const Launch& launch);
  Observer& sink(int core);
  // No core is running, and only these have run since the last call.
  void Publish(int first_core, int end_core);
  // No core is running.
  void EndRound();
  // `complete` is false if a core was stopped before its end.
  void Finish(bool complete);

  // These follow Finish. Advice is of use only if the launch ran as the chip would run it, with nothing skipped. It
  // leaves out the lines that any launch has needed, and returns them, so that earlier advice can be withdrawn.
  std::vector<isa::Site> Advise();
  void ForgetNeededLines();
  HostChecks::Accesses Summary();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// What the vendor's compiler does under --cce-auto-sync: passes one core's commands on to `next`, with the flags and
// barriers that it would have inserted.
std::unique_ptr<Observer> MakeAutoSync(isa::Arch arch, Observer& next);

}  // namespace aicsim::sim
