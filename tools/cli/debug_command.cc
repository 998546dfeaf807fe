// aicsim debug: a user's program under gdb, with aicsim's printers. It stops at its first error.
#include <fmt/core.h>

#include <filesystem>

#include "isa/record/error.h"
#include "tools/cli/compiler_flags.h"
#include "tools/cli/run_options.h"
#include "tools/driver/driver.h"
#include "tools/driver/process.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::cli {
namespace {

class DebugCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"files", &files_, "The program's sources, with compiler flags and -- ARGS", true}};
    flags_.AddTo(arguments, *this);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override {
    using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
    const std::string gdb = driver::FindProgram("gdb");
    if (gdb.empty()) throw InputError("aicsim debug needs gdb: install it");
    const driver::ScratchFolder scratch;
    const std::string program = scratch / std::filesystem::path(files_[0]).stem();
    const isa::Arch arch = driver::ArchOf({flags_.WithFiles(), {}, settings_});
    driver::Compile(flags_.WithFiles() + driver::Words{fmt::format("--npu-arch=dav-{}", static_cast<int>(arch)), "-g",
                                                       "-O0", "-o", program});

    const std::filesystem::path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    const driver::Words words = {"gdb", "-q", "-x", prefix / "share/aicsim/printers.py", "--args", program};
    return driver::Run({gdb, words + rest, settings_.ToEnvironment()}).status;
  }

 private:
  std::vector<std::string> files_;
  CompilerFlags flags_;
  sim::Settings settings_{.options = {.halt_on_error = true}};
};

const bool kDebugRegistered = Register<DebugCommand>("debug", "Run a program under gdb, and stop at its first error");

}  // namespace
}  // namespace aicsim::cli
