#include "tools/driver/invocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/siblings.h"
#include "tools/driver/tiling_definitions.h"

namespace aicsim::driver {
namespace {

using Goal = Invocation::Goal;
using Language = Invocation::Language;
using Names = std::initializer_list<std::string_view>;

bool IsOneOf(std::string_view word, Names names) { return std::ranges::find(names, word) != names.end(); }
bool StartsWithOneOf(std::string_view word, Names names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return word.starts_with(name); });
}

isa::Arch ArchNamed(const std::string& name) {
  const std::string lower = Lowercase(name);
  if (StartsWithOneOf(lower, {"dav-3510", "dav-c310", "ascend950", "ascend910_95"})) return isa::Arch::k950;
  if (StartsWithOneOf(lower, {"dav-2201", "dav-c220", "ascend910b", "ascend910_93"})) return isa::Arch::k910B;
  throw InputError(fmt::format("architecture '{}' is not modelled: use dav-3510 (950) or dav-2201 (910B)", name));
}

class Parser {
 public:
  explicit Parser(const Words& words) : words_(words) {}

  Invocation Parse() {
    for (; next_ < words_.size(); ++next_) {
      if (!word().starts_with('-')) {
        File();
      } else if (!GoalFlag() && !VendorFlag() && !PreprocessorFlag() && !LinkerFlag()) {
        OtherFlag();
      }
    }
    if (!result_.arch) result_.arch = arch_of_soc_;
    result_.preamble += tiling_.Header(OperatorNames());
    return result_;
  }

 private:
  const std::string& word() const { return words_[next_]; }

  // What the sources and their folders are called, for a tiling header that serves several operators.
  Words OperatorNames() const {
    Words names;
    for (const Invocation::Item& item : result_.items) {
      if (item.language != Language::kAscendC) continue;
      names = names + Words{std::filesystem::path(item.word).stem(), OperatorFolder(item.word).filename()};
    }
    return names;
  }

  // Matches "-Xvalue", "--name=value", or either with its value as the next word; the value is then in `value_`.
  bool Takes(const std::string& flag) {
    const std::string joined = flag.starts_with("--") ? flag + "=" : flag;
    if (word() == flag) {
      if (++next_ == words_.size()) throw InputError(flag + " needs a value");
      value_ = word();
      return true;
    }
    if (word().starts_with(joined)) value_ = word().substr(joined.size());
    return word().starts_with(joined);
  }

  // Matches "--name", which turns it on, or "--name=value".
  bool Switch(const std::string& flag, std::optional<bool>& setting) {
    if (word() != flag && !word().starts_with(flag + "=")) return false;
    const std::string value = word() == flag ? "on" : word().substr(flag.size() + 1);
    if (!IsOneOf(value, {"on", "off", "true", "false"})) throw InputError(flag + " takes on, off, true or false");
    setting = IsOneOf(value, {"on", "true"});
    return true;
  }

  void File() {
    const std::string suffix = std::filesystem::path(word()).extension();
    Language language = language_;
    if (IsOneOf(suffix, {".o", ".a", ".so"})) {
      language = Language::kNone;
    } else if (language == Language::kNone && suffix == ".c") {
      language = Language::kHostC;
    } else if (language == Language::kNone &&
               IsOneOf(Lowercase(suffix), {".asc", ".cce", ".cpp", ".cc", ".cxx", ".c++"})) {
      language = Language::kAscendC;
    }
    result_.items.push_back({word(), language});
  }

  bool GoalFlag() {
    static constexpr std::pair<std::string_view, Goal> kGoals[] = {{"-c", Goal::kObject},
                                                                   {"-dc", Goal::kObject},
                                                                   {"-S", Goal::kAssembly},
                                                                   {"-E", Goal::kText},
                                                                   {"-fsyntax-only", Goal::kCheck},
                                                                   {"-shared", Goal::kSharedLibrary},
                                                                   {"--shared", Goal::kSharedLibrary},
                                                                   {"-lib", Goal::kStaticLibrary},
                                                                   {"--cce-build-static-lib", Goal::kStaticLibrary}};
    for (const auto& [flag, goal] : kGoals) {
      if (word() != flag) continue;
      result_.goal = std::max(result_.goal, goal);  // The earliest stop wins.
      return true;
    }
    return false;
  }

  bool VendorFlag() {
    if (Takes("--npu-arch") || Takes("--cce-aicore-arch")) {
      result_.arch = ArchNamed(value_);
    } else if (Takes("--npu-soc") || Takes("--cce-soc-version")) {
      arch_of_soc_ = ArchNamed(value_);
    } else if (Switch("--cce-auto-sync", result_.auto_sync) || Switch("--cce-simd-vf-fusion", result_.vf_fusion)) {
      return true;
    } else if (Takes("--tiling-header")) {
      tiling_.Read(ReadFile(value_));
    } else if (word() == "--enable-simt") {
      result_.preamble +=
          "#define AICSIM_PURE_SIMT 1\n#undef __global__\n#define __global__ AICSIM_MARK(kernel) __simt_vf__\n";
    } else if (word().starts_with("--cce-disable-")) {
      fmt::print(stderr, "aicsim: warning: {} is not modelled, and is ignored\n", word());
    } else if (!Takes("-mllvm") && !Takes("--run-mode") && !StartsWithOneOf(word(), {"--cce-", "--sanitizer"})) {
      return false;
    }
    return true;
  }

  bool PreprocessorFlag() {
    if (const bool define = Takes("-D"); define || Takes("-U")) {
      Macro(define);
    } else if (IsOneOf(word(), {"-MD", "-MMD"})) {
      result_.write_dependencies = true;
    } else if (Takes("-MF")) {
      result_.dependency_file = value_;
    } else if (Takes("-MT") || Takes("-MQ")) {
      result_.dependency_target = value_;
    } else if (word() != "-MP") {
      for (const std::string flag : {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"}) {
        if (!Takes(flag)) continue;
        // Only the Tensor API may come from the vendor's own headers, so they are searched after ours.
        std::error_code unreadable;
        const bool is_vendors = std::filesystem::exists(value_ + "/tensor_api/tensor.h", unreadable) ||
                                std::filesystem::exists(value_ + "/include/tensor_api/tensor.h", unreadable);
        result_.preprocessor_flags = result_.preprocessor_flags + Words{is_vendors ? "-idirafter" : flag, value_};
        (flag == "-include" || flag == "-imacros" ? result_.forced_includes : result_.search_folders).push_back(value_);
        return true;
      }
      return false;
    }
    return true;
  }

  void Macro(bool define) {
    const std::string text = value_.substr(0, value_.find('\n'));
    const size_t equals = text.find('=');
    const std::string name = text.substr(0, std::min(equals, text.find('(')));
    const std::string body = equals == std::string::npos ? "1" : text.substr(equals + 1);
    if (name == "__NPU_ARCH__" && define) {
      arch_of_soc_ = ArchNamed("dav-" + body);
    } else if (StartsWithOneOf(name, {"_", "NDEBUG", "ASCENDC_"}) && !name.ends_with("_TEST__")) {
      // Our headers or the system's may test these.
      result_.code_flags.push_back((define ? "-D" : "-U") + text);
    } else {
      result_.preamble += fmt::format("#undef {}\n", name);
      if (define) result_.preamble += fmt::format("#define {} {} \n", text.substr(0, equals), body);
    }
  }

  bool LinkerFlag() {
    if (Takes("-l")) {
      result_.items.push_back({"-l" + value_});
    } else if (Takes("-L")) {
      result_.items.push_back({"-L" + value_});
    } else if (Takes("-Xlinker")) {
      result_.items.insert(result_.items.end(), {{"-Xlinker"}, {value_}});
    } else if (StartsWithOneOf(word(), {"-Wl,", "-fuse-ld=", "-static-"}) || IsOneOf(word(), {"-rdynamic", "-s"})) {
      result_.items.push_back({word()});
    } else {
      return false;
    }
    return true;
  }

  void OtherFlag() {
    if (Takes("-o")) {
      result_.output = value_;
    } else if (Takes("-x")) {
      if (!IsOneOf(value_, {"asc", "cce", "c++", "c", "none"})) throw InputError("-x takes asc, c++, c or none");
      language_ = value_ == "none"  ? Language::kNone
                  : value_ == "c"   ? Language::kHostC
                  : value_ == "c++" ? Language::kHostCxx
                                    : Language::kAscendC;
    } else if (word() == "--allow-host-calls") {
      result_.allows_host_calls = true;
    } else if (word() == "-v") {
      result_.verbose = true;
    } else if (StartsWithOneOf(word(), {"-W", "-pedantic", "-fdiagnostics-", "-fmax-errors"}) || word() == "-w") {
      result_.warning_flags.push_back(word());
    } else if (word().starts_with("-std=") && IsOneOf(word().substr(word().size() - 4), {"++11", "++14"})) {
      // Our headers need C++17, which is the default.
    } else if (!IsOneOf(Lowercase(word()), {"-fpic", "-fpie", "-pie", "-pthread"})) {  // These are always in force.
      result_.code_flags.push_back(word());
    }
  }

  const Words& words_;
  size_t next_ = 0;
  std::string value_;
  Language language_ = Language::kNone;  // As -x has set it.
  std::optional<isa::Arch> arch_of_soc_;
  TilingDefinitions tiling_;
  Invocation result_;
};

}  // namespace

Invocation Invocation::Parse(const Words& words) { return Parser(words).Parse(); }

}  // namespace aicsim::driver
