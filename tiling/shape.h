// Shapes, as numpy has them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace aicsim::tiling {

using Shape = std::vector<int64_t>;

// Nothing for shapes that do not broadcast.
std::optional<Shape> BroadcastShape(const Shape& x, const Shape& y);
// In elements. They wrap for a shape too large to exist.
Shape RowMajorStrides(const Shape& shape);
// "512x256" or "scalar".
std::string ShapeText(const Shape& shape);

}  // namespace aicsim::tiling
