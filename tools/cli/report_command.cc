// aicsim report: renders a saved profile.
#include <fmt/core.h>

#include "sim/io/file.h"
#include "sim/profile/json.h"
#include "sim/profile/text.h"
#include "tools/cli/command.h"
#include "tools/report/pages.h"

namespace aicsim::cli {
namespace {

class ReportCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"profile", &file_, "A profile written by --json", true},
            {"--html FILE", &pages_.html, "Write the page. It has a timeline if the run had --html too"},
            {"--msprof DIR", &pages_.msprof, "Write the vendor profiler's CSV files"},
            {"--report,!--no-report", &report_, "Print the profile (default: on); findings are always printed"}};
  }

  int Run() override {
    pages_.Try();
    const sim::Profile profile = sim::ProfileFromJson(ReadFile(file_), file_);
    fmt::print("{}{}", report_ ? sim::ProfileText(profile) : "", sim::FindingsText(profile.findings, false));
    pages_.Write(profile);
    return kSuccess;
  }

 private:
  std::string file_;
  tools::Pages pages_;
  bool report_ = true;
};

const bool kReportRegistered = Register<ReportCommand>("report", "Show a saved profile, or make its page");

}  // namespace
}  // namespace aicsim::cli
