#include "tools/operator/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/rewrite/tokens.h"

namespace aicsim::launch {
namespace {

using driver::operator+;
using driver::Words;

constexpr uint64_t kReservedWorkspaceBytes = uint64_t{16} << 20;

// By isa::DType: the kernel's type, and the code that stands for it in ORIG_DTYPE_NAME.
constexpr std::pair<const char*, const char*> kKernelTypes[isa::kDTypeCount] = {
    {"bool", "BOOL"},
    {"int4b_t", "INT4"},
    {"int8_t", "INT8"},
    {"uint8_t", "UINT8"},
    {"int16_t", "INT16"},
    {"uint16_t", "UINT16"},
    {"int32_t", "INT32"},
    {"uint32_t", "UINT32"},
    {"int64_t", "INT64"},
    {"uint64_t", "UINT64"},
    {"fp4x2_e2m1_t", "FLOAT4_E2M1"},
    {"fp4x2_e1m2_t", "FLOAT4_E1M2"},
    {"fp8_e4m3fn_t", "FLOAT8_E4M3FN"},
    {"fp8_e5m2_t", "FLOAT8_E5M2"},
    {"fp8_e8m0_t", "FLOAT8_E8M0"},
    {"hifloat8_t", "HIFLOAT8"},
    {"half", "FLOAT16"},
    {"bfloat16_t", "BF16"},
    {"float", "FLOAT"},
    {"double", "DOUBLE"},
    {"complex32", "COMPLEX32"},
    {"complex64", "COMPLEX64"},
    {"AscendC::Complex<double>", "COMPLEX128"}};

std::pair<std::string, std::string> SplitAssignment(const std::string& text) {
  const size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  if (equals == std::string::npos || !rewrite::IsWord(name.substr(0, name.ends_with("[]") ? equals - 2 : equals))) {
    throw InputError(fmt::format("expected a parameter's NAME=VALUE, not '{}'", text));
  }
  return {name, text.substr(equals + 1)};
}

std::string TypeMacros(std::string name, isa::DType dtype) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  const auto [type, code] = kKernelTypes[static_cast<int>(dtype)];
  return fmt::format(
      "#ifndef DTYPE_{0}\n#define DTYPE_{0} {1}\n#endif\n#ifndef ORIG_DTYPE_{0}\n#define ORIG_DTYPE_{0} "
      "DT_{2}\n#endif\n"
      "#ifndef FORMAT_{0}\n#define FORMAT_{0} FORMAT_ND\n#endif\n",
      name, type, code);
}

}  // namespace

Operands::Operands(const Request& request) : request_(request) {
  for (const std::string& input : request.inputs) {
    const std::string value = Add(input);
    Operand& operand = operands_.back();
    if (value == "none" || ParseNumber<double>(value)) {
      operand.literal = value;
    } else {
      operand.tensor = operand.source.emplace(value, std::nullopt, operands_.size()).tensor();
    }
  }
  for (const std::string& output : request.outputs) AddOutput(output);
}

std::string Operands::Add(const std::string& assignment) {
  auto [name, value] = SplitAssignment(assignment);
  const bool in_list = name.ends_with("[]");
  name.resize(name.size() - (in_list ? 2 : 0));
  const auto same = std::ranges::find(operands_, name, &Operand::name);
  if (same != operands_.end() && !(in_list && same->in_list)) throw InputError(name + " is given twice");
  operands_.emplace_back().name = name;
  operands_.back().in_list = in_list;
  return value;
}

void Operands::AddOutput(const std::string& assignment) {
  const auto [name, value] = SplitAssignment(assignment);
  const auto input = std::ranges::find(operands_, name, &Operand::name);
  if (input != operands_.end() && input->source && !input->output) {
    input->output.emplace(value);
    return;
  }
  Words parts = Split(Add(assignment), ':');
  if (parts.size() < 3) throw InputError(fmt::format("an output is NAME=FILE:DTYPE:SHAPE, not '{}'", assignment));
  operands_.back().tensor = tools::Tensor(tools::ParseDType(parts.end()[-2]), tools::ParseShape(parts.back()));
  parts.resize(parts.size() - 2);
  operands_.back().output.emplace(Join(parts, ":"));
}

std::string Operands::Macros() const {
  std::string macros;
  for (const std::string& assignment : request_.dtypes) {
    const auto [name, dtype] = SplitAssignment(assignment);
    macros += TypeMacros(name, tools::ParseDType(dtype));
  }
  for (const Operand& operand : operands_) {
    if (operand.literal.empty()) macros += TypeMacros(operand.name, operand.tensor.dtype());
  }
  return macros;
}

Words Operands::Bind(const Words& parameters, const std::string& tiling_file, const driver::ScratchFolder& folder) {
  Words binding;
  for (Operand& operand : operands_) {
    const size_t index = std::ranges::find(parameters, operand.name) - parameters.begin();
    if (index == parameters.size()) {
      throw InputError(fmt::format("the kernel has no parameter {}: it has {}", operand.name, Join(parameters)));
    }
    if (!operand.literal.empty()) {
      binding = binding +
                Words{"number", std::to_string(index), operand.name, operand.literal == "none" ? "" : operand.literal};
    }
    if (!operand.literal.empty() || request_.build_only) continue;
    if (operand.source) operand.tensor = operand.source->Load();
    operand.file = folder / std::to_string(binding.size());
    WriteFile(operand.file, {reinterpret_cast<const char*>(operand.tensor.data()), operand.tensor.bytes()});
    const std::string role = std::string(operand.source ? "in" : "out") + (operand.in_list ? "[]" : "");
    binding = binding + Words{"tensor", std::to_string(index), operand.name,
                              role,     operand.file,          tools::ShapeText(operand.tensor.shape())};
  }

  for (size_t i = 0; i < parameters.size() && !request_.build_only; ++i) {
    const std::string name = Lowercase(parameters[i]);
    if (std::ranges::find(operands_, parameters[i], &Operand::name) != operands_.end()) continue;
    if (name.find("workspace") != std::string::npos) {
      const uint64_t bytes = kReservedWorkspaceBytes + request_.workspace_bytes;
      binding = binding + Words{"workspace", std::to_string(i), std::to_string(bytes)};
    } else if (name.find("tiling") != std::string::npos) {
      if (request_.tiling.empty()) throw InputError(fmt::format("give --tiling, or {}=none", parameters[i]));
      binding = binding + Words{"tiling", std::to_string(i), tiling_file};
    } else {
      throw InputError(fmt::format("parameter {0} has no value: give {0}=TENSOR, -o {0}=FILE:DTYPE:SHAPE or {0}=none",
                                   parameters[i]));
    }
  }
  return binding;
}

bool Operands::HasNumbers() const {
  return std::ranges::any_of(operands_, [](const Operand& o) { return !o.literal.empty() && o.literal != "none"; });
}

void Operands::WriteOutputs() {
  for (Operand& operand : operands_) {
    if (!operand.output) continue;
    ReadRaw(operand.file, operand.tensor);
    operand.output->Write(operand.tensor);
  }
}

}  // namespace aicsim::launch
