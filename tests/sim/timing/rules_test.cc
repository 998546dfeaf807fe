// The timing model's rules, each stated over the chip's parameters so that it survives a refit.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>
#include <thread>

#include "isa/record/error.h"
#include "sim/stream/loop_finder.h"
#include "sim/timing/tape.h"
#include "tests/sim/timing/script.h"

namespace aicsim::testing {
namespace {

using enum isa::Pipe;
using sim::Cycles;
using sim::LaunchProfile;
using sim::Slice;

constexpr uint64_t kMiB = 1 << 20;
constexpr uint32_t kTile = 32 << 10;

// With its code and address translations cached, so that a first call is like any other.
sim::Chip Warm(const std::string& name) {
  return sim::Chip::Load(name).With("fetch.call_cycles", 0).With("dma.read.first_copy_cycles_per_doubling", 0);
}

class Rules : public ::testing::TestWithParam<std::string> {
 protected:
  Cycles Figure(std::string_view key) const { return static_cast<Cycles>(chip.Number(key, 0, 1e9)); }
  Cycles PortCycles(uint32_t bytes) const { return bytes / Figure("dma.read.bytes_per_cycle"); }

  // The busy slices of the last launch.
  std::vector<Slice> Busy(Pipe pipe, int core = 0) const {
    std::vector<Slice> busy = player.slices;
    std::erase_if(busy,
                  [&](const Slice& s) { return s.pipe != pipe || s.core != core || s.kind != Slice::Kind::kBusy; });
    return busy;
  }
  LaunchProfile PlayOne(const std::function<void(Script&)>& write) {
    return player.Play(1, [&](Script& script, uint64_t) { write(script); });
  }
  LaunchProfile Stream(int cores, uint32_t buffers, uint32_t work_cycles) {
    return player.Play(cores, [&](Script& script, uint64_t core) {
      script.Stream(fresh + core * kMiB, fresh + (64 + core) * kMiB, 32, kTile, work_cycles, buffers);
      if (core + 1 == static_cast<uint64_t>(cores)) fresh += 128 * kMiB;
    });
  }
  // As a share of HBM's rate.
  double ReadRate(int cores, const std::function<void(isa::Copy&)>& adjust = [](isa::Copy&) {}) {
    const LaunchProfile launch = player.Play(cores, [&](Script& script, uint64_t) {
      for (int tile = 0; tile < 64; ++tile) adjust(script.In(fresh += kMiB / 4, kTile));
    });
    return cores * 64.0 * kTile / static_cast<double>(launch.cycles) * chip.clock_mhz() / 1e3 /
           chip.Number("hbm.read_gb_per_s", 1, 1e6);
  }

  sim::Chip chip = Warm(GetParam());
  Player player{chip};
  uint64_t fresh = 0;  // GM from here on is not in L2.
};
INSTANTIATE_TEST_SUITE_P(Chips, Rules, ::testing::ValuesIn(sim::Chip::BuiltInNames()));

TEST_P(Rules, WorkStartsWhenTheFlagArrives) {
  const LaunchProfile launch = PlayOne([](Script& s) {
    s.Wait(kMte2, kVector);  // A wait may come before its set.
    s.Work(100);
    s.In(0, 512);
    s.Set(kMte2, kVector);
  });
  EXPECT_EQ(Busy(kVector)[0].start, Busy(kMte2)[0].end + Figure("sync.flag_cycles"));
  EXPECT_EQ(launch.LongestWait(kVector)->stall, sim::Stall(sim::Stall::Reason::kPipe, kMte2));
  EXPECT_EQ(launch.LongestWait(kVector)->api, "WaitFlag");
}

TEST_P(Rules, CopiesOverlapTheirLatenciesUnlessABarrierParts) {
  PlayOne([](Script& s) {
    s.In(0, kTile);
    s.Set(kMte2, kVector);  // It does not hold back the next copy.
    s.In(kMiB, kTile);
    s.Barrier(kMte2);
    s.In(2 * kMiB, kTile);
  });
  const std::vector<Slice> copies = Busy(kMte2);
  EXPECT_EQ(copies[0].end - copies[0].start, PortCycles(kTile) + Figure("hbm.latency_cycles"));
  EXPECT_EQ(copies[1].start, copies[0].start + PortCycles(kTile));
  EXPECT_EQ(copies[2].start, copies[1].end + Figure("sync.barrier_cycles"));
}

TEST_P(Rules, ABarrierOnAllPipesHoldsTheScalarUnitAndItsClock) {
  const LaunchProfile launch = PlayOne([](Script& s) {
    s.Work(1000);
    s.Add(isa::ScalarOp{.kind = isa::ScalarOp::Kind::kReadClock});
    s.Barrier(kAll);
    s.Add(isa::ScalarOp{.kind = isa::ScalarOp::Kind::kReadClock});
  });
  EXPECT_LT(player.clock_readings[0], 50);
  EXPECT_EQ(player.clock_readings[1],
            Busy(kVector)[0].end + Figure("sync.barrier_cycles") + Figure("scalar.sync_call_cycles"));
  EXPECT_EQ(launch.LongestWait(kScalar)->stall, sim::Stall::Reason::kBarrier);
}

TEST_P(Rules, AMutexPassesInProgramOrder) {
  PlayOne([](Script& s) {
    for (const Pipe pipe : {kMte2, kVector, kMte3}) {
      s.Lock(pipe);
      if (pipe == kMte2) s.In(0, 512);
      if (pipe == kVector) s.Work(50);
      if (pipe == kMte3) s.Out(kMiB, 512);
      s.Unlock(pipe);
    }
  });
  EXPECT_EQ(Busy(kVector)[0].start, Busy(kMte2)[0].end + Figure("sync.mutex_cycles"));
  EXPECT_EQ(Busy(kMte3)[0].start, Busy(kVector)[0].end + Figure("sync.mutex_cycles"));
}

TEST_P(Rules, AFullQueueStarvesTheOtherPipes) {
  const LaunchProfile launch = PlayOne([&](Script& s) {
    for (Cycles i = 0; i < Figure("sync.queue_depth") + 3; ++i) s.Work(1000);
    s.In(0, 512);
  });
  EXPECT_EQ(Busy(kMte2)[0].start, Busy(kVector)[0].start + 2000 + Figure("scalar.copy_call_cycles"));
  EXPECT_EQ(launch.LongestWait(kScalar)->stall, sim::Stall::Reason::kBarrier);  // The end of the kernel outlasts it.
}

TEST_P(Rules, CoresLeaveABarrierWhenTheLastHasSignalled) {
  player.Play(4, [](Script& s, uint64_t core) {
    s.Work(core == 2 ? 900 : 10);
    s.Signal(kVector);
    s.Await(kMte2, 4);
    s.In(core * kMiB, 512);
  });
  for (int core = 0; core < 4; ++core) {
    EXPECT_EQ(Busy(kMte2, core)[0].start, Busy(kVector, 2)[0].end + Figure("sync.cross_core_cycles"));
  }
}

TEST_P(Rules, ADeadlockEndsTheRunAndSpoilsNoOther) {
  const Cycles before = Stream(2, 2, 100).cycles;
  EXPECT_FALSE(PlayOne([](Script& s) { s.Wait(kMte2, kVector); }).timed);
  EXPECT_FALSE(player.Play(2, [](Script& s, uint64_t) { s.Await(kScalar, 1); }).timed);
  EXPECT_EQ(Stream(2, 2, 100).cycles, before);
}

TEST_P(Rules, ASecondBufferOverlapsCopyWithCompute) {
  const Cycles load = PortCycles(kTile) + Figure("hbm.latency_cycles");
  const LaunchProfile single = Stream(1, 1, 1000);
  EXPECT_GE(single.cycles, 32 * (load + 1000));
  EXPECT_EQ(single.LongestWait(kMte2)->stall, sim::Stall::Reason::kBuffer);
  EXPECT_LE(Stream(1, 2, 1000).cycles, 34 * 1000);
}

TEST_P(Rules, AllCoresSaturateHbmAndOneDoesNot) {
  EXPECT_NEAR(ReadRate(chip.cores()), 0.985, 0.015);
  EXPECT_LT(ReadRate(1), 0.2);
}

TEST_P(Rules, ShortOrMisalignedBurstsWasteBandwidth) {
  const auto bursts_of = [](uint32_t bytes) {
    return [bytes](isa::Copy& copy) {
      copy.source.run_bytes = bytes;
      copy.source.axes[copy.source.rank++] = {kTile / bytes, 4 * bytes};
    };
  };
  const double whole = ReadRate(32);
  EXPECT_NEAR(ReadRate(32, bursts_of(128)) / whole, 128.0 / (128 + Figure("bursts.overhead_bytes")), 0.02);
  EXPECT_LT(ReadRate(32, bursts_of(32)) / whole, 0.9);
  EXPECT_NEAR(whole / ReadRate(32, [](isa::Copy& copy) { copy.source.address += 32; }),
              chip.Number("bursts.misaligned_factor", 1, 9), 0.02);
}

TEST_P(Rules, L2KeepsWhatFitsFromOneLaunchToTheNext) {
  Player small(chip.With("l2.size_mib", 4));
  const auto sweep = [&](uint64_t start, uint64_t bytes, bool write = false, bool bypass = false) {
    const LaunchProfile launch = small.Play(1, [&](Script& s, uint64_t) {
      for (uint64_t at = start; at < start + bytes; at += kTile) {
        (write ? s.Out(at, kTile) : s.In(at, kTile)).bypass_l2 = bypass;
      }
    });
    return write ? launch.core_times[0].written : launch.core_times[0].read;
  };
  EXPECT_EQ(sweep(0, kMiB, true).written_back_bytes, 0);
  EXPECT_EQ(sweep(0, 2 * kMiB).l2_hit_bytes, kMiB);
  EXPECT_EQ(sweep(8 * kMiB, 8 * kMiB, false, true).written_back_bytes, 0);
  EXPECT_EQ(sweep(0, 2 * kMiB).l2_miss_bytes, 0);
  EXPECT_EQ(sweep(8 * kMiB, 8 * kMiB).written_back_bytes, kMiB);
  EXPECT_EQ(sweep(8 * kMiB, 8 * kMiB).l2_hit_bytes, 0);
}

TEST_P(Rules, AdviceLeavesL2AsTheLaunchLeftIt) {
  const auto run = [&](bool advised) {
    Player own(chip.With("l2.size_mib", 2), {.explain = true});
    own.assesses = advised;
    std::vector<Cycles> cycles;
    for (uint64_t launch = 0; launch < 6; ++launch) {
      const LaunchProfile profile = own.Play(2, [&](Script& s, uint64_t core) {
        s.Stream((launch % 3 * 2 + core) * kMiB / 4, (8 + launch + core * 16) * kMiB / 4, 8, kTile, 500, 1);
      });
      EXPECT_EQ(profile.advice.empty(), !advised);
      cycles.push_back(profile.cycles);
    }
    return cycles;
  };
  EXPECT_EQ(run(true), run(false));
}

TEST_P(Rules, ATapeGivesTheTimesOfItsLaunchOnAnyChip) {
  const auto write = [](Script& s, uint64_t core) { s.Stream(core * kMiB, (64 + core) * kMiB, 200, 4096, 20, 2); };
  std::vector<sim::Tape> tapes(4);
  for (uint64_t core = 0; core < tapes.size(); ++core) {
    Script script;
    write(script, core);
    script.Add(isa::BlockEnd{});
    sim::LoopFinder loops;
    loops.Reset(tapes[core], true);
    for (const isa::Command& command : script.commands) {
      if (!std::visit([&](const auto& any) { return loops.Continues(any); }, command)) loops.Pass(command);
    }
    EXPECT_LT(tapes[core].size(), script.commands.size() / 4);
  }
  const sim::Chip slower = chip.With("hbm.latency_cycles", 2000);
  LaunchProfile replayed;
  sim::Timing(slower, {}).Replay(tapes, replayed);
  EXPECT_EQ(replayed.cycles, Player(slower).Play(4, write).cycles);
  EXPECT_GT(replayed.cycles, player.Play(4, write).cycles);
}

TEST_P(Rules, TheBoundCountsEachByteOnce) {
  const LaunchProfile launch = player.Play(8, [](Script& s, uint64_t core) {
    s.In(0, kTile);
    isa::Region& cube = s.In(kMiB * (1 + core), 128 * 3 * 4 * 5).source;
    cube = {isa::Space::kGm, cube.address, 128, 4, {{{3, 512}, {4, 4096}, {7, 0}, {5, 65536}}}};
  });
  EXPECT_EQ(launch.distinct_read_bytes, kTile + 8 * 128 * 3 * 4 * 5);
  EXPECT_EQ(launch.core_times[0].read.copies, 2);
  EXPECT_EQ(launch.bound_by, "launch and latency");

  const LaunchProfile stream = Stream(chip.cores(), 2, 10);
  EXPECT_EQ(stream.bound_by, "HBM");
  EXPECT_GT(stream.task_us, stream.bound_us);
  EXPECT_LT(stream.task_us, 1.15 * stream.bound_us);
}

TEST_P(Rules, BusyWaitingAndIdleSumToTheTotalAndLinesToTheirPipes) {
  const LaunchProfile launch = Stream(8, 2, 300);
  std::array<sim::PipeTime, isa::kPipeCount> rest{};
  for (const sim::CoreTime& core : launch.core_times) {
    for (int pipe = 0; pipe < isa::kPipeCount; ++pipe) {
      const sim::PipeTime& time = core.pipes[pipe];
      EXPECT_EQ(time.busy + time.waiting + time.idle, core.cycles);
      EXPECT_GE(time.idle, 0);
      rest[pipe].busy += time.busy;
      rest[pipe].waiting += time.waiting;
    }
    EXPECT_EQ(core.pipes[0].idle, 0);  // The scalar unit is always running the program or held up in it.
  }
  for (const sim::LineTime& line : launch.lines) {
    rest[static_cast<int>(line.pipe)].busy -= line.busy;
    rest[static_cast<int>(line.pipe)].waiting -= line.waiting;
  }
  for (const sim::PipeTime& time : rest) EXPECT_TRUE(time.busy == 0 && time.waiting == 0);
}

TEST_P(Rules, CyclesDependOnNoBatchThreadOrProcess) {
  const auto ends = [&](size_t batch, int threads) {
    Player own(chip);
    own.batch = batch;
    own.threads = threads;
    std::vector<Cycles> cycles;
    const LaunchProfile launch = own.Play(16, [](Script& s, uint64_t core) {
      s.Stream(core * kMiB, (64 + core) * kMiB, 40 + core, 4096 + 512 * core, 20, 1 + core % 2);
    });
    for (const sim::CoreTime& core : launch.core_times) cycles.push_back(core.cycles);
    return cycles;
  };
  const std::vector<Cycles> first = ends(64, 1);
  EXPECT_EQ(ends(1, 3), first);
  std::thread([&] { EXPECT_EQ(ends(100'000, 2), first); }).join();
  if (fork() == 0) _exit(ends(7, 1) == first ? 0 : 1);
  int status = -1;
  wait(&status);
  EXPECT_EQ(status, 0);
}

TEST_P(Rules, ALineIsFetchedOnceAndALaunchGrowsWithItsCores) {
  Player cold(chip.With("fetch.call_cycles", 100));
  const auto script = [](Script& s, uint64_t) {
    for (int i = 0; i < 10; ++i) s.Barrier(kVector);
  };
  const LaunchProfile warm = player.Play(1, script);
  EXPECT_EQ(cold.Play(1, script).cycles, warm.cycles + 100);
  EXPECT_NEAR(player.Play(4, script).task_us, warm.task_us + 2 * chip.Number("launch.per_doubling_us", 0, 9), 1e-9);
}

TEST_P(Rules, AnEngineStartsUpOnceAndMoreSlowlyAmongManyCores) {
  Player cold(chip.With("dma.read.first_copy_cycles_per_doubling", 500));
  const auto script = [](Script& s, uint64_t core) {
    s.In(core * kMiB, 128);
    s.In(core * kMiB + kTile, 128);
  };
  EXPECT_NEAR(cold.Play(4, script).cycles, player.Play(4, script).cycles + 1000, 2);
}

TEST_P(Rules, ScalarReadsOfGmMissOncePerLine) {
  const LaunchProfile launch = PlayOne([](Script& s) {
    for (uint64_t i = 0; i < 32; ++i) s.Add(isa::ScalarOp{.space = isa::Space::kGm, .address = Script::kGm + 4 * i});
  });
  EXPECT_NEAR(launch.cycles, 2 * Figure("scalar.gm_cycles") + 30 * Figure("scalar.read_cycles"), 2);
}

TEST_P(Rules, AFigureOutOfRangeIsRefused) { EXPECT_THROW(Player(chip.With("sync.queue_depth", 0)), InputError); }

TEST(Nddma, SlowsWithTheStrideInGmOrUb) {
  Player player(Warm("ascend950"));
  const auto cycles = [&](int64_t gm_stride, int64_t ub_stride) {
    const LaunchProfile launch = player.Play(1, [&](Script& s, uint64_t) {
      isa::Copy& copy = s.In(0, 2);
      copy.nddma = true;
      copy.element_bytes = 2;
      copy.source.axes[copy.source.rank++] = {4096, 2 * gm_stride};
      copy.destination.axes[copy.destination.rank++] = {4096, 2 * ub_stride};
    });
    return static_cast<double>(launch.cycles);
  };
  player.Play(1, [](Script& s, uint64_t) { s.In(0, kMiB); });  // The published fits are of data in L2.
  EXPECT_NEAR(cycles(1, 1), 205 + 8192 * (0.03882 + 0.009134), 40);
  EXPECT_NEAR(cycles(64, 1), 266 + 8192 * (0.03882 + 0.009134 * 64), 200);
  EXPECT_NEAR(cycles(1, 2), 62 + 8192 * 3.498, 300);
}

class Banks910b : public ::testing::Test {
 protected:
  using Operand = isa::TensorOp::Operand;
  static Operand At(uint32_t address, uint32_t block_stride = 1, uint32_t repeat_stride = 8) {
    return {isa::DType::kF32, address, block_stride, repeat_stride};
  }

  // What one more instruction of 64 repeats adds to a run of them.
  Cycles Each(isa::Op op, Operand destination, const std::vector<Operand>& sources, bool barrier = false) {
    const auto run = [&](int count) {
      const LaunchProfile launch = player.Play(1, [&](Script& s, uint64_t) {
        for (int i = 0; i < count; ++i) {
          s.Tensor(op, 64, destination, sources);
          if (barrier) s.Barrier(kVector);
        }
      });
      return launch.cycles;
    };
    return run(3) - run(2);
  }

  sim::Chip chip = Warm("ascend910b");
  Player player{chip};
};

TEST_F(Banks910b, ARepeatTakesAsLongAsItsFullestGroup) {
  EXPECT_EQ(Each(isa::Op::kAdd, At(131072), {At(0), At(65792)}), 64);
  EXPECT_EQ(Each(isa::Op::kAdd, At(131072), {At(0), At(65536)}), 128);
  EXPECT_EQ(Each(isa::Op::kMul, At(131072), {At(0), At(0)}), 64);
  EXPECT_EQ(Each(isa::Op::kAbs, At(131072), {At(0, 8, 1)}), 4 * 64);
  EXPECT_EQ(Each(isa::Op::kAbs, At(131072, 16, 1), {At(0)}), 8 * 64);
}

TEST_F(Banks910b, AWriteCollidesOnlyOutOfStepWithAReadOfItsBank) {
  EXPECT_EQ(Each(isa::Op::kAbs, At(0), {At(0)}), 64);
  EXPECT_GT(Each(isa::Op::kAbs, At(16416), {At(0)}), 100);
  EXPECT_EQ(Each(isa::Op::kAbs, At(65568), {At(0)}), 64);
}

TEST_F(Banks910b, OnlyABarrierExposesTheLatency) {
  EXPECT_EQ(Each(isa::Op::kExp, At(65536), {At(0)}), 128);
  EXPECT_EQ(
      Each(isa::Op::kExp, At(65536), {At(0)}, true),
      128 + chip.Integer("tensor.transcendental.latency_cycles", 0, 99) + chip.Integer("sync.barrier_cycles", 0, 99));
}

TEST_F(Banks910b, EveryOpHasATimingClass) {
  for (int op = 0; op < isa::kOpCount; ++op) {
    EXPECT_GE(Each(static_cast<isa::Op>(op), At(65536), {At(0)}), 32) << isa::kOps[op].name;
  }
}

}  // namespace
}  // namespace aicsim::testing
