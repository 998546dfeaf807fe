// Builds operators' host code, which is plain C++ written for g++, and remembers the results in the cache.
//
// It is compiled apart from kernels, since its headers differ with and without __CCE_AICORE__, and without
// optimisation, since it runs for microseconds. A step that fails prints its diagnostics and throws InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/driver/cache.h"
#include "tools/operator/folder.h"

namespace aicsim::launch {

// Your copy of opbase: `given`, else $AICSIM_OPBASE, else none. Throws InputError for a folder that is not one.
std::filesystem::path FindOpbase(const std::string& given);
driver::Words OpbaseIncludeFlags(const std::filesystem::path& opbase);

// Whether a header is the system's or ours, and so not the user's.
bool IsSystemHeader(const std::string& path);

class HostBuilder {
 public:
  struct Unit {
    std::string source;
    driver::Words flags;
    bool may_fail = false;  // It is then left out.
    bool is_test = false;   // It includes GoogleTest.
  };
  using Units = std::vector<Unit>;

  // The vendor links operators as libraries, where a second definition is no error and an unused one needs nothing.
  static constexpr const char* kLinkFlag = "-Wl,--gc-sections,--allow-multiple-definition";

  // Of `flags`, only those of the preprocessor are used.
  HostBuilder(std::filesystem::path opbase, const driver::Words& flags);

  // The folder that holds our bin, lib and include folders.
  static std::filesystem::path Prefix();

  Units UnitsOf(const Folder& folder) const;
  // The objects of the units, and of what they draw on: opbase, and other operators whose host headers they include.
  std::vector<driver::Product> Objects(const Units& units, const Folder* folder);
  // The path of a program of those objects. Without a main() of their own they make a planner.
  std::string Program(const Units& units, const Folder* folder, const driver::Words& libraries = {});

 private:
  struct Prelude {
    std::string header;
    std::string identity;  // Of it and the compiler.
  };

  const Prelude& PreludeOf(const Unit& unit);
  std::vector<driver::Product> Compile(const Units& units);
  driver::Product CompileOne(const Unit& unit, const std::string& key);
  Units LentBy(const std::filesystem::path& other, const Folder& folder) const;
  std::optional<std::string> Link(const std::vector<driver::Product>& objects, const driver::Words& libraries,
                                  std::string& diagnostics);

  driver::Cache cache_;
  std::filesystem::path opbase_;
  std::filesystem::path prefix_ = Prefix();
  driver::Words command_;  // The compiler, and the flags that all files share.
  driver::Words user_flags_;
  std::string left_out_;                // The diagnostics of the first unit that was left out.
  std::optional<Prelude> preludes_[2];  // By Unit::is_test.
};

}  // namespace aicsim::launch
