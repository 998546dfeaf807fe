// The timing model's rules for pipes, copies and memory.
#include "tests/sim/timing/rules.h"

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "isa/record/error.h"
#include "sim/stream/loop_finder.h"
#include "sim/timing/tape.h"

namespace aicsim::testing {

INSTANTIATE_TEST_SUITE_P(Chips, Rules, ::testing::ValuesIn(sim::Chip::BuiltInNames()));

namespace {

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
  const auto request = static_cast<double>(Figure("bursts.request_bytes"));
  EXPECT_NEAR(whole / ReadRate(32, [](isa::Copy& copy) { copy.source.address += 32; }),
              request == 0 ? 1 : 1 + 128 / request, 0.02);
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

TEST_P(Rules, ATinyCopyEndsSoonerThanALargeOneButTheNextWaitsItsTurn) {
  PlayOne([](Script& s) {
    s.In(0, 32);
    s.In(32, 32);
  });
  const std::vector<Slice> copies = Busy(kMte2);
  EXPECT_NEAR(copies[0].end - copies[0].start, chip.Number("hbm.one_sector_share", 0, 1) * Figure("hbm.latency_cycles"),
              10);
  EXPECT_NEAR(copies[1].start - copies[0].start, Figure("dma.read.issue_cycles"), 1);
  EXPECT_NEAR(copies[1].end - copies[1].start, Figure("l2.read_latency_cycles"), 3);
}

TEST_P(Rules, AReadQueuesLittleAtHalfLoadAndFullyNearSaturation) {
  // Each core has one read in flight. Gives the load of HBM, and how much longer than alone a read takes.
  const auto run = [&](int cores, uint32_t bytes) {
    const LaunchProfile launch = player.Play(cores, [&](Script& s, uint64_t) {
      for (int i = 0; i < 200; ++i) {
        s.In(fresh += bytes, bytes);
        s.Barrier(kMte2);
      }
    });
    const double each = static_cast<double>(launch.cycles) / 200;
    return std::pair(cores * bytes / each * chip.clock_mhz() / 1e3 / chip.Number("hbm.read_gb_per_s", 1, 1e6),
                     each - static_cast<double>(PortCycles(bytes) + Figure("hbm.latency_cycles")));
  };
  const auto most = static_cast<double>(Figure("hbm.saturated_wait_cycles"));
  const double knee = chip.Number("hbm.saturation_load", 0, 1);
  const auto [load, wait] = run(32, 8192);
  EXPECT_NEAR(wait, most * load / (1 - load) * (1 - knee) / knee, 0.05 * most);
  EXPECT_GT(run(chip.cores(), kTile).second, 0.9 * most);
}

TEST_P(Rules, CoresTakeTurnsOnOneSpanOnlyWhereTheChipSaysSo) {
  const auto cycles = [&](uint64_t pitch) {
    return static_cast<double>(player
                                   .Play(32,
                                         [&](Script& s, uint64_t core) {
                                           for (uint64_t tile = 0; tile < 64; ++tile)
                                             s.In(core * pitch + tile * kTile, kTile).bypass_l2 = true;
                                         })
                                   .cycles);
  };
  EXPECT_NEAR(cycles(0) / cycles(4 * kMiB), 1 + Figure("bursts.serialises_spans"), 0.1);
}

TEST_P(Rules, ScalarReadsOfGmMissOncePerLine) {
  const LaunchProfile launch = PlayOne([](Script& s) {
    for (uint64_t i = 0; i < 32; ++i) s.Add(isa::ScalarOp{.space = isa::Space::kGm, .address = Script::kGm + 4 * i});
  });
  EXPECT_NEAR(launch.cycles, 2 * Figure("scalar.gm_cycles") + 30 * Figure("scalar.read_cycles"), 2);
  const isa::ScalarOp run{.space = isa::Space::kGm, .address = Script::kGm, .bytes = 4 * 32, .count = 32};
  EXPECT_EQ(PlayOne([&](Script& s) { s.Add(run); }).cycles, launch.cycles);
}

TEST_P(Rules, AFigureOutOfRangeIsRefused) { EXPECT_THROW(Player(chip.With("sync.queue_depth", 0)), InputError); }

TEST(Nddma, SlowsWithTheStrideInGmOrUb) {
  const sim::Chip chip = WithoutStartUp("ascend950");
  Player player(chip);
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
  const auto figure = [&](const char* key) { return chip.Number(std::string("nddma.b16.") + key, 0, 100); };
  const double dense = cycles(1, 1);
  EXPECT_NEAR(
      dense,
      4096 * (figure("element_cycles") + figure("stride_cycles")) + chip.Number("l2.read_latency_cycles", 0, 1e4), 40);
  EXPECT_NEAR(cycles(64, 1) - dense, 4096 * 63 * figure("stride_cycles"), 2);
  EXPECT_NEAR(cycles(1, 2) - dense,
              4096 * (figure("scattered_cycles") - figure("element_cycles") - figure("stride_cycles")), 2);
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

  sim::Chip chip = WithoutStartUp("ascend910b");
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
