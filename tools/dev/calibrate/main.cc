// aicsim-calibrate [FILTER], from the repository's root: reruns all calibration data and rewrites the accuracy page.
// With a filter it only prints the whole kernels whose id holds it, which is the quick way to try a figure.
#include <fmt/core.h>

#include <exception>

#include "sim/io/file.h"
#include "tools/dev/calibrate/report.h"

int main(int argc, char** argv) try {
  using namespace aicsim::calibrate;
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    fmt::print(stderr, "usage: aicsim-calibrate [FILTER], from the root of the repository\n");
    return 2;
  }
  if (argc == 2) {
    for (const Point& point : RunKernels("tests/data", argv[1])) {
      fmt::print("{:<11}{:<19}{:<25}{} {:<12.12}{:>12.3f}{:>12.3f}{:>+7.1f}%\n", point.chip, point.family, point.name,
                 point.grade, point.set, point.published, point.predicted, point.ErrorPercent());
    }
    return 0;
  }
  const Points points = RunAll("tests/data");
  aicsim::WriteFile("docs/accuracy.md", Page(points));
  aicsim::WriteFile("docs/accuracy.svg", Plot(points));
  aicsim::WriteFile("tests/data/errors.csv", Baseline(points));
  fmt::print("{}", Baseline(points));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "aicsim-calibrate: {}\n", error.what());
  return 2;
}
