// --with NAME=VALUE: gives a value to whatever the name is. The tuner varies a launch through it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/operator/launch.h"

namespace aicsim::launch {

// Begins the line on standard error that gives the options which the assignments stand for.
inline constexpr std::string_view kWithMeans = "aicsim: --with means ";

// A name is a macro unless it is `blocks`, a parameter, an input, an attribute or a tiling field. Throws InputError.
void Assign(const std::vector<std::string>& assignments, Request& request, const sim::Settings& settings);

}  // namespace aicsim::launch
