// Turns the scalar unit's scattered accesses into what the other checks take: runs, or sets of elements.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "sim/check/access.h"
#include "sim/check/element_set.h"

namespace aicsim::sim::check {

// The bytes of each group. If they lie close together, they are by address and apart.
void RunsOfGroups(const isa::ScalarScatter& scatter, std::vector<std::vector<Span>>& runs);

inline isa::ScalarOp WithBytes(isa::ScalarOp op, Span bytes) {
  op.address = bytes.begin;
  op.bytes = bytes.size();
  return op;
}

// What each line has reached in each allocation.
class ScatteredElements {
 public:
  // Gives `span`, limited to the set that has taken the runs. For kLineWriteBack, that has their whole lines.
  Access Add(Access span, Span allocation, std::span<const Span> runs);
  // Later runs go to other sets, since other cores may have seen the earlier ones finish.
  void StartAfresh() { open_.clear(); }
  // Each set passes its elements to its heir.
  void EndBlock();
  bool empty() const { return sets_.empty(); }

 private:
  struct Sets {
    ElementSet block;
    ElementSet earlier_blocks;
  };

  std::deque<Sets> sets_;
  std::map<std::tuple<uint64_t, Mode, int64_t, int>, Sets*> open_;  // By site, mode, allocation and shift.
};

}  // namespace aicsim::sim::check
