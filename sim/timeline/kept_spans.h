// The slices that the page draws, within a fixed size. A launch that has too many loses cores before it loses time.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "sim/profile/profile.h"

namespace aicsim::sim {

class KeptSpans {
 public:
  static constexpr size_t kOfSeveralCores = 20'000;
  static constexpr size_t kOfOneCore = 60'000;
  // Past this, only the longest launch of each kernel is kept; past twice this, no further one.
  static constexpr size_t kOfAllLaunches = 100'000;

  bool Wants(int core) const { return core < core_limit_ && !current_.launch.cut; }
  void Add(Span span);
  void EndLaunch(const LaunchProfile& launch, int64_t start_ns);
  void MoveTo(Detail& detail);

 private:
  struct Kept {
    LaunchSpan launch;
    std::vector<Span> spans;
  };

  void MakeRoom(const Kept& newest);

  Kept current_;
  int core_limit_ = std::numeric_limits<int>::max();
  std::vector<Kept> kept_;
  size_t total_ = 0;
};

}  // namespace aicsim::sim
