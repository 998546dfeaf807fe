// aicsim isa: the ops that are modelled.
#include <fmt/core.h>

#include "sim/io/file.h"
#include "tools/cli/command.h"
#include "tools/report/op_table.h"

namespace aicsim::cli {
namespace {

class IsaCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"word", &word_, "List only the ops whose name or instruction contains this"},
            {"--markdown", &markdown_, "Print the whole table as the page docs/ops.md"},
            {"--json", Output(json_), "Write the ops as JSON"}};
  }

  int Run() override {
    if (!json_.empty()) WriteFile(json_, tools::OpsJson(word_));
    fmt::print("{}", markdown_ ? tools::OpsMarkdown() : tools::OpsText(word_));
    return kSuccess;
  }

 private:
  std::string word_;
  bool markdown_ = false;
  std::string json_;
};

const bool kIsaRegistered = Register<IsaCommand>("isa", "List the ops that are modelled, with their dtypes");

}  // namespace
}  // namespace aicsim::cli
