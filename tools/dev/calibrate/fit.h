// Fits a chip's figures to measurements, and predicts each family of kernels from a fit that has not seen it.
//
// It minimises the weighted absolute errors of the logarithms, plus each figure's squared distance from its prior.
// Running the model is dear, so NLopt searches a linear stand-in for it, which is then checked against the model.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tools/dev/calibrate/cases.h"

namespace aicsim::calibrate {

// What is believed of a figure before any kernel is measured.
struct Prior {
  double expected = 0;
  double factor = 0;  // It is likely to lie within this factor of that, and is kept within its cube.
};
using Priors = std::map<std::string, Prior>;  // By key. Only these figures move.

// For each of the chip's fitted numbers but those of the 950's vector unit, which vf::Refit steps: its own value.
Priors PriorsAround(const sim::Chip& chip, double factor);
// The rows of tests/data/priors.csv for a built-in chip. A factor of 0 marks a figure that only vf::Refit moves.
Priors ReadPriors(const std::string& path, const std::string& chip);

struct Fit {
  sim::Chip chip;
  Points fitted;    // Every point, on that chip.
  Points left_out;  // The whole kernels' points. It is empty unless they have two families or more.
};

// Starts from the figures of `chip`. `progress` gets a line now and then.
Fit FitFigures(const sim::Chip& chip, const Cases& cases, const Priors& priors,
               const std::function<void(const std::string&)>& progress);

}  // namespace aicsim::calibrate
