// What changed between two profiles, and why:
//
//   add: 12.40 -> 8.90 us (-28.2%)
//     MTE2 waits for a free buffer: -5,720 cycles a core
//     add.asc:41  MTE2 waiting: -5,720
#pragma once

#include <string>

#include "sim/profile/profile.h"

namespace aicsim::tools {

struct ProfileDiff {
  std::string text;
  std::string json;
  double old_us = 0;  // The task times of all launches together; 0 if any was not timed.
  double new_us = 0;
};

// Launches are paired by kernel name and order; those left over are paired by order alone.
ProfileDiff Diff(const sim::Profile& before, const sim::Profile& after);

}  // namespace aicsim::tools
