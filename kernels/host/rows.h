// The host operators' arithmetic over dense runs of elements, in the best SIMD code that the host can run.
#pragma once

#include <cstddef>

#include "isa/numbers/dtype.h"

namespace aicsim::host {

// A run's length is a positive multiple of kRowLanes, and at most kMaxRow.
inline constexpr size_t kRowLanes = 64;
inline constexpr size_t kMaxRow = 1024;

// Each returns whether it met what its caller must refuse.
using RowFunction = bool (*)(const void* x, const void* y, void* out, size_t count);

struct RowFunctions {
  RowFunction divide = nullptr;        // Integers floor. Their divisors must be neither 0 nor, under the minimum, -1.
  RowFunction floor_divide = nullptr;  // Finds float32 subnormals.
  // For integers only; these write nothing.
  RowFunction find_zero_or_minus_one = nullptr;  // In y.
  RowFunction find_zero = nullptr;               // In y.
  RowFunction find_overflow = nullptr;
};

// Null where the dtype has no such function.
RowFunctions RowsOf(isa::DType dtype);

}  // namespace aicsim::host
