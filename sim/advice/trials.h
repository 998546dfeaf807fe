// What every adviser does: it looks through a launch, changes its log, and keeps the changes that gain time.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "sim/advice/what_if.h"
#include "sim/timing/evidence.h"

namespace aicsim::sim::advice {

// Of the task time. Published timings of one kernel differ by this much from run to run.
inline constexpr double kLeastGain = 0.02;

class Trials : protected timing::Evidence {
 public:
  Trials(const timing::Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice)
      : Evidence(evidence), launch(launch), advice_(advice) {}

 protected:
  // The change is taken to leave at least `least_us`, and counts if it gains `least_gain`.
  struct Terms {
    double least_us, least_gain;
  };

  void Try(const char* kind, const SourceLine& where, const Log& changed, std::string text,
           Terms terms = {0, kLeastGain}) {
    const std::optional<Cycles> timed = retime(changed);
    if (!timed) return;
    const auto least = static_cast<Cycles>((terms.least_us - parameters.TaskUs(0)) * parameters.clock_mhz);
    const Cycles cycles = std::max(*timed, least);
    if (parameters.TaskUs(cycles) <= launch.task_us * (1 - terms.least_gain))
      advice_.push_back({kind, where, std::move(text), cycles, parameters.TaskUs(cycles)});
  }

  Log EachCore(const std::function<Steps(const Steps&)>& change, isa::CoreKinds kinds = isa::kEveryCore) const {
    Log changed;
    for (int core = 0; const Steps& steps : log)
      changed.push_back((BitOf(group.KindOf(core++)) & kinds) != 0 ? change(steps) : steps);
    return changed;
  }
  Log EachStep(const std::function<void(Step&, int core)>& change) const {
    Log changed = log;
    for (size_t core = 0; core < changed.size(); ++core) {
      for (Step& step : changed[core]) change(step, static_cast<int>(core));
    }
    return changed;
  }

  const Step* First(bool (*wanted)(const Step&)) const {
    for (const Steps& steps : log) {
      if (const auto found = std::ranges::find_if(steps, wanted); found != steps.end()) return &*found;
    }
    return nullptr;
  }
  bool CoresMeet() const {
    return First([](const Step& step) { return step.kind == Step::Kind::kAwait; }) != nullptr;
  }
  const LineTime* Heaviest(Cycles LineTime::* cycles, const std::function<bool(const LineTime&)>& wanted) const {
    const LineTime* best = nullptr;
    for (const LineTime& line : launch.lines) {
      if (line.*cycles > (best != nullptr ? best->*cycles : 0) && wanted(line)) best = &line;
    }
    return best;
  }

  const LaunchProfile& launch;

 private:
  std::vector<Advice>& advice_;
};

void AdviseOnCube(const timing::Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice);
void AdviseOnThreads(const timing::Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice);

}  // namespace aicsim::sim::advice
