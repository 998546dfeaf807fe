// aicsim diff: compares two saved profiles.
#include <fmt/core.h>

#include "sim/io/file.h"
#include "sim/profile/json.h"
#include "tools/cli/command.h"
#include "tools/report/diff.h"

namespace aicsim::cli {
namespace {

class DiffCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"old", &old_, "A profile written by --json", true},
            {"new", &new_, "Another", true},
            {"--json FILE", &json_, "Write the comparison as JSON"}};
  }

  int Run() override {
    const sim::Profile before = sim::ProfileFromJson(ReadFile(old_), old_);
    const tools::ProfileDiff diff = tools::Diff(before, sim::ProfileFromJson(ReadFile(new_), new_));
    if (!json_.empty()) WriteFile(json_, diff.json);
    fmt::print("{}", diff.text);
    return kSuccess;
  }

 private:
  std::string old_;
  std::string new_;
  std::string json_;
};

const bool kDiffRegistered = Register<DiffCommand>("diff", "Say what changed between two profiles, and why");

}  // namespace
}  // namespace aicsim::cli
