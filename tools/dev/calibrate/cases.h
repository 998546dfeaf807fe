// Measurements, each with a way to predict it on any description of its chip.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/profile/profile.h"
#include "tools/vf/listing.h"

namespace aicsim::calibrate {

// A kind of measured figure.
struct Quantity {
  const char* name;
  const char* reference;  // What it was measured on.
  double weight;          // In a fit.
  bool by_family;         // Its mean is over families, so that a large one does not outweigh the others.
};
inline constexpr Quantity kTaskTime{"task time", "silicon", 1};
inline constexpr Quantity kVectorTime{"vector time", "silicon", 0.5};
inline constexpr Quantity kRegionCycles{"cycles per call in a timed region", "silicon or an emulator", 0.5};
inline constexpr Quantity kListingCycles{"vector-function cycles", "the vendor's model", 1, true};
inline constexpr Quantity kScalarTime{"scalar time", "silicon", 0.15};
inline constexpr Quantity kLoadTime{"MTE2 time", "silicon", 0.15};
inline constexpr Quantity kStoreTime{"MTE3 time", "silicon", 0.05};
inline constexpr Quantity kCubeTime{"M time", "silicon", 0.5};
inline constexpr Quantity kOperandTime{"MTE1 time", "silicon", 0.15};
inline constexpr Quantity kFixpipeTime{"FIX time", "silicon", 0.15};
inline constexpr Quantity kStreamCycles{"cycles per instruction in a stream", "the vendor's estimator", 0.1, true};
inline constexpr Quantity kIsolatedCycles{"cycles of one instruction", "a fit to silicon", 0.1};
inline constexpr Quantity kCopyTime{"time of one copy", "the vendor's estimator", 0.1};

// One measured figure beside the model's.
struct Point {
  const Quantity* quantity = nullptr;
  std::string chip;
  std::string family;
  std::string name;
  char grade = 'A';  // A: fully specified. B: depends on a compiler or an inference.
  double measured = 0;
  double predicted = 0;

  double ErrorPercent() const { return 100 * (predicted / measured - 1); }
};
using Points = std::vector<Point>;

// The figures that one run of the model predicts.
struct Case {
  Points points;
  std::function<std::vector<double>(const sim::Chip&)> predict;  // A value for each point.
  bool whole_kernel = false;                                     // Its family is left out in its turn.
};
using Cases = std::vector<Case>;

// All the cases' points, predicted on `chip`.
Points Predict(const Cases& cases, const sim::Chip& chip);

// What the vendor's profiler reports of a launch, by its key under "measured" in a file of cases.
struct LaunchFigure {
  const char* key;
  const Quantity* quantity;
  isa::Pipe pipe;  // kAll for the whole task.

  double Of(const sim::Profile& profile, const sim::LaunchProfile& launch) const {
    return pipe == isa::Pipe::kAll ? launch.task_us : profile.BusyUs(launch, pipe);
  }
};
inline constexpr LaunchFigure kLaunchFigures[] = {
    {"task_us", &kTaskTime, isa::Pipe::kAll},        {"vec_us", &kVectorTime, isa::Pipe::kVector},
    {"scalar_us", &kScalarTime, isa::Pipe::kScalar}, {"mte2_us", &kLoadTime, isa::Pipe::kMte2},
    {"mte3_us", &kStoreTime, isa::Pipe::kMte3},      {"mac_us", &kCubeTime, isa::Pipe::kCube},
    {"mte1_us", &kOperandTime, isa::Pipe::kMte1},    {"fixpipe_us", &kFixpipeTime, isa::Pipe::kFix}};

// A part of the chip whose figures are fitted together, to cases of its own, while the others stand.
struct Unit {
  // Whether a figure is the unit's.
  bool Has(std::string_view key) const;

  std::string_view name;
  const char* folder;  // Of its cases, in tests/data.
  double least_ratio;  // Of the measured times of two variants whose order counts.
};
inline constexpr Unit kUnits[] = {{"vector", "kernels", 1.05}, {"simt", "simt", 1.2}, {"cube", "cube", 1.05}};
inline constexpr const Unit &kVectorUnit = kUnits[0], &kThreadUnit = kUnits[1], &kCubeUnit = kUnits[2];

// A unit's published cases on a built-in chip, but for its listings. `data` is the folder tests/data. Each kernel runs
// once, here, and is then only timed again. With a `filter`, only the kernels whose id holds it are taken.
Cases PublishedCases(const std::string& data, const Unit& unit, const std::string& chip,
                     const std::string& filter = "");
// The 910B's single instructions.
Case InstructionCase(const std::string& data);
Points PointsOf(const std::vector<vf::Listing>& listings);

}  // namespace aicsim::calibrate
