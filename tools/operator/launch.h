// Runs an operator's kernel file, which has no main(), by writing and running a small program around it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/report/pages.h"

namespace aicsim::launch {

struct Request {
  std::string file;
  std::string entry;               // May be empty if the file has one kernel.
  std::vector<std::string> flags;  // The compiler's.

  // NAME is a parameter of the kernel. NAME[] adds a tensor to a list.
  std::vector<std::string> inputs;   // NAME=TENSOR, NAME=NUMBER or NAME=none.
  std::vector<std::string> outputs;  // NAME=FILE:DTYPE:SHAPE, or NAME=FILE for an input that is changed in place.
  std::vector<std::string> dtypes;   // NAME=DTYPE, for a DTYPE_NAME that no tensor gives.

  std::optional<uint64_t> tiling_key;
  std::string template_arguments;
  std::string tiling;  // A JSON file, JSON text, or a file of raw bytes.
  std::string tiling_struct;
  std::vector<std::string> tiling_headers;  // Empty for those in ../op_host.

  int64_t blocks = 1;
  uint64_t workspace_bytes = uint64_t{64} << 20;  // Besides the 16 MiB that the vendor's library reserves.
  bool build_only = false;
};

// Gives an exit status, or throws InputError.
int Launch(const Request& request, const sim::Settings& settings, const tools::Pages& pages);

}  // namespace aicsim::launch
