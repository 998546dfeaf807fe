// Launches an operator from its folder, or its kernel file by hand, by writing and running a small program around it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/report/pages.h"
#include "tools/tensor/output_folder.h"

namespace aicsim::launch {

// What the command line gives.
struct Request {
  std::string file;                // A kernel file or an operator's folder.
  std::string entry;               // May be empty if the file has one kernel.
  std::vector<std::string> flags;  // The compiler's.
  std::string opbase;              // Empty for $AICSIM_OPBASE.

  // NAME is a parameter of the kernel, or an input or output of the OpDef. NAME[] adds a tensor to a list.
  std::vector<std::string> inputs;   // NAME=TENSOR, NAME=NUMBER or NAME=none.
  std::vector<std::string> outputs;  // NAME=FILE:DTYPE:SHAPE, less whatever is known without it.
  std::vector<std::string> dtypes;   // NAME=DTYPE defines DTYPE_NAME. A bare DTYPE is for .npy files that cannot say.
  std::vector<std::string> formats;  // NAME=FORMAT.
  uint64_t seed = 0;

  std::string operator_type;            // May be empty if the folder has one OpDef.
  std::vector<std::string> attributes;  // NAME=VALUE.
  // These overrule the operator's own build files.
  std::optional<bool> auto_sync;
  std::optional<bool> vf_fusion;

  // For a folder, these overrule its tiling.
  std::optional<uint64_t> tiling_key;
  std::string tiling;  // A JSON file, JSON text, NAME=NUMBER pairs, or a file of raw bytes.
  std::optional<int64_t> blocks;
  std::optional<uint64_t> workspace_bytes;  // Besides the 16 MiB that the vendor's library reserves.

  std::optional<uint32_t> block_threads;  // For a file of pure SIMT code.
  std::string template_arguments;
  std::string tiling_struct;
  std::vector<std::string> tiling_headers;  // Empty for those in ../op_host.

  bool build_only = false;
  std::string library;  // Only builds the kernel, as this shared library, for aclnnFoo to load.
};

// Sees the outputs of a kernel that has run, and gives an exit status.
using OutputHandler = std::function<int(const std::vector<tools::NamedTensor>&)>;

// Gives an exit status, or throws InputError.
int Launch(const Request& request, const sim::Settings& settings, const tools::Pages& pages,
           const OutputHandler& handle);

}  // namespace aicsim::launch
