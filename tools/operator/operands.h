// The values that a kernel file's parameters are given by hand, and their way to and from the program that runs it.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tools/operator/launch.h"
#include "tools/operator/shared_memory.h"
#include "tools/operator/spellings.h"

namespace aicsim::launch {

class Operands {
 public:
  // Opens every file, so that a bad one is refused before anything is built.
  explicit Operands(const Request& request);

  // The definitions of DTYPE_NAME and its like.
  std::string Macros() const;
  bool HasNumbers() const;

  // Loads the tensors, and gives the words for sim::RunOperator. A parameter with no value is the tiling or the
  // workspace, if it is so named.
  std::vector<std::string> Bind(const std::vector<std::string>& parameters, const std::string& tiling_file);
  void WriteOutputs();
  std::vector<tools::NamedTensor> Outputs() const;

 private:
  struct Operand {
    std::string name;
    bool in_list = false;
    std::string literal;  // Instead of a tensor.
    std::optional<InputSource> source;
    std::optional<tools::TensorOutput> output;
    tools::Tensor tensor;
    std::optional<SharedBytes> bytes;
  };

  Operand& Add(const Assignment& assignment);
  void AddOutput(const std::string& text);

  const Request& request_;
  std::list<Operand> operands_;
};

}  // namespace aicsim::launch
