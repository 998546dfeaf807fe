// Scores calibration results, and writes them up.
#pragma once

#include <string>
#include <vector>

#include "tools/dev/calibrate/cases.h"

namespace aicsim::calibrate {

// Absolute errors of one set of figures, of one chip and grade.
struct Score {
  std::string set;
  std::string chip;
  char grade = 'A';
  int cases = 0;
  double mean_percent = 0;  // Over cases; for listings and streams, over families.
  double worst_percent = 0;
  std::string worst_case;

  std::string Key() const { return set + "," + chip + "," + grade; }
};
std::vector<Score> Scores(const Points& points);

// Of the pairs of grade A variants in a family whose published times differ by over 5%.
struct Ranking {
  int pairs = 0;
  std::vector<std::string> reversed;
};
Ranking Rank(const Points& points);

std::string Page(const Points& points);      // Markdown.
std::string Plot(const Points& points);      // SVG.
std::string Baseline(const Points& points);  // CSV: each score's key, mean and worst.

}  // namespace aicsim::calibrate
