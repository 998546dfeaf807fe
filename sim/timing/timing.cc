#include "sim/timing/timing.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "sim/io/spelling.h"
#include "sim/timing/advice.h"
#include "sim/timing/platform.h"
#include "sim/timing/recorder.h"

namespace aicsim::sim {
namespace {

using timing::L2Cache;
using timing::Parameters;
using timing::Recorder;
using timing::Step;

// Of steps that are kept, to time them again. A run's first few cost so little that they are explained unasked.
constexpr int64_t kUnaskedSteps = 8192;
constexpr int64_t kMaxLoggedSteps = 1'000'000;

// Runs the kernel further whenever the model is out of steps for a core, and logs them unless they are too many.
class LiveSteps : public timing::StepSource {
 public:
  LiveSteps(Feed& feed, std::deque<Recorder>& recorders, int64_t& log_room)
      : feed_(feed), recorders_(recorders), log_room_(log_room), log_(recorders.size()) {}

  std::span<const Step> Next(int core) override {
    std::span<const Step> batch;
    do {
      batch = recorders_[core].Take();
    } while (batch.empty() && !feed_.Finished(core) && feed_.Advance());
    if ((log_room_ -= std::ssize(batch)) < 0) {
      log_.clear();
    } else {
      log_[core].insert(log_[core].end(), batch.begin(), batch.end());
    }
    return batch;
  }
  bool Finished(int core) const override { return feed_.Finished(core); }
  void AnswerClock(int core, Cycles now) override { feed_.AnswerClock(core, now); }
  bool Explains() const override { return log_room_ >= 0; }

  const timing::Log& log() const { return log_; }

 private:
  Feed& feed_;
  std::deque<Recorder>& recorders_;
  int64_t& log_room_;
  timing::Log log_;
};

void FindBound(const Parameters& chip, const L2Cache::Footprint& footprint, double issue_cycles_per_core,
               LaunchProfile& launch) {
  // The footprint is whole sectors, which may be more than was copied.
  int64_t read = 0;
  int64_t written = 0;
  for (const CoreTime& core : launch.core_times) {
    read += core.read.bytes;
    written += core.written.bytes;
  }
  launch.distinct_read_bytes = read = std::min(read, footprint.read_bytes);
  launch.distinct_written_bytes = written = std::min(written, footprint.written_bytes);
  const int64_t cold = std::min(read, footprint.cold_bytes);
  const int64_t overflow = std::max<int64_t>(0, written - static_cast<int64_t>(chip.l2.bytes));

  const double hbm_cycles = static_cast<double>(cold) / chip.hbm.read_bytes_per_cycle +
                            static_cast<double>(overflow) / chip.hbm.write_bytes_per_cycle;
  const double l2_cycles = static_cast<double>(read + written) / chip.l2.bytes_per_cycle;
  const Cycles read_latency = cold > 0 ? chip.hbm.latency_cycles : read > 0 ? chip.l2.read_latency_cycles : 0;
  const Cycles latency = (read > 0 ? chip.read_port.FirstCopyCycles(launch.cores) : 0) + read_latency +
                         (written > 0 ? chip.l2.write_latency_cycles : 0);
  const Bound& bound = launch.bound = {.launch_us = chip.LaunchUs(launch.cores),
                                       .latency_us = static_cast<double>(latency) / chip.clock_mhz,
                                       .memory_us = std::max(hbm_cycles, l2_cycles) / chip.clock_mhz,
                                       .vector_us = issue_cycles_per_core / chip.clock_mhz};
  const double fixed_us = bound.launch_us + bound.latency_us;
  const double work_us = std::max(bound.memory_us, bound.vector_us);
  launch.bound_us = std::min(fixed_us + work_us, launch.task_us);
  launch.bound_by = fixed_us > work_us                  ? "launch and latency"
                    : bound.vector_us > bound.memory_us ? "vector issue"
                    : l2_cycles > hbm_cycles            ? "L2"
                                                        : "HBM";
}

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

  const Chip chip;
  const Options options;
  const Parameters parameters{chip};
  L2Cache cache{parameters.l2.bytes};
  std::deque<timing::VectorUnit> vector_units;  // By worker.
  std::deque<Recorder> recorders;               // By core.
  std::vector<timing::FunctionTable> functions;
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
  if (parts.options.explain) parts.log_room = kMaxLoggedSteps;
  const L2Cache cache_at_launch = parts.log_room > 0 ? parts.cache : L2Cache(0);
  LiveSteps steps(feed, parts.recorders, parts.log_room);
  std::optional<timing::Times> times = timing::Simulate({parameters, launch.cores, steps, parts.cache, slices});

  int64_t issue_cycles = 0;
  uint32_t used_ub_bytes = 0;
  for (Recorder& recorder : parts.recorders) {
    recorder.Close();
    launch.instructions += recorder.instructions();
    issue_cycles += recorder.issue_cycles();
    used_ub_bytes = std::max(used_ub_bytes, recorder.used_ub_bytes());
  }
  launch.timed = times.has_value();
  if (!launch.timed) return;
  launch.cycles = times->cycles;
  launch.task_us = parameters.TaskUs(launch.cores, launch.cycles);
  launch.core_times = std::move(times->cores);
  launch.lines = std::move(times->lines);
  const int usable_cores = parts.options.cores > 0 ? parts.options.cores : parts.chip.cores();
  FindBound(parameters, parts.cache.footprint(), static_cast<double>(issue_cycles) / usable_cores, launch);
  DescribeFunctions(parts.functions, launch);

  const auto ran_to_its_end = [](const timing::Steps& log) {
    return !log.empty() && log.back().kind == Step::Kind::kBlockEnd;
  };
  if (!steps.Explains()) {
    launch.notes.push_back({{},
                            parts.options.explain
                                ? "no advice for over " + Grouped(kMaxLoggedSteps) + " commands: try a smaller size"
                                : "--explain finds the critical path and advice for a run this long"});
  } else if (std::ranges::all_of(steps.log(), ran_to_its_end)) {
    launch.advice = timing::Advise({parameters, launch, steps.log(), parts.functions, cache_at_launch, usable_cores,
                                    parts.chip.ub_bytes(), used_ub_bytes, parts.options.explain});
  }
}

}  // namespace aicsim::sim
