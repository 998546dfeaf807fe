#include "tools/process/fork_each.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <system_error>

#include "sim/io/file.h"
#include "sim/launch/workers.h"

namespace aicsim::tools {
namespace {

struct Child {
  size_t index;
  int answer;  // A file in memory, so that a child never blocks on its parent.
};

[[noreturn]] void RunChild(const Child& child, const std::function<std::string(size_t)>& job) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  JobResult result;
  try {
    result = {true, job(child.index)};
  } catch (const std::exception& error) {
    result.text = error.what();
  }
  const bool written = write(child.answer, result.text.data(), result.text.size()) == std::ssize(result.text);
  std::fflush(nullptr);
  _exit(result.ok && written ? 0 : 1);
}

JobResult Collect(const Child& child, int status) {
  JobResult result{status == 0, ReadFile(fmt::format("/proc/self/fd/{}", child.answer))};
  close(child.answer);
  if (WIFSIGNALED(status)) result.text = fmt::format("its process ended: {}", strsignal(WTERMSIG(status)));
  return result;
}

}  // namespace

void ForkEach(size_t count, int parallel, const std::function<std::string(size_t)>& job,
              const std::function<void(size_t, const JobResult&)>& done) {
  if (parallel <= 0) parallel = sim::Workers::HostThreads();
  std::map<pid_t, Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    if (next < count && std::ssize(running) < parallel) {
      std::fflush(nullptr);
      const Child child{next++, memfd_create("answer", MFD_CLOEXEC)};
      const pid_t pid = child.answer < 0 ? -1 : fork();
      if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
      if (pid == 0) RunChild(child, job);
      running[pid] = child;
      continue;
    }
    int status = 0;
    const pid_t pid = wait(&status);
    if (pid < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot wait for a process");
    if (const auto ended = running.extract(pid)) done(ended.mapped().index, Collect(ended.mapped(), status));
  }
}

}  // namespace aicsim::tools
