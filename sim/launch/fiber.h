// A stack on which a kernel runs, so that it can pause at a barrier and go on later.
//
// A fiber stays on the thread that started it: compiled kernels keep the addresses of thread-local variables.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <span>

namespace aicsim::sim {

class Fiber {
 public:
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Forgets whatever ran here before, without unwinding it. `body` must not throw.
  void Reset(std::function<void()> body);
  // Runs the body until it suspends or returns.
  void Resume();
  // From inside the body.
  void Suspend();

  std::span<std::byte> stack() const;

 private:
  static void Enter(unsigned high, unsigned low);

  std::function<void()> body_;
  void* stack_;
  ucontext_t own_{};
  ucontext_t caller_{};

  // What the host's sanitizers need to follow a change of stack.
  [[maybe_unused]] const void* caller_stack_ = nullptr;
  [[maybe_unused]] size_t caller_stack_bytes_ = 0;
  [[maybe_unused]] void* own_tsan_ = nullptr;
  [[maybe_unused]] void* caller_tsan_ = nullptr;
};

}  // namespace aicsim::sim
