#include "sim/launch/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

#include "isa/core/tensor_state.h"
#include "isa/record/error.h"
#include "sim/advice/assess.h"
#include "sim/check/sanitizer.h"
#include "sim/debug/debugger.h"
#include "sim/io/spelling.h"
#include "sim/launch/rounds.h"

namespace aicsim::sim {
namespace {

using State = CoreRunner::State;

void ReportBlockedCores(const Rounds::Cores& cores, LaunchContext& launch, FaultLog& faults) {
  const int64_t returned = std::ranges::count(cores, State::kDone, &CoreRunner::state);
  for (size_t core = 0; core < cores.size(); ++core) {
    if (cores[core]->state() != State::kAwaitsCounter) continue;
    const isa::Sync& wait = cores[core]->awaited();
    faults.Add(static_cast<int>(core),
               {isa::FaultKind::kDeadlock, wait.site,
                fmt::format("pipe {} waits here for other cores, and has had {} of {}; {} returned", Name(wait.pipe),
                            launch.counters[wait.id], Counted(wait.count, "signal"), Counted(returned, "core")),
                launch.kernel.blocks > launch.cores
                    ? fmt::format("blocks that wait for each other must run at once: launch at most {}", launch.cores)
                    : "let every core reach each barrier, also a core that has no work"});
  }
}

// Cores run in step, so all of them would otherwise reach the limit on a block's commands before any is stopped.
void StopRunaways(const Rounds::Cores& cores, LaunchContext& launch) {
  constexpr uint64_t kLimitsOfAllCores = 4;
  uint64_t commands = 0;
  for (const auto& core : cores) commands += core->block_commands();
  if (std::ranges::any_of(cores, &CoreRunner::ran_away)) launch.hung = true;
  if (commands / kLimitsOfAllCores > launch.options.max_commands) std::ranges::for_each(cores, &CoreRunner::Exhaust);
}

}  // namespace

struct Device::Parts {
  Parts(const Options& options, Chip description) : options(options), chip(std::move(description)) {
    if (options
            .halt_on_error) {  // Each command is then checked as it is made, and the first error is the same each time.
      this->options.memoise = false;
      this->options.threads = 1;
    }
    if (options.cores < 0 || options.cores > chip.cores()) {
      throw InputError(fmt::format("cannot use {} cores: {} has {}", options.cores, chip.name(), chip.cores()));
    }
    if (options.check) {
      host_checks.emplace(memory,
                          [this](const isa::Fault& fault, const std::string& kernel) { Report(fault, kernel); });
      sanitizer.emplace(chip, host_checks->junk());
    }
    if (options.timing) timing.emplace(chip, options);
    profile.chip = chip.name();
    profile.architecture = static_cast<int>(chip.arch());
    profile.clock_mhz = chip.clock_mhz();
    profile.checked = options.check;
  }

  FaultLog NewLog(const std::string& kernel, int cores) {
    return {kernel, cores,
            [this](Finding& finding) {
              const std::lock_guard lock(review_mutex);
              if (IsAllowed(finding, sources)) finding.severity = isa::Severity::kAllowed;
              if (finding.severity == isa::Severity::kError && observer != nullptr) observer->Found(finding);
              if (finding.severity == isa::Severity::kError && options.halt_on_error) BreakIfDebugged(finding);
            },
            options.halt_on_error};
  }

  // It counts against the last kernel, unless it names one.
  void Report(const isa::Fault& fault, const std::string& kernel) {
    FaultLog log = NewLog(!kernel.empty()            ? kernel
                          : profile.launches.empty() ? "host code"
                                                     : profile.launches.back().kernel,
                          1);
    log.Add(0, fault);
    log.MergeInto(profile.findings);
  }

  void Advise() {
    for (const isa::Site needed : sanitizer->Advise()) {
      std::erase_if(profile.findings, [&](const Finding& finding) {
        return finding.kind == Info(isa::FaultKind::kNeedlessSync).name && finding.where == SourceLine::Of(needed);
      });
    }
  }

  Options options;
  Chip chip;
  uint32_t ub_bytes = chip.Integer("unified_buffer.size_kib", 16, isa::Core::kMaxUbBytes >> 10) << 10;
  uint32_t reserved_ub_bytes =
      (ub_bytes - chip.ub_bytes()) * chip.Integer("unified_buffer.allocators_keep_reserve", 0, 1);
  double ticks_per_cycle = chip.Number("core.system_counter_mhz", 1e-3, 1e5) / chip.clock_mhz();
  std::optional<HostChecks> host_checks;
  std::optional<Sanitizer> sanitizer;
  std::optional<Timing> timing;
  isa::GlobalMemory memory;
  Debugger debugger{options, memory};
  Profile profile;
  Cycles elapsed = 0;
  LaunchObserver* observer = nullptr;
  std::mutex review_mutex;
  Sources sources;
  Workers workers;
  std::vector<Seats> seats{Chip::kMaxCores};  // By worker.
  std::vector<isa::Leftovers> leftovers{Chip::kMaxCores};
};

Device::Device(const Options& options) : Device(options, Chip::Load(options.chip, options.set)) {}
Device::Device(const Options& options, Chip chip) : parts_(std::make_unique<Parts>(options, std::move(chip))) {}
Device::~Device() = default;

const Chip& Device::chip() const { return parts_->chip; }
const Options& Device::options() const { return parts_->options; }
int Device::cores() const { return options().cores > 0 ? options().cores : chip().cores(); }
isa::GlobalMemory& Device::memory() { return parts_->memory; }
const Profile& Device::profile() const { return parts_->profile; }
LaunchProfile& Device::last_launch() { return parts_->profile.launches.back(); }
HostChecks* Device::host_checks() { return parts_->host_checks ? &*parts_->host_checks : nullptr; }
void Device::Report(const isa::Fault& fault) { parts_->Report(fault, ""); }

Profile Device::TakeProfile() {
  Profile& own = parts_->profile;
  auto launches = std::exchange(own.launches, {});
  auto findings = std::exchange(own.findings, {});
  Profile taken = own;
  taken.launches = std::move(launches);
  taken.findings = std::move(findings);
  return taken;
}

void Device::Observe(LaunchObserver* observer) { parts_->observer = observer; }

Profile Device::Capture(const std::function<void()>& work) {
  if (parts_->timing) parts_->timing.emplace(chip(), options());
  if (parts_->sanitizer) parts_->sanitizer->ForgetNeededLines();
  std::ranges::fill(parts_->leftovers, isa::Leftovers{});
  Profile outer = TakeProfile();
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
                .memory = &parts.memory,
                .inspector = parts.debugger.inspector(),
                .leftovers = parts.leftovers.data(),
                .in_kernel_test = kernel.is_kernel_test},
      .cores = cores,
      .ticks_per_cycle = parts.ticks_per_cycle,
      .start_cycle = parts.elapsed};

  FaultLog faults = parts.NewLog(kernel.name, cores);
  if (parts.sanitizer) {
    parts.sanitizer->Begin({.cores = cores,
                            .blocks = kernel.blocks,
                            .threads = threads,
                            .auto_sync = kernel.auto_sync.value_or(options().auto_sync),
                            .memory = &parts.memory,
                            .report = [&](int core, const isa::Fault& fault) { faults.Add(core, fault); }});
  }
  if (parts.timing) parts.timing->Begin(cores, threads, result.vf_fusion);
  SliceSink* slices = parts.observer != nullptr ? parts.observer->Begin(result) : nullptr;
  Rounds::Cores runners;
  for (int core = 0; core < cores; ++core) {
    std::vector<Observer*> sinks = {
        parts.sanitizer ? &parts.sanitizer->sink(core) : nullptr, parts.timing ? &parts.timing->sink(core) : nullptr,
        parts.observer != nullptr ? parts.observer->Watch(core) : nullptr, parts.debugger.Watch(core, cores)};
    std::erase(sinks, nullptr);
    runners.push_back(
        std::make_unique<CoreRunner>(launch, core, parts.seats[core % threads], faults, std::move(sinks)));
  }

  const auto after_running = [&](int first_core, int end_core) {
    if (parts.sanitizer) parts.sanitizer->Publish(first_core, end_core);
  };
  const auto after_round = [&] {
    StopRunaways(runners, launch);
    if (parts.sanitizer) parts.sanitizer->EndRound();
    int64_t blocks_done = 0;
    for (const auto& runner : runners) blocks_done += runner->blocks_done();
    if (parts.observer != nullptr) parts.observer->Progress(result, blocks_done);
  };
  Rounds rounds(runners, parts.workers, threads, {after_running, after_round});
  if (parts.timing) {
    parts.timing->Run(rounds, result, slices);
    Assess(*parts.timing, result);
  }
  rounds.RunToEnd();

  const bool stopped = rounds.Any(State::kStopped);
  const bool complete = !stopped && !rounds.Any(State::kAwaitsCounter);
  if (!stopped) ReportBlockedCores(runners, launch, faults);
  if (parts.sanitizer) parts.sanitizer->Finish(complete);
  if (parts.sanitizer && complete && !faults.has_errors()) parts.Advise();
  faults.MergeInto(parts.profile.findings);
  if (parts.host_checks && parts.host_checks->MayRace(kernel.stream)) {
    parts.host_checks->Launched(kernel.stream, kernel.name, parts.sanitizer->Summary());
  }
  result.timed = result.timed && complete;
  parts.elapsed += static_cast<Cycles>(result.task_us * parts.profile.clock_mhz);
  if (parts.observer != nullptr) parts.observer->End(result);
  parts.debugger.EndLaunch(kernel.name);
  for (const auto& runner : runners) std::fwrite(runner->printed().data(), 1, runner->printed().size(), stdout);
  if (const std::exception_ptr error = rounds.error()) std::rethrow_exception(error);
  return parts.profile.launches.emplace_back(std::move(result));
}

}  // namespace aicsim::sim
