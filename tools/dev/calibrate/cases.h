// Reruns the published measurements in tests/data on the built-in chips.
#pragma once

#include <string>
#include <vector>

namespace aicsim::calibrate {

// One published figure beside the model's.
struct Point {
  std::string set;  // One of the names below.
  std::string chip;
  std::string family;
  std::string name;
  char grade = 'A';  // A: fully specified. B: depends on a compiler or an inference. C: suspect.
  double published = 0;
  double predicted = 0;

  double ErrorPercent() const { return 100 * (predicted / published - 1); }
};
using Points = std::vector<Point>;

inline constexpr char kTaskTime[] = "task time";
inline constexpr char kVectorTime[] = "vector time";
inline constexpr char kLoadTime[] = "MTE2 time";
inline constexpr char kStoreTime[] = "MTE3 time";
inline constexpr char kScalarTime[] = "scalar time";
inline constexpr char kRegionCycles[] = "cycles per call in a timed region";
inline constexpr char kListingCycles[] = "vector-function cycles";
inline constexpr char kStreamCycles[] = "cycles per instruction in a stream";
inline constexpr char kIsolatedCycles[] = "cycles of one instruction";
inline constexpr char kCopyTime[] = "time of one copy";

// `data` is the folder tests/data. Only whole kernels whose id holds `filter` are run.
Points RunKernels(const std::string& data, const std::string& filter = "");
Points RunListings(const std::string& data);
Points RunSingleInstructions(const std::string& data);
Points RunAll(const std::string& data);

}  // namespace aicsim::calibrate
