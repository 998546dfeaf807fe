// An operator's folder: which of its files belong to a chip, and how its own build files say to compile them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "isa/core/core_state.h"
#include "sim/host/framework/signature.h"
#include "tools/operator/cmake_calls.h"

namespace aicsim::launch {

class Folder {
 public:
  using Path = std::filesystem::path;
  using Words = std::vector<std::string>;

  // Throws InputError unless it has an op_host folder.
  Folder(const Path& path, isa::Arch arch);

  const Path& path() const { return path_; }
  const Path& repository() const { return repository_; }  // Empty for an operator on its own.
  isa::Arch arch() const { return arch_; }

  // The files with that suffix under `below`, less those of other chips and of op_api. The chip's own come last.
  Words Files(const Path& below, const std::string& suffix) const;
  // Its OpDef, shape inference and tiling.
  Words HostSources() const;
  Words HostIncludeFlags() const;
  // The operators that its build names as DEPENDENCIES, as far as they exist.
  std::vector<Path> Dependencies() const;

  struct Kernel {
    std::string file;
    Words options;  // Such as -DN=8, --cce-auto-sync=off and --cce-simd-vf-fusion=true.
  };
  Kernel KernelOf(const host::Signature& signature) const;

 private:
  bool IsOurChip(const std::string& name) const;
  bool Applies(const Words& chips) const;
  Words RepositoryOptions(const std::string& type) const;

  Path path_;
  Path repository_;
  isa::Arch arch_;
  std::vector<CMakeCall> calls_;
  Words chip_folders_;
};

}  // namespace aicsim::launch
