// The operators that run on a host CPU, with numpy's broadcasting and no timing model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/numbers/dtype.h"

namespace aicsim::host {

struct View {
  isa::DType dtype{};
  std::vector<int64_t> shape;
  std::span<std::byte> data;
  std::vector<int64_t> strides;  // In elements; empty for row-major, which an output must be.
};

struct Refusal {
  // The first four are invalid parameters; the rest depend on the values.
  enum class Cause { kInputCount, kDType, kShape, kData, kZeroDivisor, kOverflow, kSubnormal };
  static constexpr const char* kCauseNames[] = {"input-count",  "dtype",    "shape",    "data",
                                                "zero-divisor", "overflow", "subnormal"};

  Cause cause{};
  std::string reason;
};

// Refuses mixed dtypes and shapes that do not broadcast, as both operators do, before an output is made for them.
std::optional<Refusal> CheckOperands(const View& x, const View& y);

// The control CPU's Div: integers floor, and floats are plain IEEE. A refusal leaves `out` untouched. Large inputs use
// up to `threads` threads, which never changes a result.
std::optional<Refusal> AicpuDiv(const View& x, const View& y, const View& out, int threads = 1);

// Folds a FloorDiv of two constants to exactly the device's result, or declines. After declining for a subnormal
// number, `out` holds nothing of use.
std::optional<Refusal> FoldFloorDiv(std::span<const View> inputs, const View& out, int threads = 1);

}  // namespace aicsim::host
