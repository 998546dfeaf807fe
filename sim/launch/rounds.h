// Schedules a launch's cores in rounds, so that nothing a kernel can observe depends on the host's threads.
//
// A round has two phases. First, every ready core runs in parallel with the others, until it has spent its budget or
// needs something shared. Then those that do run one at a time, in core order.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/launch/core_runner.h"
#include "sim/launch/workers.h"
#include "sim/timing/timing.h"

namespace aicsim::sim {

class Rounds final : public Feed {
 public:
  using Cores = std::vector<std::unique_ptr<CoreRunner>>;

  // All are called while no core runs.
  struct Hooks {
    std::function<std::shared_ptr<void>()> guard;  // See LaunchObserver::Guard.
    std::function<void(int first_core, int end_core)> after_running;
    std::function<void()> after_round;
  };

  Rounds(const Cores& cores, Workers& workers, int threads, Hooks hooks);
  ~Rounds() override;

  bool Advance() override;
  bool Finished(int core) const override;
  void AnswerClock(int core, Cycles now) override { cores_[core]->AnswerClock(now); }

  // Runs whatever timing has left: all of it without timing, and the rest of a kernel whose pipes deadlocked.
  void RunToEnd();

  // The exception that ended the lowest core to have one. No round runs after it.
  std::exception_ptr error() const;
  bool Any(CoreRunner::State state) const;

 private:
  const Cores& cores_;
  Workers& workers_;
  const int threads_;
  Hooks hooks_;
  std::vector<std::shared_ptr<void>> guards_;
};

}  // namespace aicsim::sim
