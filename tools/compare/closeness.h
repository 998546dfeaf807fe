// Whether the elements of two tensors are the same but for rounding.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "tools/tensor/tensor.h"

namespace aicsim::tools {

// An element is right if |got - expected| <= atol + rtol * |expected|. NaN equals NaN.
struct Closeness {
  double rtol = NAN;  // By default 1e-5 for float32, 2e-3 for float16, 1.6e-2 for bfloat16, and 0 for integers.
  double atol = NAN;  // By default rtol times the mean magnitude of what is expected.

  // With the defaults filled in.
  Closeness For(isa::DType dtype, const Tensor& expected) const;
};

// By element, in row-major order; empty if none is wrong. Both are dense and have the same number of elements.
std::vector<bool> WrongElements(const Tensor& got, const Tensor& expected, const Closeness& closeness);

// "12 of 4,096 elements differ; the first is [3, 5], which is 0.5 and not 1".
std::string DifferenceText(const Tensor& got, const Tensor& expected, const std::vector<bool>& wrong);

}  // namespace aicsim::tools
