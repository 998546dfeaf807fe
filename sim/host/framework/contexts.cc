// What lies behind a context, and the builders that fill it.
#include <deque>

#include "sim/host/include/base/context_builder/op_context_builders.h"

namespace aicsim::host {

struct Node {
  gert::ComputeNodeInfo info;
  gert::TilingState tiling;
  std::vector<void*> inputs;
  std::vector<void*> outputs;

  // What the node owns of those.
  std::deque<gert::Tensor> tensors;
  std::deque<gert::Range<gert::Shape>> ranges;
  std::vector<std::unique_ptr<uint8_t[]>> buffers;

  std::vector<AsyncAnyValue> slots;
  std::vector<AsyncAnyValue*> slot_pointers;
  KernelRunContext run{};
};

namespace {

template <class T>
const T* ElementOrNull(const std::vector<T>& elements, size_t index) {
  return index < elements.size() ? &elements[index] : nullptr;
}

template <class T>
T& Grown(std::vector<T>& elements, size_t index) {
  if (index >= elements.size()) elements.resize(index + 1);
  return elements[index];
}

}  // namespace

NodeBuilder::NodeBuilder() : node_(std::make_shared<Node>()) {}

gert::ComputeNodeInfo& NodeBuilder::info() { return node_->info; }
gert::TilingState& NodeBuilder::tiling() { return node_->tiling; }

void NodeBuilder::Declare(const std::vector<uint32_t>& input_counts, const std::vector<uint32_t>& output_counts) {
  const auto declare = [](const std::vector<uint32_t>& counts, auto& declared, auto& descriptions) {
    declared.clear();
    size_t start = 0;
    for (const uint32_t count : counts) {
      declared.push_back({start, count});
      start += count;
    }
    descriptions.resize(start);
  };
  declare(input_counts, info().declared_inputs, info().inputs);
  declare(output_counts, info().declared_outputs, info().outputs);
}

void NodeBuilder::Describe(bool is_output, size_t index, ge::DataType dtype, ge::Format origin, ge::Format storage) {
  Grown(is_output ? info().outputs : info().inputs, index) = {dtype, {origin, storage, {}}};
}

void NodeBuilder::SetTensors(bool is_output, const std::vector<gert::Tensor*>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    SetValue(is_output, i, tensors[i]);
    gert::CompileTimeTensorDesc& description = Grown(is_output ? info().outputs : info().inputs, i);
    if (tensors[i] != nullptr) description = *tensors[i];
  }
}

void NodeBuilder::SetRanges(const std::vector<gert::TensorRange*>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    SetValue(false, i, inputs[i]);
    if (inputs[i] != nullptr) Grown(info().inputs, i) = *inputs[i]->GetMax();
  }
}

void NodeBuilder::SetValue(bool is_output, size_t index, const void* value) {
  Grown(is_output ? node_->outputs : node_->inputs, index) = const_cast<void*>(value);
}

void NodeBuilder::Own(std::unique_ptr<uint8_t[]> buffer) { node_->buffers.push_back(std::move(buffer)); }

void NodeBuilder::MakeOutputShapes() {
  for (size_t i = 0; i < info().outputs.size(); ++i) SetValue(true, i, &node_->tensors.emplace_back());
}

void NodeBuilder::MakeOutputRanges() {
  for (size_t i = 0; i < info().outputs.size(); ++i) {
    gert::Shape* min = &node_->tensors.emplace_back().MutableOriginShape();
    gert::Shape* max = &node_->tensors.emplace_back().MutableOriginShape();
    SetValue(true, i, &node_->ranges.emplace_back(min, max));
  }
}

std::shared_ptr<KernelRunContext> NodeBuilder::Finish() {
  Node& node = *node_;
  node.slots.clear();
  node.slot_pointers.clear();
  for (void* value : node.inputs) node.slots.push_back({{value}});
  for (void* value : node.outputs) node.slots.push_back({{value}});
  for (AsyncAnyValue& slot : node.slots) node.slot_pointers.push_back(&slot);
  node.run = {node.inputs.size(), node.outputs.size(), node.slot_pointers.data(), &node};
  return {node_, &node.run};
}

}  // namespace aicsim::host

namespace gert {

using aicsim::host::ElementOrNull;

const AnchorInstanceInfo* ComputeNodeInfo::GetInputInstanceInfo(size_t declared) const {
  return ElementOrNull(declared_inputs, declared);
}

const AnchorInstanceInfo* ComputeNodeInfo::GetOutputInstanceInfo(size_t declared) const {
  return ElementOrNull(declared_outputs, declared);
}

const CompileTimeTensorDesc* ComputeNodeInfo::GetInputTdInfo(size_t index) const {
  return index < inputs.size() && inputs[index].IsExist() ? &inputs[index] : nullptr;
}

const CompileTimeTensorDesc* ComputeNodeInfo::GetOutputTdInfo(size_t index) const {
  return index < outputs.size() && outputs[index].IsExist() ? &outputs[index] : nullptr;
}

void* KernelContext::Input(size_t index) const {
  return index < run_.input_size ? run_.values[index]->data.pointer : nullptr;
}

void* KernelContext::Output(size_t index) const {
  return index < run_.output_size ? run_.values[run_.input_size + index]->data.pointer : nullptr;
}

const ComputeNodeInfo* ExtendedKernelContext::GetComputeNodeInfo() const { return &run_.node->info; }

size_t ExtendedKernelContext::Flat(size_t declared, size_t member) const {
  const AnchorInstanceInfo* run = GetIrInputInstanceInfo(declared);
  return run != nullptr && member < run->count ? run->start + member : SIZE_MAX;
}

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const {
  return GetInputDesc(index) != nullptr ? GetInputDesc(index)->GetDataType() : ge::DT_UNDEFINED;
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const {
  return index < GetComputeNodeOutputNum() ? run_.node->info.outputs[index].GetDataType() : ge::DT_UNDEFINED;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype) {
  if (index >= GetComputeNodeOutputNum()) return ge::GRAPH_FAILED;
  run_.node->info.outputs[index].SetDataType(dtype);
  return ge::GRAPH_SUCCESS;
}

const Stride* TilingContext::StrideOf(const void* tensor) {
  const Stride* stride = tensor != nullptr ? &static_cast<const Tensor*>(tensor)->GetStride() : nullptr;
  return stride != nullptr && stride->GetDimNum() != 0 ? stride : nullptr;
}

TilingState& TilingContext::state() const { return run_.node->tiling; }

void* TilingContext::TilingOfSize(size_t bytes) {
  TilingData* data = GetRawTilingData();
  if (data == nullptr || bytes > data->GetCapacity()) return nullptr;
  data->SetDataSize(bytes);
  return data->GetData();
}

size_t* TilingContext::GetWorkspaceSizes(size_t count) {
  ContinuousVector* sizes = state().workspaces;
  if (sizes == nullptr || sizes->SetSize(count) != ge::GRAPH_SUCCESS) return nullptr;
  return static_cast<size_t*>(sizes->MutableData());
}

size_t TilingContext::GetWorkspaceNum() const {
  return state().workspaces != nullptr ? state().workspaces->GetSize() : 0;
}

}  // namespace gert
