#include "tools/calls/operator_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "sim/launch/workers.h"

namespace aicsim::tools {
namespace {

struct OperatorRow {
  std::string_view name;
  Rule rule;
  bool on_device;
};

constexpr OperatorRow kOperators[] = {{"div", Divide, true},
                                      {"floor_div", FloorDivide, true},
                                      {"expand_exp_dif", ExpOfDifference, true},
                                      {"aicpu_div", Divide, false},
                                      {"fold_floor_div", FloorDivide, false}};

const OperatorRow* FindOperator(std::string_view spelling) {
  std::string name = Lowercase(spelling);
  std::ranges::replace(name, '-', '_');
  const auto* found = std::ranges::find(kOperators, name, &OperatorRow::name);
  return found == std::end(kOperators) ? nullptr : found;
}

host::View ViewOf(const Tensor& tensor) {
  return {tensor.dtype(), tensor.shape(), {tensor.data(), tensor.bytes()}, tensor.dense() ? Shape() : tensor.strides()};
}

}  // namespace

bool IsOperator(std::string_view spelling) { return FindOperator(spelling) != nullptr; }

std::string OperatorName(std::string_view spelling) {
  if (const OperatorRow* row = FindOperator(spelling)) return std::string(row->name);
  std::vector<std::string> names;
  for (const OperatorRow& row : kOperators) names.emplace_back(row.name);
  throw InputError(fmt::format("unknown operator '{}'; the operators are {}", spelling, Join(names)));
}

OperatorCall::OperatorCall(const sim::Device& device, std::string_view name, Tensor x, Tensor y, const Choices& choices)
    : name_(OperatorName(name)), x_(std::move(x)), y_(std::move(y)) {
  const OperatorRow& row = *FindOperator(name_);
  expectation_ = {.rule = row.rule,
                  .flush = row.on_device && !choices.keep_subnormals,
                  .zero_divisors_defined = choices.variant != Variant::kBaseline};
  if (row.on_device) {
    operation_.emplace(device, name_, x_, y_, choices);
    output_ = Tensor(operation_->dtype(), operation_->shape());
    return;
  }
  if (const auto refusal = host::CheckOperands(ViewOf(x_), ViewOf(y_)))
    throw InputError(name_ + ": " + refusal->reason);
  output_ = Tensor(x_.dtype(), *tiling::BroadcastShape(x_.shape(), y_.shape()));
}

std::string OperatorCall::Explain() const {
  return operation_ ? operation_->Explain() : name_ + " runs on the host, and has no plan.\n";
}

std::optional<host::Refusal> OperatorCall::Run(sim::Device& device) const {
  if (operation_) {
    operation_->Launch(device, output_);
    return std::nullopt;
  }
  const int threads = device.options().threads > 0 ? device.options().threads : sim::Workers::HostThreads();
  const host::View inputs[] = {ViewOf(x_), ViewOf(y_)};
  const auto refusal = name_ == "aicpu_div" ? host::AicpuDiv(inputs[0], inputs[1], ViewOf(output_), threads)
                                            : host::FoldFloorDiv(inputs, ViewOf(output_), threads);
  if (refusal && refusal->cause == host::Refusal::Cause::kDType) throw InputError(name_ + ": " + refusal->reason);
  return refusal;
}

}  // namespace aicsim::tools
