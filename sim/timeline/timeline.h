// Picks the slices that the user asked for, and sends them to the trace file and to the profile.
#pragma once

#include <array>
#include <bitset>
#include <cmath>
#include <exception>
#include <map>
#include <optional>
#include <vector>

#include "sim/stream/settings.h"
#include "sim/timeline/core_detail.h"
#include "sim/timeline/kept_spans.h"
#include "sim/timeline/trace.h"
#include "sim/timing/timing.h"

namespace aicsim::sim {

class TimelineRecorder final : public SliceSink {
 public:
  TimelineRecorder(const Settings& settings, const Chip& chip);

  void BeginLaunch(const LaunchProfile& launch);
  Observer* Watch(int core) { return watchers_[core] && !watchers_[core]->idle() ? watchers_[core].get() : nullptr; }
  void Consume(const Slice& slice) override;
  void EndLaunch(const LaunchProfile& launch);
  void Finish(Detail& detail);

 private:
  int64_t Nanoseconds(Cycles cycles) const;
  void AddSlice(const Slice& slice);
  void AddInstructions(const Slice& slice, const VectorCost& function);
  bool InWindow(Cycles start, Cycles end) const;
  int FreeLane(int core, const std::string& track, int64_t start_ns, int64_t end_ns);

  const bool keep_;
  const uint64_t max_events_;
  const double ns_per_cycle_;
  std::bitset<Chip::kMaxCores> cores_;
  double from_ns_ = 0;
  double to_ns_ = INFINITY;

  std::optional<TraceWriter> trace_;
  std::exception_ptr write_error_;  // Kept for Finish: it must not unwind through the timing model.
  isa::Group group_;
  int64_t launch_start_ns_ = 0;
  uint64_t events_ = 0;
  std::map<std::pair<int, std::string>, std::vector<int64_t>> lane_ends_;
  Detail kept_;
  KeptSpans spans_;
  std::array<std::unique_ptr<CoreDetail>, Chip::kMaxCores> watchers_;
};

}  // namespace aicsim::sim
