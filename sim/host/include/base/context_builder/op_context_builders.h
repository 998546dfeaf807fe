// Builders of the contexts in which an operator's functions run, for its tests and for aicsim itself. A context
// points to the tensors and buffers that it is given, so those must outlive it.
#pragma once

#include <memory>
#include <vector>

#include "sim/host/include/register/op_impl_registry.h"

namespace aicsim::host {

// The part of a builder that is the same for every context.
class NodeBuilder {
 protected:
  NodeBuilder();

  gert::ComputeNodeInfo& info();
  gert::TilingState& tiling();
  void Declare(const std::vector<uint32_t>& input_counts, const std::vector<uint32_t>& output_counts);
  void Describe(bool is_output, size_t index, ge::DataType dtype, ge::Format origin, ge::Format storage);
  void SetTensors(bool is_output, const std::vector<gert::Tensor*>& tensors);  // A null one is absent.
  void SetRanges(const std::vector<gert::TensorRange*>& inputs);
  void SetValue(bool is_output, size_t index, const void* value);
  void Own(std::unique_ptr<uint8_t[]> buffer);
  void MakeOutputShapes();
  void MakeOutputRanges();
  std::shared_ptr<KernelRunContext> Finish();

  std::shared_ptr<Node> node_;
};

// An attribute as RuntimeAttrs holds it.
std::shared_ptr<void> Stored(bool value);
std::shared_ptr<void> Stored(int64_t value);
std::shared_ptr<void> Stored(float value);
std::shared_ptr<void> Stored(const ge::AscendString& value);
std::shared_ptr<void> Stored(const std::vector<bool>& values);
std::shared_ptr<void> Stored(const std::vector<int64_t>& values);
std::shared_ptr<void> Stored(const std::vector<float>& values);
std::shared_ptr<void> Stored(const std::vector<ge::AscendString>& values);
std::shared_ptr<void> Stored(const std::vector<std::vector<int64_t>>& rows);

}  // namespace aicsim::host

namespace gert {

template <class Context>
class ContextHolder {
 public:
  ContextHolder() = default;
  explicit ContextHolder(std::shared_ptr<KernelRunContext> run) : run_(std::move(run)) {}
  Context* GetContext() const { return reinterpret_cast<Context*>(run_.get()); }

 private:
  std::shared_ptr<KernelRunContext> run_;
};

template <class Self>
class OpContextBuilderBase : protected aicsim::host::NodeBuilder {
 public:
  Self& OpType(const ge::AscendString& type) { return info().type = type.GetString(), self(); }
  Self& OpName(const ge::AscendString& name) { return info().name = name.GetString(), self(); }
  Self& IONum(size_t inputs, size_t outputs) {
    return IOInstanceNum(std::vector<uint32_t>(inputs, 1), std::vector<uint32_t>(outputs, 1));
  }
  Self& IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs) {
    return Declare(inputs, outputs), self();
  }

#define AICSIM_APPEND(...)                                                          \
  Self& AppendAttr(__VA_ARGS__ value) {                                             \
    return info().attributes.values.push_back(aicsim::host::Stored(value)), self(); \
  }
  AICSIM_APPEND(bool)
  AICSIM_APPEND(int64_t)
  AICSIM_APPEND(float)
  AICSIM_APPEND(const ge::AscendString&)
  AICSIM_APPEND(const std::vector<bool>&)
  AICSIM_APPEND(const std::vector<int64_t>&)
  AICSIM_APPEND(const std::vector<float>&)
  AICSIM_APPEND(const std::vector<ge::AscendString>&)
  AICSIM_APPEND(const std::vector<std::vector<int64_t>>&)
#undef AICSIM_APPEND

  Self& InputTensorDesc(size_t index, ge::DataType dtype, ge::Format origin, ge::Format storage, ExpandDimsType = {}) {
    return Describe(false, index, dtype, origin, storage), self();
  }
  Self& OutputTensorDesc(size_t index, ge::DataType dtype, ge::Format origin, ge::Format storage, ExpandDimsType = {}) {
    return Describe(true, index, dtype, origin, storage), self();
  }

 protected:
  Self& self() { return static_cast<Self&>(*this); }
};

struct OpInferDataTypeContextBuilder : OpContextBuilderBase<OpInferDataTypeContextBuilder> {
  auto& OutputTensorDesc(size_t index, ge::Format origin, ge::Format storage, ExpandDimsType = {}) {
    return Describe(true, index, ge::DT_UNDEFINED, origin, storage), *this;
  }
  auto Build() { return ContextHolder<InferDataTypeContext>(Finish()); }
};

struct OpInferShapeContextBuilder : OpContextBuilderBase<OpInferShapeContextBuilder> {
  auto& InputTensors(const std::vector<Tensor*>& tensors) { return SetTensors(false, tensors), *this; }
  auto Build() { return MakeOutputShapes(), ContextHolder<InferShapeContext>(Finish()); }
};

struct OpInferShapeRangeContextBuilder : OpContextBuilderBase<OpInferShapeRangeContextBuilder> {
  auto& InputTensorsRange(const std::vector<TensorRange*>& ranges) { return SetRanges(ranges), *this; }
  auto Build() { return MakeOutputRanges(), ContextHolder<InferShapeRangeContext>(Finish()); }
};

struct OpKernelContextBuilder : OpContextBuilderBase<OpKernelContextBuilder> {
  auto& Inputs(const std::vector<void*>& values) {
    for (size_t i = 0; i < values.size(); ++i) SetValue(false, i, values[i]);
    return *this;
  }
  auto& Outputs(const std::vector<void*>& values) {
    for (size_t i = 0; i < values.size(); ++i) SetValue(true, i, values[i]);
    return *this;
  }
  auto Build() { return ContextHolder<KernelContext>(Finish()); }
};

struct OpTilingParseContextBuilder : OpContextBuilderBase<OpTilingParseContextBuilder> {
  auto& CompiledJson(const char* json) { return SetValue(false, 0, json), *this; }
  auto& PlatformInfo(const void* platform) { return SetValue(false, 1, platform), *this; }
  auto& CompiledInfo(const void* compile_info) { return SetValue(true, 0, compile_info), *this; }
  auto Build() { return ContextHolder<TilingParseContext>(Finish()); }
};

struct OpTilingContextBuilder : OpContextBuilderBase<OpTilingContextBuilder> {
  auto& InputTensors(const std::vector<Tensor*>& tensors) { return SetTensors(false, tensors), *this; }
  auto& OutputTensors(const std::vector<Tensor*>& tensors) { return SetTensors(true, tensors), *this; }
  auto& CompileInfo(const void* compile_info) { return tiling().compile_info = compile_info, *this; }
  auto& PlatformInfo(const void* platform) {
    return tiling().platform = static_cast<fe::PlatFormInfos*>(const_cast<void*>(platform)), *this;
  }
  auto& Deterministic(int32_t on) { return tiling().deterministic = on, *this; }
  auto& DeterministicLevel(int32_t level) { return tiling().deterministic_level = level, *this; }
  auto& TilingData(const gert::TilingData* data) { return tiling().data = const_cast<gert::TilingData*>(data), *this; }
  auto& TilingDataSize(size_t bytes) {
    std::unique_ptr<uint8_t[]> buffer = gert::TilingData::CreateCap(bytes);
    TilingData(reinterpret_cast<gert::TilingData*>(buffer.get()));
    return Own(std::move(buffer)), *this;
  }
  auto& Workspace(const ContinuousVector* sizes) {
    return tiling().workspaces = const_cast<ContinuousVector*>(sizes), *this;
  }
  auto Build() { return ContextHolder<TilingContext>(Finish()); }
};

}  // namespace gert
