// Files of a compiler's arguments, which a command line names as @FILE.
#pragma once

#include <string>
#include <vector>

namespace aicsim::tools {

// Puts each file's words in its place. As for g++, blanks separate them, quotes and backslashes keep blanks, and a file
// may name further files. Throws InputError.
std::vector<std::string> WithResponseFiles(const std::vector<std::string>& words);

}  // namespace aicsim::tools
