#include "tools/operator/instance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/host/framework/plan.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/inputs.h"
#include "tools/driver/siblings.h"
#include "tools/driver/tiling_definitions.h"
#include "tools/operator/kernel_source.h"

namespace aicsim::launch {
namespace {

namespace fs = std::filesystem;
using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

// By isa::DType.
constexpr const char* kKernelTypes[isa::kDTypeCount] = {"bool",
                                                        "int4b_t",
                                                        "int8_t",
                                                        "uint8_t",
                                                        "int16_t",
                                                        "uint16_t",
                                                        "int32_t",
                                                        "uint32_t",
                                                        "int64_t",
                                                        "uint64_t",
                                                        "fp4x2_e2m1_t",
                                                        "fp4x2_e1m2_t",
                                                        "fp8_e4m3fn_t",
                                                        "fp8_e5m2_t",
                                                        "fp8_e8m0_t",
                                                        "hifloat8_t",
                                                        "half",
                                                        "bfloat16_t",
                                                        "float",
                                                        "double",
                                                        "complex32",
                                                        "complex64",
                                                        "AscendC::Complex<double>"};

constexpr const char* kBefore = R"(#include <sim/host/operator_main.h>
using aicsim::sim::TypeFromId;
#undef AICSIM_READ_TILING
#define AICSIM_READ_TILING(T, from) ::aicsim::sim::ReadDescribedTiling<T>(from)
#pragma clang diagnostic ignored "-Wreturn-type"
#define main(...) inline aicsim_unused_main(__VA_ARGS__)
)";

// The call depends on a template's argument, so that a key that has no instance compiles.
constexpr const char* kAfter = R"(template <bool aicsim_has_instance, class Argument>
std::function<void()> AicsimBind([[maybe_unused]] const Argument* aicsim_arguments) {{
  if constexpr (aicsim_has_instance) return [aicsim_call = {bound}] {{ {states_type} aicsim_call(); }};
  return nullptr;
}}
extern "C" const aicsim::sim::OperatorKernel* AicsimOperatorKernel() {{
  constexpr bool aicsim_has_instance = {has_instance};
  static const aicsim::sim::OperatorKernel aicsim_kernel = {{
      {{"{name}", __NPU_ARCH__, aicsim::sim::AutoSync::kUnset}}, AicsimBind<aicsim_has_instance>, {parameters},
      aicsim_has_instance ? nullptr : "tiling key {key} is no instance that ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL list",
      {doubts_key} ? "the kernel wrote nothing: tiling key {key} matches none of its branches" : nullptr, {layout},
      {sets_workspace}}};
  return &aicsim_kernel;
}}
#undef main
int main(int argc, char** argv) {{ return aicsim::sim::RunOperator(*AicsimOperatorKernel(), {{argv + 1, argv + argc}}); }}
)";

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

class Wrapper {
 public:
  Wrapper(const Instance& instance, const sim::Settings& settings) : instance_(instance), settings_(settings) {
    folder_ = driver::OperatorFolder(instance.file);
    if (folder_.empty()) folder_ = fs::absolute(instance.file).parent_path().parent_path();
    macros_ = instance.macros;
    if (instance.key) macros_ += fmt::format("#define TILING_KEY_VAR {}UL\n", *instance.key);
  }

  // Reading the kernel takes as long as a small launch, so what comes of it is remembered.
  KernelProgram Wrap() {
    Words identity = Around(macros_, "").words + instance_.tiling_headers + ListsInHost(folder_) +
                     Words{driver::Input(driver::Input::Kind::kSystem, "/proc/self/exe").state,
                           fs::current_path(),
                           settings_.options.chip,
                           instance_.entry,
                           instance_.operator_type,
                           instance_.template_arguments,
                           instance_.tiling_struct,
                           instance_.tiling_lists.value_or("-"),
                           fmt::format("{} {}", instance_.key_is_users, instance_.takes_numbers)};
    for (const auto& [name, macros] : instance_.spare_macros) identity.push_back(macros);
    const std::string key = driver::Digest(identity);
    const std::optional<driver::Product> known = cache_.Find(key);
    const Words parts = known ? Split(ReadFile(known->path), '\0') : Remembered(key);
    return {Around(parts[0], parts[1]), {parts.begin() + 3, parts.end()}, !parts[2].empty()};
  }

 private:
  // The program that is the kernel file between two pieces of ours.
  driver::Program Around(const std::string& before, const std::string& after) {
    return {.words = Words{cache_.Keep("launch.asc", after), "-include", cache_.Keep("launch.h", before)} +
                     instance_.flags + Words{"-include", instance_.file},
            .settings = settings_};
  }

  KernelSource Read() { return KernelSource::Read(driver::Preprocess(Around(macros_ + KernelSource::kMarkers, ""))); }

  // The pieces before and after, whether it tests its key, and its parameters.
  Words Remembered(const std::string& key) {
    const timespec began = driver::FileClock();
    KernelSource source = Read();
    const size_t macro_bytes = macros_.size();
    for (const auto& [name, macros] : instance_.spare_macros) {
      if (source.words.contains(name)) macros_ += macros;
    }
    if (macros_.size() != macro_bytes) source = Read();

    const Entry& entry =
        source.Choose(instance_.entry, instance_.operator_type.empty() ? folder_.filename().string() : instance_.entry);
    const bool sets_workspace =
        std::ranges::any_of(Words{"SetSysWorkspace", "SetSysWorkSpace", "SetSysWorkspaceForce"},
                            [&](const std::string& name) { return source.words.contains(name); });
    const Words headers = TilingHeaders(source);
    const Words parts =
        Words{kBefore + TilingSource(source, entry, headers) + macros_, After(source, entry, sets_workspace),
              source.words.contains("__aicsim_key") || source.words.contains("TILING_KEY_VAR") ? "yes" : ""} +
        entry.parameters;

    driver::Product product{cache_.Keep("wrapping", Join(parts, {"\0", 1}))};
    for (const std::string& file : headers + Words(source.files.begin(), source.files.end())) {
      if (!file.starts_with("/usr/") && !cache_.Holds(file))
        product.inputs.emplace_back(driver::Input::Kind::kUser, file);
    }
    if (driver::AreSettled(product.inputs, began)) cache_.Record(key, product);
    return parts;
  }

  std::string After(const KernelSource& source, const Entry& entry, bool sets_workspace) const {
    const uint64_t key = instance_.key.value_or(0);
    const bool is_listed = source.tested_keys.contains(key);
    if (instance_.key && !is_listed && !source.tested_keys.empty() && !source.tests_computed_keys) {
      throw InputError(fmt::format("tiling key {} matches no branch of the kernel, which tests {}", key,
                                   fmt::join(source.tested_keys, ", ")));
    }
    const bool decodes = !entry.template_parameters.empty() && instance_.template_arguments.empty();
    if (decodes && (!instance_.key || source.key_fields.empty())) {
      throw InputError(fmt::format("{} is a template of <{}>: give --template-args{}", entry.name,
                                   entry.template_parameters, source.key_fields.empty() ? "" : " or --tiling-key"));
    }
    const std::string arguments = decodes ? source.TemplateArguments(key, entry) : instance_.template_arguments;
    const std::string name = arguments.empty() ? entry.name : entry.name + "<" + arguments + ">";

    // A plain call also finds a kernel that shares its name with library functions, as floor does.
    Words values;
    for (size_t i = 0; i < entry.parameters.size(); ++i) values.push_back(fmt::format("aicsim_arguments[{}]", i));
    const std::string bound = instance_.takes_numbers
                                  ? fmt::format("aicsim::sim::BoundCall({}, aicsim_arguments)", name)
                                  : fmt::format("[=] {{ {}({}); }}", name, Join(values));
    return fmt::format(kAfter, fmt::arg("bound", bound), fmt::arg("states_type", source.StatesType(key)),
                       fmt::arg("has_instance", decodes ? source.HasInstance(key) : "true"),
                       fmt::arg("name", entry.name), fmt::arg("parameters", entry.parameters.size()),
                       fmt::arg("key", key),
                       fmt::arg("doubts_key", instance_.key && !decodes && !is_listed &&
                                                  (instance_.key_is_users || source.tests_computed_keys)),
                       fmt::arg("layout", instance_.tiling_struct.empty()
                                              ? "nullptr"
                                              : "&aicsim::sim::kTilingLayout<" + instance_.tiling_struct + ">"),
                       fmt::arg("sets_workspace", sets_workspace));
  }

  Words ListsInHost(const fs::path& folder) const {
    if (instance_.tiling_lists || !instance_.tiling_headers.empty()) return {};
    return HostHeaders(folder, driver::ArchOf({.words = instance_.flags, .settings = settings_}) == isa::Arch::k950);
  }

  // The operator's own, then those of the operators whose kernel headers it includes.
  Words TilingHeaders(const KernelSource& source) const {
    Words headers = instance_.tiling_headers + ListsInHost(folder_);
    std::set<fs::path> seen = {folder_, ""};
    for (const std::string& file : source.files) {
      if (instance_.tiling_lists || file.starts_with("/usr/")) continue;
      if (const fs::path other = driver::OperatorFolder(file); seen.insert(other).second)
        headers = headers + ListsInHost(other);
    }
    return headers;
  }

  // The structs that the kernel lacks.
  std::string TilingSource(const KernelSource& source, const Entry& entry, const Words& headers) const {
    driver::TilingDefinitions definitions;
    for (const std::string& header : headers) definitions.Read(ReadFile(header));
    definitions.Read(instance_.tiling_lists.value_or(""));
    driver::TilingDefinitions::Names wanted = source.words;
    wanted.insert(instance_.tiling_struct);
    std::string text;
    if (source.words.contains("__default_tiling_struct")) {
      std::string name = instance_.tiling_struct;
      if (name.empty()) name = source.SelectedStruct(instance_.key.value_or(0));
      if (name.empty()) {
        name = definitions.Default(instance_.key, {instance_.operator_type, entry.name, folder_.filename()});
      }
      if (name.empty()) {
        throw InputError(
            fmt::format("cannot tell which struct GET_TILING_DATA reads, as there is no BEGIN_TILING_DATA_DEF list in "
                        "{}: give --tiling-header or --tiling-struct",
                        instance_.tiling_headers.empty() ? "op_host" : Join(instance_.tiling_headers)));
      }
      wanted.insert(name);
      text = fmt::format("#define __default_tiling_struct {}\n", name);
    }
    return text + definitions.Source(wanted, source.structs);
  }

  const Instance& instance_;
  const sim::Settings& settings_;
  driver::Cache cache_;
  fs::path folder_;  // The operator's.
  std::string macros_;
};

}  // namespace

std::string TypeMacros(std::string name, isa::DType dtype, int format) {
  name = Uppercase(name);
  return fmt::format(
      "#ifndef DTYPE_{0}\n#define DTYPE_{0} {1}\n#endif\n#ifndef ORIG_DTYPE_{0}\n#define ORIG_DTYPE_{0} {2}\n#endif\n"
      "#ifndef FORMAT_{0}\n#define FORMAT_{0} {3}\n#endif\n",
      name, kKernelTypes[static_cast<int>(dtype)], host::CodeOf(dtype), format);
}

driver::Program KernelProgram::With(const Words& words) const {
  driver::Program result = program;
  for (const std::string& word : words) result.arguments.push_back(":" + word);
  return result;
}

KernelProgram Wrap(const Instance& instance, const sim::Settings& settings) {
  return Wrapper(instance, settings).Wrap();
}

}  // namespace aicsim::launch
