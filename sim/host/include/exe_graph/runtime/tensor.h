// Shapes and tensors as an operator's shape inference and tiling see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>

#include "sim/host/include/graph/types.h"

namespace aicsim::host {

// One number for each axis. The checked accessors ignore an axis past the limit, as operators expect.
class Axes {
 public:
  static constexpr size_t kMaxDimNum = 25;

  Axes() = default;
  Axes(const std::initializer_list<int64_t>& values) {
    for (const int64_t value : values) Append(value);
  }

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  const int64_t& operator[](size_t axis) const { return values_[axis]; }
  int64_t& operator[](size_t axis) { return values_[axis]; }
  bool operator==(const Axes& other) const;
  bool operator!=(const Axes& other) const { return !(*this == other); }

 protected:
  int64_t Get(size_t axis) const { return axis < kMaxDimNum ? values_[axis] : INT64_MIN; }
  void Set(size_t axis, int64_t value) {
    if (axis >= kMaxDimNum) return;
    values_[axis] = value;
    if (axis >= rank_) rank_ = axis + 1;
  }
  void Append(int64_t value) { Set(rank_, value); }

 private:
  size_t rank_ = 0;
  int64_t values_[kMaxDimNum] = {};
};

}  // namespace aicsim::host

namespace gert {

struct Shape : aicsim::host::Axes {
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() {}  // Not defaulted, so that a constant needs no initialiser.
  Shape(const std::initializer_list<int64_t>& dims) : Axes(dims) {}

  int64_t GetDim(size_t axis) const { return Get(axis); }
  void SetDim(size_t axis, int64_t extent) { Set(axis, extent); }
  Shape& AppendDim(int64_t extent) { return Append(extent), *this; }
  int64_t GetShapeSize() const;  // 1 for a scalar, and kInvalidDimValue on overflow.
  bool IsScalar() const { return GetDimNum() == 0; }
  void SetScalar() { SetDimNum(0); }
};

struct Stride : aicsim::host::Axes {
  static constexpr int64_t kInvalidStrideValue = INT64_MIN;

  Stride() {}
  Stride(const std::initializer_list<int64_t>& strides) : Axes(strides) {}

  int64_t GetStride(size_t axis) const { return Get(axis); }
  void SetStride(size_t axis, int64_t stride) { Set(axis, stride); }
  Stride& AppendStride(int64_t stride) { return Append(stride), *this; }
};

class StorageShape {
 public:
  StorageShape() {}
  StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {}

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

// The axes that a change of format would add. No format is changed here.
struct ExpandDimsType {};

class StorageFormat {
 public:
  StorageFormat() {}
  StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType&) : origin_(origin), storage_(storage) {}

  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }
  ExpandDimsType GetExpandDimsType() const { return {}; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }
  bool operator==(const StorageFormat& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageFormat& other) const { return !(*this == other); }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
 public:
  CompileTimeTensorDesc() {}
  CompileTimeTensorDesc(ge::DataType dtype, const StorageFormat& format)
      : dtype_(dtype), format_(format), exists_(true) {}

  ge::DataType GetDataType() const { return dtype_; }
  const StorageFormat& GetFormat() const { return format_; }
  StorageFormat& MutableFormat() { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  ExpandDimsType GetExpandDimsType() const { return {}; }
  void SetDataType(ge::DataType dtype) { dtype_ = dtype; }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }
  bool IsExist() const { return exists_; }

 private:
  ge::DataType dtype_ = ge::DT_UNDEFINED;
  StorageFormat format_;
  bool exists_ = false;
};

enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
using TensorAddress = void*;

struct TensorData {
  explicit TensorData(TensorAddress data = nullptr, std::nullptr_t /*manager*/ = nullptr) : address(data) {}
  TensorData(TensorAddress data, std::nullptr_t /*manager*/, size_t /*bytes*/, TensorPlacement) : address(data) {}
  TensorAddress GetAddr() const { return address; }

  TensorAddress address;
};

// It does not own its data. The shape comes first, because operators cast between the two.
class Tensor : private StorageShape, public CompileTimeTensorDesc {
 public:
  Tensor() {}
  Tensor(const StorageShape& shape, const StorageFormat& format, ge::DataType dtype)
      : Tensor(shape, format, kTensorPlacementEnd, dtype, nullptr) {}
  Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType dtype,
         TensorAddress address)
      : StorageShape(shape), CompileTimeTensorDesc(dtype, format), placement_(placement), address_(address) {}

  // A tensor with its data after it in memory.
  static std::unique_ptr<uint8_t[]> CreateFollowing(int64_t elements, ge::DataType dtype, size_t& total_bytes);

  const StorageShape& GetShape() const { return *this; }
  StorageShape& GetShape() { return *this; }
  using StorageShape::GetOriginShape;
  using StorageShape::GetStorageShape;
  using StorageShape::MutableOriginShape;
  using StorageShape::MutableStorageShape;
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), GetDataType())); }

  TensorPlacement GetPlacement() const { return placement_; }
  void SetPlacement(TensorPlacement placement) { placement_ = placement; }
  void SetData(const TensorData& data) { address_ = data.address, placement_ = kOnHost; }
  TensorData GetTensorData() const { return TensorData(const_cast<void*>(GetAddr())); }
  const void* GetAddr() const { return placement_ == kFollowing ? this + 1 : address_; }
  void* GetAddr() { return placement_ == kFollowing ? this + 1 : address_; }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
  template <class T>
  T* GetData() {
    return static_cast<T*>(GetAddr());
  }

  // A tensor with strides is a view.
  const Stride& GetStride() const { return stride_; }
  Stride& MutableStride() { return stride_; }
  int64_t GetOffset() const { return offset_; }
  void SetOffset(int64_t offset) { offset_ = offset; }

 private:
  TensorPlacement placement_ = kTensorPlacementEnd;
  void* address_ = nullptr;
  Stride stride_;
  int64_t offset_ = 0;
};
using TensorV2 = Tensor;

template <class T>
class Range {
 public:
  Range() = default;
  Range(T* min, T* max) : min_(min), max_(max) {}
  explicit Range(T* only) : Range(only, only) {}

  const T* GetMin() const { return min_; }
  const T* GetMax() const { return max_; }
  T* GetMin() { return min_; }
  T* GetMax() { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }
  bool operator==(const Range& other) const { return *min_ == *other.min_ && *max_ == *other.max_; }

 private:
  T* min_ = nullptr;
  T* max_ = nullptr;
};
using TensorRange = Range<Tensor>;

}  // namespace gert
