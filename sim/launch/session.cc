#include "sim/launch/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "isa/record/error.h"
#include "sim/profile/json.h"
#include "sim/profile/text.h"
#include "sim/timeline/timeline.h"

namespace aicsim::sim {

Session::Session(const Settings& settings) : settings_(settings), device_(settings.options) {
  if (!settings.json.empty()) json_.emplace(settings.json);
  if (settings.timeline || !settings.trace.empty()) {
    timeline_ = std::make_unique<TimelineRecorder>(settings, device_.chip());
  }
  device_.Observe(this);
}

Session::~Session() = default;

SliceSink* Session::Begin(const LaunchProfile& launch) {
  began_ = std::chrono::steady_clock::now();
  if (timeline_) timeline_->BeginLaunch(launch);
  return timeline_.get();
}

Observer* Session::Watch(int core) { return timeline_ ? timeline_->Watch(core) : nullptr; }

void Session::Progress(const LaunchProfile& launch, int64_t blocks_done) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began_;
  if (elapsed.count() < 0.5 || isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "\r\033[K{}: running for {:.0f} s, {} of {} blocks done", launch.kernel, elapsed.count(),
             blocks_done, launch.blocks);
  progress_shown_ = true;
}

void Session::End(const LaunchProfile& launch) {
  if (timeline_) timeline_->EndLaunch(launch);
  if (std::exchange(progress_shown_, false)) std::fputs("\r\033[K", stderr);
}

Profile Session::Finish(std::FILE* out) {
  Profile profile = device_.profile();
  if (timeline_) timeline_->Finish(profile.detail);
  std::fflush(stdout);
  if (settings_.report) std::fputs(ProfileText(profile).c_str(), out);
  if (std::fflush(out) != 0) {
    throw InputError(fmt::format("cannot print the profile: {}", std::strerror(errno)));
  }
  std::fputs(FindingsText(profile.findings, isatty(STDERR_FILENO) != 0).c_str(), stderr);
  if (json_) json_->Commit(ToJson(profile));
  return profile;
}

}  // namespace aicsim::sim
