#include "sim/launch/fiber.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#define AICSIM_UNDER_ASAN(...) __VA_ARGS__
#else
#define AICSIM_UNDER_ASAN(...)
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define AICSIM_UNDER_TSAN(...) __VA_ARGS__
#else
#define AICSIM_UNDER_TSAN(...)
#endif

namespace aicsim::sim {
namespace {

constexpr size_t kStackBytes = size_t{8} << 20;  // Only the pages that a kernel touches are ever backed.
constexpr size_t kGuardBytes = size_t{1} << 20;

}  // namespace

Fiber::Fiber()
    : stack_(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK,
                  -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack_, kGuardBytes, PROT_NONE);
  madvise(stack_, kStackBytes, MADV_NOHUGEPAGE);
}

Fiber::~Fiber() {
  AICSIM_UNDER_TSAN(if (own_tsan_ != nullptr) __tsan_destroy_fiber(own_tsan_));
  AICSIM_UNDER_ASAN(__asan_unpoison_memory_region(stack_, kStackBytes));
  munmap(stack_, kStackBytes);
}

void Fiber::Reset(std::function<void()> body) {
  AICSIM_UNDER_TSAN(if (own_tsan_ != nullptr) __tsan_destroy_fiber(own_tsan_); own_tsan_ = __tsan_create_fiber(0));
  AICSIM_UNDER_ASAN(__asan_unpoison_memory_region(stack_, kStackBytes));
  body_ = std::move(body);
  own_ = boost::context::detail::make_fcontext(std::to_address(stack().end()), kStackBytes, Enter);
}

void Fiber::Enter(boost::context::detail::transfer_t from) {
  Fiber& fiber = *static_cast<Fiber*>(from.data);
  fiber.caller_ = from.fctx;
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(nullptr, &fiber.caller_stack_, &fiber.caller_stack_bytes_));
  fiber.body_();
  fiber.Suspend();
}

std::span<std::byte> Fiber::stack() const { return {static_cast<std::byte*>(stack_), kStackBytes}; }

void Fiber::SwitchIn() {
  AICSIM_UNDER_TSAN(caller_tsan_ = __tsan_get_current_fiber(); __tsan_switch_to_fiber(own_tsan_, 0));
  AICSIM_UNDER_ASAN(const __lsan::ScopedDisabler leaks_allowed);  // A body that is forgotten frees nothing.
  AICSIM_UNDER_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, stack_, kStackBytes));
  own_ = boost::context::detail::jump_fcontext(own_, this).fctx;
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(saved, nullptr, nullptr));
}

// A stack can be copied only from outside it.
void Fiber::Resume() {
  std::byte* const bottom = std::to_address(stack().end());
  for (SwitchIn(); save_ != nullptr || restore_ != nullptr; SwitchIn()) {
    AICSIM_UNDER_ASAN(__asan_unpoison_memory_region(stack_, kStackBytes));
    if (Moment* save = std::exchange(save_, nullptr)) save->assign(static_cast<std::byte*>(own_), bottom);
    if (const Moment* restore = std::exchange(restore_, nullptr))
      own_ = std::ranges::copy_backward(*restore, bottom).out;
  }
}

void Fiber::Suspend() {
  AICSIM_UNDER_TSAN(__tsan_switch_to_fiber(caller_tsan_, 0));
  AICSIM_UNDER_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, caller_stack_, caller_stack_bytes_));
  caller_ = boost::context::detail::jump_fcontext(caller_, nullptr).fctx;
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(saved, &caller_stack_, &caller_stack_bytes_));
}

void Fiber::Travel(Moment* save, const Moment* restore) {
  save_ = save;
  restore_ = restore;
  Suspend();
}

}  // namespace aicsim::sim
