#include "sim/launch/backlog.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "isa/api/state/tensor_state.h"

namespace aicsim::sim {
namespace {

using isa::Pipe;
using isa::Sync;

uint32_t BitOf(Pipe pipe) { return 1U << static_cast<int>(pipe); }
bool IsOfMutex(const Sync& sync) { return sync.kind == Sync::Kind::kLock || sync.kind == Sync::Kind::kUnlock; }

}  // namespace

// What the scalar unit has set for the calls that follow.
struct Backlog::Modes {
  explicit Modes(isa::Core& core)
      : control(core.control), dma(core.tensor_state().dma), vector(core.tensor_state().vector) {}

  // What the vector unit has computed stays.
  void PutInto(isa::Core& core) const {
    isa::VectorModes& modes = core.tensor_state().vector;
    const isa::VectorModes computed = std::exchange(modes, vector);
    modes.compare_register = computed.compare_register;
    modes.sum_bits = computed.sum_bits;
    modes.extreme_bits = computed.extreme_bits;
    modes.extreme_index = computed.extreme_index;
    modes.merged_counts = computed.merged_counts;
    core.control = control;
    core.tensor_state().dma = dma;
  }

  uint64_t control;
  isa::DmaModes dma;
  isa::VectorModes vector;
};

// A sync, unless it has modes.
struct Backlog::Step {
  Sync sync;
  std::optional<Modes> modes;
  Fiber::Moment call;
  std::vector<check::Access> accesses;
};

Backlog::Backlog(isa::Core& core, Fiber& fiber) : core_(core), fiber_(fiber) {}
Backlog::~Backlog() = default;

void Backlog::BeginBlock(Deliver deliver, OtherCores& others) {
  others_ = &others;
  deliver_ = std::move(deliver);
  raised_.fill(0);
  steps_.clear();
  hangs_ = replaying_ = false;
}

void Backlog::BeginWork(Pipe pipe) {
  if (steps_.size() > check::kMaxHeldSteps) Finish([this] { return steps_.size() <= check::kMaxHeldSteps; });
  if ((core_.held_pipes & BitOf(pipe)) == 0) return;
  // UB is put back after the rehearsal, so the cube core must not write it meanwhile.
  if (pipe == Pipe::kVector && core_.group.cubes != 0) core_.host().TakeTurn();
  Step& step = steps_.emplace_back(Sync{.pipe = pipe}, Modes(core_));
  fiber_.Travel(&step.call, nullptr);
  if (replaying_) return;
  core_.rehearsing = true;
  if (pipe == Pipe::kVector) ub_.assign(core_.ub, core_.ub + core_.ub_bytes);
}

void Backlog::EndWork() {
  if (replaying_) fiber_.Travel(nullptr, &present_);
  if (!std::exchange(core_.rehearsing, false) || steps_.back().sync.pipe != Pipe::kVector) return;
  std::ranges::copy(ub_, core_.ub);
}

void Backlog::Run(Step& step) {
  if (!step.modes) return deliver_(step.sync);
  const Modes now(core_);
  step.modes->PutInto(core_);
  replaying_ = true;
  fiber_.Travel(&present_, &step.call);
  replaying_ = false;
  now.PutInto(core_);
}

// A lock waits for the unlock before it.
bool Backlog::MayRun(const Sync& sync, std::list<Step>::const_iterator place) {
  const auto comes_first = [&](const Step& earlier) {
    return earlier.sync.pipe == sync.pipe || (IsOfMutex(sync) && IsOfMutex(earlier.sync) && earlier.sync.id == sync.id);
  };
  return std::none_of(steps_.cbegin(), place, comes_first) &&
         (sync.kind == Sync::Kind::kAwait ? hangs_ || others_->HaveSignalled(sync) : TryFlag(sync));
}

void Backlog::Release() {
  for (auto step = steps_.begin(); step != steps_.end();) {
    if (!MayRun(step->sync, step)) {
      ++step;
      continue;
    }
    Run(*step);
    steps_.erase(step);
    step = steps_.begin();
  }
  core_.held_pipes = 0;
  for (const Step& step : steps_) core_.held_pipes |= BitOf(step.sync.pipe);
}

bool Backlog::AwaitOthers() {
  std::vector<Sync> awaits;
  uint32_t behind = 0;
  for (const Step& step : steps_) {
    if (step.sync.kind == Sync::Kind::kAwait && (behind & BitOf(step.sync.pipe)) == 0) awaits.push_back(step.sync);
    behind |= BitOf(step.sync.pipe);
  }
  if (awaits.empty()) return false;
  others_->WaitForAny(awaits, false);
  Release();
  return true;
}

void Backlog::Finish(const std::function<bool()>& is_enough) {
  while (!is_enough()) {
    if (AwaitOthers()) continue;
    hangs_ = true;
    return Release();
  }
}

void Backlog::Take(const Sync& sync) {
  if (sync.pipe == Pipe::kAll) {
    Finish([this] { return steps_.empty(); });
    return deliver_(sync);
  }
  if (sync.kind == Sync::Kind::kAwait && steps_.empty()) others_->WaitForAny({&sync, 1}, true);
  if (MayRun(sync, steps_.end())) {
    deliver_(sync);
    if (sync.kind == Sync::Kind::kSet) Release();
    return;
  }
  steps_.push_back({sync});
  core_.held_pipes |= BitOf(sync.pipe);
  Finish([this] { return (core_.held_pipes & BitOf(Pipe::kScalar)) == 0 && steps_.size() <= check::kMaxHeldSteps; });
}

bool Backlog::MeetsHeldWork(const isa::ScalarOp& op) const {
  const check::Access access = check::AccessOf(op);
  return std::ranges::any_of(steps_, [&](const Step& step) {
    return std::ranges::any_of(step.accesses, [&](const check::Access& held) {
      return held.space == access.space && Conflict(held.mode, access.mode) && held.bytes.Meet(access.bytes);
    });
  });
}

void Backlog::Take(const isa::Command& command) {
  if (core_.rehearsing) {
    std::vector<check::Access> accesses;
    if (const auto* op = std::get_if<isa::TensorOp>(&command)) check::AccessesOf(*op, accesses);
    if (const auto* copy = std::get_if<isa::Copy>(&command))
      std::ranges::copy(check::AccessesOf(*copy), std::back_inserter(accesses));
    std::ranges::copy(accesses, std::back_inserter(steps_.back().accesses));
    return;
  }
  if (replaying_) return deliver_(command);
  if (const auto* sync = std::get_if<Sync>(&command)) return Take(*sync);

  // The held work may still use the buffer, as it was entitled to when it was issued.
  const auto* event = std::get_if<isa::BufferEvent>(&command);
  if (event != nullptr && event->kind == isa::BufferEvent::Kind::kRelease) return;
  const auto* function = std::get_if<isa::VectorFunction>(&command);
  if (function != nullptr && (core_.held_pipes & BitOf(Pipe::kVector)) != 0) {
    isa::NotModelled("register code outside a vector function, behind a wait whose flag is not yet set,",
                     function->site);
  }
  // The scalar unit can then only race with the held work, or wait for it for ever.
  const auto* op = std::get_if<isa::ScalarOp>(&command);
  if (std::holds_alternative<isa::BlockEnd>(command)) Finish([this] { return steps_.empty(); });
  if (op != nullptr && op->bypass_cache) Release();  // It may be polling for what the held work leads to.
  if (op != nullptr) Finish([&] { return !MeetsHeldWork(*op); });
  deliver_(command);
}

}  // namespace aicsim::sim
