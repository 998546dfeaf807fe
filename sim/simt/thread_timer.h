// Times the threads of one core: warps on their schedulers, the load-store unit, UB's subbanks and the data cache.
//
// The warp that is earliest always goes next. What the threads ask of L2 and HBM, and how long their atomics hold a
// sector of GM, are left to the chip's model, where cores and copies compete.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "isa/record/thread_work.h"
#include "sim/chip/chip.h"

namespace aicsim::sim::simt {

// sim/chips/ascend950/simt.toml says what each means.
struct Parameters {
  Parameters() = default;
  explicit Parameters(const Chip& chip);

  uint32_t schedulers = 0;  // None on a chip without threads.
  uint32_t subbanks = 1;
  double start_cycles = 0, cold_share = 1;
  double issue_cycles = 0, dependent_cycles = 0;
  double division_slots = 0, function_slots = 0;
  double pass_cycles = 0, request_cycles = 0;
  double ub_cycles = 0, hit_cycles = 0, miss_cycles = 0;
  double store_cycles = 0, barrier_cycles = 0;
  double sector_in_cycles = 0, sector_out_cycles = 0;
  double ub_atomic_cycles = 0, gm_atomic_cycles = 0, posted_atomic_cycles = 0, atomic_growth = 0;
};

// What the warps have done at one site.
struct SiteCounts {
  isa::ThreadOp op{};
  int64_t steps = 0;
  int64_t lanes = 0;
  int64_t gm_requests = 0;
  int64_t sectors = 0;
  int64_t least_sectors = 0;  // That the same bytes would take side by side.
  int64_t hits = 0;
  int64_t ub_requests = 0;
  int64_t passes = 0;
  int64_t least_passes = 0;
  double slots = 0;  // Of the schedulers, for the arithmetic that leads up to it.
  double atomic_cycles = 0;
  double wait_cycles = 0;  // Of warps that reached it before the results that it needs.
};

// A stretch of a function, as the chip's model needs it.
struct Stretch {
  // The sectors of one site that went to L2: so many, between these two.
  struct Traffic {
    bool writes = false;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    uint32_t sectors = 0;
    uint32_t trips = 0;      // Of the first warp that came here.
    int16_t warp = -1;       // That one.
    bool scattered = false;  // Otherwise each trip's sectors adjoin.
  };
  struct Hold {
    uint64_t sector = 0;
    double cycles = 0;
  };

  uint64_t cycles = 0;
  int64_t instructions = 0;
  std::vector<Traffic> traffic;
  std::vector<Hold> holds;      // The sectors that its atomics hold the longest.
  bool awaits_atomics = false;  // Some of them make a round trip.
};

class ThreadTimer {
 public:
  static constexpr uint64_t kSectorBytes = 128;

  explicit ThreadTimer(const Parameters& parameters) : p_(parameters) {}

  // Valid until the next call.
  const Stretch& Time(const isa::ThreadWork& work);

  // By each function's table of sites.
  const std::map<const isa::ThreadSite*, std::vector<SiteCounts>>& counts() const { return counts_; }

 private:
  struct Warp {
    double time = 0;
    double loaded = 0;  // When all its loads will have come.
    const isa::WarpStep* next = nullptr;
    const isa::WarpStep* end = nullptr;
  };
  struct Line {
    uint64_t sector = 0;
    double ready = 0;
  };

  void Begin(const isa::ThreadWork& work);
  void Wait(Warp& warp);
  void Advance(Warp& warp);
  // These give when the result is ready.
  double InUb(const isa::WarpStep& step, double now);
  double InGm(const isa::WarpStep& step, double now);
  void HoldSectors(const isa::WarpStep& step);
  void Hold(uint64_t sector, double cycles);
  void KeepLongestHolds();
  bool IsNew(uint64_t unit);  // In this generation.
  // Visits each distinct unit of 2^shift bytes that the lanes address.
  template <class Visit>
  void ForEachUnit(const isa::WarpStep& step, int shift, Visit visit);

  const Parameters& p_;
  const isa::ThreadWork* work_ = nullptr;
  Stretch stretch_;
  std::map<const isa::ThreadSite*, std::vector<SiteCounts>> counts_;
  SiteCounts* site_counts_ = nullptr;

  std::vector<Warp> warps_;
  std::vector<double> ready_;  // When each warp has each site's result.
  std::vector<double> schedulers_;
  std::vector<Line> cache_;
  std::vector<uint32_t> hold_places_;  // A hash table of the stretch's holds: one more than the index of each.
  std::array<uint64_t, 256> seen_{};
  uint64_t generation_ = 0;
  double unit_free_ = 0;
  double port_free_ = 0;
  double stored_ = 0;
  double now_ = 0;  // Of the core's threads: it runs on from function to function.
  bool has_run_ = false;
};

}  // namespace aicsim::sim::simt
