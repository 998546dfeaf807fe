#include "tools/fuse/fuse.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/cache.h"
#include "tools/fuse/program.h"
#include "tools/fuse/row_program.h"
#include "tools/suite/machine.h"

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

// The first node that keeps it from the broadcast schedules, which take only elementwise graphs.
std::optional<NodeId> FirstBeyondBroadcasting(const Graph& graph) {
  const std::vector<bool> live = graph.Live();
  for (NodeId id = 0; id < std::ssize(live); ++id) {
    const Node& node = graph[id];
    if (live[id] && (node.Has(Operator::kMoves) || node.Has(Operator::kReduces) || !node.formula.empty())) return id;
  }
  for (const Graph::Output& output : graph.outputs()) {
    if (graph[output.node].shape != graph.shape()) return output.node;
  }
  return std::nullopt;
}

// They can put several short rows in a vector, and read any strides.
bool SuitsBroadcastSchedules(const Graph& graph, const Tensors& tensors, const tiling::Machine& machine) {
  constexpr int64_t kLongRow = 256;
  tiling::Problem problem{{}, {1}, {}, machine};
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.dense()) return true;
    problem.inputs.push_back({1, tensor.shape(), {}});
  }
  const tiling::Space space = problem.Collapse();
  return space.rank > 2 || (space.rank == 2 && space.last().extent < kLongRow) || graph.shape().empty();
}

std::string BestOfRows(const RowKernel& kernel, const Tensors& tensors, const tiling::Machine& machine,
                       const Style& style, const sim::Options& options) {
  const rows::Chip chip{machine.cores, machine.ub_bytes, !kernel.on_910b()};
  const std::vector<std::vector<rows::Choice>> ranked = ChoicesFor(kernel, chip);
  std::vector<rows::Choice> best;
  for (const std::vector<rows::Choice>& choices : ranked) best.push_back(choices.front());

  // One stage at a time, with the others at their best so far.
  for (size_t stage = 0; stage < ranked.size() && style.trials > 0; ++stage) {
    std::vector<std::string> tried;
    double least = std::numeric_limits<double>::infinity();
    for (std::vector<rows::Choice> trial = best; const rows::Choice& choice : ranked[stage]) {
      if (std::ssize(tried) == style.trials) break;
      if (std::ranges::count(tried, Summary(choice)) > 0) continue;
      trial[stage] = choice;
      const double us = TaskUs(WriteRowProgram(kernel, tensors, chip, trial), options);
      tried.push_back(Summary(choice));
      if (style.tried) style.tried(fmt::format("{:10.2f} us  stage {}: {}", us, stage + 1, tried.back()));
      if (us < least) best = trial;
      least = std::min(least, us);
    }
  }
  return WriteRowProgram(kernel, tensors, chip, best);
}

// From then on the tensor's bytes are the file's, which the system need not keep in memory.
void MapOnto(const tools::Tensor& tensor, const std::string& path) {
  if (tensor.bytes() == 0) return;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_whole = file >= 0 && static_cast<uint64_t>(lseek(file, 0, SEEK_END)) == tensor.bytes();
  const bool mapped = is_whole && mmap(tensor.data(), tensor.bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
                                       file, 0) != MAP_FAILED;
  close(file);
  if (!mapped) throw InputError(fmt::format("cannot map the {} bytes of {}", tensor.bytes(), path));
}

}  // namespace

std::string Generate(const Graph& graph, const Tensors& tensors, const Style& style, const sim::Options& options) {
  const sim::Device device(options);
  const tiling::Machine machine = tools::MachineOf(device);
  const std::optional<NodeId> beyond = FirstBeyondBroadcasting(graph);
  const bool has_registers = machine.arch == isa::Arch::k950;
  if (style.variant == tools::Variant::kBaseline) {
    if (!has_registers)
      throw InputError("the baseline is the vendor's generator of register code, so it needs the 950");
    if (beyond)
      graph.Refuse(*beyond, "the baseline is elementwise, with no slice or run-time scalar, and outputs of one shape");
    return WriteProgram(graph, GroupedAsVendor(graph), tensors, machine, true);
  }

  const auto by_rows = [&] {
    return BestOfRows(RowKernel(graph, tensors, {machine.arch, style.fast_math}), tensors, machine, style, options);
  };
  if (beyond || !has_registers || style.as_folder) return by_rows();
  std::vector<std::string> sources;
  const bool broadcasts = SuitsBroadcastSchedules(graph, tensors, machine);
  sources.push_back(broadcasts ? WriteProgram(graph, Fused(graph, style.fast_math), tensors, machine, false)
                               : by_rows());
  if (style.trials > 0)
    sources.push_back(broadcasts ? by_rows()
                                 : WriteProgram(graph, Fused(graph, style.fast_math), tensors, machine, false));
  // One pass would spill registers, which may still cost less than several passes.
  if (const std::optional<Kernel> split = SplitByRegisters(graph, style.fast_math))
    sources.push_back(WriteProgram(graph, *split, tensors, machine, false));
  std::vector<double> times;
  for (const std::string& source : sources) times.push_back(sources.size() > 1 ? TaskUs(source, options) : 0);
  return sources[std::ranges::min_element(times) - times.begin()];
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
    MapOnto(tensor, program.arguments.back());
  }
  std::vector<tools::Tensor> outputs;
  std::vector<std::string> files;
  for (const Graph::Output& output : graph.outputs()) {
    outputs.emplace_back(graph[output.node].dtype, graph[output.node].shape);
    files.push_back(add_file());
  }

  Outcome outcome{tools::RunForProfile(program)};
  if (outcome.status != 0) return outcome;
  for (size_t i = 0; i < outputs.size(); ++i) MapOnto(outputs[i], files[i]);
  outcome.outputs = std::move(outputs);
  return outcome;
}

}  // namespace aicsim::fuse
