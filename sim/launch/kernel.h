// What is launched, and what follows a launch as it runs.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/profile/profile.h"
#include "sim/stream/observer.h"

namespace aicsim::sim {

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
  isa::Group group;  // The cores that run each block.
};

// Follows launches as they run.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;
  // Returns where the launch's timeline should go, or null.
  virtual SliceSink* Begin(const LaunchProfile& /*launch*/) { return nullptr; }
  // Returns what should also see that core's commands, or null.
  virtual Observer* Watch(int /*core*/) { return nullptr; }
  // Is called on each thread that will run kernel code. That thread lets go of the result when the launch ends.
  virtual std::shared_ptr<void> Guard() { return nullptr; }
  virtual void Progress(const LaunchProfile& /*launch*/, int64_t /*blocks_done*/) {}
  // An error, as soon as a core has found it. Calls come from any thread, but one at a time.
  virtual void Found(const Finding& /*error*/) {}
  virtual void End(const LaunchProfile& /*launch*/) {}
  // All that one core has printed. Calls come after End, in the order of the cores.
  virtual void Printed(std::string_view /*text*/) {}
};

}  // namespace aicsim::sim
