#include "sim/simt/thread_profile.h"

#include <fmt/core.h>

#include <algorithm>

namespace aicsim::sim::simt {
namespace {

constexpr size_t kLossesNoted = 3;
constexpr double kLeastShare = 0.05;  // Of the cores' time.

struct Loss {
  double cycles;
  SourceLine where;
  std::string text;
};

double Ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(std::max<int64_t>(b, 1)); }

const char* KindOf(isa::ThreadOp op) {
  if (op <= isa::ThreadOp::kAtomic) return std::array{"load", "store", "atomic"}[static_cast<int>(op)];
  return op == isa::ThreadOp::kBarrier ? "barrier" : op >= isa::ThreadOp::kBallot ? "warp operation" : "other";
}

void AddLosses(const ThreadLine& line, const SiteCounts& counts, const Parameters& p, std::vector<Loss>& losses) {
  const double sector_cycles = counts.op == isa::ThreadOp::kLoad ? p.sector_in_cycles : p.sector_out_cycles;
  losses.push_back(
      {static_cast<double>(counts.sectors - counts.hits - counts.least_sectors) * sector_cycles, line.where,
       fmt::format("a warp's {} takes {:.1f} sectors of GM, where {:.1f} would do. Give neighbouring threads "
                   "neighbouring elements, or go through UB",
                   line.kind, Ratio(counts.sectors, counts.gm_requests),
                   Ratio(counts.least_sectors, counts.gm_requests))});
  losses.push_back(
      {static_cast<double>(counts.passes - counts.least_passes) * p.pass_cycles, line.where,
       fmt::format("a warp's {} takes {:.1f} passes through UB's subbanks, where {:.1f} would do. {}", line.kind,
                   Ratio(counts.passes, counts.ub_requests), Ratio(counts.least_passes, counts.ub_requests),
                   counts.op == isa::ThreadOp::kAtomic ? "Spread the counters" : "Pad each row by 8 bytes")});
  losses.push_back({counts.atomic_cycles, line.where,
                    "atomics queue for their sectors of GM. Combine them in the warp or in UB first"});
  const double active = Ratio(counts.lanes, counts.steps);
  losses.push_back({counts.slots * p.issue_cycles / p.schedulers * (1 - active / isa::kWarpLanes), line.where,
                    fmt::format("only {:.1f} of a warp's 32 lanes are active. Give its threads equal work", active)});
}

}  // namespace

void DescribeThreads(std::span<const ThreadTimer* const> timers, const Parameters& parameters, LaunchProfile& launch) {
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
  std::vector<Loss> losses;
  for (const auto& [key, sum] : sums) {
    launch.thread_lines.push_back({key.first, KindOf(sum.op), sum.steps, sum.lanes, static_cast<int64_t>(sum.slots),
                                   sum.gm_requests, sum.sectors, sum.hits, sum.ub_requests, sum.passes,
                                   static_cast<Cycles>(sum.atomic_cycles), static_cast<Cycles>(sum.wait_cycles)});
    AddLosses(launch.thread_lines.back(), sum, parameters, losses);
  }
  std::ranges::stable_sort(losses, std::greater(), &Loss::cycles);
  const double all_cycles = static_cast<double>(launch.cycles) * launch.cores;
  for (const Loss& loss : std::span(losses).first(std::min(losses.size(), kLossesNoted))) {
    if (loss.cycles < kLeastShare * all_cycles) break;
    launch.notes.push_back({loss.where, fmt::format("threads: {} (up to {:.0f}% of the time)", loss.text,
                                                    100 * std::min(1.0, loss.cycles / all_cycles))});
  }
}

}  // namespace aicsim::sim::simt
