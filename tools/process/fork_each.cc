#include "tools/process/fork_each.h"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "sim/io/file.h"
#include "sim/launch/workers.h"
#include "tools/process/children.h"
#include "tools/process/memory_file.h"

namespace aicsim::tools {
namespace {

int AnswerJob(const std::function<std::string(size_t)>& job, size_t index, const MemoryFile& answer) {
  JobResult result;
  try {
    result = {true, job(index)};
  } catch (const std::exception& error) {
    result.text = error.what();
  }
  const bool written = write(answer.descriptor(), result.text.data(), result.text.size()) == std::ssize(result.text);
  return result.ok && written ? 0 : 1;
}

}  // namespace

void ForkEach(size_t count, int parallel, const std::function<std::string(size_t)>& job,
              const std::function<void(size_t, const JobResult&)>& done) {
  if (parallel <= 0) parallel = sim::Workers::HostThreads();
  Children children;
  std::map<pid_t, size_t> indices;
  std::map<size_t, MemoryFile> answers;  // Of the jobs that are running.
  for (size_t next = 0; next < count || !answers.empty();) {
    if (next < count && std::ssize(answers) < parallel) {
      const MemoryFile& answer = answers[next];
      indices[children.Start([&] { return AnswerJob(job, next, answer); })] = next;
      ++next;
      continue;
    }
    const Children::Ending ending = children.Wait();
    const size_t index = indices.extract(ending.child).mapped();
    JobResult result{ending.status == 0, ReadFile(answers.extract(index).mapped().path())};
    if (ending.signal != 0) result.text = fmt::format("its process ended: {}", strsignal(ending.signal));
    done(index, result);
  }
}

}  // namespace aicsim::tools
