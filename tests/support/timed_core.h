// A test core that times each vector function and memory-based call that runs on it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <variant>

#include "sim/vector/vector_timer.h"
#include "tests/support/test_core.h"

namespace aicsim::testing {

class TimedCore : public TestCore {
 public:
  explicit TimedCore(bool memoise = true) : timer(sim::Chip::Load("ascend950"), memoise) {
    observer = [this](const isa::Command& command) {
      if (const auto* function = std::get_if<isa::VectorFunction>(&command)) cost = timer.Time(*function);
      if (const auto* op = std::get_if<isa::TensorOp>(&command)) cost = timer.Time(*op);
    };
  }

  // How often the last function ran an instruction.
  int64_t Count(std::string_view mnemonic) const {
    return std::ranges::count_if(cost.Events(INT64_MAX), [&](const sim::VectorEvent& event) {
      return event.text.substr(0, event.text.find(' ')) == mnemonic;
    });
  }

  sim::VectorTimer timer;
  sim::VectorCost cost;  // Of the last one.
};

}  // namespace aicsim::testing
