// The compiler's flags among the options of a subcommand that builds a user's source.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/cli/command.h"

namespace aicsim::cli {

class CompilerFlags {
 public:
  void AddTo(std::vector<Argument>& arguments, Command& command) {
    for (auto& [flag, values] : spaced_) arguments.push_back({flag + " VALUE", &values, "As for aicsim cc"});
    command.unknown = &others_;
  }

  std::vector<std::string> Words() const {
    std::vector<std::string> words = others_;
    for (const auto& [flag, values] : spaced_) {
      for (const std::string& value : values) words.push_back(flag + (flag.starts_with("--") ? "=" : "") + value);
    }
    return words;
  }

 private:
  // Those whose value may be the next word. Any other is passed on as it stands.
  std::vector<std::pair<std::string, std::vector<std::string>>> spaced_ = {{"-D", {}}, {"-U", {}}, {"-I", {}},
                                                                           {"-L", {}}, {"-l", {}}, {"--npu-arch", {}}};
  std::vector<std::string> others_;
};

}  // namespace aicsim::cli
