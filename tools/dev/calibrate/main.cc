// aicsim-calibrate: holds the timing model against measurements, and fits its figures to them.
#include <fmt/core.h>

#include <cmath>
#include <exception>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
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
  show [FILTER]             Print the published kernels whose id holds FILTER beside the model's times
  score                     Score the model on all published data; rewrite tests/data/errors.csv and the page's table
  refit                     Refit the built-in chips, leave each family out in turn, and rewrite sim/chips and the page
)";
constexpr const char* kChips[] = {"ascend950", "ascend910b"};
const std::string kRoot = AICSIM_SOURCE_DIR;
const std::string kData = kRoot + "/tests/data";
const std::string kPage = kRoot + "/docs/accuracy.md";

void Progress(const std::string& line) { fmt::print(stderr, "{}\n", line); }
void Append(Points& points, const Points& more) { points.insert(points.end(), more.begin(), more.end()); }

void WriteScores(const Points& fitted) {
  WriteFile(kPage, WithSection(ReadFile(kPage), "fitted", ScoreTable(fitted)));
  WriteFile(kData + "/errors.csv", Baseline(fitted));
}

void ScoreAll() {
  Points points = PointsOf(vf::TimeFolder(sim::Chip::Load("ascend950"), kData + "/vf"));
  for (const char* chip : kChips) Append(points, Predict(PublishedCases(kData, chip), sim::Chip::Load(chip)));
  WriteScores(points);
  fmt::print("{}\n{}", ScoreTable(points), OrderOfPairs(points));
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

void RefitAll() {
  constexpr double kFactorWithoutPrior = 1.1;  // Such figures come from single instructions, which are never left out.
  Points fitted, left_out;
  std::vector<sim::Chip> chips;
  for (const char* name : kChips) {
    Progress(name);
    sim::Chip chip = sim::Chip::Load(name);
    Priors priors = ReadPriors(kData + "/priors.csv", name);
    if (chip.arch() == isa::Arch::k950) chip = RefitListings(chip, priors, left_out);
    std::erase_if(priors, [](const auto& row) { return row.second.factor == 0; });
    priors.merge(PriorsAround(chip, kFactorWithoutPrior));
    const Fit fit = FitFigures(chip, PublishedCases(kData, name), priors, Progress);
    Append(fitted, fit.fitted);
    Append(left_out, fit.left_out);
    chips.push_back(fit.chip);
    fmt::print("{}", PointList(fit.left_out));
  }
  Append(fitted, PointsOf(vf::TimeFolder(chips.front(), kData + "/vf")));
  for (const sim::Chip& chip : chips) {
    for (const fs::directory_entry& file : fs::directory_iterator(kRoot + "/sim/chips/" + chip.name())) {
      WriteFile(file.path(), WithFittedValues(ReadFile(file.path()), chip));
    }
  }
  const std::string summary = ScoreTable(left_out) + "\n" + OrderOfPairs(left_out);
  WriteScores(fitted);
  WriteFile(kPage,
            WithSection(WithSection(ReadFile(kPage), "left out", summary), "families", FamilyTable(left_out, fitted)));
  WriteFile(kRoot + "/docs/accuracy.svg", Plot(left_out));
  fmt::print("\nWith each family left out in turn:\n\n{}", summary);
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
  if (is("fit", 3)) {
    FitMeasurements(words[1], words[2]);
  } else if (is("show", 1) || is("show", 2)) {
    const std::string filter = words.size() == 2 ? words[1] : "/";
    for (const char* chip : kChips)
      fmt::print("{}", PointList(Predict(PublishedCases(kData, chip, filter), sim::Chip::Load(chip))));
  } else if (is("score", 1)) {
    ScoreAll();
  } else if (is("refit", 1)) {
    RefitAll();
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
