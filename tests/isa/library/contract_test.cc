// What the chips refuse, the scratch that calls need and spoil, overlap, and the constraints of the API's pages.
#include "isa/api/library/order.h"
#include "tests/isa/library/fixture.h"

namespace aicsim::isa {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

class Rules : public Library {
 protected:
  // The findings since the last time, as "error: kind" or "warning: kind".
  std::string Found() {
    std::string text;
    for (const Fault& fault : std::exchange(host_.faults, {})) {
      text += std::string(fault.severity == Severity::kError ? "error: " : "warning: ") + Info(fault.kind).name;
    }
    return text;
  }
  static std::string On910B(const char* finding) { return On950() ? "" : finding; }

  static std::string Refusal(const std::function<void()>& call) {
    try {
      call();
    } catch (const testing::TestCore::Stopped& stopped) {
      return stopped.what();
    }
    return "";
  }

  LocalTensor<uint8_t> Zeros(size_t bytes) { return Holding<uint8_t>(Numbers(bytes)); }
  static int64_t JunkIn(const LocalTensor<uint8_t>& tensor) { return std::ranges::count(Values(tensor), 255); }
};

INSTANTIATE_TEST_SUITE_P(BothChips, Rules, ::testing::Values(Arch::k950, Arch::k910B));

TEST_P(Rules, RefusesWhatTheChipLacks) {
  const Floats x = Random(64), y = Empty(64);
  const uint32_t shape[] = {4, 16};
  EXPECT_THAT(Refusal([&] { ReduceSum<half, Pattern::Reduce::AR>(Empty<half>(4), Empty<half>(64), shape, true); }),
              HasSubstr(std::string("ReduceSum does not take float16 on the ") + Name(GetParam())));
  EXPECT_THAT(Refusal([&] { Erf(Empty<bfloat16_t>(64), Empty<bfloat16_t>(64)); }), HasSubstr("float16, float32"));
  EXPECT_THAT(Refusal([&] { Axpy(Empty<half>(64), x, 1, Zeros(1024), 64); }), HasSubstr("Axpy's dst"));
  EXPECT_THAT(Refusal([&] { AscendDequant(Empty<half>(64), Empty<int32_t>(64), x); }), HasSubstr("uint64"));
  EXPECT_THAT(Refusal([&] { Mean<float, half>(y, x, MeanParams{1, 64, 64}); }), HasSubstr("accType"));

  static constexpr SinConfig kReduced{SinAlgo::RADIAN_REDUCTION};
  const std::function<void()> only_950[] = {
      [&] { Hypot(y, x, x); },
      [&] { IsNan(Empty<bool>(64), x, 64); },
      [&] { Sin<float, false, kReduced>(y, x); },
      [&] { Sort<float>(y, x, 64); },
      [&] { Sign(Empty<int64_t>(4), Holding<int64_t>({1, 2, 3, 4})); },
  };
  for (const auto& call : only_950) EXPECT_EQ(Refusal(call).find("Ascend 910B") == std::string::npos, On950());
}

TEST_P(Rules, ACallNeedsItsScratchAndLeavesItAsJunk) {
  const Floats x = Random(128), y = Empty(128);
  Erf(y, x, Zeros(736));
  EXPECT_EQ(Found(), On910B("error: scratch-misuse"));
  const auto room = Zeros(4096);
  Erf(y, x, room);
  EXPECT_EQ(JunkIn(room), On950() ? 0 : 3 * 512);
  const auto untouched = Zeros(256);
  Trunc(y, x, untouched);
  EXPECT_EQ(JunkIn(untouched), 0);
  EXPECT_EQ(Found(), "");

  const Floats wide = Empty(1024);
  Erf(wide, x, wide.ReinterpretCast<uint8_t>());
  EXPECT_EQ(Found(), On910B("error: scratch-misuse"));
}

TEST_P(Rules, ACallWithNoBufferTakesFreeUb) {
  const Floats x = Random(256), y = Empty(256);
  const uint32_t shape[] = {2, 128};
  *host_.Ub<float>(kTensorBytes) = 1;
  ReduceSum<float, Pattern::Reduce::AR>(y, x, shape, true);
  EXPECT_THAT(*host_.Ub<float>(kTensorBytes), ::testing::IsNan());

  TBuf<TPosition::VECCALC> rest;
  pipe_.InitBuffer(rest, host_.core.ub_bytes - kTensorBytes - 480);
  ReduceSum<float, Pattern::Reduce::AR>(y, x, shape, true);
  EXPECT_EQ(Found(), "error: ub-overflow");
}

TEST_P(Rules, TheRowsOfASumOverrunItsSizeOnThe950) {
  Sum(Empty(4), Random(4 * 128), Zeros(32), SumParams{4, 128, 128});
  EXPECT_EQ(Found(), On950() ? "error: scratch-misuse" : "");
}

TEST_P(Rules, ATilingMadeForMoreScratchOverrunsIt) {
  const TensorShape shape({4, 64});
  const uint32_t least = GetSoftMaxMinTmpSize(shape, 4, false);
  SoftMaxTiling tiling;
  for (const uint32_t planned : {least, GetSoftMaxMaxTmpSize(shape, 4, false)}) {
    SoftMaxTilingFunc(shape, 4, planned, tiling);
    SoftMax(Empty(256), Random(256), Zeros(least), tiling, {4, 64, 4, 64});
    EXPECT_EQ(Found(), On910B(planned == least ? "" : "error: scratch-misuse"));
  }
}

TEST_P(Rules, ASourceThatIsGivenUpIsJunk) {
  const Floats x = Random(256), y = Empty(256);
  Erf<float, true>(y, x);  // It ignores the offer.
  EXPECT_FALSE(std::isnan(Data(x)[0]));
  Sin<float, true>(y, x);
  EXPECT_EQ(std::isnan(Data(x)[255]), !On950());

  const Floats ones = Holding(Numbers(256, 1));
  const uint32_t shape[] = {2, 128};
  ReduceSum<float, Pattern::Reduce::AR, true>(ones, ones, shape, true);
  EXPECT_EQ(Found(), "warning: operand-overlap");
  EXPECT_EQ(Data(ones)[1], 128);
  EXPECT_THAT(Values(ones[2]), Each(::testing::IsNan()));
}

TEST_P(Rules, OverlapIsAnErrorWhereItBreaksTheCall) {
  const Floats x = Random(256, 0.1, 0.9), y = Random(256);
  const auto halves = Random<half>(256);
  Tanh(x, x);
  Frac(halves, halves);
  ReGlu(y, x, y);
  EXPECT_EQ(Found(), "");
  const std::function<void()> broken_on_910b[] = {[&] { Silu(x, x); }, [&] { Frac(x, x); }, [&] { ReGlu(x, x, y); },
                                                  [&] { Cos<float, true>(x, x); }};
  for (const auto& call : broken_on_910b) {
    call();
    EXPECT_EQ(Found(), On910B("error: operand-overlap"));
  }
  Tanh(x[64], x, 128);
  EXPECT_EQ(Found(), "error: operand-overlap");
  Tanh(x, x[64], 128);
  EXPECT_EQ(Found(), "warning: operand-overlap");
  RmsNorm(y, x, y, 0.5F, RmsNormTiling{1, 4, 64, 64});
  EXPECT_EQ(Found(), "error: operand-overlap");
}

TEST_P(Rules, RowsAndOperandsStartOnBlocks) {
  const Floats x = Random(256), y = Empty(256);
  const char* const unaligned_rows = On950() ? "warning: constraint" : "error: ub-misaligned";
  const uint32_t row[] = {1, 5}, rows[] = {8, 5};
  Broadcast<float, 2, 0>(y, x, rows, row);
  EXPECT_EQ(Found(), unaligned_rows);
  SoftMax(y, x, SoftMaxTiling(), {4, 12, 4, 12});
  EXPECT_EQ(Found(), unaligned_rows);
  Sigmoid(y, x[1], 64);
  EXPECT_EQ(Found(), "error: ub-misaligned");
}

TEST_P(Rules, WarnsOfWhatAPageForbids) {
  const Floats x = Random(1024), y = Empty(1024), few = Empty(64);
  const uint32_t shape[] = {4, 8};
  const std::function<void()> calls[] = {
      [&] { Sin(y, Holding({1, -70000})); },
      [&] { Arange(y, 0, -1, 8); },
      [&] { ReduceAny<float, Pattern::Reduce::AR>(y, x, shape, true); },
      [&] { SoftMax<float, false, true>(y, x, SoftMaxTiling(), {4, 64, 4, 64}); },
      [&] { Sum(y, x, SumParams{2, 64, 8}); },
      [&] { TopK(y, Empty<int32_t>(8), x, {}, {}, 8, {}, {1, 40, 40}); },
      [&] { AscendQuant(Empty<int8_t>(48), x, few, 0, 24, 48); },
      [&] { UnPad(y, x, {0, 8}, {2, 16}); },
      [&] { WelfordUpdate(y, few, y, few, x, {2, 64, 64, 1}); },
  };
  for (const auto& call : calls) {
    call();
    EXPECT_EQ(Found(), "warning: constraint") << &call - calls;
  }
}

TEST(CanonicalOrder, IsTheSameWhicheverOperandCameFirst) {
  const auto record = [](Op op, uint32_t address, ValueId a = kNoValue, ValueId b = kNoValue) {
    return Instr{{}, op, DType::kF32, DType::kF32, 0, address, {a, b}};
  };
  // Both store exp(x) - |y|.
  std::vector first = {record(Op::kLoad, 0),
                       record(Op::kExp, 0, ResultOf(0)),
                       record(Op::kLoad, 256),
                       record(Op::kAbs, 0, ResultOf(2)),
                       record(Op::kSub, 0, ResultOf(1), ResultOf(3)),
                       record(Op::kStore, 512, ResultOf(4))};
  std::vector second = {record(Op::kLoad, 256),
                        record(Op::kAbs, 0, ResultOf(0)),
                        record(Op::kLoad, 0),
                        record(Op::kExp, 0, ResultOf(2)),
                        record(Op::kSub, 0, ResultOf(3), ResultOf(1)),
                        record(Op::kStore, 512, ResultOf(4))};
  library::PutInCanonicalOrder(second);
  ASSERT_EQ(second.size(), first.size());
  EXPECT_EQ(std::memcmp(first.data(), second.data(), first.size() * sizeof(Instr)), 0);
}

}  // namespace
}  // namespace aicsim::isa
