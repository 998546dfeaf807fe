// The values of a kernel's parameters, and their way to and from the program that runs it.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tools/driver/cache.h"
#include "tools/operator/launch.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::launch {

class Operands {
 public:
  // Opens every file, so that a bad one is refused before anything is built.
  explicit Operands(const Request& request);

  // The definitions of DTYPE_NAME and ORIG_DTYPE_NAME.
  std::string Macros() const;

  // Writes the tensors into `folder`. A parameter with no value is the tiling or the workspace, if it is so named.
  // Gives the words for sim::RunOperator.
  std::vector<std::string> Bind(const std::vector<std::string>& parameters, const std::string& tiling_file,
                                const driver::ScratchFolder& folder);
  bool HasNumbers() const;
  void WriteOutputs();

 private:
  struct Operand {
    std::string name;
    bool in_list = false;
    std::string literal;  // Instead of a tensor.
    std::optional<tools::TensorSource> source;
    std::optional<tools::TensorOutput> output;
    tools::Tensor tensor;
    std::string file;  // What the program maps.
  };

  // Returns the text after the "=".
  std::string Add(const std::string& assignment);
  void AddOutput(const std::string& assignment);

  const Request& request_;
  std::list<Operand> operands_;
};

}  // namespace aicsim::launch
