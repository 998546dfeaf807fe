#include "tools/process/children.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <tuple>
#include <vector>

namespace aicsim::tools {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE};

// Signals belong to the process, and so does this.
struct StopState {
  volatile std::sig_atomic_t request = 0;
  volatile std::sig_atomic_t holds = 0;
  bool is_child = false;
  std::vector<pid_t> children;  // Negative for a group. It changes only while requests are blocked.
} stop;

class BlockedRequests {
 public:
  BlockedRequests() {
    sigset_t requests;
    sigemptyset(&requests);
    for (const int signal : kStopSignals) sigaddset(&requests, signal);
    sigaddset(&requests, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &requests, &previous_);
  }
  ~BlockedRequests() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_;
};

// Safe in a signal handler.
void EndAsRequested() {
  constexpr std::string_view kClearLine = "\r\033[K";
  std::string_view message = "\r\033[Kaicsim: interrupted\n";
  if (isatty(STDERR_FILENO) == 0) message.remove_prefix(kClearLine.size());
  const int signal = stop.request;
  std::signal(SIGPIPE, SIG_IGN);
  if (!stop.is_child && signal != SIGPIPE) std::ignore = write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void OnStopRequest(int signal, siginfo_t* info, void*) {
  const int error = errno;
  stop.request = signal;
  if (stop.holds == 0) EndAsRequested();
  for (const pid_t child : stop.children) {
    if (signal == SIGALRM) kill(child, SIGKILL);
    if (child < 0 || info->si_code != SI_KERNEL) kill(child, signal);  // A terminal signals all of our group itself.
  }
  errno = error;
}

void ThrowIfStopRequested() {
  if (stop.request != 0) throw std::runtime_error("interrupted");
}

pid_t Fork(bool detached) {
  const BlockedRequests blocked;
  ThrowIfStopRequested();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (detached) setpgid(child, child);  // In both processes, since either may come first.
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    stop = {.is_child = true};
  } else {
    stop.children.push_back(detached ? -child : child);
  }
  return child;
}

void Handle(int signal) {
  struct sigaction handler{};
  handler.sa_sigaction = OnStopRequest;
  handler.sa_flags = SA_SIGINFO;
  sigfillset(&handler.sa_mask);
  sigaction(signal, &handler, nullptr);
}

}  // namespace

void HandleStopRequests() {
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignores it, our children would have no status.
  for (const int signal : kStopSignals) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) Handle(signal);
  }
}

void StopAfter(unsigned seconds) {
  Handle(SIGALRM);
  alarm(seconds);
}

StopHold::StopHold() { stop.holds = stop.holds + 1; }

StopHold::~StopHold() {
  stop.holds = stop.holds - 1;
  if (stop.holds == 0 && stop.request != 0) EndAsRequested();
}

Children::~Children() {
  const BlockedRequests blocked;
  for (const pid_t child : stop.children) kill(child, SIGTERM);
  for (const pid_t child : stop.children) waitpid(std::abs(child), nullptr, 0);
  stop.children.clear();
}

pid_t Children::Start(const std::function<int()>& body, bool detached) {
  std::fflush(nullptr);
  if (const pid_t child = Fork(detached)) return child;
  const int status = [&]() noexcept { return body(); }();
  std::fflush(nullptr);
  _exit(status);
}

Children::Ending Children::Wait(bool may_decline) {
  while (true) {
    int status = 0;
    const pid_t child = wait(&status);
    if (child < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for a process");
    const BlockedRequests blocked;
    if (child < 0 || std::erase(stop.children, child) + std::erase(stop.children, -child) == 0) continue;
    if (may_decline && !WIFSIGNALED(status)) stop.request = 0;
    ThrowIfStopRequested();
    if (WIFSIGNALED(status)) return {child, 128 + WTERMSIG(status), WTERMSIG(status)};
    return {child, WEXITSTATUS(status)};
  }
}

}  // namespace aicsim::tools
