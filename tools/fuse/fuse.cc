#include "tools/fuse/fuse.h"

#include <fmt/core.h>

#include <limits>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/driver/cache.h"
#include "tools/fuse/program.h"
#include "tools/suite/machine.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::fuse {
namespace {

constexpr const char* kSourceName = "fused.asc";

double TaskUs(const std::string& source, sim::Options options) {
  driver::Cache cache;
  options.check = false;
  options.timing = true;
  const std::optional<sim::Profile> profile =
      tools::RunForProfile({{cache.Keep(kSourceName, source)}, {}, {options}, "/dev/null"}).profile;
  return profile && !profile->launches.empty() ? profile->launches.front().task_us
                                               : std::numeric_limits<double>::infinity();
}

}  // namespace

std::string Generate(const Graph& graph, const Tensors& tensors, tools::Variant variant, const sim::Options& options) {
  const sim::Device device(options);
  if (device.chip().arch() != isa::Arch::k950) {
    throw InputError(
        fmt::format("fuse generates register code, which {} does not have; use ascend950", device.chip().name()));
  }
  const tiling::Machine machine = tools::MachineOf(device);
  if (variant == tools::Variant::kBaseline) return WriteProgram(GroupedAsVendor(graph), tensors, machine, true);
  std::string whole = WriteProgram(Fused(graph), tensors, machine, false);
  const std::optional<Kernel> split = SplitByRegisters(graph);
  if (!split) return whole;
  std::string parts = WriteProgram(*split, tensors, machine, false);
  return TaskUs(parts, options) < TaskUs(whole, options) ? parts : whole;
}

Outcome Run(const std::string& source, const std::string& saved_as, const sim::Settings& settings, const Graph& graph,
            const Tensors& tensors) {
  driver::Cache cache;
  driver::Program program{{saved_as.empty() ? cache.Keep(kSourceName, source) : saved_as}, {}, settings};
  const driver::ScratchFolder scratch;
  const auto add_file = [&] {
    return program.arguments.emplace_back(scratch / std::to_string(program.arguments.size()));
  };
  for (const Node& node : graph.nodes()) {
    if (!node.is_input()) continue;
    const tools::Tensor& tensor = tensors.at(node.name);
    WriteFile(add_file(), {reinterpret_cast<const char*>(tensor.data()), tensor.bytes()});
  }
  std::vector<tools::Tensor> outputs;
  std::vector<std::string> files;
  for (const Graph::Output& output : graph.outputs()) {
    outputs.emplace_back(graph[output.node].dtype, graph.shape());
    files.push_back(add_file());
  }

  Outcome outcome{tools::RunForProfile(program)};
  if (outcome.status != 0) return outcome;
  for (size_t i = 0; i < outputs.size(); ++i) ReadRaw(files[i], outputs[i]);
  outcome.outputs = std::move(outputs);
  return outcome;
}

}  // namespace aicsim::fuse
