#include "tools/operator/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "tools/driver/siblings.h"

namespace aicsim::launch {
namespace {

namespace fs = std::filesystem;
using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.

bool IsChipFolder(const std::string& name) {
  return name.size() > 4 && name.starts_with("arch") && ParseNumber<int>(name.substr(4));
}

std::string AutoSyncFlag(bool on) { return on ? "--cce-auto-sync=on" : "--cce-auto-sync=off"; }

}  // namespace

Folder::Folder(const Path& path, isa::Arch arch) : arch_(arch) {
  std::error_code absent;
  path_ = fs::canonical(path, absent);
  if (!fs::is_directory(path_ / "op_host", absent)) {
    throw InputError(fmt::format("{} is not an operator's folder: it has no op_host", path.string()));
  }
  repository_ = driver::RepositoryOf(path_);
  calls_ =
      ReadCMakeCalls({path_ / "CMakeLists.txt", path_ / "op_host/CMakeLists.txt", path_ / "op_kernel/CMakeLists.txt"});
  chip_folders_ = arch == isa::Arch::k950 ? Words{"arch35"} : Words{"arch22", "arch32"};
  for (const CMakeCall& call : calls_) {
    const Words chips = call.After("COMPUTE_UNIT");
    const Words folders = call.After("TILING_DIR");
    for (size_t i = 0; i < std::min(chips.size(), folders.size()); ++i) {
      if (IsOurChip(chips[i]) && IsChipFolder(folders[i])) chip_folders_ = {folders[i]};
    }
  }
}

bool Folder::IsOurChip(const std::string& name) const {
  const std::string lower = Lowercase(name);
  return arch_ == isa::Arch::k950 ? lower.starts_with("ascend950") || lower.starts_with("ascend910_95")
                                  : lower.starts_with("ascend910b");
}

bool Folder::Applies(const Words& chips) const {
  return chips.empty() || std::ranges::any_of(chips, [&](const std::string& chip) { return IsOurChip(chip); });
}

Folder::Words Folder::Files(const Path& below, const std::string& suffix) const {
  Words common;
  Words for_chip;
  for (const Path& child : driver::Children(path_ / below)) {
    const std::string name = child.filename();
    if (!fs::is_directory(fs::symlink_status(child))) {
      if (name.ends_with(suffix) && !name.starts_with('.')) common.push_back(child);
    } else if (std::ranges::count(chip_folders_, name) != 0) {
      for_chip = for_chip + Files(child, suffix);
    } else if (!IsChipFolder(name) && name != "op_api" && name != "build") {
      common = common + Files(child, suffix);
    }
  }
  return common + for_chip;
}

Folder::Words Folder::HostSources() const {
  // Dtype inference is often kept with the graph's files. The rest of those need the graph engine.
  Words sources = Files("op_graph", ".cpp");
  std::erase_if(sources, [](const std::string& file) {
    const std::string text = ReadFile(file);
    return text.find("IMPL_OP") == std::string::npos || text.find(".Infer") == std::string::npos ||
           text.find("_proto.h") != std::string::npos;
  });
  return sources + Files("op_host", ".cc") + Files("op_host", ".cpp");
}

Folder::Words Folder::HostIncludeFlags() const {
  Words folders = {path_ / "op_host", path_, path_ / "op_kernel", path_.parent_path()};
  if (!repository_.empty()) folders = folders + Words{repository_, repository_ / "common/inc"};
  Words flags;
  for (const std::string& folder : folders) flags.push_back("-I" + folder);
  for (const char* below : {"common/inc/op_host", "common/inc/common", "common/inc/op_api"}) {
    if (!repository_.empty()) flags.push_back("-idirafter" + (repository_ / below).string());
  }
  return flags;
}

std::vector<Folder::Path> Folder::Dependencies() const {
  Words names;
  for (const CMakeCall& call : calls_) names = names + call.After("DEPENDENCIES");
  std::vector<Path> folders = driver::Siblings(path_);
  std::erase_if(folders, [&](const Path& folder) {
    return std::ranges::count(names, folder.filename().string()) == 0 || !fs::exists(folder / "op_host");
  });
  return folders;
}

Folder::Words Folder::RepositoryOptions(const std::string& type) const {
  const Path file = repository_ / "scripts/kernel/binary_config/ascendc_config.json";
  if (repository_.empty() || !fs::exists(file)) return {};
  Words options;
  for (const JsonField& entry : JsonField::Parse(ReadFile(file), file).Items()) {
    if (const auto name = entry.Find("name"); !name || name->Text() != type) continue;
    Words chips;
    for (const JsonField& chip : entry.Items("compute_units")) chips.push_back(chip.Text());
    if (!Applies(chips)) continue;
    // Each of these is one value for all chips, or a table by chip.
    const auto values = [&](const char* key) {
      const std::optional<JsonField> field = entry.Find(key);
      if (!field || !field->json().is_object()) return entry.Items(key);
      for (const std::string& chip : field->Keys()) {
        if (IsOurChip(chip)) return field->Items(chip);
      }
      return std::vector<JsonField>();
    };
    for (const JsonField& on : values("auto_sync")) options.push_back(AutoSyncFlag(on.json() == true));
    for (const JsonField& option : values("compile_options")) options.push_back(option.Text());
  }
  return options;
}

Folder::Kernel Folder::KernelOf(const host::Signature& signature) const {
  Kernel kernel{.options = RepositoryOptions(signature.type)};
  Words names;
  for (const CMakeCall& call : calls_) {
    if (!Applies(call.After("COMPUTE_UNITS") + call.After("COMPUTE_UNIT"))) continue;
    if (call.name == "add_kernel_sources") {
      names = names + call.After("KERNEL_SRC");
      for (const std::string& on : call.After("AUTO_SYNC")) {
        kernel.options.push_back(AutoSyncFlag(Lowercase(on) != "false" && Lowercase(on) != "off"));
      }
      kernel.options = kernel.options + call.After("OPTIONS");
    } else if (call.name == "npu_op_kernel_sources" && call.After("OP_TYPE") == Words{signature.type}) {
      names.push_back(Join(call.After("KERNEL_DIR") + call.After("KERNEL_FILE"), "/"));
    } else if (call.name == "npu_op_kernel_options" || call.name == "add_ops_compile_options") {
      const bool is_ours =
          std::ranges::count(call.arguments, "ALL") + std::ranges::count(call.arguments, signature.type) != 0;
      if (is_ours) kernel.options = kernel.options + call.After("OPTIONS");
    }
  }
  kernel.options = aicsim::Words(Join(kernel.options, " "));
  // The others tune the vendor's compiler.
  std::erase_if(kernel.options, [](const std::string& option) {
    return !option.starts_with("-D") && !option.starts_with("--cce-auto-sync") &&
           !option.starts_with("--cce-simd-vf-fusion=");
  });

  const Words files = Files("op_kernel", ".asc") + Files("op_kernel", ".cpp");
  for (const std::string& name : names) {
    if (const Path file = path_ / "op_kernel" / name; fs::is_regular_file(file)) return kernel.file = file, kernel;
  }
  const std::string stem = Path(signature.kernel_file).filename();
  for (const std::string& file : files) {
    if (Path(file).stem() == stem) kernel.file = file;
  }
  for (auto file = files.rbegin(); kernel.file.empty() && file != files.rend(); ++file) {
    if (ReadFile(*file).find(" " + signature.entry + "(") != std::string::npos) kernel.file = *file;
  }
  if (!kernel.file.empty()) return kernel;
  throw InputError(
      fmt::format("{} has no kernel for {}: it should be op_kernel/{}.cpp", path_.string(), signature.type, stem));
}

}  // namespace aicsim::launch
