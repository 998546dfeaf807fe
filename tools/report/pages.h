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
  // Throws InputError for a path that could not be written, so that a run can be refused before it starts.
  void Try() const;
  void Write(const sim::Profile& profile) const;
};

}  // namespace aicsim::tools
