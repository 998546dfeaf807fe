#include "sim/host/framework/kernel_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "isa/record/error.h"
#include "sim/host/framework/aclnn.h"
#include "sim/host/framework/instance_types.h"
#include "sim/host/framework/registry.h"
#include "sim/host/include/graph/types.h"
#include "sim/host/platform.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

namespace fs = std::filesystem;

struct PlacedLibrary {
  fs::path folder;
  KernelLibrary library;
};

std::vector<PlacedLibrary>& KernelLibraries() {
  static std::vector<PlacedLibrary> libraries;
  return libraries;
}

// The folder of the shared library in which an address lies.
fs::path FolderOf(const void* address) {
  Dl_info module{};
  dladdr(address, &module);
  return fs::weakly_canonical(module.dli_fname).parent_path();
}

std::vector<std::string> TextsFor(const std::vector<KernelLibrary::Entry>& entries, const Signature& signature) {
  const std::string chip = Lowercase(ThePlatform().Text("version", "Short_SoC_version"));
  std::vector<std::string> texts;
  for (const KernelLibrary::Entry& entry : entries) {
    const bool is_ours = entry.type.empty() || entry.type == signature.type;
    if (is_ours && (entry.chip.empty() || Lowercase(entry.chip).starts_with(chip))) texts.push_back(entry.text);
  }
  return texts;
}

// The kernel's file, and then its options.
std::vector<std::string> SourceOf(const Signature& signature) {
  for (const auto& [folder, library] : KernelLibraries()) {
    std::vector<std::string> places = TextsFor(library.sources, signature);
    places.emplace_back(".");
    for (const std::string& place : places) {
      const fs::path file =
          fs::is_directory(folder / place) ? folder / place / (signature.kernel_file + ".cpp") : folder / place;
      if (!fs::is_regular_file(file)) continue;
      std::vector<std::string> words = TextsFor(library.options, signature);
      words.insert(words.begin(), file);
      return words;
    }
  }
  throw InputError(fmt::format("no npu_op_kernel_library of the package has {}.cpp", signature.kernel_file));
}

bool Succeeds(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) return false;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

const sim::OperatorKernel* Compiled(std::vector<std::string> command, const Signature& signature) {
  std::string scratch = fs::temp_directory_path() / "aicsim-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr)
    throw InputError("cannot make a folder in " + fs::temp_directory_path().string());
  WriteFile(scratch + "/lists.h", TilingLists());
  command.insert(command.end(), {"--tiling-header", scratch + "/lists.h", "--library", scratch + "/kernel.so"});
  void* module = Succeeds(command) ? dlopen((scratch + "/kernel.so").c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  fs::remove_all(scratch);
  if (module != nullptr)
    return reinterpret_cast<const sim::OperatorKernel* (*)()>(dlsym(module, "AicsimOperatorKernel"))();
  const char* why = dlerror();
  throw InputError(fmt::format("cannot build the kernel of {}{}{}", signature.type, why != nullptr ? ": " : "",
                               why != nullptr ? why : ""));
}

}  // namespace

bool AddKernelLibrary(KernelLibrary library) {
  KernelLibraries().push_back({FolderOf(library.folder) / library.folder, std::move(library)});
  return true;
}

sim::OperatorKernel LoadKernel(const Signature& signature, const Plan& plan) {
  const std::vector<std::string> source = SourceOf(signature);
  std::vector<std::string> command = {FolderOf(reinterpret_cast<const void*>(&Succeeds)) / "../bin/aicsim",
                                      "launch",
                                      source[0],
                                      "--op",
                                      signature.type,
                                      "--entry",
                                      signature.entry,
                                      "--tiling-key",
                                      std::to_string(plan.key),
                                      "--npu-arch=dav-" + ThePlatform().Text("version", "NpuArch")};
  for (const InstanceType& type : InstanceTypes(signature, plan)) {
    command.insert(command.end(), {"--dtype", type.name + "=" + Name(type.dtype), "--format",
                                   type.name + "=" + ge::GetFormatName(static_cast<ge::Format>(type.format))});
  }
  for (const std::string& option : source) {
    if (option.starts_with("-D") || option.starts_with("-I")) command.push_back(option);
  }

  static auto& loaded = *new std::map<std::vector<std::string>, const sim::OperatorKernel*>;
  if (!loaded.contains(command)) loaded[command] = Compiled(command, signature);
  sim::OperatorKernel kernel = *loaded[command];
  for (const std::string& option : source) {
    const bool is_on = !option.ends_with("=off") && !option.ends_with("=false");
    if (option.starts_with("--cce-auto-sync")) kernel.info.auto_sync = is_on ? sim::AutoSync::kOn : sim::AutoSync::kOff;
    if (option.starts_with("--cce-simd-vf-fusion")) kernel.info.vf_fusion = is_on;
  }
  return kernel;
}

}  // namespace aicsim::host
