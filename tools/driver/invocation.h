// A compiler command line in the vendor's spelling, sorted by the step that each word belongs to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isa/core/core_state.h"
#include "tools/driver/process.h"

namespace aicsim::driver {

struct Invocation {
  enum class Goal { kProgram, kSharedLibrary, kStaticLibrary, kObject, kAssembly, kText, kCheck };
  enum class Language { kNone, kAscendC, kHostCxx, kHostC };

  // A source file or, with no language, a word for the linker. Their order matters to it.
  struct Item {
    std::string word;
    Language language = Language::kNone;
  };

  // Throws InputError.
  static Invocation Parse(const Words& words);

  Goal goal = Goal::kProgram;
  std::vector<Item> items;
  std::string output;
  std::optional<isa::Arch> arch;
  std::optional<bool> auto_sync;
  std::optional<bool> vf_fusion;
  bool allows_host_calls = false;
  bool verbose = false;

  // Read after our headers, so as not to upset them: -D and -U as preprocessor lines, and --tiling-header's structs.
  std::string preamble;
  Words search_folders;  // For headers.
  Words forced_includes;
  Words preprocessor_flags;
  Words warning_flags;
  Words code_flags;  // All that a precompiled header must agree with.

  bool write_dependencies = false;
  std::string dependency_file;
  std::string dependency_target;
};

}  // namespace aicsim::driver
