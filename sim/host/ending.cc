// How a program ends: by exit, a crash or a signal, and in a forked process.
#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "isa/record/error.h"
#include "sim/host/program.h"
#include "sim/host/runtime.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::sim {
namespace {

constexpr int kFoundErrors = 1;
constexpr int kCannotSimulate = 2;
constexpr unsigned kCrashReportSeconds = 10;

// A process has one of each.
pid_t reporter = 0;  // The process that still owes a report. A child of vfork shares this, and owes none.
int children = -1;   // A file to which forked processes append their profiles, each with a null after it.

int Report(Program& program) {
  if (program.is_forked) {
    if (!program.session) return 0;
    program.session->ShowErrors();
    const Profile profile = program.session->device().TakeProfile();
    const std::string text = ToJson(profile);
    if (write(children, text.c_str(), text.size() + 1) < 0)
      throw InputError("cannot pass a profile to the parent process");
    return profile.HasErrors() ? kFoundErrors : 0;
  }
  Session& session = program.OpenSession();
  const std::string texts = children < 0 ? "" : ReadFile(fmt::format("/proc/self/fd/{}", children));
  for (const std::string& text : Split(texts, '\0')) {
    if (!text.empty()) session.Adopt(ProfileFromJson(text, "a forked process's profile"));
  }
  return session.Finish(stderr).HasErrors() ? kFoundErrors : 0;
}

void ReportAtExit() {
  // The C library lets a handler call exit: the other handlers still run, and the last status wins.
  if (const int status = ReportEnding()) std::exit(status);
}

// A failed assertion in host code often follows from a kernel's fault, so the findings are worth the attempt.
void OnCrash(int signal, siginfo_t* info, void*) {
  if (signal == SIGSEGV && info->si_code == SEGV_ACCERR && ReportHostAccess(info->si_addr)) return;
  std::signal(signal, SIG_DFL);
  alarm(kCrashReportSeconds);  // The crash may have left a lock held.
  if (ReportEnding() == kFoundErrors) {
    fmt::print(stderr, "aicsim: the program then crashed with signal {}\n", signal);
    _exit(kFoundErrors);
  }
  raise(signal);
}

void OnStopRequest(int signal, siginfo_t*, void*) {
  if (std::optional<Session>& session = Program::Get().session) session->ShowErrors();
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void HandleIfUnhandled(std::initializer_list<int> signals, void (*handler)(int, siginfo_t*, void*)) {
  for (const int signal : signals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
}

void BeforeFork() {
  std::fflush(nullptr);  // Else both processes would write what a trace has buffered.
  if (children >= 0) return;
  children = memfd_create("profiles", MFD_CLOEXEC);
  fcntl(children, F_SETFL, O_APPEND);
}

void InForkedProcess() {
  Program& program = Program::Get();
  program.is_forked = true;
  program.refused_tests = 0;
  if (program.session) program.session->Disown();
  reporter = getpid();
}

}  // namespace

void PrintError(const std::exception& error) { fmt::print(stderr, "aicsim: error: {}\n", error.what()); }

void WatchEnding() {
  reporter = getpid();
  std::atexit(ReportAtExit);
  std::at_quick_exit([] {
    if (const int status = ReportEnding()) _exit(status);
  });
  pthread_atfork(BeforeFork, nullptr, InForkedProcess);
  HandleIfUnhandled({SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}, OnCrash);
  HandleIfUnhandled({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGPIPE, SIGXCPU}, OnStopRequest);
}

int ReportEnding() {
  if (reporter != getpid()) return 0;
  reporter = 0;
  try {
    Program& program = Program::Get();
    const int status = Report(program);
    if (program.refused_tests == 0) return status;
    throw InputError(Counted(program.refused_tests, "kernel test") + " could not be simulated, for the reasons above");
  } catch (const std::exception& error) {
    PrintError(error);
    return kCannotSimulate;
  }
}

void Refuse(const std::exception& error) {
  if (!Program::Get().session) reporter = 0;
  ReportEnding();
  PrintError(error);
  std::exit(kCannotSimulate);
}

}  // namespace aicsim::sim
