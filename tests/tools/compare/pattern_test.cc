// What --expect says of the wrong elements.
#include "tools/compare/pattern.h"

#include <gmock/gmock.h>

#include <functional>

#include "sim/io/spelling.h"
#include "tools/compare/closeness.h"
#include "tools/reference/element.h"

namespace aicsim::tools {
namespace {

using enum isa::DType;
using ::testing::AllOf;
using ::testing::HasSubstr;

// Four cores each store 8 of the 32 rows of 200 floats, of which the last `unstored` bytes are left out.
std::string Pattern(const std::function<bool(int)>& is_wrong, int unstored = 0) {
  const Tensor tensor(kF32, {32, 200});
  std::vector<bool> wrong;
  for (int i = 0; i < tensor.elements(); ++i) wrong.push_back(is_wrong(i));
  std::string log = "x\tk.asc\t9\tDataCopy\t0\t0\t0\t25600\n";
  for (int core = 0; core < 4; ++core) {
    log += Join({"y", "k.asc", "48", "DataCopy", std::to_string(core), std::to_string(core),
                 std::to_string(core * 6400), std::to_string(800 - unstored), "8", "800\n"},
                "\t");
  }
  return Join(PatternOf(tensor, wrong, Stores::Read(log, "y", tensor)), "; ");
}

TEST(Pattern, NamesTailsSharesAndLanes) {
  EXPECT_EQ(
      Pattern([](int i) { return i >= 6393; }),
      "they are the tail: the last 7 elements; they all lie in the share of one core, core 3; the first was stored "
      "by DataCopy at k.asc:48, on core 3");
  EXPECT_THAT(Pattern([](int i) { return i / 1600 == 2; }),
              AllOf(HasSubstr("rows 16 to 23"), HasSubstr("one core, core 2")));
  EXPECT_THAT(Pattern([](int i) { return i % 64 != 0; }), HasSubstr("every lane but the first of each vector of 64"));
  EXPECT_THAT(Pattern([](int i) { return i % 2 == 1; }), HasSubstr("every second element, from element 1"));
  EXPECT_THAT(Pattern([](int i) { return i % 1600 >= 1590; }), HasSubstr("last 10 elements of each core's share"));
  EXPECT_THAT(Pattern([](int i) { return i >= 1600; }), HasSubstr("only the share of core 0 is right"));
  EXPECT_EQ(Pattern([](int i) { return i % 200 >= 192; }, 32),
            "they are the tail: the last 8 elements of each row; none of them was ever stored");
  EXPECT_THAT(Pattern([](int i) { return i * i % 97 == 1; }), HasSubstr("no pattern"));
  EXPECT_THAT(Pattern([](int) { return true; }), HasSubstr("every element is wrong"));
}

TEST(Closeness, AllowsRoundingAndNothingElse) {
  const auto passes = [](isa::DType dtype, double got, double expected, Closeness closeness = {}) {
    const Tensor ours(dtype, {1}), theirs(kF64, {1});
    WriteElement(dtype, {got, 0, IsInteger(dtype) ? static_cast<int64_t>(got) : 0}, ours.data());
    WriteElement(kF64, {expected}, theirs.data());
    return WrongElements(ours, theirs, closeness).empty();
  };
  EXPECT_TRUE(passes(kF16, 0.1, 0.1, {0, 0}));
  EXPECT_TRUE(passes(kF16, INFINITY, 1e6));
  EXPECT_TRUE(passes(kF32, NAN, NAN));
  EXPECT_TRUE(passes(kF32, 1.000005, 1));
  EXPECT_TRUE(passes(kF32, 1.4, 1, {0, 0.5}));
  EXPECT_FALSE(passes(kF32, NAN, 1));
  EXPECT_FALSE(passes(kF32, 2e-9, 1e-9));
  EXPECT_FALSE(passes(kS32, 1000001, 1000000));
}

}  // namespace
}  // namespace aicsim::tools
