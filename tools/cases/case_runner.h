// Runs one case and judges its values and findings.
#pragma once

#include <string>

#include "sim/profile/profile.h"
#include "sim/stream/options.h"
#include "tools/cases/case_table.h"
#include "tools/suite/suite.h"

namespace aicsim::tools {

struct CaseOutcome {
  std::string failure;  // Empty if it passed.
  sim::Profile profile;
  bool refused = false;  // The operator does not take this input, and that is no failure.
};

// Throws InputError for a case that cannot be run at all.
CaseOutcome RunCase(const Case& test, sim::Options options, Variant variant);

}  // namespace aicsim::tools
