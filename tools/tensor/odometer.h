// Visits the elements of a strided view in row-major order.
#pragma once

#include <cstdint>
#include <utility>

#include "tools/tensor/tensor.h"

namespace aicsim::tools {

class Odometer {
 public:
  Odometer(Shape shape, Shape strides)
      : shape_(std::move(shape)), strides_(std::move(strides)), index_(shape_.size()) {}

  // Over `tensor` as it is broadcast to `shape`.
  static Odometer Broadcasting(const Tensor& tensor, const Shape& shape) {
    Shape strides(shape.size());
    for (size_t axis = 0, lead = shape.size() - tensor.shape().size(); axis < tensor.shape().size(); ++axis) {
      strides[lead + axis] = tensor.shape()[axis] == 1 ? 0 : tensor.strides()[axis];
    }
    return {shape, strides};
  }

  const Shape& index() const { return index_; }
  int64_t offset() const { return offset_; }  // In elements.

  void Next() {
    for (size_t axis = shape_.size(); axis-- > 0;) {
      offset_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) return;
      offset_ -= strides_[axis] * std::exchange(index_[axis], 0);
    }
  }

 private:
  Shape shape_;
  Shape strides_;
  Shape index_;
  int64_t offset_ = 0;
};

}  // namespace aicsim::tools
