// Child processes, and how a request to stop (Ctrl-C, SIGTERM, a closed terminal or pipe) ends this one.
//
// A request ends the process at once, unless something must first be cleaned up. Then it is passed on to the children,
// whatever waits for them throws, and the process ends when the stack has unwound past the last StopHold.
#pragma once

#include <sys/types.h>

#include <functional>

namespace aicsim::tools {

// Call it first in main. The process then says that it was interrupted, and dies of the signal so that a shell knows.
void HandleStopRequests();

// After so many seconds, this process ends of SIGALRM as it would at a request, except that its children are killed.
void StopAfter(unsigned seconds);

// Puts off the end for as long as it lives. Meanwhile a request makes system calls that block fail.
class StopHold {
 public:
  StopHold();
  ~StopHold();
  StopHold(const StopHold&) = delete;
  StopHold& operator=(const StopHold&) = delete;
};

// The children of this process, so only one may exist at a time. None outlives it, even if this process is killed.
class Children {
 public:
  struct Ending {
    pid_t child = 0;
    int status = 0;  // As a shell gives it: 128 + the signal for a process that was killed.
    int signal = 0;  // What killed it.
  };

  Children() = default;
  ~Children();

  // Runs `body` in a copy of this process, which exits with what it returns. A `detached` child leads a process group
  // of its own, so that a request also reaches what it starts. Throws after a request to stop.
  pid_t Start(const std::function<int()>& body, bool detached = false);
  // Until one has ended. Throws after a request to stop; but a child that `may_decline` has the last word, and the
  // request is forgotten unless it dies.
  Ending Wait(bool may_decline = false);

 private:
  StopHold hold_;
};

}  // namespace aicsim::tools
