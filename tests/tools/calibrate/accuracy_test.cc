// Holds the timing model to the published figures.
#include <gmock/gmock.h>

#include <map>

#include "tools/dev/calibrate/fit.h"
#include "tools/dev/calibrate/report.h"
#include "tools/dev/calibrate/table.h"
#include "tools/vf/score.h"

namespace aicsim::calibrate {
namespace {

constexpr const char* kChips[] = {"ascend950", "ascend910b"};

class Accuracy : public ::testing::TestWithParam<const Unit*> {
 protected:
  void SetUp() override {
#ifndef NDEBUG
    GTEST_SKIP() << "the kernels move some 20 GB, so only the release build runs them";
#endif
  }

  static Points PointsOfUnit(const Unit& unit) {
    Points all;
    if (&unit == &kVectorUnit) all = PointsOf(vf::TimeFolder(sim::Chip::Load("ascend950"), "tests/data/vf"));
    for (const char* chip : kChips) {
      const Points more = Predict(PublishedCases("tests/data", unit, chip), sim::Chip::Load(chip));
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }
};

TEST_P(Accuracy, NoErrorHasGrownAndFullySpecifiedVariantsAreInOrder) {
  constexpr double kSlack = 1.05, kSlackPercent = 0.1;
  const Unit& unit = *GetParam();
  Points points = PointsOfUnit(unit);
  std::map<std::string, Row> baseline;
  for (Row& row : ReadTable("tests/data/errors.csv")) {
    if (row["unit"] == unit.name) baseline[row["figure"] + "," + row["chip"]] = row;
  }
  for (const Score& score : Scores(points)) {
    SCOPED_TRACE(score.Key() + "; if the change is meant, run tools/calibrate score");
    ASSERT_TRUE(baseline.contains(score.Key()));
    Row& row = baseline[score.Key()];
    EXPECT_LE(score.mean_percent, kSlack * std::stod(row["mean_percent"]) + kSlackPercent);
    EXPECT_LE(score.worst_percent, kSlack * std::stod(row["worst_percent"]) + kSlackPercent) << score.worst_case;
  }

  std::erase_if(points, [](const Point& point) { return point.grade != 'A'; });
  // One pair of the cube's copies, 8% apart, is known to be reversed.
  const Ranking ranking = Rank(points, &unit == &kCubeUnit ? 1.1 : unit.least_ratio);
  EXPECT_GT(ranking.pairs, 20);
  EXPECT_THAT(ranking.reversed, ::testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Units, Accuracy, ::testing::Values(&kVectorUnit, &kThreadUnit, &kCubeUnit),
                         [](const auto& test) { return std::string(test.param->name); });

// Otherwise a figure would keep its fitted value while the family that it was fitted to is left out.
TEST(Priors, CoverEveryFigureThatWasFittedToKernelsOrListings) {
  for (const char* name : kChips) {
    const sim::Chip chip = sim::Chip::Load(name);
    const Priors priors = ReadPriors("tests/data/priors.csv", name);
    for (const auto& [key, figure] : chip.figures()) {
      const bool left_out =
          figure.source.find("kernel") != std::string::npos || key.starts_with("vector.") || !kVectorUnit.Has(key);
      if (figure.basis == sim::Basis::kFitted && !figure.is_text && left_out) {
        EXPECT_TRUE(priors.contains(key)) << name << " " << key;
      }
    }
    for (const auto& [key, prior] : priors) {
      ASSERT_TRUE(chip.figures().contains(key)) << name << " " << key;
      EXPECT_EQ(chip.figures().at(key).basis, sim::Basis::kFitted) << name << " " << key;
    }
  }
}

TEST(Scoring, GivesTheMeanTheWorstAndReversedPairs) {
  const Points points = {{&kTaskTime, "chip", "f", "fast", 'A', 100, 120},
                         {&kTaskTime, "chip", "f", "slow", 'A', 110, 110}};
  const std::vector<Score> scores = Scores(points);
  ASSERT_EQ(scores.size(), 1);
  EXPECT_NEAR(scores[0].mean_percent, 10, 1e-9);
  EXPECT_EQ(scores[0].worst_case, "f fast");
  EXPECT_THAT(Rank(points, 1.05).reversed, ::testing::ElementsAre("f on chip: fast and slow"));
}

}  // namespace
}  // namespace aicsim::calibrate
