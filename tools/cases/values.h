// The data of a case's operands: "lo..hi" with values to plant after it, or a literal list such as "[1 2 3]".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/reference/element.h"
#include "tools/tensor/tensor.h"

namespace aicsim::tools {

// "[1 2.5 -inf]", a complex number as re:im.
std::vector<Element> ParseList(isa::DType dtype, const std::string& text);

struct Values {
  enum class Kind { kDefault, kRange, kLiteral };

  Kind kind = Kind::kDefault;
  Element low;
  Element high;
  std::vector<Element> listed;  // The literal data, or the values to plant.

  static Values Parse(isa::DType dtype, const std::string& text);
};

// Planted values go where each of x's meets each of y's, and an ordinary value, as far as there is room.
void FillOperands(const Tensor& x, const Values& x_values, const Tensor& y, const Values& y_values,
                  const Shape& out_shape, uint64_t seed);

}  // namespace aicsim::tools
