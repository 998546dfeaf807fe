// What the driver does for the cube's C API, and for what it refuses.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::AllOf;

using CubeDriver = testing::ShellTest;

TEST_F(CubeDriver, ArraysLieInTheCubesMemories) {
  for (const std::string arch : {"dav-3510", "dav-2201"}) {
    ASSERT_THAT(Shell("aicsim cc $ROOT/tests/tools/cube/kernels.asc -o k --npu-arch=" + arch), Ends(0, ""));
    EXPECT_THAT(Shell("./k pointers 0"), AllOf(Ends(0, "same bits"), Ends(0, "checks: clean")));
    EXPECT_THAT(Shell("./k pointers 19"), Ends(1, "of its array in L0B, which has 512 [buffer-out-of-bounds]"));
  }
}

TEST_F(CubeDriver, OnlyTheTensorApiComesFromAFolderThatHasIt) {
  Shell("mkdir -p kit/tensor_api kit/basic_api");
  Write("kit/tensor_api/tensor.h", "#include \"basic_api/kernel_basic_intf.h\"\nusing Tile = AscendC::MmadParams;\n");
  Write("kit/basic_api/kernel_basic_intf.h", "#error not ours\n");
  Write("k.asc", "#include \"tensor_api/tensor.h\"\nTile tile;\n");
  EXPECT_THAT(Shell("aicsim cc -c k.asc -Ikit"), Ends(0, ""));
}

TEST_F(CubeDriver, WhatIsNotModelledIsNamed) {
  const std::pair<std::string, std::string> refusals[] = {
      {"#include \"lib/hccl/hccl.h\"", "communication between devices"},
      {"AscendC::Hccl<> link;", "Hccl is for communication between devices"},
      {"AscendC::KfcWorkspace space;", "KfcWorkspace belongs to a part of the cube's API that is not modelled"},
      {"__cbuf__ half tile[256];", "only with a size, inside a function"}};
  for (const auto& [source, message] : refusals) {
    Write("k.asc", source + "\n");
    EXPECT_THAT(Shell("aicsim cc -c k.asc"), Ends(2, message));
  }
  Write("k.asc", R"(
    struct Mailbox { __ssbuf__ int* slot; __aicore__ void Put(__ssbuf__ int* other) { slot = other; } };
    __global__ __mix__(1, 2) void post() { *reinterpret_cast<__ssbuf__ int*>(32) = 1; }
    int main() { post<<<1>>>(); })");
  EXPECT_THAT(Shell("aicsim run k.asc"), Ends(2, "SSBuffer (__ssbuf__) is not modelled"));
}

}  // namespace
}  // namespace aicsim::driver
