#include "sim/timing/timing.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "sim/timing/evidence.h"
#include "sim/timing/platform.h"
#include "sim/timing/recorder.h"
#include "sim/timing/tape.h"

namespace aicsim::sim {
namespace {

using timing::L2Cache;
using timing::Parameters;
using timing::Recorder;
using timing::Step;

// Of steps that are kept, to time them again. A run's first few cost so little that they are explained unasked.
constexpr int64_t kUnaskedSteps = 8192;

// Runs the kernel further whenever the model is out of steps for a core, and logs them unless they are too many.
class LiveSteps : public timing::StepSource {
 public:
  LiveSteps(Feed& feed, std::deque<Recorder>& recorders, L2Cache& cache, timing::Log& log, int64_t& log_room)
      : feed_(feed), recorders_(recorders), cache_(cache), log_(log), log_room_(log_room) {
    log.assign(recorders.size(), {});
    cache.Mark();
  }

  std::span<const Step> Next(int core) override {
    std::span<const Step> batch;
    do {
      batch = recorders_[core].Take();
    } while (batch.empty() && !feed_.Finished(core) && feed_.Advance());
    if ((log_room_ -= std::ssize(batch)) >= 0) {
      log_[core].insert(log_[core].end(), batch.begin(), batch.end());
    } else if (!log_.empty()) {
      log_.clear();
      cache_.Unmark();
    }
    return batch;
  }
  bool Finished(int core) const override { return feed_.Finished(core); }
  void AnswerClock(int core, Cycles now) override { feed_.AnswerClock(core, now); }
  bool Explains() const override { return log_room_ >= 0; }

 private:
  Feed& feed_;
  std::deque<Recorder>& recorders_;
  L2Cache& cache_;
  timing::Log& log_;
  int64_t& log_room_;
};

class LoggedSteps : public timing::StepSource {
 public:
  explicit LoggedSteps(const timing::Log& log) : left_(log.begin(), log.end()) {}

  std::span<const Step> Next(int core) override { return std::exchange(left_[core], {}); }
  bool Finished(int core) const override { return left_[core].empty(); }
  void AnswerClock(int /*core*/, Cycles /*now*/) override {}

 private:
  std::vector<std::span<const Step>> left_;
};

class TapeFeed : public Feed {
 public:
  TapeFeed(std::span<const Tape> tapes, std::deque<Recorder>& recorders)
      : tapes_(tapes), recorders_(recorders), played_(tapes.size()) {}

  bool Advance() override {
    constexpr size_t kRoundEntries = 1024;
    bool moved = false;
    for (size_t core = 0; core < tapes_.size(); ++core) {
      const size_t end = std::min(played_[core] + kRoundEntries, tapes_[core].size());
      for (; played_[core] < end; moved = true) tapes_[core].Play(played_[core]++, recorders_[core]);
    }
    return moved;
  }
  bool Finished(int core) const override { return played_[core] == tapes_[core].size(); }
  void AnswerClock(int core, Cycles now) override {
    if (core == 0) clock_readings.push_back(now);
  }

  std::vector<Cycles> clock_readings;

 private:
  std::span<const Tape> tapes_;
  std::deque<Recorder>& recorders_;
  std::vector<size_t> played_;
};

}  // namespace

struct Timing::Parts {
  Parts(const Chip& chip, const Options& options) : chip(chip), options(options) { AddVectorUnit(); }

  void AddVectorUnit() {
    if (chip.arch() == isa::Arch::k950) {
      vector_units.emplace_back(std::in_place_type<VectorTimer>, chip, options.memoise);
    } else {
      vector_units.emplace_back(std::in_place_type<TensorUnit>, chip);
    }
  }

  std::optional<Cycles> Retime(const timing::Log& changed) {
    std::optional<timing::Times> times;
    cache.FromMark([&] {
      LoggedSteps steps(changed);
      times = timing::Simulate({parameters, static_cast<int>(changed.size()), steps, cache});
    });
    return times ? std::optional(times->cycles) : std::nullopt;
  }

  const Chip chip;
  const Options options;
  const Parameters parameters{chip};
  L2Cache cache{parameters.l2.bytes};
  std::deque<timing::VectorUnit> vector_units;  // By worker.
  std::deque<Recorder> recorders;               // By core.
  std::vector<timing::FunctionTable> functions;
  timing::Log log;
  int64_t log_room = kUnaskedSteps;
};

Timing::Timing(const Chip& chip, const Options& options) : parts_(std::make_unique<Parts>(chip, options)) {}
Timing::~Timing() = default;

void Timing::Begin(int cores, int threads, bool vf_fusion) {
  while (std::ssize(parts_->vector_units) < threads) parts_->AddVectorUnit();
  parts_->recorders.clear();
  parts_->functions.assign(cores, {});
  for (int core = 0; core < cores; ++core) {
    parts_->recorders.emplace_back(parts_->parameters, parts_->vector_units[core % threads], parts_->functions[core],
                                   vf_fusion);
  }
}

Observer& Timing::sink(int core) { return parts_->recorders[core]; }

void Timing::Run(Feed& feed, LaunchProfile& launch, SliceSink* slices) {
  Parts& parts = *parts_;
  const Parameters& parameters = parts.parameters;
  launch.cores = static_cast<int>(parts.recorders.size());
  if (parts.options.explain) parts.log_room = timing::kMaxLoggedSteps;
  LiveSteps steps(feed, parts.recorders, parts.cache, parts.log, parts.log_room);
  std::optional<timing::Times> times = timing::Simulate({parameters, launch.cores, steps, parts.cache, slices});

  for (Recorder& recorder : parts.recorders) {
    recorder.Close();
    launch.instructions += recorder.instructions();
  }
  launch.timed = times.has_value();
  if (!launch.timed) return;
  launch.cycles = times->cycles;
  launch.task_us = parameters.TaskUs(launch.cores, launch.cycles);
  launch.core_times = std::move(times->cores);
  launch.lines = std::move(times->lines);
  DescribeFunctions(parts.functions, launch);
}

std::vector<Cycles> Timing::Replay(std::span<const Tape> tapes, LaunchProfile& launch, SliceSink* slices) {
  Begin(static_cast<int>(tapes.size()), 1, launch.vf_fusion);
  TapeFeed feed(tapes, parts_->recorders);
  Run(feed, launch, slices);
  return std::move(feed.clock_readings);
}

timing::Evidence Timing::evidence() {
  Parts& parts = *parts_;
  timing::Evidence evidence{.parameters = parts.parameters,
                            .log = parts.log,
                            .functions = parts.functions,
                            .footprint = parts.cache.footprint(),
                            .usable_cores = parts.options.cores > 0 ? parts.options.cores : parts.chip.cores(),
                            .ub_bytes = parts.chip.ub_bytes(),
                            .asked = parts.options.explain};
  for (const Recorder& recorder : parts.recorders) {
    evidence.issue_cycles += recorder.issue_cycles();
    evidence.used_ub_bytes = std::max(evidence.used_ub_bytes, recorder.used_bytes(isa::Space::kUb));
  }
  if (!timing::HasBoundMemory()) evidence.retime = std::bind_front(&Parts::Retime, &parts);
  return evidence;
}

}  // namespace aicsim::sim
