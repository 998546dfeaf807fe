#include "tools/suite/machine.h"

#include <limits>

namespace aicsim::tools {

tiling::Machine MachineOf(const sim::Device& device) {
  const sim::Chip& chip = device.chip();
  const double mhz = chip.clock_mhz();
  // The timing model checks each figure's range.
  const auto figure = [&](const std::string& key) { return chip.Number(key, 0, std::numeric_limits<double>::max()); };
  const auto port = [&](const std::string& table, const char* latency) {
    return tiling::Rates::Port{figure(table + ".bytes_per_cycle"), figure(table + ".burst_cycles"),
                               figure(table + ".issue_cycles"), figure(latency)};
  };
  // The 910B's Select keeps the top of UB for itself.
  const int64_t reserved_bytes = chip.arch() == isa::Arch::k910B ? 8192 : 0;
  return {
      chip.arch(),
      device.cores(),
      chip.ub_bytes() - reserved_bytes,
      {.launch_cycles = figure("launch.one_core_us") * mhz,
       .doubling_cycles = figure("launch.per_doubling_us") * mhz + figure("dma.read.first_copy_cycles_per_doubling") +
                          figure("dma.write.first_copy_cycles_per_doubling"),
       .hbm_bytes_per_cycle = figure("hbm.read_gb_per_s") * 1000 / mhz,
       .l2_bytes_per_cycle = figure("l2.gb_per_s") * 1000 / mhz,
       .l2_bytes = figure("l2.size_mib") * figure("l2.usable_share") * (1 << 20),
       .queueing_cycles = figure("hbm.queueing_cycles"),
       .read = port("dma.read", "hbm.latency_cycles"),
       .write = port("dma.write", "l2.write_latency_cycles")}};
}

}  // namespace aicsim::tools
