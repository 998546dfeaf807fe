// Building and running users' programs. These throw InputError.
#pragma once

#include <string>
#include <vector>

#include "sim/stream/settings.h"

namespace aicsim::driver {

// Does what a command line of the vendor's compiler asks, and gives the files that it made.
std::vector<std::string> Compile(const std::vector<std::string>& words);

struct Program {
  // Sources, objects, libraries and flags, as for Compile: {"add.asc", "-DN=8", "--npu-arch=dav-2201"}. With no
  // architecture among them, the program is built for the chip of the settings.
  std::vector<std::string> words;
  std::vector<std::string> arguments;
  sim::Settings settings;
  std::string log;  // A file for the program's output and errors; empty to share ours.
};

isa::Arch ArchOf(const Program& program);
// The standard C++ that the first source becomes.
std::string Preprocess(const Program& program);
// Only builds it, into the cache.
void Build(const Program& program);

// Builds a program through the cache and runs it. It prints its own profile and writes the reports of `settings`.
// Gives its exit status.
int BuildAndRun(const Program& program);

}  // namespace aicsim::driver
