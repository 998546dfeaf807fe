// The steps from sources to a program, run on clang and remembered in the cache:
//
//   source -> preprocess after the prelude -> rewrite -> compile, with the pass -> link to the runtime
//
// A step that fails prints the compiler's diagnostics and throws InputError.
#pragma once

#include <optional>
#include <string>

#include "tools/driver/cache.h"
#include "tools/driver/invocation.h"

namespace aicsim::driver {

class Builder {
 public:
  Builder(const Invocation& invocation, Cache& cache);

  // Standard C++, after the prelude.
  std::string Text(const Invocation::Item& source);
  // An object, or assembly if that is the goal.
  Product Compile(const Invocation::Item& source);
  // Compiles all sources, and gives the path of the program or library that is the goal.
  std::string Link();

 private:
  struct Prelude {
    Words to_preprocess;
    Words to_compile;
    bool is_precompiled;  // Not where the cache cannot keep it.
  };

  // A source that has code for cube cores is compiled once for each kind of core.
  enum class Side { kOnly, kVector, kCube };

  void RequirePass();
  const Prelude& ThePrelude();
  Words CodeFlags(Invocation::Language language) const;
  Words PreprocessCommand(const Invocation::Item& source, Side side = Side::kOnly);
  std::string Preprocess(const Invocation::Item& source, Side side = Side::kOnly);
  std::string Rewrite(const std::string& text, Side side = Side::kOnly) const;
  bool HasCubeCode(const Invocation::Item& source, std::string_view text) const;
  std::string CompileText(Words command, const Words& context, const std::string& text);
  void Execute(const Words& command, const std::string& failure);

  const Invocation& invocation_;
  Cache& cache_;
  isa::Arch arch_;
  std::filesystem::path prefix_;  // Holds our bin, lib and include folders.
  Words compiler_;
  std::string pass_;
  bool is_kernel_test_;
  std::string preamble_;
  Words operator_folders_;  // Searched for headers after those that the user gave.
  std::string identity_;    // Of all that is not in the invocation: our place, the compiler and its environment.
  std::optional<Prelude> prelude_;
};

}  // namespace aicsim::driver
