#include "tools/suite/machine.h"

#include <limits>
#include <string>

#include "sim/timing/parameters.h"

namespace aicsim::tools {
namespace {

tiling::Rates RatesOf(const sim::Chip& chip, const sim::Options& options) {
  using isa::Space;
  const sim::timing::Parameters model(chip);
  const auto figure = [&](const std::string& key) { return chip.Number(key, 0, std::numeric_limits<double>::max()); };
  const auto& read = model.ports[RouteIndex(Space::kGm, Space::kUb)];
  const auto& write = model.ports[RouteIndex(Space::kUb, Space::kGm)];
  const auto port = [](const sim::timing::Parameters::Port& port, sim::Cycles latency) {
    return tiling::Rates::Port{port.bytes_per_cycle, port.burst_cycles, static_cast<double>(port.issue_cycles),
                               static_cast<double>(latency)};
  };
  tiling::Rates rates{.launch_cycles = model.launch.one_core_us * model.clock_mhz,
                      .dispatch_cycles = model.launch.dispatch_cycles,
                      .line_fetch_cycles = model.fetch.call_cycles,
                      .largest_crowd = model.fetch.largest_crowd,
                      .crowd_cycles = model.fetch.argument_cycles_per_core + read.first_copy_cycles_per_core,
                      .crowd_store_cycles = write.first_copy_cycles_per_core,
                      .crowd_fetch_share = model.fetch.growth_per_core,
                      .scalar_instruction_cycles = figure("scalar.instruction.simple_cycles"),
                      .vector_call_cycles = static_cast<double>(model.scalar.vector_cycles),
                      .hbm_bytes_per_cycle = model.hbm.read_bytes_per_cycle,
                      .l2_bytes_per_cycle = model.l2.bytes_per_cycle,
                      .l2_bytes = static_cast<double>(model.l2.bytes),
                      .saturated_wait_cycles = model.hbm.saturated_wait_cycles,
                      .saturation_load = model.hbm.saturation_load,
                      .nddma_stride_limit = model.nddma_stride_limit,
                      .read = port(read, model.hbm.latency_cycles),
                      .write = port(write, model.l2.write_latency_cycles)};
  for (size_t i = 0; i < rates.nddma.size(); ++i)
    rates.nddma[i] = {model.nddma[i].element_cycles, model.nddma[i].stride_cycles};
  if (chip.arch() == isa::Arch::k950) {
    rates.vector_call_cycles += figure("vector.function.start_cycles") + figure("vector.function.drain_cycles");
    rates.loop_entry_cycles = figure("vector.loop.entry_cycles") + figure("vector.loop.count_reset_cycles");
    rates.least_loop_cycles = figure("vector.loop.least_run_cycles");
  } else {
    rates.vector_call_cycles += figure("tensor.divide.latency_cycles");
  }
  // The launch that counts is a warm one.
  if (options.repeat > 1) rates.line_fetch_cycles = rates.crowd_cycles = rates.crowd_store_cycles = 0;
  return rates;
}

}  // namespace

tiling::Machine MachineOf(const sim::Device& device) {
  const sim::Chip& chip = device.chip();
  // The 910B's Select keeps the top of UB for itself.
  const int64_t reserved_bytes = chip.arch() == isa::Arch::k910B ? 8192 : 0;
  return {chip.arch(), device.cores(), chip.ub_bytes() - reserved_bytes, RatesOf(chip, device.options())};
}

}  // namespace aicsim::tools
