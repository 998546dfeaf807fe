#include "kernels/host/host_operators.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/host/broadcast.h"
#include "tiling/shape.h"

namespace aicsim::host {
namespace {

using Cause = Refusal::Cause;
using tiling::BroadcastShape;
using tiling::ShapeText;

bool IsEmpty(const View& view) { return std::ranges::count(view.shape, 0) > 0; }

// In floating point, so that no shape can overflow.
bool DataFitsShape(const View& view) {
  if (std::ranges::any_of(view.shape, [](int64_t size) { return size < 0; })) return false;
  const auto held = static_cast<double>(view.data.size()) / Bytes(view.dtype);
  double needed = 1;
  if (view.strides.empty() || IsEmpty(view)) {
    for (const int64_t size : view.shape) needed *= static_cast<double>(size);
    return held == needed;
  }
  if (view.strides.size() != view.shape.size() || std::ranges::min(view.strides) < 0) return false;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    needed += static_cast<double>(view.shape[axis] - 1) * static_cast<double>(view.strides[axis]);
  }
  return held >= needed;
}

std::optional<Refusal> CheckParameters(bool supported, const View& x, const View& y, const View& out) {
  if (auto refusal = CheckOperands(x, y)) return refusal;
  if (!supported) return Refusal{Cause::kDType, fmt::format("the dtype {} is not supported", Name(x.dtype))};
  const auto shape = BroadcastShape(x.shape, y.shape);
  if (out.dtype != x.dtype) return Refusal{Cause::kDType, fmt::format("the output's dtype must be {}", Name(x.dtype))};
  if (out.shape != *shape || !out.strides.empty()) {
    return Refusal{Cause::kShape, fmt::format("the output must be dense, of shape {}", ShapeText(*shape))};
  }
  for (const auto& [name, view] : {std::pair("x", &x), {"y", &y}, {"the output", &out}}) {
    if (DataFitsShape(*view)) continue;
    return Refusal{Cause::kData, fmt::format("{} has {} bytes, which contradicts its shape {}", name, view->data.size(),
                                             ShapeText(view->shape))};
  }
  return std::nullopt;
}

// One scan of y alone settles the usual case.
std::optional<Refusal> CheckDivisors(const RowFunctions& rows, const View& x, const View& y, const View& out,
                                     int threads) {
  if (rows.find_zero == nullptr || !ForEachRow(rows.find_zero_or_minus_one, y, y, y.shape, nullptr, threads))
    return std::nullopt;
  if (ForEachRow(rows.find_zero, y, y, y.shape, nullptr, threads))
    return Refusal{Cause::kZeroDivisor, "y holds a zero divisor"};
  if (ForEachRow(rows.find_overflow, x, y, out.shape, nullptr, threads)) {
    return Refusal{Cause::kOverflow, fmt::format("the smallest {} divided by -1 overflows", Name(x.dtype))};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Refusal> CheckOperands(const View& x, const View& y) {
  if (x.dtype != y.dtype) {
    return Refusal{Cause::kDType,
                   fmt::format("x is {} and y is {}, but they need one dtype", Name(x.dtype), Name(y.dtype))};
  }
  if (BroadcastShape(x.shape, y.shape)) return std::nullopt;
  return Refusal{Cause::kShape,
                 fmt::format("the shapes {} and {} do not broadcast", ShapeText(x.shape), ShapeText(y.shape))};
}

std::optional<Refusal> AicpuDiv(const View& x, const View& y, const View& out, int threads) {
  const RowFunctions rows = RowsOf(x.dtype);
  if (auto refusal = CheckParameters(rows.divide != nullptr, x, y, out)) return refusal;
  if (auto refusal = CheckDivisors(rows, x, y, out, threads)) return refusal;
  ForEachRow(rows.divide, x, y, out.shape, out.data.data(), threads);
  return std::nullopt;
}

std::optional<Refusal> FoldFloorDiv(std::span<const View> inputs, const View& out, int threads) {
  if (inputs.size() != 2) return Refusal{Cause::kInputCount, fmt::format("it takes 2 inputs, not {}", inputs.size())};
  const View& x = inputs[0];
  const View& y = inputs[1];
  const RowFunctions rows = RowsOf(x.dtype);
  if (auto refusal = CheckParameters(rows.floor_divide != nullptr, x, y, out)) return refusal;
  if (IsEmpty(out)) return Refusal{Cause::kData, "an input is empty"};
  if (auto refusal = CheckDivisors(rows, x, y, out, threads)) return refusal;
  if (ForEachRow(rows.floor_divide, x, y, out.shape, out.data.data(), threads)) {
    return Refusal{Cause::kSubnormal, "an operand or a quotient is subnormal, which the device would flush"};
  }
  return std::nullopt;
}

}  // namespace aicsim::host
