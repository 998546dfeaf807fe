// The reports that are rendered from a finished profile.
#pragma once

#include <string>

#include "sim/profile/profile.h"

namespace aicsim::tools {

// Paths; empty for a report that is not wanted.
struct Pages {
  std::string html;
  std::string msprof;

  bool any() const { return !html.empty() || !msprof.empty(); }
  // Call it once, before the run. Throws InputError for a path that could not be written, or that names an input.
  void Try() const;
  void Write(const sim::Profile& profile) const;
};

}  // namespace aicsim::tools
