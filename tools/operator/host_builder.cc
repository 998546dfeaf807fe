#include "tools/operator/host_builder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/inputs.h"
#include "tools/process/fork_each.h"
#include "tools/process/memory_file.h"

namespace aicsim::launch {
namespace {

namespace fs = std::filesystem;
using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Input;
using driver::Product;
using driver::Words;

constexpr const char* kPlannerMain = R"(namespace aicsim::host { int PlannerMain(int, char**); }
int main(int argc, char** argv) { return aicsim::host::PlannerMain(argc, argv); }
)";

// Tiling code often copies out padding and fields that it never set. With these zero, its result is the same each time.
constexpr const char* kZeroedLocals = "-ftrivial-auto-var-init=zero";
constexpr const char* kZeroedHeap = R"(void* operator new(std::size_t bytes) {
  if (void* memory = std::calloc(bytes + 1, 1)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return std::calloc(bytes + 1, 1); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
)";

Words HostCompiler() {
  Words words = aicsim::Words(driver::Variable("AICSIM_CXX"));
  for (const char* name : {"g++", "c++", "clang++-19"}) {
    if (words.empty() && !driver::FindProgram(name).empty()) words = {name};
  }
  if (words.empty() || driver::FindProgram(words[0]).empty()) {
    throw InputError("an operator's host code needs a C++ compiler: install g++, or set AICSIM_CXX to the path of one");
  }
  words[0] = driver::FindProgram(words[0]);
  return words;
}

// Gives whether it succeeded.
bool RunTool(const Words& command, std::string& diagnostics) {
  const tools::MemoryFile log;
  const int status = driver::Run({command[0], command, {"LC_ALL=C"}, log.path()}).status;
  diagnostics = ReadFile(log.path());
  return status == 0;
}

// The files that a rule for make depends on.
std::vector<Input> InputsOfRule(const std::string& rule) {
  Words paths(1);
  for (size_t at = rule.find(": ") + 2; at < rule.size(); ++at) {
    const bool is_escape = rule[at] == '$' || (rule[at] == '\\' && (rule[at + 1] == ' ' || rule[at + 1] == '#'));
    if (is_escape || (rule[at] != ' ' && rule[at] != '\n' && rule[at] != '\\')) {
      paths.back() += rule[at += is_escape];
    } else if (!paths.back().empty()) {
      paths.emplace_back();
    }
  }
  std::vector<Input> inputs;
  for (const std::string& path : std::set(paths.begin(), paths.end() - 1)) {
    inputs.emplace_back(IsSystemHeader(path) ? Input::Kind::kSystem : Input::Kind::kUser, path);
  }
  return inputs;
}

// The operator in whose op_host folder a file lies; empty if there is none.
fs::path HostOwner(const std::string& file) {
  const std::string path = fs::path(file).lexically_normal();
  const size_t at = path.rfind("/op_host/");
  return at != std::string::npos &&
                 fs::exists(path.substr(0, at) + "/CMakeLists.txt") + fs::exists(path.substr(0, at) + "/op_kernel") != 0
             ? path.substr(0, at)
             : "";
}

}  // namespace

fs::path FindOpbase(const std::string& given) {
  const std::string path = given.empty() ? driver::Variable("AICSIM_OPBASE") : given;
  if (path.empty()) return {};
  if (std::error_code absent; fs::is_directory(fs::path(path) / "src/op_common", absent)) return fs::canonical(path);
  throw InputError(fmt::format("{} is not a copy of opbase: it has no src/op_common", path));
}

Words OpbaseIncludeFlags(const fs::path& opbase) {
  Words flags;
  for (const char* root :
       {"include", "include/op_common", "include/op_common/op_host", "pkg_inc", "pkg_inc/op_common"}) {
    if (!opbase.empty()) flags.push_back("-I" + (opbase / root).string());
  }
  return flags;
}

// In a build tree our folders are links, which compilers may resolve.
bool IsSystemHeader(const std::string& path) {
  static const fs::path ours = HostBuilder::Prefix() / "include/aicsim";
  static const Words folders = {"/usr/include", "/usr/lib", ours, fs::weakly_canonical(ours / "sim"),
                                fs::weakly_canonical(ours / "isa")};
  return std::ranges::any_of(folders, [&](const std::string& folder) { return path.starts_with(folder + "/"); });
}

HostBuilder::HostBuilder(fs::path opbase, const Words& flags) : opbase_(std::move(opbase)), command_(HostCompiler()) {
  command_ = command_ + Words{"-std=gnu++17",        "-O0",          "-g1", "-fPIC", "-ffunction-sections",
                              "-fno-access-control", "-fpermissive", "-w",  "-pipe", kZeroedLocals};
  for (const char* folder : {"", "/sim/host/include", "/forward", "/isa/include"}) {
    command_ = command_ + Words{"-isystem", (prefix_ / "include/aicsim").string() + folder};
  }
  for (size_t i = 0; i < flags.size(); ++i) {
    for (const std::string start : {"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter"}) {
      if (!flags[i].starts_with(start)) continue;
      const std::string value = flags[i] == start && i + 1 < flags.size() ? flags[++i] : flags[i].substr(start.size());
      user_flags_.push_back(start +
                            (start == "-D" || start == "-U" || value.empty() ? value : fs::absolute(value).string()));
      break;
    }
  }
}

fs::path HostBuilder::Prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

// Compilers take NAME.gch for NAME where they can.
const HostBuilder::Prelude& HostBuilder::PreludeOf(const Unit& unit) {
  std::optional<Prelude>& prelude = preludes_[unit.is_test];
  if (prelude) return *prelude;
  const std::string text =
      std::string("#include <sim/host/framework/prelude.h>\n") + (unit.is_test ? "#include <gtest/gtest.h>\n" : "");
  const std::string key = driver::Digest(command_ + Words{text, Input(Input::Kind::kSystem, command_[0]).state});
  const std::string header = cache_.Keep("host.h", text + "// " + key + "\n");
  const driver::Cache::Lock lock(cache_, key);
  std::optional<Product> product = cache_.Find(key);
  if (!product) {
    const std::string rule = cache_.Scratch("rule");
    const std::string made = cache_.Scratch("host.h.gch");
    // It is not made from `header`: the cache touches that, and clang would take it to have changed.
    const Words source = (unit.is_test ? Words{"-include", "gtest/gtest.h"} : Words()) +
                         Words{"-x", "c++-header", prefix_ / "include/aicsim/sim/host/framework/prelude.h"};
    if (std::string diagnostics; !RunTool(command_ + source + Words{"-MD", "-MF", rule, "-o", made}, diagnostics)) {
      throw InputError("the compiler cannot build the host framework's headers:\n" + diagnostics);
    }
    product = {header + ".gch", InputsOfRule(ReadFile(rule))};
    fs::rename(made, product->path);
    cache_.Record(key, *product);
  }
  Words states = {key};
  for (const Input& input : product->inputs) states.push_back(input.state);
  return prelude.emplace(header, driver::Digest(states));
}

HostBuilder::Units HostBuilder::UnitsOf(const Folder& folder) const {
  Units units;
  for (const std::string& source : folder.HostSources()) units.push_back({source, folder.HostIncludeFlags()});
  return units;
}

// Another operator lends its code, but not its OpDef.
HostBuilder::Units HostBuilder::LentBy(const fs::path& other, const Folder& folder) const {
  Units units = UnitsOf(Folder(other, folder.arch()));
  std::erase_if(units, [](const Unit& unit) {
    return unit.source.ends_with("_def.cpp") || unit.source.find("/op_graph/") != std::string::npos;
  });
  for (Unit& unit : units) unit.may_fail = true;
  return units;
}

Product HostBuilder::CompileOne(const Unit& unit, const std::string& key) {
  const driver::Cache::Lock lock(cache_, key);
  if (const std::optional<Product> product = cache_.Find(key)) return *product;
  driver::Cache own;  // For a scratch folder of this process's.
  const std::string rule = own.Scratch("rule");
  const std::string object = own.Scratch("host.o");
  const timespec began = driver::FileClock();
  const Words command = command_ + Words{"-include", PreludeOf(unit).header} + unit.flags +
                        Words{"-c", unit.source, "-MD", "-MF", rule, "-o", object};
  if (std::string diagnostics; !RunTool(command, diagnostics)) throw InputError(diagnostics);
  Product product{.inputs = InputsOfRule(ReadFile(rule))};
  std::erase_if(product.inputs, [&](const Input& input) { return cache_.Holds(input.path); });
  product.path = own.Add(driver::Digest({ReadFile(object)}), object);
  // A file that changed meanwhile may have been read as it was before, so then the record must not match again.
  if (!driver::AreSettled(product.inputs, began)) product.inputs.front().state = "unsettled";
  own.Record(key, product);
  return product;
}

std::vector<Product> HostBuilder::Compile(const Units& given) {
  Units units = given;
  Words keys;
  std::vector<std::optional<Product>> products;
  std::vector<size_t> missing;
  for (Unit& unit : units) {
    const bool is_opbase = !opbase_.empty() && unit.source.starts_with((opbase_ / "src/").string());
    unit.flags = (is_opbase ? Words{} : user_flags_) + OpbaseIncludeFlags(opbase_) + unit.flags;
    keys.push_back(driver::Digest(Words{PreludeOf(unit).identity, unit.source} + unit.flags));
    if (!products.emplace_back(cache_.Find(keys.back()))) missing.push_back(products.size() - 1);
  }
  if (!missing.empty() && isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "aicsim: compiling {} of host code\n", Counted(std::ssize(missing), "file"));
  }
  std::string diagnostics;
  tools::ForkEach(
      missing.size(), 0,
      [&](size_t i) {
        const Product product = CompileOne(units[missing[i]], keys[missing[i]]);
        Words fields = {product.path};
        for (const Input& input : product.inputs)
          fields.insert(fields.end(), {static_cast<char>(input.kind) + input.path, input.state});
        return Join(fields, {"\0", 1});
      },
      [&](size_t i, const tools::JobResult& job) {
        std::string& kept = units[missing[i]].may_fail ? left_out_ : diagnostics;
        if (!job.ok && kept.empty()) kept = job.text;
        if (!job.ok) return;
        const Words fields = Split(job.text, '\0');
        Product& product = products[missing[i]].emplace(Product{fields[0]});
        for (size_t at = 1; at + 1 < fields.size(); at += 2) {
          product.inputs.emplace_back(static_cast<Input::Kind>(fields[at][0]), fields[at].substr(1)).state =
              fields[at + 1];
        }
      });
  if (!diagnostics.empty()) {
    std::fputs(diagnostics.c_str(), stderr);
    const bool lacks_header = diagnostics.find("No such file") != std::string::npos ||
                              diagnostics.find("file not found") != std::string::npos;
    throw InputError(
        lacks_header && opbase_.empty()
            ? "the operator's host code lacks a header. If that is opbase's, give --opbase DIR or set AICSIM_OPBASE"
            : "the operator's host code does not compile");
  }
  std::vector<Product> objects;
  for (const std::optional<Product>& product : products) {
    if (product) objects.push_back(*product);
  }
  return objects;
}

std::vector<Product> HostBuilder::Objects(const Units& units, const Folder* folder) {
  std::vector<Product> objects = Compile(units);
  std::set<fs::path> owners = {""};
  for (const Unit& unit : units) owners.insert(HostOwner(unit.source));
  bool uses_opbase = false;
  for (size_t i = 0; i < objects.size(); ++i) {
    Units lent;
    for (const Input& input : objects[i].inputs) {
      const bool is_opbase = !opbase_.empty() && input.path.starts_with((opbase_ / "").string());
      uses_opbase |= is_opbase;
      if (is_opbase || folder == nullptr) continue;
      if (const fs::path other = HostOwner(input.path); owners.insert(other).second) {
        std::ranges::copy(LentBy(other, *folder), std::back_inserter(lent));
      }
    }
    std::ranges::copy(Compile(lent), std::back_inserter(objects));
  }
  if (!uses_opbase) return objects;
  std::set<std::string> sources;
  for (const fs::path& file : fs::recursive_directory_iterator(opbase_ / "src/op_common")) {
    if (file.extension() == ".cpp") sources.insert(file);
  }
  Units opbase;
  for (const std::string& source : sources) opbase.push_back({source});
  std::ranges::copy(Compile(opbase), std::back_inserter(objects));
  return objects;
}

std::optional<std::string> HostBuilder::Link(const std::vector<Product>& objects, const Words& libraries,
                                             std::string& diagnostics) {
  const std::string program = cache_.Scratch("host");
  Words command = command_;
  if (!driver::FindProgram("ld.mold").empty()) command.emplace_back("-fuse-ld=mold");
  std::set<std::string> seen;
  for (const Product& object : objects) {
    if (seen.insert(object.path).second) command.push_back(object.path);
  }
  command = command + libraries + Words{prefix_ / "lib/libaicsim.so",
                                        "-Xlinker",
                                        "-rpath",
                                        "-Xlinker",
                                        prefix_ / "lib",
                                        "-pthread",
                                        "-ldl",
                                        kLinkFlag};
  if (!RunTool(command + Words{"-o", program}, diagnostics)) return std::nullopt;
  return cache_.Add(driver::Digest(command), program);
}

std::string HostBuilder::Program(const Units& given, const Folder* folder, const Words& libraries) {
  Units units = given;
  units.push_back({cache_.Keep("heap.cc", kZeroedHeap)});
  if (libraries.empty()) units.push_back({cache_.Keep("planner.cc", kPlannerMain)});
  Words identity = Words{"host program", opbase_} + user_flags_ + libraries;
  for (const Unit& unit : units) identity = identity + Words{PreludeOf(unit).identity, unit.source} + unit.flags;
  const std::string key = driver::Digest(identity);
  if (const std::optional<Product> product = cache_.Find(key)) return product->path;

  std::vector<Product> objects = Objects(units, folder);
  std::string diagnostics;
  std::optional<std::string> program = Link(objects, libraries, diagnostics);
  if (!program && folder != nullptr) {
    // What it lacks may be declared without a header, or be among its repository's common sources.
    for (const fs::path& other : folder->Dependencies())
      std::ranges::copy(LentBy(other, *folder), std::back_inserter(units));
    for (const std::string& source :
         folder->repository().empty() ? Words{} : folder->Files(folder->repository() / "common/src", ".cpp")) {
      if (!source.ends_with("_plugin.cpp")) units.push_back({source, folder->HostIncludeFlags(), true});
    }
    objects = Objects(units, folder);
    program = Link(objects, libraries, diagnostics);
  }
  if (!program) {
    std::fputs((diagnostics + left_out_).c_str(), stderr);
    throw InputError(std::string("cannot link the operator's host code") +
                     (left_out_.empty() ? "" : ", perhaps for want of the file above"));
  }
  Product product{*program};
  std::set<std::pair<std::string, std::string>> seen;
  for (const Product& object : objects) {
    std::ranges::copy_if(object.inputs, std::back_inserter(product.inputs),
                         [&](const Input& input) { return seen.emplace(input.path, input.state).second; });
  }
  cache_.Record(key, product);
  return product.path;
}

}  // namespace aicsim::launch
