// The launch of an operator's kernel with its tiling, for `aicsim launch` and for aclnnFoo.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/host/operator_main.h"

namespace aicsim::sim {

// The start of a workspace, which the vendor's library keeps for itself.
inline constexpr uint64_t kReservedWorkspaceBytes = uint64_t{16} << 20;

struct TilingSetting {
  std::string path;  // It may leave out the names of enclosing structs.
  std::string value;
};

struct OperatorLaunch {
  int64_t blocks = 0;
  std::optional<uint32_t> block_threads;  // Of a pure SIMT kernel.
  uint64_t dynamic_ub_bytes = 0;
  const void* stream = nullptr;
  std::optional<uint64_t> key;
  std::vector<KernelArgument> arguments;

  void* workspace = nullptr;
  uint64_t workspace_bytes = 0;

  std::optional<size_t> tiling_index;  // Of the argument that the launch fills in.
  std::optional<std::string> tiling;   // Without bytes, each struct starts as it initialises itself.
  bool is_planned = false;             // The bytes are the operator's own, which the chip pads.
  std::vector<TilingSetting> settings;
};

// What the vendor's launch passes for a workspace: the part after the reserved one, if it has that.
void* WorkspaceArgument(const OperatorKernel& kernel, void* workspace, uint64_t bytes);

// A list of tensors as ListTensorDesc reads it, in new global memory.
void* NewTensorList(const std::vector<void*>& addresses, const std::vector<std::vector<int64_t>>& shapes);
// Zeros, or a copy of `content`.
void* NewBuffer(const std::string& name, uint64_t bytes, const void* content = nullptr);

// The launch's profile gets the tiling. Throws InputError.
void LaunchOperator(const OperatorKernel& kernel, OperatorLaunch launch);

}  // namespace aicsim::sim
