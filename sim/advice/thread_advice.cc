// Advice for the heaviest SIMT function of a launch. A sample of its work is changed and timed again, and all its
// steps in the log then change in that proportion.
#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "sim/advice/thread_what_if.h"
#include "sim/advice/trials.h"
#include "sim/io/spelling.h"
#include "sim/timing/thread_steps.h"

namespace aicsim::sim::advice {
namespace {

using isa::Space;
using isa::ThreadOp;
using simt::SiteCounts;

double Over(double part, double whole) { return whole == 0 ? 1 : part / whole; }

// What a sample costs. As a proportion of another's, it scales steps.
struct Cost {
  Cost operator/(const Cost& other) const {
    return {Over(cycles, other.cycles),
            Over(held, other.held),
            {Over(sectors[0], other.sectors[0]), Over(sectors[1], other.sectors[1])}};
  }
  void Scale(Step& step) const {
    const auto scale = [](uint32_t& amount, double by) { amount = static_cast<uint32_t>(std::ceil(amount * by)); };
    scale(step.cycles, step.name == timing::kAtomicsName ? held : cycles);
    if (step.name == timing::kAtomicsName || !IsCopy(step)) return;
    timing::Access& access = step.access;
    scale(access.run_bytes, sectors[access.writes() ? 1 : 0]);
  }

  double cycles = 1, held = 1;
  std::array<double, 2> sectors{1, 1};  // Read and written.
};

class ThreadAdviser : Trials {
 public:
  ThreadAdviser(const Trials& trials, const Sample& sample)
      : Trials(trials), sample_(sample), heading_(sample.front().heading), cost_(CostOf(sample, &counts_)) {}

  void All() {
    Scattering();
    Subbanks();
    Atomics();
    Divergence();
    if (CoresMeet() || group.cubes != 0) return;
    FewerBlocks();
    MoreThreads();
    if (First([](const Step& step) { return step.kind == Step::Kind::kCopy; }) == nullptr) MoreBlocks();
  }

 private:
  // Pointing at a site of the sample.
  struct Suspect {
    SourceLine where() const { return SourceLine::Of(site->site()); }
    const char* noun() const { return counts->op == ThreadOp::kLoad ? "load" : "store"; }
    bool operator()(const isa::ThreadSite& other) const {
      return other.site() == site->site() && other.action.op == site->action.op;
    }

    const isa::ThreadSite* site;
    const SiteCounts* counts;
  };

  void Scattering() {
    const auto worst =
        Worst([](const SiteCounts& c) { return c.op == ThreadOp::kAtomic ? 0 : 2 * c.sectors - 3 * c.least_sectors; });
    if (!worst) return;
    const SiteCounts& counts = *worst->counts;
    TryChanged("scattered-access", worst->where(), WithNeighbouringLanes(sample_, *worst, Space::kGm),
               fmt::format("A warp's {} takes {:.1f} sectors of GM, where {:.1f} would do. Give neighbouring threads "
                           "neighbouring elements, or rearrange the data in UB.",
                           worst->noun(), Over(counts.sectors, counts.gm_requests),
                           Over(counts.least_sectors, counts.gm_requests)));
  }

  void Subbanks() {
    const auto worst =
        Worst([](const SiteCounts& c) { return c.op == ThreadOp::kAtomic ? 0 : c.passes - c.least_passes; });
    if (!worst) return;
    const SiteCounts& counts = *worst->counts;
    TryChanged("subbank-conflict", worst->where(), WithNeighbouringLanes(sample_, *worst, Space::kUb),
               fmt::format("A warp's {} takes {:.1f} passes through UB's subbanks, where {:.1f} would do. Give "
                           "neighbouring threads neighbouring elements, or pad each row by 8 bytes.",
                           worst->noun(), Over(counts.passes, counts.ub_requests),
                           Over(counts.least_passes, counts.ub_requests)));
  }

  void Atomics() {
    // A warp whose lanes go side by side holds a sector only once.
    const auto queueing = [&](const SiteCounts& c) {
      const double once = static_cast<double>(c.gm_requests) * parameters.threads.posted_atomic_cycles;
      return c.lanes > c.steps ? c.atomic_cycles - 2 * once : 0;
    };
    if (const auto worst = Worst(queueing)) {
      Try("contended-atomics", worst->where(), Scaled({.held = 1.0 / isa::kWarpLanes}),
          "These atomics queue for their sectors of GM, lane by lane. Make one for each warp, after asc_reduce_add, or "
          "fewer still by adding up in UB first.");
    }
    if (const auto worst =
            Worst([](const SiteCounts& c) { return c.op == ThreadOp::kAtomic ? c.passes - 2 * c.least_passes : 0; })) {
      TryChanged(
          "contended-atomics", worst->where(), WithNeighbouringLanes(sample_, *worst, Space::kUb),
          fmt::format("A warp's atomic takes {:.1f} passes through UB's subbanks. Give each lane counters of its "
                      "own, or add up in the warp first.",
                      Over(worst->counts->passes, worst->counts->ub_requests)));
    }
  }

  // A line for one lane of each warp is meant to be so.
  void Divergence() {
    constexpr double kLeastGainOfRegrouping = 0.1;
    const auto worst = Worst([](const SiteCounts& c) {
      return c.op > ThreadOp::kAtomic || c.lanes == c.steps
                 ? 0
                 : c.slots * (0.75 - Over(c.lanes, c.steps) / isa::kWarpLanes);
    });
    if (!worst) return;
    Try("divergence", worst->where(), Scaled(CostOf(WithFullWarps(sample_)) / cost_),
        fmt::format("Only {:.1f} of a warp's 32 lanes are active here. Give the threads of a warp the same path and "
                    "equal work: group the data by kind, or let a whole warp share each long item.",
                    Over(worst->counts->lanes, worst->counts->steps)),
        {0, kLeastGainOfRegrouping});
  }

  void FewerBlocks() {
    constexpr uint32_t kSampledBlocks = 4;
    if (launch.blocks <= launch.cores) return;
    const bool has_copies = First([](const Step& step) { return step.kind == Step::Kind::kCopy; }) != nullptr;
    const uint32_t blocks = std::min<uint32_t>(kSampledBlocks, (launch.blocks - 1) / launch.cores + 1);
    const double share = CostOf(OfSeveralBlocks(sample_, blocks, !has_copies)).cycles /
                         CostOf(OfSeveralBlocks(sample_, blocks, false)).cycles;
    Log changed = Scaled({.cycles = share});
    for (Steps& steps : changed) {
      const Step end = steps.back();
      for (Step& step : steps) step.kind = step.kind == Step::Kind::kBlockEnd ? Step::Kind::kBarrier : step.kind;
      if (!has_copies) std::erase_if(steps, [](const Step& step) { return step.pipe == Pipe::kAll; });
      steps.push_back(end);
    }
    Try("fewer-blocks", where(), changed,
        fmt::format(
            "The {} blocks take turns on the cores, and each takes time to start. Launch only {}, and give them "
            "a loop over the rest.",
            Grouped(launch.blocks), launch.cores));
  }

  // Beyond 1,024 a thread has so few registers that most functions spill.
  void MoreThreads() {
    constexpr uint32_t kAmpleWarps = 1024 / isa::kWarpLanes;
    const uint32_t warps = sample_.front().warps();
    const uint32_t factor = std::bit_floor(std::min(kAmpleWarps / warps, Trips()));
    if (factor < 2) return;
    Try("more-threads", where(),
        Scaled({.cycles = CostOf(WithMoreWarps(sample_, factor)).cycles / factor / cost_.cycles}),
        fmt::format("A block has too few warps to hide the latency of its loads. Start {} threads, and let each make "
                    "fewer trips.",
                    factor * warps * isa::kWarpLanes));
  }

  // The further blocks take trips of the threads' loop, or else some of the warps.
  void MoreBlocks() {
    constexpr uint32_t kLeastWarps = 4;
    const uint32_t warps = sample_.front().warps();
    const bool by_trips = Trips() > 1;
    const uint32_t factor = std::min<uint32_t>(usable_cores / launch.blocks, by_trips ? Trips() : warps / kLeastWarps);
    if (factor < 2) return;
    const double part = 1.0 / factor;
    const Cost share =
        by_trips ? Cost{part, part, {part, part}} : CostOf(WithFewerWarps(sample_, warps / factor)) / cost_;
    Log changed;
    for (const Steps& steps : Scaled(share)) {
      for (uint32_t copy = 0; copy < factor; ++copy) {
        for (Step& step : changed.emplace_back(steps)) {
          timing::Access& access = step.access;
          if (IsCopy(step) && access.by_sectors) access.address += uint64_t{copy} * access.run_bytes;
        }
      }
    }
    Try("more-cores", where(), changed,
        fmt::format("The launch uses {} of {} cores. Launch {} blocks of {} threads.", launch.cores, usable_cores,
                    changed.size(), (by_trips ? warps : warps / factor) * isa::kWarpLanes));
  }

  void TryChanged(const char* kind, const SourceLine& at, const Sample& changed, std::string text) {
    Try(kind, at, Scaled(CostOf(changed) / cost_), std::move(text));
  }

  Cost CostOf(const Sample& sample, std::vector<SiteCounts>* counts = nullptr) const {
    simt::ThreadTimer timer(parameters.threads);
    Cost cost{0, 0, {}};
    for (const simt::KeptStretch& kept : sample) {
      const isa::ThreadWork work = kept.work();
      const simt::Stretch& stretch = timer.Time(work);
      cost.cycles += static_cast<double>(stretch.cycles);
      for (const simt::Stretch::Hold& hold : stretch.holds) cost.held += hold.cycles;
      for (const simt::Stretch::Traffic& traffic : stretch.traffic)
        cost.sectors[traffic.writes ? 1 : 0] += traffic.sectors;
    }
    if (counts != nullptr) *counts = timer.counts().begin()->second;
    return cost;
  }

  Log Scaled(const Cost& share) const {
    return EachStep([&](Step& step, int /*core*/) {
      if (IsOfThreads(step) && step.site == heading_.site) share.Scale(step);
    });
  }

  // The site with the largest loss, if that is above 0.
  template <class Loss>
  std::optional<Suspect> Worst(Loss loss) const {
    const auto worst = std::ranges::max_element(counts_, {}, loss);
    if (!(loss(*worst) > 0)) return std::nullopt;
    return Suspect{&heading_.sites[worst - counts_.begin()], &*worst};
  }

  // Of the first warp, in the first call. For a long loop it is at least as many.
  uint32_t Trips() const {
    std::vector<uint32_t> visits(heading_.sites.size());
    for (const simt::KeptStretch& stretch : sample_) {
      for (const isa::WarpStep& step : stretch.steps) visits[step.site] += step.warp == 0 ? 1 : 0;
      if (stretch.heading.end == isa::ThreadWork::End::kReturn) break;
    }
    return std::ranges::max(visits);
  }
  SourceLine where() const { return SourceLine::Of(heading_.site); }

  const Sample& sample_;
  const isa::ThreadWork& heading_;
  std::vector<SiteCounts> counts_;  // By site.
  const Cost cost_;
};

}  // namespace

void AdviseOnThreads(const timing::Evidence& evidence, const LaunchProfile& launch, std::vector<Advice>& advice) {
  const Sample* heaviest = nullptr;
  Cycles most = 0;
  for (const Sample& sample : evidence.sampler.samples()) {
    for (const LineTime& line : launch.lines) {
      if (line.pipe != Pipe::kVector || line.where != SourceLine::Of(sample.front().heading.site)) continue;
      if (line.busy > most) heaviest = &sample, most = line.busy;
    }
  }
  if (heaviest != nullptr) ThreadAdviser({evidence, launch, advice}, *heaviest).All();
}

}  // namespace aicsim::sim::advice
