// The distinct pieces of vector work that one core ran, kept for the profile and its advice.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "isa/record/site.h"
#include "sim/profile/profile.h"
#include "sim/vector/cost.h"

namespace aicsim::sim::timing {

// Calls from one line that cost the same. On the 910B it is one instruction, and only one that loses time in the banks.
struct Function {
  isa::Site site;
  VectorCost cost;
  std::function<VectorAdvice()> advise;
  int64_t calls = 0;
};

class FunctionTable {
 public:
  // Counts a call, and returns one more than its function's index; 0 if the table is full. `make` gives a new entry.
  template <class Make>
  uint32_t Count(isa::Site site, int64_t cycles, Make make) {
    // Loops call their functions in turn, so the search starts after the last one found.
    for (size_t tried = 0; tried < functions_.size(); ++tried) {
      if (++last_ >= functions_.size()) last_ = 0;
      Function& function = functions_[last_];
      if (function.site == site && function.cost.cycles == cycles) {
        ++function.calls;
        return last_ + 1;
      }
    }
    if (functions_.size() == kMaxFunctions) return 0;
    last_ = functions_.size();
    functions_.emplace_back(make()).calls = 1;
    return last_ + 1;
  }

  void AddCalls(uint32_t function, int64_t calls) { functions_[function - 1].calls += calls; }
  const std::vector<Function>& functions() const { return functions_; }

 private:
  static constexpr size_t kMaxFunctions = 128;

  std::vector<Function> functions_;
  uint32_t last_ = 0;
};

// Fills in the launch's vector functions, and its notes on them.
void DescribeFunctions(std::span<const FunctionTable> tables, LaunchProfile& launch);

}  // namespace aicsim::sim::timing
