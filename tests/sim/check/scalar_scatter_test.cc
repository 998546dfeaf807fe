// Scalar loops that follow no pattern are checked in bulk. The findings must be those of their single accesses.
#include "sim/check/history.h"
#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

// A permutation of the numbers below `count`, a power of 2.
uint32_t Shuffled(uint32_t i, uint32_t count) {
  i = i * 0x9E3779B1 % count;
  return (i ^ i >> 3) * 0x85EBCA6B % count;
}

// Element i of the first 16 in each 32.
uint32_t InEvenLines(uint32_t i) { return i / 16 * 32 + i % 16; }

class ScalarScatter : public KernelTest {
 protected:
  ScalarScatter() { options.auto_sync = false; }

  static constexpr uint32_t kHalf = kElements / 2;
};

TEST_F(ScalarScatter, MeetsOnlyTheBytesThatItTouchesInUb) {
  for (const bool scalar_first : {false, true}) {
    ExpectMendable("pipe-race", [&](bool mended) {
      const LocalTensor<float> tile = Ub(0, 4096);
      if (!scalar_first) Duplicate(tile[1040], 0.0F, 16);
      for (uint32_t i = 0; i < 2048; ++i) tile.SetValue(!mended && i == 999 ? 1055 : InEvenLines(Shuffled(i, 2048)), 1);
      if (scalar_first) Duplicate(tile[1040], 0.0F, 16);
    });
  }
}

TEST_F(ScalarScatter, IsSynchronisedByTheCompiler) {
  options.auto_sync = true;
  ExpectSilent([&] {
    const LocalTensor<float> counts = Ub(0, 256);
    Duplicate(counts, 0.0F, 256);
    for (uint32_t i = 0; i < 20480; ++i) counts.SetValue(Shuffled(i, 256), counts.GetValue(Shuffled(i, 256)) + 1);
    DataCopy(z, counts, 256);
  });
  EXPECT_THAT(Output(256), ::testing::Each(80));
}

TEST_F(ScalarScatter, ReadsJunkOnlyBeforeItsWrite) {
  const auto copy_within = [](const auto& tensor, uint32_t count, bool mended) {
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t source = i == 700 && !mended ? i + 1 : i / 2;
      tensor.SetValue(Shuffled(i, count), i == 0 ? 1 : tensor.GetValue(Shuffled(source, count)));
    }
  };
  z_is_fresh = true;
  ExpectMendable("uninit-read", [&](bool mended) { copy_within(Ub(0, 1024), 1024, mended); });
  ExpectMendable("uninit-read", [&](bool mended) { copy_within(z, kElements, mended); });
  EXPECT_THAT(z_data, ::testing::Each(1));
}

TEST_F(ScalarScatter, MeetsOnlyTheCopiesThatItTouchesInGm) {
  for (const bool scalar_first : {false, true}) {
    for (const bool writes : {false, true}) {
      const auto body = [&](bool mended) {
        Duplicate(Ub(0), 0.0F, 64);
        Order<HardEvent::V_MTE3>();
        if (!scalar_first) DataCopy(z[kHalf + 16], Ub(0), 16);
        for (uint32_t i = 0; i < kHalf; ++i) {
          const uint32_t at = !mended && i == 999 ? kHalf + 31 : InEvenLines(Shuffled(i, kHalf));
          writes ? z.SetValue(at, 1) : void(z.GetValue(at));
        }
        if (scalar_first) DataCopy(z[kHalf + 16], Ub(0), 16);
      };
      EXPECT_THAT(Run([&] { body(false); }), ::testing::Contains("pipe-race")) << scalar_first << writes;
      ExpectSilent([&] { body(true); });
    }
  }
}

TEST_F(ScalarScatter, BlocksMayNotShareALine) {
  blocks = 2;
  for (const int cores : {1, 2}) {
    options.cores = cores;
    ExpectMendable("scalar-cache-race", [&](bool mended) {
      for (uint32_t i = 0; i < kHalf / 2; ++i) {
        const bool strays = !mended && i == 999 && GetBlockIdx() == 1;
        z.SetValue(strays ? 1 : InEvenLines(2 * Shuffled(i, kHalf / 2)) + 16 * GetBlockIdx(), 1);
      }
    });
  }
}

TEST_F(ScalarScatter, LeavesOnlyItsGapsUnwritten) {
  output_elements = kElements;
  ExpectMendable("unwritten-output", [&](bool mended) {
    for (uint32_t i = 0; i < kElements; ++i) z.SetValue(Shuffled(mended || i != 999 ? i : 0, kElements), 1);
  });
  EXPECT_THAT(Text(fault), ::testing::HasSubstr("leaves 4 of the"));
}

TEST_F(ScalarScatter, MustBeFlushedForAnotherCore) {
  blocks = 2;
  ExpectMendable("scalar-cache-race", [&](bool mended) {
    for (uint32_t i = 0; GetBlockIdx() == 0 && i < kElements; ++i) z.SetValue(Shuffled(i, kElements), 1);
    if (mended) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(z);
    SyncAll();
    if (GetBlockIdx() == 1) DataCopy(Ub(0, kElements), z, kElements);
  });
}

TEST_F(ScalarScatter, ALoopThatPollsLetsOtherCoresRunOrRunsAway) {
  blocks = 2;
  options.max_commands = 100'000;
  for (const bool answers : {false, true}) {
    const Kinds kinds = Run([&] {
      if (GetBlockIdx() == 1 && answers) words.SetValue(0, 1);
      while (GetBlockIdx() == 0 && words.GetValue(0) != 1) continue;
    });
    EXPECT_EQ(kinds.contains("runaway"), !answers) << Text();
  }
}

TEST_F(ScalarScatter, TakesAsLongAsItsAccesses) {
  const auto cycles_of = [&](uint32_t count, auto place) {
    ExpectSilent([&] {
      for (uint32_t i = 0; i < count; ++i) x.GetValue(place(i));
    });
    return static_cast<double>(cycles);
  };
  // Each reads a new line. So few are taken one by one.
  const auto shuffled = [](uint32_t i) { return 16 * Shuffled(i, 1024); };
  const double each = (cycles_of(60, shuffled) - cycles_of(30, shuffled)) / 30;
  EXPECT_NEAR(cycles_of(1000, shuffled) - cycles_of(60, shuffled), 940 * each, 2);
}

TEST(History, KeepsTheScatteredRunsOfManyTilesInAFewHeaps) {
  namespace check = sim::check;
  check::Clock seen{};
  check::History history(nullptr, [&](std::vector<check::Clock>& clocks) { clocks.push_back(seen); });
  check::Access read;
  for (check::Epoch tile = 1; tile <= 100; seen[isa::Pipe::kScalar] = tile++) {
    for (uint32_t i = 0; i < 2000; ++i) {
      read.bytes = check::Shape(check::Span{0, 4}.Shifted(int64_t{8} * Shuffled(2000 * tile + i, 8192)));
      history.Add(isa::Pipe::kScalar, read, tile);
    }
  }
  EXPECT_THAT(history.LedgerOf(read).reads[isa::Pipe::kScalar].heaps, ::testing::SizeIs(::testing::Lt(20)));
}

}  // namespace
}  // namespace aicsim::testing
