// Saved plans: what `aicsim tune` writes and `aicsim run --plan` reads.
#pragma once

#include <optional>
#include <string>

#include "tiling/plan.h"

namespace aicsim::tools {

struct PlanFile {
  std::string subject;                   // The operator, its tensors and the chip, in words.
  std::optional<tiling::Choice> choice;  // None for the baseline, which makes its own.

  // Checks the form of each field. Whether the choice can run is for tiling::LayOut to say.
  static PlanFile Read(const std::string& path);
  std::string Text() const;
};

}  // namespace aicsim::tools
