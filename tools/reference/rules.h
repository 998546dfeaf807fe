// What each operator must give for one pair of elements, written from its definition and not from its kernel.
#pragma once

#include <string_view>

#include "tools/reference/element.h"

namespace aicsim::tools {

// Before its last rounding to the dtype. `flush` is the device's treatment of float32 and bfloat16 subnormals.
using Rule = Element (*)(isa::DType dtype, const Element& x, const Element& y, bool flush);

Element Divide(isa::DType dtype, const Element& x, const Element& y, bool flush);
Element FloorDivide(isa::DType dtype, const Element& x, const Element& y, bool flush);
Element ExpOfDifference(isa::DType dtype, const Element& x, const Element& y, bool flush);

struct Tolerance {
  enum class Kind { kExact, kUlp, kNorm, kExpDif };

  Kind kind = Kind::kExact;
  double amount = 0;

  // "exact", "ulp:N", "norm:N" or "expdif".
  static Tolerance Parse(std::string_view text);
  // What the suite promises for this rule and dtype.
  static Tolerance Of(Rule rule, isa::DType dtype);

  bool Admits(isa::DType dtype, const Element& got, const Element& expected, const Element& x, const Element& y) const;
};

}  // namespace aicsim::tools
