#include "sim/launch/device.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "isa/api/state/tensor_state.h"
#include "sim/launch/launch.h"

namespace aicsim::sim {

struct Device::Parts : Machine {
  Parts(const Options& given, Chip description) : Machine(given, std::move(description)) {
    if (options.check) {
      host_checks.emplace(memory,
                          [this](const isa::Fault& fault, const std::string& kernel) { Report(fault, kernel); });
      sanitizer.emplace(chip, host_checks->junk());
    }
    profile.chip = chip.name();
    profile.architecture = static_cast<int>(chip.arch());
    profile.clock_mhz = chip.clock_mhz();
    profile.checked = options.check;
  }

  void Review(Finding& finding) {
    const std::lock_guard lock(review_mutex);
    if (IsAllowed(finding, sources)) finding.severity = isa::Severity::kAllowed;
    if (finding.severity != isa::Severity::kError) return;
    observer->Found(finding);
    if (options.halt_on_error) BreakIfDebugged(finding);
  }

  // It counts against the last kernel, unless it names one.
  void Report(const isa::Fault& fault, const std::string& kernel) {
    const std::string last = profile.launches.empty() ? "host code" : profile.launches.back().kernel;
    FaultLog log(kernel.empty() ? last : kernel, 1, [this](Finding& finding) { Review(finding); });
    log.Add(0, fault);
    log.MergeInto(profile.findings);
  }

  void Advise() {
    for (const isa::Site needed : sanitizer->Advise()) {
      std::erase_if(profile.findings, [&](const Finding& finding) {
        return finding.kind == Info(isa::FaultKind::kNeedlessSync).name && finding.where == SourceLine::Of(needed);
      });
    }
  }

  Profile profile;
  LaunchObserver nobody;
  LaunchObserver* observer = &nobody;
  std::mutex review_mutex;
  Sources sources;
};

Device::Device(const Options& options) : Device(options, Chip::Load(options.chip, options.set)) {}
Device::Device(const Options& options, Chip chip) : parts_(std::make_unique<Parts>(options, std::move(chip))) {}
Device::~Device() = default;

const Chip& Device::chip() const { return parts_->chip; }
const Options& Device::options() const { return parts_->options; }
int Device::cores() const { return parts_->cores; }
isa::GlobalMemory& Device::memory() { return parts_->memory; }
const Profile& Device::profile() const { return parts_->profile; }
LaunchProfile& Device::last_launch() { return parts_->profile.launches.back(); }
HostChecks* Device::host_checks() { return parts_->host_checks ? &*parts_->host_checks : nullptr; }
void Device::Report(const isa::Fault& fault) { parts_->Report(fault, ""); }

Profile Device::TakeProfile() {
  Profile& own = parts_->profile;
  auto launches = std::exchange(own.launches, {});
  auto findings = std::exchange(own.findings, {});
  Profile taken = own;
  taken.launches = std::move(launches);
  taken.findings = std::move(findings);
  return taken;
}

void Device::Observe(LaunchObserver* observer) { parts_->observer = observer; }

Profile Device::Capture(const std::function<void()>& work) {
  if (parts_->timing) parts_->timing.emplace(chip(), options());
  if (parts_->sanitizer) parts_->sanitizer->ForgetNeededLines();
  std::ranges::fill(parts_->leftovers, isa::Leftovers{});
  Profile outer = TakeProfile();
  try {
    work();
  } catch (...) {
    parts_->profile = std::move(outer);
    throw;
  }
  return std::exchange(parts_->profile, std::move(outer));
}

const LaunchProfile& Device::Launch(const Kernel& kernel) {
  static std::mutex one_at_a_time;  // SystemC's state belongs to the process.
  const std::lock_guard lock(one_at_a_time);

  Parts& parts = *parts_;
  sim::Launch launch(parts, kernel, *parts.observer, [&](Finding& finding) { parts.Review(finding); });
  launch.Run();
  launch.NoteSlowPaths();
  if (parts.sanitizer && launch.is_complete() && !launch.faults().has_errors()) parts.Advise();
  launch.faults().MergeInto(parts.profile.findings);
  if (parts.host_checks && parts.host_checks->MayRace(kernel.stream)) {
    parts.host_checks->Launched(kernel.stream, kernel.name, parts.sanitizer->Summary());
  }
  return parts.profile.launches.emplace_back(launch.End());
}

}  // namespace aicsim::sim
