// A stack on which a kernel runs, so that it can pause at a barrier and go on later.
//
// A fiber stays on the thread that started it: compiled kernels keep the addresses of thread-local variables.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace aicsim::sim {

// Boost's own fiber class unwinds a body that is given up, which a crashed kernel cannot bear, and cannot go back to
// an earlier moment. So this builds on the switch beneath it.
class Fiber {
 public:
  // A copy of the stack's live part.
  using Moment = std::vector<std::byte>;

  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Forgets whatever ran here before, without unwinding it. `body` must not throw.
  void Reset(std::function<void()> body);
  // Runs the body until it suspends or returns.
  void Resume();

  // These are called from inside the body.
  void Suspend();
  // Saves the present to `save`, and goes on from `restore`, as if the call that saved that one had just returned.
  // Either may be null, and neither may lie on this stack.
  void Travel(Moment* save, const Moment* restore);

  std::span<std::byte> stack() const;

 private:
  using Context = boost::context::detail::fcontext_t;

  static void Enter(boost::context::detail::transfer_t from);
  void SwitchIn();

  std::function<void()> body_;
  void* stack_;
  Context own_ = nullptr;  // It points to the top of the live part.
  Context caller_ = nullptr;
  Moment* save_ = nullptr;
  const Moment* restore_ = nullptr;

  // What the host's sanitizers need to follow a change of stack.
  [[maybe_unused]] const void* caller_stack_ = nullptr;
  [[maybe_unused]] size_t caller_stack_bytes_ = 0;
  [[maybe_unused]] void* own_tsan_ = nullptr;
  [[maybe_unused]] void* caller_tsan_ = nullptr;
};

}  // namespace aicsim::sim
