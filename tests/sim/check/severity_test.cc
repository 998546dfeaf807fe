// Programs that the chip gets right are no errors, and one fault is one finding.
#include "tests/sim/check/kernel_fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC;
using isa::Severity;
using ::testing::Each;
using ::testing::Field;

class Verdict : public KernelTest {
 protected:
  void Store(float value, int64_t at = 0) {
    Duplicate(Ub(0), value, 8);
    Order<HardEvent::V_MTE3>();
    DataCopy(z[at], Ub(0), 8);
  }
  void Add(float value) {
    SetAtomicAdd<float>();
    Store(value);
    SetAtomicNone();
  }
};

TEST_F(Verdict, BlocksThatStoreEqualBytesAreWarnedOf) {
  for (const int count : {4, 100}) {
    blocks = count;
    ExpectOne("core-race", Severity::kWarning, [&] { Store(5); });
    Run([&] { Store(GetBlockIdx() == blocks - 1 ? 4 : 5); });
    EXPECT_EQ(findings.at(0).severity, Severity::kError) << Text();

    Run([&] { words.SetValue(3, 1); });
    EXPECT_THAT(findings, Each(Field(&sim::Finding::severity, Severity::kWarning))) << Text();
    Run([&] { words.SetValue(GetBlockIdx() % 2, 1); });
    EXPECT_EQ(findings.at(0).severity, Severity::kError) << Text();
  }
  blocks = 4;
  ExpectOne("core-race", Severity::kWarning, [&] { Store(5, 6 * GetBlockIdx()); });
}

TEST_F(Verdict, OnlySumsThatCanRoundDependOnTheirOrder) {
  const auto from_zero = [&](int count, std::vector<float> terms) {
    blocks = count;
    std::fill(z_data.begin(), z_data.end(), 0);
    return Run([&] { Add(terms[GetBlockIdx()]); });
  };
  EXPECT_EQ(from_zero(3, {1e8, -1e8, 1}), Kinds{"atomic-order"});
  EXPECT_EQ(from_zero(3, {0.1, 0.2, 0.3}), Kinds{"atomic-order"});
  EXPECT_EQ(from_zero(3, {0.5, 100, -3}), Kinds{});
  EXPECT_EQ(from_zero(2, {0.1, 0.7}), Kinds{});
  EXPECT_EQ(Run([&] { Add(0.1F); }), Kinds{"atomic-order"});  // On top of the last sum.

  blocks = 3;
  const Kinds in_turn = Run([&] {
    WaitPreBlock(words, Ub<int32_t>(1));
    Add(0.1F);
    NotifyNextBlock(words, Ub<int32_t>(1));
  });
  EXPECT_EQ(in_turn, Kinds{});
}

TEST_F(Verdict, AFreeOfAQueuedTensorIsAnErrorUnlessDeQueFollows) {
  for (const bool taken : {false, true}) {
    ExpectOne("queue-misuse", taken ? Severity::kWarning : Severity::kError, [&] {
      TPipe pipe;
      TQue<TPosition::VECIN, 1> queue;
      pipe.InitBuffer(queue, 2, 256);
      for (int tile = 0; tile < 4; ++tile) {
        LocalTensor<float> in = queue.AllocTensor<float>();
        DataCopy(in, x, 64);
        queue.EnQue(in);
        queue.FreeTensor(in);
        if (!taken) continue;
        in = queue.DeQue<float>();
        Abs(Ub(1), in, 64);
        queue.FreeTensor(in);
      }
    });
  }
}

TEST_F(Verdict, AUseAfterFreeIsOneFinding) {
  ExpectOne("queue-misuse", Severity::kError, [&] {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    for (int tile = 0; tile < 4; ++tile) {
      LocalTensor<float> in = queue.AllocTensor<float>();
      DataCopy(in, x, 64);
      queue.EnQue(in);
      in = queue.DeQue<float>();
      queue.FreeTensor(in);
      Abs(in, in, 64);
      Exp(Ub(1), in, 64);
    }
  });
}

TEST_F(Verdict, AFlagThatGuardsASkippedCopyIsNotNeedless) {
  EXPECT_EQ(Run([&] { Store(1, kElements); }), Kinds{"gm-out-of-bounds"});
}

TEST_F(Verdict, AFlagThatAnyLaunchNeedsIsNotNeedless) {
  const auto kernel = [&](bool stores) {
    Duplicate(Ub(0), 1.0F, 8);
    Order<HardEvent::V_MTE3>();
    if (stores) DataCopy(z, Ub(0), 8);
  };
  EXPECT_EQ(Run([&] { kernel(false); }), Kinds{"needless-sync"});
  for (const bool first : {false, true}) {
    earlier = [&] { kernel(first); };
    ExpectSilent([&] { kernel(!first); });
  }
}

TEST_F(Verdict, ACommentAllowsOneKindOnOneLine) {
  const auto here = [](unsigned line = __builtin_LINE()) {
    return isa::Site::Here("tests/sim/check/severity_test.cc", line);
  };
  ExpectOne("copy-truncated", Severity::kAllowed, [&] {
    DataCopy(Ub(0), x, 12, here());  // aicsim: allow(copy-truncated)
  });
  ExpectOne("copy-truncated", Severity::kWarning, [&] {
    DataCopy(Ub(0), x, 12, here());  // aicsim: allow(pipe-race)
  });
  ExpectOne("pipe-race", Severity::kAllowed, [&] {
    DataCopy(Ub(0), x, 64, here());  // It is harmless. aicsim: allow(core-race, pipe-race)
    Abs(Ub(1), Ub(0), 64);
  });
  ExpectOne("deadlock", Severity::kError, [&] {
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0, here());  // aicsim: allow(deadlock)
  });
}

// A wait holds only its own pipe, so what the kernel issues later for other pipes runs first.
class EarlyWait : public KernelTest {};

TEST_F(EarlyWait, VectorWorkSeesTheCopyThatIsIssuedAfterIt) {
  const std::function<void()> forms[] = {[] { Adds(Ub(1), Ub(0), 1.0F, 64); },
                                         [] { Ceil(Ub(1), Ub(0), 64), Adds(Ub(1), Ub(1), 1.0F, 64); },
                                         [] {
                                           __VEC_SCOPE__ {
                                             Reg::RegTensor<float> value;
                                             Reg::MaskReg all = Reg::CreateMask<float>();
                                             Reg::LoadAlign(value, PointerTo(Ub(0)));
                                             Reg::Adds(value, value, 1.0F, all);
                                             Reg::StoreAlign(PointerTo(Ub(1)), value, all);
                                           }
                                         }};
  for (const std::function<void()>& add_one : forms) {
    std::fill(z_data.begin(), z_data.end(), 0);
    ExpectSilent([&] {
      TPipe pipe;
      TBuf<> buffer;
      pipe.InitBuffer(buffer, 8192);
      WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
      DataCopy(z, Ub(1), 64);
      WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
      add_one();
      SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
      DataCopy(Ub(0), x, 64);
      SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    });
    EXPECT_THAT(Output(64), Each(7));
  }
}

TEST_F(EarlyWait, ACopyDoesNotOverwriteWhatLaterWorkReads) {
  options.chip = "ascend910b";
  blocks = 3;
  ExpectSilent([&] {
    DataCopy(Ub(0), x, 64);
    Order<HardEvent::MTE2_V>();
    WaitFlag<HardEvent::V_MTE2>(EVENT_ID1);
    DataCopy(Ub(0), y, 64);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    Muls(Ub(1), Ub(0), 10.0F, 64);
    SetFlag<HardEvent::V_MTE2>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    Add(Ub(1), Ub(1), Ub(0), 64);
    Order<HardEvent::V_MTE3>();
    DataCopy(z[64 * GetBlockIdx()], Ub(1), 64);
  });
  EXPECT_THAT(Output(3 * 64), Each(63));
}

TEST_F(EarlyWait, AnAtomicCopyKeepsItsModeAndAddsOnce) {
  std::fill(z_data.begin(), z_data.end(), 1);
  ExpectSilent([&] {
    WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    SetAtomicAdd<float>();
    DataCopy(z, Ub(0), 64);
    SetAtomicNone();
    DataCopy(Ub(0), x, 64);
    SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
  });
  EXPECT_THAT(Output(64), Each(7));
}

TEST_F(EarlyWait, AScalarThatNeedsTheHeldWorkHangs) {
  const Kinds kinds = Run([&] {
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Duplicate(Ub(0), 1.0F, 64);
    Ub(0).GetValue(0);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  });
  EXPECT_EQ(kinds, Kinds{"deadlock"});
}

}  // namespace
}  // namespace aicsim::testing
