// The suite's device kernels, and what a planner must know of each.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/numbers/dtype.h"
#include "tiling/plan.h"

namespace aicsim::kernels {

enum class Operator : uint8_t { kDiv, kFloorDiv, kExpandExpDif };

// The tensors in GM: the inputs, then the outputs.
using Addresses = std::array<uint8_t*, tiling::kMaxTensors>;

struct Entry {
  Operator op;
  isa::DType dtype;
  void (*kernel)(const tiling::Plan& plan, const Addresses& tensors);
  tiling::Work work;
  bool keeps_subnormals = false;
  bool stores_masks = false;  // In UB, between passes. The vendor's tiling counts a mask as a 1-byte type.
};

std::vector<Entry> Ascend950Kernels();
std::vector<Entry> Ascend950Baselines();
std::vector<Entry> Ascend910BKernels();

}  // namespace aicsim::kernels
