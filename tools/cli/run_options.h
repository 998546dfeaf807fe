// The options that several subcommands share.
#pragma once

#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/cli/command.h"
#include "tools/report/pages.h"

namespace aicsim::cli {

// --chip, --cores, --threads, --no-check, --no-timing, --inexact, --cce-auto-sync and the limits.
void AddSimulationOptions(std::vector<Argument>& arguments, sim::Settings& settings);
// --json, --trace and its choices, --html and --msprof.
void AddReportOptions(std::vector<Argument>& arguments, sim::Settings& settings, tools::Pages& pages);

}  // namespace aicsim::cli
