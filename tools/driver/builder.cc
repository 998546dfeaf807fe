#include "tools/driver/builder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "isa/lanes/primitives.h"
#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/diagnostics.h"
#include "tools/driver/inputs.h"
#include "tools/driver/rewrite/rewrite.h"
#include "tools/driver/siblings.h"
#include "tools/process/memory_file.h"
#include "tools/process/progress_line.h"

namespace aicsim::driver {
namespace {

namespace fs = std::filesystem;
using Goal = Invocation::Goal;
using Language = Invocation::Language;

constexpr uint64_t kMaxSourceBytes = uint64_t{64} << 20;

#include "driver/clang.inc"

// $AICSIM_CXX, which may hold a launcher and flags; else the clang that the pass was built for.
Words FindCompiler() {
  const std::string chosen = Variable("AICSIM_CXX");
  if (Words words = aicsim::Words(chosen); !words.empty()) {
    words[0] = FindProgram(words[0]);
    if (words[0].empty()) throw InputError(fmt::format("cannot find the compiler '{}' that AICSIM_CXX names", chosen));
    return words;
  }
  for (const std::string& name : {fmt::format("clang++-{}", kClangMajor), std::string(kClangPath)}) {
    if (const std::string path = FindProgram(name); !path.empty()) return {path};
  }
  throw InputError(
      fmt::format("kernels need clang {0}: install clang-{0}, or set AICSIM_CXX to its clang++", kClangMajor));
}

// Options that make clang see those of our headers as empty which can be included only once.
std::string WithoutOnceHeaders(const std::vector<Input>& headers, const std::string& folder) {
  std::ostringstream options;
  for (const Input& header : headers) {
    if (header.kind == Input::Kind::kSearched || !header.path.starts_with(folder)) continue;
    if (ReadFile(header.path).find("#pragma once") == std::string::npos) continue;
    options << "-Xclang -remap-file -Xclang " << std::quoted(header.path + ";/dev/null") << "\n";
  }
  return options.str();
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

bool IsKernelTest(const Invocation& invocation) {
  bool found = false;
  for (const Invocation::Item& item : invocation.items) {
    if (item.language != Language::kNone) found |= ReadSource(item.word).find("tikicpulib.h") != std::string::npos;
  }
  return found;
}

// Of the first operator that a source or a forced include belongs to.
Words OperatorSearchFolders(const Invocation& invocation, Cache& cache) {
  Words files = invocation.forced_includes;
  for (const Invocation::Item& item : invocation.items) {
    if (item.language == Language::kAscendC && !cache.Holds(item.word)) files.insert(files.begin(), item.word);
  }
  for (const std::string& file : files) {
    if (const fs::path folder = cache.Holds(file) ? "" : OperatorFolder(file); !folder.empty())
      return SiblingFolders(folder, cache);
  }
  return {};
}

}  // namespace

Builder::Builder(const Invocation& invocation, Cache& cache)
    : invocation_(invocation),
      cache_(cache),
      arch_(invocation.arch.value_or(isa::Arch::k950)),
      prefix_(fs::read_symlink("/proc/self/exe").parent_path().parent_path()),
      compiler_(FindCompiler()),
      pass_(prefix_ / "lib/aicsim/pass.so"),
      is_kernel_test_(IsKernelTest(invocation)),
      // Kernel tests include the CPU mode's header, and kernel files offer them entries, only under this macro.
      preamble_(
          cache.Keep("command-line.h", (is_kernel_test_ ? "#define __CCE_KT_TEST__ 1\n" : "") + invocation.preamble)) {
  Words identity = compiler_ + Words{prefix_, Input(Input::Kind::kSystem, pass_).state};
  for (const std::string& word : compiler_) identity.push_back(Input(Input::Kind::kSystem, FindProgram(word)).state);
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "GCC_EXEC_PREFIX"}) {
    identity.push_back(Variable(name));
  }
  identity_ = Digest(identity);
  operator_folders_ = OperatorSearchFolders(invocation, cache);
}

void Builder::Execute(const Words& command, const std::string& failure) {
  if (invocation_.verbose) fmt::print(stderr, "{}\n", Join(command, " "));
  const tools::MemoryFile log;
  const Ending ending =
      (tools::Ticker("building"), Run({command[0], command, {"TMPDIR=" + cache_.Scratch("")}, log.path()}));
  const std::string diagnostics = ReadFile(log.path());
  if (const auto cause = ending.status != 0 && !invocation_.verbose ? PlainCause(diagnostics) : std::nullopt) {
    throw InputError(*cause);
  }
  std::fputs(diagnostics.c_str(), stderr);
  if (ending.signal != 0)
    throw InputError(fmt::format("{}: {} ended: {}", failure, command[0], strsignal(ending.signal)));
  if (ending.status != 0) throw InputError(failure);
}

// -O1 compiles fastest for the speed that it gives, since the arithmetic is in the runtime.
Words Builder::CodeFlags(Language language) const {
  const std::string include = prefix_ / "include/aicsim";
  Words flags = {"-O1", "-fPIC", "-fno-semantic-interposition", "-pthread", "-Qunused-arguments"};
  for (const char* folder : {"", "/isa/include", "/sim/host/include", "/forward"}) {
    flags = flags + Words{"-isystem", include + folder};
  }
  if (language != Language::kHostC) flags.emplace_back("-std=gnu++17");
  if (language == Language::kAscendC) {
    flags = flags + aicsim::Words(kDeviceFlags) + Words{fmt::format("-D__NPU_ARCH__={}", static_cast<int>(arch_))};
    // Above all for half, whose conversions would be slow calls. Values stay the same, since nothing is contracted.
    if (isa::lanes::BestTarget() != isa::lanes::Target::kBaseline) flags.emplace_back("-march=x86-64-v3");
    if (invocation_.allows_host_calls || is_kernel_test_) flags.emplace_back("-DAICSIM_ALLOW_HOST_CALLS");
    if (is_kernel_test_) flags.emplace_back("-Wno-macro-redefined");  // Their headers define the keywords away.
    flags.emplace_back("-fsanitize-address-use-after-return=never");  // A kernel's variables must be on its stack.
    // The vendor's compiler is an older clang, and the last two come of compiling preprocessed text.
    for (const char* warning :
         {"narrowing", "c++11-narrowing-const-reference", "missing-template-arg-list-after-template-kw",
          "vla-cxx-extension", "duplicate-decl-specifier", "deprecated-declarations", "unknown-pragmas", "pass-failed",
          "format-security", "attributes", "psabi", "parentheses-equality", "unused-value"}) {
      flags.push_back(fmt::format("-Wno-{}", warning));
    }
  }
  for (const std::string& flag : invocation_.code_flags) {
    if (!flag.starts_with("-std=") || (language == Language::kHostC) == (flag.find("++") == std::string::npos)) {
      flags.push_back(flag);
    }
  }
  return flags;
}

void Builder::RequirePass() {
  const std::string probe =
      cache_.Keep("probe.cc", fmt::format("static_assert(__clang_major__ == {});\n", kClangMajor));
  const Words command = compiler_ + Words{"-fpass-plugin=" + pass_, "-c", probe, "-o", cache_.Scratch("probe.o")};
  const tools::MemoryFile log;
  if (Run({command[0], command, {}, log.path()}).status == 0) return;
  if (invocation_.verbose) std::fputs(ReadFile(log.path()).c_str(), stderr);
  throw InputError(
      fmt::format("{0} cannot load {1}, through which aicsim sees device code: kernels need clang {2}. Install "
                  "clang-{2}, and leave AICSIM_CXX unset or set it to that clang++",
                  Join(compiler_, " "), pass_, kClangMajor));
}

// Clang's preprocessor cannot read a precompiled header. It gets the prelude's macros instead, whose guards keep the
// system's headers from being read again, and options that do the same for ours.
const Builder::Prelude& Builder::ThePrelude() {
  if (prelude_) return *prelude_;
  const std::string header = prefix_ / "include/aicsim/sim/host/prelude.h";
  for (const std::string& part : {header, pass_}) {
    if (!fs::exists(part)) throw InputError("aicsim is not whole: it lacks " + part);
  }
  if (!cache_.persists()) {
    RequirePass();
    return prelude_.emplace(Words{"-include", header}, Words{"-x", "c++-cpp-output"}, false);
  }

  const Words command = compiler_ + CodeFlags(Language::kAscendC) + Words{"-x", "c++-header", header};
  const std::string key = Digest(command + Words{identity_});
  const Cache::Lock lock(cache_, key);
  std::optional<Product> precompiled = cache_.Find(key);
  const auto find = [&](const char* part) {
    return precompiled ? cache_.Find(Digest({precompiled->path, part})) : std::nullopt;
  };
  if (!find("macros") || !find("files")) {
    RequirePass();
    if (isatty(STDERR_FILENO) != 0) std::fputs("aicsim: precompiling headers, once for these options\n", stderr);
    const auto make = [&](const Words& flags, const char* name) {
      Execute(command + flags + Words{"-o", cache_.Scratch(name)},
              "the compiler cannot build aicsim's headers with these options");
      return cache_.Scratch(name);
    };
    precompiled.emplace().inputs = InputsOf(ReadFile(make({"-E"}, "prelude.ii")), {});
    Words states = {key};
    for (const Input& input : precompiled->inputs) states.push_back(input.state);
    precompiled->path = cache_.Add(Digest(states), make({"-fpch-instantiate-templates"}, "prelude.pch"));
    const auto keep = [&](const char* part, const std::string& text) {
      WriteFile(cache_.Scratch(part), text);
      cache_.Add(Digest({precompiled->path, part}), cache_.Scratch(part));
    };
    keep("macros", "#pragma clang system_header\n" + ReadFile(make({"-E", "-dM"}, "macros.h")));
    keep("files", WithoutOnceHeaders(precompiled->inputs, prefix_ / "include/aicsim"));
    cache_.Record(key, *precompiled);
  }
  return prelude_.emplace(Words{"-include", find("macros").value().path, "@" + find("files").value().path},
                          Words{"-include-pch", precompiled->path, "-x", "c++"}, true);
}

Words Builder::PreprocessCommand(const Invocation::Item& source, Side side) {
  Words command = compiler_ + CodeFlags(source.language) + invocation_.warning_flags + Words{"-E", "-dD", "-dI"};
  if (source.language == Language::kAscendC) command = command + ThePrelude().to_preprocess;
  command = command + Words{"-include", preamble_};
  if (side == Side::kCube) command.emplace_back("-DAICSIM_CUBE_SIDE");
  if (side != Side::kOnly)
    command = command + Words{"-include", prefix_ / "include/aicsim/isa/api/language/mixed_source.h"};
  command = command + invocation_.preprocessor_flags;
  for (const std::string& folder : operator_folders_) command.push_back("-I" + folder);
  return command + Words{"-x", source.language == Language::kHostC ? "c" : "c++", source.word};
}

std::string Builder::Preprocess(const Invocation::Item& source, Side side) {
  const std::string file = cache_.Scratch("preprocessed");
  Execute(PreprocessCommand(source, side) + Words{"-o", file}, "compilation failed");
  std::string text = ReadFile(file);
  if (source.language == Language::kAscendC && ThePrelude().is_precompiled) {
    // All from the first line marker to the preamble is the prelude.
    const size_t begin = text.find('\n');
    const size_t end = text.rfind('\n', text.find(fs::path(preamble_).filename()));
    text.replace(begin, end - begin, "\n# 1 \"<built-in>\" 1");
  }
  return text;
}

std::string Builder::Rewrite(const std::string& text, Side side) const {
  return rewrite::Rewrite(operator_folders_.empty() ? text : WithRealPaths(text, fmt::format("/{}/", kOwnFolder)),
                          {static_cast<int>(arch_), invocation_.auto_sync, invocation_.vf_fusion,
                           /*preprocessed=*/true, side != Side::kOnly});
}

std::string Builder::Text(const Invocation::Item& source) { return Rewrite(Preprocess(source)); }

bool Builder::HasCubeCode(const Invocation::Item& source, std::string_view text) const {
  if (source.language != Language::kAscendC) return false;
  text.remove_prefix(text.find(fs::path(preamble_).filename().string()));  // What comes before is the prelude.
  const auto holds = [&](const char* word) { return text.find(word) != std::string_view::npos; };
  return std::ranges::any_of(std::array{"__cube__", "__mix__", "_AIC_", "Mmad", "asc_mmad", "Fixpipe", "MatmulType<"},
                             holds);
}

std::string Builder::CompileText(Words command, const Words& context, const std::string& text) {
  const std::string key = Digest(context + Words{text});
  if (const std::optional<Product> same = cache_.Find(key)) return same->path;
  const std::string input = cache_.Scratch("rewritten");
  const std::string object = cache_.Scratch("object.o");
  WriteFile(input, text);
  if (isatty(STDERR_FILENO) != 0) command.emplace_back("-fdiagnostics-color=always");
  Execute(command + Words{"-ferror-limit=10", input, "-o", object}, "compilation failed");
  return cache_.Add(key, object);
}

Product Builder::Compile(const Invocation::Item& source) {
  Words command = compiler_ + CodeFlags(source.language) + invocation_.warning_flags +
                  Words{invocation_.goal == Goal::kAssembly ? "-S" : "-c"};
  if (source.language == Language::kAscendC) {
    command = command + Words{"-fpass-plugin=" + pass_} + ThePrelude().to_compile;
  } else {
    command = command + Words{"-x", source.language == Language::kHostC ? "cpp-output" : "c++-cpp-output"};
  }
  const Words context = command + Words{identity_, fs::current_path()};
  const auto spell = [](std::optional<bool> option) { return option ? std::to_string(*option) : ""; };
  const std::string rewriter = Input(Input::Kind::kSystem, "/proc/self/exe").state;
  const std::string source_key = Digest(context + PreprocessCommand(source) +
                                        Words{spell(invocation_.auto_sync), spell(invocation_.vf_fusion), rewriter});
  if (std::optional<Product> product = cache_.Find(source_key)) return *product;

  const timespec began = FileClock();
  std::string preprocessed = Preprocess(source);
  const Side side = HasCubeCode(source, preprocessed) ? Side::kVector : Side::kOnly;
  if (side != Side::kOnly) preprocessed = Preprocess(source, side);
  const std::string for_cube =
      side != Side::kOnly && invocation_.goal != Goal::kAssembly ? Preprocess(source, Side::kCube) : "";
  Product product{.inputs = InputsOf(preprocessed + for_cube, invocation_.search_folders + operator_folders_)};
  // Files that we wrote are named by their content, and those names are in the key.
  std::erase_if(product.inputs, [&](const Input& input) { return cache_.Holds(input.path); });
  const bool settled = AreSettled(product.inputs, began);

  product.path = CompileText(command, context, Rewrite(preprocessed, side));
  if (!for_cube.empty()) {
    const Words objects = {product.path, CompileText(command + Words{"-w"}, context, Rewrite(for_cube, Side::kCube))};
    const std::string both = cache_.Scratch("both.o");
    Execute(Words{"ld", "-r", "-o", both} + objects, "cannot join the code for cube cores to the rest");
    product.path = cache_.Add(Digest(objects), both);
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
