// Turns a crash of kernel code, or an endless loop that makes no API call, into a call that abandons the kernel.
#pragma once

#include <csignal>
#include <ctime>
#include <memory>

namespace aicsim::sim {

class Trappable {
 public:
  // Both run in a signal handler, on top of the kernel's code. OnCrash must not return.
  virtual void OnCrash(int signal) = 0;
  virtual void OnCpuSecond() = 0;

 protected:
  ~Trappable() = default;
};

// The kernel that this thread is running, if any. Other code crashes as it would without a Trap.
extern __thread Trappable* trapped __attribute__((tls_model("initial-exec")));

// Guards the thread that makes it, for as long as it lives.
class Trap {
 public:
  Trap();
  ~Trap();
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;

 private:
  std::unique_ptr<char[]> stack_;  // A handler cannot run on a stack that has overflowed.
  stack_t previous_stack_{};
  timer_t timer_{};
  bool has_timer_ = false;
};

}  // namespace aicsim::sim
