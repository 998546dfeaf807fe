// aicsim chips: what is modelled, and on what basis.
#include <fmt/core.h>

#include "sim/chip/chip.h"
#include "sim/io/file.h"
#include "sim/launch/device.h"
#include "tools/cli/command.h"
#include "tools/report/chips.h"

namespace aicsim::cli {
namespace {

class ChipsCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"chip,--chip NAME|FILE", &chip_, "Print every figure of this chip or TOML file, as a description to edit"},
            {"--json", Output(json_), "Write every figure as JSON"}};
  }

  int Run() override {
    std::vector<sim::Chip> chips;
    std::vector<std::string> names = sim::Chip::BuiltInNames();
    for (std::string& part : sim::Chip::PartNames()) names.push_back(std::move(part));
    for (const std::string& name : chip_.empty() ? names : std::vector{chip_}) {
      chips.push_back(sim::Device({.chip = name}).chip());  // Building its models checks every figure's range.
    }
    if (!json_.empty()) WriteFile(json_, tools::ChipsJson(chips));
    fmt::print("{}", chip_.empty() ? tools::ChipsTable(chips) : tools::ChipToml(chips.front()));
    return kSuccess;
  }

 private:
  std::string chip_;
  std::string json_;
};

const bool kChipsRegistered =
    Register<ChipsCommand>("chips", "List the chips, or one chip's figures and their sources");

}  // namespace
}  // namespace aicsim::cli
