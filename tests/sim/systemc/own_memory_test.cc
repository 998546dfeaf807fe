// This binary links examples/systemc/channels.cc, which binds its memory before main: eight channels of 32 bytes a
// nanosecond, interleaved every 4 KiB, with a latency of 400 ns, which refresh for 200 ns in every 3,900.
#include <gmock/gmock.h>

#include "tests/sim/timing/script.h"

namespace aicsim::testing {
namespace {

class OwnMemory : public ::testing::Test {
 protected:
  // Each core reads 256 runs of 4 KiB.
  sim::LaunchProfile Read(int cores, uint64_t pitch) {
    return player.Play(cores, [&](Script& script, uint64_t core) {
      for (uint64_t run = 0; run < 256; ++run) script.In((run * cores + core) * pitch, 4096);
    });
  }
  double Nanoseconds(sim::Cycles cycles) const { return static_cast<double>(cycles) / chip.clock_mhz() * 1000; }

  const sim::Chip chip = sim::Chip::Load("ascend950");
  Player player{chip};
};

TEST_F(OwnMemory, ItsChannelsAndItsRefreshProcessSetTheRate) {
  const double one_channel_ns = 16 * 256 * 4096.0 / 32 * 3900 / 3700;
  EXPECT_NEAR(Nanoseconds(Read(16, 8 * 4096).cycles) / one_channel_ns, 1, 0.01);
  EXPECT_NEAR(Nanoseconds(Read(16, 4096).cycles) / one_channel_ns, 1.0 / 8, 0.015);
}

TEST_F(OwnMemory, ItsLatencyEndsEachCopy) {
  Read(1, 4096);
  const auto last = std::ranges::find(player.slices.rbegin(), player.slices.rend(), Pipe::kMte2, &sim::Slice::pipe);
  EXPECT_GE(Nanoseconds(last->end - last->start), 400 + 4096 / 32 - 1);
  EXPECT_LE(Nanoseconds(last->end - last->start), 400 + 4096 / 32 + 200 + 1);
}

TEST_F(OwnMemory, TheProfileSaysWhyItHasNoAdvice) {
  const sim::LaunchProfile launch = Read(1, 4096);
  EXPECT_EQ(launch.core_times[0].read.bytes, 256 * 4096);
  EXPECT_THAT(launch.advice, ::testing::IsEmpty());
  EXPECT_THAT(launch.notes.back().text, ::testing::HasSubstr("own model is the memory"));
}

}  // namespace
}  // namespace aicsim::testing
