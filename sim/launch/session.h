// A run as the user asked for it: a device, a progress line, and the reports at the end.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <optional>

#include "sim/io/file.h"
#include "sim/launch/device.h"
#include "sim/stream/settings.h"

namespace aicsim::sim {

class TimelineRecorder;

class Session : LaunchObserver {
 public:
  // Refuses a bad chip or an unwritable report before any work is done.
  explicit Session(const Settings& settings);
  ~Session() override;

  Device& device() { return device_; }

  // Prints the profile to `out` and the findings to standard error, and writes the files that were asked for.
  Profile Finish(std::FILE* out);

 private:
  SliceSink* Begin(const LaunchProfile& launch) override;
  Observer* Watch(int core) override;
  void Progress(const LaunchProfile& launch, int64_t blocks_done) override;
  void End(const LaunchProfile& launch) override;

  Settings settings_;
  Device device_;
  std::optional<OutputFile> json_;
  std::unique_ptr<TimelineRecorder> timeline_;
  std::chrono::steady_clock::time_point began_;
  bool progress_shown_ = false;
};

}  // namespace aicsim::sim
