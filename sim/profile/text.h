// A profile for the terminal. The verdict comes first, and the whole fits one screen:
//
//   div: 44.9 us, 1.05 times the 42.8 us bound set by HBM. Busiest pipe: MTE2 (91%).
//   float16 4096x4096 / 4096x1   ascend950, 64 cores   72,480 cycles on the slowest   checks: clean
//
//   pipe   busy  waiting  idle   longest wait
//   MTE2    91%       5%    4%   schedule.h:41  a free buffer
#pragma once

#include <string>
#include <vector>

#include "sim/profile/profile.h"

namespace aicsim::sim {

// Empty for a run with no launch.
std::string ProfileText(const Profile& profile);

// Its parts, which the HTML page shows too.
std::string Verdict(const LaunchProfile& launch);
std::string Circumstances(const Profile& profile, const LaunchProfile& launch);
std::string LongestWaitText(const LaunchProfile& launch, isa::Pipe pipe, isa::CoreKind kind);
std::vector<std::string> CriticalPathLines(const LaunchProfile& launch);
std::vector<std::string> AdviceLines(const LaunchProfile& launch);
std::vector<std::string> NoteLines(const LaunchProfile& launch);

// As a compiler gives diagnostics, with the source lines where they can be read. Empty if there are none.
std::string FindingsText(const std::vector<Finding>& findings, bool colour);

}  // namespace aicsim::sim
