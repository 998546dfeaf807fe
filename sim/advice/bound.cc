#include "sim/advice/bound.h"

#include <algorithm>

namespace aicsim::sim::advice {

void FindBound(const timing::Evidence& evidence, LaunchProfile& launch) {
  const timing::Parameters& chip = evidence.parameters;
  const timing::L2Cache::Footprint& footprint = evidence.footprint;
  const double issue_cycles_per_core = static_cast<double>(evidence.issue_cycles) / evidence.usable_cores;
  // The footprint is whole sectors, which may be more than was copied.
  int64_t read = 0;
  int64_t written = 0;
  for (const CoreTime& core : launch.core_times) {
    read += core.read.bytes;
    written += core.written.bytes;
  }
  launch.cube_cycles = evidence.cube_cycles;
  launch.distinct_read_bytes = read = std::min(read, footprint.read_bytes);
  launch.distinct_written_bytes = written = std::min(written, footprint.written_bytes);
  const int64_t cold = std::min(read, footprint.cold_bytes);
  const int64_t overflow = std::max<int64_t>(0, written - static_cast<int64_t>(chip.l2.bytes));

  const double hbm_cycles = static_cast<double>(cold) / chip.hbm.read_bytes_per_cycle +
                            static_cast<double>(overflow) / chip.hbm.write_bytes_per_cycle;
  const double l2_cycles = static_cast<double>(read + written) / chip.l2.bytes_per_cycle;
  const timing::Parameters::ColdCosts start = launch.warm || launch.instructions == 0
                                                  ? timing::Parameters::ColdCosts()
                                                  : chip.ColdCostsOn(launch.cores, evidence.has_threads);
  const Cycles read_latency = start.first_copy_cycles[RouteIndex(isa::Space::kGm, isa::Space::kUb)] +
                              (cold > 0 ? chip.hbm.latency_cycles : chip.l2.read_latency_cycles);
  const Cycles latency = (read > 0 ? read_latency : 0) + (written > 0 ? chip.l2.write_latency_cycles : 0);
  const Cycles dispatch =
      chip.DispatchCycles(std::max(launch.blocks, launch.Has(isa::CoreKind::kCube) ? 0 : launch.cores) - 1);
  const Bound& bound = launch.bound = {
      .launch_us = chip.TaskUs(start.argument_cycles),
      .latency_us = static_cast<double>(latency) / chip.clock_mhz,
      .dispatch_us = static_cast<double>(dispatch) / chip.clock_mhz,
      .memory_us = std::max(hbm_cycles, l2_cycles) / chip.clock_mhz,
      .vector_us = issue_cycles_per_core / chip.clock_mhz,
      .cube_us = static_cast<double>(evidence.cube_cycles) / std::max(evidence.usable_cores / 2, 1) / chip.clock_mhz};
  const auto write_back = [&](int64_t bytes) {
    return WriteBack{bytes, static_cast<double>(bytes) / chip.hbm.write_bytes_per_cycle / chip.clock_mhz};
  };
  launch.left_dirty = write_back(footprint.dirty_bytes);
  launch.inherited = write_back(footprint.inherited_bytes);

  const double fixed_us = bound.launch_us + bound.latency_us;
  const double work_us = std::max({bound.memory_us, bound.vector_us, bound.cube_us});
  launch.bound_us = std::min(fixed_us + std::max(work_us, bound.dispatch_us), launch.task_us);
  launch.bound_by = std::max(fixed_us, bound.dispatch_us) > work_us ? "launch and latency"
                    : bound.cube_us == work_us                      ? "the cube"
                    : bound.vector_us > bound.memory_us             ? "vector issue"
                    : l2_cycles > hbm_cycles                        ? "L2"
                                                                    : "HBM";
}

}  // namespace aicsim::sim::advice
