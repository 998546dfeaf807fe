// What watches one core's commands. A tiled kernel goes through the same few over and over, so besides single commands
// an observer is given whole trips of a loop, which it may take at less than the cost of each.
#pragma once

#include <cstdint>
#include <span>

#include "isa/record/command.h"

namespace aicsim::sim {

// The side of a copy that is in GM; its source, if neither is.
template <class Copy>
auto& GmSide(Copy& copy) {
  return copy.destination.space == isa::Space::kGm ? copy.destination : copy.source;
}

inline bool NeedsPreview(const isa::Copy& copy) {
  return copy.destination.space == isa::Space::kGm && copy.source.space == isa::Space::kUb;
}
inline bool NeedsPreview(const isa::TensorOp& op) {
  using enum isa::Op;
  return op.op == kSelect || op.op == kGatherElements || op.op == kGatherBlocks || op.op == kScatterElements ||
         op.op == kGatherMask;
}

// The trips from `begin` up to `end` of a loop. They differ only in their GM addresses, which advance evenly. They hold
// no atomic, no scalar access to GM and nothing that involves another core.
struct Trips {
  int64_t count() const { return end - begin; }
  Trips Part(int64_t from, int64_t to) const { return {commands, gm_strides, from, to}; }

  template <class Visit>
  void VisitCommand(size_t index, int64_t trip, Visit&& visit) const {
    if (gm_strides[index] == 0) return visit(commands[index]);
    isa::Command moved = commands[index];
    GmSide(std::get<isa::Copy>(moved)).address += trip * gm_strides[index];
    visit(moved);
  }
  template <class Visit>
  void ForEachCommand(Visit&& visit) const {
    for (int64_t trip = begin; trip < end; ++trip) {
      for (size_t index = 0; index < commands.size(); ++index) VisitCommand(index, trip, visit);
    }
  }

  std::span<const isa::Command> commands;  // Of trip 0.
  std::span<const int64_t> gm_strides;     // By command, in bytes a trip.
  int64_t begin = 0;
  int64_t end = 0;
};

class Observer : public isa::Sink {
 public:
  // A command may be delivered some time after it was issued. Those that store to GM or route elements by data are
  // also shown here at once, while `ub` holds their operands. True asks for the trips that have been held back.
  virtual bool Preview(const isa::Command& /*command*/, const std::byte* /*ub*/) { return false; }

  // The trip before these has just been observed. An override must end as if it had consumed every command.
  virtual void Repeat(const Trips& trips) {
    trips.ForEachCommand([this](const isa::Command& command) { Consume(command); });
  }
};

}  // namespace aicsim::sim
