#include "tools/process/fork_each.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <map>

#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "sim/launch/workers.h"
#include "tools/process/children.h"
#include "tools/process/memory_file.h"

namespace aicsim::tools {
namespace {

enum JobStatus { kJobDone, kJobFailed, kJobClashed };

int AnswerJob(const std::function<std::string(size_t)>& job, size_t index, const MemoryFile& answer, int seconds) {
  if (seconds > 0) StopAfter(seconds);
  std::string text;
  JobStatus status = kJobDone;
  try {
    text = job(index);
  } catch (const std::exception& error) {
    text = error.what();
    status = dynamic_cast<const OutputClash*>(&error) != nullptr ? kJobClashed : kJobFailed;
  }
  return write(answer.descriptor(), text.data(), text.size()) == std::ssize(text) ? status : kJobFailed;
}

}  // namespace

void ForkEach(size_t count, int parallel, const std::function<std::string(size_t)>& job,
              const std::function<void(size_t, const JobResult&)>& done, int limit_seconds) {
  if (parallel <= 0) parallel = sim::Workers::HostThreads();
  Children children;
  std::map<pid_t, size_t> indices;
  std::map<size_t, MemoryFile> answers;  // Of the jobs that are running.
  for (size_t next = 0; next < count || !answers.empty();) {
    if (next < count && std::ssize(answers) < parallel) {
      const MemoryFile& answer = answers[next];
      indices[children.Start([&] { return AnswerJob(job, next, answer, limit_seconds); })] = next;
      ++next;
      continue;
    }
    const Children::Ending ending = children.Wait();
    const size_t index = indices.extract(ending.child).mapped();
    JobResult result{ending.status == kJobDone, ReadFile(answers.extract(index).mapped().path())};
    if (ending.signal != 0) result.text = fmt::format("its process ended: {}", strsignal(ending.signal));
    if (ending.signal == SIGALRM) result.text = fmt::format("it was stopped at the time limit of {} s", limit_seconds);
    if (ending.status == kJobClashed) throw OutputClash(result.text);
    done(index, result);
  }
}

}  // namespace aicsim::tools
