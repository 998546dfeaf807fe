#include "tiling/shape.h"

namespace aicsim::tiling {

std::optional<Shape> BroadcastShape(const Shape& x, const Shape& y) {
  if (x.size() < y.size()) return BroadcastShape(y, x);
  Shape shape = x;
  for (size_t axis = 0; axis < y.size(); ++axis) {
    int64_t& size = shape[x.size() - y.size() + axis];
    if (size == 1) size = y[axis];
    if (y[axis] != 1 && y[axis] != size) return std::nullopt;
  }
  return shape;
}

Shape RowMajorStrides(const Shape& shape) {
  Shape strides(shape.size());
  uint64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = static_cast<int64_t>(stride);
  return strides;
}

std::string ShapeText(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text.empty() ? "scalar" : text;
}

}  // namespace aicsim::tiling
