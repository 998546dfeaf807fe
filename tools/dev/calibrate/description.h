// Writes fitted figures into chip descriptions.
#pragma once

#include <string>

#include "sim/chip/chip.h"

namespace aicsim::calibrate {

// A description that extends a built-in chip by the figures in which `chip` differs from it. Those in which it differs
// from `before` are marked as fitted to `source`.
std::string DescriptionOf(const sim::Chip& chip, const sim::Chip& before, const std::string& source);

// One of a built-in chip's files, with the values of its fitted figures taken from `chip`.
std::string WithFittedValues(const std::string& toml, const sim::Chip& chip);

}  // namespace aicsim::calibrate
