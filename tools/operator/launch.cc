#include "tools/operator/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/calls/program_call.h"
#include "tools/driver/driver.h"
#include "tools/driver/tiling_definitions.h"
#include "tools/operator/kernel_source.h"
#include "tools/operator/operands.h"
#include "tools/operator/tiling_values.h"

namespace aicsim::launch {
namespace {

namespace fs = std::filesystem;
using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

// The instance is named through a dependent expression, so that a key that has none compiles.
constexpr const char* kMain = R"(template <bool aicsim_has_instance, class Argument>
std::function<void()> AicsimBind([[maybe_unused]] const Argument* aicsim_arguments) {{
  if constexpr (aicsim_has_instance) {{
    return {bound};
  }}
  return nullptr;
}}
int main(int argc, char** argv) {{
  constexpr bool aicsim_has_instance = {has_instance};
  return aicsim::sim::RunOperator({{{{"{name}", __NPU_ARCH__, aicsim::sim::AutoSync::kUnset}}, AicsimBind<aicsim_has_instance>,
                                   aicsim_has_instance ? nullptr : "{key_refusal}", {idle_refusal}, {tiling_bytes}}},
                                  {{argv + 1, argv + argc}});
}}
)";

constexpr const char* kMembers = R"(struct AicsimMembers {{
  template <class T, class Visitor>
  static bool Visit([[maybe_unused]] T& object, [[maybe_unused]] const std::string& name, [[maybe_unused]] Visitor visit) {{
    return {}false;
  }}
}};
)";

// In name order.
std::vector<fs::path> Children(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> children(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(children);
  return children;
}

// The vendor's build puts each operator's op_kernel folder beside the others' and beside common/inc/op_kernel, named
// inc. Kernels include from there as "../NAME/...", so this lays the same out in links and gives the flags to find it.
Words SiblingFlags(const fs::path& operator_folder, driver::Cache& cache) {
  fs::path root = operator_folder;
  while (root.has_relative_path() && !fs::exists(root / "common/inc/op_kernel")) root = root.parent_path();
  std::vector<fs::path> groups = {operator_folder.parent_path()};
  Words links;
  if (root.has_relative_path()) {
    links = {"inc", root / "common/inc/op_kernel"};
    std::ranges::copy(Children(root), std::back_inserter(groups));
  }
  for (const fs::path& group : groups) {
    for (const fs::path& op : Children(group)) {
      std::error_code hidden;
      if (fs::exists(op / "op_kernel", hidden)) links = links + Words{op.filename(), op / "op_kernel"};
    }
  }
  const fs::path layout = cache.Folder(driver::Digest(links));
  fs::create_directories(layout / ".own/arch");
  for (size_t i = 0; i < links.size(); i += 2) {
    std::error_code taken;
    fs::create_directory_symlink(links[i + 1], layout / links[i], taken);
  }
  return {"-I", operator_folder / "op_kernel", "-I", layout / ".own", "-I", layout / ".own/arch"};
}

// The folder of the operator whose op_kernel folder holds `file`; else the one above the file's own.
fs::path OperatorFolder(const fs::path& file) {
  std::error_code absent;
  const fs::path folder = fs::canonical(file, absent).parent_path();
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "op_kernel") return above.parent_path();
  }
  return folder.parent_path();
}

// The 950's files are in a folder named arch35, and come first for it and last for the 910B.
Words HostHeaders(const fs::path& operator_folder, bool is_950) {
  Words headers;
  std::error_code absent;
  for (const fs::path& path : fs::recursive_directory_iterator(operator_folder / "op_host", absent)) {
    if (path.extension() == ".h") headers.push_back(path);
  }
  std::ranges::sort(headers, {}, [&](const std::string& path) {
    return std::pair((path.find("arch35") == std::string::npos) == is_950, path);
  });
  return headers;
}

class Launcher {
 public:
  Launcher(const Request& request, const sim::Settings& settings)
      : request_(request), operands_(request), program_{.words = request.flags, .settings = settings} {
    ReadFile(request.file);  // Says plainly why it cannot be read.
    folder_ = OperatorFolder(request.file);
    if (request.tiling.starts_with('{')) {
      values_ = TilingValues::Parse(request.tiling, "--tiling");
    } else if (Lowercase(request.tiling).ends_with(".json")) {
      values_ = TilingValues::Parse(ReadFile(request.tiling), request.tiling);
    } else if (!request.tiling.empty()) {
      WriteFile(tiling_file_ = scratch_ / "tiling", ReadFile(request.tiling));
    }
    program_.words = program_.words + SiblingFlags(folder_, cache_);
  }

  int Run(const tools::Pages& pages) {
    std::string macros = operands_.Macros();
    if (request_.tiling_key) macros += fmt::format("#define TILING_KEY_VAR {}UL\n", *request_.tiling_key);
    const KernelSource source = KernelSource::Read(driver::Preprocess(Around(macros + KernelSource::kMarkers, "")));
    const Entry& entry = source.Choose(request_.entry, folder_.filename());
    if (!request_.tiling_key && source.words.contains("TILING_KEY_VAR") && !request_.build_only) {
      throw InputError("the kernel tests its tiling key: give --tiling-key");
    }
    CheckKey(source);
    const Words binding = operands_.Bind(entry.parameters, tiling_file_, scratch_);

    const uint64_t key = request_.tiling_key.value_or(0);
    const bool decodes =
        request_.tiling_key && request_.template_arguments.empty() && !entry.template_parameters.empty();
    const bool fills_bytes = values_ && !request_.tiling_struct.empty();
    const std::string main = fmt::format(
        kMain, fmt::arg("bound", Bound(Instance(source, entry), entry)),
        fmt::arg("has_instance", decodes ? source.HasInstance(key) : "true"),
        fmt::arg("key_refusal",
                 fmt::format("tiling key {} is no instance that ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL list", key)),
        fmt::arg("idle_refusal",
                 request_.tiling_key && !decodes && !source.tested_keys.contains(key)
                     ? fmt::format("\"the kernel wrote nothing: tiling key {} matches none of its branches\"", key)
                     : "nullptr"),
        fmt::arg("name", entry.name),
        fmt::arg("tiling_bytes",
                 fills_bytes ? "aicsim::sim::TilingBytes<AicsimMembers, " + request_.tiling_struct + ">" : "nullptr"));
    driver::Program program = Around(
        "#include <sim/host/operator_main.h>\nusing aicsim::sim::TypeFromId;\n" + TilingSource(source) + macros, main);
    program.arguments = Words{std::to_string(request_.blocks)} + binding + (values_ ? values_->words : Words{});
    if (request_.build_only) {
      driver::Build(program);
      return 0;
    }
    const int status = tools::RunWithPages(program, pages);
    if (status <= 1) operands_.WriteOutputs();  // With findings, the values still help.
    return status;
  }

 private:
  // The program that is the kernel file between two pieces of ours.
  driver::Program Around(const std::string& before, const std::string& after) {
    driver::Program program = program_;
    program.words = Words{cache_.Keep("launch.asc", after), "-include", cache_.Keep("launch.h", before)} +
                    program.words + Words{"-include", request_.file};
    return program;
  }

  void CheckKey(const KernelSource& source) const {
    if (!request_.tiling_key || source.tests_computed_keys || source.tested_keys.empty()) return;
    if (source.tested_keys.contains(*request_.tiling_key)) return;
    throw InputError(fmt::format("tiling key {} matches no branch of the kernel, which tests {}", *request_.tiling_key,
                                 fmt::join(source.tested_keys, ", ")));
  }

  // A plain call also finds a kernel that shares its name with library functions, as floor does.
  std::string Bound(const std::string& instance, const Entry& entry) const {
    if (operands_.HasNumbers()) return fmt::format("aicsim::sim::Bound({}, aicsim_arguments)", instance);
    Words arguments;
    for (size_t i = 0; i < entry.parameters.size(); ++i) arguments.push_back(fmt::format("aicsim_arguments[{}]", i));
    return fmt::format("[=] {{ {}({}); }}", instance, Join(arguments));
  }

  std::string Instance(const KernelSource& source, const Entry& entry) const {
    if (!request_.template_arguments.empty()) return entry.name + "<" + request_.template_arguments + ">";
    if (entry.template_parameters.empty()) return entry.name;
    if (request_.tiling_key && !source.key_fields.empty()) {
      return entry.name + "<" + source.TemplateArguments(*request_.tiling_key) + ">";
    }
    throw InputError(fmt::format("{} is a template of <{}>: give --template-args{}", entry.name,
                                 entry.template_parameters, source.key_fields.empty() ? "" : " or --tiling-key"));
  }

  // The operator's own, then those of the operators whose kernel headers it includes.
  Words TilingHeaders(const KernelSource& source) const {
    if (!request_.tiling_headers.empty()) return request_.tiling_headers;
    const bool is_950 = driver::ArchOf(program_) == isa::Arch::k950;
    Words headers = HostHeaders(folder_, is_950);
    std::set<fs::path> seen = {folder_};
    for (const std::string& file : source.files) {
      if (const fs::path other = OperatorFolder(file); seen.insert(other).second && fs::exists(other / "op_kernel")) {
        headers = headers + HostHeaders(other, is_950);
      }
    }
    return headers;
  }

  // The structs that the kernel lacks, and the way from field values into whichever struct it reads.
  std::string TilingSource(const KernelSource& source) const {
    driver::TilingDefinitions definitions;
    for (const std::string& header : TilingHeaders(source)) definitions.Read(ReadFile(header));
    driver::TilingDefinitions::Names wanted = source.words;
    wanted.insert(request_.tiling_struct);
    std::string text;
    if (source.words.contains("__default_tiling_struct")) {
      const std::string name =
          request_.tiling_struct.empty() ? definitions.Default(request_.tiling_key) : request_.tiling_struct;
      if (name.empty()) {
        throw InputError(
            fmt::format("cannot tell which struct GET_TILING_DATA reads, as there is no BEGIN_TILING_DATA_DEF list in "
                        "{}: give --tiling-header or --tiling-struct",
                        request_.tiling_headers.empty() ? "op_host" : Join(request_.tiling_headers)));
      }
      wanted.insert(name);
      text = fmt::format("#define __default_tiling_struct {}\n", name);
    }
    text += definitions.Source(wanted, source.structs);
    if (!values_) return text;

    std::string tests;
    for (const std::string& name : values_->member_names) tests += fmt::format("AICSIM_MEMBER({}) || ", name);
    text += fmt::format(kMembers, tests);
    if (!request_.tiling_struct.empty()) return text;
    return text +
           "#undef AICSIM_READ_TILING\n"
           "#define AICSIM_READ_TILING(T, from) ((void)(from), ::aicsim::sim::TilingOfFields<AicsimMembers, T>())\n";
  }

  const Request& request_;
  Operands operands_;
  driver::Program program_;
  driver::Cache cache_;
  driver::ScratchFolder scratch_;
  fs::path folder_;  // The operator's.
  std::optional<TilingValues> values_;
  std::string tiling_file_;  // Empty unless the tiling is raw bytes.
};

}  // namespace

int Launch(const Request& request, const sim::Settings& settings, const tools::Pages& pages) {
  return Launcher(request, settings).Run(pages);
}

}  // namespace aicsim::launch
