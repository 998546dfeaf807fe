#include "sim/host/framework/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "isa/record/error.h"
#include "sim/host/framework/columns.h"
#include "sim/host/framework/registry.h"
#include "sim/host/include/base/context_builder/op_context_builders.h"
#include "sim/host/include/register/tilingdata_base.h"
#include "sim/host/include/tiling/template_argument.h"
#include "sim/host/platform.h"
#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

using Side = std::vector<std::vector<TensorSpec>>;
using Functions = gert::OpImplKernelRegistry::OpImplFunctionsV2;

constexpr size_t kTilingCapacity = 800 << 10;  // As in the vendor's single-operator calls.
constexpr size_t kMaxWorkspaces = 16;

std::shared_ptr<void> StoredValue(const Value& value) {
  using enum Value::Kind;
  const int64_t integer = value.integers.empty() ? 0 : value.integers[0];
  switch (value.kind) {
    case kBool:
      return Stored(integer != 0);
    case kInt:
      return Stored(integer);
    case kFloat:
      return Stored(value.floats.empty() ? 0 : value.floats[0]);
    case kString:
      return Stored(ge::AscendString(value.text.c_str()));
    case kListBool:
      return Stored(std::vector<bool>(value.integers.begin(), value.integers.end()));
    case kListInt:
      return Stored(value.integers);
    case kListFloat:
      return Stored(value.floats);
    default:
      return Stored(value.rows);
  }
}

std::vector<int64_t> DimsOf(const gert::Shape& shape) {
  return {&shape[0], &shape[0] + std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum)};
}

bool IsKnown(const std::vector<int64_t>& shape) {
  return std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; });
}

// A call as contexts see it. As in the vendor's single-operator calls, an absent tensor keeps a null place in the
// flat list, so that the places of the others do not depend on it.
class CallNode : NodeBuilder {
 public:
  CallNode(const Call& call, const Functions& functions) {
    info().type = info().name = call.type;
    SetTensors(false, Flatten(call.inputs, info().declared_inputs));
    SetTensors(true, Flatten(call.outputs, info().declared_outputs));
    for (const Value& value : call.attributes) info().attributes.values.push_back(StoredValue(value));
    std::ranges::copy(functions.private_attrs.values, std::back_inserter(info().attributes.values));
  }

  using NodeBuilder::MakeOutputRanges;
  using NodeBuilder::MakeOutputShapes;
  using NodeBuilder::SetValue;
  using NodeBuilder::tiling;

  // Makes each input the range of just itself.
  void MakeInputRanges() {
    for (size_t i = 0; i < info().inputs.size(); ++i) {
      if (info().inputs[i].IsExist()) SetValue(false, i, &ranges_.emplace_back(&tensors_[i]));
    }
  }

  template <class Context>
  Context* As() {
    return reinterpret_cast<Context*>(Finish().get());
  }

  // Calls `visit` with the flat index, the declared index and the description of each output.
  template <class Visitor>
  void EachOutput(Call& call, Visitor visit) {
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      size_t flat = info().declared_outputs[i].start;
      for (TensorSpec& tensor : call.outputs[i]) visit(flat++, i, tensor);
    }
  }

 private:
  std::vector<gert::Tensor*> Flatten(const Side& side, std::vector<gert::AnchorInstanceInfo>& declared) {
    std::vector<gert::Tensor*> flat;
    for (const std::vector<TensorSpec>& members : side) {
      declared.push_back({flat.size(), members.size()});
      for (const TensorSpec& member : members) flat.push_back(&tensors_.emplace_back(TensorOf(member)));
      if (members.empty()) flat.push_back(nullptr), tensors_.emplace_back();
    }
    return flat;
  }

  static gert::Tensor TensorOf(const TensorSpec& spec) {
    if (spec.shape.size() > gert::Shape::kMaxDimNum) {
      throw InputError(fmt::format("a tensor has {} axes, and an operator takes at most {}", spec.shape.size(),
                                   gert::Shape::kMaxDimNum));
    }
    gert::StorageShape shape;
    for (const int64_t extent : spec.shape) shape.MutableOriginShape().AppendDim(extent);
    shape.MutableStorageShape() = shape.GetOriginShape();
    const auto format = static_cast<ge::Format>(spec.format);
    return gert::Tensor(shape, {format, format, {}}, gert::kOnHost, static_cast<ge::DataType>(spec.dtype),
                        const_cast<void*>(spec.data));
  }

  std::deque<gert::Tensor> tensors_;  // In the order of the flat lists.
  std::deque<gert::TensorRange> ranges_;
};

class Planner {
 public:
  Planner(const Signature& signature, Call call) : signature_(signature), plan_{.call = std::move(call)} {
    if (const Functions* found = gert::OpImplRegistry::GetInstance().GetOpImpl(signature.type)) functions_ = *found;
    if (!signature.runs_here) {
      throw InputError(
          fmt::format("{} is not for the {}: its OpDef lists {}", signature.type, ChipName(),
                      signature.chips.empty() ? "no chip" : Join(signature.chips) + ". AICSIM_CHIP chooses the chip"));
    }
    if (functions_.tiling == nullptr) {
      throw InputError(fmt::format("{} has no tiling function for the {}", signature.type, ChipName()));
    }
    TakeErrors();
  }

  Plan Make() {
    MatchDTypes();
    InferShapes();
    bool has_outputs = false;
    plan_.launches = signature_.launches_when_empty;
    for (size_t i = 0; i < call().outputs.size(); ++i) {
      const std::vector<std::string>& initial = signature_.outputs[i].initial_values;
      plan_.initial_values.push_back(initial.empty() ? "" : initial[std::min(plan_.column, initial.size() - 1)]);
      for (const TensorSpec& tensor : call().outputs[i]) {
        has_outputs = true;
        plan_.launches |= std::ranges::count(tensor.shape, 0) == 0 || signature_.outputs[i].shape_from_kernel;
      }
    }
    plan_.launches |= !has_outputs;
    if (plan_.launches) Tile();
    return plan_;
  }

 private:
  Call& call() { return plan_.call; }
  static std::string ChipName() { return Lowercase(ThePlatform().Text("version", "Short_SoC_version")); }

  [[noreturn]] void Refuse(const std::string& step = "") const {
    std::vector<std::string> lines = Split(TakeErrors(), '\n');
    std::erase(lines, "");
    throw InputError(fmt::format("{}'s tiling refused these inputs{}{}", signature_.type,
                                 step.empty() ? "" : ", in " + step,
                                 lines.empty() ? ", and gave no reason" : ":\n  " + Join(lines, "\n  ")));
  }

  void MatchDTypes() {
    for (size_t i = 0; i < call().outputs.size(); ++i) {
      if (const int input = signature_.InPlace(i); input >= 0) call().outputs[i] = call().inputs[input];
    }
    std::vector<size_t> columns = MatchingColumns(signature_, call());
    if (columns.empty()) throw InputError(Mismatch(signature_, call()));

    Call inferred = call();
    if (functions_.infer_datatype != nullptr && InferDTypes(columns[0], inferred)) {
      // The columns have the last word, since the function also serves processors that take other dtypes.
      if (std::vector<size_t> fewer = MatchingColumns(signature_, inferred); !fewer.empty()) {
        columns = std::move(fewer);
        call() = inferred;
      } else if (HaveOtherOutputs(columns)) {
        throw InputError(Mismatch(signature_, inferred));
      }
    }
    plan_.column = columns[0];
    TakeColumn(signature_, plan_.column, call());
  }

  bool HaveOtherOutputs(const std::vector<size_t>& columns) const {
    return std::ranges::any_of(signature_.outputs, [&](const Parameter& output) {
      return std::ranges::any_of(columns,
                                 [&](size_t column) { return DTypeIn(output, column) != DTypeIn(output, columns[0]); });
    });
  }

  // False if no output's dtype was open.
  bool InferDTypes(size_t column, Call& open) {
    Call likely = open;
    TakeColumn(signature_, column, likely);
    CallNode node(likely, functions_);
    bool is_needed = false;
    node.EachOutput(open, [&](size_t, size_t, TensorSpec& tensor) { is_needed |= tensor.dtype == TensorSpec::kOpen; });
    if (!is_needed) return false;
    auto* context = node.As<gert::InferDataTypeContext>();
    if (functions_.infer_datatype(context) != ge::GRAPH_SUCCESS) Refuse("InferDataType");
    node.EachOutput(open, [&](size_t flat, size_t, TensorSpec& tensor) {
      const ge::DataType dtype = context->GetOutputDataType(flat);
      if (tensor.dtype == TensorSpec::kOpen && dtype != ge::DT_UNDEFINED) tensor.dtype = dtype;
    });
    return true;
  }

  void InferShapes() {
    CallNode node(call(), functions_);
    bool is_needed = false;
    node.EachOutput(call(), [&](size_t, size_t, TensorSpec& tensor) { is_needed |= !tensor.has_shape; });
    if (!is_needed) return;
    if (functions_.infer_shape != nullptr) {
      node.MakeOutputShapes();
      auto* context = node.As<gert::InferShapeContext>();
      if (functions_.infer_shape(context) != ge::GRAPH_SUCCESS) Refuse("InferShape");
      node.EachOutput(call(),
                      [&](size_t flat, size_t, TensorSpec& tensor) { Offer(tensor, *context->GetOutputShape(flat)); });
    }
    is_needed = false;
    node.EachOutput(call(), [&](size_t, size_t, TensorSpec& tensor) { is_needed |= !tensor.has_shape; });
    if (is_needed && functions_.infer_shape_range != nullptr) {
      node.MakeInputRanges();
      node.MakeOutputRanges();
      auto* context = node.As<gert::InferShapeRangeContext>();
      if (functions_.infer_shape_range(context) != ge::GRAPH_SUCCESS) Refuse("InferShapeRange");
      node.EachOutput(call(), [&](size_t flat, size_t, TensorSpec& tensor) {
        Offer(tensor, *context->GetOutputShapeRange(flat)->GetMax());
      });
    }
    for (size_t i = 0; i < call().outputs.size(); ++i) SettleShapes(signature_.outputs[i], call().outputs[i]);
  }

  static void Offer(TensorSpec& tensor, const gert::Shape& shape) {
    if (tensor.has_shape || !IsKnown(DimsOf(shape))) return;
    tensor.shape = DimsOf(shape);
    tensor.has_shape = true;
  }

  void SettleShapes(const Parameter& output, std::vector<TensorSpec>& tensors) {
    const auto like = std::ranges::find(signature_.inputs, output.shape_like, &Parameter::name);
    for (size_t i = 0; i < tensors.size() && like != signature_.inputs.end(); ++i) {
      const std::vector<TensorSpec>& models = call().inputs[like - signature_.inputs.begin()];
      if (!tensors[i].has_shape && i < models.size()) tensors[i].shape = models[i].shape, tensors[i].has_shape = true;
    }
    std::erase_if(tensors, [](const TensorSpec& tensor) { return !tensor.has_shape && !tensor.is_wanted; });
    if (std::ranges::all_of(tensors, &TensorSpec::has_shape)) return;
    throw InputError(fmt::format("{} does not infer the {}shape of {}: give -o {}=FILE:DTYPE:SHAPE", signature_.type,
                                 output.shape_from_kernel ? "largest " : "", output.name, output.name));
  }

  std::shared_ptr<void> ParseCompileInfo() {
    if (functions_.tiling_parse == nullptr) return nullptr;
    std::shared_ptr<void> info(functions_.compile_info_creator(), functions_.compile_info_deleter);
    CallNode node(call(), functions_);
    node.SetValue(false, 0, "{}");
    node.SetValue(false, 1, &ThePlatform());
    node.SetValue(true, 0, info.get());
    if (functions_.tiling_parse(node.As<gert::KernelContext>()) != ge::GRAPH_SUCCESS) Refuse("TilingParse");
    return info;
  }

  void Tile() {
    const std::shared_ptr<void> compile_info = ParseCompileInfo();
    const size_t capacity = std::max(kTilingCapacity, functions_.max_tiling_data_size);
    const std::unique_ptr<uint8_t[]> data = gert::TilingData::CreateCap(capacity);
    const std::unique_ptr<uint8_t[]> workspaces = gert::ContinuousVector::Create<size_t>(kMaxWorkspaces);
    CallNode node(call(), functions_);
    gert::TilingState& state = node.tiling();
    state = {.compile_info = compile_info.get(),
             .platform = &ThePlatform(),
             .data = reinterpret_cast<gert::TilingData*>(data.get()),
             .workspaces = reinterpret_cast<gert::ContinuousVector*>(workspaces.get())};
    TakeErrors();
    const ge::graphStatus status = functions_.tiling(node.As<gert::TilingContext>());
    FlushTiling(nullptr);
    if (status != ge::GRAPH_SUCCESS || state.key == INVALID_TILING_KEY) Refuse();
    if (state.data->GetDataSize() > capacity) {
      throw InputError(fmt::format("{}'s tiling claims {} bytes of a buffer of {}", signature_.type,
                                   state.data->GetDataSize(), capacity));
    }

    plan_.key = state.key;
    plan_.blocks = state.blocks;
    plan_.dynamic_ub_bytes = state.dynamic_ub_bytes;
    plan_.tiling.assign(static_cast<const char*>(state.data->GetData()), state.data->GetDataSize());
    const auto* sizes = static_cast<const size_t*>(state.workspaces->GetData());
    for (size_t i = 0; i < state.workspaces->GetSize(); ++i) plan_.workspace_bytes += sizes[i];
  }

  const Signature& signature_;
  Functions functions_;
  Plan plan_;
};

}  // namespace

Plan MakePlan(const Signature& signature, Call call) { return Planner(signature, std::move(call)).Make(); }

}  // namespace aicsim::host
