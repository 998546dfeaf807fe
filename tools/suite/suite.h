// The device operators (div, floor_div and expand_exp_dif) as calls on host tensors.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/launch/device.h"
#include "tiling/plan.h"
#include "tools/tensor/tensor.h"

namespace aicsim::tools {

enum class Variant : uint8_t { kBest, kBaseline };

struct Choices {
  Variant variant = Variant::kBest;
  Shape tile;             // A tile's capacity, of the output's rank; empty to let the planner choose.
  std::string plan_file;  // Saved by `aicsim tune`.
  bool keep_subnormals = false;
  std::optional<tiling::Choice> choice;  // In place of the planner's, for the best variant.
};

// With underscores.
std::vector<std::string> DeviceOperators();

// One operator on two tensors, checked and planned for one chip.
class Operation {
 public:
  // Throws InputError for incompatible shapes, mixed or unsupported dtypes, or choices that do not fit.
  Operation(const sim::Device& device, std::string_view name, Tensor x, Tensor y, const Choices& choices = {});

  isa::DType dtype() const;
  const Shape& shape() const;  // Of the output.
  const tiling::Problem& problem() const;
  const tiling::Plan& plan() const;
  std::string Explain() const;
  // The text of a file for Choices::plan_file.
  std::string SavedPlan() const;

  // Maps the tensors into the device's memory, where they stay until Unbind. `output` is dense, of shape() and dtype().
  sim::Kernel Bind(sim::Device& device, const Tensor& output) const;
  void Unbind(sim::Device& device, const Tensor& output) const;

  // Binds, launches and unbinds.
  const sim::LaunchProfile& Launch(sim::Device& device, const Tensor& output) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace aicsim::tools
