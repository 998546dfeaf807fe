// Runs the commands of docs/tutorial.md, and checks that each does what the advice before it said.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "sim/profile/json.h"
#include "tests/support/shell.h"

namespace aicsim::testing {
namespace {

using ::testing::HasSubstr;

using Tutorial = ShellTest;

TEST_F(Tutorial, ReachesTheBoundByFollowingAdviceEachTime) {
  // The advice that each macro follows.
  const std::map<std::string, std::string> kinds = {
      {"CORES", "more-cores"}, {"TILE", "larger-copies"}, {"BARRIER", "barrier"}, {"BUFFERS", "second-buffer"}};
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
      const size_t macro = command.rfind("-D") + 2;
      const std::string& kind = kinds.at(command.substr(macro, command.rfind('=') - macro));
      const auto found = std::ranges::find(last->advice, kind, &sim::Advice::kind);
      ASSERT_NE(found, last->advice.end());
      const sim::Advice& followed = *found;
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
