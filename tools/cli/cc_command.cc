// aicsim cc: the compiler driver, for build systems.
#include <cstdio>

#include "tools/cli/command.h"
#include "tools/driver/driver.h"

namespace aicsim::cli {
namespace {

constexpr const char* kCcUsage = R"(Builds Ascend C for the simulator, with the host's g++ or clang.
Usage: aicsim cc [OPTIONS] FILE...

  FILE                    Sources (.asc, .cpp, .cc, .c), objects and libraries
  -o FILE                 The output (default: a.out)
  -c, -dc                 Make an object
  -shared, -lib           Make a shared or a static library
  -E                      Print the standard C++ that a source becomes
  --npu-arch=ARCH         dav-3510 (the 950; default) or dav-2201 (the 910B)
  --cce-auto-sync=on|off  Whether the vendor's compiler would insert synchronisation (default: on)
  --tiling-header=FILE    Define the structs of its BEGIN_TILING_DATA_DEF lists, as for a kernel test
  -x asc|c++|c            The language of the files that follow; c++ and c are host code alone
  -v                      Print each command, and all of the compiler's errors

Other options, such as -D, -I, -L, -l, -g and -O2, mean what they do to g++.
AICSIM_CXX names the compiler, and AICSIM_CACHE the folder of the build cache.
)";

class CcCommand : public Command {
 public:
  std::vector<Argument> Arguments() override { return {}; }

  int Run() override {
    for (const std::string& word : rest) {
      const bool help = word == "--help" || word == "-help" || word == "-h";
      if (!help && word != "--version") continue;
      std::fputs(help ? kCcUsage : "aicsim " AICSIM_VERSION "\n", stdout);
      return kSuccess;
    }
    driver::Compile(rest);
    return kSuccess;
  }
};

const bool kCcRegistered = Register<CcCommand>("cc", "Compile and link Ascend C, for build systems", /*verbatim=*/true);

}  // namespace
}  // namespace aicsim::cli
