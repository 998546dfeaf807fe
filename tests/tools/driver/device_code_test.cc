// What the rewriter and the pass make of the plain C++ in kernels.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

class DeviceCode : public testing::ShellTest {};

TEST_F(DeviceCode, KernelsWithCubeCoresAreRefused) {
  Write("mix.asc", R"(
    __global__ __mix__(0, 1) void vector_only() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); }
    __global__ __mix__(1, 2) void mixed() {}
    __global__ __aicore__ void keyed() {
      KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
      KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);
      KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY);
    }
    int main(int, char** argv) {
      TILING_KEY_VAR = atoi(argv[1]);
      vector_only<<<1>>>();
      if (TILING_KEY_VAR == 9) mixed<<<1>>>();
      keyed<<<1>>>();
    })");
  EXPECT_EQ(Shell("aicsim cc mix.asc && ./a.out 1").status, 0);
  EXPECT_THAT(Shell("./a.out 9"), Ends(2, "mix.asc:3: a kernel that has cube cores (__mix__(1, 2)) is not modelled"));
  EXPECT_THAT(Shell("./a.out 0"), Ends(2, "KERNEL_TYPE_MIX_AIC_1_2"));
  EXPECT_THAT(Shell("./a.out 2"), Ends(2, "KERNEL_TYPE_AIC_ONLY"));
}

}  // namespace
}  // namespace aicsim::driver
