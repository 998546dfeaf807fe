// What watches one core's commands. A tiled kernel goes through the same few over and over, so besides single commands
// an observer is given whole trips of a loop, which it may take at less than the cost of each.
#pragma once

#include <cstdint>
#include <span>

#include "isa/record/command.h"

namespace aicsim::sim {

// The thread that runs a core and its observers. Each turn through the threads starts one further on, or every second
// or third core, and so all cube cores, could share one.
constexpr int WorkerOf(int core, int threads) { return (core + core / threads) % threads; }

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
  Trips Part(int64_t from, int64_t to) const { return {commands, gm_addresses, gm_strides, from, to}; }

  template <class Visit>
  void VisitCommand(size_t index, int64_t trip, Visit&& visit) const {
    const auto* copy = std::get_if<isa::Copy>(commands[index]);
    if (copy == nullptr) return visit(*commands[index]);
    isa::Command moved = *copy;
    GmSide(std::get<isa::Copy>(moved)).address = gm_addresses[index] + trip * gm_strides[index];
    visit(moved);
  }
  template <class Visit>
  void ForEachCommand(Visit&& visit) const {
    for (int64_t trip = begin; trip < end; ++trip) {
      for (size_t index = 0; index < commands.size(); ++index) VisitCommand(index, trip, visit);
    }
  }

  std::span<const isa::Command* const> commands;  // The GM addresses in these mean nothing.
  std::span<const uint64_t> gm_addresses;         // By command: of a copy's GmSide in trip 0.
  std::span<const int64_t> gm_strides;            // In bytes a trip.
  int64_t begin = 0;
  int64_t end = 0;
};

class Observer : public isa::Sink {
 public:
  // A command may be delivered some time after it was issued. Those that store to GM or route elements by data are
  // also shown here at once, while `ub` holds their operands. True asks for the trips that have been held back.
  virtual bool Preview(const isa::Command& /*command*/, const std::byte* /*ub*/) { return false; }

  // One trip at least. A loop may come in several parts, which follow on from each other, and then EndLoop comes before
  // any other command. What the trips point to lives until then, and by then the observer must be as if it had
  // consumed every command.
  virtual void Repeat(const Trips& trips) {
    trips.ForEachCommand([this](const isa::Command& command) { Consume(command); });
  }
  virtual void EndLoop() {}
};

}  // namespace aicsim::sim
