// The framework in which an operator's tiling function runs, declared and not defined. A kernel test includes its
// operator's host headers for their structs and constants, and those must compile. Calling into it fails to link.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "graph/types.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

// Its error log, of which aicsim has none.
#define REPORT_INNER_ERR_MSG(...) void(0)
#define REPORT_PREDEFINED_ERR_MSG(...) void(0)

namespace ge {

int GetSizeByDataType(DataType dtype);
int32_t GetPrimaryFormat(int32_t format);

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType dtype);
  static std::string FormatToSerialString(Format format);
};

}  // namespace ge

namespace gert {

struct Shape {
  static constexpr size_t kMaxDimNum = 25;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}  // Headers have constants of this type.

  size_t GetDimNum() const;
  void SetDimNum(size_t rank);
  int64_t GetDim(size_t axis) const;
  void SetDim(size_t axis, int64_t extent);
  Shape& AppendDim(int64_t extent);
  int64_t GetShapeSize() const;
  bool IsScalar() const;
  const int64_t& operator[](size_t axis) const;
  int64_t& operator[](size_t axis);
  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const;

 private:
  std::vector<int64_t> dims_;
};

struct Stride : Shape {
  int64_t GetStride(size_t axis) const;
  void SetStride(size_t axis, int64_t stride);
};

struct StorageShape {
  const Shape& GetShape() const;
  const Shape& GetOriginShape() const;
  const Shape& GetStorageShape() const;
};

struct CompileTimeTensorDesc {
  ge::DataType GetDataType() const;
  ge::Format GetOriginFormat() const;
  ge::Format GetStorageFormat() const;
};

struct Tensor : StorageShape, CompileTimeTensorDesc {
  int64_t GetShapeSize() const;
  size_t GetSize() const;
  template <class T>
  const T* GetData() const;
};

struct ContinuousVector {
  size_t GetSize() const;
  const void* GetData() const;
};

struct RuntimeAttrs {
  size_t GetAttrNum() const;
  const bool* GetBool(size_t index) const;
  const int64_t* GetInt(size_t index) const;
  const float* GetFloat(size_t index) const;
  const char* GetStr(size_t index) const;
  template <class T>
  const T* GetAttrPointer(size_t index) const;
};

struct TilingData {
  void* GetData() const;
  size_t GetCapacity() const;
  size_t GetDataSize() const;
  void SetDataSize(size_t bytes);
};

struct ComputeNodeInfo {
  size_t GetInputsNum() const;
  size_t GetOutputsNum() const;
};

struct ExtendedKernelContext {
  const char* GetNodeName() const;
  const char* GetNodeType() const;
  const ComputeNodeInfo* GetComputeNodeInfo() const;
  size_t GetComputeNodeInputNum() const;
  size_t GetComputeNodeOutputNum() const;
  const RuntimeAttrs* GetAttrs() const;
  const CompileTimeTensorDesc* GetInputDesc(size_t index) const;
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const;
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const;
  const Tensor* GetInputTensor(size_t index) const;
  const Tensor* GetOptionalInputTensor(size_t index) const;
  fe::PlatFormInfos* GetPlatformInfo() const;
};

struct InferShapeContext : ExtendedKernelContext {
  const Shape* GetInputShape(size_t index) const;
  Shape* GetOutputShape(size_t index);
};

struct TilingParseContext : ExtendedKernelContext {
  template <class T>
  T* GetCompiledInfo();
};

struct TilingContext : ExtendedKernelContext {
  const StorageShape* GetInputShape(size_t index) const;
  const StorageShape* GetOptionalInputShape(size_t index) const;
  const StorageShape* GetDynamicInputShape(size_t index, size_t member) const;
  const StorageShape* GetOutputShape(size_t index) const;
  bool InputIsView(size_t index) const;
  const Stride* GetInputStride(size_t index) const;
  template <class T = void>
  const T* GetCompileInfo() const;

  template <class T>
  T* GetTilingData();
  TilingData* GetRawTilingData();
  uint64_t GetTilingKey() const;
  ge::graphStatus SetTilingKey(uint64_t key);
  uint32_t GetBlockDim() const;
  ge::graphStatus SetBlockDim(uint32_t blocks);
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks);
  ge::graphStatus SetScheduleMode(uint32_t mode);
  ge::graphStatus SetLocalMemorySize(uint32_t bytes);
  size_t* GetWorkspaceSizes(size_t count);
};

}  // namespace gert
