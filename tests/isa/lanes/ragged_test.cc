// Every count gives the same lanes, in place too, and nothing past the count is written.
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "isa/lanes/lanes.h"

namespace aicsim::isa::lanes {
namespace {

TEST(Ragged, EveryCountComputesEachLaneOnce) {
  constexpr size_t kRoom = 700;
  std::vector<int32_t> steps(kRoom);
  std::iota(steps.begin(), steps.end(), 1);
  const int32_t bar = 100;
  for (size_t count = 1; count < kRoom; count += 3) {
    std::vector<int32_t> sums = steps;
    std::vector<int32_t> chosen = steps;
    std::vector<float> reals(kRoom);
    std::vector<uint8_t> mask(kRoom / 8 + 1);
    Compute(Op::kAdd, DType::kS32, {}, sums.data(), sums.data(), steps.data(), nullptr, count);
    Convert({DType::kF32, DType::kS32}, reals.data(), steps.data(), count);
    Compare(Relation::kGt, DType::kS32, mask.data(), steps.data(), &bar, count, kScalarB);
    Select(4, chosen.data(), mask.data(), sums.data(), chosen.data(), count);
    for (size_t i = 0; i < kRoom; ++i) {
      const bool is_above = i < count && steps[i] > bar;
      ASSERT_EQ(std::tuple(sums[i], reals[i], (mask[i / 8] >> i % 8 & 1) != 0, chosen[i]),
                std::tuple(steps[i] * (i < count ? 2 : 1), static_cast<float>(i < count ? steps[i] : 0), is_above,
                           steps[i] * (is_above ? 2 : 1)))
          << i << " of " << count;
    }
  }
}

}  // namespace
}  // namespace aicsim::isa::lanes
