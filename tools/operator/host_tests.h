// The tests that come with an operator and call its host code. These throw InputError.
#pragma once

#include <string>
#include <vector>

#include "tools/operator/launch.h"

namespace aicsim::launch {

// Builds the folder's tests/ut/op_host with its repository's harness, and runs them. `arguments` are GoogleTest's.
int RunHostTests(const Request& request, const sim::Settings& settings, const std::vector<std::string>& arguments);

// A compiler's command line with --op-host DIR and --opbase DIR replaced by the objects and flags that they stand for.
std::vector<std::string> WithHostCode(const std::vector<std::string>& words, const sim::Settings& settings);

}  // namespace aicsim::launch
