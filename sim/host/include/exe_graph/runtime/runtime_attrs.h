// An operator's attributes, and the buffers that its tiling fills.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "sim/host/include/graph/types.h"

namespace gert {

// Its elements follow it in memory.
class ContinuousVector {
 public:
  template <class T>
  static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
    return Create(capacity, sizeof(T));
  }

  size_t GetCapacity() const { return capacity_; }
  size_t GetSize() const { return size_; }
  ge::graphStatus SetSize(size_t size);
  const void* GetData() const { return this + 1; }
  void* MutableData() { return this + 1; }

 private:
  static std::unique_ptr<uint8_t[]> Create(size_t capacity, size_t element_bytes);

  size_t capacity_ = 0;
  size_t size_ = 0;
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

struct ContinuousVectorVector {
  size_t GetSize() const { return rows.size(); }
  const ContinuousVector* Get(size_t index) const;

  std::vector<std::shared_ptr<void>> rows;
};

// In the order of the OpDef. Every getter gives null past the last.
struct RuntimeAttrs {
  size_t GetAttrNum() const { return values.size(); }
  // The type is not checked: many operators read a 64-bit integer through a narrower one.
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    return static_cast<const T*>(At(index));
  }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  const void* At(size_t index) const;

  std::vector<std::shared_ptr<void>> values;
};

class TilingData {
 public:
  // Zeroed.
  static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity);

  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t bytes) { size_ = bytes; }
  void* GetData() { return this + 1; }
  const void* GetData() const { return this + 1; }

  // The start of that many more bytes, or null if they do not fit.
  void* Expand(size_t bytes);
  template <class T>
  ge::graphStatus Append(const T* values, size_t count) {
    void* room = Expand(count * sizeof(T));
    if (room != nullptr) std::memcpy(room, values, count * sizeof(T));
    return room != nullptr ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
  template <class T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }
  template <class T>
  TilingData& operator<<(const T& value) {
    return Append(value), *this;
  }

 private:
  size_t capacity_ = 0;
  size_t size_ = 0;
};

}  // namespace gert
