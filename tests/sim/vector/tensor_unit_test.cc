// The 910B's merges. tests/sim/timing holds its bank rules.
#include "sim/vector/tensor_unit.h"

#include <gtest/gtest.h>

namespace aicsim::sim {
namespace {

TEST(TensorUnit, OnlyShortListsMergeAtThePeakRate) {
  const Chip chip = Chip::Load("ascend910b");
  TensorUnit unit(chip);
  const auto cycles_per_element = [&](uint32_t length, isa::DType dtype) {
    const std::vector<isa::Region> lists(4, {.run_bytes = uint64_t{length} * 8});
    const isa::TensorOp op{.op = isa::Op::kMergeSort, .repeats = length / 8, .destination = {dtype}, .reads = lists};
    return unit.Time(op).cycles / (4.0 * length);
  };
  EXPECT_EQ(cycles_per_element(32, isa::DType::kF32), 0.5);
  EXPECT_NEAR(cycles_per_element(2048, isa::DType::kF32), 0.5 + chip.Number("merge.refill_cycles", 0, 100), 0.1);
  EXPECT_EQ(cycles_per_element(512, isa::DType::kF16), cycles_per_element(512, isa::DType::kF32));
}

}  // namespace
}  // namespace aicsim::sim
