// Runs one core's blocks on a fiber, a round's worth at a time, and passes what they do to the observers.
#pragma once

#include <atomic>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "isa/core/core.h"
#include "sim/launch/backlog.h"
#include "sim/launch/fault_log.h"
#include "sim/launch/fiber.h"
#include "sim/launch/kernel.h"
#include "sim/launch/slow_paths.h"
#include "sim/launch/watchdog.h"
#include "sim/stream/loop_finder.h"

namespace aicsim::sim {

// What a core needs only while it is under way. Most cores finish in their first round, so one seat, warm in the
// host's cache, serves all of a worker's cores in turn.
struct Seat {
  Fiber fiber;
  isa::Core core;
  Backlog backlog{core, fiber};
  LoopFinder loops;
  std::unique_ptr<Observer> auto_sync;  // If the kernel has it.
};
using Seats = std::vector<std::unique_ptr<Seat>>;

// What the cores of a launch share. They change it only while running alone.
struct LaunchContext {
  const Kernel& kernel;
  const Options& options;
  isa::Core::Setup setup;
  int cores = 1;
  bool auto_sync = true;
  double ticks_per_cycle = 1;  // Of the system counter.
  Cycles start_cycle = 0;      // The length of earlier launches, so that the counter never runs backwards.
  std::map<uint32_t, uint32_t> counters;
  // A core has run away. The others stop too, or each in turn would take as long.
  std::atomic<bool> hung = false;
  std::atomic<int> idle_cores = 0;  // They have ended, wait for a signal, or poll with nothing new to show.
  std::vector<isa::GroupMemory> group_memories;  // If the kernel has cube cores.
  SlowPaths slow_paths;                          // It watches only under --explain.
};

class CoreRunner final : public isa::Host, Trappable, Backlog::OtherCores {
 public:
  enum class State { kReady, kWantsTurn, kAwaitsCounter, kAwaitsClock, kDone, kStopped };

  // `spare` belongs to the worker that will run this core.
  CoreRunner(LaunchContext& launch, int index, Seats& spare, FaultLog& faults, std::vector<Observer*> observers);
  ~CoreRunner() override;

  State state() const { return state_; }
  bool CanTakeTurn() const;
  // Until the round's budget is spent or the core must wait. `alone` promises that no other core is running.
  void Run(bool alone);
  // If it waits for other cores on just one pipe, it goes on with the rest. For when no core can move.
  bool GoOn();
  void AnswerClock(Cycles now);
  // Its next command ends its block as a runaway.
  void Exhaust() { watchdog_.Exhaust(); }

  const isa::Sync& awaited() const { return awaited_.front(); }
  uint64_t block_commands() const { return state_ < State::kDone ? watchdog_.commands() : 0; }
  bool ran_away() const { return ran_away_; }
  int64_t blocks_done() const { return blocks_done_; }
  const std::string& printed() const { return printed_; }
  const std::exception_ptr& error() const { return error_; }

 private:
  class Observers;

  void Consume(const isa::Command& command) override;
  void Report(isa::Fault fault) override;
  [[noreturn]] void Stop(std::string input_error) override;
  void TakeTurn() override;
  void Yield() override;
  bool Poll(bool has_news) override;
  uint64_t ReadClock(isa::Site site) override;
  void Print(std::string_view text) override;
  void BeginHeldWork(isa::Pipe pipe) override { seat_->backlog.BeginWork(pipe); }
  void EndHeldWork() override { seat_->backlog.EndWork(); }
  bool HaveSignalled(const isa::Sync& await) const override;
  void WaitForAny(std::span<const isa::Sync> awaits, bool may_go_on) override;
  void OnCrash(int signal) override;
  void OnCpuSecond() override;

  void RunBlocks();
  void Pause(State state);
  template <class Kind>
  void Deliver(const Kind& kind, const isa::Command& command);
  void Pass(const isa::Command& command, bool observed);
  void Synchronise(const isa::Sync& sync);
  void Spend();
  isa::Site LastSite() const;
  void ReportCrash(std::string_view cause);
  [[noreturn]] void FailAsRunaway();

  LaunchContext& launch_;
  const int index_;
  const bool is_cube_;
  Seats& spare_;
  FaultLog& faults_;
  std::unique_ptr<Observer> observers_;

  std::unique_ptr<Seat> seat_;
  State state_ = State::kReady;
  bool alone_ = false;
  bool polls_ = false;
  bool is_idle_ = false;
  int64_t budget_ = 0;
  Watchdog watchdog_;
  bool ran_away_ = false;
  std::optional<isa::Fault> rehearsed_fault_;
  int64_t blocks_done_ = 0;
  isa::Site last_site_;
  std::vector<isa::Sync> awaited_;
  bool may_go_on_ = false;
  bool has_waited_ = false;  // For the wait that is about to be delivered.
  Cycles clock_ = 0;
  volatile std::sig_atomic_t trap_signal_ = 0;
  std::string printed_;
  std::exception_ptr error_;
};

}  // namespace aicsim::sim
