// The beginning of what a launch's first block did in each SIMT function. Advice changes it, and times it again.
#pragma once

#include <map>
#include <ranges>
#include <vector>

#include "isa/record/thread_work.h"

namespace aicsim::sim::simt {

struct KeptStretch {
  isa::ThreadWork work() const {
    isa::ThreadWork whole = heading;
    whole.steps = steps;
    whole.addresses = addresses;
    return whole;
  }
  uint32_t warps() const {
    return (heading.threads.x * heading.threads.y * heading.threads.z + isa::kWarpLanes - 1) / isa::kWarpLanes;
  }

  isa::ThreadWork heading;
  std::vector<isa::WarpStep> steps;
  std::vector<uint64_t> addresses;
};
using Sample = std::vector<KeptStretch>;

class Sampler {
  struct Kept {
    Sample sample;
    size_t steps = 0;
  };

 public:
  void Keep(const isa::ThreadWork& work) {
    if (work.block != 0) return;
    Kept& kept = kept_[work.sites.data()];
    if (kept.steps >= kSteps) return;
    kept.steps += work.steps.size() + 1;
    kept.sample.push_back(
        {work, {work.steps.begin(), work.steps.end()}, {work.addresses.begin(), work.addresses.end()}});
  }

  // A sample for each function.
  auto samples() const { return kept_ | std::views::values | std::views::transform(&Kept::sample); }

 private:
  static constexpr size_t kSteps = 8192;

  std::map<const isa::ThreadSite*, Kept> kept_;
};

}  // namespace aicsim::sim::simt
