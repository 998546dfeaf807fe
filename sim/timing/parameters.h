// The figures of a chip that the pipes and the memory system use, checked and in core cycles.
// sim/chips/*/pipes.toml and memory.toml explain each one.
#pragma once

#include <array>
#include <cstdint>

#include "sim/chip/chip.h"
#include "sim/profile/profile.h"

namespace aicsim::sim::timing {

struct Parameters {
  explicit Parameters(const Chip& chip);

  double LaunchUs(int cores) const;
  double TaskUs(int cores, Cycles cycles) const { return LaunchUs(cores) + static_cast<double>(cycles) / clock_mhz; }
  // How much longer a first fetch of code takes when this many cores fetch it at once.
  double FetchFactor(int cores) const;

  struct Launch {
    double one_core_us, per_doubling_us;
    Cycles block_cycles;
  };
  struct Fetch {
    double call_cycles, vector_cycles, vector_cycles_per_byte, growth_per_doubling;
  };
  struct Scalar {
    Cycles copy_cycles, vector_cycles, sync_cycles;
    uint32_t read_cycles, write_cycles, gm_cycles, flush_cycles, line_bytes, lines;
  };
  struct Sync {
    size_t queue_depth;
    Cycles flag_cycles, mutex_cycles, barrier_cycles, cross_core_cycles;
  };
  // Of one of kCopyRoutes.
  struct Port {
    double bytes_per_cycle = 0, burst_cycles = 0, issue_cycles = 0;
    uint32_t latency_cycles = 0;                                                    // Within the core.
    double first_copy_cycles_per_doubling = 0;                                      // To or from GM.
    double ragged_cycles_per_byte = 0, ragged_limit_cycles = 0, atomic_factor = 1;  // To GM.

    Cycles FirstCopyCycles(int cores) const;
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
    double read_bytes_per_cycle, write_bytes_per_cycle, queueing_cycles, load_window_cycles;
    Cycles latency_cycles;
  };
  struct Bursts {
    double overhead_bytes, uncached_overhead_bytes, misaligned_factor, shared_span_factor;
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
  L2 l2;
  Hbm hbm;
  Bursts bursts;
};

}  // namespace aicsim::sim::timing
