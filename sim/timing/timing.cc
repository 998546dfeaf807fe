#include "sim/timing/timing.h"

#include <algorithm>
#include <deque>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/simt/thread_profile.h"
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
constexpr size_t kMaxKeptFills = 1 << 21;    // One step of scattered threads makes thousands.
constexpr size_t kMaxTapeBytes = 128 << 20;  // Of all cores.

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
    if (cache_.fills_since_mark() > kMaxKeptFills) log_room_ = -1;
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

// For a launch that is timed more than once.
class TapingSink : public Observer {
 public:
  TapingSink(Recorder& recorder, Tape& tape) : recorder_(recorder), tape_(tape) {}

  void Consume(const isa::Command& command) override {
    recorder_.Consume(command);
    tape_.Consume(command);
  }
  void Repeat(const Trips& trips) override {
    recorder_.Repeat(trips);
    tape_.Repeat(trips);
  }

 private:
  Recorder& recorder_;
  Tape& tape_;
};

struct Timing::Parts {
  Parts(const Chip& chip, const Options& options) : chip(chip), options(options) { AddVectorUnit(); }

  void AddVectorUnit() {
    if (chip.arch() == isa::Arch::k950) {
      vector_units.emplace_back(std::in_place_type<VectorTimer>, chip, options.memoise);
    } else {
      vector_units.emplace_back(std::in_place_type<TensorUnit>, chip);
    }
  }

  void NewRecorders(int cores, int threads, bool vf_fusion) {
    while (std::ssize(vector_units) < threads) AddVectorUnit();
    recorders.clear();
    functions.assign(cores, {});
    for (int core = 0; core < cores; ++core) {
      recorders.emplace_back(parameters, vector_units[WorkerOf(core, threads)], functions[core], vf_fusion);
    }
  }

  std::optional<timing::Times> Simulate(int cores, timing::StepSource& steps, SliceSink* slices) {
    const Parameters::ColdCosts cold = warm ? Parameters::ColdCosts() : parameters.ColdCostsOn(cores, has_threads);
    return timing::Simulate({parameters, cores, steps, cache, cold, slices, group});
  }

  void TimeOnce(Feed& feed, LaunchProfile& launch, SliceSink* slices);

  std::optional<Cycles> Retime(const timing::Log& changed) {
    std::optional<timing::Times> times;
    cache.FromMark([&] {
      LoggedSteps steps(changed);
      times = Simulate(static_cast<int>(changed.size()), steps, nullptr);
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
  std::vector<Tape> tapes;  // By core, if launches are repeated.
  std::vector<TapingSink> taping_sinks;
  std::set<std::string> launched;  // Kernels, by name.
  isa::Group group;
  // Of the last launch.
  bool warm = false;
  bool has_threads = false;  // Among its first commands.
};

void Timing::Parts::TimeOnce(Feed& feed, LaunchProfile& launch, SliceSink* slices) {
  launch.cores = static_cast<int>(recorders.size());
  launch.warm = warm = !launched.insert(launch.kernel).second;
  if (options.l2 != L2Start::kKept) cache = L2Cache(parameters.l2.bytes, options.l2);
  if (options.explain) log_room = timing::kMaxLoggedSteps;
  feed.Advance();
  has_threads = std::ranges::any_of(recorders, [](const Recorder& core) { return !core.threads().counts().empty(); });
  LiveSteps steps(feed, recorders, cache, log, log_room);
  std::optional<timing::Times> times = Simulate(launch.cores, steps, slices);

  launch.instructions = 0;
  for (Recorder& recorder : recorders) {
    recorder.Close();
    launch.instructions += recorder.instructions();
  }
  launch.timed = times.has_value();
  if (!launch.timed) return;
  launch.cycles = times->cycles;
  launch.task_us = parameters.TaskUs(launch.cycles);
  launch.core_times = std::move(times->cores);
  launch.lines = std::move(times->lines);
}

Timing::Timing(const Chip& chip, const Options& options) : parts_(std::make_unique<Parts>(chip, options)) {}
Timing::~Timing() = default;

void Timing::Begin(int cores, int threads, bool vf_fusion, isa::Group group) {
  Parts& parts = *parts_;
  parts.group = group;
  parts.NewRecorders(cores, threads, vf_fusion);
  if (parts.options.repeat == 1) return;
  parts.tapes.assign(cores, Tape(kMaxTapeBytes / cores));
  parts.taping_sinks.clear();
  for (int core = 0; core < cores; ++core) parts.taping_sinks.emplace_back(parts.recorders[core], parts.tapes[core]);
}

Observer& Timing::sink(int core) {
  if (parts_->options.repeat > 1) return parts_->taping_sinks[core];
  return parts_->recorders[core];
}

void Timing::Run(Feed& feed, LaunchProfile& launch, SliceSink* slices) {
  Parts& parts = *parts_;
  const int repeats = parts.options.repeat;
  const int64_t log_room = parts.log_room;
  parts.TimeOnce(feed, launch, repeats == 1 ? slices : nullptr);
  while (launch.timed && launch.repeats < repeats && std::ranges::all_of(parts.tapes, &Tape::whole)) {
    parts.log_room = log_room;
    parts.NewRecorders(launch.cores, 1, launch.vf_fusion);
    TapeFeed again(parts.tapes, parts.recorders);
    parts.TimeOnce(again, launch, ++launch.repeats == repeats ? slices : nullptr);
  }
  if (launch.timed) {
    DescribeFunctions(parts.functions, launch);
    std::vector<const simt::ThreadTimer*> timers;
    for (const Recorder& recorder : parts.recorders) timers.push_back(&recorder.threads());
    simt::DescribeThreads(timers, launch);
  }
}

std::vector<Cycles> Timing::Replay(std::span<const Tape> tapes, LaunchProfile& launch, isa::Group group) {
  parts_->group = group;
  parts_->NewRecorders(static_cast<int>(tapes.size()), 1, launch.vf_fusion);
  TapeFeed feed(tapes, parts_->recorders);
  parts_->TimeOnce(feed, launch, nullptr);
  return std::move(feed.clock_readings);
}

timing::Evidence Timing::evidence() {
  Parts& parts = *parts_;
  timing::Evidence evidence{.chip = parts.chip,
                            .parameters = parts.parameters,
                            .log = parts.log,
                            .functions = parts.functions,
                            .footprint = parts.cache.footprint(),
                            .asked_repeats = parts.options.repeat,
                            .usable_cores = parts.options.cores > 0 ? parts.options.cores : parts.chip.cores(),
                            .ub_bytes = parts.chip.ub_bytes(),
                            .asked = parts.options.explain,
                            .has_threads = parts.has_threads,
                            .group = parts.group,
                            .sampler = parts.recorders[std::min(parts.group.cubes, parts.group.vectors)].sampler()};
  for (int core = 0; const Recorder& recorder : parts.recorders) {
    (parts.group.KindOf(core++) == isa::CoreKind::kCube ? evidence.cube_cycles : evidence.issue_cycles) +=
        recorder.issue_cycles();
    for (int i = 0; i < timing::kGuessCount; ++i) evidence.guesses.cycles[i] += recorder.guesses().cycles[i];
    for (const char* api : recorder.guesses().library_calls) evidence.guesses.AddLibraryCall(api, 0);
    for (const isa::Space space : isa::kSpaces)
      evidence.used_bytes[space] = std::max(evidence.used_bytes[space], isa::OffsetOf(recorder.used_bytes(space)));
  }
  if (!timing::HasBoundMemory()) evidence.retime = std::bind_front(&Parts::Retime, &parts);
  return evidence;
}

}  // namespace aicsim::sim
