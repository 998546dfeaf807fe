// A profile under the file and column names of the vendor's profiler, with NA for what is not modelled.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/profile/profile.h"

namespace aicsim::tools {

// The files of one launch.
std::vector<std::string> MsprofNames();

// By relative path. With several launches, each has the folder KERNEL/N, counting that kernel's launches from 0.
std::map<std::string, std::string> MsprofFiles(const sim::Profile& profile);

}  // namespace aicsim::tools
