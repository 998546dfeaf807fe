// How far the vector model is from the published counts of a set of listings.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/vf/listing.h"

namespace aicsim::vf {

// Absolute errors of the cases that have a reference and are not loose.
struct Score {
  int cases = 0;
  double mean_percent = 0;
  double worst_percent = 0;
  std::string worst_case;
};

Score ScoreOf(const Listing& family);
// The mean is over families, so that one with many small cases does not outweigh the others.
Score ScoreOf(std::span<const Listing> families);

// The chip with its fitted vector figures refitted. The search starts from the chip's own, and steps them by one.
sim::Chip Refit(const sim::Chip& chip, std::span<const Listing> families);
// For each family in turn: refits to the other families, and times the family with those figures.
std::vector<Listing> LeaveOneOut(const sim::Chip& chip, std::span<const Listing> families);

// Times every .json file of a folder, in name order. The calibration set is tests/data/vf.
std::vector<Listing> TimeFolder(const sim::Chip& chip, const std::string& folder);

}  // namespace aicsim::vf
