// The figures of a chip that the pipes and the memory system use, checked and in core cycles.
// sim/chips/*/pipes.toml and memory.toml explain each one.
#pragma once

#include <array>
#include <cstdint>

#include "sim/chip/chip.h"
#include "sim/profile/profile.h"
#include "sim/simt/thread_timer.h"

namespace aicsim::sim::timing {

struct Parameters {
  explicit Parameters(const Chip& chip);

  double TaskUs(Cycles cycles) const { return launch.one_core_us + static_cast<double>(cycles) / clock_mhz; }
  Cycles DispatchCycles(int64_t block) const {
    return static_cast<Cycles>(static_cast<double>(block) * launch.dispatch_cycles);
  }

  // What a launch pays for caches that lack its code, arguments and address translations. A warm one pays nothing.
  struct ColdCosts {
    double fetch_factor = 0;  // On the figures of Fetch.
    Cycles argument_cycles = 0;
    std::array<Cycles, isa::kRouteCount> first_copy_cycles{};
  };
  ColdCosts ColdCostsOn(int cores, bool has_threads) const;

  struct Launch {
    double one_core_us, dispatch_cycles;
    Cycles block_cycles;
  };
  struct Fetch {
    double call_cycles, vector_cycles, vector_cycles_per_byte, growth_per_core, argument_cycles_per_core;
    int largest_crowd;
  };
  struct Scalar {
    static constexpr int kTicksPerCycle = 16;  // An instruction may take part of a cycle.

    uint32_t copy_cycles, vector_cycles, sync_cycles, mask_cycles, queue_cycles, buffer_cycles;
    uint32_t read_cycles, write_cycles, gm_cycles, flush_cycles, line_bytes, lines;
    std::array<uint64_t, isa::kScalarClassCount> instruction_ticks{};
  };
  struct Sync {
    size_t queue_depth;
    Cycles flag_cycles, mutex_cycles, barrier_cycles, cross_core_cycles;
  };
  // Of one of kCopyRoutes.
  struct Port {
    double bytes_per_cycle = 0, burst_cycles = 0;
    Cycles issue_cycles = 0;
    uint32_t latency_cycles = 0;                                                    // Within the core.
    double first_copy_cycles_per_core = 0;                                          // To or from GM.
    double ragged_cycles_per_byte = 0, ragged_limit_cycles = 0, atomic_factor = 1;  // To GM.
  };
  struct Cube {
    uint32_t latency_cycles, extra_cycles, call_cycles;
    // The elements along K that a fractal of sums takes in a cycle, for 16-bit elements and for floats.
    uint32_t depth, float_depth, hf32_depth;
    double sums_per_cycle;  // Out of L0C.
    double l1_conflict_share, shifted_block_cycles;
    Cycles group_flag_cycles;
  };
  struct Nddma {
    double element_cycles, stride_cycles, scattered_cycles;
  };
  struct L2 {
    uint64_t bytes;
    double bytes_per_cycle;
    Cycles read_latency_cycles, write_latency_cycles;
  };
  struct Hbm {
    double read_bytes_per_cycle, write_bytes_per_cycle, saturated_wait_cycles, saturation_load, load_window_cycles;
    double one_sector_share, spread_bytes;
    Cycles latency_cycles;
  };
  struct Bursts {
    double overhead_bytes, uncached_overhead_bytes;
    uint32_t request_bytes;
    bool serialises_spans;
    uint64_t span_bytes;
  };

  double clock_mhz;
  Launch launch;
  Fetch fetch;
  Scalar scalar;
  Sync sync;
  std::array<Port, isa::kRouteCount> ports;
  std::array<Nddma, 4> nddma{};  // By the logarithm of the element's bytes.
  double nddma_row_cycles = 0;
  int64_t nddma_stride_limit = 0;
  Cube cube;
  L2 l2;
  Hbm hbm;
  Bursts bursts;
  Cycles function_fill_cycles = 0;  // What a vector function pays once, however long its loop.
  simt::Parameters threads;
};

}  // namespace aicsim::sim::timing
