// Holds the timing model to the published figures.
#include <gmock/gmock.h>

#include <cstdio>

#include "sim/io/file.h"
#include "tools/dev/calibrate/report.h"

namespace aicsim::calibrate {
namespace {

class Accuracy : public ::testing::Test {
 protected:
  void SetUp() override {
#ifndef NDEBUG
    GTEST_SKIP() << "the kernels move some 20 GB, so only the release build runs them";
#endif
  }

  static const Points& points() {
    static const Points kPoints = RunAll("tests/data");
    return kPoints;
  }
};

TEST_F(Accuracy, NoErrorHasGrown) {
  constexpr double kSlackPercent = 0.1;
  const std::string baseline = ReadFile("tests/data/errors.csv");
  for (const Score& score : Scores(points())) {
    SCOPED_TRACE(score.Key() + "; if the change is meant, rerun aicsim-calibrate");
    const size_t row = baseline.find("\n" + score.Key() + ",");
    ASSERT_NE(row, std::string::npos);
    double mean = 0;
    double worst = 0;
    ASSERT_EQ(std::sscanf(&baseline[row + score.Key().size() + 2], "%lf,%lf", &mean, &worst), 2);
    EXPECT_LE(score.mean_percent, mean + kSlackPercent);
    EXPECT_LE(score.worst_percent, worst + kSlackPercent) << score.worst_case;
  }
}

TEST_F(Accuracy, FullySpecifiedKernelsMeetTheTargets) {
  int sets = 0;
  for (const Score& score : Scores(points())) {
    const bool whole = score.set == kTaskTime || score.set == kRegionCycles;
    if (score.grade != 'A' || (!whole && score.set != kVectorTime)) continue;
    ++sets;
    EXPECT_LE(score.mean_percent, whole ? 5 : 8) << score.Key();
    EXPECT_TRUE(!whole || score.worst_percent <= 12) << score.worst_case;
  }
  EXPECT_EQ(sets, 5);
  EXPECT_THAT(Rank(points()).reversed, ::testing::IsEmpty());
}

TEST(Scoring, GivesTheMeanTheWorstAndReversedPairs) {
  const Points points = {{kTaskTime, "chip", "f", "fast", 'A', 100, 120},
                         {kTaskTime, "chip", "f", "slow", 'A', 110, 110},
                         {kTaskTime, "chip", "f", "suspect", 'C', 1, 1000}};
  const std::vector<Score> scores = Scores(points);
  ASSERT_EQ(scores.size(), 1);
  EXPECT_NEAR(scores[0].mean_percent, 10, 1e-9);
  EXPECT_EQ(scores[0].worst_case, "f fast");
  EXPECT_THAT(Rank(points).reversed, ::testing::ElementsAre("f on chip: fast and slow"));
}

}  // namespace
}  // namespace aicsim::calibrate
