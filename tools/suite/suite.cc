#include "tools/suite/suite.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "kernels/catalog.h"
#include "sim/io/spelling.h"
#include "tiling/planner.h"
#include "tiling/vendor.h"
#include "tools/suite/machine.h"
#include "tools/suite/plan_file.h"

namespace aicsim::tools {
namespace {

using isa::DType;
using kernels::Entry;
using kernels::Operator;

Operator OperatorNamed(const std::string& name) {
  const std::vector<std::string> names = DeviceOperators();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw InputError(fmt::format("{} is no device operator; those are {}", name, Join(names)));
  return static_cast<Operator>(found - names.begin());
}

// The 910B has one set of kernels: its baseline differs only in its plans.
Entry FindKernel(const sim::Chip& chip, const std::string& name, DType dtype, const Choices& choices) {
  const Operator op = OperatorNamed(name);
  const bool baseline = choices.variant == Variant::kBaseline;
  const std::vector<Entry> entries = chip.arch() == isa::Arch::k910B ? kernels::Ascend910BKernels()
                                     : baseline                      ? kernels::Ascend950Baselines()
                                                                     : kernels::Ascend950Kernels();
  const bool flushes = op == Operator::kExpandExpDif || (DType::kF32 | DType::kBF16 | DType::kC64).Has(dtype);
  const bool keep = choices.keep_subnormals && flushes;
  std::vector<std::string> dtypes;
  for (const Entry& entry : entries) {
    if (entry.op != op || entry.keeps_subnormals != keep) continue;
    if (entry.dtype == dtype) return entry;
    dtypes.emplace_back(Name(entry.dtype));
  }
  throw InputError(fmt::format("{} has no {}kernel for dtype {} on {}{}{}", name, baseline ? "baseline " : "",
                               Name(dtype), chip.name(), keep ? " that keeps subnormals" : "",
                               dtypes.empty() ? "" : "; it takes " + Join(dtypes)));
}

tiling::Input InputOf(const Tensor& tensor) {
  return {Bytes(tensor.dtype()), tensor.shape(), tensor.dense() ? Shape() : tensor.strides()};
}

std::string Spelling(const Tensor& tensor) {
  std::vector<std::string> strides;
  for (const int64_t stride : InputOf(tensor).strides) strides.push_back(std::to_string(stride));
  return ShapeText(tensor.shape()) + (strides.empty() ? "" : "@" + Join(strides, ","));
}

tiling::Plan MakePlan(const tiling::Problem& problem, const Entry& entry, const Choices& choices) {
  const bool expands_all = !problem.work.broadcasts;
  if (!choices.tile.empty()) {
    if (expands_all) throw InputError("the baseline of this operator takes no --tile: it follows the vendor's tiling");
    return PlanWithTile(problem, choices.tile);
  }
  if (choices.variant == Variant::kBaseline) {
    return expands_all ? VendorPlan(problem, entry.stores_masks ? 1 : Bytes(entry.dtype)) : VendorTilePlan(problem);
  }
  if (!choices.choice) return BestPlan(problem);
  const tiling::Space space = RowSpace(problem, true);
  if (std::optional<tiling::Plan> plan = LayOut(problem, space, *choices.choice)) return *plan;
  throw InputError(fmt::format(
      "the plan{} cannot run: its schedule and tile must suit the collapsed shape {} and fit {} bytes of UB, with at "
      "most {} cores, a depth of at most {}, and an unroll of 1, 2 or 4",
      choices.plan_file.empty() ? "" : " in " + choices.plan_file, ExtentsText(space), problem.machine.ub_bytes,
      problem.machine.cores, tiling::kMaxDepth));
}

Choices WithSavedPlan(Choices choices, const std::string& subject) {
  const PlanFile file = PlanFile::Read(choices.plan_file);
  if (file.subject != subject) {
    throw InputError(fmt::format("{} is a plan for {}, not for {}", choices.plan_file, file.subject, subject));
  }
  if (!choices.tile.empty() || (file.choice && choices.variant == Variant::kBaseline)) {
    throw InputError("--plan settles the variant and the tile, so it goes without --variant baseline and --tile");
  }
  choices.choice = file.choice;
  choices.variant = file.choice ? Variant::kBest : Variant::kBaseline;
  return choices;
}

}  // namespace

std::vector<std::string> DeviceOperators() { return {"div", "floor_div", "expand_exp_dif"}; }

struct Operation::Parts {
  std::string name;
  Tensor x, y;
  std::string description;
  std::string subject;
  Variant variant = Variant::kBest;
  Entry entry;
  tiling::Problem problem;
  Shape shape;
  tiling::Plan plan;
};

Operation::Operation(const sim::Device& device, std::string_view name, Tensor x, Tensor y, const Choices& choices) {
  const auto parts = std::make_shared<Parts>();
  parts_ = parts;
  parts->name = name;
  std::replace(parts->name.begin(), parts->name.end(), '-', '_');
  if (x.dtype() != y.dtype()) {
    throw InputError(
        fmt::format("{} takes two tensors of one dtype, not {} and {}", parts->name, Name(x.dtype()), Name(y.dtype())));
  }
  parts->description = fmt::format("{} {}, {}", Name(x.dtype()), Spelling(x), Spelling(y));
  parts->subject = fmt::format("{} of {} on {}", parts->name, parts->description, device.chip().base());
  const Choices settled = choices.plan_file.empty() ? choices : WithSavedPlan(choices, parts->subject);
  parts->variant = settled.variant;
  parts->entry = FindKernel(device.chip(), parts->name, x.dtype(), settled);
  parts->problem = {{InputOf(x), InputOf(y)}, {Bytes(x.dtype())}, parts->entry.work, MachineOf(device)};
  parts->shape = parts->problem.shape();
  parts->plan = MakePlan(parts->problem, parts->entry, settled);
  parts->x = std::move(x);
  parts->y = std::move(y);
}

DType Operation::dtype() const { return parts_->x.dtype(); }
const Shape& Operation::shape() const { return parts_->shape; }
const tiling::Problem& Operation::problem() const { return parts_->problem; }
const tiling::Plan& Operation::plan() const { return parts_->plan; }

std::string Operation::Explain() const {
  const bool baseline = parts_->variant == Variant::kBaseline;
  std::string text = fmt::format("plan             {}, {}\n{}", baseline ? "baseline" : "best", parts_->subject,
                                 tiling::Explain(plan()));
  if (baseline && parts_->entry.op == Operator::kFloorDiv && parts_->entry.stores_masks) {
    text += "note             these are div's passes: the vendor's floor_div is SIMT code, which is not modelled\n";
  }
  return text;
}

std::string Operation::SavedPlan() const {
  return PlanFile{parts_->subject, parts_->variant == Variant::kBest ? std::optional(plan().choice) : std::nullopt}
      .Text();
}

sim::Kernel Operation::Bind(sim::Device& device, const Tensor& output) const {
  if (output.dtype() != dtype() || output.shape() != shape() || !output.dense()) {
    throw InputError(fmt::format("the output must be a dense {} tensor of {}", Name(dtype()), ShapeText(shape())));
  }
  const auto map = [&](const Tensor& tensor, const char* name) {
    device.memory().Map(tensor.data(), tensor.bytes(), name, &tensor == &output);
    return reinterpret_cast<uint8_t*>(tensor.data());
  };
  const kernels::Addresses addresses = {map(parts_->x, "x"), map(parts_->y, "y"), map(output, "the output")};
  return {.name = parts_->name,
          .blocks = plan().cores,
          .body = [parts = parts_, addresses] { parts->entry.kernel(parts->plan, addresses); },
          .description = parts_->description + (parts_->variant == Variant::kBaseline ? " (baseline)" : ""),
          .auto_sync = false};
}

void Operation::Unbind(sim::Device& device, const Tensor& output) const {
  for (const Tensor& tensor : {parts_->x, parts_->y, output}) device.memory().Unmap(tensor.data());
}

const sim::LaunchProfile& Operation::Launch(sim::Device& device, const Tensor& output) const {
  const sim::LaunchProfile& profile = device.Launch(Bind(device, output));
  Unbind(device, output);
  return profile;
}

}  // namespace aicsim::tools
