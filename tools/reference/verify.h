// Compares a whole output with its rule.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/reference/rules.h"
#include "tools/tensor/tensor.h"

namespace aicsim::tools {

struct Expectation {
  Rule rule = nullptr;
  bool flush = true;
  bool zero_divisors_defined = true;            // For integers. The vendor leaves them undefined.
  std::optional<Tolerance> tolerance;           // By default, what the suite promises.
  std::optional<std::vector<Element>> literal;  // The results themselves, in place of the rule's.
};

// Nothing if every element passes; otherwise how many fail, and the first of them.
std::optional<std::string> FindMismatch(const Expectation& expectation, const Tensor& x, const Tensor& y,
                                        const Tensor& out);

}  // namespace aicsim::tools
