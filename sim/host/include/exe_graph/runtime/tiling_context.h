// The contexts in which an operator's shape inference and tiling run.
//
// A plain index counts through the flat list of tensors. A `declared` index counts the inputs of the OpDef, each of
// which is a run of that list. Getters give null for what is absent or out of range, and operators test for that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/host/include/exe_graph/runtime/runtime_attrs.h"
#include "sim/host/include/exe_graph/runtime/tensor.h"

namespace fe {
class PlatFormInfos;
}
namespace aicsim::host {
struct Node;
}

using UINT32 = unsigned int;

struct AsyncAnyValue {
  union {
    void* pointer;
  } data;
};

// All that any context holds. Tests reach into it to hide an input.
struct KernelRunContext {
  size_t input_size;
  size_t output_size;
  AsyncAnyValue** values;  // The inputs, then the outputs.
  aicsim::host::Node* node;
};

namespace gert {

struct AnchorInstanceInfo {
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }

  size_t start = 0;
  size_t count = 0;
};

struct ComputeNodeInfo {
  const char* GetNodeType() const { return type.c_str(); }
  const char* GetNodeName() const { return name.c_str(); }
  size_t GetIrInputsNum() const { return declared_inputs.size(); }
  size_t GetIrOutputsNum() const { return declared_outputs.size(); }
  size_t GetInputsNum() const { return inputs.size(); }
  size_t GetOutputsNum() const { return outputs.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t declared) const;
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t declared) const;
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const;
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const;
  const RuntimeAttrs* GetAttrs() const { return &attributes; }

  std::string type;
  std::string name;
  std::vector<AnchorInstanceInfo> declared_inputs;
  std::vector<AnchorInstanceInfo> declared_outputs;
  std::vector<CompileTimeTensorDesc> inputs;
  std::vector<CompileTimeTensorDesc> outputs;
  RuntimeAttrs attributes;
};

class KernelContext {
 public:
  size_t GetInputNum() const { return run_.input_size; }
  size_t GetOutputNum() const { return run_.output_size; }
  template <class T>
  const T* GetInputPointer(size_t index) const {
    return static_cast<const T*>(Input(index));
  }
  template <class T>
  T GetInputValue(size_t index) const {
    return (T)Input(index);
  }
  const char* GetInputStrPointer(size_t index) const { return GetInputPointer<char>(index); }
  template <class T>
  T* GetOutputPointer(size_t index) const {
    return static_cast<T*>(Output(index));
  }

 protected:
  void* Input(size_t index) const;
  void* Output(size_t index) const;

  KernelRunContext run_;
};

class ExtendedKernelContext : protected KernelContext {
 public:
  const ComputeNodeInfo* GetComputeNodeInfo() const;
  const char* GetNodeName() const { return GetComputeNodeInfo()->GetNodeName(); }
  const char* GetNodeType() const { return GetComputeNodeInfo()->GetNodeType(); }
  const char* GetKernelName() const { return GetNodeName(); }
  const char* GetKernelType() const { return GetNodeType(); }
  size_t GetComputeNodeInputNum() const { return GetComputeNodeInfo()->GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetComputeNodeInfo()->GetOutputsNum(); }
  const RuntimeAttrs* GetAttrs() const { return GetComputeNodeInfo()->GetAttrs(); }
  auto GetIrInputInstanceInfo(size_t declared) const { return GetComputeNodeInfo()->GetInputInstanceInfo(declared); }
  auto GetIrOutputInstanceInfo(size_t declared) const { return GetComputeNodeInfo()->GetOutputInstanceInfo(declared); }

  auto GetInputDesc(size_t index) const { return GetComputeNodeInfo()->GetInputTdInfo(index); }
  auto GetOutputDesc(size_t index) const { return GetComputeNodeInfo()->GetOutputTdInfo(index); }

// Given GetInputX, defines the three forms that take a declared index.
#define AICSIM_BY_DECLARATION(What)                                                                                   \
  auto GetDynamicInput##What(size_t declared, size_t member) const { return GetInput##What(Flat(declared, member)); } \
  auto GetOptionalInput##What(size_t declared) const { return GetInput##What(Flat(declared, 0)); }                    \
  auto GetRequiredInput##What(size_t declared) const { return GetInput##What(Flat(declared, 0)); }
  AICSIM_BY_DECLARATION(Desc)

 protected:
  size_t Flat(size_t declared, size_t member) const;  // Out of range if there is no such tensor.
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  ge::DataType GetInputDataType(size_t index) const;
  AICSIM_BY_DECLARATION(DataType)
  ge::DataType GetOutputDataType(size_t index) const;
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  const Tensor* GetInputTensor(size_t index) const { return GetInputPointer<Tensor>(index); }
  AICSIM_BY_DECLARATION(Tensor)
  const Shape* GetInputShape(size_t index) const { return GetInputPointer<Shape>(index); }
  AICSIM_BY_DECLARATION(Shape)
  Shape* GetOutputShape(size_t index) { return GetOutputPointer<Shape>(index); }
};

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const TensorRange* GetInputTensorRange(size_t index) const { return GetInputPointer<TensorRange>(index); }
  AICSIM_BY_DECLARATION(TensorRange)
  const Range<Shape>* GetInputShapeRange(size_t index) const { return GetInputPointer<Range<Shape>>(index); }
  AICSIM_BY_DECLARATION(ShapeRange)
  Range<Shape>* GetOutputShapeRange(size_t index) { return GetOutputPointer<Range<Shape>>(index); }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  const char* GetCompiledJson() const { return GetInputStrPointer(0); }
  fe::PlatFormInfos* GetPlatformInfo() const { return static_cast<fe::PlatFormInfos*>(Input(1)); }
  template <class T>
  T* GetCompiledInfo() {
    return GetOutputPointer<T>(0);
  }
};

struct Dim3 {
  Dim3(uint32_t along_x, uint32_t along_y = 1, uint32_t along_z = 1) : x(along_x), y(along_y), z(along_z) {}

  uint32_t x, y, z;
};

// What a tiling function is given besides tensors and attributes, and what it decides.
struct TilingState {
  const void* compile_info = nullptr;
  fe::PlatFormInfos* platform = nullptr;
  int32_t deterministic = 0;
  int32_t deterministic_level = 0;
  TilingData* data = nullptr;
  ContinuousVector* workspaces = nullptr;

  uint64_t key = 0;
  uint32_t blocks = 0;
  uint32_t aicpu_blocks = 0;
  uint32_t schedule_mode = 0;
  uint32_t dynamic_ub_bytes = 0;
  int32_t condition = 0;
  bool needs_atomic = false;
  Dim3 simt_grid = 0;
  Dim3 simt_block = 0;
};

class TilingContext : public ExtendedKernelContext {
 public:
  const Tensor* GetInputTensor(size_t index) const { return GetInputPointer<Tensor>(index); }
  AICSIM_BY_DECLARATION(Tensor)
  const StorageShape* GetInputShape(size_t index) const { return GetInputPointer<StorageShape>(index); }
  AICSIM_BY_DECLARATION(Shape)
  const StorageShape* GetOutputShape(size_t index) const { return GetOutputPointer<StorageShape>(index); }

  const Stride* GetInputStride(size_t index) const { return StrideOf(Input(index)); }
  AICSIM_BY_DECLARATION(Stride)
  int64_t GetInputOffset(size_t index) const { return InputIsView(index) ? GetInputTensor(index)->GetOffset() : -1; }
  AICSIM_BY_DECLARATION(Offset)
  const Stride* GetOutputStride(size_t index) const { return StrideOf(Output(index)); }
  bool InputIsView(size_t index) const { return GetInputStride(index) != nullptr; }
  bool OutputIsView(size_t index) const { return GetOutputStride(index) != nullptr; }
  bool DynamicInputIsView(size_t declared, size_t member) const { return InputIsView(Flat(declared, member)); }
  bool OptionalInputIsView(size_t declared) const { return DynamicInputIsView(declared, 0); }
  bool RequiredInputIsView(size_t declared) const { return DynamicInputIsView(declared, 0); }

  const void* GetCompileInfo() const { return state().compile_info; }
  template <class T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(GetCompileInfo());
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return state().platform; }
  int32_t GetDeterministic() const { return state().deterministic; }
  int32_t GetDeterministicLevel() const { return state().deterministic_level; }

  TilingData* GetRawTilingData() { return state().data; }
  // Also sets the tiling's size to that of a T.
  template <class T>
  T* GetTilingData() {
    return static_cast<T*>(TilingOfSize(sizeof(T)));
  }
  size_t* GetWorkspaceSizes(size_t count);
  size_t GetWorkspaceNum() const;

#define AICSIM_DECISION(Type, Name, member)         \
  Type Get##Name() const { return state().member; } \
  ge::graphStatus Set##Name(Type value) { return state().member = value, ge::GRAPH_SUCCESS; }
  AICSIM_DECISION(uint64_t, TilingKey, key)
  AICSIM_DECISION(uint32_t, BlockDim, blocks)
  AICSIM_DECISION(uint32_t, SimdNumBlocks, blocks)
  AICSIM_DECISION(uint32_t, AicpuBlockDim, aicpu_blocks)
  AICSIM_DECISION(uint32_t, AicpuNumBlocks, aicpu_blocks)
  AICSIM_DECISION(uint32_t, ScheduleMode, schedule_mode)
  AICSIM_DECISION(uint32_t, LocalMemorySize, dynamic_ub_bytes)
  AICSIM_DECISION(uint32_t, DynUBufSize, dynamic_ub_bytes)
  AICSIM_DECISION(int32_t, TilingCond, condition)
  AICSIM_DECISION(bool, NeedAtomic, needs_atomic)
#undef AICSIM_DECISION
  bool NeedAtomic() const { return GetNeedAtomic(); }
  const Dim3* GetSimtGridDim() const { return &state().simt_grid; }
  const Dim3* GetSimtBlockDim() const { return &state().simt_block; }
  ge::graphStatus SetSimtGridDim(const Dim3& grid) { return state().simt_grid = grid, ge::GRAPH_SUCCESS; }
  ge::graphStatus SetSimtBlockDim(const Dim3& block) { return state().simt_block = block, ge::GRAPH_SUCCESS; }

 private:
  static const Stride* StrideOf(const void* tensor);
  TilingState& state() const;
  void* TilingOfSize(size_t bytes);
};
#undef AICSIM_BY_DECLARATION

}  // namespace gert
