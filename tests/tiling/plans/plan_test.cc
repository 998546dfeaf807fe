// Collapsing, the vendor's test vectors, and plans past 2^31 elements.
#include <gmock/gmock.h>

#include "isa/record/error.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"

namespace aicsim::tiling {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The vendor's Div: one pass for float32, and three float32 temporaries for the 16-bit floats.
Problem VendorDiv(int bytes, const Shape& x, const Shape& y, const Shape& x_strides = {}) {
  return {{{bytes, x, x_strides}, {bytes, y}},
          {bytes},
          {.temporaries = bytes == 2 ? 3 : 0, .broadcasts = false},
          {.cores = 64, .ub_bytes = 262144}};
}

Problem Fused(const Shape& x, const Shape& y) { return {{{4, x}, {4, y}}, {4}}; }

Shape Strides(const Space& space, int tensor) {
  Shape strides;
  for (int a = 0; a < space.rank; ++a) strides.push_back(space.axes[a].stride[tensor]);
  return strides;
}

TEST(Collapse, DropsUnitAxesAndMergesThoseThatBroadcastAlike) {
  const Space space = Fused({1, 1, 789, 1}, {3, 5, 1, 5}).Collapse();
  EXPECT_EQ(space.elements(), 15 * 789 * 5);
  EXPECT_THAT(Strides(space, 0), ElementsAre(0, 1, 0));
  EXPECT_THAT(Strides(space, 1), ElementsAre(5, 0, 1));
  EXPECT_THAT(Strides(space, 2), ElementsAre(789 * 5, 5, 1));
}

TEST(Collapse, NamesWhatItRefuses) {
  EXPECT_THAT([] { Fused({2, 3}, {4}).Collapse(); },
              ThrowsMessage<InputError>(HasSubstr("2x3 and 4 do not broadcast")));
  EXPECT_THAT([] { Fused({2, 1, 2, 1, 2, 1, 2, 1, 2}, {2, 2, 2, 2, 2, 2, 2, 2}).Collapse(); },
              ThrowsMessage<InputError>(HasSubstr("more than 8 axes")));
  EXPECT_THAT([] { Fused({1L << 40, 1}, {1L << 40}).Collapse(); }, ThrowsMessage<InputError>(HasSubstr("2^56")));
}

TEST(Collapse, AnEmptyAxisLeavesNoTiles) {
  EXPECT_THAT(Fused({1, 3}, {0, 3}).shape(), ElementsAre(0, 3));
  EXPECT_EQ(BestPlan(Fused({1, 3}, {0, 3})).tiles, 0);
  EXPECT_EQ(VendorPlan(VendorDiv(4, {1, 3}, {0, 3}), 4).tiles, 0);
}

// The first four are the expected values of Huawei's tiling unit tests; the rest follow from its rules.
TEST(VendorPlan, ReproducesTheTestVectors) {
  const struct {
    int bytes;
    Shape x, y;
    int64_t number, slot_elements, chunk, tiles, cores;
  } vectors[] = {
      {2, {5, 5, 64, 128}, {5, 5, 64, 128}, 202, 7168, 3200, 64, 32},
      {2, {1}, {16, 1, 4, 4, 8}, 202, 7168, 256, 8, 4},
      {2, {8, 11, 12, 14, 6}, {8, 11, 12, 14, 6}, 202, 7168, 1280, 70, 35},
      {4, {1, 1, 789, 1}, {3, 5, 1, 5}, 1, 10880, 2, 8, 8},
      {4, {32, 1, 3, 177}, {177}, 1, 10880, 61, 2, 2},
      {2, {512, 256}, {1, 256}, 102, 5888, 23, 23, 23},
      {4, {17772, 1, 2, 1, 2, 1, 2, 1}, {2, 2, 2, 2, 2, 2, 2}, 2, 10880, 85, 210, 53},
  };
  for (const auto& v : vectors) {
    const Plan plan = VendorPlan(VendorDiv(v.bytes, v.x, v.y), v.bytes);
    EXPECT_THAT(
        (Shape{plan.vendor_number, plan.operands[0].slots[0].bytes / 4, plan.choice.tile[0], plan.tiles, plan.cores}),
        ElementsAre(v.number, v.slot_elements, v.chunk, v.tiles, v.cores))
        << ShapeText(v.x);
  }
}

TEST(VendorPlan, ChoosesAmongTheStridedSchedules) {
  const auto number = [](const Shape& x, const Shape& strides, const Shape& y) {
    return VendorPlan(VendorDiv(4, x, y, strides), 4).vendor_number;
  };
  EXPECT_EQ(number({8, 12, 128}, {128, 1024, 1}, {8, 12, 128}), 301);
  EXPECT_EQ(number({8, 2048}, {4096, 1}, {2048}), 302);
  EXPECT_EQ(number({96, 80}, {1, 96}, {96, 80}), 303);
  EXPECT_EQ(number({50, 40}, {120, 3}, {50, 40}), 304);
  EXPECT_EQ(number({2, 2, 2, 2, 2, 2}, {64, 32, 16, 8, 4, 2}, {2}), 305);
}

TEST(Plans, ReachTheLastElementPastTwoToThe31) {
  for (const int64_t side : {int64_t{46341}, int64_t{3'000'001}}) {
    for (const Plan& plan :
         {BestPlan(Fused({side, 1}, {1, side})), VendorPlan(VendorDiv(4, {side, 1}, {1, side}), 4)}) {
      EXPECT_LT((plan.cores - 1) * plan.tiles_per_core, plan.tiles);
      EXPECT_GE(plan.cores * plan.tiles_per_core, plan.tiles);
      const Index origin = plan.Origin(plan.tiles - 1);
      for (int a = 0; a < 2; ++a) {
        EXPECT_LT(origin[a], side);
        EXPECT_GE(origin[a] + plan.choice.tile[a], side);
      }
      EXPECT_EQ(plan.global.Span(2), side * side);
    }
  }
}

TEST(Plans, RefuseTilesAndBuffersThatDoNotFit) {
  Problem problem = Fused({1024, 1024}, {1024, 1});
  EXPECT_THAT([&] { PlanWithTile(problem, {512, 512}); }, ThrowsMessage<InputError>(HasSubstr("do not fit")));
  EXPECT_THAT([&] { PlanWithTile(problem, {16}); }, ThrowsMessage<InputError>(HasSubstr("each axis")));
  problem.machine.ub_bytes = 512;
  EXPECT_THAT([&] { BestPlan(problem); }, ThrowsMessage<InputError>(HasSubstr("too few")));
}

}  // namespace
}  // namespace aicsim::tiling
