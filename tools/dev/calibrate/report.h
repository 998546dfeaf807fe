// Scores predictions, and writes them up.
#pragma once

#include <string>
#include <vector>

#include "tools/dev/calibrate/cases.h"

namespace aicsim::calibrate {

// The absolute errors of one quantity on one chip.
struct Score {
  const Quantity* quantity = nullptr;
  std::string chip;
  int cases = 0;
  double mean_percent = 0;
  double median_percent = 0;
  double worst_percent = 0;
  std::string worst_case;

  std::string Key() const { return quantity->name + ("," + chip); }
};
std::vector<Score> Scores(const Points& points);

// Of the pairs of variants in a family whose measured task times, or timed regions, differ by over a ratio.
struct Ranking {
  int pairs = 0;
  std::vector<std::string> reversed;
};
Ranking Rank(const Points& points, double least_ratio);

// These three are in Markdown.
std::string ScoreTable(const Points& points);
std::string OrderOfPairs(const Points& points, double least_ratio);
// Each family's mean errors, left out and fitted.
std::string FamilyTable(const Points& left_out, const Points& fitted);

std::string PointList(const Points& points);                   // A line each.
std::string Plot(const Points& points);                        // SVG.
std::string Baseline(const Unit& unit, const Points& points);  // Rows of CSV: each score's unit, key, mean and worst.

// The page with `text` in place of what lies between the lines <!-- NAME --> and <!-- end -->.
std::string WithSection(std::string page, const std::string& name, const std::string& text);

}  // namespace aicsim::calibrate
