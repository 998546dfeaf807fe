// aicsim launch: an operator's kernel file, with no host program.
#include <fmt/core.h>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/cli/compiler_flags.h"
#include "tools/cli/run_options.h"
#include "tools/operator/launch.h"

namespace aicsim::cli {
namespace {

class LaunchCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"file", &request_.file, "The kernel's source, such as op_kernel/add.cpp", true},
        {"inputs", &request_.inputs,
         "NAME=TENSOR for each input parameter, where a tensor is FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE; "
         "also NAME[]=TENSOR for each of a list, NAME=NUMBER and NAME=none"},
        {"-o,--output NAME=FILE", &request_.outputs,
         "NAME=FILE:DTYPE:SHAPE for an output; NAME=FILE to save an input afterwards"},
        {"--blocks N", &request_.blocks, "How many blocks to launch (default: 1)"},
        {"--tiling FILE|JSON", &request_.tiling,
         "The tiling struct's fields as FILE.json or JSON text, or a file of its bytes"},
        {"--tiling-key N", &key_, "For TILING_KEY_IS, or for the template arguments that it encodes"},
        {"--template-args ARGS", &request_.template_arguments, "The kernel's template arguments, as in C++"},
        {"--dtype NAME=DTYPE", &request_.dtypes, "NAME=DTYPE defines DTYPE_NAME; each tensor defines its own"},
        {"--entry NAME", &request_.entry, "The kernel function, if the file has several"},
        {"--tiling-struct TYPE", &request_.tiling_struct,
         "The tiling's type, if the kernel casts it or none is registered"},
        {"--tiling-header FILE", &request_.tiling_headers,
         "Holds BEGIN_TILING_DATA_DEF lists (default: those in ../op_host)"},
        {"--workspace BYTES", &request_.workspace_bytes, "Bytes of user workspace (default: 64 MiB)"},
        {"--build-only", &request_.build_only, "Compile and link, and run nothing"}};
    flags_.AddTo(arguments, *this);
    AddSimulationOptions(arguments, settings_);
    AddReportOptions(arguments, settings_, pages_);
    return arguments;
  }

  int Run() override {
    request_.flags = flags_.Words();
    request_.flags.insert(request_.flags.end(), rest.begin(), rest.end());
    if (!key_.empty() && !(request_.tiling_key = ParseNumber<uint64_t>(key_))) {
      throw InputError(fmt::format("--tiling-key takes a whole number, not '{}'", key_));
    }
    pages_.Try();
    return launch::Launch(request_, settings_, pages_);
  }

 private:
  launch::Request request_;
  std::string key_;
  CompilerFlags flags_;
  sim::Settings settings_;
  tools::Pages pages_;
};

const bool kLaunchRegistered = Register<LaunchCommand>("launch", "Run an operator's kernel file, and profile it");

}  // namespace
}  // namespace aicsim::cli
