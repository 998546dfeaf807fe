#include "sim/advice/assumptions.h"

#include <algorithm>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include "isa/api/matmul/tiling.h"
#include "sim/io/spelling.h"

namespace aicsim::sim::advice {
namespace {

constexpr double kLeastShare = 0.01;

std::string LibraryCallsText(const timing::Guesses& guesses) {
  std::set<std::string> names;
  for (const std::string_view label : guesses.library_calls) names.emplace(label.substr(0, label.find(" (")));
  return "aicsim's own expansion of " + Join({names.begin(), names.end()});
}

}  // namespace

std::vector<Assumption> FindAssumptions(const timing::Evidence& evidence, const LaunchProfile& launch) {
  const timing::Parameters& parameters = evidence.parameters;
  std::vector<Assumption> assumptions;
  // Work that figures price counts only if one of them is assumed: a user may have measured them all.
  const auto add = [&](double us, std::string what, std::initializer_list<std::string_view> keys = {}) {
    if (us < kLeastShare * launch.task_us) return;
    Assumption assumption{.what = std::move(what), .share = std::min(us / launch.task_us, 1.0)};
    for (const std::string_view key : keys) {
      const auto figure = evidence.chip.figures().find(key);
      if (figure != evidence.chip.figures().end() && figure->second.basis == Basis::kAssumed)
        assumption.figures.emplace_back(key);
    }
    if (keys.size() == 0 || !assumption.figures.empty()) assumptions.push_back(std::move(assumption));
  };
  const auto us_of = [&](double cycles) { return cycles / parameters.clock_mhz; };
  const auto counted = [&](timing::Guess guess) {
    return us_of(static_cast<double>(evidence.guesses.cycles[static_cast<int>(guess)]) / launch.cores);
  };

  using enum timing::Guess;
  add(counted(kLibraryCalls), LibraryCallsText(evidence.guesses));
  add(counted(kSequences), "vector functions with an unpublished instruction sequence");
  add(counted(kFusion), "how the compiler fuses vector functions");
  add(counted(kSoftwareLoops), "vector functions with a software loop", {"vector.loop.software_trip_cycles"});
  const bool has_class = std::ranges::any_of(launch.lines, [](const LineTime& line) {
    return line.pipe == isa::Pipe::kCube &&
           (line.api.starts_with("Iterate") || line.api == "GetTensorC" || line.api == isa::kOwnSearchName);
  });
  add(counted(kOwnCode), has_class ? "scalar code in the kernel and the Matmul class" : "the kernel's own scalar code",
      {"scalar.instruction.simple_cycles", "scalar.instruction.multiply_cycles", "scalar.instruction.divide_cycles",
       "scalar.instruction.float_cycles", "scalar.instruction.branch_cycles"});
  add(counted(kQueueCalls), "scalar work in TQue and TPipe", {"scalar.queue_call_cycles", "scalar.new_buffer_cycles"});
  add(counted(kScalarGm), "scalar accesses to GM", {"scalar.gm_cycles", "scalar.flush_cycles"});
  // In a mixed launch most are within a group.
  const bool is_mixed = evidence.group.size() > 1;
  if (!is_mixed) add(counted(kCrossCore), "waits for other cores", {"sync.cross_core_cycles"});
  add(counted(kAtomicCopies), "atomic copies", {"dma.write.atomic_factor"});
  add(counted(kRaggedCopies), "stores of part of a block",
      {"dma.write.ragged_cycles_per_byte", "dma.write.ragged_limit_cycles"});
  add(counted(kShortBursts), "copies of short bursts", {"dma.read.burst_cycles", "dma.write.burst_cycles"});

  const int later_blocks = std::max(launch.blocks - 1, 0) / (launch.cores / evidence.group.size());
  add(us_of(static_cast<double>(later_blocks * parameters.launch.block_cycles)), "the gap between a core's blocks",
      {"launch.next_block_cycles"});
  add(launch.bound.launch_us + launch.bound.dispatch_us, "the launch",
      {"launch.one_core_us", "launch.dispatch_ns", "fetch.argument_cycles_per_core"});
  add(launch.bound.memory_us, "the rates of L2 and HBM", {"hbm.read_gb_per_s", "hbm.write_gb_per_s", "l2.gb_per_s"});
  add(launch.task_us - parameters.launch.one_core_us, "the chip's clock or number of cores",
      {"core.count", "core.clock_mhz"});
  std::ranges::stable_sort(assumptions, std::greater(), &Assumption::share);
  return assumptions;
}

}  // namespace aicsim::sim::advice
