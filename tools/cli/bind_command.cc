// aicsim bind: builds the program through which the Python package launches a kernel.
#include <fmt/core.h>

#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/cli/compiler_flags.h"
#include "tools/cli/run_options.h"
#include "tools/driver/cache.h"
#include "tools/driver/driver.h"
#include "tools/operator/kernel_source.h"

namespace aicsim::cli {
namespace {

// A main() of the file's own becomes a function that nothing calls, and so is not even linked.
constexpr const char* kBeforeKernel = R"(#include <sim/host/kernel_server.h>
#pragma GCC diagnostic ignored "-Wreturn-type"
#define main(...) inline aicsim_unused_main(__VA_ARGS__)
)";

constexpr const char* kServerMain = R"(#undef main
int main(int, char** argv) {{
  const aicsim::sim::KernelInfo aicsim_info = {{"{0}", __NPU_ARCH__, aicsim::sim::AutoSync::kUnset}};
  return aicsim::sim::Serve(aicsim::sim::Served(aicsim_info, {{{1}}}, ::{0}{2}), std::atoi(argv[1]));
}}
)";

class BindCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"file", &file_, "The kernel's source, with or without main()", true},
        {"-o FILE", &program_, "The program. The environment that it needs is printed as JSON", true},
        {"--entry NAME", &entry_, "The kernel, if the file has several, with any template arguments"}};
    flags_.AddTo(arguments, *this);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override {
    ReadFile(file_);  // Says plainly why it cannot be read.
    const auto source = launch::KernelSource::Read(driver::Preprocess(Around(launch::KernelSource::kMarkers, "")));
    const size_t bracket = std::min(entry_.find('<'), entry_.size());
    const launch::Entry& entry = source.Choose(entry_.substr(0, bracket), std::filesystem::path(file_).stem());
    if (!entry.template_parameters.empty() && bracket == entry_.size()) {
      throw InputError(fmt::format("{0} is a template of <{1}>: name the entry with its arguments, as {0}<...>",
                                   entry.name, entry.template_parameters));
    }
    std::vector<std::string> names;
    for (const std::string& name : entry.parameters) names.push_back(sim::JsonString(name));

    const driver::Program program =
        Around(kBeforeKernel, fmt::format(kServerMain, entry.name, Join(names), entry_.substr(bracket)));
    std::vector<std::string> words = program.words;
    words.insert(words.end(), {fmt::format("--npu-arch=dav-{}", static_cast<int>(ArchOf(program))), "-o", program_});
    driver::Compile(words);
    fmt::print("{}\n", sim::JsonList(settings_.ToEnvironment()));
    return kSuccess;
  }

 private:
  // The program that is the kernel's file between two pieces of ours.
  driver::Program Around(const std::string& before, const std::string& after) {
    driver::Program program{
        {cache_.Keep("server.asc", after), "-include", cache_.Keep("server.h", before)}, {}, settings_};
    program.words.insert(program.words.end(), flags_.Words().begin(), flags_.Words().end());
    program.words.insert(program.words.end(), {"-include", file_});
    return program;
  }

  std::string file_;
  std::string program_;
  std::string entry_;
  CompilerFlags flags_;
  sim::Settings settings_;
  driver::Cache cache_;
};

const bool kBindRegistered = Register<BindCommand>("bind", "Build a kernel for the Python package, which calls this");

}  // namespace
}  // namespace aicsim::cli
