// The commands of one calibration kernel. It runs once, and is then timed again under any description of its chip.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/chip/chip.h"
#include "sim/profile/profile.h"
#include "sim/timing/tape.h"
#include "tools/dev/calibrate/kernels/job.h"

namespace aicsim::calibrate {

class Recording {
 public:
  struct Setting {
    bool vf_fusion = true;
    bool warm = false;  // The same launch has just run. Otherwise L2 is empty.
    uint32_t parts = 1;
  };
  struct Outcome {
    sim::Profile profile;
    double region_cycles = 0;  // Between the kernel's readings of the clock, if it has any.
  };

  Recording(const sim::Chip& chip, const Family& family, std::map<std::string, std::string> params, Setting setting);

  Outcome Time(const sim::Chip& chip) const;
  bool empty() const { return tapes_.empty(); }
  uint32_t all_parts() const { return program_.parts; }

 private:
  Setting setting_;
  Program program_{Body()};
  std::vector<sim::Tape> tapes_;  // By core.
};

}  // namespace aicsim::calibrate
