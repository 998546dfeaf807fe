#include "sim/timing/timing.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "sim/timing/platform.h"
#include "sim/timing/recorder.h"

namespace aicsim::sim {
namespace {

using timing::L2Cache;
using timing::Parameters;
using timing::Recorder;
using timing::Step;

// Runs the kernel further whenever the model is out of steps for a core.
class LiveSteps : public timing::StepSource {
 public:
  LiveSteps(Feed& feed, std::deque<Recorder>& recorders)
      : feed_(feed), recorders_(recorders), batches_(recorders.size()) {}

  std::span<const Step> Next(int core) override {
    std::vector<Step>& batch = batches_[core];
    do {
      recorders_[core].Take(batch);
    } while (batch.empty() && !feed_.Finished(core) && feed_.Advance());
    return batch;
  }
  bool Finished(int core) const override { return feed_.Finished(core); }
  void AnswerClock(int core, Cycles now) override { feed_.AnswerClock(core, now); }

 private:
  Feed& feed_;
  std::deque<Recorder>& recorders_;
  std::vector<std::vector<Step>> batches_;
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
  const Cycles latency = read_latency + (written > 0 ? chip.l2.write_latency_cycles : 0);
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
      vector_units.emplace_back(std::in_place_type<timing::TensorUnit>, chip);
    }
  }

  const Chip chip;
  const Options options;
  const Parameters parameters{chip};
  L2Cache cache{parameters.l2.bytes};
  std::deque<timing::VectorUnit> vector_units;  // By worker.
  std::deque<Recorder> recorders;               // By core.
};

Timing::Timing(const Chip& chip, const Options& options) : parts_(std::make_unique<Parts>(chip, options)) {}
Timing::~Timing() = default;

void Timing::Begin(int cores, int threads) {
  while (std::ssize(parts_->vector_units) < threads) parts_->AddVectorUnit();
  parts_->recorders.clear();
  for (int core = 0; core < cores; ++core) {
    parts_->recorders.emplace_back(parts_->parameters, parts_->vector_units[core % threads]);
  }
}

isa::Sink& Timing::sink(int core) { return parts_->recorders[core]; }

void Timing::Run(Feed& feed, LaunchProfile& launch, SliceSink* slices) {
  Parts& parts = *parts_;
  const Parameters& parameters = parts.parameters;
  launch.cores = static_cast<int>(parts.recorders.size());
  LiveSteps steps(feed, parts.recorders);
  std::optional<timing::Times> times = timing::Simulate(
      {.parameters = parameters, .cores = launch.cores, .steps = steps, .cache = parts.cache, .slices = slices});

  int64_t issue_cycles = 0;
  for (Recorder& recorder : parts.recorders) {
    recorder.Close();
    launch.instructions += recorder.instructions();
    issue_cycles += recorder.issue_cycles();
  }
  launch.timed = times.has_value();
  if (!launch.timed) return;
  launch.cycles = times->cycles;
  launch.task_us = parameters.LaunchUs(launch.cores) + static_cast<double>(launch.cycles) / parameters.clock_mhz;
  launch.core_times = std::move(times->cores);
  launch.lines = std::move(times->lines);
  const int usable_cores = parts.options.cores > 0 ? parts.options.cores : parts.chip.cores();
  FindBound(parameters, parts.cache.footprint(), static_cast<double>(issue_cycles) / usable_cores, launch);
}

}  // namespace aicsim::sim
