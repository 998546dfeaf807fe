// One simulated chip: its global memory, the launches on it, and the profile of them all.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "isa/core/global_memory.h"
#include "sim/chip/chip.h"
#include "sim/profile/profile.h"
#include "sim/stream/observer.h"
#include "sim/stream/options.h"

namespace aicsim::sim {

class HostChecks;
class SliceSink;

struct Kernel {
  static constexpr int64_t kMaxBlocks = 65535;

  std::string name;
  int64_t blocks = 1;
  std::function<void()> body;  // Called once for each block, on several threads at once.
  std::string description;
  std::optional<bool> auto_sync;  // As the kernel was compiled, where that is known.
  std::optional<bool> vf_fusion;  // Likewise.
  uint32_t stream = 0;            // Of the host runtime. With 0, the caller waits for the launch.
  bool is_kernel_test = false;    // It is launched as in the vendor's CPU mode.
  // Sees each command of each core first, and may withhold it from timing and the sanitizer by returning false.
  std::function<bool(int core, const isa::Command&)> filter;
};

// Follows launches as they run.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  // Returns where the launch's timeline should go, or null.
  virtual SliceSink* Begin(const LaunchProfile& launch) = 0;
  // Returns what should also see that core's commands, or null.
  virtual Observer* Watch(int core) = 0;
  virtual void Progress(const LaunchProfile& launch, int64_t blocks_done) = 0;
  virtual void End(const LaunchProfile& launch) = 0;
  // An error, as soon as a core has found it. Calls come from any thread, but one at a time.
  virtual void Found(const Finding& /*error*/) {}
};

class Device {
 public:
  explicit Device(const Options& options = {});
  Device(const Options& options, Chip chip);
  ~Device();

  const Chip& chip() const;
  const Options& options() const;
  int cores() const;  // How many a launch may use.
  isa::GlobalMemory& memory();

  // Runs every block to its end. Faults become findings; an API that is not modelled throws InputError.
  const LaunchProfile& Launch(const Kernel& kernel);

  // To be told what the host does to GM; null if checks are off.
  HostChecks* host_checks();
  // Adds a finding about the host's own code.
  void Report(const isa::Fault& fault);

  const Profile& profile() const;
  LaunchProfile& last_launch();  // For its caller to add what only it knows.
  // Leaves it with no launch and no finding.
  Profile TakeProfile();
  // The profile of the launches that `work` makes, starting from an empty L2. They stay out of the device's own.
  Profile Capture(const std::function<void()>& work);
  void Observe(LaunchObserver* observer);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aicsim::sim
