// The options that say what to do with all of a run's output tensors.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.h"
#include "tools/tensor/output_folder.h"

namespace aicsim::cli {

class ResultOptions {
 public:
  // --outputs.
  void AddTo(std::vector<Argument>& arguments);
  // Gives the exit status.
  int Handle(const std::vector<tools::NamedTensor>& outputs) const;

 private:
  std::string folder_;
};

}  // namespace aicsim::cli
