// aicsim clangd, read by clangd itself.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Editors = testing::ShellTest;
using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_F(Editors, ClangdFindsATypoAndNothingElseInACMakeProject) {
  if (Shell("command -v clangd").status != 0) GTEST_SKIP() << "it needs clangd";
  Shell("cp $ROOT/examples/add.asc $ROOT/examples/CMakeLists.txt .");
  Write("add.asc", Read("add.asc") + R"(
struct Tiling { int count; };
__global__ __aicore__ void k(GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Tiling);
  GET_TILING_DATA(data, tiling);
  AscendC::Addd(DTYPE_X(data.count));
}
)");
  const Outcome run = Shell(
      "cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && aicsim clangd -DDTYPE_X=float > .clangd && "
      "clangd --check=add.asc --check-lines=1");
  EXPECT_THAT(run.err, AllOf(HasSubstr("Compile command from CDB"), HasSubstr("no member named 'Addd'"),
                             HasSubstr("completed, 1 errors")));
}

}  // namespace
}  // namespace aicsim
