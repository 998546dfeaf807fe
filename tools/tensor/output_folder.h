// All of a run's outputs in one folder: NAME.npy for each, and outputs.json, which lists their names and dtypes.
#pragma once

#include <string>
#include <vector>

#include "tools/tensor/tensor.h"

namespace aicsim::tools {

struct NamedTensor {
  std::string name;  // Each of a list is NAME.INDEX.
  Tensor tensor;
  std::string allocation;  // What the device called it, if that is known.
};

void WriteOutputFolder(const std::string& folder, const std::vector<NamedTensor>& outputs);
// None if the folder has no list.
std::vector<NamedTensor> ReadOutputFolder(const std::string& folder);

}  // namespace aicsim::tools
