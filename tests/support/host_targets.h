// The instruction sets for which this host can run the lanes.
#pragma once

#include <vector>

#include "isa/lanes/primitives.h"

namespace aicsim::testing {

// The best comes last, so a test that installs each in turn leaves that one.
inline std::vector<isa::lanes::Target> HostTargets() {
  std::vector<isa::lanes::Target> targets;
  for (int i = 0; i <= static_cast<int>(isa::lanes::BestTarget()); ++i)
    targets.push_back(static_cast<isa::lanes::Target>(i));
  return targets;
}

}  // namespace aicsim::testing
