#include "tools/process/progress_line.h"

#include <fmt/core.h>

#include <csignal>

namespace aicsim::tools {

Ticker::Ticker(const std::string& step) {
  if (isatty(STDERR_FILENO) == 0) return;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);  // A request to stop must interrupt the thread that waits.
  thread_ = std::thread([step, end = ended_.get_future()] {
    ProgressLine line;
    for (int seconds = 1; end.wait_for(std::chrono::seconds(1)) == std::future_status::timeout; ++seconds) {
      if (seconds > 1) line.Show(fmt::format("aicsim: {}, {} s", step, seconds));
    }
  });
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

Ticker::~Ticker() {
  ended_.set_value();
  if (thread_.joinable()) thread_.join();
}

}  // namespace aicsim::tools
