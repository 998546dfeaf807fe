#include "sim/timing/tape.h"

#include <algorithm>

namespace aicsim::sim {

template <class T>
void Tape::Own(std::span<const T>& items) {
  if (items.empty()) return;
  const auto copy = std::make_shared<std::vector<T>>(items.begin(), items.end());
  owned_.push_back(copy);
  if constexpr (std::is_same_v<T, isa::Command>) {
    for (isa::Command& command : *copy) Own(command);
  }
  items = *copy;
  Spend(items.size_bytes() + 4 * sizeof(*copy));
}

void Tape::Own(isa::Command& command) {
  if (auto* op = std::get_if<isa::TensorOp>(&command)) {
    Own(op->sources);
    Own(op->reads);
    Own(op->writes);
  } else if (auto* work = std::get_if<isa::ThreadWork>(&command)) {
    Own(work->steps);
    Own(work->addresses);
  } else if (auto* function = std::get_if<isa::VectorFunction>(&command)) {
    const auto [kept, is_new] = functions_.try_emplace(function->digest, function->instrs);
    if (is_new) Own(kept->second);
    function->instrs = kept->second;
    Own(function->side_words);
  }
}

void Tape::Spend(size_t bytes) {
  whole_ = whole_ && bytes <= room_;
  room_ -= std::min(bytes, room_);
}

void Tape::Consume(const isa::Command& command) {
  if (!whole_) return;
  Own(std::get<isa::Command>(entries_.emplace_back(command)));
  Spend(sizeof(entries_.back()));
}

void Tape::Repeat(const Trips& trips) {
  if (!whole_) return;
  // A loop may arrive a few trips at a time.
  if (Trips* last = entries_.empty() ? nullptr : std::get_if<Trips>(&entries_.back());
      last && last->end == trips.begin) {
    last->end = trips.end;
    return;
  }
  Trips& kept = std::get<Trips>(entries_.emplace_back(trips));
  Own(kept.commands);
  Own(kept.gm_strides);
}

void Tape::Play(size_t entry, Observer& observer) const {
  if (const Trips* trips = std::get_if<Trips>(&entries_[entry])) return observer.Repeat(*trips);
  observer.Consume(std::get<isa::Command>(entries_[entry]));
}

}  // namespace aicsim::sim
