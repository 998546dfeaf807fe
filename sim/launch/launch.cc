#include "sim/launch/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/api/state/tensor_state.h"
#include "isa/core/features.h"
#include "isa/record/error.h"
#include "sim/advice/assess.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

using State = CoreRunner::State;

LaunchContext ContextOf(Machine& machine, const Kernel& kernel) {
  if (kernel.blocks < 1 || kernel.blocks > Kernel::kMaxBlocks) {
    throw InputError(fmt::format("{} is launched with {} blocks; the range is 1 to {}", kernel.name, kernel.blocks,
                                 Kernel::kMaxBlocks));
  }
  isa::Core::Setup setup = machine.setup;
  setup.block_count = kernel.blocks;
  setup.in_kernel_test = kernel.is_kernel_test;
  setup.group = kernel.group;
  const int cubes = machine.cores / FeaturesOf(setup.arch).vectors_per_cube;
  const int room =
      kernel.group.cubes == 0 ? machine.cores : std::clamp(cubes, 1, Chip::kMaxCores / kernel.group.size());
  return {.kernel = kernel,
          .options = machine.options,
          .setup = setup,
          .cores = static_cast<int>(std::min<int64_t>(room, kernel.blocks)) * kernel.group.size(),
          .auto_sync = kernel.auto_sync.value_or(machine.options.auto_sync),
          .ticks_per_cycle = machine.ticks_per_cycle,
          .start_cycle = machine.elapsed};
}

}  // namespace

Machine::Machine(const Options& given, Chip description)
    : options(given),
      chip(std::move(description)),
      cores(options.cores > 0 ? options.cores : chip.cores()),
      ticks_per_cycle(chip.Number("core.system_counter_mhz", 1e-3, 1e5) / chip.clock_mhz()) {
  if (options.cores < 0 || options.cores > chip.cores()) {
    throw InputError(fmt::format("cannot use {} cores: {} has {}", options.cores, chip.name(), chip.cores()));
  }
  // Each command is then checked as it is made, and the first error is the same each time.
  if (options.halt_on_error) {
    options.memoise = false;
    options.threads = 1;
  }
  const uint32_t ub_bytes = chip.Integer("unified_buffer.size_kib", 16, isa::Core::kMaxUbBytes >> 10) << 10;
  const bool keeps_reserve = chip.Integer("unified_buffer.allocators_keep_reserve", 0, 1) != 0;
  setup = {.arch = chip.arch(),
           .ub_bytes = ub_bytes,
           .reserved_ub_bytes = keeps_reserve ? ub_bytes - chip.ub_bytes() : 0,
           .control = options.saturate_half ? isa::Core::kSaturatingControl : isa::Core::kDefaultControl,
           .inexact_seed = options.inexact_seed,
           .max_records = options.max_function_calls,
           .memory = &memory,
           .inspector = debugger.inspector(),
           .leftovers = leftovers.data()};
  setup.memory_bytes[isa::Space::kUb] = ub_bytes;
  for (const isa::SpaceRow& row : isa::kSpaceTable) {
    if (IsOfCube(row.id))
      setup.memory_bytes[row.id] = chip.Integer(row.figures + std::string(".size_kib"), 0, 8192) << 10;
  }
  if (options.timing) timing.emplace(chip, options);
}

Launch::Launch(Machine& machine, const Kernel& kernel, LaunchObserver& observer, FaultLog::Review review)
    : machine_(machine),
      observer_(observer),
      context_(ContextOf(machine, kernel)),
      threads_(
          std::min(context_.cores, machine.options.threads > 0 ? machine.options.threads : Workers::HostThreads())),
      profile_{.kernel = kernel.name,
               .description = kernel.description,
               .blocks = static_cast<int>(kernel.blocks),
               .cores = context_.cores,
               .group = kernel.group,
               .vf_fusion = kernel.vf_fusion.value_or(machine.options.vf_fusion)},
      faults_(kernel.name, context_.cores, std::move(review), machine.options.halt_on_error) {}

void Launch::Run() {
  auto& sanitizer = machine_.sanitizer;
  auto& timing = machine_.timing;
  const isa::Group group = context_.kernel.group;
  for (int i = 0; i < context_.cores / group.size() * group.cubes; ++i)
    context_.group_memories.emplace_back(group, machine_.setup.memory_bytes);
  if (sanitizer) {
    sanitizer->Begin({.cores = context_.cores,
                      .blocks = context_.kernel.blocks * group.size(),
                      .group = group,
                      .threads = threads_,
                      .auto_sync = context_.auto_sync,
                      .memory = &machine_.memory,
                      .report = [this](int core, const isa::Fault& fault) { faults_.Add(core, fault); }});
  }
  if (timing) timing->Begin(context_.cores, threads_, profile_.vf_fusion, group);
  SliceSink* const slices = observer_.Begin(profile_);
  for (int core = 0; core < context_.cores; ++core) {
    cores_.push_back(std::make_unique<CoreRunner>(context_, core, machine_.seats[WorkerOf(core, threads_)], faults_,
                                                  ObserversOf(core)));
  }

  const auto after_running = [&](int first_core, int end_core) {
    if (sanitizer) sanitizer->Publish(first_core, end_core);
  };
  Rounds rounds(cores_, machine_.workers, threads_,
                {[this] { return observer_.Guard(); }, after_running, [this] { EndRound(); }});
  if (timing) {
    timing->Run(rounds, profile_, slices);
    Assess(*timing, profile_);
  }
  rounds.RunToEnd();

  const bool stopped = rounds.Any(State::kStopped);
  is_complete_ = !stopped && !rounds.Any(State::kAwaitsCounter);
  error_ = rounds.error();
  if (!stopped) ReportBlockedCores();
  if (sanitizer) sanitizer->Finish(is_complete_);
}

LaunchProfile Launch::End() {
  profile_.timed = profile_.timed && is_complete_;
  machine_.elapsed += static_cast<Cycles>(profile_.task_us * machine_.chip.clock_mhz());
  observer_.End(profile_);
  machine_.debugger.EndLaunch(profile_.kernel);
  for (const auto& core : cores_) observer_.Printed(core->printed());
  if (error_) std::rethrow_exception(error_);
  return std::move(profile_);
}

std::vector<Observer*> Launch::ObserversOf(int core) {
  std::vector<Observer*> observers = {machine_.sanitizer ? &machine_.sanitizer->sink(core) : nullptr,
                                      machine_.timing ? &machine_.timing->sink(core) : nullptr, observer_.Watch(core),
                                      machine_.debugger.Watch(core, context_.cores)};
  std::erase(observers, nullptr);
  return observers;
}

void Launch::EndRound() {
  StopRunaways();
  if (machine_.sanitizer) machine_.sanitizer->EndRound();
  int64_t blocks_done = 0;
  for (const auto& core : cores_) blocks_done += core->blocks_done();
  observer_.Progress(profile_, blocks_done / context_.kernel.group.size());
}

// Cores run in step, so all of them would otherwise reach the limit on a block's commands before any is stopped.
void Launch::StopRunaways() {
  constexpr uint64_t kLimitsOfAllCores = 4;
  uint64_t commands = 0;
  for (const auto& core : cores_) commands += core->block_commands();
  if (std::ranges::any_of(cores_, &CoreRunner::ran_away)) context_.hung = true;
  if (commands / kLimitsOfAllCores > context_.options.max_commands) std::ranges::for_each(cores_, &CoreRunner::Exhaust);
}

void Launch::ReportBlockedCores() {
  const int64_t returned = std::ranges::count(cores_, State::kDone, &CoreRunner::state);
  for (int core = 0; core < context_.cores; ++core) {
    if (cores_[core]->state() != State::kAwaitsCounter) continue;
    const isa::Sync& wait = cores_[core]->awaited();
    const int size = context_.kernel.group.size();
    faults_.Add(
        core,
        {isa::FaultKind::kDeadlock, wait.site,
         fmt::format("pipe {} waits here for other cores, and has had {} of {}; {} returned", Name(wait.pipe),
                     context_.counters[wait.id], Counted(wait.count, "signal"), Counted(returned, "core")),
         context_.kernel.blocks > context_.cores / size
             ? fmt::format("blocks that wait for each other must run at once: launch at most {}", context_.cores / size)
             : "let every core reach each barrier, also a core that has no work"});
  }
}

}  // namespace aicsim::sim
