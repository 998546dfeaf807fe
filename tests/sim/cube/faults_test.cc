// The cube's kinds of fault, each beside the nearest kernel that is right.
#include "tests/sim/cube/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

using Faults = OnBothChips;

TEST_P(Faults, BuffersMustFitTheirMemory) {
  ExpectMendable("buffer-overflow", [](bool mended) {
    TPipe pipe;
    TQue<A2, 2> queue;
    pipe.InitBuffer(queue, 2, 32768 + (mended ? 0 : 512));
  });
  ExpectMendable("buffer-overflow?", [](bool mended) {
    TPipe pipe;
    TBuf<TPosition::C2PIPE2GM> all;
    pipe.InitBuffer(all, mended ? 2048 : 7168);
  });
  ExpectMendable("buffer-out-of-bounds", [&](bool mended) {
    CopyIn(16, 16, 32);
    Order<MTE2_MTE1>();
    LoadData(At<half>(B2, 65536 - (mended ? 1024 : 512)), At<half>(B1, kB), LoadData2DParams(0, 2, 1, 0, 0, false, 0));
  });
}

TEST_P(Faults, AnOverrunIsAnErrorOnceItReachesAnotherBuffer) {
  for (const bool has_neighbour : {false, true}) {
    const Kinds kinds = Run([&] {
      TPipe pipe;
      TBuf<A1> first, second;
      pipe.InitBuffer(first, 512);
      if (has_neighbour) pipe.InitBuffer(second, 512);
      DataCopy(first.Get<half>(), Gm<half>(a), 512);
    });
    EXPECT_EQ(kinds, Kinds{has_neighbour ? "buffer-out-of-bounds" : "buffer-out-of-bounds?"});
  }
}

TEST_P(Faults, OperandsMustBeAlignedInTheirOwnMemories) {
  ExpectMendable("buffer-misaligned", [&](bool mended) {
    Feed(16, 16, 16);
    Mmad(At<float>(CO1, mended ? 1024 : 512), At<half>(A2), At<half>(B2), MmadParams(16, 16, 16, 0, false, true));
  });
  ExpectMendable("wrong-position", [&](bool mended) {
    Feed(16, 16, 16);
    Mmad(At<float>(CO1), At<half>(mended ? A2 : A1), At<half>(B2), MmadParams(16, 16, 16, 0, false, true));
  });
}

TEST_P(Faults, OnlyTheOlderChipCopiesFromL1ToGm) {
  const Kinds kinds = Run([&] {
    CopyIn(16, 16, 16);
    Order<MTE2_MTE3>();
    DataCopy(Gm<half>(c), At<half>(A1), 256);
  });
  EXPECT_EQ(kinds, options.chip == "ascend950" ? Kinds{"wrong-position"} : Kinds{});
}

TEST_P(Faults, SmallMmadsNeedABarrier) {
  for (const uint16_t n : {144, 160}) {
    const auto twice = [&](bool has_barrier) {
      Feed(16, n, 16);
      Multiply(16, n, 16);
      if (has_barrier) PipeBarrier<PIPE_M>();
      Multiply(16, n, 16, 0, false);
    };
    n < 160 ? ExpectMendable("mmad-race", twice) : ExpectSilent([&] { twice(false); });
  }
}

TEST_P(Faults, ASmallMmadThatIsDeepOnlyWarns) {
  ExpectMendable("mmad-race?", [&](bool has_barrier) {
    Feed(32, 48, 80);
    Multiply(32, 48, 80);
    if (has_barrier) PipeBarrier<PIPE_M>();
    Multiply(32, 48, 80, 0, false);
  });
}

TEST_P(Faults, BothSidesMustUseTheUnitFlagOnTheWholeTile) {
  const auto run = [&](uint8_t of_mmad, uint8_t of_fixpipe, uint16_t rows, bool clears = false) {
    return Run([&] {
      Feed(32, 32, 16);
      Multiply(32, 32, 16, of_mmad);
      if (of_mmad != 3 || of_fixpipe != 3) Order<M_FIX>();
      Fixpipe(Gm<float>(c), At<float>(CO1),
              FixpipeParamsV220(32, rows, 32, 32, false, NoQuant, 0, 1, 0, 0, of_fixpipe));
      if (clears) SetFixPipeConfig(At<uint64_t>(CO1), true);
    });
  };
  EXPECT_EQ(run(3, 3, 32), Kinds{});
  EXPECT_EQ(run(3, 3, 17), Kinds{});
  EXPECT_EQ(run(3, 0, 32), Kinds{"unit-flag"});
  EXPECT_EQ(run(0, 3, 32), Kinds{"unit-flag"});
  EXPECT_EQ(run(2, 3, 32), Kinds{"unit-flag"});
  EXPECT_EQ(run(3, 3, 16), Kinds{"unit-flag?"});
  EXPECT_EQ(run(3, 3, 16, true), Kinds{});
}

TEST_P(Faults, QuantisationMustFitItsTypes) {
  const auto store = [&]<class T>(T, QuantMode_t mode, uint64_t word) {
    Feed(16, 32, 16);
    Multiply(16, 32, 16);
    Order<M_FIX>();
    Fixpipe(Gm<T>(c), At<float>(CO1), FixpipeParamsV220(32, 16, 16, 32, false, mode, word, 1, 0, 0, 0));
  };
  constexpr uint64_t kOne = 0x3F800000, kInfinity = 0x7F800000, kSigned = uint64_t{1} << 46;
  ExpectMendable("quant-mismatch", [&](bool mended) { store(half{}, mended ? F322F16 : NoQuant, 0); });
  ExpectMendable("quant-mismatch", [&](bool mended) { store(uint8_t{}, QF322B8_PRE, mended ? kOne : kInfinity); });
  ExpectMendable("quant-mismatch?", [&](bool mended) { store(int8_t{}, QF322B8_PRE, kOne | (mended ? kSigned : 0)); });
}

TEST_P(Faults, OneCallMayNotWriteBytesTwice) {
  ExpectMendable("self-overlap", [&](bool mended) {
    DataCopy(At<half>(A1), Gm<half>(a), Nd2NzParams(1, 32, 32, 0, 32, mended ? 32 : 16, 1, 0));
  });
  ExpectMendable("self-overlap", [&](bool mended) {
    Feed(16, 32, 16);
    Multiply(16, 32, 16);
    Order<M_FIX>();
    Fixpipe(Gm<float>(c), At<float>(CO1), FixpipeParamsV220(32, 16, 16, mended ? 32 : 16, false));
  });
}

TEST_P(Faults, LayoutsMustAgree) {
  ExpectMendable("layout-mismatch?", [&](bool mended) {
    Feed(20, 32, 16);
    Multiply(20, 32, 16);
    Order<M_FIX>();
    Fixpipe(Gm<float>(c), At<float>(CO1), FixpipeParamsV220(32, 20, mended ? 32 : 20, 32, false));
  });
  ExpectMendable("layout-mismatch?", [&](bool mended) {
    Feed(1, 16, 32);
    Multiply(mended ? 16 : 1, 16, 32);
    Store(1, 16);
  });
}

// The 950 keeps A in place when k changes.
TEST_F(CubeTest, PaddingMattersOnlyWhereItIsStored) {
  const auto run = [&](uint16_t k, uint16_t stored_rows) {
    return Run([&] {
      CopyIn(20, 16, 16);
      Order<MTE2_MTE1>();
      LoadA(32, 32);
      LoadB(16, 32);
      Order<MTE1_M>();
      Multiply(32, 16, 16);
      PipeBarrier<PIPE_M>();
      if (k > 16) Multiply(32, 16, k, 0, false);
      Store(stored_rows, 16);
    });
  };
  EXPECT_EQ(run(16, 20), Kinds{});
  EXPECT_EQ(run(16, 21), Kinds{"uninit-read?"});
  EXPECT_EQ(run(17, 20), Kinds{"uninit-read"});
}

TEST_P(Faults, ANanInTheDataIsNoJunk) {
  Host<half>(a)[3] = static_cast<half>(NAN);
  ExpectSilent([&] {
    Feed(16, 16, 16);
    Multiply(16, 16, 16);
    Store(16, 16);
  });
  EXPECT_TRUE(std::isnan(Host<float>(c)[0]));
}

TEST_P(Faults, Hf32MustBeTurnedOff) {
  ExpectMendable("state-leak?", [](bool mended) {
    SetHF32Mode(true);
    if (mended) SetHF32Mode(false);
  });
}

TEST_P(Faults, AFillOfL1RunsOnMte2) {
  const auto run = [&](const std::function<void()>& between) {
    return Run([&] {
      Fill(At<half>(A1), InitConstValueParams<half>(1, 16, 0, 1));
      between();
      LoadA(16, 16);
    });
  };
  EXPECT_EQ(run([] { Order<MTE2_MTE1>(); }), Kinds{});
  EXPECT_EQ(run([] { PipeBarrier<PIPE_MTE1>(); }), Kinds{"pipe-race?"});
  EXPECT_EQ(run([] {}), Kinds{"pipe-race"});
}

TEST_P(Faults, FlagsBetweenCoresMustPair) {
  const auto hand_over = [&](int waiters) {
    return Run([=] {
      if (OnCube()) CrossCoreSetFlag<2, PIPE_FIX>(1);
      if (!OnCube() && GetSubBlockIdx() < waiters) CrossCoreWaitFlag(1);
    });
  };
  EXPECT_EQ(hand_over(2), Kinds{"cross-core-misuse"});
  group = kMixed;
  EXPECT_EQ(hand_over(2), Kinds{});
  EXPECT_EQ(hand_over(1), Kinds{"cross-core-misuse?"});
  EXPECT_EQ(hand_over(0), Kinds{"cross-core-misuse"});
  ExpectMendable("cross-core-misuse", [](bool mended) {
    if (OnCube()) return;
    CrossCoreSetFlag<0, PIPE_MTE3>(1);
    CrossCoreSetFlag<1, PIPE_MTE3>(mended ? 2 : 1);
    CrossCoreWaitFlag(1);
    CrossCoreWaitFlag(mended ? 2 : 1);
  });
}

TEST_P(Faults, ACounterHoldsFifteen) {
  group = kMixed;
  // The vector cores answer once in `period` signals.
  const auto run = [&](int signals, int period) {
    return Run([=] {
      for (int i = 1; i <= signals; ++i) {
        OnCube() ? CrossCoreSetFlag<2, PIPE_FIX>(1) : CrossCoreWaitFlag(1);
        if (i % period == 0) OnCube() ? CrossCoreWaitFlag(2) : CrossCoreSetFlag<2, PIPE_MTE3>(2);
      }
    });
  };
  EXPECT_EQ(run(15, 99), Kinds{});
  EXPECT_EQ(run(16, 99), Kinds{"cross-core-overflow?"});
  EXPECT_EQ(run(400, 15), Kinds{});
  EXPECT_EQ(run(400, 16), Kinds{"cross-core-overflow?"});
}

INSTANTIATE_TEST_SUITE_P(, Faults, kChips);

}  // namespace
}  // namespace aicsim::testing
