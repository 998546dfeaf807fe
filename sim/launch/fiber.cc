#include "sim/launch/fiber.h"

#include <sys/mman.h>

#include <cstdint>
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
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = stack_, .ss_size = kStackBytes};
  const auto self = reinterpret_cast<uintptr_t>(this);  // makecontext passes only ints.
  makecontext(&own_, reinterpret_cast<void (*)()>(Enter), 2, static_cast<unsigned>(self >> 32),
              static_cast<unsigned>(self));
}

void Fiber::Enter(unsigned high, unsigned low) {
  Fiber& fiber = *reinterpret_cast<Fiber*>(uintptr_t{high} << 32 | low);
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(nullptr, &fiber.caller_stack_, &fiber.caller_stack_bytes_));
  fiber.body_();
  fiber.Suspend();
}

std::span<std::byte> Fiber::stack() const { return {static_cast<std::byte*>(stack_), kStackBytes}; }

void Fiber::Resume() {
  AICSIM_UNDER_TSAN(caller_tsan_ = __tsan_get_current_fiber(); __tsan_switch_to_fiber(own_tsan_, 0));
  AICSIM_UNDER_ASAN(const __lsan::ScopedDisabler leaks_allowed);  // A body that is forgotten frees nothing.
  AICSIM_UNDER_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, stack_, kStackBytes));
  swapcontext(&caller_, &own_);
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(saved, nullptr, nullptr));
}

void Fiber::Suspend() {
  AICSIM_UNDER_TSAN(__tsan_switch_to_fiber(caller_tsan_, 0));
  AICSIM_UNDER_ASAN(void* saved = nullptr; __sanitizer_start_switch_fiber(&saved, caller_stack_, caller_stack_bytes_));
  swapcontext(&own_, &caller_);
  AICSIM_UNDER_ASAN(__sanitizer_finish_switch_fiber(saved, &caller_stack_, &caller_stack_bytes_));
}

}  // namespace aicsim::sim
