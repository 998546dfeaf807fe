#include "sim/timing/parameters.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace aicsim::sim::timing {

Parameters::Parameters(const Chip& chip) : clock_mhz(chip.clock_mhz()), threads(chip) {
  const auto amount = [&](const std::string& key) { return chip.Number(key, 0, 1e4); };
  const auto factor = [&](const std::string& key) { return chip.Number(key, 1, 100); };
  const auto cycles = [&](const std::string& key) { return static_cast<uint32_t>(chip.Integer(key, 0, 100'000)); };
  const auto count = [&](const std::string& key) { return static_cast<uint32_t>(chip.Integer(key, 1, 1 << 16)); };
  const auto bytes_per_cycle = [&](const std::string& key) { return chip.Number(key, 1, 1e6) * 1e3 / clock_mhz; };

  launch = {amount("launch.one_core_us"), chip.Number("launch.dispatch_ns", 0, 1e7) * clock_mhz / 1e3,
            cycles("launch.next_block_cycles")};
  fetch = {amount("fetch.call_cycles"),
           amount("fetch.vector_cycles"),
           amount("fetch.vector_cycles_per_byte"),
           amount("fetch.growth_per_core"),
           amount("fetch.argument_cycles_per_core"),
           chip.largest_crowd()};
  scalar = {cycles("scalar.copy_call_cycles"), cycles("scalar.vector_call_cycles"), cycles("scalar.sync_call_cycles"),
            cycles("scalar.mask_cycles"),      cycles("scalar.queue_call_cycles"),  cycles("scalar.new_buffer_cycles"),
            cycles("scalar.read_cycles"),      cycles("scalar.write_cycles"),       cycles("scalar.gm_cycles"),
            cycles("scalar.flush_cycles"),     count("scalar.cache_line_bytes"),    count("scalar.cache_lines")};
  for (int i = 0; i < isa::kScalarClassCount; ++i) {
    const std::string key = std::string("scalar.instruction.") + isa::kScalarClassNames[i] + "_cycles";
    scalar.instruction_ticks[i] = std::llround(amount(key) * Scalar::kTicksPerCycle);
  }
  sync = {count("sync.queue_depth"), cycles("sync.flag_cycles"), cycles("sync.mutex_cycles"),
          cycles("sync.barrier_cycles"), cycles("sync.cross_core_cycles")};

  for (int index = 0; index < isa::kRouteCount; ++index) {
    const isa::CopyRoute& route = isa::kCopyRoutes[index];
    if (chip.Children(route.port).empty()) continue;
    const std::string table = std::string(route.port) + ".";
    Port& port = ports[index] = {chip.Number(table + "bytes_per_cycle", 1, 1e4), amount(table + "burst_cycles"),
                                 std::llround(amount(table + "issue_cycles"))};
    if (IsShared(route.from) || IsShared(route.to)) {
      port.first_copy_cycles_per_core = amount(table + "first_copy_cycles_per_core");
    } else {
      port.latency_cycles = cycles(table + "latency_cycles");
    }
    if (!IsShared(route.to)) continue;
    port.ragged_cycles_per_byte = amount(table + "ragged_cycles_per_byte");
    port.ragged_limit_cycles = amount(table + "ragged_limit_cycles");
    port.atomic_factor = factor(table + "atomic_factor");
  }
  cube = {cycles("cube.mmad.latency_cycles"),
          cycles("cube.mmad.extra_cycles"),
          cycles("cube.mmad.call_cycles"),
          count("cube.mmad.depth"),
          count("cube.mmad.float_depth"),
          count("cube.mmad.hf32_depth"),
          chip.Number("cube.unload.sums_per_cycle", 1, 1e4),
          amount("cube.l1.conflict_share"),
          amount("cube.read.shifted_block_cycles"),
          cycles("cube.group.flag_cycles")};
  if (!chip.Children("nddma").empty()) {
    for (size_t i = 0; i < nddma.size(); ++i) {
      const std::string table = "nddma.b" + std::to_string(8 << i);
      nddma[i] = {amount(table + ".element_cycles"), amount(table + ".stride_cycles"),
                  amount(table + ".scattered_cycles")};
    }
    nddma_row_cycles = amount("nddma.row_cycles");
    nddma_stride_limit = count("nddma.stride_limit");
  }

  l2 = {static_cast<uint64_t>(chip.Number("l2.size_mib", 1, 4096) * chip.Number("l2.usable_share", 0.1, 1) * (1 << 20)),
        bytes_per_cycle("l2.gb_per_s"), cycles("l2.read_latency_cycles"), cycles("l2.write_latency_cycles")};
  hbm = {bytes_per_cycle("hbm.read_gb_per_s"),
         bytes_per_cycle("hbm.write_gb_per_s"),
         amount("hbm.saturated_wait_cycles"),
         chip.Number("hbm.saturation_load", 0.01, 0.99),
         static_cast<double>(count("hbm.load_window_cycles")),
         chip.Number("hbm.one_sector_share", 0, 1),
         static_cast<double>(count("hbm.spread_bytes")),
         cycles("hbm.latency_cycles")};
  bursts = {amount("bursts.overhead_bytes"), amount("bursts.uncached_overhead_bytes"), cycles("bursts.request_bytes"),
            chip.Integer("bursts.serialises_spans", 0, 1) != 0, count("bursts.span_bytes")};
  if (chip.Children("vector").empty()) return;
  // One load, add and store on an idle unit.
  for (const char* key :
       {"function.start_cycles", "load.load.vector.latency_cycles", "compute.add.add_float.latency_cycles",
        "store.store.vector.latency_cycles", "function.drain_cycles"}) {
    function_fill_cycles += cycles(std::string("vector.") + key);
  }
}

Parameters::ColdCosts Parameters::ColdCostsOn(int cores, bool has_threads) const {
  const double share = has_threads ? threads.cold_share : 1;
  const double crowd = share * std::min(cores - 1, fetch.largest_crowd);
  ColdCosts costs{share + fetch.growth_per_core * crowd, static_cast<Cycles>(fetch.argument_cycles_per_core * crowd)};
  for (int route = 0; route < isa::kRouteCount; ++route) {
    costs.first_copy_cycles[route] = static_cast<Cycles>(ports[route].first_copy_cycles_per_core * crowd);
  }
  return costs;
}

}  // namespace aicsim::sim::timing
