// Cube and mixed kernels, built and run as a user would on both chips.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Cube : public testing::ShellTest, public ::testing::WithParamInterface<const char*> {
 protected:
  Outcome Build(const std::string& source = "tests/tools/cube/kernels.asc") {
    return Shell("aicsim cc $ROOT/" + source + " -o k --npu-arch=" + GetParam());
  }
};

TEST_P(Cube, EveryWayGivesTheBitsOfSumsInOrder) {
  ASSERT_THAT(Build(), Ends(0, ""));
  for (const std::string kernel : {"basic", "mixed", "class", "client"}) {
    EXPECT_THAT(Shell("./k " + kernel + " 0"), AllOf(Ends(0, "same bits"), Ends(0, "checks: clean"))) << kernel;
  }
  EXPECT_THAT(Shell("AICSIM_HOST_SIMD=off ./k basic 0"), Ends(0, "same bits"));
}

TEST_P(Cube, ProfilesShowTheKindsOfCoreThatRan) {
  ASSERT_THAT(Build(), Ends(0, ""));
  EXPECT_THAT(Shell("./k basic 0 2>&1").out,
              AllOf(HasSubstr("cube cores"), HasSubstr("\nFIX "), Not(HasSubstr("vector cores"))));
  EXPECT_THAT(Shell("./k client 0 2>&1").out,
              AllOf(HasSubstr("cube cores"), HasSubstr("vector cores"), HasSubstr("3 cores")));
}

TEST_P(Cube, FaultsAreFound) {
  ASSERT_THAT(Build(), Ends(0, ""));
  const std::pair<std::string, std::string> faults[] = {
      {"basic 1", "pipe-race"},          {"basic 2", "pipe-race"},     {"basic 3", "pipe-race"},
      {"mixed 4", "core-race"},          {"mixed 5", "deadlock"},      {"basic 10", "wrong-position"},
      {"basic 11", "buffer-misaligned"}, {"basic 12", "self-overlap"}, {"basic 13", "uninit-read"},
      {"basic 14", "mmad-race"},         {"basic 15", "unit-flag"},    {"basic 16", "layout-mismatch"},
      {"basic 17", "quant-mismatch"},    {"class 18", "matmul-misuse"}};
  for (const auto& [arguments, kind] : faults)
    EXPECT_THAT(Shell("./k " + arguments).err, HasSubstr("[" + kind + "]")) << arguments;
}

TEST_P(Cube, TheExampleIsRight) {
  ASSERT_THAT(Build("examples/matmul.asc"), Ends(0, ""));
  EXPECT_THAT(Shell("./k"), AllOf(Ends(0, "right"), Ends(0, "checks: clean")));
}

TEST_P(Cube, TheVendorsTablesNameItsPipes) {
  ASSERT_THAT(Shell("aicsim run $ROOT/examples/matmul.asc --msprof out --npu-arch=" + std::string(GetParam())),
              Ends(0, "right"));
  EXPECT_THAT(Read("out/PipeUtilization.csv"), AllOf(HasSubstr("aic_cube_time(us)"), HasSubstr("\n0,cube0,")));
  EXPECT_THAT(Read("out/instr_exe.csv"), AllOf(HasSubstr("Mmad,NA,CUBE"), HasSubstr("Fixpipe,NA,FIXPIPE")));
}

INSTANTIATE_TEST_SUITE_P(, Cube, ::testing::Values("dav-3510", "dav-2201"));

}  // namespace
}  // namespace aicsim::driver
