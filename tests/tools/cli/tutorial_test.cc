// Runs the commands of docs/tutorial.md, and checks that each does what the advice before it said.
#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <sstream>

#include "sim/profile/json.h"
#include "tests/support/shell.h"

namespace aicsim::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

using Tutorial = ShellTest;

TEST_F(Tutorial, ReachesTheBoundByFollowingTheFirstAdviceEachTime) {
  const std::map<std::string, std::string> edits = {{"more-cores", "-DCORES=64"},
                                                    {"larger-copies", "-DTILE=8192"},
                                                    {"barrier", "-DBARRIER=0"},
                                                    {"second-buffer", "-DBUFFERS=2"}};
  const std::string page = ReadFile("docs/tutorial.md");
  std::istringstream lines(page);
  std::optional<sim::LaunchProfile> last;
  int runs = 0;
  for (std::string command; std::getline(lines, command);) {
    if (!command.starts_with("    aicsim run")) continue;
    SCOPED_TRACE(command);
    ASSERT_EQ(Shell("cd \"$ROOT\" && " + command + " --json " + Path("profile.json")).status, 0);
    const sim::LaunchProfile launch = sim::ProfileFromJson(Read("profile.json"), "profile.json").launches.at(0);
    if (last) {
      const sim::Advice& followed = last->advice.at(0);
      EXPECT_THAT(command, EndsWith(edits.at(followed.kind)));
      EXPECT_THAT(page, HasSubstr(followed.text.substr(0, followed.text.find('.'))));
      const double gain = last->task_us - launch.task_us;
      EXPECT_NEAR(last->task_us - followed.task_us, gain, 0.2 * gain);
    }
    last = launch;
    ++runs;
  }
  ASSERT_EQ(runs, 5);
  EXPECT_LT(last->task_us, 1.15 * last->bound_us);
}

}  // namespace
}  // namespace aicsim::testing
