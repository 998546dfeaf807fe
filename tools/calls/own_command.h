// Runs of aicsim itself, for the commands that run other commands: tune and test.
#pragma once

#include <string>
#include <vector>

#include "sim/stream/settings.h"

namespace aicsim::tools {

// Runs `aicsim WORDS` with no input, and gives its status. Its standard output and its errors go to the two files.
// What it reads counts as this command's input too.
int RunOwnCommand(const std::vector<std::string>& words, const std::string& out, const std::string& errors,
                  const std::vector<std::string>& environment = {}, const std::string& folder = ".");

// The options that give these settings.
std::vector<std::string> OptionWords(const sim::Settings& settings);

// Whether it is for `aicsim launch`: an operator's folder, or a source that has a kernel and no main().
bool IsLaunched(const std::string& path);

// As a shell must be given them.
std::string ShellText(const std::vector<std::string>& words);

}  // namespace aicsim::tools
