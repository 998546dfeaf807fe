#include "sim/debug/nonfinite.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/numbers/number_types.h"
#include "isa/record/op.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

using isa::DType;
using isa::InspectedCall;

template <class T>
T ElementAs(const InspectedCall::Operand& operand, size_t index) {
  T element{};
  std::memcpy(static_cast<void*>(&element), &operand.bytes[index * sizeof(T)], sizeof(T));
  return element;
}

bool IsEnabled(const InspectedCall& call, size_t index) { return index >= call.enabled.size() || call.enabled[index]; }

bool SourcesAreFinite(const InspectedCall& call, size_t begin, size_t end) {
  return std::ranges::all_of(call.sources, [&](const InspectedCall::Operand& source) {
    if (source.is_scalar) return std::isfinite(ValueAt(source, 0));
    for (size_t i = begin; i < std::min(end, source.size()); ++i) {
      if (IsEnabled(call, i) && !std::isfinite(ValueAt(source, i))) return false;
    }
    return true;
  });
}

std::string OperandsText(const InspectedCall& call, const InspectedCall::Operand& result, size_t index) {
  std::vector<std::string> parts;
  for (const InspectedCall::Operand& source : call.sources) {
    if (source.size() == 0) continue;
    const bool is_reduced = call.flow == InspectedCall::Flow::kMixed && !call.enabled.empty();
    if (source.is_scalar || (source.size() == result.size() && !is_reduced)) {
      parts.push_back(fmt::format("{} = {:.7g}", source.name, ValueAt(source, source.is_scalar ? 0 : index)));
      continue;
    }
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < source.size(); ++i) {
      if (!IsEnabled(call, i)) continue;
      least = std::min(least, ValueAt(source, i));
      most = std::max(most, ValueAt(source, i));
    }
    parts.push_back(fmt::format("{} from {:.7g} to {:.7g}", source.name, least, most));
  }
  return Join(parts);
}

}  // namespace

double ValueAt(const InspectedCall::Operand& operand, size_t index) {
  if (operand.dtype == DType::kF32) return ElementAs<float>(operand, index);
  if (operand.dtype == DType::kF16) return static_cast<float>(ElementAs<isa::Float16>(operand, index));
  if (operand.dtype == DType::kBF16) return static_cast<float>(ElementAs<isa::BFloat16>(operand, index));
  if (!IsInteger(operand.dtype)) return 0;
  const int bytes = Bytes(operand.dtype);
  uint64_t bits = 0;
  std::memcpy(&bits, &operand.bytes[index * bytes], bytes);
  const int unused = 64 - 8 * bytes;
  return IsUnsigned(operand.dtype) ? static_cast<double>(bits)
                                   : static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

std::optional<isa::Fault> FindNonfinite(const InspectedCall& call, int64_t block) {
  const bool is_lanewise = call.flow == InspectedCall::Flow::kLanewise;
  if (call.flow == InspectedCall::Flow::kMoved || call.sources.empty()) return std::nullopt;
  for (const InspectedCall::Operand& result : call.results) {
    for (size_t i = 0; i < result.size() && isa::kReals.Has(result.dtype); ++i) {
      const double value = ValueAt(result, i);
      if (std::isfinite(value) || (is_lanewise && !(IsEnabled(call, i) && SourcesAreFinite(call, i, i + 1)))) continue;
      if (!is_lanewise && !SourcesAreFinite(call, 0, SIZE_MAX)) return std::nullopt;
      const bool is_nan = std::isnan(value);
      return isa::Fault{
          isa::FaultKind::kNonfinite, call.site,
          fmt::format("{} makes {} in {} from finite operands: {} in block {}, {}", call.api,
                      is_nan      ? "NaN"
                      : value > 0 ? "inf"
                                  : "-inf",
                      Name(result.dtype),
                      call.thread < 0 ? fmt::format("at element {}", i) : fmt::format("at thread {}", call.thread),
                      block, OperandsText(call, result, i)),
          is_nan ? "keep the operands within the function's domain, or mask out the lanes that do not matter"
                 : "guard against a zero, scale the operands, or compute in a wider dtype"};
    }
  }
  return std::nullopt;
}

}  // namespace aicsim::sim
