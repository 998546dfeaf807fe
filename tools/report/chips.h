// Chip descriptions as a table, as JSON, and as TOML that --chip takes back.
#pragma once

#include <string>
#include <vector>

#include "sim/chip/chip.h"

namespace aicsim::tools {

std::string ChipsTable(const std::vector<sim::Chip>& chips);
std::string ChipsJson(const std::vector<sim::Chip>& chips);
std::string ChipToml(const sim::Chip& chip);

}  // namespace aicsim::tools
