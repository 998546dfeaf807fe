#include "sim/launch/watchdog.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

// A poll costs the host about as much as this many commands, and counts as such towards the limit.
constexpr uint64_t kPollCommands = 200;
// So does a wait for other cores. Cores that do little else between two have nothing to wait for.
constexpr uint64_t kBarrierCommands = 1000;
constexpr uint64_t kIdleBarrierCommands = 10'000;
constexpr uint64_t kIdleCommands = 4;
// A loop that has run away often makes a finding on each trip, so a block may make fewer of those than of commands.
constexpr uint64_t kFindingCommands = 100;
constexpr uint64_t kLeastFindings = 10'000;

const char* Whereabouts(isa::Site last_call) {
  return last_call == isa::Site() ? "before its first API call" : "after this line";
}

}  // namespace

__thread Trappable* trapped = nullptr;

void Watchdog::CountPoll() { commands_ += kPollCommands; }

void Watchdog::CountBarrier() {
  commands_ += commands_ - commands_at_barrier_ <= kIdleCommands ? kIdleBarrierCommands : kBarrierCommands;
  commands_at_barrier_ = commands_;
}

void Watchdog::CountFinding() {
  ++findings_;
  if (HasTooManyFindings()) Exhaust();
}

bool Watchdog::HasTooManyFindings() const {
  return findings_ > std::max(options_.max_commands / kFindingCommands, kLeastFindings);
}

isa::Fault Watchdog::Runaway(isa::Site site) const {
  return {isa::FaultKind::kRunaway, site,
          fmt::format("the kernel is still running here after {} {}",
                      Grouped(static_cast<int64_t>(HasTooManyFindings() ? findings_ : max_commands_)),
                      HasTooManyFindings() ? "findings" : "commands"),
          "check the loop's bound or the value that it polls; for a kernel this long, raise --max-commands"};
}

bool Watchdog::CountSecond() {
  silent_seconds_ = silent_seconds_ + 1;
  return silent_seconds_ > options_.max_silent_seconds;
}

isa::Fault Watchdog::Silence(isa::Site last_call) const {
  return {isa::FaultKind::kRunaway, last_call,
          fmt::format("the kernel has run for {} s {} without another API call", options_.max_silent_seconds,
                      Whereabouts(last_call)),
          "check the bounds of the loops that follow; for scalar code this long, raise --max-silent-seconds"};
}

isa::Fault Crash(isa::Site last_call, std::string_view cause) {
  return {isa::FaultKind::kCrash, last_call, fmt::format("the kernel crashed {}: {}", Whereabouts(last_call), cause),
          "run the program under gdb to find the exact line"};
}

const char* CauseOfSignal(int signal) {
  switch (signal) {
    case SIGFPE:
      return "an integer division by zero or overflow";
    case SIGILL:
    case SIGTRAP:
      return "an illegal instruction";
    case SIGABRT:
      return "a call of abort or a failed assert";
    default:
      return "an invalid memory access or a stack overflow";
  }
}

}  // namespace aicsim::sim
