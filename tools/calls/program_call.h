// A run of a user's program whose profile comes back to this process.
#pragma once

#include <optional>

#include "sim/profile/profile.h"
#include "tools/driver/driver.h"
#include "tools/report/pages.h"

namespace aicsim::tools {

struct ProgramResult {
  int status = 0;
  std::optional<sim::Profile> profile;  // Missing if the program crashed or never used the device.
};

ProgramResult RunForProfile(driver::Program program);

// Like driver::BuildAndRun, and also writes the pages.
int RunWithPages(const driver::Program& program, const Pages& pages);

}  // namespace aicsim::tools
