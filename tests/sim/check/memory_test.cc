// Faults of buffers, bounds and contents, each beside its mended twin. Tests that end in a tracker's name and a number
// follow that public report.
#include <bit>
#include <limits>
#include <numeric>

#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Memory : public KernelTest {
 protected:
  void Load(const LocalTensor<float>& tensor, uint32_t count, AICSIM_SITE) {
    DataCopyPad(tensor, x, {1, 4 * count, 0, 0, 0}, {false, 0, static_cast<uint8_t>(-count % 8), 0}, site);
    Order<HardEvent::MTE2_V>(site);
  }
  void Store(const LocalTensor<float>& tensor, uint32_t count, AICSIM_SITE) {
    Order<HardEvent::V_MTE3>(site);
    DataCopyPad(z, tensor, {1, 4 * count, 0, 0, 0}, site);
  }
};

TEST_F(Memory, ATensorIsUsedAfterItIsFreed) {
  ExpectMendable("queue-misuse", [&](bool mended) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, 256);
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, x, 64);
    queue.EnQue(tile);
    tile = queue.DeQue<float>();
    if (!mended) queue.FreeTensor(tile);
    Abs(Ub(1), tile, 64);
    if (mended) queue.FreeTensor(tile);
  });
}

TEST_F(Memory, ThreeBuffersFitOnlyThe950_TilelangAscend159) {
  const auto kernel = [] {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[3];
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, 81920);
  };
  ExpectSilent(kernel);
  options.chip = "ascend910b";
  EXPECT_EQ(Run(kernel), Kinds{"ub-overflow"});
}

TEST_F(Memory, ARowIsKeptAndTheRestZeroed_Ptoas660) {
  y_data[0] = 2;
  ExpectMendable("ub-out-of-bounds", [&](bool mended) {
    const auto tile = Ub(0, 16 * 256);
    const auto column = Ub(4, 16);
    const auto blocks = Ub(5, 16 * 8);
    Duplicate(tile, 2.0F, 16 * 256);
    Duplicate(column, 3.0F, 16);
    Brcb(blocks, column, 2, {1, 8});
    for (int part = 0; part < 4; ++part) Mul(tile[64 * part], tile[64 * part], blocks, 64, 16, {1, 1, 0, 32, 32, 1});
    Duplicate(tile[256], 0.0F, (mended ? 15 : 16) * 256);
    Store(tile, 16 * 256);
  });
  EXPECT_THAT(Output(256), Each(6));
  EXPECT_THAT(std::span(z_data).subspan(256, 15 * 256), Each(0));
}

TEST_F(Memory, TheLastTileIsCopiedAtFullSize) {
  ExpectMendable("gm-out-of-bounds", [&](bool mended) { DataCopy(Ub(0), x[kElements - 32], mended ? 32 : 64); });
}

TEST_F(Memory, AnOperandStartsInsideABlock_Simpler1036) {
  ExpectMendable("ub-misaligned", [&](bool mended) {
    Load(Ub(0), 64);
    Add(Ub(1), Ub(0)[mended ? 8 : 1], Ub(0), 8);
  });
}

TEST_F(Memory, AShortCopyMovesNothing_VllmAscend11940) {
  std::copy_n(std::array{1, 2, 3, 4}.begin(), 4, x_data.begin());
  ExpectMendable("copy-truncated", [&](bool mended) {
    DataCopy(Ub(0), x, 8);
    Order<HardEvent::MTE2_MTE3>();
    mended ? DataCopyPad(z[4], Ub(0), {1, 16, 0, 0, 0}) : DataCopy(z, Ub(0), 4);
  });
  EXPECT_THAT(Output(8), ElementsAre(-777, -777, -777, -777, 1, 2, 3, 4));
}

TEST_F(Memory, RepeatsHaveEightBits_OpsMathC96965a1a) {
  options.chip = "ascend910b";
  ExpectMendable("param-range", [&](bool mended) {
    const auto tile = Ub(0, kElements);
    Duplicate(tile, 0.0F, kElements);
    Adds(tile, tile, 1.0F, 64, mended ? 255 : 256, {1, 1, 8, 8});
    if (mended) Adds(tile[255 * 64], tile[255 * 64], 1.0F, 64, 1, {1, 1, 8, 8});
    Store(tile, kElements);
  });
  EXPECT_THAT(z_data, Each(1));
}

TEST_F(Memory, ADestinationLiesInsideItsSource) {
  ExpectMendable("operand-overlap", [&](bool mended) {
    Load(Ub(0, 128), 128);
    Abs(Ub(0, 128)[mended ? 0 : 8], Ub(0, 128), 64);
  });
}

TEST_F(Memory, AtomicModeIsLeftOn) {
  ExpectMendable("state-leak", [](bool mended) {
    SetAtomicAdd<float>();
    if (mended) SetAtomicNone();
  });
}

TEST_F(Memory, TheTailOfAnOutputIsNeverStored) {
  blocks = 3;
  output_elements = 100;
  ExpectMendable("unwritten-output", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 8);
    Order<HardEvent::V_MTE3>();
    for (int64_t at = 8 * GetBlockIdx(); at < (mended ? 100 : 96); at += 8 * 3) {
      DataCopyPad(z[at], Ub(0), {1, at < 96 ? 32U : 16U, 0, 0, 0});
    }
  });
  EXPECT_THAT(Text(fault), HasSubstr("bytes 384..399 of z"));
}

TEST_F(Memory, JunkMayBeComputedOnButNotStored) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Load(Ub(0), 37);
    Exp(Ub(1), Ub(0), 64);
    Cast(Ub<half>(2), Ub(1), RoundMode::CAST_RINT, 64);
    Cast(Ub(3), Ub<half>(2), RoundMode::CAST_NONE, 64);
    Store(Ub(3), mended ? 37 : 38);
  });
  EXPECT_THAT(Text(fault), HasSubstr("padding to which DataCopyPad gives no value"));
}

TEST_F(Memory, JunkReachesAScalar) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, 8);
    Ub(0).GetValue(mended ? 7 : 8);
  });
}

TEST_F(Memory, AnAccumulatorIsNeverCleared) {
  ExpectMendable("uninit-read", [&](bool mended) {
    if (mended) Duplicate(Ub(1), 0.0F, 64);
    Load(Ub(0), 64);
    for (int trip = 0; trip < 3; ++trip) Add(Ub(1), Ub(1), Ub(0), 64);
    Store(Ub(1), 64);
  });
  EXPECT_THAT(Text(fault), HasSubstr("which Add reads here and nothing has written"));
}

TEST_F(Memory, JunkReachesAMaximum_Pypto2406) {
  const auto maximum = [&](std::optional<float> padding) {
    for (int i = 0; i < 8; ++i) {
      if (i < 5 || padding) Ub(0).SetValue(i, i < 5 ? i - 5.0F : *padding);
    }
    ReduceMax(Ub(1), Ub(0), Ub(2), 8);
    Store(Ub(1), 1);
  };
  ExpectSilent([&] { maximum(0); });
  EXPECT_EQ(z_data[0], 0);
  ExpectMendable("uninit-read", [&](bool mended) {
    maximum(mended ? std::optional(-std::numeric_limits<float>::infinity()) : std::nullopt);
  });
  EXPECT_THAT(Text(fault), HasSubstr("ReduceMax"));
  EXPECT_EQ(z_data[0], -1);
}

TEST_F(Memory, JunkRowsStayApartThroughReductionsAndBroadcasts) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Load(Ub(0, 8 * 64), 5 * 64);
    WholeReduceSum(Ub(1), Ub(0, 8 * 64), 64, 8, 1, 1, 8);
    Brcb(Ub(2), Ub(1), 1, {1, 8});
    Store(Ub(2), 5 * 8 + (mended ? 0 : 1));
  });
}

TEST_F(Memory, SelectDropsTheJunkThatItDoesNotPick) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Load(Ub(0), 16);
    Ub<uint64_t>(1, 4).SetValue(0, mended ? 0xFFFF : 0x1FFFF);
    Select(Ub(2), Ub<uint8_t>(1, 32), Ub(0), 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    Store(Ub(2), 64);
  });
}

TEST_F(Memory, AMaskByteThatIsPartlyJunkSpoilsNoLane) {
  options.chip = "ascend910b";
  ExpectSilent([&] {
    Load(Ub(0), 5);
    CompareScalar(Ub<uint8_t>(1, 32), Ub(0), 0.0F, CMPMODE::GT, 64);
    Not(Ub<uint16_t>(1, 16), Ub<uint16_t>(1, 16), 4);
    Select(Ub(2), Ub<uint8_t>(1, 32), Ub(0), 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 5);
    Store(Ub(2), 5);
  });
}

// Vector functions.

class VectorFunction : public Memory {
 protected:
  using Vector = Reg::RegTensor<float>;

  static Reg::MaskReg First(uint32_t count) { return Reg::UpdateMask<float>(count); }
  static void StoreThenLoad() { Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>(); }
};

TEST_F(VectorFunction, AReloadNeedsABarrier_Ptoas866) {
  ExpectMendable("vf-race", [&](bool mended) {
    float* temporary = PointerTo(Ub(0));
    float* result = PointerTo(Ub(1));
    __VEC_SCOPE__ {
      Vector a, b;
      Reg::Duplicate(a, 2.0F);
      Reg::Muls(a, a, 3.0F, First(64));
      Reg::StoreAlign(temporary, a, First(64));
      if (mended) StoreThenLoad();
      Reg::LoadAlign(b, temporary);
      Reg::Adds(b, b, -1.0F, First(64));
      Reg::StoreAlign(result, b, First(64));
    }
    Store(Ub(1), 64);
  });
  EXPECT_THAT(fault.fix, HasSubstr("LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"));
  EXPECT_THAT(Output(64), Each(5));
}

TEST_F(VectorFunction, ALibraryCallInPlaceDoesNotRaceWithItself) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Duplicate(Ub(0), 1.0F, mended ? 64 : 32);
    SoftMax(Ub(0), Ub(0), Ub<uint8_t>(1, 4096), SoftMaxTiling(), {4, 16, 4, 16});
    Store(Ub(0), 64);
  });
  EXPECT_THAT(Output(64), Each(0.0625));
}

TEST_F(VectorFunction, AStoreOverALoadMustDeriveFromIt) {
  ExpectMendable("vf-race", [&](bool mended) {
    Load(Ub(0), 64);
    float* source = PointerTo(Ub(0));
    float* copy = PointerTo(Ub(1));
    __VEC_SCOPE__ {
      Vector a, b;
      Reg::LoadAlign(a, source);
      Reg::StoreAlign(copy, a, First(64));
      mended ? Reg::Abs(b, a, First(64)) : Reg::Duplicate(b, 0.0F);
      Reg::StoreAlign(source, b, First(64));
    }
  });
}

TEST_F(VectorFunction, OrderCarriesThroughRegistersAndBarriers) {
  ExpectSilent([&] {
    Load(Ub(0), 64);
    float* source = PointerTo(Ub(0));
    float* temporary = PointerTo(Ub(1));
    __VEC_SCOPE__ {
      Vector a, b;
      Reg::LoadAlign(a, source);
      Reg::StoreAlign(temporary, a, First(64));
      StoreThenLoad();
      Reg::LoadAlign(b, temporary);
      Reg::StoreAlign(source, b, First(64));
      Reg::LoadAlign(b, source);  // Into the register that was stored.
      Reg::StoreAlign(temporary, b, First(64));
    }
  });
}

TEST_F(VectorFunction, UnusedLanesOfALoadAreNoAccess) {
  for (const bool overruns : {false, true}) {
    ExpectMendable(overruns ? "ub-out-of-bounds" : "pipe-race", [&](bool mended) {
      const auto tile = Ub(0, overruns ? 32 : 64);
      Load(tile, 32);
      if (!overruns) DataCopy(tile[32], y, 32);
      float* source = PointerTo(tile);
      float* result = PointerTo(Ub(1));
      __VEC_SCOPE__ {
        Vector a;
        Reg::LoadAlign(a, source);
        Reg::Exp(a, a, First(64));
        Reg::StoreAlign(result, a, First(mended ? 32 : 33));
      }
    });
  }
}

TEST_F(VectorFunction, ALoopRunsOnIntoTheNextBuffer) {
  ExpectMendable("ub-out-of-bounds", [&](bool mended) {
    float* first = PointerTo(Ub(0, 1024));
    Ub(1, 1024);
    __VEC_SCOPE__ {
      Vector zeros;
      Reg::Duplicate(zeros, 0.0F);
      for (int i = 0; isa::LoopTest(i < (mended ? 16 : 17), 0, 0); ++i)
        Reg::StoreAlign(first + 64 * i, zeros, First(64));
    }
  });
}

TEST_F(VectorFunction, OneLineMayServeNeighbouringBuffers) {
  ExpectSilent([&] {
    float* held = PointerTo(Ub(1, 1024)) + 1024 - 64;
    float* streamed = PointerTo(Ub(2, 128));
    __VEC_SCOPE__ {
      Vector zeros;
      Reg::Duplicate(zeros, 0.0F);
      const auto clear = [&](float* at) { Reg::StoreAlign(at, zeros, First(64)); };
      clear(held);
      for (int i = 0; isa::LoopTest(i < 2, 0, 0); ++i) clear(streamed + 64 * i);
    }
  });
}

// The same function runs each time, so only its data can tell the faulty run from the sound one.
TEST_F(VectorFunction, AScatterIsCheckedByTheIndicesOfEachRun) {
  const std::pair<const char*, int> faults[] = {{"vf-race", 0}, {"uninit-read", 65}, {"ub-out-of-bounds", 128}};
  for (const auto& [kind, stray] : faults) {
    ExpectMendable(kind, [&, stray = stray](bool mended) {
      for (int i = 0; i < 128; ++i) word_data[i] = i * 37 % 64 + i / 64 * 64;
      if (!mended) word_data[64] = stray;
      const auto indices = Ub<int32_t>(0, 128);
      const auto table = Ub(1, 128);
      DataCopy(indices, words, 128);
      Order<HardEvent::MTE2_V>();
      __VEC_SCOPE__ {
        Vector ones;
        Reg::RegTensor<uint32_t> places;
        Reg::Duplicate(ones, 1.0F);
        for (int i = 0; isa::LoopTest(i < 2, 0, 0); ++i) {
          Reg::LoadAlign(places, PointerTo(indices.ReinterpretCast<uint32_t>()) + 64 * i);
          Reg::Scatter(PointerTo(table), ones, places, First(64));
        }
      }
      Store(table, mended || stray == 65 ? 128 : 64);
    });
  }
}

TEST_F(VectorFunction, SqueezedStoresWriteOnlyWhatTheyKeep) {
  ExpectMendable("uninit-read", [&](bool mended) {
    for (int i = 0; i < 128; ++i) x_data[i] = i % 2 == 0 && (mended || i != 100) ? 1 : -1;
    const auto kept = Ub(1, 128);
    Load(Ub(0, 128), 128);
    float* source = PointerTo(Ub(0, 128));
    ClearSpr<SpecialPurposeReg::AR>();
    __VEC_SCOPE__ {
      Vector a;
      Reg::MaskReg positive;
      Reg::UnalignReg held;
      for (int i = 0; isa::LoopTest(i < 2, 0, 0); ++i) {
        Reg::LoadAlign(a, source + 64 * i);
        Reg::Compares<float, CMPMODE::GT>(positive, a, 0.0F, First(64));
        Reg::Squeeze<float, Reg::GatherMaskMode::STORE_REG>(a, a, positive);
        Reg::StoreUnAlign(PointerTo(kept), a, held);
      }
      Reg::StoreUnAlignPost(PointerTo(kept), held);
    }
    Store(kept, 64);
  });
  EXPECT_THAT(Output(64), Each(1));
}

TEST_F(VectorFunction, JunkIsFollowedLaneByLane) {
  ExpectMendable("uninit-read", [&](bool mended) {
    Load(Ub(0), 5);
    float* source = PointerTo(Ub(0));
    float* result = PointerTo(Ub(1, 128));
    __VEC_SCOPE__ {
      Vector a, ones, low, high;
      Reg::LoadAlign(a, source);
      Reg::Duplicate(ones, 1.0F);
      Reg::Interleave(low, high, a, ones);
      Reg::StoreAlign(result, low, First(64));
    }
    Store(Ub(1, 128), mended ? 10 : 11);
  });
}

TEST_F(VectorFunction, JunkReachesASumUnlessAMaskFromDataDropsIt) {
  std::iota(y_data.begin(), y_data.end(), 0);
  ExpectMendable("uninit-read", [&](bool mended) {
    DataCopy(Ub(2), y, 64);
    Load(Ub(0), 5);
    float* source = PointerTo(Ub(0));
    float* result = PointerTo(Ub(1));
    float* indices = PointerTo(Ub(2));
    __VEC_SCOPE__ {
      Vector a, index, zeros;
      Reg::MaskReg inside;
      Reg::LoadAlign(a, source);
      Reg::LoadAlign(index, indices);
      Reg::Compares<float, CMPMODE::LT>(inside, index, mended ? 5.0F : 6.0F, First(64));
      Reg::Duplicate(zeros, 0.0F);
      Reg::Select(a, a, zeros, inside);
      Reg::Reduce<Reg::ReduceType::SUM>(a, a, First(64));
      Reg::StoreAlign(result, a, First(1));
    }
    Store(Ub(1), 1);
  });
  EXPECT_EQ(z_data[0], 30);
}

TEST_F(VectorFunction, AGatherByIndicesFromDataIsCheckedOnEveryCall) {
  for (const std::string kind : {"ub-out-of-bounds", "uninit-read", "pipe-race"}) {
    ExpectMendable(kind, [&](bool mended) {
      Load(Ub(0), 32);
      if (kind == "pipe-race") DataCopy(Ub(0)[32], y, 8);
      for (int call = 0; call < 3; ++call) {
        Duplicate(Ub<uint32_t>(1), call < 2 || mended ? 31U - call : kind == "ub-out-of-bounds" ? 64U : 32U, 64);
        float* table = PointerTo(Ub(0));
        uint32_t* indices = PointerTo(Ub<uint32_t>(1));
        float* result = PointerTo(Ub(2));
        __VEC_SCOPE__ {
          Vector picked;
          Reg::RegTensor<uint32_t> index;
          Reg::LoadAlign(index, indices);
          Reg::Gather(picked, table, index, First(64));
          Reg::StoreAlign(result, picked, First(64));
        }
      }
      if (kind == "uninit-read") Store(Ub(2), 64);
    });
  }
}

TEST_F(VectorFunction, AStoreUnderAMaskFromDataInitialisesOnlyItsLanes) {
  std::iota(x_data.begin(), x_data.end(), 0);
  ExpectMendable("uninit-read", [&](bool mended) {
    Load(Ub(0), 64);
    float* source = PointerTo(Ub(0));
    float* result = PointerTo(Ub(1, 16));
    __VEC_SCOPE__ {
      Vector a;
      Reg::MaskReg small;
      Reg::LoadAlign(a, source);
      Reg::Compares<float, CMPMODE::LT>(small, a, 10.0F, First(64));
      Reg::StoreAlign(result, a, small);
    }
    Store(Ub(1, 16), mended ? 10 : 11);
  });
}

TEST_F(VectorFunction, AZeroDivisorCountsOnlyIfItsQuotientIsUsed) {
  ExpectMendable("zero-divisor", [&](bool mended) {
    int32_t* result = PointerTo(Ub<int32_t>(0));
    __VEC_SCOPE__ {
      Reg::RegTensor<int32_t> index, quotient;
      Reg::MaskReg nonzero;
      Reg::Arange(index, 0);
      Reg::Div(quotient, index, index, First(64));
      Reg::Compares<int32_t, CMPMODE::NE>(nonzero, index, 0, First(64));
      if (mended) Reg::Select(quotient, quotient, index, nonzero);
      Reg::StoreAlign(result, quotient, First(64));
    }
  });
}

TEST_F(VectorFunction, OnlyThePreciseModesAreExactAndKeepSubnormals_Ptoas1312) {
  static constexpr Reg::DivSpecificMode kExact{Reg::MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
  options.inexact_seed = 1;
  std::ranges::copy(std::array{10.0F, 1.0F, -88.0F}, x_data.begin());
  y_data[1] = std::bit_cast<float>(0x8036A794U);
  ExpectSilent([&] {
    DataCopy(Ub(1), y, 64);
    Load(Ub(0), 64);
    float* dividends = PointerTo(Ub(0));
    float* divisors = PointerTo(Ub(1));
    float* results = PointerTo(Ub(2, 192));
    __VEC_SCOPE__ {
      Vector a, b, c;
      Reg::LoadAlign(a, dividends);
      Reg::LoadAlign(b, divisors);
      Reg::Div<float, &kExact>(c, a, b, First(64));
      Reg::StoreAlign(results, c, First(64));
      Reg::Div(c, a, b, First(64));
      Reg::StoreAlign(results + 64, c, First(64));
      Reg::Exp(c, a, First(64));
      Reg::StoreAlign(results + 128, c, First(64));
    }
    Store(Ub(2, 192), 192);
  });
  const auto bits = [&](int i) { return std::bit_cast<uint32_t>(z_data[i]); };
  EXPECT_EQ(bits(0), 0x40555555U);
  EXPECT_EQ(bits(1), 0xFF15E301U);
  EXPECT_NEAR(bits(64), 0x40555555U, 1);
  EXPECT_EQ(z_data[65], -std::numeric_limits<float>::infinity());
  EXPECT_EQ(z_data[130], 0);
}

}  // namespace
}  // namespace aicsim::testing
