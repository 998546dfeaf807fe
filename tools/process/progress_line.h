// A line on standard error that says how long work is going. It appears only on a terminal.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <future>
#include <string>
#include <thread>

namespace aicsim::tools {

class ProgressLine {
 public:
  ~ProgressLine() { Clear(); }

  void Show(const std::string& text) {
    is_shown_ = isatty(STDERR_FILENO) != 0;
    if (is_shown_) std::fprintf(stderr, "\r\033[K%s", text.c_str());
  }
  void Clear() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
    is_shown_ = false;
  }

 private:
  bool is_shown_ = false;
};

// Counts the seconds of one step for as long as it lives, once that has taken two.
class Ticker {
 public:
  explicit Ticker(const std::string& step);
  ~Ticker();

 private:
  std::promise<void> ended_;
  std::thread thread_;
};

}  // namespace aicsim::tools
