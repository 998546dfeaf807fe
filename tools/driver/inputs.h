// Finds, in a preprocessor's output, every file that could change it.
#pragma once

#include <ctime>
#include <string_view>
#include <vector>

#include "tools/driver/cache.h"

namespace aicsim::driver {

// The files that were read, and each path at which a new header would hide one of them. `text` comes from `-E -dI`.
std::vector<Input> InputsOf(std::string_view text, const Words& search_folders);

// Resolves the links in each quoted path that has `part` in it.
std::string WithRealPaths(std::string_view text, std::string_view part);

// The clock that stamps files.
timespec FileClock();

// Whether the same inputs are sure to give the same text again: none has changed since `began`, when the preprocessor
// started, and none of the user's asks for the time or tests for a header.
bool AreSettled(const std::vector<Input>& inputs, timespec began);

}  // namespace aicsim::driver
