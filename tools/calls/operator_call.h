// A call of any suite operator, on the device or on the host, with its output and what that output should be.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/host/host_operators.h"
#include "tools/reference/verify.h"
#include "tools/suite/suite.h"

namespace aicsim::tools {

// The operator's own name, from any letter case and with hyphens or underscores. Throws InputError if there is none.
std::string OperatorName(std::string_view spelling);
bool IsOperator(std::string_view spelling);

class OperatorCall {
 public:
  // Reads no data, so the tensors may be loaded afterwards. Throws InputError for operands that the operator refuses.
  OperatorCall(const sim::Device& device, std::string_view name, Tensor x, Tensor y, const Choices& choices = {});

  bool on_device() const { return operation_.has_value(); }
  std::string Explain() const;

  // Only a host operator refuses values.
  std::optional<host::Refusal> Run(sim::Device& device) const;

  const Tensor& output() const { return output_; }
  const Expectation& expectation() const { return expectation_; }

 private:
  std::string name_;
  Tensor x_;
  Tensor y_;
  Tensor output_;
  Expectation expectation_;
  std::optional<Operation> operation_;
};

}  // namespace aicsim::tools
