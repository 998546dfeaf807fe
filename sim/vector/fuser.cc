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
  const bool is_scalar =
      std::holds_alternative<isa::ScalarWork>(command) || std::holds_alternative<isa::BufferEvent>(command);
  const bool is_barrier =
      sync != nullptr && sync->kind == isa::Sync::Kind::kBarrier && sync->pipe == isa::Pipe::kVector;
  if (run_ != nullptr && (is_scalar || is_barrier) && deferred_.size() < kMostDeferred) {
    deferred_.push_back(command);
    return true;
  }
  if (run_ != nullptr) Release();
  if (!is_scalar) last_.reset();
  return false;
}

void Fuser::Add(const isa::VectorFunction& function) {
  Add(function.site, function.api != nullptr ? function.api : "vector function", timer_->Find(function));
}

void Fuser::Add(const isa::TensorOp& op) { Add(op.site, op.api, timer_->Find(op)); }

void Fuser::Add(isa::Site site, const char* name, const VectorTimer::Handle& piece) {
  const bool may_fuse = fuses_ && piece->may_fuse;
  if (run_ != nullptr && may_fuse && std::ranges::count(sites_, site) == 0) {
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
  if (run_ != nullptr) Release();
  if (!may_fuse) return Emit(site, name, *piece);
  run_ = piece;
  name_ = name;
  sites_.push_back(site);
}

void Fuser::Release() {
  const VectorTimer::Handle run = std::exchange(run_, nullptr);
  Emit(sites_.front(), name_, *run);
  for (const isa::Command& command : deferred_) {
    if (std::holds_alternative<isa::Sync>(command)) last_.reset();
    sink_.Resume(command);
  }
  deferred_.clear();
  sites_.clear();
}

void Fuser::Emit(isa::Site site, const char* name, vector::Piece& piece) {
  const bool switches = std::exchange(last_, site).value_or(site) != site;
  sink_.AddFunction(site, name, switches ? timer_->TimeBehindAnother(piece) : timer_->Time(piece));
}

Fuser::State Fuser::state() const {
  return {run_ != nullptr ? run_->digest : vector::Digest(), sites_, deferred_.size(), last_};
}

}  // namespace aicsim::sim
