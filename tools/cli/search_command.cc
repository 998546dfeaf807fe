// aicsim search: the tuner's side of a sweep whose variants the caller runs, as the Python package does.
//
// It prints a line of JSON for each batch, {"total", "runs": [{"point", "folder"}]}, and waits for a line on standard
// input to say that the folders are filled as tools/tuner/sweep.h describes. Its last line is {"text", "ranking"}.
#include <fmt/format.h>

#include <iostream>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/cli/result_options.h"
#include "tools/driver/scratch_folder.h"
#include "tools/tuner/sweep.h"

namespace aicsim::cli {
namespace {

class SearchCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {{"--sweep NAME=V1,V2", &axes_, "As for aicsim tune", true},
                                       {"--budget N", &sweeping_.budget, "Likewise"},
                                       {"--compare,!--no-compare", &sweeping_.compares, "Likewise"},
                                       {"--as-given,!--no-as-given", &sweeping_.runs_as_given,
                                        "Also ask for a run with no swept value (default: on)"}};
    AddClosenessOptions(arguments, sweeping_.closeness);
    return arguments;
  }

  int Run() override {
    constexpr size_t kEnoughForACluster = 256;
    const driver::ScratchFolder scratch;
    for (const std::string& axis : axes_) sweeping_.axes.push_back(tools::SweepAxis::Parse(axis));
    sweeping_.folder = scratch / "runs";
    sweeping_.at_once = kEnoughForACluster;
    sweeping_.run = [&](const std::vector<tools::SweepRun>& runs) {
      std::vector<std::string> entries;
      for (const auto& [point, folder] : runs) {
        entries.push_back(
            fmt::format(R"({{"point": [{}], "folder": {}}})", fmt::join(point, ", "), sim::JsonString(folder)));
      }
      fmt::print("{{\"total\": {}, \"runs\": [{}]}}\n", sweeping_.Runs(), Join(entries));
      std::fflush(stdout);
      if (std::string done; !std::getline(std::cin, done)) throw InputError("the caller has gone");
    };
    const tools::SweepResult result = RunSweep(sweeping_);
    fmt::print("{{\"text\": {}, \"ranking\": {}}}\n", sim::JsonString(SweepText(sweeping_, result)),
               SweepJson(sweeping_, result));
    return kSuccess;
  }

 private:
  std::vector<std::string> axes_;
  tools::Sweeping sweeping_;
};

const bool kSearchRegistered =
    Register<SearchCommand>("search", "Steer a sweep for the Python package, which calls this");

}  // namespace
}  // namespace aicsim::cli
