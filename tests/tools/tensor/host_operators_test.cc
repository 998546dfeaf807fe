// The host operators against the reference, as library calls.
#include "kernels/host/host_operators.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "isa/lanes/primitives.h"
#include "tools/cases/values.h"
#include "tools/reference/verify.h"

namespace aicsim::tools {
namespace {

using Cause = host::Refusal::Cause;
using isa::DType;

host::View ViewOf(const Tensor& t) {
  return {t.dtype(), t.shape(), {t.data(), t.bytes()}, t.dense() ? Shape() : t.strides()};
}

struct Call {
  Call(DType dtype, const Shape& x_shape, const std::string& x_values, const Shape& y_shape,
       const std::string& y_values, const Shape& x_strides = {})
      : x(dtype, x_shape, x_strides), y(dtype, y_shape), out(dtype, *tiling::BroadcastShape(x_shape, y_shape)) {
    FillOperands(x, Values::Parse(dtype, x_values), y, Values::Parse(dtype, y_values), out.shape(), 1);
  }

  std::optional<Cause> Run(Rule rule, int threads = 1) const {
    const host::View inputs[] = {ViewOf(x), ViewOf(y)};
    const auto refusal = rule == Divide ? host::AicpuDiv(inputs[0], inputs[1], ViewOf(out), threads)
                                        : host::FoldFloorDiv(inputs, ViewOf(out), threads);
    return refusal ? std::optional(refusal->cause) : std::nullopt;
  }

  std::string Fault(Rule rule, int threads = 1) const {
    return Run(rule, threads) ? "refused" : FindMismatch({.rule = rule, .flush = false}, x, y, out).value_or("");
  }

  Tensor x, y, out;
};

TEST(HostOperators, EveryDtypeIsRightOverItsRange) {
  const std::string specials = " 0 -0 inf -inf nan";
  const std::tuple<DType, std::string, std::string> cases[] = {
      {DType::kS8, "-127..127", "-128..-1 1 127"},
      {DType::kU8, "0..255", "1..255"},
      {DType::kS16, "-32768..32767 -32768 32767", "2..32767 1 -32768 -2"},
      {DType::kU16, "0..65535 65535", "1..65535 1 65535"},
      {DType::kS32, "-2147483648..2147483647 -2147483648 2147483647", "2..70000 1 -3 2147483647 -2147483648"},
      {DType::kS64, "-3000000000000000..3000000000000000 -9223372036854775808 9223372036854775807",
       "2..1000 1 -3 4611686018427387904"},
      {DType::kF16, "-65504..65504 6e-8" + specials, "-9..9 6e-8" + specials},
      {DType::kF32, "-1e30..1e30" + specials, "-1e20..1e20" + specials},
      {DType::kF64, "-1e300..1e300 1e-310" + specials, "-1e290..1e290 1e-310" + specials},
      {DType::kC64, "-3e38..3e38 1e-30" + specials, "-3e38..3e38 1e-30" + specials},
      {DType::kC128, "-1.7e308..1.7e308 1e-300" + specials, "-1.7e308..1.7e308 1e-300" + specials}};
  for (const auto target : {isa::lanes::Target::kBaseline, isa::lanes::BestTarget()}) {
    isa::lanes::UseTarget(target);
    for (const auto& [dtype, x, y] : cases) {
      const Call call(dtype, {3001}, x, {3001}, y);
      EXPECT_EQ(call.Fault(Divide), "") << Name(dtype);
      EXPECT_EQ(call.Fault(FloorDivide), IsComplex(dtype) || dtype == DType::kF16 ? "refused" : "") << Name(dtype);
    }
  }
}

// The tolerance for complex numbers would also take the largest float.
TEST(HostOperators, AComplexQuotientOverflowsToInfinity) {
  const Call call(DType::kC64, {1}, "[3e38:0]", {1}, "[0.25:0]");
  EXPECT_EQ(call.Fault(Divide), "");
  EXPECT_TRUE(std::isinf(*reinterpret_cast<const float*>(call.out.data())));
}

TEST(HostOperators, AnyBroadcastAndStrideIsRight) {
  std::mt19937 random(6);
  constexpr DType kByWidth[] = {DType::kU8, DType::kF16, DType::kS32, DType::kF64, DType::kC128};
  for (int trial = 0; trial < 300; ++trial) {
    Shape x, y, strides;
    for (int64_t room = 6000, rank = random() % 5; rank > 0; --rank) {
      const int64_t size = 1 + random() % std::min<int64_t>(room, random() % 3 == 0 ? 3000 : 9);
      room /= size;
      x.push_back(random() % 3 == 0 ? 1 : size);
      y.push_back(random() % 3 == 0 ? 1 : size);
      if (trial % 4 == 0) strides.push_back(random() % 40);
    }
    EXPECT_EQ(Call(kByWidth[trial % 5], x, "", y, "", strides).Fault(Divide), "")
        << ShapeText(x) << " / " << ShapeText(y);
  }
}

TEST(HostOperators, ThreadsChangeNothing) {
  const Call call(DType::kS16, {1001, 1, 3}, "", {150, 1}, "");
  ASSERT_EQ(call.Run(Divide), std::nullopt);
  const std::vector<std::byte> alone(call.out.data(), call.out.data() + call.out.bytes());
  std::memset(call.out.data(), 0, call.out.bytes());
  ASSERT_EQ(call.Run(Divide, 3), std::nullopt);
  EXPECT_EQ(std::memcmp(call.out.data(), alone.data(), alone.size()), 0);
}

TEST(HostOperators, RefuseBeforeWriting) {
  const Call meets(DType::kS8, {2, 1}, "[8 -128]", {2}, "[2 -1]");
  EXPECT_EQ(meets.Run(Divide), Cause::kOverflow);
  EXPECT_EQ(meets.out.data()[0], std::byte{0});
  EXPECT_EQ(Call(DType::kS8, {2}, "[-128 8]", {2}, "[2 -1]").Fault(Divide), "");
  EXPECT_EQ(Call(DType::kU16, {}, "[1]", {3}, "[1 1 0]").Run(Divide), Cause::kZeroDivisor);
  EXPECT_EQ(Call(DType::kF32, {}, "[1e-30]", {}, "[1e10]").Run(FloorDivide), Cause::kSubnormal);
  EXPECT_EQ(Call(DType::kF32, {0}, "", {}, "").Run(FloorDivide), Cause::kData);
  EXPECT_EQ(Call(DType::kF32, {0}, "", {}, "").Run(Divide), std::nullopt);

  const host::View good = ViewOf(meets.y);
  host::View cut = good;
  cut.data = cut.data.first(1);
  EXPECT_EQ(host::AicpuDiv(good, cut, good)->cause, Cause::kData);
  EXPECT_EQ(host::AicpuDiv(good, good, ViewOf(meets.out))->cause, Cause::kShape);
  EXPECT_EQ(host::FoldFloorDiv({&good, 1}, good)->cause, Cause::kInputCount);
}

}  // namespace
}  // namespace aicsim::tools
