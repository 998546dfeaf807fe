// What the pages of the register API forbid.
#include "tests/isa/reg/fixture.h"

namespace aicsim::testing {
namespace {

using namespace AscendC::Reg;
using AscendC::RoundMode;
using isa::FaultKind;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class RegisterRules : public RegisterTest {
 protected:
  template <class T>
  RegTensor<T> Counting(int first = 0) {
    return Make<T>([&](int i) { return first + i; });
  }
};

template <RoundMode rounding, RegLayout layout = RegLayout::ZERO, SatMode saturation = SatMode::SAT>
constexpr CastTrait kRuleTrait = {layout, saturation, MaskMergeMode::ZEROING, rounding};

TEST_F(RegisterRules, RefusalsSayWhatWouldWork) {
  auto x = Counting<float>();
  auto y = Counting<bfloat16_t>();
  const MaskReg all = CreateMask<uint8_t>();
  const auto refuses = [](const char* text) { return ThrowsMessage<Stopped>(HasSubstr(text)); };
  EXPECT_THAT([&] { Muls(y, y, 2, all); },
              refuses("Reg::Muls does not take bfloat16 on the Ascend 950, where it takes int16"));
  Mul(y, y, y, all);
  EXPECT_THAT([&] { And(x, x, x, all); }, refuses("Reg::And does not take float32"));
  EXPECT_THAT(([&] { Cast<bfloat16_t, float, kRuleTrait<RoundMode::CAST_NONE>>(y, x, all); }),
              refuses("where it takes CAST_RINT"));
  EXPECT_THAT([&] { Truncate(x, x, all); }, refuses("this RoundMode"));
  EXPECT_THAT(([] { LocalMemBar<MemType::VEC_LOAD, MemType::VEC_LOAD>(); }), refuses("this pair of MemTypes"));
}

TEST_F(RegisterRules, OperandsAndTraits) {
  auto x = Counting<int32_t>();
  auto y = Counting<int16_t>();
  const MaskReg all = CreateMask<uint8_t>();
  Interleave(x, x, x, x);
  Cast<int16_t, int32_t, kRuleTrait<RoundMode::UNKNOWN, RegLayout::UNKNOWN, SatMode::UNKNOWN>>(y, x, all);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kOperandOverlap, FaultKind::kConstraint, FaultKind::kConstraint));
  ShiftLeft(x, x, Counting<int32_t>(128), all);
  EXPECT_THAT(TakeFaults(), IsEmpty());
  ShiftLefts(x, x, -1, all);
  ShiftLeft(x, x, Counting<int32_t>(-1), all);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kParamRange, FaultKind::kParamRange));
  Scatter(Ub<int32_t>(), Counting<int32_t>(), Make<uint32_t>([](int i) { return 63 - i; }), all);
  EXPECT_THAT(TakeFaults(), IsEmpty());
  Scatter(Ub<int32_t>(), Counting<int32_t>(), Make<uint32_t>([](int i) { return i / 2; }), all);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kOperandOverlap));
}

TEST_F(RegisterRules, FourUnalignedStreamsAtOnce) {
  auto x = Counting<float>();
  for (const int count : {4, 5}) {
    std::vector<UnalignReg> loads(count);
    std::vector<UnalignReg> stores(count);
    for (UnalignReg& state : loads) LoadUnAlignPre(state, Ub<float>(4));
    for (UnalignReg& state : loads) LoadUnAlign(x, state, Ub<float>(4));
    EXPECT_EQ(TakeFaults().size(), count - 4);
    float* to = Ub<float>();
    for (UnalignReg& state : stores) StoreUnAlign(to = Ub<float>(), x, state, 3);
    for (UnalignReg& state : stores) StoreUnAlignPost(to, state, 0);
    EXPECT_EQ(TakeFaults().size(), count - 4);
  }
  std::vector<UnalignReg> in_turn(8);
  for (UnalignReg& state : in_turn) {
    LoadUnAlignPre(state, Ub<float>(4));
    LoadUnAlign(x, state, Ub<float>(4));
  }
}

TEST_F(RegisterRules, UnalignedAccessesComeInPairs) {
  auto x = Counting<float>();
  const MaskReg all = CreateMask<float>();
  {
    UnalignReg state;
    LoadUnAlign(x, state, Ub<float>(4));
    EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kConstraint));
    float* to = Ub<float>();
    StoreUnAlign(to, x, state, 3);
  }
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kConstraint));
  UnalignReg state;
  Squeeze<float, GatherMaskMode::STORE_REG>(x, x, all);
  Squeeze<float, GatherMaskMode::STORE_REG>(x, x, all);
  StoreUnAlign(Ub<float>(), x, state);
  EXPECT_THAT(TakeFaults(), ElementsAre(FaultKind::kConstraint, FaultKind::kStateLeak));
}

}  // namespace
}  // namespace aicsim::testing
