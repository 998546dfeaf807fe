// One core's faults, with repeats counted, and their merging into the findings of a profile.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "isa/record/fault.h"
#include "sim/profile/profile.h"

namespace aicsim::sim {

class FaultLog {
 public:
  void Add(isa::Fault fault);

  // Makes one finding for each kind and pair of lines, over all launches; `logs` are by core.
  static void Merge(std::span<const FaultLog> logs, const std::string& kernel, std::vector<Finding>& findings);

 private:
  struct Entry {
    isa::Fault first;
    int64_t count = 0;
  };

  std::vector<Entry> entries_;  // In order of first occurrence.
  std::map<std::tuple<isa::FaultKind, isa::Severity, uint64_t, uint64_t>, size_t> index_;
};

}  // namespace aicsim::sim
