#include "sim/launch/core_runner.h"

#include <fmt/core.h>

#include <utility>

#include "isa/api/state/tensor_state.h"
#include "isa/lanes/stream_loops.h"
#include "isa/record/error.h"
#include "sim/check/sanitizer.h"

namespace aicsim::sim {
namespace {

// Bounds what timing must buffer. It is fixed, because it decides the order in which cores take their turns.
constexpr int64_t kRoundCommands = 4096;
// A turn lasts at least this long, so that the call which asked for it finishes within it.
constexpr int64_t kTurnCommands = 64;
// So many scattered scalar accesses cost the host as much as one command, and count as one.
constexpr int64_t kScatteredInCommand = 8;
constexpr size_t kMaxPrintedBytes = size_t{1} << 20;
constexpr int kSilence = -1;

// Kernels make the vector core's calls on a cube core too, where they do nothing.
bool RunsOnCube(const isa::Command& command) {
  if (const auto* sync = std::get_if<isa::Sync>(&command))
    return sync->pipe != isa::Pipe::kVector && sync->other != isa::Pipe::kVector;
  if (const auto* op = std::get_if<isa::ScalarOp>(&command))
    return op->space != isa::Space::kUb || op->kind > isa::ScalarOp::Kind::kWrite;
  if (const auto* event = std::get_if<isa::BufferEvent>(&command)) return event->kind != isa::BufferEvent::Kind::kSpoil;
  return !std::holds_alternative<isa::TensorOp>(command) && !std::holds_alternative<isa::VectorFunction>(command);
}

}  // namespace

class CoreRunner::Observers final : public Observer {
 public:
  explicit Observers(std::vector<Observer*> sinks) : sinks_(std::move(sinks)) {}

  void Consume(const isa::Command& command) override {
    for (Observer* sink : sinks_) sink->Consume(command);
  }
  bool Preview(const isa::Command& command, const std::byte* ub) override {
    bool wants_trips = false;
    for (Observer* sink : sinks_) wants_trips |= sink->Preview(command, ub);
    return wants_trips;
  }
  void Repeat(const Trips& trips) override {
    for (Observer* sink : sinks_) sink->Repeat(trips);
  }
  void EndLoop() override {
    for (Observer* sink : sinks_) sink->EndLoop();
  }

 private:
  std::vector<Observer*> sinks_;
};

CoreRunner::CoreRunner(LaunchContext& launch, int index, Seats& spare, FaultLog& faults,
                       std::vector<Observer*> observers)
    : launch_(launch),
      index_(index),
      is_cube_(launch.setup.group.KindOf(index) == isa::CoreKind::kCube),
      spare_(spare),
      faults_(faults),
      watchdog_(launch.options) {
  if (launch.options.explain && launch.options.memoise) observers.push_back(launch.slow_paths.Watch());
  observers_ = std::make_unique<Observers>(std::move(observers));
}

CoreRunner::~CoreRunner() = default;

bool CoreRunner::CanTakeTurn() const {
  return state_ == State::kWantsTurn ||
         (state_ == State::kAwaitsCounter &&
          std::ranges::any_of(awaited_, [this](const isa::Sync& await) { return HaveSignalled(await); }));
}

bool CoreRunner::HaveSignalled(const isa::Sync& await) const {
  const auto counter = launch_.counters.find(await.id);
  return (counter != launch_.counters.end() ? counter->second : 0) >= await.count;
}

void CoreRunner::WaitForAny(std::span<const isa::Sync> awaits, bool may_go_on) {
  awaited_.assign(awaits.begin(), awaits.end());
  may_go_on_ = may_go_on;
  Pause(State::kAwaitsCounter);
  has_waited_ = may_go_on_ && HaveSignalled(awaits.front());
}

bool CoreRunner::GoOn() {
  if (state_ != State::kAwaitsCounter || !std::exchange(may_go_on_, false)) return false;
  state_ = State::kWantsTurn;
  return true;
}

void CoreRunner::Run(bool alone) {
  if (launch_.hung || faults_.has_halted()) {
    state_ = State::kStopped;
    return;
  }
  if (seat_ == nullptr) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Seat>());
    seat_ = std::move(spare_.back());
    spare_.pop_back();
    seat_->fiber.Reset([this] { RunBlocks(); });
    seat_->auto_sync = launch_.auto_sync ? MakeAutoSync(launch_.setup.arch, *observers_) : nullptr;
    seat_->loops.Reset(launch_.auto_sync ? *seat_->auto_sync : *observers_, launch_.options.memoise);
  }
  alone_ = alone || launch_.cores == 1;
  budget_ = kRoundCommands;
  isa::running = &seat_->core;
  trapped = this;
  launch_.idle_cores -= std::exchange(is_idle_, false) ? 1 : 0;
  seat_->fiber.Resume();
  trapped = nullptr;
  isa::lanes::FinishStreaming();
  state_ == State::kReady ? seat_->loops.PassWholeTrips() : seat_->loops.Flush();
  isa::running = nullptr;
  is_idle_ = polls_ || state_ == State::kAwaitsCounter || state_ >= State::kDone;
  launch_.idle_cores += is_idle_ ? 1 : 0;
  if (state_ == State::kStopped) seat_->core.rehearsing = false;
  if (trap_signal_ == kSilence && !launch_.hung.exchange(true)) Report(watchdog_.Silence(LastSite()));
  if (trap_signal_ > 0) ReportCrash(CauseOfSignal(trap_signal_));
  if (state_ == State::kDone || state_ == State::kStopped) spare_.push_back(std::move(seat_));
}

void CoreRunner::RunBlocks() {
  try {
    isa::Core::Setup setup = launch_.setup;
    setup.host = this;
    const int size = setup.group.size();
    const int group = index_ / size;
    setup.member = index_ % size;
    if (!launch_.group_memories.empty()) setup.group_memory = &launch_.group_memories[group];
    // Those of the cube cores follow those of the vector cores.
    if (setup.leftovers != nullptr)
      setup.leftovers += is_cube_                 ? Chip::kMaxCores + group
                         : setup.group.cubes == 0 ? group
                                                  : 2 * group + setup.member - 1;
    setup.stack = seat_->fiber.stack();
    for (setup.block_index = group; setup.block_index < setup.block_count; setup.block_index += launch_.cores / size) {
      watchdog_.BeginBlock();
      seat_->core.BeginBlock(setup);
      seat_->backlog.BeginBlock(
          [this](const isa::Command& command) {
            std::visit([&](const auto& kind) { Deliver(kind, command); }, command);
          },
          *this);
      launch_.kernel.body();
      seat_->core.EndBlock();
      ++blocks_done_;
    }
    state_ = State::kDone;
    return;
  } catch (const InputError&) {
    error_ = std::current_exception();
  } catch (const std::bad_alloc&) {
    error_ = std::current_exception();
  } catch (const std::exception& error) {
    ReportCrash(fmt::format("an exception that nothing caught ({})", error.what()));
  } catch (...) {
    ReportCrash("an exception that nothing caught");
  }
  state_ = State::kStopped;
}

void CoreRunner::Pause(State state) {
  state_ = state;
  seat_->fiber.Suspend();
}

void CoreRunner::Consume(const isa::Command& command) {
  watchdog_.HearCall();
  if (is_cube_ && !RunsOnCube(command)) return;
  std::visit(
      [&](const auto& kind) { seat_->backlog.Passes(kind) ? Deliver(kind, command) : seat_->backlog.Take(command); },
      command);
}

template <class Kind>
[[gnu::always_inline]] inline void CoreRunner::Deliver(const Kind& kind, const isa::Command& command) {
  const bool observed = !launch_.kernel.filter || launch_.kernel.filter(index_, command);
  if constexpr (requires { kind.site; }) last_site_ = kind.site;
  if constexpr (requires { NeedsPreview(kind); }) {
    if (observed && NeedsPreview(kind) && observers_->Preview(command, seat_->core.ub)) seat_->loops.PassWholeTrips();
  }
  if (!observed || !seat_->loops.Continues(kind)) Pass(command, observed);
  if constexpr (std::is_same_v<Kind, isa::ScalarScatter>) {
    const int64_t commands = std::ssize(kind.parts) / kScatteredInCommand;
    watchdog_.CountCommands(commands);
    budget_ -= commands;
  }
  if constexpr (!std::is_same_v<Kind, isa::ScalarWork>) {
    watchdog_.CountCommands(1);
    Spend();
  }
}

void CoreRunner::Pass(const isa::Command& command, bool observed) {
  const auto* sync = std::get_if<isa::Sync>(&command);
  if (sync != nullptr) Synchronise(*sync);
  if (observed) seat_->loops.Pass(command);
  // Past a barrier between cores, or a cube core's signal, go back to running in parallel.
  if (sync != nullptr &&
      (sync->kind == isa::Sync::Kind::kAwait || (is_cube_ && sync->kind == isa::Sync::Kind::kSignal)))
    budget_ = 0;
}

void CoreRunner::Synchronise(const isa::Sync& sync) {
  if (sync.kind == isa::Sync::Kind::kSignal) {
    TakeTurn();
    ++launch_.counters[sync.id];
  } else if (sync.kind == isa::Sync::Kind::kAwait) {
    watchdog_.CountBarrier();
    if (!std::exchange(has_waited_, false)) WaitForAny({&sync, 1}, false);
  }
}

inline void CoreRunner::Spend() {
  if (watchdog_.has_run_away()) FailAsRunaway();
  if (--budget_ <= 0 || faults_.has_halted()) Pause(State::kReady);
}

void CoreRunner::FailAsRunaway() {
  ran_away_ = true;
  seat_->core.Fail(watchdog_.Runaway(last_site_));
}

void CoreRunner::Report(isa::Fault fault) {
  // The call will run again, on the right data, unless this fault ends the kernel.
  if (seat_->core.rehearsing) return void(rehearsed_fault_ = std::move(fault));
  faults_.Add(index_, fault);
  watchdog_.CountFinding();
}

void CoreRunner::Stop(std::string input_error) {
  if (std::exchange(seat_->core.rehearsing, false) && input_error.empty() && rehearsed_fault_)
    Report(*rehearsed_fault_);
  if (!input_error.empty()) error_ = std::make_exception_ptr(InputError(input_error));
  Pause(State::kStopped);
  __builtin_unreachable();
}

void CoreRunner::TakeTurn() {
  if (!alone_ || budget_ < kTurnCommands) Pause(State::kWantsTurn);
}

void CoreRunner::Yield() {
  watchdog_.HearCall();
  watchdog_.CountPoll();
  Spend();
  if (launch_.cores > 1) Pause(State::kWantsTurn);
}

bool CoreRunner::Poll(bool has_news) {
  watchdog_.HearCall();
  polls_ = !has_news;
  if (launch_.cores > 1) Pause(State::kWantsTurn);
  return std::exchange(polls_, false) && launch_.idle_cores == launch_.cores - 1;
}

uint64_t CoreRunner::ReadClock(isa::Site site) {
  budget_ = kRoundCommands;  // The answer must find this core waiting for it.
  seat_->core.Emit(isa::ScalarOp{.site = site, .api = "GetSystemCycle", .kind = isa::ScalarOp::Kind::kReadClock});
  if (launch_.options.timing) Pause(State::kAwaitsClock);
  // Without timing the counter still advances, so that a loop which waits for it ends.
  if (!launch_.options.timing) clock_ += kRoundCommands;
  return static_cast<uint64_t>(static_cast<double>(launch_.start_cycle + clock_) * launch_.ticks_per_cycle);
}

void CoreRunner::AnswerClock(Cycles now) {
  if (state_ != State::kAwaitsClock) return;
  clock_ = now;
  state_ = State::kReady;
}

void CoreRunner::Print(std::string_view text) {
  if (printed_.size() > kMaxPrintedBytes) return;
  printed_ += text;
  if (printed_.size() > kMaxPrintedBytes) printed_ += fmt::format("\n[core {}: the print buffer is full]\n", index_);
}

void CoreRunner::OnCrash(int signal) {
  trap_signal_ = signal;
  Pause(State::kStopped);
}

void CoreRunner::OnCpuSecond() {
  if (watchdog_.CountSecond()) OnCrash(kSilence);
}

isa::Site CoreRunner::LastSite() const {
  const isa::Core& core = seat_->core;
  return core.next != core.first ? core.next[-1].site : last_site_;
}

void CoreRunner::ReportCrash(std::string_view cause) {
  seat_->core.rehearsing = false;
  Report(Crash(LastSite(), cause));
}

}  // namespace aicsim::sim
