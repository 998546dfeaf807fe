// Runs jobs in child processes. SystemC's state belongs to the process, so this is how launches are timed in parallel.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace aicsim::tools {

struct JobResult {
  bool ok = false;
  std::string text;  // What the job returned; or its exception's message, or how its process died.
};

// Runs job(0) to job(count - 1), each in a fresh copy of this process, `parallel` at a time (0: one per host core).
// `done` runs here, as each ends. A job must make its own sim::Device: threads do not survive the copy. One that
// outlasts `limit_seconds` (0: no limit) is stopped, and fails. An OutputClash in any of them is thrown here.
void ForkEach(size_t count, int parallel, const std::function<std::string(size_t)>& job,
              const std::function<void(size_t, const JobResult&)>& done, int limit_seconds = 0);

}  // namespace aicsim::tools
