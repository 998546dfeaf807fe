// Running another program and waiting for it.
#pragma once

#include <string>
#include <vector>

#include "tools/process/children.h"

namespace aicsim::driver {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b);

// An environment variable's value, unless it is empty or not set.
std::string Variable(const char* name, const char* otherwise = "");

// The path of a program, searched for as a shell does; empty if there is none.
std::string FindProgram(const std::string& name);

struct Process {
  std::string program;
  Words arguments;    // The first is the name that it sees as its own.
  Words environment;  // NAME=VALUE entries, which override ours.
  std::string log;    // A file for its output and errors, and then it has no input; empty to share ours.
};

using Ending = tools::Children::Ending;

// A request to stop goes to the program. One that shares our terminal may handle it and carry on.
Ending Run(const Process& process);

}  // namespace aicsim::driver
