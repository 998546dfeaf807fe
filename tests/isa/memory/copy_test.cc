#include <random>

#include "tests/isa/memory/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;

TEST(Copy, Trap21DataCopyRoundsDownToBlocks) {
  Bench bench;
  const auto local = bench.Local<float>(16);
  const auto global = bench.Global(Iota<float>(16));
  DataCopy(local, global, 12);
  EXPECT_THAT(Values(local), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, -1, -1, -1, -1, -1, -1, -1, -1));
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("copy-truncated"));

  DataCopyPad(local, global, DataCopyExtParams{1, 48, 0, 0, 0}, {});
  EXPECT_EQ(Values(local, 12), Values(global, 12));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Copy, BlockFormCountsLengthsAndGapsInBlocks) {
  Bench bench;
  const auto local = bench.Local<int64_t>(16);
  DataCopy(local, bench.Global(Iota<int64_t>(12)), {2, 1, 1, 2});
  EXPECT_THAT(Values(local), ElementsAre(0, 1, 2, 3, -1, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11));
}

TEST(Copy, Trap22PaddingFillsTheBlock) {
  Bench bench(isa::Arch::k910B);
  const auto global = bench.Global(Iota<float>(16, 1));
  const auto local = bench.Local<float>(24);
  const DataCopyExtParams rows{2, 12, 4, 1, 0};

  DataCopyPad(local, global, rows, {true, 0, 0, 9});
  EXPECT_THAT(Values(local),
              ElementsAre(1, 2, 3, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1, -1, 5, 6, 7, 5, 5, 5, 5, 5));
  DataCopyPad(local, global, rows, {true, 2, 1, 9});
  EXPECT_THAT(Values(local, 8), ElementsAre(9, 9, 1, 2, 3, 9, 9, 9));
  EXPECT_FALSE(bench.copies.back().pad_is_junk);

  DataCopyPad(local, global, rows, {false, 0, 1, 9});
  EXPECT_TRUE(bench.copies.back().pad_is_junk);
  SetPadValue(4.0F);
  DataCopyPad(local, global, rows, {false, 0, 1, 9});
  EXPECT_THAT(Values(local, 8), ElementsAre(1, 2, 3, 4, 4, 4, 4, 4));
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Copy, Trap22NothingExtraReachesGm) {
  Bench bench;
  const auto global = bench.Global(std::vector<int16_t>(8, -1));
  DataCopyPad(global, bench.Local(Iota<int16_t>(32)), DataCopyExtParams{2, 6, 0, 2, 0});
  EXPECT_THAT(Values(global), ElementsAre(0, 1, 2, -1, 16, 17, 18, -1));
}

TEST(Copy, Trap22CompactModeAndNegativeStrides) {
  Bench bench;
  const auto local = bench.Local<float>(8);
  DataCopyPad<float, PaddingMode::Compact>(local, bench.Global(Iota<float>(3)), DataCopyExtParams{2, 12, -12, 0, 0},
                                           {true, 0, 0, 7});
  EXPECT_THAT(Values(local), ElementsAre(0, 1, 2, 0, 1, 2, 7, 7));
  EXPECT_EQ(bench.copies.back().destination.run_bytes, 24U);
}

TEST(Copy, Trap23LoopAndAtomicModesPersist) {
  Bench bench;
  const auto local = bench.Local(Iota<int32_t>(16));
  const auto global = bench.Global(std::vector<int32_t>(6, 100));
  SetAtomicAdd<int32_t>();
  SetLoopModePara({2, 1, 32, 12, 0, 0}, DataCopyMVType::UB_TO_OUT);
  for (int i = 0; i < 2; ++i) DataCopyPad(global, local, DataCopyExtParams{1, 8, 0, 0, 0});
  EXPECT_THAT(Values(global), ElementsAre(100, 102, 100, 116, 118, 100));
  bench.core.EndBlock();
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("state-leak", "state-leak"));

  DisableDmaAtomic();
  ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
  DataCopyPad(global, local, DataCopyExtParams{1, 8, 0, 0, 0});
  EXPECT_THAT(Values(global), ElementsAre(0, 1, 100, 116, 118, 100));
  bench.core.EndBlock();
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

template <class T>
void CheckRandomNdDma(std::mt19937& random) {
  Bench bench;
  NdDmaParams<T, 3> params{{}, 99};
  NdDmaLoopInfo<3>& loops = params.loopInfo;
  uint32_t total = 1;
  uint64_t dense = 1;
  for (int i = 0; i < 3; ++i) {
    loops.loopSize[i] = 1 + random() % (i == 0 ? 40 : 5);
    loops.loopLpSize[i] = random() % 5 == 0;
    loops.loopRpSize[i] = random() % 5 == 0;
    loops.loopSrcStride[i] = std::array<uint64_t, 3>{0, dense, dense + 1}[random() % 3];
    loops.loopDstStride[i] = total;
    total *= loops.loopLpSize[i] + loops.loopSize[i] + loops.loopRpSize[i];
    dense *= loops.loopSize[i];
  }
  const auto global = bench.Global(Iota<T>(2048));
  const auto local = bench.Local<T>(total);
  static constexpr NdDmaConfig kNearest{true};
  const bool nearest = random() % 2 == 0;
  nearest ? DataCopy<T, 3, kNearest>(local, global, params) : DataCopy(local, global, params);

  std::vector<double> expected;
  for (uint32_t at = 0; at < total; ++at) {
    uint64_t offset = 0;
    bool inside = true;
    for (int i = 0; i < 3; ++i) {
      const int index = at / loops.loopDstStride[i] % (loops.loopLpSize[i] + loops.loopSize[i] + loops.loopRpSize[i]) -
                        loops.loopLpSize[i];
      const int clamped = std::clamp<int>(index, 0, loops.loopSize[i] - 1);
      inside &= clamped == index;
      offset += clamped * loops.loopSrcStride[i];
    }
    expected.push_back(inside || nearest ? global.GetPhyAddr()[offset] : 99);
  }
  ASSERT_EQ(Values(local), expected);
  const bool pads_wide_elements = sizeof(T) == 8 && total != dense;  // They may be padded only with 0.
  ASSERT_EQ(bench.TakeFaults().size(), size_t{pads_wide_elements});
}

TEST(Copy, NdDmaMatchesALoopOverElements) {
  std::mt19937 random(1);
  for (int i = 0; i < 60; ++i) {
    CheckRandomNdDma<uint8_t>(random);
    CheckRandomNdDma<int16_t>(random);
    CheckRandomNdDma<int64_t>(random);
  }
}

TEST(Copy, LargeOutputsArriveWholeAtAnyAlignment) {
  Bench bench;
  const auto global = bench.Global(std::vector<uint8_t>(32 << 20, 7));
  const auto local = bench.Local(Iota<uint8_t>(8192));
  for (const uint32_t offset : {1, 16384 + 48, 65536}) {
    DataCopyPad(global[offset], local, DataCopyExtParams{1, 8001, 0, 0, 0});
    EXPECT_EQ(Values(global[offset], 8001), Values(local, 8001));
    EXPECT_EQ(global.GetPhyAddr()[offset - 1], 7);
    EXPECT_EQ(global.GetPhyAddr()[offset + 8001], 7);
  }
}

TEST(Copy, ALargeTensorTransposes) {
  Bench bench;
  const auto global = bench.Global(std::vector<int32_t>(4 << 20));
  const auto local = bench.Local<int32_t>(6);
  for (const int index : {0, 1, 1000, 1001, 2000, 2001}) global.SetValue(index, index);
  DataCopy(local, global, NdDmaParams<int32_t, 2>{{{1000, 1}, {1, 3}, {3, 2}}, 0});
  EXPECT_THAT(Values(local), ElementsAre(0, 1000, 2000, 1, 1001, 2001));
}

TEST(Copy, SlicesAndNzLayouts) {
  Bench bench;
  const auto global = bench.Global(Iota<int64_t>(3 * 12));
  const auto local = bench.Local<int64_t>(16);
  const SliceInfo from[] = {{1, 10, 2, 1, 12}, {0, 2, 1, 1, 3}};
  const SliceInfo to[] = {{0, 7, 0, 1, 8}, {0, 1, 0, 1, 2}};
  DataCopy(local, global, to, from, 2);
  EXPECT_THAT(Values(local), ElementsAre(1, 2, 3, 4, 7, 8, 9, 10, 25, 26, 27, 28, 31, 32, 33, 34));
  const auto tiles = bench.Local<int32_t>(32);
  DataCopy(tiles, bench.Global(Iota<int32_t>(48)), Nd2NzParams{1, 2, 10, 0, 24, 2, 1, 0});
  EXPECT_THAT(Values(tiles[6], 4), ElementsAre(6, 7, 24, 25));
  EXPECT_THAT(Values(tiles[15], 12), ElementsAre(31, 8, 9, 0, 0, 0, 0, 0, 0, 32, 33, 0));

  const auto rows = bench.Global(std::vector<int16_t>(64));
  DataCopy(rows, bench.Local(Iota<int16_t>(64)), Nz2NdParamsFull{1, 2, 32, 1, 2, 32, 1});
  EXPECT_THAT(Values(rows[15], 2), ElementsAre(15, 32));
  EXPECT_THAT(Values(rows[47], 2), ElementsAre(31, 48));
}

TEST(Copy, WhatLiesPastAnAllocationIsReportedAndLeftOut) {
  Bench bench;
  const auto global = bench.Global(Iota<float>(24));
  const auto local = bench.Local<float>(16);
  DataCopy(local, global[16], 16);
  EXPECT_THAT(Values(local[7], 2), ElementsAre(23, -1));
  DataCopy(global[8], local, {2, 1, 0, 1});
  EXPECT_EQ(Values(global)[8], 8);
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("gm-out-of-bounds", "gm-out-of-bounds"));
  DataCopy(global[16], local, 8);
  DataCopy(global[24], local, 0);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Copy, ParametersBeyondTheirFields) {
  Bench bench;
  const auto global = bench.Global(Iota<float>(8));
  const auto local = bench.Local<float>(4096 * 8);
  DataCopyPad(local, global, DataCopyExtParams{4096, 4, -4, 0, 0}, {});
  DataCopyPad(local, global, DataCopyExtParams{1, 4, 0, 0, 0}, {true, 9, 0, 0});
  EXPECT_THAT(bench.TakeFaults(), ElementsAre("param-range", "param-range"));
  DataCopyPad(local, global, DataCopyExtParams{4095, 4, -4, 0, 0}, {});
  DataCopyPad(local, global, DataCopyExtParams{1, 4, 0, 0, 0}, {true, 8, 0, 0});
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

TEST(Copy, The910BNamesWhatItLacks) {
  Bench bench(isa::Arch::k910B);
  const NdDmaParams<float, 1> params{{{1}, {1}, {8}}, 0};
  EXPECT_THAT(StopMessage([&] { DataCopy(bench.Local<float>(8), bench.Global(Iota<float>(8)), params); }),
              HasSubstr("NdDmaParams does not exist on the Ascend 910B"));
  EXPECT_THAT(StopMessage([] { SetLoopModePara({}, DataCopyMVType::OUT_TO_UB); }), HasSubstr("SetLoopModePara"));
  EXPECT_THAT(StopMessage([] { Mutex::Lock<PIPE_V>(0); }), HasSubstr("Mutex::Lock"));
}

TEST(Copy, InitOutputFillsGmThroughFreeUb) {
  Bench bench;
  const auto global = bench.Global(std::vector<float>(20001, -1));
  InitOutput(global, 20000, 3);
  EXPECT_THAT(Values(global, 20000), Each(3));
  EXPECT_EQ(Values(global).back(), -1);
  EXPECT_THAT(bench.TakeFaults(), IsEmpty());
}

}  // namespace
}  // namespace aicsim::testing
