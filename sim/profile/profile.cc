#include "sim/profile/profile.h"

#include <algorithm>

namespace aicsim::sim {

std::array<isa::Pipe, isa::kPipeCount> PipesInFlowOrder() {
  std::array pipes = isa::kPipes;
  std::ranges::sort(pipes, {}, [](isa::Pipe pipe) { return RowOf(pipe).stage; });
  return pipes;
}

const LineTime* LaunchProfile::LongestWait(isa::Pipe pipe, isa::CoreKind kind) const {
  const LineTime* longest = nullptr;
  for (const LineTime& line : lines) {
    if (line.pipe == pipe && line.kind == kind && line.waiting > (longest != nullptr ? longest->waiting : 0))
      longest = &line;
  }
  return longest;
}

bool Profile::HasErrors() const { return std::ranges::count(findings, isa::Severity::kError, &Finding::severity) > 0; }

bool LaunchProfile::Has(isa::CoreKind kind) const { return std::ranges::count(core_times, kind, &CoreTime::kind) > 0; }

isa::CoreKind LaunchProfile::KindFor(isa::Pipe pipe) const {
  using enum isa::CoreKind;
  return !isa::Has(kVector, pipe) || (isa::Has(kCube, pipe) && Has(kCube)) ? kCube : kVector;
}

std::vector<isa::Pipe> Profile::Pipes() const {
  const bool has_cube =
      std::ranges::any_of(launches, [](const LaunchProfile& launch) { return launch.Has(isa::CoreKind::kCube); });
  std::vector<isa::Pipe> pipes;
  for (const isa::Pipe pipe : PipesInFlowOrder()) {
    if (has_cube || Has(isa::CoreKind::kVector, pipe)) pipes.push_back(pipe);
  }
  return pipes;
}

double Profile::BusyUs(const LaunchProfile& launch, isa::Pipe pipe, isa::CoreKind kind) const {
  Cycles busy = 0;
  for (const CoreTime& core : launch.core_times) busy += core.kind == kind ? core.pipes[pipe].busy : 0;
  return busy == 0 ? 0
                   : static_cast<double>(busy) /
                         static_cast<double>(std::ranges::count(launch.core_times, kind, &CoreTime::kind)) / clock_mhz;
}

}  // namespace aicsim::sim
