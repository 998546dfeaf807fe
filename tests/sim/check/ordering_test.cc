// Faults of order, within a core and between cores, each beside its mended twin. Trackers of the public reports that
// tests are named after: PTOAS, pypto, pto-isa and simpler of github.com/hw-native-sys, and tile-ai/tilelang-ascend.
#include "isa/api/state/device_code.h"
#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

class PipeRace : public KernelTest {};

TEST_F(PipeRace, NamesBothLinesTheBufferTheCoresAndTheFix) {
  blocks = 8;
  constexpr int kLine = __LINE__;
  ExpectMendable("pipe-race", [&](bool mended) {
    const auto tile = Ub(0, 128);
    for (int trip = 0; trip < 4; ++trip) {
      DataCopy(tile, x, 128);
      if (mended) Order<HardEvent::MTE2_V>();
      Add(Ub(1, 128), tile, tile, 128);
      if (trip < 3) Order<HardEvent::V_MTE2>();
      if (trip < 3 && !mended) PipeBarrier<PIPE_MTE2>();
    }
  });
  EXPECT_EQ(fault.message, "Add (pipe V) reads bytes that MTE2 may still be writing");
  EXPECT_EQ(fault.where.line, kLine + 6);
  EXPECT_EQ(fault.notes.at(0).where.line, kLine + 4);
  EXPECT_THAT(fault.notes.at(1).text, AllOf(HasSubstr("bytes 0..511"), HasSubstr(std::to_string(kLine + 2))));
  EXPECT_THAT(fault.fix, HasSubstr("MTE2_V"));
  EXPECT_EQ(fault.cores, 8);
  EXPECT_EQ(fault.count, 32);
}

TEST_F(PipeRace, DoesNotDependOnTiming) {
  const auto kernel = [&] {
    DataCopy(Ub(0), x, 64);
    DataCopy(z, Ub(0), 64);
  };
  EXPECT_EQ(Run(kernel), Kinds{"pipe-race"});
  const std::string timed = Text();
  options.timing = false;
  Run(kernel);
  EXPECT_EQ(Text(), timed);
}

TEST_F(PipeRace, ThroughGm) {
  ExpectMendable("pipe-race", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 64);
    Order<HardEvent::V_MTE3>();
    DataCopy(z, Ub(0), 64);
    if (mended) Order<HardEvent::MTE3_MTE2>();
    DataCopy(Ub(1), z, 64);
  });
}

TEST_F(PipeRace, IsExactForInterleavedStrides) {
  ExpectMendable("pipe-race", [&](bool mended) {
    const auto tile = Ub(0, 160);
    DataCopy(tile, x, {8, 1, 0, 1});
    Duplicate(tile[mended ? 8 : 16], 1.0F, 64, 1, 2, 8);
  });
}

TEST_F(PipeRace, AWaitOnlyInsideALoop_Ptoas533) {
  ExpectMendable("pipe-race", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    DataCopy(Ub(1), y, 64);
    for (int trip = 0; trip < (mended ? 1 : 0); ++trip) Order<HardEvent::MTE2_V>();
    Div(Ub(2), Ub(0), Ub(1), 64);
    Order<HardEvent::V_MTE3>();
    DataCopy(z, Ub(2), 64);
  });
  EXPECT_THAT(Output(64), Each(2));
}

TEST_F(PipeRace, AFlagFromTheWrongPipe_Ptoas1499) {
  ExpectMendable("pipe-race", [&](bool mended) {
    CreateVecIndex(Ub(0), 0.0F, 32);
    Muls(Ub(0), Ub(0), -1.0F, 32);
    Adds(Ub(0), Ub(0), 31.0F, 32);
    mended ? Order<HardEvent::V_MTE3>() : Order<HardEvent::S_MTE3>();
    DataCopy(z, Ub(0), 32);
  });
  for (int i = 0; i < 32; ++i) EXPECT_EQ(z_data[i], 31 - i);
}

TEST_F(PipeRace, AWaitMayBeIssuedBeforeItsSet) {
  ExpectSilent([&] {
    DataCopy(Ub(0), x, 64);
    WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    DataCopy(z, Ub(0), 64);
    SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
  });
}

class SamePipeRace : public KernelTest {};

TEST_F(SamePipeRace, CopiesToOverlappingDestinations) {
  ExpectMendable("same-pipe-race", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    if (mended) PipeBarrier<PIPE_MTE2>();
    DataCopy(Ub(0)[56], y, 8);
  });
}

TEST_F(SamePipeRace, LockingAgainIsNoBarrier) {
  ExpectMendable("same-pipe-race", [&](bool mended) {
    for (int trip = 0; trip < 2; ++trip) {
      Mutex::Lock<PIPE_MTE2>(0);
      DataCopy(Ub(0), x, 64);
      Mutex::Unlock<PIPE_MTE2>(0);
      if (mended) Mutex::Lock<PIPE_V>(0);
      if (mended) Mutex::Unlock<PIPE_V>(0);
    }
  });
}

TEST_F(SamePipeRace, AtomicAddsNeedNoOrder) {
  ExpectMendable("same-pipe-race", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    Order<HardEvent::MTE2_MTE3>();
    if (mended) SetAtomicAdd<float>();
    DataCopy(z, Ub(0), 64);
    DataCopy(z, Ub(0), 64);
    SetAtomicNone();
  });
}

class AutoSync : public KernelTest {
 protected:
  static void SubtractThenExp(bool barrier) {
    Duplicate(Ub(0), 1.0F, 64);
    PipeBarrier<PIPE_V>();
    Sub(Ub(1), Ub(0), Ub(0), 64);
    if (barrier) PipeBarrier<PIPE_V>();
    Exp(Ub(2), Ub(1), 64);
  }
};

TEST_F(AutoSync, OrdersVectorCallsOnThe910BAndTheyPayForIt) {
  options = {.chip = "ascend910b", .auto_sync = false};
  ExpectMendable("same-pipe-race", SubtractThenExp);
  const sim::Cycles with_barrier = cycles;
  Run([] { SubtractThenExp(false); });
  const sim::Cycles without_barrier = cycles;
  EXPECT_LT(without_barrier, with_barrier);
  options.auto_sync = true;
  ExpectSilent([] { SubtractThenExp(false); });
  EXPECT_GT(cycles, without_barrier);
}

TEST_F(AutoSync, OrdersScalarAccessesBothWays) {
  const auto kernel = [&] {
    DataCopy(Ub(0), x, 64);
    Ub(0).SetValue(1, Ub(0).GetValue(0) + 1);
    DataCopy(z, Ub(0), 64);
  };
  ExpectSilent(kernel);
  options.auto_sync = false;
  EXPECT_EQ(Run(kernel), Kinds{"pipe-race"});
}

TEST_F(AutoSync, CoversALibraryCall) {
  const auto kernel = [] {
    Duplicate(Ub(0), 1.0F, 64);
    Tanh(Ub(1), Ub(0), 64);
    Ub(1).GetValue(0);
  };
  ExpectSilent(kernel);
  options.auto_sync = false;
  EXPECT_EQ(Run(kernel), Kinds{"pipe-race"});
  EXPECT_THAT(Text(), HasSubstr(": Tanh"));
}

TEST_F(AutoSync, OnlyWarnsOfAGlobalSetValue) {
  const auto kernel = [&] {
    DataCopy(Ub(0), z, 64);
    z.SetValue(0, 1);
  };
  ASSERT_EQ(Run(kernel), Kinds{"pipe-race"});
  EXPECT_EQ(findings[0].severity, isa::Severity::kWarning);
  options.auto_sync = false;
  ASSERT_EQ(Run(kernel), Kinds{"pipe-race"});
  EXPECT_EQ(findings[0].severity, isa::Severity::kError);
}

class CoreRace : public KernelTest {};

TEST_F(CoreRace, StoresThatOverlapByARoundedLength) {
  blocks = 4;
  ExpectMendable("core-race", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 8);
    Order<HardEvent::V_MTE3>();
    DataCopyPad(z[5 * GetBlockIdx()], Ub(0), {1, mended ? 20U : 32U, 0, 0, 0});
  });
  EXPECT_THAT(Text(fault), HasSubstr("bytes 20..31 of z"));
}

TEST_F(CoreRace, AmongManyColumnsOfAMatrix) {
  constexpr uint32_t kColumns = 512;
  blocks = 8;
  // The stray is two columns wide, so the last one wraps round into the first.
  for (const uint32_t stray : {0U, 77U, 255U, kColumns - 1}) {
    ExpectMendable("core-race", [&](bool mended) {
      Duplicate(Ub(0, 256), static_cast<float>(GetBlockIdx()), 256);
      Order<HardEvent::V_MTE3>();
      for (uint32_t column = GetBlockIdx(); column < kColumns; column += 8) {
        const auto rows = static_cast<uint16_t>(9 + column * column % 23);
        const uint32_t bytes = column == stray && !mended ? 8 : 4;
        DataCopyPad(z[column], Ub(0, 256), DataCopyExtParams{rows, bytes, 0, 4 * kColumns - bytes, 0});
      }
    });
  }
}

TEST_F(CoreRace, BlocksThatShareACoreAreStillUnordered) {
  blocks = 3;
  options.cores = 1;
  ExpectMendable("core-race", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 8);
    Order<HardEvent::V_MTE3>();
    DataCopy(z[mended ? 8 * GetBlockIdx() : 0], Ub(0), 8);
  });
}

TEST_F(CoreRace, EachRoundOfAnExchangeNeedsBothItsBarriers) {
  blocks = 4;
  for (const int dropped : {0, 1}) {
    ExpectMendable("core-race", [&](bool mended) {
      Duplicate(Ub(0), 1.0F, 8);
      Order<HardEvent::V_MTE3>();
      for (int round = 0; round < 20; ++round) {
        DataCopy(z[8 * GetBlockIdx()], Ub(0), 8);
        if (mended || round != 17 || dropped != 0) SyncAll();
        DataCopy(Ub(1), z[8 * ((GetBlockIdx() + 1) % 4)], 8);
        if (mended || round != 17 || dropped != 1) SyncAll();
      }
    });
  }
}

TEST_F(CoreRace, IsOnlyAWarningWhereTheReaderPolls) {
  blocks = 2;
  Run([&] {
    if (GetBlockIdx() == 1) {
      Duplicate(Ub(0), 1.0F, 8);
      Order<HardEvent::V_MTE3>();
      DataCopy(z, Ub(0), 8);
      Order<HardEvent::MTE3_S>();
      WriteGmByPassDCache(word_data.data(), 1);
    } else {
      while (ReadGmByPassDCache(word_data.data()) != 1) continue;
      DataCopy(Ub(0), z, 8);
    }
  });
  EXPECT_THAT(Text(), HasSubstr("this core polls GM"));
  EXPECT_THAT(findings, Each(::testing::Field(&sim::Finding::severity, isa::Severity::kWarning))) << Text();
}

TEST_F(CoreRace, NothingDependsOnTheThreadCount_PtoIsa259) {
  blocks = 7;
  const auto outcome = [&](int threads) {
    options.threads = threads;
    z_data.assign(kElements, 0);
    Run([&] {
      DataCopy(Ub(0), x, 64);
      Muls(Ub(0), Ub(0), 0.1F * GetBlockIdx(), 64);
      SetAtomicAdd<float>();
      DataCopy(z, Ub(0), 64);
      SetAtomicNone();
      words.SetValue(GetBlockIdx(), 1);
    });
    return std::tuple(z_data, cycles, Text());
  };
  const auto first = outcome(1);
  EXPECT_THAT(Text(), AllOf(HasSubstr("may still be"), HasSubstr("64-byte line")));
  EXPECT_EQ(outcome(1), first);
  EXPECT_EQ(outcome(3), first);
}

class ScalarCacheRace : public KernelTest {};

TEST_F(ScalarCacheRace, CoresShareALine_Ptoas915) {
  blocks = 16;
  for (const int pitch : {1, 15}) {
    ExpectMendable("scalar-cache-race",
                   [&](bool mended) { words.SetValue((mended ? 16 : pitch) * GetBlockIdx(), 12345); });
  }
  for (int core = 0; core < 16; ++core) EXPECT_EQ(word_data[16 * core], 12345);
}

TEST_F(ScalarCacheRace, AStoreThroughAReferenceCounts) {
  blocks = 2;
  ExpectMendable("scalar-cache-race", [&](bool mended) {
    int32_t* word = &words((mended ? 16 : 1) * GetBlockIdx());
    *static_cast<int32_t*>(isa::aicsim_access(word, word, 4, isa::kRawWrite, isa::Site::Here())) = 1 + mended;
  });
}

TEST_F(ScalarCacheRace, AScalarAndACopyShareALine_Pypto2005) {
  ExpectMendable("scalar-cache-race", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 8);
    Order<HardEvent::V_MTE3>();
    z.SetValue(mended ? 16 : 8, 2);
    DataCopy(z, Ub(0), 8);
  });
}

TEST_F(ScalarCacheRace, TheWriterMustFlushAndSoMustAReaderThatCachedTheLine) {
  blocks = 2;
  const auto flush = [&] { DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(words); };
  for (const int forgetful : {0, 1}) {
    ExpectMendable("scalar-cache-race", [&](bool mended) {
      const bool flushes = mended || GetBlockIdx() != forgetful;
      GetBlockIdx() == 0 ? words.SetValue(0, 5) : static_cast<void>(words.GetValue(1));
      if (GetBlockIdx() == 0 && flushes) flush();
      SyncAll();
      if (GetBlockIdx() == 1 && flushes) flush();
      if (GetBlockIdx() == 1) words.GetValue(0);
    });
  }
}

TEST_F(ScalarCacheRace, ACopyDoesNotSeeTheCache) {
  options.auto_sync = false;
  ExpectMendable("scalar-cache-race", [&](bool mended) {
    z.SetValue(0, 1);
    if (mended) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(z);
    Order<HardEvent::S_MTE2>();
    DataCopy(Ub(0), z, 8);
  });
}

class Flags : public KernelTest {};

TEST_F(Flags, ASetUnderAConditionDeadlocks_Ptoas1149) {
  ExpectMendable("deadlock", [&](bool mended) {
    for (int trip = 0; trip < 4; ++trip) {
      if (trip < 3) DataCopy(Ub(trip), x, 64);
      if (trip < 3 || mended) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
      WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
      if (trip < 3) Abs(Ub(trip), Ub(trip), 64);
      Order<HardEvent::V_MTE3>();
      if (trip < 3) DataCopy(z[64 * trip], Ub(trip), 64);
    }
  });
  EXPECT_EQ(fault.message, "pipe V waits here for MTE2_V flag 1, which nothing sets");
  EXPECT_THAT(fault.notes.at(0).text, HasSubstr("pipe MTE3 waits here for V_MTE3 flag 0"));
}

TEST_F(Flags, AWaitWithAnotherIdDeadlocksTheScalarUnit) {
  ExpectMendable("deadlock", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    SetFlag<HardEvent::MTE2_S>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_S>(mended ? EVENT_ID0 : EVENT_ID1);
    Ub(0).GetValue(0);
  });
}

TEST_F(Flags, ACoreThatReturnsBeforeSyncAllDeadlocksTheOthers) {
  blocks = 3;
  ExpectMendable("deadlock", [](bool mended) {
    if (mended || GetBlockIdx() != 2) SyncAll();
  });
}

TEST_F(Flags, OneLeftSetLeaks) {
  ExpectMendable("flag-leak", [](bool mended) {
    SetFlag<HardEvent::V_MTE2>(EVENT_ID0);

    if (mended) WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);
  });
}

TEST_F(Flags, AnEventIsOneBit) {
  ExpectMendable("flag-double-set", [](bool mended) {
    TPipe pipe;
    const auto take = [&] {
      return mended ? pipe.AllocEventID<HardEvent::V_MTE2>() : pipe.FetchEventID(HardEvent::V_MTE2);
    };
    const TEventID ids[] = {take(), take()};
    for (const TEventID id : ids) SetFlag<HardEvent::V_MTE2>(id);

    for (const TEventID id : ids) WaitFlag<HardEvent::V_MTE2>(id);
  });
}

TEST_F(Flags, LocksPairUpOnOnePipe) {
  ExpectMendable("lock-misuse", [](bool mended) {
    if (mended) Mutex::Lock<PIPE_V>(0);
    Mutex::Unlock<PIPE_V>(0);
  });
  ExpectMendable("lock-misuse", [](bool mended) {
    Mutex::Lock<PIPE_V>(0);
    mended ? Mutex::Unlock<PIPE_V>(0) : Mutex::Unlock<PIPE_MTE2>(0);
  });
  ExpectMendable("lock-misuse", [](bool mended) {
    for (const MutexID id : {0, mended ? 1 : 0}) Mutex::Lock<PIPE_V>(id);
    for (const MutexID id : {0, 1}) Mutex::Unlock<PIPE_V>(id);
  });
  ExpectMendable("lock-misuse", [](bool mended) {
    Mutex::Lock<PIPE_V>(mended ? 27 : 28);
    Mutex::Unlock<PIPE_V>(mended ? 27 : 28);
  });
}

class NeedlessSync : public KernelTest {};

TEST_F(NeedlessSync, ABarrierBesideAFlag) {
  ExpectMendable("needless-sync", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(z, Ub(0), 64);
    if (!mended) PipeBarrier<PIPE_ALL>();
    DataCopy(Ub(1), y, 64);
  });
  EXPECT_EQ(fault.severity, isa::Severity::kAdvice);
}

TEST_F(NeedlessSync, AFlagThatOthersImply) {
  ExpectMendable("needless-sync", [&](bool mended) {
    DataCopy(Ub(0), x, 64);
    Order<HardEvent::MTE2_V>();
    Abs(Ub(0), Ub(0), 64);
    Order<HardEvent::V_MTE3>();
    if (!mended) Order<HardEvent::MTE2_MTE3>();
    DataCopy(z, Ub(0), 64);
  });
  EXPECT_THAT(fault.message, HasSubstr("MTE2_MTE3"));
}

TEST_F(NeedlessSync, IsSilentOnThePrimingAndDrainingOfADoubleBuffer) {
  for (const int trips : {1, 6}) {
    ExpectSilent([&] {
      for (const int id : {0, 1}) SetFlag<HardEvent::MTE3_MTE2>(id);
      for (int trip = 0; trip < trips; ++trip) {
        WaitFlag<HardEvent::MTE3_MTE2>(trip % 2);
        DataCopy(Ub(trip % 2), x[64 * trip], 64);
        Order<HardEvent::MTE2_MTE3>();
        DataCopy(z[64 * trip], Ub(trip % 2), 64);
        SetFlag<HardEvent::MTE3_MTE2>(trip % 2);
      }
      for (const int id : {0, 1}) WaitFlag<HardEvent::MTE3_MTE2>(id);
    });
  }
}

}  // namespace
}  // namespace aicsim::testing
