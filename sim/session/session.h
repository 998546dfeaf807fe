// A run as the user asked for it: a device, a progress line, and the reports at the end.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <memory>
#include <optional>
#include <set>

#include "sim/io/file.h"
#include "sim/launch/device.h"
#include "sim/session/trap.h"
#include "sim/stream/settings.h"

namespace aicsim::sim {

class TimelineRecorder;

class Session : Trapper {
 public:
  // Refuses a bad chip or an unwritable report before any work is done.
  explicit Session(const Settings& settings);
  ~Session() override;

  Device& device() { return device_; }

  // Writes a line on standard error for each error that has not been shown yet. A signal handler may call it.
  void ShowErrors();
  // This is now a forked process, in which the files and all that has run so far are the parent's.
  void Disown();
  // Takes in what a forked process ran.
  void Adopt(const Profile& child);

  // Prints the profile to `out` and the findings to standard error, and writes the files that were asked for.
  Profile Finish(std::FILE* out);

 private:
  SliceSink* Begin(const LaunchProfile& launch) override;
  Observer* Watch(int core) override;
  void Progress(const LaunchProfile& launch, int64_t blocks_done) override;
  void End(const LaunchProfile& launch) override;
  void Found(const Finding& error) override;
  void Printed(std::string_view text) override { std::fwrite(text.data(), 1, text.size(), stdout); }

  Settings settings_;
  Device device_;
  std::optional<OutputFile> json_;
  std::unique_ptr<TimelineRecorder> timeline_;
  std::chrono::steady_clock::time_point began_;
  bool progress_shown_ = false;
  Profile adopted_;

  std::array<char, 8192> errors_{};  // A line for each, ready for a signal.
  std::atomic<size_t> errors_end_ = 0;
  std::atomic<size_t> errors_shown_ = 0;
  std::set<std::pair<SourceLine, std::string>> errors_seen_;
  std::chrono::steady_clock::time_point first_error_;
};

}  // namespace aicsim::sim
