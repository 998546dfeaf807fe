// Watches one core's commands for what the page and a detailed trace show: its buffers and its vector instructions.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/profile/detail.h"
#include "sim/stream/observer.h"
#include "sim/vector/fuser.h"

namespace aicsim::sim {

class CoreDetail final : public Observer, private Fuser::Sink {
 public:
  // With `queue_functions`, TakeFunction gives each one.
  CoreDetail(const Chip& chip, bool queue_functions);

  // `detail`, if not null, gets the launch's buffers and pipelines.
  void BeginLaunch(const std::string& kernel, bool vf_fusion, Detail* detail);
  bool idle() const { return detail_ == nullptr && !queue_functions_; }
  void Consume(const isa::Command& command) override;

  // The oldest function not yet taken, if it was called at `site`.
  std::optional<VectorCost> TakeFunction(isa::Site site);

 private:
  void AddBuffer(const isa::BufferEvent& event);
  void AddFunction(isa::Site site, const char* name, const VectorCost& cost) override;
  void Resume(const isa::Command& /*command*/) override {}

  std::optional<VectorTimer> timer_;  // The 910B has no vector functions.
  std::optional<Fuser> fuser_;
  Detail* detail_ = nullptr;
  const bool queue_functions_;
  std::string kernel_;
  std::vector<isa::Site> drawn_;
  std::deque<std::pair<isa::Site, VectorCost>> functions_;
};

}  // namespace aicsim::sim
