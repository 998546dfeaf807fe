// The graph framework's dtypes, formats, shapes and statuses, as host code names them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "isa/api/language/type_codes.h"

// Host code writes ge::DT_INT8, and a kernel later in the same file may test DT_INT8 with #if. `DT_FIRST + 2` serves
// both, since the preprocessor reads an enumerator as 0.
#undef AICSIM_DTYPE
#define AICSIM_DTYPE(code) DT_FIRST + code  // NOLINT(bugprone-macro-parentheses)
#undef AICSIM_FORMAT
#define AICSIM_FORMAT(code) FORMAT_FIRST + code  // NOLINT(bugprone-macro-parentheses)

namespace ge {

enum DataType : int { DT_FIRST, DT_STRING = 13, DT_UNDEFINED = 28, DT_MAX = 42 };
enum Format : int { FORMAT_FIRST, FORMAT_RESERVED = 40, FORMAT_MAX = 0xFF };
constexpr DataType operator+(DataType first, int code) { return static_cast<DataType>(int{first} + code); }
constexpr Format operator+(Format first, int code) { return static_cast<Format>(int{first} + code); }

using char_t = char;
using float32_t = float;
using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const {
    int64_t size = dims_.empty() ? 0 : 1;
    for (const int64_t dim : dims_) size *= dim;
    return size;
  }

  // Counting from the last axis, which is 1. Missing axes have one element.
  uint32_t Back(size_t axis) const {
    return axis <= dims_.size() ? static_cast<uint32_t>(dims_[dims_.size() - axis]) : 1;
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge

using ge::DT_FIRST;
using ge::FORMAT_FIRST;
