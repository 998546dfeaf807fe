#include "sim/launch/rounds.h"

#include <algorithm>
#include <utility>

namespace aicsim::sim {

using State = CoreRunner::State;

Rounds::Rounds(const Cores& cores, Workers& workers, int threads, Hooks hooks)
    : cores_(cores), workers_(workers), threads_(threads), hooks_(std::move(hooks)), guards_(threads) {
  workers_.ForgetThreadsOfParent();
  workers_.RunOnFirst(threads_, [this](int worker) { guards_[worker] = hooks_.guard(); });
}

Rounds::~Rounds() {
  workers_.RunOnFirst(threads_, [this](int worker) { guards_[worker].reset(); });
}

bool Rounds::Advance() {
  if (error() != nullptr) return false;
  bool moved = Any(State::kReady);
  if (moved) {
    workers_.RunOnFirst(threads_, [this](int worker) {
      for (int core = 0; core < std::ssize(cores_); ++core) {
        if (WorkerOf(core, threads_) == worker && cores_[core]->state() == State::kReady) cores_[core]->Run(false);
      }
    });
    hooks_.after_running(0, static_cast<int>(cores_.size()));
  }
  for (int core = 0; core < std::ssize(cores_); ++core) {
    if (!cores_[core]->CanTakeTurn()) continue;
    workers_.RunOn(WorkerOf(core, threads_), [&](int) { cores_[core]->Run(true); });
    hooks_.after_running(core, core + 1);
    moved = true;
  }
  if (moved) {
    hooks_.after_round();
    return true;
  }
  for (const auto& core : cores_) moved |= core->GoOn();
  return moved;
}

bool Rounds::Finished(int core) const {
  return cores_[core]->state() == State::kDone || cores_[core]->state() == State::kStopped;
}

void Rounds::RunToEnd() {
  for (Cycles now = 0; error() == nullptr && (Advance() || Any(State::kAwaitsClock)); now += 1 << 12) {
    for (const auto& core : cores_) core->AnswerClock(now);
  }
}

std::exception_ptr Rounds::error() const {
  const auto failed = std::ranges::find_if(cores_, [](const auto& core) { return core->error() != nullptr; });
  return failed == cores_.end() ? nullptr : (*failed)->error();
}

bool Rounds::Any(State state) const {
  return std::ranges::any_of(cores_, [state](const auto& core) { return core->state() == state; });
}

}  // namespace aicsim::sim
