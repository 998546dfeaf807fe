// One simulated chip: its global memory, the launches on it, and the profile of them all.
#pragma once

#include <functional>
#include <memory>

#include "isa/core/global_memory.h"
#include "sim/chip/chip.h"
#include "sim/launch/kernel.h"
#include "sim/stream/options.h"

namespace aicsim::sim {

class HostChecks;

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
