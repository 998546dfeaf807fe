// The counts of the flags between the cores of a group: cross-core-overflow, and signals that nothing waits for.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "isa/api/memory/channel.h"
#include "sim/check/order.h"
#include "sim/check/sanitizer.h"

namespace aicsim::sim::check {

class GroupFlags {
 public:
  explicit GroupFlags(const Sanitizer::Launch& launch) : launch_(launch) {}

  // `awaits_of` says how many of a core's waits are known to have ended before the signal.
  void Signal(int core, const Sync& signal, const std::function<Epoch(int core)>& awaits_of);
  // `number` counts all of the core's waits for other cores.
  void Await(int core, const Sync& await, Epoch number);
  void CheckAllAwaited() const;

 private:
  static constexpr uint32_t kRounds = isa::Channel::kRounds;

  struct Member {
    uint32_t signals = 0;
    uint32_t waits = 0;
    std::array<Epoch, kRounds> numbers{};  // Of its latest waits.
  };
  struct Flag {
    Sync last_signal;
    int last_sender = -1;
    bool has_overflowed = false;
    std::map<int, Member> members;  // By core.
  };

  // The cores that must wait for a signal from `sender`.
  std::vector<int> ReceiversOf(const Sync& signal, int sender) const;

  const Sanitizer::Launch& launch_;
  std::map<uint32_t, Flag> flags_;  // By channel.
};

}  // namespace aicsim::sim::check
