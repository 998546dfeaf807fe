// aicsim launch: an operator's folder or kernel file, with no host program.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/calls/response_files.h"
#include "tools/cli/compiler_flags.h"
#include "tools/cli/result_options.h"
#include "tools/cli/run_options.h"
#include "tools/operator/assignments.h"
#include "tools/operator/launch.h"

namespace aicsim::cli {
namespace {

template <class T>
Setter Number(std::optional<T>& number, const char* option) {
  return {[&number, option](const std::string& text) {
            number = ParseNumber<T>(text);
            if (!number) throw InputError(fmt::format("{} takes a whole number, not '{}'", option, text));
          },
          "N"};
}

// Makes a shared option also tell that the user gave it.
void NoteChoice(std::vector<Argument>& arguments, const std::string& option, const bool& value,
                std::optional<bool>& choice) {
  Setter& setter = std::get<Setter>(std::ranges::find(arguments, option, &Argument::names)->value);
  setter.set = [set = setter.set, &value, &choice](const std::string& text) {
    set(text);
    choice = value;
  };
}

class LaunchCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"file", &request_.file, "An operator's folder, or a kernel's source such as op_kernel/add.cpp", true},
        {"inputs", &request_.inputs,
         "NAME=TENSOR for each input, where a tensor is FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE[:LOW..HIGH]; "
         "also NAME[]=TENSOR for each of a list, NAME=NUMBER and NAME=none"},
        {"-o,--output NAME=FILE", &request_.outputs,
         "Save an output. Add :DTYPE:SHAPE for a kernel file, or where the operator does not infer them"},
        {"--attr NAME=VALUE", &request_.attributes, "An attribute of the operator"},
        {"--opbase DIR", &request_.opbase, "Your copy of opbase (default: $AICSIM_OPBASE)"},
        {"--op TYPE", &request_.operator_type, "The operator, if the folder has several"},
        {"--format NAME=FORMAT", &request_.formats, "A tensor's format, such as NCHW (default: ND)"},
        {"--seed N", &request_.seed, "Seed of random: tensors (default: 0)"},
        {"--tiling FIELDS|FILE", &request_.tiling,
         "Tiling fields as NAME=NUMBER,..., JSON text or FILE.json; or a file of the struct's bytes"},
        {"--blocks", Number(request_.blocks, "--blocks"), "How many blocks to launch (default: as tiled, or 1)"},
        {"--block-threads", Number(request_.block_threads, "--block-threads"),
         "Threads in each block of a pure SIMT kernel"},
        {"--tiling-key", Number(request_.tiling_key, "--tiling-key"),
         "For TILING_KEY_IS, or for the template arguments that it encodes"},
        {"--workspace", Number(request_.workspace_bytes, "--workspace"),
         "Bytes of user workspace (default: as tiled, or 64 MiB)"},
        {"--template-args ARGS", &request_.template_arguments, "The kernel's template arguments, as in C++"},
        {"--dtype [NAME=]DTYPE", &request_.dtypes,
         "Defines DTYPE_NAME; with no name, what .npy files hold where numpy cannot say"},
        {"--entry NAME", &request_.entry, "The kernel function, if the file has several"},
        {"--tiling-struct TYPE", &request_.tiling_struct,
         "The tiling's type, if the kernel casts it or none is registered"},
        {"--tiling-header FILE", &request_.tiling_headers,
         "Holds BEGIN_TILING_DATA_DEF lists (default: those in ../op_host)"},
        {"--with NAME=VALUE", &assignments_, "Set blocks, a parameter, an attribute, a tiling field or else a macro"},
        {"--build-only", &request_.build_only, "Compile and link, and run nothing"},
        {"--library FILE", &request_.library, "Only build the kernel file, as the shared library that aclnnFoo loads"}};
    results_.AddTo(arguments);
    flags_.AddTo(arguments, *this);
    AddSimulationOptions(arguments, settings_);
    AddReportOptions(arguments, settings_, pages_);
    NoteChoice(arguments, "--cce-auto-sync", settings_.options.auto_sync, request_.auto_sync);
    NoteChoice(arguments, "--cce-simd-vf-fusion", settings_.options.vf_fusion, request_.vf_fusion);
    return arguments;
  }

  int Run() override {
    request_.flags = flags_.Words();
    std::ranges::copy(tools::WithResponseFiles(rest), std::back_inserter(request_.flags));
    pages_.Try();
    results_.Prepare(settings_);
    launch::Assign(assignments_, request_, settings_);
    if (!std::filesystem::is_directory(request_.file)) AddExpectedOutputs();
    return launch::Launch(request_, settings_, pages_, [&](const auto& outputs) { return results_.Handle(outputs); });
  }

 private:
  // A kernel file does not say what its outputs are, so a reference stands in for -o.
  void AddExpectedOutputs() {
    for (const tools::NamedTensor& reference : results_.References()) {
      const auto is_among = [&](const std::vector<std::string>& words) {
        return std::ranges::any_of(words,
                                   [&](const std::string& word) { return word.starts_with(reference.name + "="); });
      };
      if (reference.name.empty() || reference.name.find('.') != std::string::npos || is_among(request_.outputs))
        continue;
      const std::string form =
          fmt::format(":{}:{}", Name(reference.tensor.dtype()), tools::ShapeText(reference.tensor.shape()));
      if (is_among(request_.inputs) || reference.tensor.dtype() != isa::DType::kF64) {
        request_.outputs.push_back(reference.name + "=/dev/null" + (is_among(request_.inputs) ? "" : form));
      }
    }
  }

  std::vector<std::string> assignments_;
  ResultOptions results_;
  launch::Request request_;
  CompilerFlags flags_;
  sim::Settings settings_;
  tools::Pages pages_;
};

const bool kLaunchRegistered =
    Register<LaunchCommand>("launch", "Run an operator from its folder or kernel file, and profile it");

}  // namespace
}  // namespace aicsim::cli
