#include "tools/vf/score.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "isa/error.h"
#include "sim/io/file.h"

namespace aicsim::vf {
namespace {

Score Combine(const std::vector<Score>& parts) {
  Score whole;
  for (const Score& part : parts) {
    whole.cases += part.cases;
    whole.mean_percent += part.mean_percent / static_cast<double>(parts.size());
    if (!whole.worst_case.empty() && part.worst_percent <= whole.worst_percent) continue;
    whole.worst_percent = part.worst_percent;
    whole.worst_case = part.worst_case;
  }
  return whole;
}

}  // namespace

Score ScoreOf(const Listing& family) {
  std::vector<Score> scores;
  for (const Case& test : family.cases) {
    if (test.loose || test.reference_cycles == 0) continue;
    const double error = std::abs(test.ErrorPercent());
    scores.push_back({1, error, error, test.name});
  }
  return Combine(scores);
}

Score ScoreOf(std::span<const Listing> families) {
  std::vector<Score> scores;
  for (const Listing& family : families) {
    if (Score score = ScoreOf(family); score.cases > 0) scores.push_back(std::move(score));
  }
  return Combine(scores);
}

std::vector<Listing> TimeFolder(const sim::Chip& chip, const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path().string());
  }
  if (files.empty()) throw InputError(folder + ": not a folder of .json listings");
  std::ranges::sort(files);
  std::vector<Listing> listings;
  for (const std::string& file : files) listings.push_back(TimeListing(chip, ReadFile(file), file));
  return listings;
}

}  // namespace aicsim::vf
