#include "tools/operator/operator_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/host/framework/columns.h"
#include "sim/host/framework/instance_types.h"
#include "sim/host/operator_launch.h"
#include "sim/io/spelling.h"
#include "tools/operator/instance.h"
#include "tools/operator/tiling_values.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;
using host::TensorSpec;
using Presence = host::Parameter::Presence;

template <class Named>
Words NamesOf(const std::vector<Named>& items) {
  Words names;
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

isa::DType Modelled(int code, const std::string& name) {
  if (const std::optional<isa::DType> dtype = host::DTypeOf(code)) return *dtype;
  throw InputError(fmt::format("{} would be {}, which is not modelled", name, host::DTypeName(code)));
}

}  // namespace

OperatorCall::OperatorCall(const Operator& op, const Request& request, const std::vector<NamedTensor>& tensors)
    : op_(op), signature_(op.signature()), request_(request), call_{.type = signature_.type} {
  const TilingValues tiling(request.tiling);
  tiling_fields_ = tiling.words;
  for (const std::string& format : request.formats) {
    PlaceOf(Assignment(format).name, NamesOf(signature_.inputs) + NamesOf(signature_.outputs), signature_.type,
            "tensor");
  }
  call_.outputs.resize(signature_.outputs.size());
  call_.attributes.resize(signature_.attributes.size());
  ReadInputs(tensors);
  ReadAttributes();
  ReadOutputs();

  plan_ = op.Plan(call_);
  if (tiling.bytes) plan_.tiling = *tiling.bytes;
  plan_.key = request.tiling_key.value_or(plan_.key);
  plan_.blocks = request.blocks.value_or(plan_.blocks);
  if (request.workspace_bytes) plan_.workspace_bytes = sim::kReservedWorkspaceBytes + *request.workspace_bytes;
  if (plan_.launches && plan_.blocks == 0 && !request.blocks) {
    throw Crash(fmt::format("{}'s tiling asks for no blocks, and the chip launches at least one: see its SetBlockDim",
                            signature_.type));
  }
  tiling_ = SharedBytes(plan_.tiling);
  MakeOutputs();
}

size_t OperatorCall::InputPlace(const std::string& name) const {
  if (std::ranges::count(NamesOf(signature_.inputs), name) == 0) {
    if (std::ranges::count(NamesOf(signature_.outputs), name) != 0)
      throw InputError(fmt::format("{0} is an output: give -o {0}=FILE", name));
    if (std::ranges::count(NamesOf(signature_.attributes), name) != 0)
      throw InputError(fmt::format("{0} is an attribute: give --attr {0}=VALUE", name));
  }
  const size_t place = PlaceOf(name, NamesOf(signature_.inputs), signature_.type, "input");
  if (!call_.inputs[place].empty() && signature_.inputs[place].presence != Presence::kDynamic)
    throw InputError(name + " is given twice");
  return place;
}

tools::Tensor& OperatorCall::Hold(size_t input, size_t member, const tools::Tensor& zeros) {
  const std::string& name = signature_.inputs[input].name;
  if (!zeros.dense()) throw InputError(name + " has strides, and an operator's folder takes dense tensors");
  inputs_[input].resize(std::max(inputs_[input].size(), member + 1));
  call_.inputs[input].resize(std::max(call_.inputs[input].size(), member + 1));
  Held& held = inputs_[input][member] = {zeros, SharedBytes(zeros)};
  call_.inputs[input][member] = {.dtype = host::CodeOf(zeros.dtype()),
                                 .format = FormatOf(request_, name).value_or(TensorSpec::kOpen),
                                 .has_shape = true,
                                 .shape = zeros.shape(),
                                 .file = held.bytes.path()};
  return held.tensor;
}

void OperatorCall::ReadInputs(const std::vector<NamedTensor>& tensors) {
  inputs_.resize(signature_.inputs.size());
  call_.inputs.resize(signature_.inputs.size());
  std::list<InputSource> sources;
  std::vector<std::tuple<size_t, size_t, Literal>> literals;
  for (const std::string& text : request_.inputs) {
    const Assignment assignment(text);
    const size_t input = InputPlace(assignment.name);
    const size_t member = call_.inputs[input].size();
    if (assignment.value == "none") continue;
    if (const std::optional<Literal> literal = Literal::Parse(assignment.value)) {
      call_.inputs[input].push_back({.dtype = literal->dtype ? host::CodeOf(*literal->dtype) : TensorSpec::kOpen});
      literals.emplace_back(input, member, *literal);
    } else {
      Hold(input, member, sources.emplace_back(assignment.value, request_, sources.size() + 1).tensor());
    }
  }
  for (const auto& [name, tensor, allocation] : tensors) {
    const size_t input = InputPlace(name);
    const tools::Tensor& copy =
        Hold(input, call_.inputs[input].size(), {tensor.dtype(), tensor.shape(), tensor.strides()});
    std::memcpy(copy.data(), tensor.data(), copy.bytes());
  }
  for (size_t i = 0; i < signature_.inputs.size(); ++i) {
    if (call_.inputs[i].empty() && signature_.inputs[i].presence == Presence::kRequired) {
      throw InputError(
          fmt::format("{0} needs its input {1}: give {1}=TENSOR", signature_.type, signature_.inputs[i].name));
    }
  }

  // A literal with no dtype has the one that goes with the other inputs.
  const std::vector<size_t> columns = host::MatchingColumns(signature_, call_);
  if (columns.empty()) throw Refusal(host::Mismatch(signature_, call_));
  host::Call likely = call_;
  host::TakeColumn(signature_, columns[0], likely);
  for (const auto& [input, member, literal] : literals) {
    literal.Fill(Hold(input, member,
                      {Modelled(likely.inputs[input][member].dtype, signature_.inputs[input].name), literal.shape()}));
  }
  for (InputSource& source : sources) source.Load();
}

void OperatorCall::ReadAttributes() {
  std::vector<bool> given(signature_.attributes.size());
  for (const std::string& text : request_.attributes) {
    const Assignment assignment(text);
    const size_t place = PlaceOf(assignment.name, NamesOf(signature_.attributes), signature_.type, "attribute");
    if (given[place]) throw InputError(assignment.name + " is given twice");
    given[place] = true;
    call_.attributes[place] = ParseAttribute(signature_.attributes[place], assignment.value);
  }
  const size_t list =
      std::ranges::find(signature_.inputs, Presence::kDynamic, &host::Parameter::presence) - signature_.inputs.begin();
  for (size_t i = 0; i < given.size(); ++i) {
    const host::Attribute& attribute = signature_.attributes[i];
    if (given[i]) continue;
    call_.attributes[i] = attribute.value;
    if (attribute.name == "N" && list < inputs_.size()) {  // By the framework's custom, the length of the list.
      call_.attributes[i].integers = {std::ssize(inputs_[list])};
    } else if (attribute.required && !attribute.has_default) {
      throw InputError(
          fmt::format("{0} needs its attribute {1}: give --attr {1}=VALUE", signature_.type, attribute.name));
    }
  }
}

// Where no member is named: as many as the first list among the inputs has, or else as an attribute says.
size_t OperatorCall::DynamicOutputCount() const {
  constexpr int64_t kMaxMembers = 512;
  for (size_t i = 0; i < signature_.inputs.size(); ++i) {
    if (signature_.inputs[i].presence == Presence::kDynamic) return inputs_[i].size();
  }
  for (size_t i = 0; i < signature_.attributes.size(); ++i) {
    const std::string& name = signature_.attributes[i].name;
    const std::vector<int64_t>& value = call_.attributes[i].integers;
    if ((name == "N" || name == "num" || name == "num_split") && value.size() == 1)
      return std::clamp<int64_t>(value[0], 0, kMaxMembers);
  }
  throw InputError(
      fmt::format("an output of {} is a list: give -o NAME=FILE for each of its members", signature_.type));
}

void OperatorCall::ReadOutputs() {
  std::vector<bool> given(signature_.outputs.size());
  for (const std::string& text : request_.outputs) {
    const Assignment assignment(text);
    const size_t place = PlaceOf(assignment.name, NamesOf(signature_.outputs), signature_.type, "output");
    const Presence presence = signature_.outputs[place].presence;
    if (given[place] && presence != Presence::kDynamic) throw InputError(assignment.name + " is given twice");
    given[place] = true;
    if (assignment.value == "none" && presence == Presence::kRequired)
      throw InputError(assignment.name + " is not optional");
    if (assignment.value == "none") continue;
    const OutputSpelling spelling(assignment.value);
    if (!spelling.file.empty()) files_.emplace_back(place, call_.outputs[place].size(), spelling.file);
    call_.outputs[place].push_back({.dtype = spelling.dtype ? host::CodeOf(*spelling.dtype) : TensorSpec::kOpen,
                                    .has_shape = spelling.shape.has_value(),
                                    .shape = spelling.shape.value_or(tools::Shape())});
  }
  for (size_t i = 0; i < given.size(); ++i) {
    const host::Parameter& output = signature_.outputs[i];
    const bool follows_inputs =
        std::ranges::count(signature_.inputs, Presence::kDynamic, &host::Parameter::presence) != 0;
    if (!given[i]) {
      call_.outputs[i].assign(output.presence == Presence::kDynamic ? DynamicOutputCount() : 1,
                              {.is_wanted = output.presence != Presence::kOptional});
    } else if (output.presence == Presence::kDynamic && follows_inputs && !call_.outputs[i].empty()) {
      call_.outputs[i].resize(std::max(call_.outputs[i].size(), DynamicOutputCount()));
    }
    for (TensorSpec& tensor : call_.outputs[i])
      tensor.format = FormatOf(request_, output.name).value_or(TensorSpec::kOpen);
  }
}

void OperatorCall::MakeOutputs() {
  outputs_.resize(signature_.outputs.size());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (const int input = signature_.InPlace(i); input >= 0) {
      outputs_[i] = inputs_[input];
      continue;
    }
    for (const TensorSpec& spec : plan_.call.outputs[i]) {
      const tools::Tensor tensor(Modelled(spec.dtype, signature_.outputs[i].name), spec.shape);
      outputs_[i].push_back({tensor, SharedBytes(tensor)});
      host::FillWith(plan_.initial_values[i], tensor.data(), tensor.bytes());
    }
  }
  for (const OutputFile& file : files_) {
    if (file.member >= outputs_[file.output].size()) {
      throw InputError(fmt::format("{} has only {}", signature_.outputs[file.output].name,
                                   Counted(std::ssize(outputs_[file.output]), "tensor")));
    }
  }
  if (const size_t words = host::ShapeWords(signature_); words != 0) {
    const tools::Tensor tensor(isa::DType::kU64, {static_cast<int64_t>(words)});
    shapes_ = {tensor, SharedBytes(tensor)};
  }
}

std::string OperatorCall::Label(const host::Parameter& parameter, size_t member) const {
  return parameter.presence == Presence::kDynamic ? fmt::format("{}[{}]", parameter.name, member) : parameter.name;
}

// By position: inputs, outputs, the buffer for shapes if there is one, workspace, tiling.
Words OperatorCall::Arguments(size_t parameters) const {
  Words words = {std::to_string(plan_.blocks), "key", std::to_string(plan_.key), "ub",
                 std::to_string(plan_.dynamic_ub_bytes)};
  size_t index = 0;
  const auto add = [&](const host::Parameter& parameter, const std::vector<Held>& members, const std::string& role) {
    const std::string place = std::to_string(index++);
    if (members.empty()) words = words + Words{"number", place, parameter.name, ""};
    for (size_t i = 0; i < members.size(); ++i) {
      words = words + Words{"tensor",
                            place,
                            Label(parameter, i),
                            parameter.presence == Presence::kDynamic ? role + "[]" : role,
                            members[i].bytes.path(),
                            tools::ShapeText(members[i].tensor.shape())};
    }
  };
  for (size_t i = 0; i < inputs_.size(); ++i) add(signature_.inputs[i], inputs_[i], "in");
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const host::Parameter& output = signature_.outputs[i];
    if (const int input = signature_.InPlace(i); input >= 0) {
      words = words + Words{"same", std::to_string(index++), std::to_string(input)};
    } else {
      add(output, outputs_[i], !plan_.initial_values[i].empty() ? "in" : output.shape_from_kernel ? "room" : "out");
    }
  }
  if (shapes_) add({.name = "the output shapes"}, {*shapes_}, "in");
  if (index + 2 != parameters) throw InputError(host::WrongParameters(signature_, parameters));
  return words +
         Words{"workspace",
               std::to_string(index),
               std::to_string(plan_.workspace_bytes),
               "user",
               "tiling",
               std::to_string(index + 1),
               tiling_.path(),
               "planned"} +
         tiling_fields_;
}

driver::Program OperatorCall::Program() const {
  Instance instance{.file = op_.kernel_file(),
                    .entry = request_.entry.empty() ? signature_.entry : request_.entry,
                    .flags = op_.kernel_flags(),
                    .operator_type = signature_.type,
                    .key = plan_.key,
                    .key_is_users = request_.tiling_key.has_value(),
                    .template_arguments = request_.template_arguments,
                    .tiling_struct = request_.tiling_struct,
                    .tiling_headers = request_.tiling_headers,
                    .tiling_lists = op_.tiling_lists()};
  for (const std::string& text : request_.dtypes) {
    if (text.find('=') != std::string::npos)
      instance.macros += TypeMacros(Assignment(text).name, tools::ParseDType(Assignment(text).value));
  }
  for (const host::InstanceType& type : host::InstanceTypes(signature_, plan_)) {
    (type.is_present ? instance.macros : instance.spare_macros["DTYPE_" + type.name]) +=
        TypeMacros(type.name, type.dtype, type.format);
  }
  const KernelProgram kernel = Wrap(instance, op_.settings());
  return kernel.With(Arguments(kernel.parameters.size()));
}

tools::Tensor OperatorCall::Result(size_t output, size_t member) const {
  const tools::Tensor& whole = outputs_[output][member].tensor;
  if (!shapes_ || !signature_.outputs[output].shape_from_kernel) return whole;
  const tools::Tensor part(whole.dtype(), host::ReportedShape(signature_, plan_, output, shapes_->tensor.data()));
  std::memcpy(part.data(), whole.data(), part.bytes());
  return part;
}

std::vector<NamedTensor> OperatorCall::Outputs() const {
  std::vector<NamedTensor> results;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const host::Parameter& output = signature_.outputs[i];
    for (size_t member = 0; member < outputs_[i].size(); ++member) {
      const bool is_listed = output.presence == Presence::kDynamic;
      const int input = signature_.InPlace(i);
      results.push_back({is_listed ? fmt::format("{}.{}", output.name, member) : output.name, Result(i, member),
                         Label(input < 0 ? output : signature_.inputs[input], member)});
    }
  }
  return results;
}

void OperatorCall::WriteOutputs() {
  if (shapes_) Outputs();  // A bad shape is refused before any file is written.
  for (OutputFile& output : files_) output.file.Write(Result(output.output, output.member));
}

}  // namespace aicsim::launch
