// Keeps one core's commands, so that they can be timed again, on any chip of the same architecture, without computing
// any values. Loops stay folded, so a regular kernel's tape is short.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <variant>

#include "sim/stream/command_store.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

class Tape final : public Observer {
 public:
  // Past `max_bytes` it keeps no more, and is not whole.
  explicit Tape(size_t max_bytes = SIZE_MAX) : max_bytes_(max_bytes) {}

  void Consume(const isa::Command& command) override;
  void Repeat(const Trips& trips) override;

  bool whole() const { return store_ == nullptr || store_->bytes() <= max_bytes_; }
  size_t size() const { return entries_.size(); }
  void Play(size_t entry, Observer& observer) const;

 private:
  CommandStore& store();

  size_t max_bytes_;
  std::deque<std::variant<const isa::Command*, Trips>> entries_;
  std::shared_ptr<CommandStore> store_;  // What they point to. Copies of an empty tape do not share one.
};

}  // namespace aicsim::sim
