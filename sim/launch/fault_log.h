// The faults of one launch, with repeats counted, and their merging into the findings of a profile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "isa/record/fault.h"
#include "sim/profile/profile.h"
#include "sim/profile/sources.h"

namespace aicsim::sim {

class FaultLog {
 public:
  using Review = std::function<void(Finding&)>;

  // `review` sees each finding as a core first makes it, on that core's thread, and may change its severity. A log
  // that `halts` takes nothing after its first error, and is for one thread.
  FaultLog(std::string kernel, int cores, Review review, bool halts = false)
      : kernel_(std::move(kernel)), cores_(cores), review_(std::move(review)), halts_(halts) {}

  // Cores may add at the same time.
  void Add(int core, const isa::Fault& fault);
  // Whether any fault was an error before its review.
  bool has_errors() const;
  bool has_halted() const { return has_halted_; }

  // Makes one finding for each kind and pair of lines, over all launches.
  void MergeInto(std::vector<Finding>& findings) const;

 private:
  struct Core {
    std::vector<Finding> findings;  // In order of first occurrence.
    std::map<std::tuple<isa::FaultKind, isa::Severity, uint64_t, uint64_t>, size_t> index;
    bool has_errors = false;
  };

  std::string kernel_;
  std::vector<Core> cores_;
  Review review_;
  bool halts_;
  bool has_halted_ = false;
};

// Whether either line of the finding has the comment `// aicsim: allow(KIND)`. A kernel that did not end has no excuse.
bool IsAllowed(const Finding& finding, Sources& sources);

}  // namespace aicsim::sim
