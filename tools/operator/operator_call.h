// One call of an operator from its folder:
//
//   const Operator op(request, settings);      // Builds the host code. It serves any number of calls.
//   OperatorCall call(op, request, tensors);   // Infers and tiles.
//   if (call.plan().launches) result = tools::RunForProfile(call.Program());
//   outputs = call.Outputs();
//
// All of these throw InputError.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tools/driver/driver.h"
#include "tools/operator/operator.h"
#include "tools/operator/shared_memory.h"
#include "tools/operator/spellings.h"

namespace aicsim::launch {

// A dynamic input has one for each of its members, in order.
using tools::NamedTensor;

class OperatorCall {
 public:
  // The inputs are those that the request spells, and copies of `tensors`.
  OperatorCall(const Operator& op, const Request& request, const std::vector<NamedTensor>& tensors = {});

  const host::Plan& plan() const { return plan_; }
  // It launches the kernel on this call's tensors, and so must run while the call lives.
  driver::Program Program() const;

  // After the program has run.
  std::vector<NamedTensor> Outputs() const;
  void WriteOutputs();  // To the files of the request.

 private:
  struct Held {
    tools::Tensor tensor;
    SharedBytes bytes;
  };
  struct OutputFile {
    OutputFile(size_t output, size_t member, const std::string& path) : output(output), member(member), file(path) {}

    size_t output;
    size_t member;
    tools::TensorOutput file;
  };

  size_t InputPlace(const std::string& name) const;
  tools::Tensor& Hold(size_t input, size_t member, const tools::Tensor& zeros);
  void ReadInputs(const std::vector<NamedTensor>& tensors);
  void ReadAttributes();
  void ReadOutputs();
  size_t DynamicOutputCount() const;
  void MakeOutputs();
  std::string Label(const host::Parameter& parameter, size_t member) const;
  std::vector<std::string> Arguments(size_t parameters) const;
  tools::Tensor Result(size_t output, size_t member) const;

  const Operator& op_;
  const host::Signature& signature_;
  Request request_;
  host::Call call_;
  host::Plan plan_;
  std::vector<std::vector<Held>> inputs_;
  std::vector<std::vector<Held>> outputs_;
  std::list<OutputFile> files_;
  std::optional<Held> shapes_;  // Where the kernel reports the shapes that depend on data.
  std::vector<std::string> tiling_fields_;
  SharedBytes tiling_;
};

}  // namespace aicsim::launch
