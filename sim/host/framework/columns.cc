#include "sim/host/framework/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/host/include/graph/types.h"
#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

constexpr int kOpen = TensorSpec::kOpen;

int EntryIn(const std::vector<int>& entries, size_t column, int otherwise) {
  return entries.empty() ? otherwise : entries[std::min(column, entries.size() - 1)];
}

bool Allows(const std::vector<int>& entries, bool any, size_t column, int value) {
  return value == kOpen || (any ? std::ranges::count(entries, value) != 0 : EntryIn(entries, column, value) == value);
}

int FormatIn(const Parameter& parameter, size_t column) {
  if (parameter.any_format && std::ranges::count(parameter.formats, C_FORMAT_ND) != 0) return C_FORMAT_ND;
  return EntryIn(parameter.formats, column, C_FORMAT_ND);
}

// Calls `visit` with each tensor of the call and its parameter, inputs first.
template <class SomeCall, class Visitor>
void EachTensor(const Signature& signature, SomeCall& call, Visitor visit) {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    for (auto& tensor : call.inputs[i]) visit(signature.inputs[i], tensor);
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    for (auto& tensor : call.outputs[i]) visit(signature.outputs[i], tensor);
  }
}

// The dtype of the input of that name, or else of the first.
int InputDType(const Signature& signature, const Call& call, const std::string& name = "") {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (!call.inputs[i].empty() && (name.empty() || name == signature.inputs[i].name)) return call.inputs[i][0].dtype;
  }
  return kOpen;
}

// Lower is likelier. A column is best if an attribute such as dst_type names its output's dtype; then if its tensors
// are plain; then if its outputs are like the first input.
int Unlikelihood(const Signature& signature, const Call& call, size_t column) {
  bool is_named = false;
  for (size_t i = 0; i < signature.attributes.size(); ++i) {
    const Value& value = call.attributes[i];
    if (value.kind != Value::Kind::kInt || !Lowercase(signature.attributes[i].name).ends_with("type")) continue;
    for (const Parameter& output : signature.outputs)
      is_named |= value.integers == std::vector<int64_t>{DTypeIn(output, column)};
  }
  int score = is_named ? 0 : 1 << 20;
  EachTensor(signature, call, [&](const Parameter& parameter, const TensorSpec& tensor) {
    if (tensor.format == kOpen && FormatIn(parameter, column) != C_FORMAT_ND) score += 1 << 10;
    if (tensor.dtype == kOpen && DTypeIn(parameter, column) != InputDType(signature, call)) ++score;
  });
  return score;
}

}  // namespace

int DTypeIn(const Parameter& parameter, size_t column) {
  return EntryIn(parameter.dtypes, parameter.any_dtype ? 0 : column, C_DT_FLOAT);
}

std::vector<size_t> MatchingColumns(const Signature& signature, const Call& call) {
  std::vector<std::pair<int, size_t>> ranked;
  for (size_t column = 0; column < signature.Columns(); ++column) {
    bool matches = true;
    EachTensor(signature, call, [&](const Parameter& parameter, const TensorSpec& tensor) {
      // ND stands for any format that is laid out plainly.
      matches = matches && Allows(parameter.dtypes, parameter.any_dtype, column, tensor.dtype) &&
                (Allows(parameter.formats, parameter.any_format, column, tensor.format) ||
                 FormatIn(parameter, column) == C_FORMAT_ND);
    });
    if (matches) ranked.emplace_back(Unlikelihood(signature, call, column), column);
  }
  std::ranges::sort(ranked);
  std::vector<size_t> columns;
  for (const auto& [score, column] : ranked) columns.push_back(column);
  return columns;
}

void TakeColumn(const Signature& signature, size_t column, Call& call) {
  EachTensor(signature, call, [&](const Parameter& parameter, TensorSpec& tensor) {
    if (tensor.format == kOpen) tensor.format = FormatIn(parameter, column);
    if (tensor.dtype != kOpen) return;
    const int like = InputDType(signature, call, parameter.dtype_like);
    const bool follows = like != kOpen && Allows(parameter.dtypes, parameter.any_dtype, column, like);
    tensor.dtype = follows ? like : DTypeIn(parameter, column);
  });
}

std::string Mismatch(const Signature& signature, const Call& call) {
  const auto spell = [](int dtype, int format) {
    const bool is_plain = format == kOpen || format == C_FORMAT_ND;
    return DTypeName(dtype) +
           (is_plain ? "" : std::string(" in ") + ge::GetFormatName(static_cast<ge::Format>(format)));
  };
  std::vector<std::string> given;
  std::vector<const Parameter*> parameters;
  EachTensor(signature, call, [&](const Parameter& parameter, const TensorSpec& tensor) {
    const std::string text = parameter.name + "=" + spell(tensor.dtype, tensor.format);
    if (tensor.dtype == kOpen || std::ranges::count(given, text) != 0) return;
    given.push_back(text);
    if (std::ranges::count(parameters, &parameter) == 0) parameters.push_back(&parameter);
  });

  std::vector<std::string> rows;
  for (size_t column = 0; column < signature.Columns(); ++column) {
    std::vector<std::string> row;
    for (const Parameter* parameter : parameters) {
      std::vector<std::string> choices;
      for (const int dtype : parameter->any_dtype ? parameter->dtypes : std::vector{DTypeIn(*parameter, column)}) {
        choices.push_back(spell(dtype, FormatIn(*parameter, column)));
      }
      row.push_back(parameter->name + "=" + Join(choices, "|"));
    }
    if (std::ranges::count(rows, Join(row)) == 0) rows.push_back(Join(row));
  }
  return fmt::format("{}'s tiling refused {}. It takes:\n  {}", signature.type, Join(given), Join(rows, "\n  "));
}

}  // namespace aicsim::host
