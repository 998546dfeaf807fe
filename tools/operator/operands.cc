#include "tools/operator/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "isa/record/error.h"
#include "sim/host/include/graph/c_types.h"
#include "sim/host/operator_launch.h"
#include "sim/io/spelling.h"
#include "tools/driver/process.h"
#include "tools/operator/instance.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

constexpr uint64_t kDefaultWorkspaceBytes = uint64_t{64} << 20;

}  // namespace

Operands::Operands(const Request& request) : request_(request) {
  for (const std::string& input : request.inputs) {
    const Assignment assignment(input);
    Operand& operand = Add(assignment);
    if (assignment.value == "none" || ParseNumber<double>(assignment.value)) {
      operand.literal = assignment.value;
    } else {
      operand.tensor = operand.source.emplace(assignment.value, request, operands_.size()).tensor();
    }
  }
  for (const std::string& output : request.outputs) AddOutput(output);
}

Operands::Operand& Operands::Add(const Assignment& assignment) {
  const auto same = std::ranges::find(operands_, assignment.name, &Operand::name);
  if (same != operands_.end() && !(assignment.in_list && same->in_list)) {
    throw InputError(assignment.name + " is given twice");
  }
  Operand& operand = operands_.emplace_back();
  operand.name = assignment.name;
  operand.in_list = assignment.in_list;
  return operand;
}

void Operands::AddOutput(const std::string& text) {
  const Assignment assignment(text);
  const auto input = std::ranges::find(operands_, assignment.name, &Operand::name);
  if (input != operands_.end() && input->source && !input->output && !assignment.in_list) {
    input->output.emplace(assignment.value);
    return;
  }
  const OutputSpelling spelling(assignment.value);
  if (!spelling.dtype || !spelling.shape)
    throw InputError(fmt::format("an output is NAME=FILE:DTYPE:SHAPE, not '{}'", text));
  Operand& operand = Add(assignment);
  operand.tensor = tools::Tensor(*spelling.dtype, *spelling.shape);
  operand.output.emplace(spelling.file.empty() ? "/dev/null" : spelling.file);
}

std::string Operands::Macros() const {
  std::string macros;
  const auto define = [&](const std::string& name, isa::DType dtype) {
    macros += TypeMacros(name, dtype, FormatOf(request_, name).value_or(C_FORMAT_ND));
  };
  for (const std::string& text : request_.dtypes) {
    if (text.find('=') != std::string::npos) define(Assignment(text).name, tools::ParseDType(Assignment(text).value));
  }
  for (const Operand& operand : operands_) {
    if (operand.literal.empty()) define(operand.name, operand.tensor.dtype());
  }
  return macros;
}

bool Operands::HasNumbers() const {
  return std::ranges::any_of(operands_, [](const Operand& o) { return !o.literal.empty() && o.literal != "none"; });
}

Words Operands::Bind(const Words& parameters, const std::string& tiling_file) {
  Words words;
  for (Operand& operand : operands_) {
    const std::string index = std::to_string(PlaceOf(operand.name, parameters, "the kernel", "parameter"));
    if (!operand.literal.empty()) {
      words = words + Words{"number", index, operand.name, operand.literal == "none" ? "" : operand.literal};
    } else if (!request_.build_only) {
      const std::string file = operand.bytes.emplace(operand.tensor).path();
      if (operand.source) operand.source->Load();
      const std::string role = std::string(operand.source ? "in" : "out") + (operand.in_list ? "[]" : "");
      words = words + Words{"tensor", index, operand.name, role, file, tools::ShapeText(operand.tensor.shape())};
    }
  }

  for (size_t i = 0; i < parameters.size() && !request_.build_only; ++i) {
    const std::string name = Lowercase(parameters[i]);
    if (std::ranges::find(operands_, parameters[i], &Operand::name) != operands_.end()) continue;
    if (name.find("workspace") != std::string::npos) {
      const uint64_t bytes = sim::kReservedWorkspaceBytes + request_.workspace_bytes.value_or(kDefaultWorkspaceBytes);
      words = words + Words{"workspace", std::to_string(i), std::to_string(bytes), "whole"};
    } else if (name.find("tiling") != std::string::npos) {
      if (request_.tiling.empty()) throw InputError(fmt::format("give --tiling, or {}=none", parameters[i]));
      words = words + Words{"tiling", std::to_string(i), tiling_file, "given"};
    } else {
      throw InputError(fmt::format("parameter {0} has no value: give {0}=TENSOR, -o {0}=FILE:DTYPE:SHAPE or {0}=none",
                                   parameters[i]));
    }
  }
  return words;
}

std::vector<tools::NamedTensor> Operands::Outputs() const {
  std::vector<tools::NamedTensor> outputs;
  std::map<std::string, int> members;
  for (const Operand& operand : operands_) {
    if (!operand.output) continue;
    // The members of a list share one name on the device.
    outputs.push_back({operand.in_list ? fmt::format("{}.{}", operand.name, members[operand.name]++) : operand.name,
                       operand.tensor, operand.in_list ? "" : operand.name});
  }
  return outputs;
}

void Operands::WriteOutputs() {
  for (Operand& operand : operands_) {
    if (operand.output) operand.output->Write(operand.tensor);
  }
}

}  // namespace aicsim::launch
