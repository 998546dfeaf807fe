// Running another program and waiting for it.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace aicsim::driver {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b);

// The path of a program, searched for as a shell does; empty if there is none.
std::string FindProgram(const std::string& name);

struct Process {
  std::string program;
  Words arguments;    // The first is the name that it sees as its own.
  Words environment;  // NAME=VALUE entries, which override ours.
  std::string log;    // A file for its output and errors; empty to share ours.
};

struct Ending {
  int status = 0;     // As a shell gives it: 128 + the signal for a process that was killed.
  int signal = 0;     // What killed it.
  int interrupt = 0;  // The request to stop that we got meanwhile and passed on.
};

Ending Run(const Process& process);

// We were asked to stop while a child ran. It is thrown so that scratch files go before the process ends.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal(signal) {}
  int signal;
};

}  // namespace aicsim::driver
