// Keeps one core's commands, so that they can be timed again, on any chip of the same architecture, without computing
// any values. Loops stay folded, so a regular kernel's tape is short.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "sim/stream/observer.h"

namespace aicsim::sim {

class Tape final : public Observer {
 public:
  // Past `max_bytes` it keeps no more, and is not whole.
  explicit Tape(size_t max_bytes = SIZE_MAX) : room_(max_bytes) {}

  void Consume(const isa::Command& command) override;
  void Repeat(const Trips& trips) override;

  bool whole() const { return whole_; }
  size_t size() const { return entries_.size(); }
  void Play(size_t entry, Observer& observer) const;

 private:
  template <class T>
  void Own(std::span<const T>& items);
  void Own(isa::Command& command);
  void Spend(size_t bytes);

  size_t room_;
  bool whole_ = true;
  std::deque<std::variant<isa::Command, Trips>> entries_;
  std::vector<std::shared_ptr<const void>> owned_;                            // What they point to.
  std::map<std::array<uint64_t, 2>, std::span<const isa::Instr>> functions_;  // By digest.
};

}  // namespace aicsim::sim
