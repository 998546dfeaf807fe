// The beginning of what a launch's first block did in each SIMT function. Advice changes it, and times it again.
#pragma once

#include <map>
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

  isa::ThreadWork heading;
  std::vector<isa::WarpStep> steps;
  std::vector<uint64_t> addresses;
};
using Sample = std::vector<KeptStretch>;

class Sampler {
 public:
  void Keep(const isa::ThreadWork& work) {
    if (work.block != 0) return;
    Kept& kept = kept_[work.sites.data()];
    if (kept.steps >= kSteps) return;
    kept.steps += work.steps.size() + 1;
    kept.sample.push_back(
        {work, {work.steps.begin(), work.steps.end()}, {work.addresses.begin(), work.addresses.end()}});
  }

  // Of the function with this table of sites; null if the first block did not run it.
  const Sample* Of(const isa::ThreadSite* sites) const {
    const auto found = kept_.find(sites);
    return found == kept_.end() ? nullptr : &found->second.sample;
  }

 private:
  static constexpr size_t kSteps = 8192;

  struct Kept {
    Sample sample;
    size_t steps = 0;
  };

  std::map<const isa::ThreadSite*, Kept> kept_;
};

}  // namespace aicsim::sim::simt
