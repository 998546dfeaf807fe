// Flags in kernels that hand tiles from pipe to pipe and from core to core.
#include "tests/sim/cube/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

// Each tile of 16 rows of A is multiplied by B. In the mixed kernel the vector cores double it, half each.
class Flags : public OnBothChips {
 protected:
  static constexpr int kTiles = 3, kTile = 16 * 16, kHalf = kTile / 2;
  enum Flag {
    kL1Full,
    kL1Free,
    kL0Full,
    kL0Free,
    kSumsFull,
    kSumsFree,
    kOfCube,
    kHanded = kOfCube,
    kReturned,
    kCopied,
    kDoubled,
    kStored,
    kAll
  };
  enum Side { kSet = 1, kWait = 2 };

  bool Keeps(Flag flag, Side side) const { return flag != dropped || (sides & side) == 0; }
  template <HardEvent kEvent>
  void Pass(Flag flag) const {
    if (Keeps(flag, kSet)) SetFlag<kEvent>(0);
    if (Keeps(flag, kWait)) WaitFlag<kEvent>(0);
  }

  void Cube(int tile) {
    if (tile > 0) Pass<MTE1_MTE2>(kL1Free);
    DataCopy(At<half>(A1), Gm<half>(a)[tile * kTile], kTile);
    DataCopy(At<half>(B1, kB), Gm<half>(b), kTile);
    Pass<MTE2_MTE1>(kL1Full);
    if (tile > 0) Pass<M_MTE1>(kL0Free);
    LoadA(16, 16);
    LoadB(16, 16);
    Pass<MTE1_M>(kL0Full);
    if (tile > 0) Pass<FIX_M>(kSumsFree);
    Multiply(16, 16, 16);
    Pass<M_FIX>(kSumsFull);
    const FixpipeParamsV220 rows(16, 16, 16, 16, false);
    if (group.vectors == 0) return Fixpipe(Gm<float>(c)[tile * kTile], At<float>(CO1), rows);
    if (tile > 0 && Keeps(kReturned, kWait)) CrossCoreWaitFlag<2, PIPE_FIX>(1);
    FixpipeParamsC310<> halves(16, 16, 16, 16);
    halves.dualDstCtl = 1;
    On950() ? Fixpipe(At<float>(VECIN), At<float>(CO1), halves)
            : Fixpipe(Gm<float>(c)[kTiles * kTile], At<float>(CO1), rows);
    if (Keeps(kHanded, kSet)) CrossCoreSetFlag<2, PIPE_FIX>(0);
  }

  void Vector(int tile) {
    const int half_start = static_cast<int>(GetSubBlockIdx()) * kHalf;
    if (Keeps(kHanded, kWait)) CrossCoreWaitFlag<2, PIPE_V>(0);
    if (!On950()) {
      DataCopy(At<float>(VECIN), Gm<float>(c)[kTiles * kTile + half_start], kHalf);
      Pass<MTE2_V>(kCopied);
    }
    if (tile > 0) Pass<MTE3_V>(kStored);
    Muls(At<float>(VECOUT, 4096), At<float>(VECIN), 2.0F, kHalf);
    if (tile + 1 < kTiles && Keeps(kReturned, kSet)) CrossCoreSetFlag<2, PIPE_V>(1);
    Pass<V_MTE3>(kDoubled);
    DataCopy(Gm<float>(c)[tile * kTile + half_start], At<float>(VECOUT, 4096), kHalf);
  }

  void ExpectEachToBeNeeded(Flag end, float factor) {
    const auto kernel = [this] {
      for (int tile = 0; tile < kTiles; ++tile) OnCube() ? Cube(tile) : Vector(tile);
    };
    Draw<half>();
    ExpectSilent(kernel);
    ExpectSums(16 * kTiles, 16, 16, [&](int row, int p) { return factor * Rows(a, 16)(row, p); }, Rows(b, 16));
    for (dropped = 0; dropped < end; ++dropped) {
      if (dropped == kCopied && options.chip == "ascend950") continue;
      for (sides = kSet; sides <= (kSet | kWait); ++sides) {
        EXPECT_THAT(Run(kernel), ::testing::Contains(::testing::AnyOf("pipe-race", "core-race", "deadlock")))
            << "flag " << dropped << ", sides " << sides;
      }
    }
  }

  int dropped = -1;
  int sides = 0;
};

TEST_P(Flags, DroppingAnyOfACubeKernelIsCaught) { ExpectEachToBeNeeded(kOfCube, 1); }

TEST_P(Flags, DroppingAnyOfAMixedKernelIsCaught) {
  group = kMixed;
  ExpectEachToBeNeeded(kAll, 2);
}

// Each side waits on one pipe for what the other signals, on another pipe, only after its own wait.
TEST_P(Flags, AWaitOnOnePipeLetsTheOthersGoOnWhereTheChipDoes) {
  constexpr int kRounds = 20;
  group = kMixed;
  Draw<half>();
  const auto kernel = [&] {
    for (int round = 0; round < kRounds; ++round) {
      if (OnCube()) {
        CrossCoreWaitFlag<2, PIPE_FIX>(1);
        DataCopy(At<half>(A1), Gm<half>(a)[round * kTile], kTile);
        DataCopy(At<half>(B1, kB), Gm<half>(b), kTile);
        Order<MTE2_MTE1>();
        LoadA(16, 16);
        LoadB(16, 16);
        Order<MTE1_M>();
        Multiply(16, 16, 16);
        CrossCoreSetFlag<2, PIPE_M>(2);
        Order<M_FIX>();
        FixpipeParamsC310<> halves(16, 16, 16, 16);
        halves.dualDstCtl = 1;
        Fixpipe(At<float>(VECIN), At<float>(CO1), halves);
        CrossCoreSetFlag<2, PIPE_FIX>(0);
        Order<FIX_MTE2>();
      } else {
        CrossCoreWaitFlag<2, PIPE_V>(0);
        Muls(At<float>(VECOUT, 4096), At<float>(VECIN), 1.0F, kHalf);
        Order<V_MTE3>();
        DataCopy(Gm<float>(c)[round * kTile + GetSubBlockIdx() * kHalf], At<float>(VECOUT, 4096), kHalf);
        CrossCoreWaitFlag<2, PIPE_MTE2>(2);
        CrossCoreSetFlag<2, PIPE_MTE2>(1);
        round % 2 == 0 ? PipeBarrier<PIPE_ALL>() : Order<MTE3_S>();
      }
    }
  };
  if (options.chip != "ascend950") {
    EXPECT_EQ(Run(kernel), Kinds{"deadlock"});
    return;
  }
  for (options.threads = 1; options.threads <= 3; ++options.threads) {
    std::ranges::fill(c, std::byte{0});
    ExpectSilent(kernel);
    ExpectSums(16 * kRounds, 16, 16, Rows(a, 16), Rows(b, 16));
  }
}

TEST_P(Flags, TrustingTheVectorCoresToBeQuickerIsARace) {
  group = kMixed;
  dropped = kReturned;
  sides = kSet | kWait;
  Draw<half>();
  const Kinds kinds = Run([this] {
    for (int tile = 0; tile < kTiles; ++tile) OnCube() ? Cube(tile) : Vector(tile);
  });
  EXPECT_THAT(kinds, ::testing::Contains("core-race"));
  if (options.chip == "ascend950")
    ExpectSums(16 * kTiles, 16, 16, [&](int row, int p) { return 2 * Rows(a, 16)(row, p); }, Rows(b, 16));
}

TEST_P(Flags, WaitsThatHoldTheirOwnSignalsAreADeadlock) {
  group = kMixed;
  const Kinds kinds = Run([] {
    OnCube() ? CrossCoreWaitFlag<2, PIPE_FIX>(1) : CrossCoreWaitFlag<2, PIPE_V>(0);
    OnCube() ? CrossCoreSetFlag<2, PIPE_FIX>(0) : CrossCoreSetFlag<2, PIPE_V>(1);
  });
  EXPECT_EQ(kinds, Kinds{"deadlock"});
}

INSTANTIATE_TEST_SUITE_P(, Flags, kChips);

}  // namespace
}  // namespace aicsim::testing
