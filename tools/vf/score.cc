#include "tools/vf/score.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/vector/assess.h"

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

std::vector<Listing> Retimed(const sim::Chip& chip, std::span<const Listing> families) {
  const auto spec = std::make_shared<const sim::vector::UnitSpec>(chip);
  std::vector<Listing> retimed(families.begin(), families.end());
  for (Listing& family : retimed) {
    for (Case& test : family.cases) test.cost = sim::vector::Assess({spec, test.cost.function->program});
  }
  return retimed;
}

// The families' mean errors for each setting of the fitted figures that has been tried.
class Fits {
 public:
  using Setting = std::map<std::string, double>;

  Fits(const sim::Chip& chip, std::span<const Listing> families) : chip_(chip), families_(families) {}

  sim::Chip ChipWith(const Setting& setting) const {
    sim::Chip chip = chip_;
    for (const auto& [key, value] : setting) chip = chip.With(key, value);
    return chip;
  }

  // Steps one figure at a time, the one that gains most first. A gain too small to tell from noise moves nothing.
  Setting FitWithout(size_t left_out) {
    constexpr double kLeastGainPercent = 0.3;  // Summed over the families.
    Setting best;
    for (const auto& [key, figure] : chip_.figures()) {
      if (key.starts_with("vector.") && figure.basis == sim::Basis::kFitted && !figure.is_text) {
        best[key] = figure.number;
      }
    }
    for (Setting start; std::exchange(start, best) != best;) {
      std::multimap<double, Setting::value_type> moves;  // By the error that each gives alone.
      for (const auto& [key, value] : start) {
        for (const int step : {-1, 1}) {
          moves.emplace(Error(With(start, {key, value + step}), left_out), std::pair(key, value + step));
        }
      }
      for (const auto& [error, move] : moves) {
        if (error > Error(start, left_out) - kLeastGainPercent) break;
        if (Error(With(best, move), left_out) < Error(best, left_out) - kLeastGainPercent) best = With(best, move);
      }
    }
    return best;
  }

 private:
  static Setting With(Setting setting, const Setting::value_type& move) {
    setting[move.first] = move.second;
    return setting;
  }

  double Error(const Setting& setting, size_t left_out) {
    const auto [entry, is_new] = errors_.try_emplace(setting);
    std::vector<double>& errors = entry->second;
    try {
      if (is_new) {
        for (const Listing& family : Retimed(ChipWith(setting), families_))
          errors.push_back(ScoreOf(family).mean_percent);
      }
    } catch (const InputError&) {  // A figure is out of its range.
      errors.clear();
    }
    double sum = errors.empty() ? INFINITY : 0;
    for (size_t family = 0; family < errors.size(); ++family) sum += family == left_out ? 0 : errors[family];
    return sum;
  }

  const sim::Chip& chip_;
  std::span<const Listing> families_;
  std::map<Setting, std::vector<double>> errors_;
};

}  // namespace

sim::Chip Refit(const sim::Chip& chip, std::span<const Listing> families) {
  Fits fits(chip, families);
  return fits.ChipWith(fits.FitWithout(families.size()));
}

std::vector<Listing> LeaveOneOut(const sim::Chip& chip, std::span<const Listing> families) {
  Fits fits(chip, families);
  std::vector<Listing> unseen;
  for (size_t family = 0; family < families.size(); ++family) {
    unseen.push_back(Retimed(fits.ChipWith(fits.FitWithout(family)), families.subspan(family, 1)).front());
  }
  return unseen;
}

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
