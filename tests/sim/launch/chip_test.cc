// Chip descriptions and settings as users write them.
#include "sim/chip/chip.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/record/error.h"
#include "sim/launch/device.h"
#include "sim/stream/settings.h"

namespace aicsim::sim {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Chip, EveryBuiltInFigureThatIsNotAssumedHasASource) {
  for (const std::string& name : Chip::BuiltInNames()) {
    const Chip chip = Chip::Load(name);
    for (const auto& [key, figure] : chip.figures())
      EXPECT_TRUE(figure.basis == Basis::kAssumed || !figure.source.empty()) << key;
  }
}

TEST(Chip, AFileHoldsOnlyItsDifferences) {
  const Chip chip = Chip::Parse(
      "\xEF\xBB\xBF"
      "format = 1\r\nextends = \"Ascend950\"\r\n[core]\r\ncount = 56\r\n"
      "clock_mhz = { value = 1500.0, basis = \"documented\", source = \"its label\" }\r\n",
      "parts/950pr_957x.toml");
  EXPECT_EQ(chip.name(), "950pr_957x");
  EXPECT_EQ(chip.cores(), 56);
  EXPECT_EQ(chip.clock_mhz(), 1500);
  EXPECT_EQ(chip.figures().at("core.count").basis, Basis::kAssumed);
  EXPECT_EQ(chip.ub_bytes(), 248 << 10);
}

TEST(Chip, ABadFileIsRefusedWithItsLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"core.cuont = 8", "c.toml:2: unknown key core.cuont; the nearest is core.count"},
      {"core.count = 0", "c.toml:2: core.count must be a whole number from 1"},
      {"core.count = 1.5", "whole number"},
      {"core.clock_mhz = nan", "core.clock_mhz must be a number"},
      {"core.count = \"8\"", "must be a number"},
      {"core.count = { value = 8, basis = \"guessed\" }", "documented, fitted or assumed"},
      {"core.count = { value = 8, sorce = \"\" }", "unknown field 'sorce'"},
      {"format = 2", "format = 1"},
      {"[core", "c.toml:2"}};
  for (const auto& test : cases) {
    const auto build = [&] {
      Device({}, Chip::Parse(std::string("extends = \"ascend950\"\n") + test.first, "c.toml"));
    };
    EXPECT_THAT(build, ThrowsMessage<InputError>(HasSubstr(test.second)));
  }
  EXPECT_THAT([] { Chip::Parse("", "c.toml"); }, ThrowsMessage<InputError>(HasSubstr("extends")));
  EXPECT_THAT([] { Chip::Load("ascend310"); }, ThrowsMessage<InputError>(HasSubstr("ascend950, ascend910b")));
}

TEST(Chip, PartsAnswerToTheVendorsNames) {
  for (const std::string& name : Chip::PartNames()) EXPECT_EQ(Device({.chip = name}).chip().name(), name);
  EXPECT_EQ(Chip::Load("Ascend950PR_9579").cores(), 56);
  EXPECT_EQ(Chip::Load("Ascend910B3").clock_mhz(), 1800);
  const Chip own = Chip::Parse("extends = 'Ascend910_9391'\ncore.count = 8", "own.toml");
  EXPECT_EQ(own.arch(), isa::Arch::k910B);
  EXPECT_EQ(own.base(), "ascend910b");
}

TEST(Chip, SetChangesFiguresWithoutAFile) {
  const Chip chip = Device({.set = "core.count=4,hbm.read_gb_per_s = 4e3,core.count=8"}).chip();
  EXPECT_EQ(chip.cores(), 8);
  EXPECT_EQ(chip.Number("hbm.read_gb_per_s", 0, 1e9), 4000);
  EXPECT_EQ(chip.name(), "ascend950 with core.count=8 hbm.read_gb_per_s=4e3");
  const std::pair<const char*, const char*> refused[] = {{"core.cuont=8", "--set: unknown key core.cuont; the nearest"},
                                                         {"core.count=many", "--set: core.count must be a number"},
                                                         {"core.count=0", "whole number from 1"},
                                                         {"core.architecture=2201", "is 3510 for ascend950"},
                                                         {"hbm.read_gb_per_s=4,000", "write KEY=VALUE"}};
  for (const auto& test : refused) {
    EXPECT_THAT([&] { Device({.set = test.first}); }, ThrowsMessage<InputError>(HasSubstr(test.second)));
  }
}

TEST(Chip, FiguresThatAreGoneBecomeTheirSuccessors) {
  const Chip chip = Chip::Parse(R"(extends = "ascend950"
      core.count = 16
      launch.per_doubling_us = 0.75
      fetch.growth_per_doubling = 1.5
      dma.read.first_copy_cycles_per_doubling = 150
      dma.write.first_copy_cycles_per_doubling = 150
      dma.write.first_copy_cycles_per_core = 7
      hbm.queueing_cycles = 1000
      bursts = { misaligned_factor = 1.25, shared_span_factor = 1.66 })",
                                "old.toml");
  const std::pair<const char*, double> expected[] = {{"launch.dispatch_ns", 200},
                                                     {"fetch.growth_per_core", 0.4},
                                                     {"dma.read.first_copy_cycles_per_core", 40},
                                                     {"dma.write.first_copy_cycles_per_core", 7},
                                                     {"hbm.saturated_wait_cycles", 640},
                                                     {"bursts.request_bytes", 512},
                                                     {"bursts.serialises_spans", 1}};
  for (const auto& [key, value] : expected) EXPECT_NEAR(chip.Number(key, 0, 1e4), value, 1e-9) << key;
  EXPECT_THAT(
      chip.migrations(),
      Contains("old.toml:3: launch.per_doubling_us has given way to launch.dispatch_ns, which is taken to be 200"));
  const LaunchProfile launch = Device({}, chip).Launch({.body = [] {}});
  EXPECT_EQ(launch.notes.size(), std::size(expected));
}

// `aicsim chips NAME` of release 0.1 wrote these, with every figure that it had. Their sources are left out.
TEST(Chip, TheDescriptionsOfTheFirstReleaseOpen) {
  for (const std::string name : {"ascend950", "ascend910b"}) {
    Device device({.chip = "tests/sim/launch/stored/" + name + ".toml"});
    EXPECT_TRUE(device.Launch({.blocks = 8, .body = [] {}}).timed);
  }
}

TEST(Settings, TravelThroughTheEnvironment) {
  setenv("AICSIM_INEXACT", "0", 1);
  setenv("AICSIM_CCE_AUTO_SYNC", "OFF", 1);
  const Settings settings = Settings::FromEnvironment();
  EXPECT_NE(settings.options.inexact_seed, 0);
  EXPECT_THAT(settings.ToEnvironment(), ElementsAre("AICSIM_CCE_AUTO_SYNC=false", "AICSIM_INEXACT=0"));
  setenv("AICSIM_INEXACT", "-1", 1);
  EXPECT_THAT([] { Settings::FromEnvironment(); }, ThrowsMessage<InputError>(HasSubstr("AICSIM_INEXACT")));
  unsetenv("AICSIM_INEXACT");
  unsetenv("AICSIM_CCE_AUTO_SYNC");
}

}  // namespace
}  // namespace aicsim::sim
