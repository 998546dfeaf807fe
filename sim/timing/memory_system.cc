#include "sim/timing/memory_system.h"

#include <algorithm>

namespace aicsim::sim::timing {
namespace {

double Reserve(double& free, double now, double cycles) { return free = std::max(free, now) + cycles; }

}  // namespace

void MemorySystem::Serve(const Request& request, Cycles now, Cycles delay, Reply& reply) {
  const Access& access = *request.access;
  const Parameters::Bursts& bursts = parameters_.bursts;
  const Parameters::Hbm& hbm = parameters_.hbm;
  const bool write = access.writes();
  cache_.Touch(access, write, reply.l2);
  const L2Cache::Outcome& outcome = reply.l2;

  Span* span = nullptr;
  bool takes_turns = false;
  if (bursts.serialises_spans) {
    const uint64_t index = access.address / bursts.span_bytes;
    span = &SpanSlot(index);
    takes_turns = span->index == index && span->core != request.core && span->until > now;
    *span = {index, request.core};
  }

  // What each useful byte costs, in bytes of bandwidth.
  double overhead = access.by_sectors ? 0 : access.bypass_l2 ? bursts.uncached_overhead_bytes : bursts.overhead_bytes;
  if (access.misaligned && bursts.request_bytes > 0) {
    const uint32_t requests = access.run_bytes / bursts.request_bytes;
    overhead += requests * L2Cache::kSectorBytes;
  }
  const double weight = 1 + access.bursts * overhead / static_cast<double>(std::max<int64_t>(outcome.bytes, 1));
  const double missed = weight * static_cast<double>(outcome.missed_bytes) * (takes_turns ? 2 : 1);
  // A write that misses takes a place in L2 without reading HBM.
  const double fetched = write ? 0 : missed;
  const double stored = static_cast<double>(outcome.written_back_bytes) + (write && access.bypass_l2 ? missed : 0);

  const auto start = static_cast<double>(now);
  const auto port_free = static_cast<double>(now + delay + request.port_cycles);
  const double all = missed + weight * static_cast<double>(outcome.bytes - outcome.missed_bytes);
  double served = std::max(port_free, Reserve(l2_free_, start, all / parameters_.l2.bytes_per_cycle));
  if (!write) {  // Reads come back in order, so hits wait behind misses.
    const double cycles = (all - missed) / parameters_.l2.bytes_per_cycle + missed / hbm.read_bytes_per_cycle;
    served = std::max(served, Reserve(read_path_free_, start, cycles));
  }
  double moved = served;
  if (fetched + stored > 0) {
    const double cycles = fetched / hbm.read_bytes_per_cycle + stored / hbm.write_bytes_per_cycle;
    served = std::max(served, Reserve(hbm_free_, start, cycles));
    const double wait = QueueingCycles(start, cycles);
    // Evictions go on behind a cached write, which waits for them only when HBM's queue is full.
    moved = write && !access.bypass_l2 ? served : std::max(served, port_free + wait);
  }
  const Cycles latency = write         ? parameters_.l2.write_latency_cycles
                         : fetched > 0 ? HbmLatency(outcome.missed_bytes)
                                       : parameters_.l2.read_latency_cycles;
  if (span != nullptr) span->until = static_cast<Cycles>(served);
  reply.accepted = static_cast<Cycles>(served);
  reply.done = static_cast<Cycles>(moved) + latency;
}

// A read ends with the slowest of the channels that it uses, so a small one ends sooner.
Cycles MemorySystem::HbmLatency(int64_t missed_bytes) const {
  const Parameters::Hbm& hbm = parameters_.hbm;
  const auto bytes = static_cast<double>(missed_bytes);
  if (bytes >= hbm.spread_bytes) return hbm.latency_cycles;
  const double share = hbm.one_sector_share + (1 - hbm.one_sector_share) * bytes / hbm.spread_bytes;
  return static_cast<Cycles>(share * static_cast<double>(hbm.latency_cycles));
}

// Real HBM is many channels, and copies meet at one or another long before all are full. So a copy waits as in any
// queue with random arrivals, even when the one queue modelled here is empty. The channels' queues are finite.
double MemorySystem::QueueingCycles(double now, double service_cycles) {
  const Parameters::Hbm& hbm = parameters_.hbm;
  hbm_load_ *= hbm.load_window_cycles / (hbm.load_window_cycles + now - hbm_load_at_);
  hbm_load_at_ = now;
  const double load = hbm_load_;
  hbm_load_ += service_cycles / hbm.load_window_cycles;
  if (load >= hbm.saturation_load) return hbm.saturated_wait_cycles;
  return hbm.saturated_wait_cycles * load * (1 - hbm.saturation_load) / ((1 - load) * hbm.saturation_load);
}

}  // namespace aicsim::sim::timing
