// A function is recorded over an earlier one, of which nothing may show in its records or its digest.
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "kernel_operator.h"
#include "tests/support/test_core.h"

namespace aicsim::testing {
namespace {

TEST(Records, ADigestStandsForTheCallsAndWhichScalarsAreEqual) {
  namespace Reg = AscendC::Reg;
  using Kind = std::tuple<int, uint32_t, bool>;  // Trips, address, and whether its two scalars are equal.
  TestCore core;
  Kind kind;
  std::map<Kind, std::array<uint64_t, 2>> digests;
  core.observer = [&](const isa::Command& command) {
    const auto& function = std::get<isa::VectorFunction>(command);
    ASSERT_EQ(function.instrs.size(), 1 + 4 * std::get<0>(kind));
    EXPECT_EQ(function.instrs.back().operand, std::get<1>(kind));
    EXPECT_EQ(digests.try_emplace(kind, function.digest).first->second, function.digest);
  };

  std::mt19937 random(1);
  for (int run = 0; run < 600; ++run) {
    const int choice = run % 100 < 50 ? run % 4 : static_cast<int>(random() % 16);  // In turn, then in no order.
    kind = {std::array{1, 2, 70, 5000}[choice / 4], 256 * (choice % 2), choice % 4 < 2};
    const auto [trips, address, equal] = kind;
    const auto scalar = static_cast<float>(run % 3);
    float* const data = core.Ub<float>(address);
    *data = 1;
    const isa::VectorScope scope;
    Reg::RegTensor<float> value;
    Reg::MaskReg all = Reg::CreateMask<float>();
    for (int trip = 0; trip < trips; ++trip) {
      Reg::LoadAlign(value, data);
      Reg::Adds(value, value, scalar, all);
      Reg::Adds(value, value, equal ? scalar : scalar + 1, all);
      Reg::StoreAlign(data, value, all);
    }
    ASSERT_EQ(*data, 1 + trips * (2 * scalar + (equal ? 0 : 1)));
  }
  std::set<std::array<uint64_t, 2>> distinct;
  for (const auto& [each, digest] : digests) distinct.insert(digest);
  EXPECT_EQ(distinct.size(), 16);
}

TEST(Records, CoresOfOneThreadDoNotSeeEachOthersHalfWrittenFunctions) {
  TestCore first;
  TestCore second;
  std::map<std::pair<float, int>, std::vector<uint32_t>> seen;
  std::pair<float, int> kind;
  first.observer = second.observer = [&](const isa::Command& command) {
    std::vector<uint32_t> operands;
    for (const isa::Instr& instr : std::get<isa::VectorFunction>(command).instrs) operands.push_back(instr.operand);
    EXPECT_EQ(operands, std::vector(kind.second, std::bit_cast<uint32_t>(kind.first)));
    seen[kind] = operands;
  };
  const auto fill = [](TestCore& on, float value, int times) {
    isa::running = &on.core;
    AscendC::Reg::RegTensor<float> filled;
    for (int i = 0; i < times; ++i) AscendC::Reg::Duplicate(filled, value);
  };
  std::mt19937 random(2);
  for (int run = 0; run < 400; ++run) {
    const std::pair<float, int> outer(run / 20 % 2, 2 + random() % 2), inner(random() % 2, 2 + random() % 2);
    isa::running = &first.core;
    const isa::VectorScope scope;
    fill(first, outer.first, 1);
    {
      isa::running = &second.core;
      const isa::VectorScope between;
      fill(second, inner.first, inner.second);
      kind = inner;
    }
    fill(first, outer.first, outer.second - 1);
    kind = outer;
  }
  EXPECT_EQ(seen.size(), 4);
}

}  // namespace
}  // namespace aicsim::testing
