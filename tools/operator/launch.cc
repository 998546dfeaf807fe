#include "tools/operator/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/session/session.h"
#include "tools/calls/program_call.h"
#include "tools/operator/host_builder.h"
#include "tools/operator/instance.h"
#include "tools/operator/operands.h"
#include "tools/operator/operator_call.h"
#include "tools/operator/tiling_values.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

int LaunchFile(const Request& request, const sim::Settings& settings, const tools::Pages& pages,
               const OutputHandler& handle) {
  if (!request.attributes.empty()) {
    throw InputError("--attr is for an operator's tiling: give its folder, and not its kernel file");
  }
  Operands operands(request);
  ReadFile(request.file);  // Says plainly why it cannot be read.
  const TilingValues tiling(request.tiling);
  const KernelProgram kernel = Wrap({.file = request.file,
                                     .entry = request.entry,
                                     .flags = request.flags + OpbaseIncludeFlags(FindOpbase(request.opbase)),
                                     .operator_type = request.operator_type,
                                     .macros = operands.Macros(),
                                     .key = request.tiling_key,
                                     .key_is_users = request.library.empty(),
                                     .template_arguments = request.template_arguments,
                                     .takes_numbers = operands.HasNumbers(),
                                     .tiling_struct = request.tiling_struct,
                                     .tiling_headers = request.tiling_headers},
                                    settings);
  if (!request.library.empty()) {
    const std::string arch = fmt::format("--npu-arch=dav-{}", static_cast<int>(driver::ArchOf(kernel.program)));
    driver::Compile(kernel.program.words + Words{arch, "-shared", "-o", request.library});
    return 0;
  }
  if (!request.tiling_key && kernel.tests_key && !request.build_only) {
    throw InputError("the kernel tests its tiling key: give --tiling-key");
  }
  const SharedBytes bytes(tiling.bytes.value_or(""));
  Words words = Words{std::to_string(request.blocks.value_or(1))} +
                operands.Bind(kernel.parameters, tiling.bytes ? bytes.path() : "") + tiling.words;
  if (request.tiling_key) words = words + Words{"key", std::to_string(*request.tiling_key)};
  if (request.block_threads) words = words + Words{"threads", std::to_string(*request.block_threads)};
  if (request.build_only) {
    driver::Build(kernel.program);
    return 0;
  }
  const int status = tools::RunWithPages(kernel.With(words), pages);
  if (status > 1) return status;
  operands.WriteOutputs();  // With findings, the values still help.
  return std::max(status, handle(operands.Outputs()));
}

int LaunchFolder(const Request& request, const sim::Settings& settings, const tools::Pages& pages,
                 const OutputHandler& handle) {
  const Operator op(request, settings);
  if (request.build_only && request.inputs.empty() && !op.signature().inputs.empty()) return 0;
  OperatorCall call(op, request);
  int status = 0;
  if (!call.plan().launches) {
    fmt::print(stderr, "{}: every output is empty, so nothing is launched.\n", op.signature().type);
    pages.Write(sim::Session(settings).Finish(stderr));
  } else if (request.build_only) {
    driver::Build(call.Program());
  } else {
    status = tools::RunWithPages(call.Program(), pages);
  }
  if (status > 1 || request.build_only) return status;
  call.WriteOutputs();
  return std::max(status, handle(call.Outputs()));
}

}  // namespace

int Launch(const Request& request, const sim::Settings& settings, const tools::Pages& pages,
           const OutputHandler& handle) {
  const bool is_pure = std::ranges::count(request.flags, "--enable-simt") != 0;
  if (is_pure != request.block_threads.has_value() && !request.build_only) {
    throw InputError(is_pure ? "a pure SIMT kernel needs --block-threads" : "--block-threads needs --enable-simt");
  }
  std::error_code absent;
  return (std::filesystem::is_directory(request.file, absent) ? LaunchFolder : LaunchFile)(request, settings, pages,
                                                                                           handle);
}

}  // namespace aicsim::launch
