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

  const uint64_t span_index = access.address / bursts.span_bytes;
  Span& span = SpanSlot(span_index);
  const bool shared = span.index == span_index && span.core != request.core && span.until > now;

  // What each useful byte costs, in bytes of bandwidth.
  const double overhead = access.bursts * (access.bypass_l2 ? bursts.uncached_overhead_bytes : bursts.overhead_bytes);
  const double weight = (1 + overhead / static_cast<double>(std::max<int64_t>(outcome.bytes, 1))) *
                        (access.misaligned ? bursts.misaligned_factor : 1) * (shared ? bursts.shared_span_factor : 1);
  const double missed = weight * static_cast<double>(outcome.missed_bytes);
  // A write that misses takes a place in L2 without reading HBM.
  const double fetched = write ? 0 : missed;
  const double stored = static_cast<double>(outcome.written_back_bytes) + (write && access.bypass_l2 ? missed : 0);

  const auto start = static_cast<double>(now);
  const auto port_free = static_cast<double>(now + delay + request.port_cycles);
  const double all = weight * static_cast<double>(outcome.bytes);
  double served = std::max(port_free, Reserve(l2_free_, start, all / parameters_.l2.bytes_per_cycle));
  if (!write) {  // Reads come back in order, so hits wait behind misses.
    const double cycles = (all - missed) / parameters_.l2.bytes_per_cycle + missed / hbm.read_bytes_per_cycle;
    served = std::max(served, Reserve(read_path_free_, start, cycles));
  }
  double moved = served;
  if (fetched + stored > 0) {
    const double cycles = fetched / hbm.read_bytes_per_cycle + stored / hbm.write_bytes_per_cycle;
    served = std::max(served, Reserve(hbm_free_, start, cycles));
    moved = std::max(served, port_free + QueueingCycles(start, cycles));
  }
  const Cycles latency = write         ? parameters_.l2.write_latency_cycles
                         : fetched > 0 ? hbm.latency_cycles
                                       : parameters_.l2.read_latency_cycles;
  span = {span_index, request.core, static_cast<Cycles>(served)};
  reply.accepted = static_cast<Cycles>(served);
  reply.done = static_cast<Cycles>(moved) + latency;
}

// Real HBM is many channels, and copies meet at one or another long before all are full. So a copy waits at least
// this long, growing with the square of the load, even when the one queue modelled here is empty.
double MemorySystem::QueueingCycles(double now, double service_cycles) {
  const double window = parameters_.hbm.load_window_cycles;
  hbm_load_ *= window / (window + now - hbm_load_at_);
  hbm_load_at_ = now;
  const double load = std::min(hbm_load_, 1.0);
  hbm_load_ += service_cycles / window;
  return parameters_.hbm.queueing_cycles * load * load;
}

}  // namespace aicsim::sim::timing
