// When the L2 and the HBM that all cores share serve a copy. Each serves copies whole, in order of arrival.
#pragma once

#include <array>
#include <cstdint>

#include "sim/timing/l2_cache.h"
#include "sim/timing/parameters.h"
#include "sim/timing/step.h"

namespace aicsim::sim::timing {

struct Request {
  int core = 0;
  const Access* access = nullptr;
  Cycles port_cycles = 0;  // The core cannot move the bytes faster than this.
};

struct Reply {
  Cycles accepted = 0;  // The engine may send its next copy.
  Cycles done = 0;
  L2Cache::Outcome l2;
};

// Lasts for one launch; `cache` carries over to the next.
class MemorySystem {
 public:
  MemorySystem(const Parameters& parameters, L2Cache& cache) : parameters_(parameters), cache_(cache) {
    cache.BeginLaunch();
  }

  // The request takes its place in the queues `now`, which never goes back. Its core sends it `delay` later.
  void Serve(const Request& request, Cycles now, Cycles delay, Reply& reply);

 private:
  // The last copy that began in an aligned span of GM.
  struct Span {
    uint64_t index = 0;
    int core = 0;
    Cycles until = 0;
  };
  static constexpr int kSpanBits = 10;

  Span& SpanSlot(uint64_t index) { return spans_[index * 0x9E3779B97F4A7C15 >> (64 - kSpanBits)]; }
  Cycles HbmLatency(int64_t missed_bytes) const;
  double QueueingCycles(double now, double service_cycles);

  const Parameters& parameters_;
  L2Cache& cache_;
  double l2_free_ = 0;
  double read_path_free_ = 0;
  double hbm_free_ = 0;
  double hbm_load_ = 0;  // The share of recent time for which HBM was busy.
  double hbm_load_at_ = 0;
  std::array<Span, 1 << kSpanBits> spans_{};
};

}  // namespace aicsim::sim::timing
