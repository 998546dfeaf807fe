// aicsim clangd: prints the configuration with which clangd reads Ascend C.
#include <fmt/core.h>

#include <filesystem>

#include "sim/profile/json.h"
#include "tools/cli/compiler_flags.h"
#include "tools/driver/driver.h"

namespace aicsim::cli {
namespace {

// What it removes comes from the entries that CMake writes for `aicsim cc`.
constexpr const char* kClangdConfiguration = R"(# From `aicsim clangd`. Save it as .clangd in the project's root.
If:
  PathMatch: ['.*\.(asc|cce)', '(.*/)?op_kernel/.*']
CompileFlags:
  Compiler: clang++
  Remove: [cc, -x, --npu-arch*, --cce-*]
  Add: {}
Diagnostics:
  Suppress: [expected_expression]  # C++ has no <<<blocks>>>.
)";

class ClangdCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {{"--chip NAME|FILE", &settings_.options.chip, "As for aicsim run"}};
    flags_.AddTo(arguments, *this);
    return arguments;
  }

  int Run() override {
    const std::string include =
        std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "include/aicsim";
    const isa::Arch arch = driver::ArchOf({flags_.Words(), {}, settings_});
    std::vector<std::string> words = {"-xc++", "-std=gnu++17", "-Wno-narrowing", "-Wno-unknown-pragmas",
                                      fmt::format("-D__NPU_ARCH__={}", static_cast<int>(arch))};
    for (const char* folder : {"", "/isa/include", "/sim/host/include", "/forward"})
      words.push_back("-isystem" + include + folder);
    words.push_back("-include" + include + "/sim/host/editor.h");
    for (auto word = flags_.Words().begin(); word != flags_.Words().end(); ++word) {
      const bool is_spaced = *word == "-I" || *word == "-D" || *word == "-U" || *word == "--npu-arch";
      const std::string flag = is_spaced ? *word + word[1] : *word;
      word += is_spaced ? 1 : 0;
      // clangd would look for a relative folder beside each file.
      if (flag.starts_with("-I")) words.push_back("-I" + std::filesystem::absolute(flag.substr(2)).string());
      if (!flag.starts_with("-I") && !flag.starts_with("--")) words.push_back(flag);
    }
    fmt::print(kClangdConfiguration, sim::JsonList(words));
    return kSuccess;
  }

 private:
  CompilerFlags flags_;
  sim::Settings settings_;
};

const bool kClangdRegistered =
    Register<ClangdCommand>("clangd", "Print a .clangd file, so that editors understand Ascend C");

}  // namespace
}  // namespace aicsim::cli
