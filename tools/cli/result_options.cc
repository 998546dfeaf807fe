#include "tools/cli/result_options.h"

namespace aicsim::cli {

void ResultOptions::AddTo(std::vector<Argument>& arguments) {
  arguments.push_back({"--outputs DIR", &folder_, "Write every output as DIR/NAME.npy"});
}

int ResultOptions::Handle(const std::vector<tools::NamedTensor>& outputs) const {
  if (!folder_.empty()) WriteOutputFolder(folder_, outputs);
  return kSuccess;
}

}  // namespace aicsim::cli
