// The options that say how a command's tensors are read, and how a suite operator is planned.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.h"
#include "tools/suite/suite.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::cli {

class TensorOptions {
 public:
  // --dtype and --seed.
  void AddTo(std::vector<Argument>& arguments);
  // Each `position` has its own random data.
  tools::TensorSource Open(const std::string& spelling, int position) const;

 private:
  std::string dtype_;
  uint64_t seed_ = 0;
};

// --variant.
void AddVariantOption(std::vector<Argument>& arguments, tools::Variant& variant);
// --variant, --tile, --plan and --keep-subnormals.
void AddChoiceOptions(std::vector<Argument>& arguments, tools::Choices& choices);

}  // namespace aicsim::cli
