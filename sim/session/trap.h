// Turns a crash of kernel code, or an endless loop that makes no API call, into a finding.
#pragma once

#include "sim/launch/kernel.h"

namespace aicsim::sim {

// Has signal handlers installed while a launch runs. Other code crashes as it would without them.
class Trapper : public LaunchObserver {
 public:
  std::shared_ptr<void> Guard() override;
};

}  // namespace aicsim::sim
