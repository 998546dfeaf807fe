#include "tiling/problem.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"

namespace aicsim::tiling {
namespace {

// Far past any memory, and low enough that no byte offset overflows.
constexpr int64_t kMaxElements = int64_t{1} << 56;

[[noreturn]] void RefuseShapes(const std::vector<Input>& inputs, const std::string& reason) {
  std::string shapes;
  for (const Input& input : inputs) shapes += (shapes.empty() ? "" : " and ") + ShapeText(input.shape);
  throw InputError(fmt::format("shapes {} {}", shapes, reason));
}

}  // namespace

Shape Input::Strides() const { return strides.empty() ? RowMajorStrides(shape) : strides; }

bool Input::dense() const {
  const Shape row_major = RowMajorStrides(shape);
  for (size_t a = 0; a < strides.size(); ++a) {
    if (shape[a] > 1 && strides[a] != row_major[a]) return false;
  }
  return true;
}

Shape Problem::shape() const {
  Shape result;
  for (const Input& input : inputs) {
    const std::optional<Shape> both = BroadcastShape(result, input.shape);
    if (!both) RefuseShapes(inputs, "do not broadcast");
    result = *both;
  }
  int64_t elements = 1;
  for (const int64_t extent : result) {
    if (extent > kMaxElements / elements) RefuseShapes(inputs, "broadcast to more than 2^56 elements");
    elements *= std::max<int64_t>(extent, 1);
  }
  return result;
}

Space Problem::Collapse(bool merge_axes) const {
  Space space{tensors()};
  if (output_bytes.empty() || space.tensors > kMaxTensors) {
    throw InputError(fmt::format("a kernel takes at least one output, and at most {} tensors in all", kMaxTensors));
  }
  const Shape extents = shape();
  if (std::count(extents.begin(), extents.end(), 0) > 0) {
    space.Append({0});
    return space;
  }

  std::vector<Axis> axes(extents.size());
  for (int t = 0; t < space.tensors; ++t) {
    const Input tensor = t < std::ssize(inputs) ? inputs[t] : Input{0, extents};
    const Shape strides = tensor.Strides();
    for (size_t a = 0, padding = extents.size() - strides.size(); a < strides.size(); ++a) {
      if (strides[a] < 0) throw InputError("strides must not be negative");
      axes[padding + a].extent = extents[padding + a];
      axes[padding + a].stride[t] = tensor.shape[a] == 1 ? 0 : strides[a];
    }
  }
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    merge_axes ? space.Fold(axis) : space.Append(axis);
    if (space.rank > kMaxRank) RefuseShapes(inputs, fmt::format("leave more than {} axes after collapsing", kMaxRank));
  }
  if (space.rank == 0) {
    space.Append({});
    space.axes[0].stride.fill(1);
  }
  return space;
}

std::string ExtentsText(const Space& space) {
  Shape shape;
  for (int a = 0; a < space.rank; ++a) shape.push_back(space.axes[a].extent);
  return ShapeText(shape);
}

}  // namespace aicsim::tiling
