// For --explain: says which line keeps a long launch off the simulator's own quick paths, which are loops and the memo
// of vector functions. It says nothing about the chip.
#pragma once

#include <memory>
#include <vector>

#include "sim/profile/profile.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

class SlowPaths {
 public:
  SlowPaths();
  ~SlowPaths();

  // An observer for one more core.
  Observer* Watch();
  void AddNotes(LaunchProfile& launch) const;

 private:
  struct Causes;
  class Core;

  std::vector<std::unique_ptr<Core>> cores_;
};

}  // namespace aicsim::sim
