#include "sim/timing/tape.h"

#include <algorithm>

#include "sim/stream/likeness.h"

namespace aicsim::sim {

CommandStore& Tape::store() {
  if (store_ == nullptr) store_ = std::make_shared<CommandStore>();
  return *store_;
}

void Tape::Consume(const isa::Command& command) {
  if (whole()) entries_.emplace_back(&store().Keep(command));
}

void Tape::Repeat(const Trips& trips) {
  if (!whole()) return;
  // A loop may arrive a few trips at a time.
  const auto same = [](const isa::Command* a, const isa::Command* b) { return AreAlike(*a, *b); };
  if (Trips* last = entries_.empty() ? nullptr : std::get_if<Trips>(&entries_.back());
      last && last->end == trips.begin && std::ranges::equal(last->commands, trips.commands, same)) {
    last->end = trips.end;
    return;
  }
  const std::span<const isa::Command*> commands = store().Keep(trips.commands);
  for (const isa::Command*& command : commands) command = &store().Keep(*command);
  entries_.emplace_back(
      Trips{commands, store().Keep(trips.gm_addresses), store().Keep(trips.gm_strides), trips.begin, trips.end});
}

void Tape::Play(size_t entry, Observer& observer) const {
  if (const auto* command = std::get_if<const isa::Command*>(&entries_[entry])) return observer.Consume(**command);
  observer.Repeat(std::get<Trips>(entries_[entry]));
  observer.EndLoop();
}

}  // namespace aicsim::sim
