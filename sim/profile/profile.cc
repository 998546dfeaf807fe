#include "sim/profile/profile.h"

#include <algorithm>

namespace aicsim::sim {

std::array<isa::Pipe, isa::kPipeCount> PipesInFlowOrder() {
  std::array pipes = isa::kPipes;
  std::ranges::sort(pipes, {}, [](isa::Pipe pipe) { return RowOf(pipe).stage; });
  return pipes;
}

const LineTime* LaunchProfile::LongestWait(isa::Pipe pipe) const {
  const LineTime* longest = nullptr;
  for (const LineTime& line : lines) {
    if (line.pipe == pipe && line.waiting > (longest != nullptr ? longest->waiting : 0)) longest = &line;
  }
  return longest;
}

bool Profile::HasErrors() const { return std::ranges::count(findings, isa::Severity::kError, &Finding::severity) > 0; }

double Profile::BusyUs(const LaunchProfile& launch, isa::Pipe pipe) const {
  Cycles busy = 0;
  for (const CoreTime& core : launch.core_times) busy += core.pipes[pipe].busy;
  return busy == 0 ? 0 : static_cast<double>(busy) / static_cast<double>(launch.core_times.size()) / clock_mhz;
}

}  // namespace aicsim::sim
