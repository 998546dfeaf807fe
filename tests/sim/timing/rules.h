// The fixture of the timing model's rules. Each is stated over the chip's figures, so that it survives a refit.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "tests/sim/timing/script.h"

namespace aicsim::testing {

using enum isa::Pipe;
using sim::Cycles;
using sim::LaunchProfile;
using sim::Slice;

inline constexpr uint64_t kMiB = 1 << 20;
inline constexpr uint32_t kTile = 32 << 10;

// All its cores start at once, and a first call is like any other.
inline sim::Chip WithoutStartUp(const std::string& name) {
  return sim::Chip::Load(name, "fetch.call_cycles=0,fetch.largest_crowd=0,launch.dispatch_ns=0");
}

class Rules : public ::testing::TestWithParam<std::string> {
 protected:
  Cycles Figure(std::string_view key) const { return static_cast<Cycles>(chip.Number(key, 0, 1e9)); }
  Cycles PortCycles(uint32_t bytes) const {
    return static_cast<Cycles>(bytes / chip.Number("dma.read.bytes_per_cycle", 1, 1e4));
  }

  // The busy slices of the last launch.
  std::vector<Slice> Busy(Pipe pipe, int core = 0) const {
    std::vector<Slice> busy = player.slices;
    std::erase_if(busy,
                  [&](const Slice& s) { return s.pipe != pipe || s.core != core || s.kind != Slice::Kind::kBusy; });
    return busy;
  }
  LaunchProfile PlayOne(const std::function<void(Script&)>& write) {
    return player.Play(1, [&](Script& script, uint64_t) { write(script); });
  }
  LaunchProfile Stream(int cores, uint32_t buffers, uint32_t work_cycles) {
    return player.Play(cores, [&](Script& script, uint64_t core) {
      script.Stream(fresh + core * kMiB, fresh + (64 + core) * kMiB, 32, kTile, work_cycles, buffers);
      if (core + 1 == static_cast<uint64_t>(cores)) fresh += 128 * kMiB;
    });
  }
  // As a share of HBM's rate.
  double ReadRate(int cores, const std::function<void(isa::Copy&)>& adjust = [](isa::Copy&) {}) {
    const LaunchProfile launch = player.Play(cores, [&](Script& script, uint64_t) {
      for (int tile = 0; tile < 64; ++tile) adjust(script.In(fresh += kMiB / 4, kTile));
    });
    return cores * 64.0 * kTile / static_cast<double>(launch.cycles) * chip.clock_mhz() / 1e3 /
           chip.Number("hbm.read_gb_per_s", 1, 1e6);
  }

  sim::Chip chip = WithoutStartUp(GetParam());
  Player player{chip};
  uint64_t fresh = 0;  // GM from here on is not in L2.
};

}  // namespace aicsim::testing
