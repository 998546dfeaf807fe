// The rewriter as a build step, for the Ascend C in this repository: aicsim-rewrite INPUT OUTPUT NAME ARCH.
// NAME is what sites and diagnostics call the input.
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

#include "tools/driver/rewrite/rewrite.h"

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: aicsim-rewrite INPUT OUTPUT NAME ARCH\n", stderr);
    return 2;
  }
  const std::ifstream input(argv[1], std::ios::binary);
  std::ostringstream text;
  text << input.rdbuf();

  std::ofstream output(argv[2], std::ios::binary);
  output << "#include \"isa/core/rewritten.h\"\n#line 1 \"" << argv[3] << "\"\n"
         << aicsim::rewrite::Rewrite(text.str(), {.arch = std::stoi(argv[4])}) << std::flush;
  if (input && output) return 0;
  std::perror(input ? argv[2] : argv[1]);
  return 2;
}
