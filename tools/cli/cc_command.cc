// aicsim cc: the compiler driver, for build systems.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "isa/record/error.h"
#include "sim/chip/chip.h"
#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/calls/response_files.h"
#include "tools/cli/command.h"
#include "tools/driver/driver.h"
#include "tools/operator/host_tests.h"

namespace aicsim::cli {
namespace {

constexpr const char* kCcUsage = R"(Builds Ascend C for the simulator, with clang.
Usage: aicsim cc [OPTIONS] FILE...

  FILE                    Sources (.asc, .cpp, .cc, .c), objects and libraries
  -o FILE                 The output (default: a.out)
  -c, -dc                 Make an object
  -shared, -lib           Make a shared or a static library
  -E                      Print the standard C++ that a source becomes
  --npu-arch=ARCH         dav-3510 (the 950; default) or dav-2201 (the 910B)
  --chip NAME|FILE        The same, by the chip's name or description
  --op-host DIR           Link the host code of an operator's folder, for a kernel test that calls its tiling
  --opbase DIR            Your copy of opbase (default with --op-host: $AICSIM_OPBASE)
  --cce-auto-sync=on|off  Whether the vendor's compiler would insert synchronisation (default: on)
  --cce-simd-vf-fusion=true|false
                          Whether it would fuse adjacent vector functions (default: true)
  --enable-simt           Compile kernels that are written for threads alone
  --allow-host-calls      Let device code call host functions and the C++ library, as when debugging
  --tiling-header=FILE    Define the structs of its BEGIN_TILING_DATA_DEF lists, as for a kernel test
  -x asc|c++|c            The language of the files that follow; c++ and c are host code alone
  --json FILE             List the files that were made, as JSON
  -v                      Print each command, and all of the compiler's errors

Other options, such as -D, -I, -L, -l, -g, -O2 and @FILE, mean what they do to clang.
AICSIM_CXX names the clang to use, and AICSIM_CACHE the folder of the build cache.
)";

class CcCommand : public Command {
 public:
  std::vector<Argument> Arguments() override { return {}; }

  int Run() override {
    rest = tools::WithResponseFiles(rest);
    for (const std::string& word : rest) {
      const bool help = word == "--help" || word == "-help" || word == "-h";
      if (!help && word != "--version") continue;
      std::fputs(help ? kCcUsage : "aicsim " AICSIM_VERSION "\n", stdout);
      return kSuccess;
    }
    if (const std::optional<std::string> chip = Take("--chip")) {
      rest.push_back(fmt::format("--npu-arch=dav-{}", static_cast<int>(sim::Chip::Load(*chip).arch())));
    }
    std::optional<OutputFile> json;
    if (const std::optional<std::string> path = Take("--json")) {
      ReserveOutput(*path);
      json.emplace(*path);
    }
    const std::vector<std::string> outputs = driver::Compile(launch::WithHostCode(rest, {}));
    if (json) json->Commit(fmt::format("{{\"format\": 1, \"outputs\": {}}}\n", sim::JsonList(outputs)));
    return kSuccess;
  }

 private:
  // Removes an option that is ours and not a compiler's, and gives its value.
  std::optional<std::string> Take(const std::string& option) {
    const auto word = std::ranges::find(rest, option, [](const std::string& text) { return Split(text, '=')[0]; });
    if (word == rest.end()) return std::nullopt;
    const bool is_joined = *word != option;
    if (!is_joined && word + 1 == rest.end()) throw InputError(option + " needs a value");
    const std::string value = is_joined ? word->substr(option.size() + 1) : word[1];
    rest.erase(word, word + (is_joined ? 1 : 2));
    return value;
  }
};

const bool kCcRegistered = Register<CcCommand>("cc", "Compile and link Ascend C, for build systems", /*verbatim=*/true);

}  // namespace
}  // namespace aicsim::cli
