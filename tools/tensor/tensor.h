// A tensor in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "isa/numbers/dtype.h"
#include "tiling/shape.h"

namespace aicsim::tools {

using tiling::Shape;
using tiling::ShapeText;

// Copies share their bytes.
class Tensor {
 public:
  static constexpr size_t kMaxRank = 64;  // As in numpy.

  Tensor() = default;
  // Zeroed. Strides are in elements, and empty for row-major. Refuses a size beyond the machine's memory.
  Tensor(isa::DType dtype, Shape shape, Shape strides = {});

  isa::DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  int64_t elements() const;
  bool dense() const;

  // The storage, from the first element to the last that the strides reach; aligned to a page.
  std::byte* data() const { return data_.get(); }
  uint64_t bytes() const { return bytes_; }

 private:
  isa::DType dtype_ = isa::DType::kF32;
  Shape shape_;
  Shape strides_;
  uint64_t bytes_ = 0;
  std::shared_ptr<std::byte> data_;
};

isa::DType ParseDType(std::string_view name);
// "512x256" or "scalar".
Shape ParseShape(std::string_view text);
Shape ParseStrides(std::string_view text, char separator, size_t rank);

}  // namespace aicsim::tools
