#include "sim/advice/thread_what_if.h"

#include <algorithm>
#include <map>

namespace aicsim::sim::advice {
namespace {

using isa::kWarpLanes;
using isa::ThreadOp;
using isa::WarpStep;
using simt::KeptStretch;

constexpr uint64_t kFarApart = uint64_t{1} << 40;  // No allocation reaches so far.

// The same step on other data in GM. Scattered accesses are taken to be to a table that all share.
WarpStep Elsewhere(WarpStep step, uint64_t copy) {
  if (step.space == isa::Space::kGm && !step.listed) step.address += copy * kFarApart;
  return step;
}

}  // namespace

Sample WithNeighbouringLanes(Sample sample, const SiteFilter& wanted, isa::Space space) {
  uint64_t unused = kFarApart;
  for (KeptStretch& stretch : sample) {
    for (WarpStep& step : stretch.steps) {
      const isa::ThreadSite& site = stretch.heading.sites[step.site];
      if (!step.accesses || step.space != space || !wanted(site)) continue;
      step.listed = false;
      step.stride = site.action.bytes;
      step.address = space == isa::Space::kGm ? unused : 0;
      unused += uint64_t{kWarpLanes} * site.action.bytes;
    }
  }
  return sample;
}

// Lanes are counted from the first, since timing asks only how many there are.
Sample WithFullWarps(Sample sample) {
  for (KeptStretch& stretch : sample) {
    const KeptStretch before = stretch;
    const isa::ThreadWork work = before.work();
    stretch.steps.clear();
    std::map<std::pair<uint16_t, isa::Space>, size_t> open;  // By site: a step with room for more lanes.
    for (WarpStep step : before.steps) {
      const int count = step.count();
      if (count == kWarpLanes || !work.sites[step.site].action.is_access() || !step.accesses) {
        stretch.steps.push_back(step);
        continue;
      }
      for (int lane = 0; lane < count; ++lane) {
        const auto [place, is_new] = open.try_emplace({step.site, step.space}, stretch.steps.size());
        if (is_new) {
          WarpStep& empty = stretch.steps.emplace_back(step);
          empty.lanes = 0;
          empty.listed = true;
          empty.address = stretch.addresses.size();
          stretch.addresses.resize(empty.address + kWarpLanes);
        }
        WarpStep& joined = stretch.steps[place->second];
        stretch.addresses[joined.address + joined.count()] = work.AddressOf(step, lane);
        joined.lanes = joined.lanes << 1 | 1;
        if (joined.count() == kWarpLanes) open.erase(place);
      }
    }
  }
  return sample;
}

Sample WithFewerWarps(Sample sample, uint32_t warps) {
  for (KeptStretch& stretch : sample)
    std::erase_if(stretch.steps, [&](const WarpStep& step) { return step.warp >= warps; });
  return sample;
}

Sample WithMoreWarps(Sample sample, uint32_t factor) {
  for (KeptStretch& stretch : sample) {
    const uint32_t warps = stretch.warps();
    stretch.heading.threads = factor * warps * kWarpLanes;
    const size_t count = stretch.steps.size();
    for (size_t i = count; i < factor * count; ++i)
      stretch.steps.emplace_back(Elsewhere(stretch.steps[i % count], i / count)).warp += i / count * warps;
  }
  return sample;
}

Sample OfSeveralBlocks(const Sample& sample, uint32_t blocks, bool as_trips) {
  Sample several;
  for (uint32_t block = 0; block < blocks; ++block) {
    for (KeptStretch stretch : sample) {
      for (WarpStep& step : stretch.steps) {
        step = Elsewhere(step, block);
        step.jumped |= as_trips && stretch.heading.sites[step.site].action.op == ThreadOp::kReturn;
      }
      if (as_trips) {
        isa::ThreadWork& heading = stretch.heading;
        heading.begins = several.empty();
        if (heading.end == isa::ThreadWork::End::kReturn && block + 1 < blocks)
          heading.end = isa::ThreadWork::End::kPause;
      }
      several.push_back(std::move(stretch));
    }
  }
  return several;
}

}  // namespace aicsim::sim::advice
