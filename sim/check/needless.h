// Finds the kernel's flags and barriers that order nothing.
//
// A line is needed if the kernel without it would have a race. So each line is suspected at first, and the order that
// would hold without it is kept beside the true one, until an access shows a difference. A regular loop clears all its
// needed lines within a few trips, and from then on pays nothing for them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/record/fault.h"
#include "sim/check/order.h"

namespace aicsim::sim::check {

class NeedlessSyncs {
 public:
  // Sees each sync before `order` does.
  void Apply(const Sync& sync, const Order& order, const Clock& now);
  void Learn(Pipe pipe, const Clock& clock);

  // Lowers `finished` to what has finished before the pipe's next work without any one suspect.
  void Lower(Pipe pipe, Clock& finished) const {
    for (const Suspect& suspect : suspects_) finished.Lower(suspect.without.Before(pipe));
  }

  // Work on `pipe` relies on coming after an epoch of `earlier`.
  void Rely(Pipe pipe, Pipe earlier, Epoch epoch);
  // Work on `pipe` may rely on coming after the core's first `awaits` waits on other cores.
  void RelyOnAwaits(Pipe pipe, Epoch awaits);
  // Something that is not followed here relies on all that has finished once `pipe` has drained.
  void RelyOnAll(Pipe pipe, const Order& order, const Clock& now);

  void List(std::vector<Clock>& clocks) const;

  // Adds what another core found.
  void Merge(const NeedlessSyncs& other);
  // The barriers and waits that have been shown to order something.
  std::vector<isa::Site> Needed() const;
  // The advice about lines that this core ran, given what `all` found.
  std::vector<isa::Fault> Advise(const NeedlessSyncs& all) const;

 private:
  // A barrier or a wait of the kernel's own.
  struct Line {
    Sync sync;
    bool needed = false;
    bool avoidable = false;        // It is more than the first or the last wait of a loop.
    std::vector<isa::Site> sets;   // That it has waited for.
    std::optional<Clock> pending;  // When it last waited for work; it is avoidable if more work follows.
  };
  struct Suspect {
    size_t line;
    Order without;
  };
  struct Set {
    isa::Site site;
    bool follows_work = false;
  };

  size_t Find(const Sync& sync) const;
  void Note(const Sync& sync, const Order& order, const Clock& now);
  template <class Differs>
  void Clear(Differs differs);

  std::vector<Line> lines_;
  std::vector<Suspect> suspects_;
  Sparse<Set, kFlags> sets_;
};

}  // namespace aicsim::sim::check
