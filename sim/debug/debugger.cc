#include "sim/debug/debugger.h"

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <utility>

#include "isa/core/core.h"
#include "isa/record/error.h"
#include "sim/debug/nonfinite.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/profile/text.h"

namespace aicsim::sim {

Debugger::Debugger(const Options& options, const isa::GlobalMemory& memory)
    : memory_(memory), traps_(!options.trap.empty()), store_log_(options.store_log) {
  if (traps_ && Lowercase(options.trap) != "nonfinite") {
    throw InputError(fmt::format("--trap cannot be '{}': it takes nonfinite", options.trap));
  }
  if (!options.dump.empty()) dump_.emplace(options.dump);
}

Observer* Debugger::Watch(int core, int cores) {
  return store_log_.empty() ? nullptr : stores_.emplace_back(std::make_unique<StoreLog>(memory_, core, cores)).get();
}

void Debugger::Inspect(const isa::InspectedCall& call) {
  isa::Core& core = isa::Core::Running();
  if (core.rehearsing) return;
  if (dump_) dump_->Add(call, core.block_index);
  if (!traps_) return;
  if (std::optional<isa::Fault> fault = FindNonfinite(call, core.block_index)) core.Report(std::move(*fault));
}

void Debugger::EndLaunch(const std::string& kernel) {
  if (dump_) dump_->Write(kernel);
  if (store_log_.empty()) return;
  std::ofstream file(store_log_, std::ios::app);
  for (const auto& stores : std::exchange(stores_, {})) file << stores->text();
}

void BreakIfDebugged(const Finding& error) {
  if (ReadFile("/proc/self/status").find("TracerPid:\t0\n") != std::string::npos) return;
  Finding once = error;
  once.cores = once.count = 1;
  std::fputs(FindingsText({once}, false).c_str(), stderr);
  // A tracer that is no debugger, such as strace, passes the signal on.
  const auto previous = std::signal(SIGTRAP, SIG_IGN);
  std::raise(SIGTRAP);
  std::signal(SIGTRAP, previous);
}

}  // namespace aicsim::sim
