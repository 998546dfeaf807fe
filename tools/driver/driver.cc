#include "tools/driver/driver.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "isa/record/error.h"
#include "sim/chip/chip.h"
#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "tools/driver/builder.h"
#include "tools/driver/inputs.h"

namespace aicsim::driver {
namespace {

namespace fs = std::filesystem;
using Goal = Invocation::Goal;
using Language = Invocation::Language;

constexpr uint64_t kMaxProductBytes = uint64_t{4} << 30;

void Deliver(const std::string& product, const std::string& output) {
  WriteFile(output, ReadFile(product, kMaxProductBytes));
  if (fs::is_regular_file(fs::symlink_status(output))) fs::permissions(output, fs::status(product).permissions());
}

std::string ForMake(std::string_view path) {
  std::string text;
  for (const char c : path) text.append(c == ' ' || c == '#' ? "\\" : c == '$' ? "$" : "").push_back(c);
  return text;
}

// A rule for make. The object also depends on aicsim itself, which stands for its headers.
std::string Dependencies(const std::string& target, const Product& object) {
  std::string rule = fmt::format("{}: {}", target, ForMake(fs::read_symlink("/proc/self/exe").string()));
  for (const Input& input : object.inputs) {
    if (input.kind != Input::Kind::kSearched && input.state != "absent") rule += " \\\n  " + ForMake(input.path);
  }
  return rule + "\n";
}

// Gives the file that it made, or nothing.
std::string CompileOne(const Invocation& invocation, const Invocation::Item& source, Builder& builder) {
  if (invocation.goal == Goal::kText) {
    const std::string text = builder.Text(source);
    for (const Input& input : InputsOf(text, {})) NoteInput(input.path);
    WriteFile(invocation.output.empty() ? "/dev/stdout" : invocation.output, text);
    return invocation.output;
  }
  const Product object = builder.Compile(source);
  if (invocation.goal == Goal::kCheck) return "";
  fs::path output = invocation.output;
  if (output.empty()) {
    ReserveOutput(output = fs::path(source.word).stem() += invocation.goal == Goal::kObject ? ".o" : ".s");
  }
  if (invocation.write_dependencies) {
    const std::string rule_file = invocation.dependency_file.empty() ? fs::path(output).replace_extension(".d").string()
                                                                     : invocation.dependency_file;
    ReserveOutput(rule_file);
    const std::string& target = invocation.dependency_target;
    WriteFile(rule_file, Dependencies(target.empty() ? ForMake(output.string()) : target, object));
  }
  Deliver(object.path, output);
  return output;
}

bool IsNoCode(const Invocation::Item& item) {
  return item.language == Language::kNone && !item.word.ends_with(".o") && !item.word.ends_with(".a");
}

void CheckFiles(const Invocation& invocation) {
  bool any = false;
  for (const Invocation::Item& item : invocation.items) {
    NoteInput(item.word);
    any = any || !item.word.starts_with('-');
  }
  if (!any) throw InputError("no input files");
}

Invocation InvocationOf(const Program& program) {
  Invocation invocation = Invocation::Parse(program.words);
  if (invocation.goal != Goal::kProgram || !invocation.output.empty())
    throw InputError("use `aicsim cc` to make files");
  // The runtime takes the chip from the architecture, unless the settings name another than the default.
  if (const std::string& name = program.settings.options.chip; name != sim::Options().chip) {
    const isa::Arch arch = sim::Chip::Load(name).arch();
    if (invocation.arch.value_or(arch) != arch) {
      throw InputError(
          fmt::format("--npu-arch disagrees with --chip {}, which is dav-{}", name, static_cast<int>(arch)));
    }
    invocation.arch = arch;
  }
  return invocation;
}

}  // namespace

Words Compile(const Words& words) {
  const Invocation invocation = Invocation::Parse(words);
  CheckFiles(invocation);
  const std::string output = invocation.output.empty() && invocation.goal < Goal::kObject ? "a.out" : invocation.output;
  ReserveOutput(output);
  Cache cache;
  Builder builder(invocation, cache);
  if (invocation.goal < Goal::kObject) {
    Deliver(builder.Link(), output);
    return {output};
  }
  std::vector<Invocation::Item> sources = invocation.items;
  std::erase_if(sources, [](const Invocation::Item& item) { return item.language == Language::kNone; });
  if (sources.empty()) throw InputError("no source files: name an .asc or .cpp file, or put -x asc before it");
  if (sources.size() > 1 && !invocation.output.empty()) throw InputError("-o names one file, but there are several");
  Words outputs;
  for (const Invocation::Item& source : sources) outputs.push_back(CompileOne(invocation, source, builder));
  std::erase(outputs, "");
  return outputs;
}

isa::Arch ArchOf(const Program& program) { return InvocationOf(program).arch.value_or(isa::Arch::k950); }

std::string Preprocess(const Program& program) {
  const Invocation invocation = InvocationOf(program);
  Cache cache;
  return Builder(invocation, cache).Text(invocation.items.at(0));
}

void Build(const Program& program) {
  const Invocation invocation = InvocationOf(program);
  Cache cache;
  Builder(invocation, cache).Link();
}

int BuildAndRun(const Program& program) {
  const Invocation invocation = InvocationOf(program);
  CheckFiles(invocation);
  for (const std::string& argument : program.arguments) NoteInput(argument);  // It may name a file.
  const fs::path first =
      std::ranges::find_if(invocation.items, [](const auto& item) { return !item.word.starts_with('-'); })->word;
  if (std::ranges::all_of(invocation.items, IsNoCode)) {
    throw InputError(
        fmt::format("{} is neither an operator nor a source file (.asc, .cpp, .cc or .c)", first.string()));
  }
  Cache cache;
  const std::string name = first.stem();
  const Ending ending = Run({Builder(invocation, cache).Link(), Words{name} + program.arguments,
                             program.settings.ToEnvironment(), program.log});
  if (ending.signal != 0 && ending.signal != SIGPIPE) {
    fmt::print(stderr, "aicsim: {} was ended by a signal: {}. To debug it, use `aicsim debug`.\n", name,
               strsignal(ending.signal));
  }
  return ending.status;
}

}  // namespace aicsim::driver
