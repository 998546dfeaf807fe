#include "tools/driver/builder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/diagnostics.h"
#include "tools/driver/inputs.h"
#include "tools/process/memory_file.h"
#include "tools/rewrite/rewrite.h"

namespace aicsim::driver {
namespace {

namespace fs = std::filesystem;
using Goal = Invocation::Goal;
using Language = Invocation::Language;

constexpr uint64_t kMaxSourceBytes = uint64_t{64} << 20;

// $AICSIM_CXX or $CXX, which may hold a launcher and flags; else the first usual name.
Words FindCompiler() {
  for (const char* variable : {"AICSIM_CXX", "CXX"}) {
    const std::string value = Variable(variable);
    Words words = aicsim::Words(value);
    if (words.empty() || fs::path(words[0]).filename().string().starts_with("aicsim")) continue;
    words[0] = FindProgram(words[0]);
    if (words[0].empty()) throw InputError(fmt::format("cannot find the compiler '{}' that {} names", value, variable));
    return words;
  }
  for (const char* name : {"g++", "clang++", "c++"}) {
    if (const std::string path = FindProgram(name); !path.empty()) return {path};
  }
  throw InputError("no C++ compiler found: install g++ or clang, or set AICSIM_CXX to the path of one");
}

bool IsClang(const Words& compiler) {
  const Words names = compiler + Words{fs::canonical(compiler[0])};
  return std::ranges::any_of(
      names, [](const fs::path& name) { return name.filename().string().find("clang") != std::string::npos; });
}

// The usual linker would take a third of the time from an edit to its profile.
Words LinkerChoice() {
  for (const std::string name : {"mold", "lld", "gold"}) {
    if (!FindProgram("ld." + name).empty()) return {"-fuse-ld=" + name};
  }
  return {};
}

// Refuses what the compiler would refuse less clearly.
std::string ReadSource(const std::string& path) {
  std::string text = ReadFile(path, kMaxSourceBytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 4) {
    throw InputError(fmt::format("{} is UTF-16, UTF-32 or not text: save it as UTF-8", path));
  }
  if (text.starts_with("\x1F\x8B") || text.starts_with("\177ELF")) throw InputError(path + " is not source text");
  return text;
}

}  // namespace

Builder::Builder(const Invocation& invocation, Cache& cache)
    : invocation_(invocation),
      cache_(cache),
      arch_(invocation.arch.value_or(isa::Arch::k950)),
      prefix_(fs::read_symlink("/proc/self/exe").parent_path().parent_path()),
      compiler_(FindCompiler()),
      is_clang_(IsClang(compiler_)),
      preamble_(PreambleFile()) {
  Words identity = compiler_ + Words{prefix_};
  for (const std::string& word : compiler_) identity.push_back(Input(Input::Kind::kSystem, FindProgram(word)).state);
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "GCC_EXEC_PREFIX"}) {
    identity.push_back(Variable(name));
  }
  identity_ = Digest(identity);
}

void Builder::Execute(const Words& command, const std::string& failure) {
  if (invocation_.verbose) fmt::print(stderr, "{}\n", Join(command, " "));
  const tools::MemoryFile log;
  const Ending ending = Run({command[0], command, {"TMPDIR=" + cache_.Scratch("")}, log.path()});
  const std::string diagnostics = ReadFile(log.path());
  if (const auto cause = ending.status != 0 && !invocation_.verbose ? PlainCause(diagnostics) : std::nullopt) {
    throw InputError(*cause);
  }
  std::fputs(diagnostics.c_str(), stderr);
  if (ending.signal != 0)
    throw InputError(fmt::format("{}: {} ended: {}", failure, command[0], strsignal(ending.signal)));
  if (ending.status != 0) throw InputError(failure);
}

// Kernels alias registers freely, and a contracted multiply and add would round once where the chip rounds twice.
// -O1 compiles fastest for the speed that it gives, since the arithmetic is in the runtime.
Words Builder::CodeFlags(Language language) const {
  const std::string include = prefix_ / "include/aicsim";
  Words flags = {"-O1", "-fPIC", "-fno-semantic-interposition", "-pthread", "-pipe"};
  for (const char* folder : {"", "/isa/include", "/sim/host/include", "/forward"}) {
    flags = flags + Words{"-isystem", include + folder};
  }
  if (language != Language::kHostC) flags.emplace_back("-std=gnu++17");
  if (language == Language::kAscendC) {
    // The vendor's compiler is clang, and takes some things that g++ does not.
    flags = flags + Words{fmt::format("-D__NPU_ARCH__={}", static_cast<int>(arch_)),
                          "-fstack-clash-protection",  // Else a large local array could step over its stack's guard.
                          "-ffp-contract=off",
                          "-fno-strict-aliasing",
                          "-Wno-narrowing",
                          "-Wno-unknown-pragmas",
                          "-Wno-attributes",
                          "-Wno-psabi"};
    flags = flags + (is_clang_ ? Words{"-Wno-parentheses-equality", "-Wno-unused-value"} : Words{"-fpermissive"});
  }
  if (is_clang_) flags.emplace_back("-Qunused-arguments");
  for (const std::string& flag : invocation_.code_flags) {
    if (!flag.starts_with("-std=") || (language == Language::kHostC) == (flag.find("++") == std::string::npos)) {
      flags.push_back(flag);
    }
  }
  return flags;
}

const Builder::Prelude& Builder::ThePrelude() {
  if (prelude_) return *prelude_;
  const std::string header = prefix_ / "include/aicsim/sim/host/prelude.h";
  if (!fs::exists(header)) throw InputError("aicsim is not whole: it lacks " + header);
  if (!cache_.persists()) return prelude_.emplace(header);

  const Words command = compiler_ + CodeFlags(Language::kAscendC) + Words{"-x", "c++-header"};
  const std::string key = Digest(command + Words{identity_});
  const Cache::Lock lock(cache_, key);
  std::optional<Product> product = cache_.Find(key);
  if (!product) {
    if (isatty(STDERR_FILENO) != 0) std::fputs("aicsim: precompiling headers, once for these options\n", stderr);
    const std::string text = cache_.Scratch("prelude.ii");
    const std::string precompiled = cache_.Scratch("prelude.h.gch");
    const std::string failure = "the compiler cannot build aicsim's headers with these options";
    Execute(command + Words{"-E", header, "-o", text}, failure);
    product.emplace().inputs = InputsOf(ReadFile(text), {});
    Words states = {key};
    for (const Input& input : product->inputs) states.push_back(input.state);
    Execute(command + Words{header, "-o", precompiled}, failure);
    product->path = cache_.Add(Digest(states), precompiled);
    cache_.Record(key, *product);
  }
  // g++ takes NAME.gch for NAME, and its output then names that file. Clang's preprocessor reads the text again.
  return prelude_.emplace(is_clang_ ? header : fs::path(product->path).replace_extension().string(), product->path);
}

bool Builder::CutsPrelude(const Invocation::Item& source) {
  return is_clang_ && source.language == Language::kAscendC && !ThePrelude().precompiled.empty();
}

// Kernel tests include the CPU mode's header, and kernel files offer them entries, only under this macro.
std::string Builder::PreambleFile() {
  bool has_kernel_test = false;
  for (const Invocation::Item& item : invocation_.items) {
    if (item.language == Language::kNone) continue;
    has_kernel_test |= ReadSource(item.word).find("tikicpulib.h") != std::string::npos;
  }
  return cache_.Keep("command-line.h", (has_kernel_test ? "#define __CCE_KT_TEST__ 1\n" : "") + invocation_.preamble);
}

Words Builder::PreprocessCommand(const Invocation::Item& source) {
  Words command = compiler_ + CodeFlags(source.language) + invocation_.warning_flags + Words{"-E", "-dD", "-dI"};
  if (source.language == Language::kAscendC) {
    command = command + Words{"-include", ThePrelude().header};
    if (!is_clang_) command.emplace_back("-fpch-preprocess");
  }
  return command + Words{"-include", preamble_} + invocation_.preprocessor_flags +
         Words{"-x", source.language == Language::kHostC ? "c" : "c++", source.word};
}

std::string Builder::Preprocess(const Invocation::Item& source) {
  const std::string file = cache_.Scratch("preprocessed");
  Execute(PreprocessCommand(source) + Words{"-o", file}, "compilation failed");
  std::string text = ReadFile(file);
  if (CutsPrelude(source)) {
    // All from the first line marker to the preamble is the prelude.
    const size_t begin = text.find('\n');
    const size_t end = text.rfind('\n', text.find(fs::path(preamble_).filename()));
    text.replace(begin, end - begin, "\n# 1 \"<built-in>\" 1");
  }
  return text;
}

std::string Builder::Rewrite(const std::string& text) const {
  return rewrite::Rewrite(text, {static_cast<int>(arch_), invocation_.auto_sync, /*preprocessed=*/true});
}

std::string Builder::Text(const Invocation::Item& source) { return Rewrite(Preprocess(source)); }

Product Builder::Compile(const Invocation::Item& source) {
  Words command = compiler_ + CodeFlags(source.language) + invocation_.warning_flags +
                  Words{invocation_.goal == Goal::kAssembly ? "-S" : "-c"};
  if (CutsPrelude(source)) {
    command = command + Words{"-include-pch", ThePrelude().precompiled, "-x", "c++"};
  } else {
    command = command + Words{"-x", source.language == Language::kHostC ? "cpp-output" : "c++-cpp-output"};
  }
  const Words context = command + Words{identity_, fs::current_path()};
  const std::string sync = invocation_.auto_sync ? std::to_string(*invocation_.auto_sync) : "";
  const std::string rewriter = Input(Input::Kind::kSystem, "/proc/self/exe").state;
  const std::string source_key = Digest(context + PreprocessCommand(source) + Words{sync, rewriter});
  if (std::optional<Product> product = cache_.Find(source_key)) return *product;

  const timespec began = FileClock();
  const std::string preprocessed = Preprocess(source);
  Product product{.inputs = InputsOf(preprocessed, invocation_.search_folders)};
  // Files that we wrote are named by their content, and those names are in the key.
  std::erase_if(product.inputs, [&](const Input& input) { return cache_.Holds(input.path); });
  const bool settled = AreSettled(product.inputs, began);

  const std::string text = Rewrite(preprocessed);
  const std::string text_key = Digest(context + Words{text});
  if (const std::optional<Product> same = cache_.Find(text_key)) {
    product.path = same->path;
  } else {
    const std::string input = cache_.Scratch("rewritten");
    const std::string object = cache_.Scratch("object.o");
    WriteFile(input, text);
    if (isatty(STDERR_FILENO) != 0) command.emplace_back("-fdiagnostics-color=always");
    command.emplace_back(is_clang_ ? "-ferror-limit=10" : "-fmax-errors=10");
    Execute(command + Words{input, "-o", object}, "compilation failed");
    product.path = cache_.Add(text_key, object);
  }
  if (settled) cache_.Record(source_key, product);
  return product;
}

std::string Builder::Link() {
  Words inputs;
  bool all_ours = true;  // Which files the linker reads for other words is its own affair, so then it always runs.
  for (const Invocation::Item& item : invocation_.items) {
    all_ours = all_ours && item.language != Language::kNone;
    inputs.push_back(item.language == Language::kNone ? item.word : Compile(item).path);
  }
  if (invocation_.goal == Goal::kStaticLibrary) {
    const std::string archive = cache_.Scratch("library.a");
    std::erase_if(inputs, [](const std::string& word) { return word.starts_with('-'); });
    Execute(Words{"ar", "rcs", archive} + inputs, "cannot make the library");
    return archive;
  }

  const std::string libraries = prefix_ / "lib";
  Words command = compiler_ + LinkerChoice() + invocation_.code_flags + Words{"-L" + libraries + "/aicsim"} + inputs +
                  Words{libraries + "/libaicsim.so", "-Xlinker", "-rpath", "-Xlinker", libraries, "-pthread", "-ldl"};
  if (invocation_.goal == Goal::kSharedLibrary) command.emplace_back("-shared");
  const std::string key = Digest(command + Words{identity_});
  if (const std::optional<Product> product = all_ours ? cache_.Find(key) : std::nullopt) return product->path;
  const std::string program = cache_.Scratch("program");
  Execute(command + Words{"-o", program}, "cannot link the program");
  return all_ours ? cache_.Add(key, program) : program;
}

}  // namespace aicsim::driver
