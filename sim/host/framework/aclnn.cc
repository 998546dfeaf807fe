#include "sim/host/framework/aclnn.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <memory>

#include "isa/record/error.h"
#include "sim/host/failed_call.h"
#include "sim/host/framework/acl_objects.h"
#include "sim/host/framework/columns.h"
#include "sim/host/framework/instance_types.h"
#include "sim/host/framework/kernel_library.h"
#include "sim/host/framework/registry.h"
#include "sim/host/include/graph/types.h"
#include "sim/host/operator_launch.h"
#include "sim/host/runtime.h"

struct aclOpExecutor {
  aicsim::host::Signature signature;
  aicsim::host::Plan plan;
  // For each input and output, those of its members. An input with none has its bytes in the plan.
  std::vector<std::vector<void*>> inputs;
  std::vector<std::vector<void*>> outputs;
  std::list<std::vector<std::byte>> host_data;
  std::vector<const aclTensor*> reshaped;  // By output; null unless the kernel gives its shape.
  bool is_repeatable = false;
};

namespace aicsim::host {
namespace {

struct BadParameter : InputError {
  BadParameter(aclnnStatus status, const std::string& why) : InputError(why), status(status) {}
  aclnnStatus status;
};

template <class T>
const T* Given(const AclArgument& argument) {
  return std::holds_alternative<const T*>(argument) ? std::get<const T*>(argument) : nullptr;
}

// A scalar or an array, which the call turns into a tensor.
struct HostValues {
  std::vector<long double> numbers;
  int dtype = TensorSpec::kOpen;
  bool is_scalar = false;
};

std::optional<HostValues> HostValuesOf(const AclArgument& argument) {
  if (const auto* scalar = Given<aclScalar>(argument)) return HostValues{{scalar->value}, scalar->dtype, true};
  if (const auto* array = Given<aclIntArray>(argument)) return HostValues{{array->begin(), array->end()}, ACL_INT64};
  if (const auto* array = Given<aclFloatArray>(argument)) return HostValues{{array->begin(), array->end()}, ACL_FLOAT};
  if (const auto* array = Given<aclBoolArray>(argument)) return HostValues{{array->begin(), array->end()}, ACL_BOOL};
  const auto* list = Given<aclScalarList>(argument);
  if (list == nullptr) return std::nullopt;
  HostValues values;
  for (const aclScalar* member : *list) values.numbers.push_back(member->value), values.dtype = member->dtype;
  return values;
}

void AddTensors(const Parameter& parameter, const AclArgument& argument, std::vector<TensorSpec>& specs,
                std::vector<void*>& addresses) {
  std::vector<const aclTensor*> tensors;
  if (const auto* list = Given<aclTensorList>(argument)) tensors = *list;
  if (const auto* tensor = Given<aclTensor>(argument)) tensors = {tensor};
  if (std::ranges::count(tensors, nullptr) != 0 ||
      (tensors.empty() && parameter.presence == Parameter::Presence::kRequired)) {
    throw BadParameter(ACLNN_ERR_PARAM_NULLPTR, parameter.name + " is null");
  }
  for (const aclTensor* tensor : tensors) {
    if (!tensor->is_dense)
      throw BadParameter(ACLNN_ERR_PARAM_INVALID, parameter.name + " is a strided view, which is not modelled");
    specs.push_back({.dtype = tensor->dtype, .format = tensor->format, .has_shape = true, .shape = tensor->shape});
    addresses.push_back(tensor->data);
  }
}

Value ValueOf(const Attribute& attribute, const AclArgument& argument) {
  Value value = attribute.value;
  if (const auto* integer = std::get_if<int64_t>(&argument)) value.integers = {*integer};
  if (const auto* flag = std::get_if<bool>(&argument)) value.integers = {*flag};
  if (const auto* number = std::get_if<double>(&argument)) value.floats = {static_cast<float>(*number)};
  if (const char* text = Given<char>(argument)) value.text = text;
  if (const auto* array = Given<aclIntArray>(argument)) value.integers = *array;
  if (const auto* array = Given<aclBoolArray>(argument)) value.integers.assign(array->begin(), array->end());
  if (const auto* array = Given<aclFloatArray>(argument)) value.floats = *array;
  return value;
}

// Gives scalars and arrays the dtype that goes with the tensors, and their bytes.
void StoreHostValues(aclOpExecutor& executor, const AclArguments& inputs, Call& call) {
  const Signature& signature = executor.signature;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<HostValues> values = HostValuesOf(inputs[i]);
    if (!values) continue;
    const Parameter& parameter = signature.inputs[i];
    int dtype = parameter.converts_to_dtype;
    for (size_t other = 0; other < inputs.size(); ++other) {
      if (signature.inputs[other].name == parameter.converts_like && !call.inputs[other].empty())
        dtype = call.inputs[other][0].dtype;
    }
    call.inputs[i] = {{.dtype = dtype != TensorSpec::kOpen ? dtype : values->dtype, .has_shape = true}};
    if (!values->is_scalar) call.inputs[i][0].shape = {std::ssize(values->numbers)};
    if (MatchingColumns(signature, call).empty()) call.inputs[i][0].dtype = TensorSpec::kOpen;
  }
  const std::vector<size_t> columns = MatchingColumns(signature, call);
  if (columns.empty()) throw BadParameter(ACLNN_ERR_PARAM_INVALID, Mismatch(signature, call));
  TakeColumn(signature, columns[0], call);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<HostValues> values = HostValuesOf(inputs[i]);
    if (!values) continue;
    const isa::DType dtype = DTypeOf(call.inputs[i][0].dtype).value();
    std::vector<std::byte>& bytes = executor.host_data.emplace_back(values->numbers.size() * Bytes(dtype));
    call.inputs[i][0].data = bytes.data();
    for (size_t at = 0; at < values->numbers.size(); ++at) {
      if (StoreNumber(dtype, values->numbers[at], &bytes[at * Bytes(dtype)])) continue;
      throw BadParameter(ACLNN_ERR_PARAM_INVALID,
                         fmt::format("{} cannot hold the value of {}", Name(dtype), signature.inputs[i].name));
    }
  }
}

uint64_t BytesOf(const TensorSpec& tensor) {
  int64_t elements = 1;
  for (const int64_t extent : tensor.shape) elements *= extent;
  return ge::GetSizeInBytes(elements, static_cast<ge::DataType>(tensor.dtype));
}

sim::KernelArgument ArgumentOf(const Parameter& parameter, const std::vector<TensorSpec>& tensors,
                               const std::vector<void*>& addresses) {
  if (tensors.empty()) return {};
  if (addresses.empty()) return {sim::NewBuffer(parameter.name, BytesOf(tensors[0]), tensors[0].data)};
  if (parameter.presence != Parameter::Presence::kDynamic) return {addresses[0]};
  std::vector<std::vector<int64_t>> shapes;
  for (const TensorSpec& tensor : tensors) shapes.push_back(tensor.shape);
  return {sim::NewTensorList(addresses, shapes)};
}

void Launch(const aclOpExecutor& executor, void* workspace, aclrtStream stream) {
  const Signature& signature = executor.signature;
  const Plan& plan = executor.plan;
  sim::ProgramDevice device;
  const sim::OperatorKernel kernel = LoadKernel(signature, plan);
  sim::OperatorLaunch launch{.blocks = plan.blocks,
                             .dynamic_ub_bytes = plan.dynamic_ub_bytes,
                             .stream = stream,
                             .key = plan.key,
                             .workspace = workspace,
                             .workspace_bytes = plan.workspace_bytes,
                             .tiling = plan.tiling,
                             .is_planned = true};
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    launch.arguments.push_back(ArgumentOf(signature.inputs[i], plan.call.inputs[i], executor.inputs[i]));
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    launch.arguments.push_back(ArgumentOf(signature.outputs[i], plan.call.outputs[i], executor.outputs[i]));
    for (size_t member = 0; member < executor.outputs[i].size() && !plan.initial_values[i].empty(); ++member) {
      std::vector<std::byte> bytes(BytesOf(plan.call.outputs[i][member]));
      FillWith(plan.initial_values[i], bytes.data(), bytes.size());
      device.Copy(sim::StreamOf(stream), "InitValue", executor.outputs[i][member], bytes.data(), bytes.size());
    }
  }
  const size_t shape_words = ShapeWords(signature);
  void* const shapes = shape_words != 0 ? sim::NewBuffer("the output shapes", shape_words * sizeof(uint64_t)) : nullptr;
  if (shapes != nullptr) launch.arguments.push_back({shapes});
  launch.arguments.push_back({sim::WorkspaceArgument(kernel, workspace, plan.workspace_bytes)});
  launch.tiling_index = launch.arguments.size();
  if (launch.arguments.size() + 1 != kernel.parameters) throw InputError(WrongParameters(signature, kernel.parameters));
  sim::LaunchOperator(kernel, launch);

  if (shapes != nullptr) aclrtSynchronizeStream(stream);
  for (size_t i = 0; i < executor.reshaped.size(); ++i) {
    if (executor.reshaped[i] != nullptr) executor.reshaped[i]->shape = ReportedShape(signature, plan, i, shapes);
  }
}

}  // namespace

aclnnStatus PrepareCall(const char* type, const AclArguments& inputs, const AclArguments& attributes,
                        const AclArguments& outputs, uint64_t* workspace_bytes, aclOpExecutor** result) {
  const std::string name = fmt::format("aclnn{}GetWorkspaceSize", type);
  try {
    if (workspace_bytes == nullptr || result == nullptr)
      throw BadParameter(ACLNN_ERR_PARAM_NULLPTR, "a pointer for its results is null");
    const sim::ProgramDevice sole_use;
    const std::vector<Signature> signatures = Signatures();
    const auto found = std::ranges::find(signatures, type, &Signature::type);
    if (found == signatures.end()) throw BadParameter(ACLNN_ERR_INNER, "its OpDef is not linked into the program");
    const Signature& signature = *found;
    auto executor = std::make_unique<aclOpExecutor>(aclOpExecutor{signature});
    Call call{.type = type};
    for (size_t i = 0; i < inputs.size(); ++i) {
      call.inputs.emplace_back(), executor->inputs.emplace_back();
      if (!HostValuesOf(inputs[i])) AddTensors(signature.inputs.at(i), inputs[i], call.inputs[i], executor->inputs[i]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      AddTensors(signature.outputs.at(i), outputs[i], call.outputs.emplace_back(), executor->outputs.emplace_back());
      executor->reshaped.push_back(signature.outputs[i].shape_from_kernel ? Given<aclTensor>(outputs[i]) : nullptr);
    }
    for (size_t i = 0; i < attributes.size(); ++i)
      call.attributes.push_back(ValueOf(signature.attributes.at(i), attributes[i]));
    StoreHostValues(*executor, inputs, call);
    executor->plan = MakePlan(signature, call);
    *workspace_bytes = executor->plan.workspace_bytes;
    *result = executor.release();
    return ACLNN_SUCCESS;
  } catch (const BadParameter& error) {
    return sim::NoteFailedCall(name, error.what()), error.status;
  } catch (const InputError& error) {
    return sim::NoteFailedCall(name, error.what()), ACLNN_ERR_INNER_TILING_ERROR;
  }
}

aclnnStatus RunCall(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor, aclrtStream stream) {
  if (executor == nullptr) return sim::NoteFailedCall("an aclnn call", "its executor is null"), ACLNN_ERR_PARAM_NULLPTR;
  const std::unique_ptr<aclOpExecutor> used_up(executor->is_repeatable ? nullptr : executor);
  if (const uint64_t needed = executor->plan.workspace_bytes; needed > (workspace != nullptr ? workspace_bytes : 0)) {
    sim::NoteFailedCall("aclnn" + executor->signature.type, fmt::format("it needs a workspace of {} bytes", needed));
    return ACLNN_ERR_PARAM_INVALID;
  }
  try {
    if (executor->plan.launches) Launch(*executor, workspace, stream);
  } catch (const InputError& error) {
    sim::Refuse(error);
  }
  return ACLNN_SUCCESS;
}

}  // namespace aicsim::host

extern "C" aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  if (executor != nullptr) executor->is_repeatable = true;
  return executor != nullptr ? ACLNN_SUCCESS : ACLNN_ERR_PARAM_NULLPTR;
}

extern "C" aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  delete executor;
  return ACLNN_SUCCESS;
}
