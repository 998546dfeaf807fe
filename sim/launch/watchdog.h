// Tells when a block has run away: by its commands, by its findings, or by the time since its last API call.
#pragma once

#include <csignal>
#include <cstdint>

#include "isa/record/fault.h"
#include "sim/stream/options.h"

namespace aicsim::sim {

class Watchdog {
 public:
  explicit Watchdog(const Options& options) : options_(options), max_commands_(options.max_commands) {}

  void BeginBlock() { commands_ = commands_at_barrier_ = findings_ = 0; }
  void CountCommands(uint64_t count) { commands_ += count; }
  void CountPoll();
  void CountBarrier();
  void CountFinding();
  // Leaves the block no more commands.
  void Exhaust() { max_commands_ = commands_; }
  uint64_t commands() const { return commands_; }
  bool has_run_away() const { return commands_ > max_commands_; }
  isa::Fault Runaway(isa::Site site) const;

  void HearCall() { silent_seconds_ = 0; }
  // Returns whether the kernel has now been silent for too long. A signal handler may call it.
  bool CountSecond();
  isa::Fault Silence(isa::Site last_call) const;

 private:
  bool HasTooManyFindings() const;

  const Options& options_;
  uint64_t max_commands_;
  uint64_t commands_ = 0;
  uint64_t commands_at_barrier_ = 0;
  uint64_t findings_ = 0;
  volatile std::sig_atomic_t silent_seconds_ = 0;
};

isa::Fault Crash(isa::Site last_call, std::string_view cause);
const char* CauseOfSignal(int signal);

// Kernel code that a signal handler can abandon. The handlers are the program's: see sim/session/trap.h.
class Trappable {
 public:
  // Both run in a signal handler, on top of the kernel's code. OnCrash must not return.
  virtual void OnCrash(int signal) = 0;
  virtual void OnCpuSecond() = 0;

 protected:
  ~Trappable() = default;
};

// The kernel that this thread is running, if any.
extern __thread Trappable* trapped __attribute__((tls_model("initial-exec")));

}  // namespace aicsim::sim
