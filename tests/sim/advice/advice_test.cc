// Each piece of advice is applied to a real kernel, and must have foretold the time to within 10%.
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "sim/io/file.h"
#include "sim/launch/device.h"
#include "tests/sim/advice/kernels.h"

namespace aicsim::testing {
namespace {

using Order = AddDesign::Order;
using ::testing::HasSubstr;

sim::LaunchProfile Launch(const sim::Chip& chip, const AddDesign& design, bool explain, int usable_cores = 0) {
  sim::Device device({.cores = usable_cores, .threads = 1, .check = false, .explain = explain}, chip);
  std::vector<float> x(design.elements + design.gm_offset), y(x.size()), z(x.size());
  for (std::vector<float>* tensor : {&x, &y, &z}) device.memory().Map(tensor->data(), x.size() * sizeof(float), "t");
  const auto kernel = chip.arch() == isa::Arch::k950 ? AddKernel<isa::Arch::k950> : AddKernel<isa::Arch::k910B>;
  return device.Launch({.blocks = design.cores, .body = [&] { kernel(design, x.data(), y.data(), z.data()); }});
}

std::string TextAt(const sim::SourceLine& where) {
  const std::string source = ReadFile("tests/sim/advice/kernels.asc");
  size_t start = 0;
  for (int line = 1; line < where.line; ++line) start = source.find('\n', start) + 1;
  return source.substr(start, source.find('\n', start) - start);
}

// The number that follows `words` in the advice.
uint32_t NumberAfter(const sim::Advice& advice, const std::string& words) {
  return std::stoul(advice.text.substr(advice.text.find(words) + words.size()));
}

void ExpectGain(const sim::Chip& chip, AddDesign design, const std::string& kind, const std::string& at,
                const std::function<void(AddDesign&, const sim::Advice&)>& apply, int usable_cores = 0) {
  const sim::LaunchProfile before = Launch(chip, design, true, usable_cores);
  const auto advice = std::ranges::find(before.advice, kind, &sim::Advice::kind);
  ASSERT_NE(advice, before.advice.end()) << "no " << kind;
  EXPECT_THAT(TextAt(advice->where), HasSubstr(at));
  apply(design, *advice);
  const double after = Launch(chip, design, false, usable_cores).task_us;
  EXPECT_LT(after, before.task_us);
  EXPECT_NEAR(after, advice->task_us, 0.1 * advice->task_us) << advice->text << " It took " << before.task_us;
}

class AdviceOnEachChip : public ::testing::TestWithParam<std::string> {
 protected:
  const sim::Chip chip = sim::Chip::Load(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Chips, AdviceOnEachChip, ::testing::ValuesIn(sim::Chip::BuiltInNames()));

TEST_P(AdviceOnEachChip, ASecondBuffer) {
  const auto apply = [](AddDesign& design, const sim::Advice&) { design.buffers = 2; };
  ExpectGain(chip, {.buffers = 1, .adds = 4}, "second-buffer", "WaitFlag", apply);
  ExpectGain(chip, {.buffers = 1, .order = Order::kQueues, .adds = 4}, "second-buffer", "AllocTensor", apply);
  if (chip.arch() != isa::Arch::k950) return;
  ExpectGain(chip, {.buffers = 1, .order = Order::kMutexes, .adds = 4}, "second-buffer", "Lock", apply);
}

TEST_P(AdviceOnEachChip, FlagsForBarriers) {
  ExpectGain(chip, {.buffers = 1, .order = Order::kBarriers}, "barrier", "PIPE_ALL",
             [](AddDesign& design, const sim::Advice&) { design.order = Order::kFlags; });
}

TEST_P(AdviceOnEachChip, NoBarrierBetweenCopies) {
  ExpectGain(chip, {.barrier_between_loads = true}, "copy-barrier", "PIPE_MTE2",
             [](AddDesign& design, const sim::Advice&) { design.barrier_between_loads = false; });
}

TEST_P(AdviceOnEachChip, MoreCores) {
  ExpectGain(
      chip, {.cores = 2, .order = Order::kQueues}, "more-cores", "DataCopy",
      [](AddDesign& design, const sim::Advice& advice) { design.cores = NumberAfter(advice, "evenly to "); }, 32);
}

TEST_P(AdviceOnEachChip, BetterBalance) {
  ExpectGain(
      chip, {.first_core_share = 9}, "balance", "DataCopy",
      [](AddDesign& design, const sim::Advice&) { design.first_core_share = 1; }, 8);
}

TEST_P(AdviceOnEachChip, LargerCopies) {
  for (const Order order : {Order::kFlags, Order::kQueues}) {
    ExpectGain(chip, {.elements = 1 << 18, .tile = 256, .order = order, .adds = order == Order::kFlags ? 1U : 6U},
               "larger-copies", "DataCopy",
               [](AddDesign& design, const sim::Advice& advice) { design.tile *= NumberAfter(advice, "tiles "); });
  }
}

TEST_P(AdviceOnEachChip, LargerCopiesLeaveRowsAsTheyAre) {
  ExpectGain(chip,
             {.elements = 1 << 18,
              .tile = 256,
              .order = Order::kQueues,
              .adds = 0,
              .scale = AddDesign::Scale::kByScalar,
              .row = 256},
             "larger-copies", "DataCopy",
             [](AddDesign& design, const sim::Advice& advice) { design.tile *= NumberAfter(advice, "tiles "); });
}

TEST_P(AdviceOnEachChip, LongerVectorCalls) {
  ExpectGain(chip, {.elements = 1 << 17, .adds = 0, .call_length = 64}, "longer-calls", "call_length",
             [](AddDesign& design, const sim::Advice&) { design.call_length = design.tile; });
}

TEST_P(AdviceOnEachChip, NoRoundTripThroughTheScalarUnit) {
  ExpectGain(chip, {.elements = 1 << 18, .adds = 0, .scale = AddDesign::Scale::kByScalar, .row = 512}, "round-trip",
             "GetValue", [](AddDesign& design, const sim::Advice&) { design.scale = AddDesign::Scale::kByVector; });
}

TEST_P(AdviceOnEachChip, FewerBlocks) {
  const AddDesign idle{.cores = 48, .elements = 8 * 1024, .tile = 1024, .busy_cores = 8};
  ExpectGain(chip, idle, "fewer-blocks", "DataCopy",
             [](AddDesign& design, const sim::Advice& advice) { design.cores = NumberAfter(advice, "Launch only "); });
  EXPECT_EQ(std::ranges::count(Launch(chip, idle, true).advice, "balance", &sim::Advice::kind), 0);
}

TEST(Advice, AHardwareLoop) {
  ExpectGain(sim::Chip::Load("ascend950"), {.elements = 1 << 18, .adds = 0, .loop = AddDesign::Loop::kSoftware},
             "software-loop", "for (int at",
             [](AddDesign& design, const sim::Advice&) { design.loop = AddDesign::Loop::kHardware; });
}

TEST_P(AdviceOnEachChip, BypassingL2) {
  ExpectGain(chip.With("l2.size_mib", 5), {.cores = 32, .elements = 1 << 20}, "bypass-l2", "DataCopy",
             [](AddDesign& design, const sim::Advice&) { design.bypass_l2 = true; });
}

TEST_P(AdviceOnEachChip, TheCriticalPathSpansTheLaunchAndFollowsTheBottleneck) {
  const auto share = [&](const AddDesign& design, isa::Pipe pipe) {
    const sim::LaunchProfile launch = Launch(chip, design, true);
    sim::Cycles all = 0;
    sim::Cycles on_pipe = 0;
    for (const sim::LineTime& line : launch.lines) {
      all += line.critical;
      on_pipe += line.pipe == pipe ? line.critical : 0;
    }
    EXPECT_EQ(all, launch.cycles);
    return static_cast<double>(on_pipe) / static_cast<double>(all);
  };
  EXPECT_GT(share({.cores = 2, .adds = 16}, isa::Pipe::kVector), 0.9);
  EXPECT_GT(share({.cores = 2}, isa::Pipe::kMte2), 0.7);
}

TEST(Advice, AlignedCopies) {
  ExpectGain(sim::Chip::Load("ascend910b"), {.cores = 32, .elements = 1 << 20, .gm_offset = 8}, "align-copies",
             "DataCopy", [](AddDesign& design, const sim::Advice&) { design.gm_offset = 0; });
}

TEST(Advice, ABufferOffsetEndsABankConflict) {
  ExpectGain(sim::Chip::Load("ascend910b"), {.adds = 16}, "bank-conflict", "Add(",
             [](AddDesign& design, const sim::Advice& advice) {
               EXPECT_EQ(NumberAfter(advice, "address ") / (4096 * 4 + 512) / 2, 1) << "it names y";
               design.y_shift_bytes = NumberAfter(advice, "up by ");
             });
}

TEST(Advice, FewerLiveVectorsEndASpill) {
  ExpectGain(sim::Chip::Load("ascend950"), {.elements = 1 << 18, .adds = 0, .live_vectors = 48}, "spill", "",
             [](AddDesign& design, const sim::Advice&) { design.live_vectors = 24; });
}

TEST(Advice, AFunctionNamesItsLimitAndItsLinesSumToIt) {
  const sim::LaunchProfile launch =
      Launch(sim::Chip::Load("ascend950"), {.elements = 1 << 16, .adds = 0, .live_vectors = 48}, false);
  ASSERT_EQ(launch.functions.size(), 1);
  const sim::FunctionTime& function = launch.functions[0];
  EXPECT_EQ(function.calls, 16);
  EXPECT_GT(function.spills, 0);
  EXPECT_THAT(launch.notes[0].text, HasSubstr("limited by " + function.limit));
  sim::Cycles cycles = 0;
  for (const sim::FunctionTime::Line& line : function.lines) cycles += line.cycles;
  EXPECT_EQ(cycles, function.cycles);
}

TEST(Advice, ALongLaunchIsExplainedOnlyOnRequestAndTakesTheSameTime) {
  const AddDesign naive{.elements = 1 << 17, .tile = 64, .buffers = 1};
  const sim::LaunchProfile plain = Launch(sim::Chip::Load("ascend910b"), naive, false);
  const sim::LaunchProfile explained = Launch(sim::Chip::Load("ascend910b"), naive, true);
  EXPECT_THAT(plain.advice, ::testing::IsEmpty());
  EXPECT_THAT(plain.notes.back().text, HasSubstr("--explain"));
  EXPECT_THAT(explained.advice, ::testing::Not(::testing::IsEmpty()));
  EXPECT_EQ(plain.cycles, explained.cycles);
}

}  // namespace
}  // namespace aicsim::testing
