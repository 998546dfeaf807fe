// The aclnnFoo calls that the vendor's build generates from a custom project's OpDefs.
#pragma once

#include <string>
#include <vector>

namespace aicsim::launch {

// Builds the host sources, and writes aclnn_foo.h and aclnn_foo.cpp into `folder` for each operator that they define.
// Throws InputError.
void WriteAclnnSources(const std::vector<std::string>& sources, const std::vector<std::string>& flags,
                       const std::string& opbase, const std::string& folder);

}  // namespace aicsim::launch
