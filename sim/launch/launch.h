// One launch, from wiring its cores to their observers until its profile is whole.
#pragma once

#include <optional>
#include <vector>

#include "sim/check/sanitizer.h"
#include "sim/chip/chip.h"
#include "sim/debug/debugger.h"
#include "sim/launch/rounds.h"

namespace aicsim::sim {

// What launches run on, and what one of them leaves to the next.
struct Machine {
  Machine(const Options& options, Chip description);

  Options options;
  Chip chip;
  int cores;  // How many a launch may use.
  isa::GlobalMemory memory;
  isa::Core::Setup setup;  // As far as it is the same for every launch.
  double ticks_per_cycle;  // Of the system counter.
  std::optional<HostChecks> host_checks;
  std::optional<Sanitizer> sanitizer;
  std::optional<Timing> timing;
  Debugger debugger{options, memory};
  Cycles elapsed = 0;
  Workers workers;
  std::vector<Seats> seats{Chip::kMaxCores};  // By worker.
  std::vector<isa::Leftovers> leftovers{Chip::kMaxCores + Chip::kMaxCores / 2};
};

class Launch {
 public:
  // `review` is the fault log's.
  Launch(Machine& machine, const Kernel& kernel, LaunchObserver& observer, FaultLog::Review review);

  // Runs every block to its end, or until the kernel is stopped.
  void Run();
  bool is_complete() const { return is_complete_; }
  const FaultLog& faults() const { return faults_; }
  void NoteSlowPaths() { context_.slow_paths.AddNotes(profile_); }
  // Tells the observer, and throws what stopped a core, if that was not a fault.
  LaunchProfile End();

 private:
  std::vector<Observer*> ObserversOf(int core);
  void EndRound();
  void StopRunaways();
  void ReportBlockedCores();

  Machine& machine_;
  LaunchObserver& observer_;
  LaunchContext context_;
  const int threads_;
  LaunchProfile profile_;
  FaultLog faults_;
  Rounds::Cores cores_;
  bool is_complete_ = false;
  std::exception_ptr error_;
};

}  // namespace aicsim::sim
