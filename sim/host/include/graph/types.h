// The graph framework's dtypes, formats, shapes and statuses, as host code names them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/host/include/graph/c_types.h"

// To a kernel DT_INT8 is a macro, which it may test with #if, and host code in the same file still writes ge::DT_INT8.
// While the enumerations are defined, such macros give spare names. Afterwards they give `DT_FIRST + 2`, which serves
// both, since the preprocessor reads an enumerator as 0.
#undef AICSIM_DTYPE
#define AICSIM_DTYPE(code) DT_NUMBER_##code
#undef AICSIM_FORMAT
#define AICSIM_FORMAT(code) FORMAT_NUMBER_##code

namespace ge {

#define AICSIM_ENUMERATOR(name, code, bits) DT_##name = (code),
enum DataType : int { DT_FIRST, AICSIM_GRAPH_DTYPES(AICSIM_ENUMERATOR) };
#undef AICSIM_ENUMERATOR
#define AICSIM_ENUMERATOR(name) FORMAT_##name = C_FORMAT_##name,
enum Format : int { FORMAT_FIRST, AICSIM_GRAPH_FORMATS(AICSIM_ENUMERATOR) FORMAT_MAX = 0xFF };
#undef AICSIM_ENUMERATOR

#undef AICSIM_DTYPE
#define AICSIM_DTYPE(code) DT_FIRST + code  // NOLINT(bugprone-macro-parentheses)
#undef AICSIM_FORMAT
#define AICSIM_FORMAT(code) FORMAT_FIRST + code  // NOLINT(bugprone-macro-parentheses)
constexpr DataType operator+(DataType first, int code) { return static_cast<DataType>(int{first} + code); }
constexpr Format operator+(Format first, int code) { return static_cast<Format>(int{first} + code); }

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr graphStatus GRAPH_NODE_WITHOUT_CONST_INPUT = 50331648;
inline constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
inline constexpr graphStatus GRAPH_NULL_PTR = 50331538;
inline constexpr graphStatus GRAPH_MEMCPY_FAILED = 50331537;
inline constexpr graphStatus GRAPH_MEMSET_FAILED = 50331536;
inline constexpr graphStatus GRAPH_MATH_CAL_FAILED = 50331429;
inline constexpr graphStatus GRAPH_ADD_OVERFLOW = 50331428;
inline constexpr graphStatus GRAPH_MUL_OVERFLOW = 50331427;

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;
inline constexpr uint32_t kBitNumOfOneByte = 8;

// In bytes; for a dtype of less than a byte, its bits plus kDataTypeSizeBitOffset; -1 if it has no fixed size.
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t elements, DataType dtype);

// A format's number may also carry a sub-format and a block size.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xFFFF; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline int32_t GetC0Format(int32_t format) { return format >> 24 & 0xF; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) > 0; }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? int64_t{1} << (GetC0Format(format) - 1) : -1; }
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub) { return (primary & 0xFF) | (sub & 0xFFFF) << 8; }
const char* GetFormatName(Format format);

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char* text) : text_(text != nullptr ? text : "") {}
  AscendString(const char* text, size_t length) : text_(text, length) {}

  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  size_t Find(const AscendString& part) const { return text_.find(part.text_); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator!=(const AscendString& other) const { return text_ != other.text_; }
  bool operator<(const AscendString& other) const { return text_ < other.text_; }

 private:
  std::string text_;
};

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType dtype);
  static std::string FormatToSerialString(Format format);
  static DataType SerialStringToDataType(const std::string& name);
  static Format SerialStringToFormat(const std::string& name);
  static Format DataFormatToFormat(const std::string& name) { return SerialStringToFormat(name); }
  static AscendString DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
  static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
  static DataType AscendStringToDataType(const AscendString& name) { return SerialStringToDataType(name.GetString()); }
  static Format AscendStringToFormat(const AscendString& name) { return SerialStringToFormat(name.GetString()); }
  static bool GetDataTypeLength(DataType dtype, uint32_t& bytes);
};

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  graphStatus SetDim(size_t axis, int64_t extent) {
    if (axis < dims_.size()) dims_[axis] = extent;
    return axis < dims_.size() ? GRAPH_SUCCESS : GRAPH_FAILED;
  }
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
