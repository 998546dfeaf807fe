// The work that stands behind a wait whose flag the kernel sets only later.
//
// Such a wait holds just its own pipe: the scalar unit goes on, and issues work that runs first. But a call computes
// its values when it is made. So a call for a held pipe is only rehearsed, for its effects on the scalar unit. When the
// pipe is released, the kernel's stack goes back to that call, which runs again in earnest. Observers see only the
// second run, in a stream in which every wait follows its set.
//
// On the 950 a wait for other cores may hold one pipe too. The whole core stops there, which costs least, unless no
// core can then move.
#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "isa/core/core.h"
#include "sim/check/access.h"
#include "sim/check/order.h"
#include "sim/launch/fiber.h"

namespace aicsim::sim {

class Backlog {
 public:
  using Deliver = std::function<void(const isa::Command&)>;

  class OtherCores {
   public:
    virtual bool HaveSignalled(const isa::Sync& await) const = 0;
    // Until one of these waits has its signals. With `may_go_on`, it also returns once no core can move.
    virtual void WaitForAny(std::span<const isa::Sync> awaits, bool may_go_on) = 0;

   protected:
    ~OtherCores() = default;
  };

  Backlog(isa::Core& core, Fiber& fiber);
  ~Backlog();

  void BeginBlock(Deliver deliver, OtherCores& others);

  // Whether the command may go straight to the observers, as nearly all do. Any other must be given to Take.
  template <class Kind>
  bool Passes(const Kind& command) {
    if constexpr (std::is_same_v<Kind, isa::Sync>)
      return core_.held_pipes == 0 &&
             (command.kind == isa::Sync::Kind::kAwait ? command.pipe == isa::Pipe::kScalar : TryFlag(command));
    return core_.held_pipes == 0;
  }
  void Take(const isa::Command& command);

  void BeginWork(isa::Pipe pipe);
  void EndWork();

 private:
  struct Modes;
  struct Step;

  bool TryFlag(const isa::Sync& sync) {
    if (sync.kind == isa::Sync::Kind::kSet) ++raised_[check::FlagOf(sync)];
    if (sync.kind != isa::Sync::Kind::kWait) return true;
    uint16_t& raised = raised_[check::FlagOf(sync)];
    return raised > 0 ? (--raised, true) : hangs_;
  }
  bool MayRun(const isa::Sync& sync, std::list<Step>::const_iterator place);
  void Take(const isa::Sync& sync);
  bool MeetsHeldWork(const isa::ScalarOp& op) const;
  void Release();
  // Waits for other cores to release some work. False if none depends on them.
  bool AwaitOthers();
  void Run(Step& step);
  // The scalar unit waits for held work to run. If no other core can bring that about, the kernel hangs.
  void Finish(const std::function<bool()>& is_enough);

  isa::Core& core_;
  Fiber& fiber_;
  Deliver deliver_;
  OtherCores* others_ = nullptr;
  std::array<uint16_t, check::kFlags> raised_{};  // Sets less waits, of those delivered.
  std::list<Step> steps_;                         // In the order of issue.
  bool hangs_ = false;                            // The observers say why, so nothing more is held.
  bool replaying_ = false;
  Fiber::Moment present_;
  std::vector<std::byte> ub_;  // As it was before the rehearsal.
};

}  // namespace aicsim::sim
