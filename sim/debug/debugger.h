// What helps to find a wrong number: --trap, --dump, --halt-on-error, and the record of stores that --expect reads.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "isa/core/inspector.h"
#include "sim/debug/dump.h"
#include "sim/debug/store_log.h"
#include "sim/profile/profile.h"
#include "sim/stream/options.h"

namespace aicsim::sim {

class Debugger : isa::Inspector {
 public:
  // Throws InputError for an option that it cannot read.
  Debugger(const Options& options, const isa::GlobalMemory& memory);

  // Each is null where no option asks for it.
  isa::Inspector* inspector() { return traps_ || dump_ ? this : nullptr; }
  Observer* Watch(int core, int cores);

  void EndLaunch(const std::string& kernel);

 private:
  void Inspect(const isa::InspectedCall& call) override;

  const isa::GlobalMemory& memory_;
  bool traps_;
  std::optional<Dump> dump_;
  std::string store_log_;
  std::vector<std::unique_ptr<StoreLog>> stores_;
};

// Under a debugger, prints the error and stops there, with the kernel's frames on the stack.
void BreakIfDebugged(const Finding& error);

}  // namespace aicsim::sim
