// aicsim-calibrate: holds the timing model against measurements, and fits its figures to them.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <filesystem>
#include <map>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/dev/calibrate/description.h"
#include "tools/dev/calibrate/measurements.h"
#include "tools/dev/calibrate/report.h"
#include "tools/process/children.h"
#include "tools/vf/score.h"

namespace aicsim::calibrate {
namespace {

namespace fs = std::filesystem;

constexpr char kUsage[] = R"(usage: tools/calibrate COMMAND

  fit CASES.json CHIP.toml  Fit a chip description to your own measurements; see docs/accuracy.md
  show [FILTER]             Print the model's times beside those of a UNIT's kernels, or those whose id holds FILTER
  score [UNIT]              Score the model on the published data; rewrite tests/data/errors.csv and the page's tables
  refit [UNIT]              Refit the built-in chips, leave each family out in turn, and rewrite sim/chips and the page

A UNIT is vector, simt or cube. By default all three are taken, in that order.
)";
constexpr const char* kChips[] = {"ascend950", "ascend910b"};
const std::string kRoot = AICSIM_SOURCE_DIR;
const std::string kData = kRoot + "/tests/data";
const std::string kPage = kRoot + "/docs/accuracy.md";

void Progress(const std::string& line) { fmt::print(stderr, "{}\n", line); }
void Append(Points& points, const Points& more) { points.insert(points.end(), more.begin(), more.end()); }

void WriteSection(const Unit& unit, const char* name, const std::string& text) {
  WriteFile(kPage, WithSection(ReadFile(kPage), fmt::format("{} {}", unit.name, name), text));
}

void WriteScores(const Unit& unit, const Points& fitted) {
  WriteSection(unit, "fitted", ScoreTable(fitted));
  const std::vector<std::string> rows = Split(ReadFile(kData + "/errors.csv"), '\n');
  std::string text = rows.front() + "\n";
  for (const Unit& other : kUnits) {
    for (const std::string& row : rows) text += &other != &unit && row.starts_with(other.name) ? row + "\n" : "";
    if (&other == &unit) text += Baseline(unit, fitted);
  }
  WriteFile(kData + "/errors.csv", text);
}

void ScoreUnit(const Unit& unit) {
  Points points;
  if (&unit == &kVectorUnit) points = PointsOf(vf::TimeFolder(sim::Chip::Load("ascend950"), kData + "/vf"));
  for (const char* chip : kChips) Append(points, Predict(PublishedCases(kData, unit, chip), sim::Chip::Load(chip)));
  WriteScores(unit, points);
  fmt::print("{}\n{}\n", ScoreTable(points), OrderOfPairs(points, unit.least_ratio));
}

// The 950's vector unit has small whole numbers for figures, so they are stepped, on the listings alone. With a family
// left out, the steps start from the priors.
sim::Chip RefitListings(const sim::Chip& chip, const Priors& priors, Points& left_out) {
  const std::vector<vf::Listing> listings = vf::TimeFolder(chip, kData + "/vf");
  sim::Chip unfitted = chip;
  for (const auto& [key, prior] : priors) unfitted = unfitted.With(key, prior.expected);
  Append(left_out, PointsOf(vf::LeaveOneOut(unfitted, listings)));
  return vf::Refit(chip, listings);
}

std::string ErrorOnGradeA(Points points) {
  std::erase_if(points, [](const Point& point) { return point.grade != 'A' || point.quantity != &kTaskTime; });
  std::vector<std::string> parts;
  for (const Score& score : Scores(points))
    parts.push_back(fmt::format("{:.1f}% over {} on {}", score.mean_percent, Counted(score.cases, "case"), score.chip));
  return fmt::format("Where the source fixes all the work (grade A), the mean error in task time is {}.\n",
                     Join(parts, " and "));
}

void RefitUnit(const Unit& unit) {
  constexpr double kFactorWithoutPrior = 1.1;  // Such figures come from single instructions, which are never left out.
  static std::map<std::string, sim::Chip> chips;  // A unit builds on those that were refitted before it.
  const bool is_vector = &unit == &kVectorUnit;
  Points fitted, left_out;
  for (const char* name : kChips) {
    sim::Chip& chip = chips.try_emplace(name, sim::Chip::Load(name)).first->second;
    const Cases cases = PublishedCases(kData, unit, name);
    if (cases.empty()) continue;
    Progress(fmt::format("{} on {}", unit.name, name));
    Priors priors = ReadPriors(kData + "/priors.csv", name);
    const bool has_listings = is_vector && chip.arch() == isa::Arch::k950;
    if (has_listings) chip = RefitListings(chip, priors, left_out);
    std::erase_if(priors, [](const auto& row) { return row.second.factor == 0; });
    priors.merge(PriorsAround(chip, kFactorWithoutPrior));
    std::erase_if(priors, [&](const auto& row) { return !unit.Has(row.first); });
    const Fit fit = FitFigures(chip, cases, priors, Progress);
    chip = fit.chip;
    Append(fitted, fit.fitted);
    Append(left_out, fit.left_out);
    if (has_listings) Append(fitted, PointsOf(vf::TimeFolder(chip, kData + "/vf")));
    fmt::print("{}", PointList(fit.left_out));
  }
  for (const auto& [name, chip] : chips) {
    for (const fs::directory_entry& file : fs::directory_iterator(fs::path(kRoot) / "sim/chips" / name)) {
      WriteFile(file.path(), WithFittedValues(ReadFile(file.path()), chip));
    }
  }
  const std::string summary =
      ScoreTable(left_out) + "\n" + ErrorOnGradeA(left_out) + OrderOfPairs(left_out, unit.least_ratio);
  WriteScores(unit, fitted);
  WriteSection(unit, "left out", summary);
  WriteSection(unit, "families", FamilyTable(left_out, fitted));
  if (is_vector) WriteFile(kRoot + "/docs/accuracy.svg", Plot(left_out));
  fmt::print("\nWith each family left out in turn:\n\n{}\n", summary);
}

void FitMeasurements(const std::string& cases, const std::string& description) {
  if (!description.ends_with(".toml")) throw InputError(description + ": the name of a chip description ends in .toml");
  OutputFile output(description);
  const Measurements own = ReadMeasurements(cases, fs::canonical("/proc/self/exe").replace_filename("aicsim"));
  const Points before = Predict(own.cases, own.chip);
  const Fit fit = FitFigures(own.chip, own.cases, own.priors, Progress);
  output.Commit(DescriptionOf(fit.chip, own.chip, fs::path(cases).filename()));
  fmt::print("Before the fit:\n\n{}\nAfter it:\n\n{}\n", ScoreTable(before), ScoreTable(fit.fitted));
  if (!fit.left_out.empty()) {
    fmt::print("With each family left out in turn, which is what to expect of a new kernel:\n\n{}\n",
               ScoreTable(fit.left_out));
  }
  fmt::print("Wrote {0}; use it with --chip {0}\n", description);
}

int Main(const std::vector<std::string>& words) {
  const auto is = [&](const char* command, size_t size) { return words.size() == size && words[0] == command; };
  const auto names_units = [&](const char* command) {
    return is(command, 1) || (is(command, 2) && std::ranges::count(kUnits, words[1], &Unit::name) != 0);
  };
  if (is("fit", 3)) {
    FitMeasurements(words[1], words[2]);
  } else if (is("show", 1) || is("show", 2)) {
    const std::string filter = words.size() == 2 ? words[1] : "/";
    for (const Unit& unit : kUnits) {
      for (const char* chip : kChips) {
        const Cases cases = PublishedCases(kData, unit, chip, filter == unit.name ? "/" : filter);
        fmt::print("{}", PointList(Predict(cases, sim::Chip::Load(chip))));
      }
    }
  } else if (names_units("score") || names_units("refit")) {
    for (const Unit& unit : kUnits) {
      if (words.size() == 1 || words[1] == unit.name) words[0] == "score" ? ScoreUnit(unit) : RefitUnit(unit);
    }
  } else {
    fmt::print(is("--help", 1) ? stdout : stderr, "{}", kUsage);
    return is("--help", 1) ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace aicsim::calibrate

int main(int argc, char** argv) try {
  aicsim::tools::HandleStopRequests();
  return aicsim::calibrate::Main({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "aicsim-calibrate: {}\n", error.what());
  return 2;
}
