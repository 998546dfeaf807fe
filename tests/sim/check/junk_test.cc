// Junk in GM, and junk that data routes.
#include <random>

#include "sim/check/gm_junk.h"
#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using isa::Severity;
using sim::check::Span;
using ::testing::HasSubstr;

void Drain(AICSIM_SITE) { SetFlag<HardEvent::V_MTE3>(EVENT_ID7, site), WaitFlag<HardEvent::V_MTE3>(EVENT_ID7, site); }

class Junk : public KernelTest {
 protected:
  void Copy(const GlobalTensor<float>& to, const GlobalTensor<float>& from, uint32_t count) {
    DataCopy(Ub(0, count), from, count);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(to, Ub(0, count), count);
    Order<HardEvent::MTE3_MTE2>();
  }
  template <class T>
  void Store(const LocalTensor<T>& tensor, uint32_t count) {
    Drain();
    DataCopyPad(y.ReinterpretCast<T>(), tensor, {1, count * static_cast<uint32_t>(sizeof(T)), 0, 0, 0});
  }
  // Gives uninit-read unless `mended`, and nothing else but advice.
  void ExpectJunk(const std::function<void(bool mended)>& body) {
    ExpectOne("uninit-read", Severity::kError, [&] { body(false); });
    Kinds kinds = Run([&] { body(true); });
    kinds.erase("needless-sync");
    EXPECT_EQ(kinds, Kinds{}) << Text();
  }
};

TEST(GmJunk, AgreesWithAByteForEachByte) {
  constexpr int64_t kBytes = 200'000;
  std::mt19937 random(1);
  sim::check::GmJunk junk;
  std::vector<bool> expected(kBytes);
  const auto any_span = [&] {
    const int64_t begin = random() % kBytes;
    return Span{begin, std::min<int64_t>(kBytes, begin + 1 + random() % (1 << random() % 18))};
  };
  for (int step = 0; step < 300; ++step) {
    const Span marked = any_span();
    const bool is_junk = random() % 2 == 0;
    junk.Mark(marked, is_junk);
    std::fill(expected.begin() + marked.begin, expected.begin() + marked.end, is_junk);
    const Span window = any_span();
    std::vector<bool> found(window.size());
    junk.ForEachRun(window, [&](Span run) { std::fill_n(found.begin() + run.begin - window.begin, run.size(), true); });
    ASSERT_TRUE(std::equal(found.begin(), found.end(), expected.begin() + window.begin)) << step;
    ASSERT_TRUE(junk.MayHold(window) || std::count(found.begin(), found.end(), true) == 0) << step;
  }
}

TEST_F(Junk, FreshGmMayBeLoadedButNotStored) {
  z_is_fresh = true;
  ExpectJunk([&](bool mended) {
    Copy(z, x, mended ? 64 : 32);
    Copy(y, z, 64);
  });
  ExpectJunk([&](bool mended) { x.SetValue(0, (mended ? y : z).GetValue(0)); });
}

TEST_F(Junk, TheLastOfManyTilesIsFresh) {
  z_is_fresh = true;
  ExpectJunk([&](bool mended) {
    for (int tile = 0; tile < (mended ? 200 : 199); ++tile) Copy(z[64 * tile], x, 64);
    for (int tile = 0; tile < 200; ++tile) Copy(y[64 * tile], z[64 * tile], 64);
  });
}

TEST_F(Junk, AnAtomicAddsToFreshGm) {
  z_is_fresh = true;
  ExpectJunk([&](bool mended) {
    if (mended) Copy(z, x, 8);
    SetAtomicAdd<float>();
    Copy(z, x, 8);
    SetAtomicNone();
  });
}

TEST_F(Junk, AnotherCoresStoreCountsAfterABarrier) {
  z_is_fresh = true;
  blocks = 4;
  for (const int threads : {1, 2}) {
    options.threads = threads;
    ExpectJunk([&](bool mended) {
      if (mended || GetBlockIdx() != 2) Copy(z[64 * GetBlockIdx()], x, 64);
      SyncAll();
      Copy(y[256 * GetBlockIdx()], z, 256);
    });
  }
}

TEST_F(Junk, PaddingIsAWarningAndStaysJunkForTheNextLaunch) {
  const auto store_sum = [&](bool computes_on_padding) {
    Duplicate(Ub(1), 1.0F, 1);
    if (computes_on_padding) Abs(Ub(1), Ub(1), 8);
    Drain();
    DataCopy(z, Ub(1), 8);
  };
  ExpectOne("uninit-read", Severity::kWarning, [&] { store_sum(false); });
  ExpectOne("uninit-read", Severity::kError, [&] { store_sum(true); });
  earlier = [&] { store_sum(false); };
  Run([&] { x.SetValue(0, z.GetValue(0)); });
  EXPECT_EQ(findings.front().severity, Severity::kWarning) << Text();
  Run([&] { x.SetValue(0, z.GetValue(1)); });
  EXPECT_EQ(findings.front().severity, Severity::kError) << Text();
}

TEST_F(Junk, AScalarUpdatesWhatNothingWrote) {
  ExpectJunk([&](bool mended) {
    if (mended) Duplicate(Ub(0), 0.0F, 64);
    for (int i = 0; i < 128; ++i) Ub(0).SetValue(i % 64, Ub(0).GetValue(i % 64) + 1);
  });
}

TEST_F(Junk, ARegisterWasNeverWritten) {
  ExpectJunk([&](bool mended) {
    Duplicate(Ub(0), 1.0F, 64);
    __VEC_SCOPE__ {
      Reg::RegTensor<float> sum, term;
      Reg::MaskReg all = Reg::CreateMask<float>();
      if (mended) Reg::Duplicate(sum, 0.0F);
      Reg::LoadAlign(term, PointerTo(Ub(0)));
      Reg::Add(sum, sum, term, all);
      Reg::StoreAlign(PointerTo(Ub(0)), sum, all);
    }
    Store(Ub(0), 64);
  });
}

TEST_F(Junk, AMaskWasNeverWritten) {
  ExpectJunk([&](bool mended) {
    __VEC_SCOPE__ {
      Reg::RegTensor<float> ones;
      Reg::MaskReg all = Reg::CreateMask<float>(), none, inverse;
      if (mended) Reg::Not(none, all, all);
      Reg::Not(inverse, none, all);
      Reg::Duplicate(ones, 1.0F, inverse);
      Reg::StoreAlign(PointerTo(Ub(0)), ones, all);
    }
    Store(Ub(0), 64);
  });
}

TEST_F(Junk, AMaskFromDataPicksJunkInOneTileOfMany) {
  for (const bool in_registers : {false, true}) {
    x_data[64 * 30 + 5] = -1;
    ExpectJunk([&](bool mended) {
      for (int tile = 0; tile < (mended ? 30 : 60); ++tile) {
        DataCopy(Ub(0), x[64 * tile], 64);
        Order<HardEvent::MTE2_V>();
        if (in_registers) {
          __VEC_SCOPE__ {
            Reg::RegTensor<float> a, b;
            Reg::MaskReg all = Reg::CreateMask<float>(), positive;
            Reg::LoadAlign(a, PointerTo(Ub(0)));
            Reg::LoadAlign(b, PointerTo(Ub(1)));
            Reg::Compares<float, CMPMODE::GT>(positive, a, 0.0F, all);
            Reg::Select(a, a, b, positive);
            Reg::StoreAlign(PointerTo(Ub(2)), a, all);
          }
        } else {
          CompareScalar(Ub<uint8_t>(3), Ub(0), 0.0F, CMPMODE::GT, 64);
          Select(Ub(2), Ub<uint8_t>(3), Ub(0), Ub(1), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
        }
        Drain();
        DataCopy(z[64 * tile], Ub(2), 64);
        Order<HardEvent::MTE3_MTE2>();
      }
    });
  }
}

// Random calls on registers of which one has a tail of junk, under masks from data.
void MixLanes(std::mt19937 random, Reg::RegTensor<float> (&values)[3], Reg::MaskReg (&masks)[4]) {
  for (int step = 0; step < 8; ++step) {
    Reg::RegTensor<float>&to = values[random() % 3], &a = values[random() % 3], &b = values[random() % 3];
    Reg::MaskReg &result = masks[2 + random() % 2], &p = masks[random() % 4], &q = masks[random() % 4];
    const Reg::MaskReg on = masks[random() % 4];
    const std::function<void()> calls[] = {
        [&] { Reg::Compare<float, CMPMODE::GT>(result, a, b, on); },
        [&] { Reg::Not(result, p, on); },
        [&] { Reg::And(result, p, q, on); },
        [&] { Reg::Or(result, p, q, on); },
        [&] { Reg::Xor(result, p, q, on); },
        [&] { Reg::Select(result, p, q, on); },
        [&] { Reg::Select(to, a, b, on); },
        [&] { Reg::Add(to, a, b, on); },
        [&] { Reg::Max<float, Reg::MaskMergeMode::MERGING>(to, a, b, on); },
        [&] { Reg::Squeeze(to, a, on); },
    };
    calls[random() % std::size(calls)]();
  }
}

// A store under a mask from data has each run followed by itself, which is the reference here.
TEST_F(Junk, WhatIsRememberedForAllDataIsWhatEachRunGives) {
  constexpr int kTiles = 12;
  for (int i = 0; i < 64 * kTiles; ++i) x_data[i] = i / 64 % 4 == 0 || (i / 64 % 4 > 1 && i * i % 7 < 3) ? 1 : -1;
  std::set<int64_t> outcomes;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const auto junk_stores = [&](bool each_run) {
      Run([&] {
        Duplicate(Ub(1), 0.5F, 56);
        for (int tile = 0; tile < kTiles; ++tile) {
          DataCopy(Ub(0), x[64 * tile], 64);
          PipeBarrier<PIPE_ALL>();
          __VEC_SCOPE__ {
            Reg::RegTensor<float> values[3];
            uint32_t valid = 56;
            Reg::MaskReg masks[4] = {Reg::CreateMask<float>(), Reg::UpdateMask<float>(valid)};
            for (int i = 0; i < 3; ++i) Reg::LoadAlign(values[i], PointerTo(Ub(i % 2)));
            for (int i = 0; i < 2; ++i) Reg::Compares<float, CMPMODE::GT>(masks[2 + i], values[0], 0.0F, masks[i]);
            if (each_run) Reg::StoreAlign(PointerTo(Ub(3)), values[0], masks[2]);
            MixLanes(std::mt19937(seed), values, masks);
            Reg::StoreAlign(PointerTo(Ub(2)), values[0], masks[seed % 2]);
          }
          Drain();
          DataCopy(z[64 * tile], Ub(2), seed % 2 == 0 ? 64 : 56);
          PipeBarrier<PIPE_ALL>();
        }
      });
      const auto found = std::ranges::find(findings, "uninit-read", &sim::Finding::kind);
      return found == findings.end() ? 0 : found->count;
    };
    const int64_t expected = junk_stores(true);
    ASSERT_EQ(junk_stores(false), expected) << seed;
    outcomes.insert(expected);
  }
  EXPECT_GT(outcomes.size(), 2);  // In no tile, in all, and in some.
}

TEST_F(Junk, AGatherTakesJunkInOneTileOfMany) {
  std::fill(word_data.begin(), word_data.end(), 4 * 7);
  for (int tile = 0; tile < 40; ++tile) word_data[64 * tile + 1] = 0, word_data[64 * tile + 2] = 4 * 63;
  word_data[64 * 30 + 9] = 4 * 40;
  ExpectJunk([&](bool mended) {
    Duplicate(Ub(1), 1.0F, 32);
    Duplicate(Ub(1)[56], 1.0F, 8);
    for (int tile = 0; tile < (mended ? 30 : 40); ++tile) {
      DataCopy(Ub<int32_t>(0), words[64 * tile], 64);
      Order<HardEvent::MTE2_V>();
      Gather(Ub(2), Ub(1), Ub<uint32_t>(0), 0, 64);
      Drain();
      DataCopy(z[64 * tile], Ub(2), 64);
      Order<HardEvent::MTE3_MTE2>();
    }
  });
}

TEST_F(Junk, AScatterLeavesHoles) {
  ExpectJunk([&](bool mended) {
    Duplicate(Ub(1), 1.0F, 8);
    for (int i = 0; i < 8; ++i) Ub<uint32_t>(0).SetValue(i, 4 * (mended || i != 3 ? i : 8));
    Scatter(Ub(2), Ub(1), Ub<uint32_t>(0), 0, 8);
    Store(Ub(2), 8);
  });
}

TEST_F(Junk, ATransposeTurnsJunkRowsIntoColumns) {
  ExpectJunk([&](bool mended) {
    Duplicate(Ub<half>(0, 256), half(1), 5 * 16);
    Transpose(Ub<half>(1, 256), Ub<half>(0, 256));
    Store(Ub<half>(1, 256)[32], mended ? 5 : 6);
  });
}

TEST_F(Junk, GatherMaskKeepsOnlyItsPattern) {
  ExpectJunk([&](bool mended) {
    for (int i = 0; i < 64; i += 2) Ub(0).SetValue(i, 1);
    uint64_t kept = 0;
    GatherMask(Ub(1), Ub(0), static_cast<uint8_t>(mended ? 1 : 2), false, 0, {1, 1, 8, 0}, kept);
    Store(Ub(1), 32);
  });
}

TEST_F(Junk, OneJunkScoreSpoilsASort) {
  ExpectJunk([&](bool mended) {
    Duplicate(Ub(0), 1.0F, mended ? 32 : 24);
    Duplicate(Ub<int32_t>(1), 0, 32);
    Sort32(Ub(2), Ub(0), Ub<uint32_t>(1), 1);
    Store(Ub(2), 2);
  });
}

TEST_F(Junk, ASoftwareBarrierNeedsZeros) {
  blocks = 4;
  const auto meet = [&] { SyncAll(z.ReinterpretCast<int32_t>(), Ub<int32_t>(1)); };
  ExpectOne("constraint", Severity::kError, meet);
  std::fill(z_data.begin(), z_data.end(), 0);
  ExpectSilent(meet);
  z_is_fresh = true;
  ExpectOne("uninit-read", Severity::kError, meet);
  EXPECT_THAT(Text(), HasSubstr("SyncAll relies on"));
}

}  // namespace
}  // namespace aicsim::testing
