#include "sim/launch/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

#include "isa/record/error.h"
#include "sim/advice/assess.h"
#include "sim/check/sanitizer.h"
#include "sim/io/spelling.h"
#include "sim/launch/rounds.h"

namespace aicsim::sim {
namespace {

using State = CoreRunner::State;

void ReportBlockedCores(const Rounds::Cores& cores, LaunchContext& launch, std::vector<FaultLog>& faults) {
  const int64_t returned = std::ranges::count(cores, State::kDone, &CoreRunner::state);
  for (size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]->state() != State::kAwaitsCounter) continue;
    const isa::Sync& wait = cores[core]->awaited();
    faults[core].Add(
        {isa::FaultKind::kDeadlock, wait.site,
         fmt::format("pipe {} waits here for other cores, and has had {} of {}; {} returned", Name(wait.pipe),
                     launch.counters[wait.id], Counted(wait.count, "signal"), Counted(returned, "core")),
         launch.kernel.blocks > launch.cores
             ? fmt::format("blocks that wait for each other must run at once: launch at most {}", launch.cores)
             : "let every core reach each barrier, also a core that has no work"});
  }
}

}  // namespace

struct Device::Parts {
  Parts(const Options& options, Chip description) : options(options), chip(std::move(description)) {
    if (options.cores < 0 || options.cores > chip.cores()) {
      throw InputError(fmt::format("cannot use {} cores: {} has {}", options.cores, chip.name(), chip.cores()));
    }
    if (options.check) sanitizer.emplace(chip);
    if (options.timing) timing.emplace(chip, options);
    profile.chip = chip.name();
    profile.architecture = static_cast<int>(chip.arch());
    profile.clock_mhz = chip.clock_mhz();
    profile.checked = options.check;
  }

  Options options;
  Chip chip;
  uint32_t ub_bytes = chip.Integer("unified_buffer.size_kib", 16, isa::Core::kMaxUbBytes >> 10) << 10;
  uint32_t reserved_ub_bytes =
      (ub_bytes - chip.ub_bytes()) * chip.Integer("unified_buffer.allocators_keep_reserve", 0, 1);
  double ticks_per_cycle = chip.Number("core.system_counter_mhz", 1e-3, 1e5) / chip.clock_mhz();
  std::optional<Sanitizer> sanitizer;
  std::optional<Timing> timing;
  isa::GlobalMemory memory;
  Profile profile;
  Cycles elapsed = 0;
  LaunchObserver* observer = nullptr;
  Workers workers;
  std::vector<Seats> seats{Chip::kMaxCores};  // By worker.
};

Device::Device(const Options& options) : Device(options, Chip::Load(options.chip, options.set)) {}
Device::Device(const Options& options, Chip chip) : parts_(std::make_unique<Parts>(options, std::move(chip))) {}
Device::~Device() = default;

const Chip& Device::chip() const { return parts_->chip; }
const Options& Device::options() const { return parts_->options; }
int Device::cores() const { return options().cores > 0 ? options().cores : chip().cores(); }
isa::GlobalMemory& Device::memory() { return parts_->memory; }
const Profile& Device::profile() const { return parts_->profile; }
void Device::Observe(LaunchObserver* observer) { parts_->observer = observer; }

Profile Device::Capture(const std::function<void()>& work) {
  if (parts_->timing) parts_->timing.emplace(chip(), options());
  Profile outer = parts_->profile;
  parts_->profile.launches.clear();
  parts_->profile.findings.clear();
  try {
    work();
  } catch (...) {
    parts_->profile = std::move(outer);
    throw;
  }
  return std::exchange(parts_->profile, std::move(outer));
}

const LaunchProfile& Device::Launch(const Kernel& kernel) {
  if (kernel.blocks < 1 || kernel.blocks > Kernel::kMaxBlocks) {
    throw InputError(fmt::format("{} is launched with {} blocks; the range is 1 to {}", kernel.name, kernel.blocks,
                                 Kernel::kMaxBlocks));
  }
  static std::mutex one_at_a_time;  // SystemC's state belongs to the process.
  const std::lock_guard lock(one_at_a_time);

  Parts& parts = *parts_;
  const int cores = static_cast<int>(std::min<int64_t>(this->cores(), kernel.blocks));
  const int threads = std::min(cores, options().threads > 0 ? options().threads : Workers::HostThreads());
  LaunchProfile result{.kernel = kernel.name,
                       .description = kernel.description,
                       .blocks = static_cast<int>(kernel.blocks),
                       .cores = cores,
                       .vf_fusion = kernel.vf_fusion.value_or(options().vf_fusion)};
  LaunchContext launch{
      .kernel = kernel,
      .options = options(),
      .setup = {.arch = chip().arch(),
                .ub_bytes = parts.ub_bytes,
                .reserved_ub_bytes = parts.reserved_ub_bytes,
                .block_count = kernel.blocks,
                .control = options().saturate_half ? isa::Core::kSaturatingControl : isa::Core::kDefaultControl,
                .inexact_seed = options().inexact_seed,
                .max_records = options().max_function_calls,
                .memory = &parts.memory},
      .cores = cores,
      .ticks_per_cycle = parts.ticks_per_cycle,
      .start_cycle = parts.elapsed};

  std::vector<FaultLog> faults(cores);
  if (parts.sanitizer) {
    parts.sanitizer->Begin({.cores = cores,
                            .blocks = kernel.blocks,
                            .threads = threads,
                            .auto_sync = kernel.auto_sync.value_or(options().auto_sync),
                            .memory = &parts.memory,
                            .report = [&](int core, isa::Fault fault) { faults[core].Add(std::move(fault)); }});
  }
  if (parts.timing) parts.timing->Begin(cores, threads, result.vf_fusion);
  SliceSink* slices = parts.observer != nullptr ? parts.observer->Begin(result) : nullptr;
  Rounds::Cores runners;
  for (int core = 0; core < cores; ++core) {
    std::vector<Observer*> sinks = {parts.sanitizer ? &parts.sanitizer->sink(core) : nullptr,
                                    parts.timing ? &parts.timing->sink(core) : nullptr,
                                    parts.observer != nullptr ? parts.observer->Watch(core) : nullptr};
    std::erase(sinks, nullptr);
    runners.push_back(
        std::make_unique<CoreRunner>(launch, core, parts.seats[core % threads], faults[core], std::move(sinks)));
  }

  Rounds rounds(runners, parts.workers, threads, [&] {
    if (parts.sanitizer) parts.sanitizer->EndRound();
    int64_t blocks_done = 0;
    for (const auto& runner : runners) blocks_done += runner->blocks_done();
    if (parts.observer != nullptr) parts.observer->Progress(result, blocks_done);
  });
  if (parts.timing) {
    parts.timing->Run(rounds, result, slices);
    Assess(*parts.timing, result);
  }
  rounds.RunToEnd();

  const bool stopped = rounds.Any(State::kStopped);
  const bool complete = !stopped && !rounds.Any(State::kAwaitsCounter);
  if (!stopped) ReportBlockedCores(runners, launch, faults);
  if (parts.sanitizer) parts.sanitizer->Finish(complete);
  FaultLog::Merge(faults, kernel.name, parts.profile.findings);
  result.timed = result.timed && complete;
  parts.elapsed += static_cast<Cycles>(result.task_us * parts.profile.clock_mhz);
  if (parts.observer != nullptr) parts.observer->End(result);
  for (const auto& runner : runners) std::fwrite(runner->printed().data(), 1, runner->printed().size(), stdout);
  if (const std::exception_ptr error = rounds.error()) std::rethrow_exception(error);
  return parts.profile.launches.emplace_back(std::move(result));
}

}  // namespace aicsim::sim
