#include "sim/vector/fuser.h"

#include <algorithm>
#include <utility>
#include <variant>

namespace aicsim::sim {

bool Fuser::DefersInRun(const isa::Command& command) {
  constexpr size_t kMostDeferred = 16;
  if (std::holds_alternative<isa::VectorFunction>(command) || std::holds_alternative<isa::TensorOp>(command)) {
    return false;
  }
  const auto* sync = std::get_if<isa::Sync>(&command);
  const bool defers = sync != nullptr ? sync->kind == isa::Sync::Kind::kBarrier && sync->pipe == isa::Pipe::kVector
                                      : std::holds_alternative<isa::ScalarWork>(command) ||
                                            std::holds_alternative<isa::BufferEvent>(command);
  if (!defers || deferred_.size() == kMostDeferred) {
    Release();
    return false;
  }
  deferred_.push_back(command);
  return true;
}

void Fuser::Add(const isa::VectorFunction& function) {
  Add(function.site, function.api != nullptr ? function.api : "vector function", timer_->Find(function));
}

void Fuser::Add(const isa::TensorOp& op) { Add(op.site, op.api, timer_->Find(op)); }

void Fuser::Add(isa::Site site, const char* name, const VectorTimer::Handle& piece) {
  const bool may_fuse = fuses_ && piece->may_fuse;
  if (holding() && may_fuse && std::ranges::count(sites_, site) == 0) {
    if (VectorTimer::Handle fused = timer_->Join(*run_, *piece)) {
      run_ = std::move(fused);
      name_ = "fused vector functions";
      sites_.push_back(site);
      // The scalar unit works out all the arguments first, and the barriers between the parts are gone.
      for (const isa::Command& command : deferred_) {
        if (!std::holds_alternative<isa::Sync>(command)) sink_.Resume(command);
      }
      deferred_.clear();
      return;
    }
  }
  if (holding()) Release();
  if (!may_fuse) return sink_.AddFunction(site, name, timer_->Time(*piece));
  run_ = piece;
  name_ = name;
  sites_.push_back(site);
}

void Fuser::Release() {
  const VectorTimer::Handle run = std::exchange(run_, nullptr);
  sink_.AddFunction(sites_.front(), name_, timer_->Time(*run));
  for (const isa::Command& command : deferred_) sink_.Resume(command);
  deferred_.clear();
  sites_.clear();
}

Fuser::State Fuser::state() const { return holding() ? State{run_->digest, sites_, deferred_.size()} : State(); }

}  // namespace aicsim::sim
