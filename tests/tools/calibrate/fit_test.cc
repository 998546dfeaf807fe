// The fitter, on made-up measurements whose answer is known.
#include "tools/dev/calibrate/fit.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/dev/calibrate/description.h"
#include "tools/dev/calibrate/measurements.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::calibrate {
namespace {

using ::testing::HasSubstr;

constexpr char kRate[] = "hbm.read_gb_per_s", kLatency[] = "hbm.latency_cycles";

double Figure(const sim::Chip& chip, const char* key) { return chip.figures().at(key).number; }
void Quietly(const std::string& /*line*/) {}

// On a chip that reads 2000 GB/s after 900 cycles.
Case Reading(const char* family, double bytes, double waits) {
  const auto time = [=](double rate, double latency) { return bytes / rate + waits * latency; };
  return {{{&kTaskTime, "chip", family, "case", 'A', time(2000, 900)}},
          [=](const sim::Chip& chip) { return std::vector{time(Figure(chip, kRate), Figure(chip, kLatency))}; },
          true};
}

TEST(Fit, FindsTheFiguresAndForgetsWhatOnlyTheLeftOutFamilyShows) {
  const Cases cases = {Reading("large", 1e9, 0), Reading("larger", 4e9, 0), Reading("small", 0, 1)};
  const Fit fit =
      FitFigures(sim::Chip::Load("ascend950"), cases, {{kRate, {1600, 1.5}}, {kLatency, {450, 2}}}, Quietly);
  EXPECT_NEAR(Figure(fit.chip, kRate), 2000, 20);
  EXPECT_NEAR(Figure(fit.chip, kLatency), 900, 9);
  ASSERT_EQ(fit.left_out.size(), 3);
  for (const Point& point : fit.left_out) {
    EXPECT_NEAR(point.ErrorPercent(), point.family == "small" ? -50 : 0, 1) << point.family;
  }
}

TEST(Fit, OneStrayMeasurementDoesNotDragTheRest) {
  Cases cases = {Reading("a", 1e9, 0), Reading("b", 2e9, 0), Reading("c", 3e9, 0), Reading("stray", 4e9, 0)};
  cases.back().points[0].measured *= 3;
  const Fit fit = FitFigures(sim::Chip::Load("ascend950"), cases, {{kRate, {1600, 1.5}}}, Quietly);
  EXPECT_NEAR(Figure(fit.chip, kRate), 2000, 30);
}

TEST(Description, KeepsCommentsAndChangesOnlyFittedValues) {
  const sim::Chip chip = sim::Chip::Load("ascend950").With(kRate, 1234).With("core.count", 3);
  const auto file = [](const std::string& rate) {
    return "[core]\ncount = { value = 64, basis = \"documented\" }\n\n# Why.\n[hbm]\nread_gb_per_s = { value = " +
           rate + ", basis = \"fitted\" }\n";
  };
  EXPECT_EQ(WithFittedValues(file("1"), chip), file("1234"));
  const sim::Chip again = sim::Chip::Parse(DescriptionOf(chip, chip.With(kRate, 1), "my \"card\""), "card.toml");
  EXPECT_EQ(Figure(again, kRate), 1234);
  EXPECT_EQ(again.figures().at(kRate).source, "my \"card\"");
  EXPECT_EQ(again.cores(), 3);
}

class OwnMeasurements : public ::testing::Test {
 protected:
  Measurements Read(const std::string& keys, const std::string& case_keys) {
    WriteFile(folder_ / "card.json",
              R"({"chip": "ascend950", )" + keys + R"("cases": [{"name": "add", )" + case_keys + "}]}");
    return ReadMeasurements(folder_ / "card.json", std::getenv("AICSIM"));
  }

  const driver::ScratchFolder folder_;
  const std::string command_ =
      R"("command": ["run", ")" + std::filesystem::absolute("examples/add.asc").string() + "\"], ";
};

TEST_F(OwnMeasurements, AProgramsTimeIsMetByTheFittedChip) {
  Measurements own = Read(R"("figures": ["hbm.latency_cycles"], )", command_ + R"("measured": {"task_us": 1})");
  own.cases[0].points[0].measured = own.cases[0].predict(own.chip.With(kLatency, 1000))[0];
  const Fit fit = FitFigures(own.chip, own.cases, own.priors, Quietly);
  EXPECT_NEAR(fit.fitted[0].ErrorPercent(), 0, 2);
  EXPECT_GT(Figure(fit.chip, kLatency), Figure(own.chip, kLatency));
}

TEST_F(OwnMeasurements, BadInputNamesItsPlaceAndCause) {
  const std::string time = R"("measured": {"task_us": 5})";
  const std::vector<std::array<std::string, 3>> kBad = {
      {"", command_ + R"("measured": {"task_ms": 5})", "task_us"},
      {"", command_ + R"("measured": {"task_us": 0})", "above 0"},
      {R"("figures": ["hbm.latency"], )", command_ + time, "the nearest is hbm.latency_cycles"},
      {"", time, "needs \"command\""},
      {"", R"("command": ["run", "missing.asc"], )" + time, "missing.asc"},
      {"", command_ + R"("launch": 9, )" + time, "makes 1 launch"}};
  for (const auto& bad : kBad) {
    const auto run = [&] {
      const Measurements own = Read(bad[0], bad[1]);
      Predict(own.cases, own.chip);
    };
    EXPECT_THAT(run, ::testing::ThrowsMessage<InputError>(HasSubstr(bad[2])));
  }
}

}  // namespace
}  // namespace aicsim::calibrate
