// A user's own programs, with the times that they took on a card. docs/accuracy.md has the format.
#pragma once

#include <string>

#include "tools/dev/calibrate/cases.h"
#include "tools/dev/calibrate/fit.h"

namespace aicsim::calibrate {

struct Measurements {
  sim::Chip chip;  // To start from.
  Priors priors;
  Cases cases;  // Each prediction runs the command `aicsim`, in the file's folder.
};

// Throws InputError, naming the place in the file.
Measurements ReadMeasurements(const std::string& path, const std::string& aicsim);

}  // namespace aicsim::calibrate
