// The timing model's rules for a launch, for scalar work, and for what L2 holds between launches.
#include <gmock/gmock.h>

#include "sim/profile/json.h"
#include "sim/profile/text.h"
#include "sim/stream/loop_finder.h"
#include "sim/timing/tape.h"
#include "tests/sim/timing/rules.h"

namespace aicsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

isa::ScalarWork WorkOf(isa::ScalarClass kind, uint64_t count) {
  isa::ScalarWork work;
  work.counts[static_cast<int>(kind)] = count;
  return work;
}

void LoadAndStore(Script& s, uint64_t core) {
  for (uint64_t tile = 0; tile < 16; ++tile) {
    s.In(core * kMiB + tile * kTile, kTile);
    s.Out((64 + core) * kMiB + tile * kTile, kTile);
  }
}

TEST_P(Rules, AnEmptyLaunchCostsAConstantAndATermForEachBlock) {
  const sim::Chip real = sim::Chip::Load(GetParam()).With("launch.next_block_cycles", 100);
  for (const auto& [cores, each] : {std::pair(1, 1), {32, 1}, {32, 16}}) {
    const LaunchProfile launch = Player(real).Play(cores, [blocks = each](Script& s, uint64_t) {
      for (int block = 1; block < blocks; ++block) s.Add(isa::BlockEnd{});
    });
    EXPECT_NEAR(launch.task_us,
                real.Number("launch.one_core_us", 0, 99) +
                    (cores * each - 1) * real.Number("launch.dispatch_ns", 0, 1e4) / 1000,
                0.01);
  }
}

TEST_P(Rules, ACoreRestsBetweenItsBlocks) {
  PlayOne([](Script& s) {
    s.Work(100);
    s.Add(isa::BlockEnd{});
    s.Work(100);
  });
  EXPECT_EQ(Busy(kVector)[1].start - Busy(kVector)[0].end,
            Figure("sync.barrier_cycles") + Figure("launch.next_block_cycles") + Figure("scalar.vector_call_cycles"));
}

TEST_P(Rules, OnlyAKernelsFirstLaunchPaysForItsCodeArgumentsAndTranslations) {
  Player cold(
      sim::Chip::Load(GetParam(),
                      "launch.dispatch_ns=0,fetch.largest_crowd=3,fetch.call_cycles=100,fetch.growth_per_core=0.5,"
                      "fetch.argument_cycles_per_core=1000,dma.read.first_copy_cycles_per_core=2000"),
      {.l2 = sim::L2Start::kCold});
  const auto script = [](Script& s, uint64_t core) {
    for (uint64_t i = 0; i < 4; ++i) s.In(core * kMiB + i * kTile, 128);
  };
  for (const auto& [cores, crowd] : {std::pair(1, 0), {3, 2}, {8, 3}}) {
    cold.kernel = std::to_string(cores);
    const LaunchProfile first = cold.Play(cores, script);
    const LaunchProfile second = cold.Play(cores, script);
    EXPECT_TRUE(!first.warm && second.warm);
    EXPECT_NEAR(first.cycles - second.cycles, 100 + crowd * (50 + 1000 + 2000), 2);
  }
}

TEST_P(Rules, TheKernelsOwnCodeDelaysTheNextCallByItsClasses) {
  const auto start = [&](const isa::ScalarWork& work) {
    PlayOne([&](Script& s) {
      s.Add(work);
      s.Work(10);
    });
    return Busy(kVector)[0].start;
  };
  for (int kind = 0; kind < isa::kScalarClassCount; ++kind) {
    const double each =
        chip.Number(std::string("scalar.instruction.") + isa::kScalarClassNames[kind] + "_cycles", 0, 99);
    for (const uint64_t count : {uint64_t{1000}, uint64_t{1} << 34}) {
      EXPECT_NEAR(static_cast<double>(start(WorkOf(static_cast<isa::ScalarClass>(kind), count)) - start({})) / count,
                  each, 0.04);
    }
  }
}

TEST_P(Rules, QueueCallsBuffersAndMasksCostTheScalarUnitMore) {
  using isa::Sync;
  const auto busy = [&](const isa::Command& command) {
    return PlayOne([&](Script& s) { s.commands.push_back(command); }).core_times[0].pipes[kScalar].busy;
  };
  const auto flag = [](Sync::Origin origin) { return Sync{{}, Sync::Kind::kSet, kMte2, kVector, origin}; };
  EXPECT_EQ(busy(flag(Sync::Origin::kLibrary)) - busy(flag(Sync::Origin::kKernel)), Figure("scalar.queue_call_cycles"));
  EXPECT_EQ(busy(isa::BufferEvent{.what = "TBuf"}) - busy(isa::BufferEvent{.what = "array"}),
            Figure("scalar.new_buffer_cycles"));
  const auto fill = [](bool sets_mask) {
    return isa::TensorOp{
        .op = isa::Op::kDuplicate, .repeats = 1, .destination = {isa::DType::kF32}, .sets_mask = sets_mask};
  };
  EXPECT_EQ(busy(fill(true)) - busy(fill(false)), Figure("scalar.mask_cycles"));
}

TEST_P(Rules, FoldedLoopsTakeTheSameScalarTime) {
  const auto write = [](Script& s, uint64_t) {
    for (int trip = 0; trip < 300; ++trip) s.Add(WorkOf(isa::ScalarClass::kSimple, 3));
    for (uint64_t trip = 0; trip < 300; ++trip) {
      s.In(trip * 128, 128);
      s.Add(WorkOf(isa::ScalarClass::kDivide, 9));
    }
  };
  Script script;
  write(script, 0);
  script.Add(isa::BlockEnd{});
  sim::Tape tape;
  sim::LoopFinder loops;
  loops.Reset(tape, true);
  for (const isa::Command& command : script.commands) {
    if (!std::visit([&](const auto& any) { return loops.Continues(any); }, command)) loops.Pass(command);
  }
  LaunchProfile folded;
  sim::Timing(chip, {}).Replay({&tape, 1}, folded);
  EXPECT_LT(tape.size(), 100);
  EXPECT_EQ(folded.cycles, player.Play(1, write).cycles);
}

TEST_P(Rules, TheVerdictSaysWhatALaunchLeavesInL2AndWhatItPaidFor) {
  Player small(chip.With("l2.size_mib", 8).With("l2.usable_share", 1));
  const LaunchProfile first = small.Play(8, LoadAndStore);
  EXPECT_EQ(first.left_dirty.bytes, 4 * kMiB);
  EXPECT_NEAR(first.left_dirty.us, 4 * kMiB / chip.Number("hbm.write_gb_per_s", 1, 1e6) / 1e3, 1e-6);
  EXPECT_EQ(first.inherited.bytes, 0);
  EXPECT_THAT(sim::Verdict(first), HasSubstr("It leaves 4.2 MB dirty in L2"));

  const LaunchProfile second = small.Play(8, [](Script& s, uint64_t core) { LoadAndStore(s, core + 8); });
  EXPECT_EQ(second.inherited.bytes, 4 * kMiB);
  EXPECT_GT(second.task_us, first.task_us + second.inherited.us / 2);
  EXPECT_THAT(sim::Verdict(second), HasSubstr("to write back 4.2 MB of earlier output"));
  const sim::Profile stored = sim::ProfileFromJson(sim::ToJson({.clock_mhz = 1, .launches = {second}}), "stored");
  EXPECT_EQ(stored.launches[0].inherited.bytes, 4 * kMiB);
}

TEST_P(Rules, L2CanStartEachLaunchColdWarmOrDirty) {
  using enum sim::L2Start;
  const auto second_launch = [&](sim::L2Start start) {
    Player own(chip, {.l2 = start});
    own.Play(32, LoadAndStore);
    return own.Play(32, LoadAndStore);
  };
  const LaunchProfile cold = second_launch(kCold), warm = second_launch(kWarm), dirty = second_launch(kDirty);
  EXPECT_EQ(cold.core_times[0].read.l2_hit_bytes, 0);
  EXPECT_EQ(warm.core_times[0].read.l2_miss_bytes, 0);
  EXPECT_EQ(warm.cycles, second_launch(kKept).cycles);
  EXPECT_EQ(dirty.inherited.bytes, 32 * kMiB);
  EXPECT_TRUE(warm.cycles < cold.cycles && cold.cycles < dirty.cycles);

  // No more of the inputs are there than fit.
  const LaunchProfile large =
      Player(chip.With("l2.size_mib", 1).With("l2.usable_share", 1), {.l2 = kWarm}).Play(8, LoadAndStore);
  int64_t hit_bytes = 0;
  for (const sim::CoreTime& core : large.core_times) hit_bytes += core.read.l2_hit_bytes;
  EXPECT_EQ(hit_bytes, kMiB);
}

TEST_P(Rules, ARepeatedLaunchTakesTheTimeOfTheLastOfSoManyLaunches) {
  const sim::Chip small = sim::Chip::Load(GetParam(), "l2.size_mib=6");
  Player by_hand(small);
  for (int i = 0; i < 2; ++i) by_hand.Play(8, LoadAndStore);
  const LaunchProfile third = by_hand.Play(8, LoadAndStore);
  Player repeating(small, {.repeat = 3});
  const LaunchProfile repeated = repeating.Play(8, LoadAndStore);
  EXPECT_EQ(repeated.repeats, 3);
  EXPECT_EQ(repeated.cycles, third.cycles);
  EXPECT_EQ(repeated.instructions, third.instructions);
  EXPECT_EQ(repeating.slices.size(), by_hand.slices.size());
}

TEST_P(Rules, AProfileNamesWhatIsAssumedUntilItIsMeasured) {
  const auto assumed = [&](const std::string& basis) {
    const sim::Chip own =
        sim::Chip::Parse("extends = '" + GetParam() + "'\nscalar.gm_cycles = {value = 100000, basis = '" + basis +
                             "'}\nscalar.flush_cycles = {value = 1, basis = 'fitted'}",
                         "own.toml");
    return Player(own)
        .Play(1,
              [](Script& s, uint64_t) {
                for (int i = 0; i < 5; ++i) {
                  s.Add(isa::ScalarOp{.space = isa::Space::kGm, .bypass_cache = true});
                  s.Work(100'000);
                  s.Barrier(kAll);
                }
              })
        .assumptions;
  };
  const std::vector<sim::Assumption> assumptions = assumed("assumed");
  ASSERT_EQ(assumptions.size(), 1);
  EXPECT_THAT(assumptions[0].figures, ElementsAre("scalar.gm_cycles"));
  EXPECT_NEAR(assumptions[0].share, 0.5, 0.01);
  EXPECT_THAT(assumed("fitted"), IsEmpty());
}

TEST_P(Rules, AProfileNamesTheLibraryCallsThatItExpanded) {
  const LaunchProfile launch = PlayOne([](Script& s) {
    for (int i = 0; i < 500; ++i) {
      s.Add(isa::TensorOp{.api = "Erf (aicsim's expansion)",
                          .op = isa::Op::kDuplicate,
                          .repeats = 255,
                          .destination = {isa::DType::kF32},
                          .expanded = true});
      s.Barrier(kAll);
    }
  });
  EXPECT_GT(launch.assumptions.at(0).share, 0.9);
  EXPECT_THAT(sim::NoteLines(launch).back(), ::testing::ContainsRegex("own expansion of Erf \\([0-9]+% of the time"));
}

}  // namespace
}  // namespace aicsim::testing
