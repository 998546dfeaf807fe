// aicsim diff: compares two saved profiles.
#include <fmt/core.h>

#include <cmath>

#include "isa/record/error.h"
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
            {"--tolerance PERCENT", &tolerance_percent_, "End with status 1 if the task time has grown by more"},
            {"--json", Output(json_), "Write the comparison as JSON"}};
  }

  int Run() override {
    const sim::Profile before = sim::ProfileFromJson(ReadFile(old_), old_);
    const tools::ProfileDiff diff = tools::Diff(before, sim::ProfileFromJson(ReadFile(new_), new_));
    const bool gates = !std::isnan(tolerance_percent_);
    if (gates && (diff.old_us == 0 || diff.new_us == 0)) {
      throw InputError(fmt::format("--tolerance compares task times, and {} has none", diff.old_us == 0 ? old_ : new_));
    }
    if (!json_.empty()) WriteFile(json_, diff.json);
    fmt::print("{}", diff.text);
    const double percent = 100 * (diff.new_us / diff.old_us - 1);
    if (!gates || percent <= tolerance_percent_) return kSuccess;
    fmt::print("slower: {:.2f} -> {:.2f} us in all ({:+.1f}%), which is past the tolerance of {}%\n", diff.old_us,
               diff.new_us, percent, tolerance_percent_);
    return kFailed;
  }

 private:
  std::string old_;
  std::string new_;
  std::string json_;
  double tolerance_percent_ = NAN;
};

const bool kDiffRegistered = Register<DiffCommand>("diff", "Say what changed between two profiles, and why");

}  // namespace
}  // namespace aicsim::cli
