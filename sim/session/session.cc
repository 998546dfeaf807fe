#include "sim/session/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>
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

void Session::Found(const Finding& error) {
  if (!errors_seen_.emplace(error.where, error.kind).second) return;
  const std::string place =
      error.where.file.empty() ? "aicsim" : fmt::format("{}:{}", error.where.file, error.where.line);
  const std::string line = fmt::format("{}: error: {} [{}]\n", place, error.message, error.kind);
  if (errors_end_ == 0) first_error_ = std::chrono::steady_clock::now();
  if (line.size() <= errors_.size() - errors_end_) errors_end_ += line.copy(&errors_[errors_end_], line.size());
}

void Session::ShowErrors() {
  const size_t end = errors_end_;
  const size_t begin = errors_shown_.exchange(end);
  if (begin < end) std::ignore = write(STDERR_FILENO, &errors_[begin], end - begin);
}

void Session::Disown() {
  std::ignore = timeline_.release();  // To end it would write to the parent's trace.
  device_.TakeProfile();
  errors_shown_ = errors_end_.load();
  errors_seen_.clear();
}

void Session::Adopt(const Profile& child) {
  adopted_.launches.insert(adopted_.launches.end(), child.launches.begin(), child.launches.end());
  adopted_.findings.insert(adopted_.findings.end(), child.findings.begin(), child.findings.end());
}

void Session::Progress(const LaunchProfile& launch, int64_t blocks_done) {
  constexpr std::chrono::seconds kPatience{3};  // A run that ends sooner reports its errors only once, in full.
  if (errors_shown_ != errors_end_ && std::chrono::steady_clock::now() - first_error_ > kPatience) {
    if (std::exchange(progress_shown_, false)) std::fputs("\r\033[K", stderr);
    ShowErrors();
  }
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
  profile.launches.insert(profile.launches.end(), adopted_.launches.begin(), adopted_.launches.end());
  profile.findings.insert(profile.findings.end(), adopted_.findings.begin(), adopted_.findings.end());
  errors_shown_ = errors_end_.load();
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
