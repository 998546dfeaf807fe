#include "sim/session/trap.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <mutex>

#include "sim/launch/watchdog.h"

namespace aicsim::sim {
namespace {

constexpr int kTick = SIGVTALRM;  // Debuggers pass it on without stopping.
constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kTick};
constexpr size_t kHandlerStackBytes = size_t{128} << 10;

// Handlers belong to the process, so the first Trap installs them and the last puts the old ones back.
struct Handlers {
  std::mutex mutex;
  int users = 0;
  std::array<struct sigaction, NSIG> previous{};
} handlers;

void Handle(int signal) {
  if (trapped != nullptr) {
    signal == kTick ? trapped->OnCpuSecond() : trapped->OnCrash(signal);
  } else if (signal != kTick) {
    sigaction(signal, &handlers.previous[signal], nullptr);
    if (signal == SIGABRT || signal == SIGTRAP) raise(signal);  // Else the faulting instruction runs again.
  }
}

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

Trap::Trap() : stack_(std::make_unique_for_overwrite<char[]>(kHandlerStackBytes)) {
  const stack_t stack{.ss_sp = stack_.get(), .ss_size = kHandlerStackBytes};
  sigaltstack(&stack, &previous_stack_);
  if (const std::lock_guard lock(handlers.mutex); handlers.users++ == 0) {
    struct sigaction action{};
    action.sa_handler = Handle;
    action.sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER;  // A handler that abandons the kernel never returns.
    for (const int signal : kSignals) sigaction(signal, &action, &handlers.previous[signal]);
  }

  // The thread's own CPU clock stands still under a debugger and on a busy machine.
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kTick;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  has_timer_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
  const itimerspec every_second{{1, 0}, {1, 0}};
  if (has_timer_) timer_settime(timer_, 0, &every_second, nullptr);
}

Trap::~Trap() {
  if (has_timer_) timer_delete(timer_);
  if (const std::lock_guard lock(handlers.mutex); --handlers.users == 0) {
    for (const int signal : kSignals) sigaction(signal, &handlers.previous[signal], nullptr);
  }
  sigaltstack(&previous_stack_, nullptr);
}

}  // namespace

std::shared_ptr<void> Trapper::Guard() { return std::make_shared<Trap>(); }

}  // namespace aicsim::sim
