// What a program's host code does with memory, streams and its own ending.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::HasSubstr;

class HostCode : public testing::ShellTest {
 protected:
  Outcome Run(const std::string& arguments) {
    return Shell("aicsim run $ROOT/tests/tools/driver/host.asc --threads 2 --json p.json -- " + arguments);
  }
  void ExpectMendable(const std::string& mode, const std::string& kind) {
    EXPECT_THAT(Run(mode), Ends(1, "[" + kind + "]")) << mode;
    EXPECT_THAT(Read("p.json"), HasSubstr(kind)) << mode;
    EXPECT_THAT(Run(mode + " mended"), Ends(0, "checks: clean")) << mode;
  }
};

TEST_F(HostCode, MustWaitForAStream) {
  for (const char* mode : {"copy", "streams", "pinned"}) ExpectMendable(mode, "host-race");
}

TEST_F(HostCode, MayNotFollowADevicePointer) { ExpectMendable("pointer", "host-access"); }

TEST_F(HostCode, CopiesJunkAsJunk) { ExpectMendable("fresh", "uninit-read"); }

TEST_F(HostCode, GetsAllocationsThatLieApart) { ExpectMendable("neighbour", "gm-out-of-bounds"); }

TEST_F(HostCode, CannotLoseAFindingByHowItEnds) {
  for (const char* mode : {"_exit", "quick_exit", "exec", "fork"}) ExpectMendable(mode, "pipe-race");
  EXPECT_THAT(Run("signal"), Ends(143, "[pipe-race]"));
  EXPECT_THAT(Run("barriers"), Ends(1, "[runaway]"));
}

}  // namespace
}  // namespace aicsim::driver
