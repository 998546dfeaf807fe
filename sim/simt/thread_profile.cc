#include "sim/simt/thread_profile.h"

#include <array>
#include <map>

namespace aicsim::sim::simt {
namespace {

const char* KindOf(isa::ThreadOp op) {
  if (op <= isa::ThreadOp::kAtomic) return std::array{"load", "store", "atomic"}[static_cast<int>(op)];
  return op == isa::ThreadOp::kBarrier ? "barrier" : op >= isa::ThreadOp::kBallot ? "warp operation" : "other";
}

}  // namespace

void DescribeThreads(std::span<const ThreadTimer* const> timers, LaunchProfile& launch) {
  std::map<std::pair<SourceLine, isa::ThreadOp>, SiteCounts> sums;
  for (const ThreadTimer* timer : timers) {
    for (const auto& [sites, all] : timer->counts()) {
      for (size_t i = 0; i < all.size(); ++i) {
        if (all[i].steps == 0) continue;
        SiteCounts& sum = sums[{SourceLine::Of(sites[i].site()), all[i].op}];
        sum.op = all[i].op;
        for (const auto field : {&SiteCounts::steps, &SiteCounts::lanes, &SiteCounts::gm_requests, &SiteCounts::sectors,
                                 &SiteCounts::least_sectors, &SiteCounts::hits, &SiteCounts::ub_requests,
                                 &SiteCounts::passes, &SiteCounts::least_passes}) {
          sum.*field += all[i].*field;
        }
        sum.slots += all[i].slots;
        sum.wait_cycles += all[i].wait_cycles;
        sum.atomic_cycles += all[i].atomic_cycles;
      }
    }
  }
  for (const auto& [key, sum] : sums) {
    launch.thread_lines.push_back({key.first, KindOf(sum.op), sum.steps, sum.lanes, static_cast<int64_t>(sum.slots),
                                   sum.gm_requests, sum.sectors, sum.hits, sum.ub_requests, sum.passes,
                                   static_cast<Cycles>(sum.atomic_cycles), static_cast<Cycles>(sum.wait_cycles)});
  }
}

}  // namespace aicsim::sim::simt
