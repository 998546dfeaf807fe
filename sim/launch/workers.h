// Threads that live as long as their owner. Worker 0 is the calling thread.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <vector>

namespace aicsim::sim {

class Workers {
 public:
  using Job = std::function<void(int worker)>;  // Must not throw.

  Workers();
  ~Workers();

  // How many threads this process may run at once.
  static int HostThreads();

  // A forked process has none of its parent's threads.
  void ForgetThreadsOfParent();

  // Each returns when its job is done. Threads start when they are first needed.
  void RunOn(int worker, const Job& job);
  void RunOnFirst(int count, const Job& job);

 private:
  class Thread;
  Thread& At(int worker);

  std::vector<std::unique_ptr<Thread>> threads_;
  pid_t process_;
};

}  // namespace aicsim::sim
