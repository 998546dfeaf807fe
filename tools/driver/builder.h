// The steps from sources to a program, run on the host's g++ or clang and remembered in the cache:
//
//   source -> preprocess after the prelude -> rewrite -> compile against the precompiled prelude -> link to the runtime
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
    std::string header;       // What the preprocessor is to include.
    std::string precompiled;  // Empty where the cache cannot keep one.
  };

  const Prelude& ThePrelude();
  Words CodeFlags(Invocation::Language language) const;
  // Whether the prelude comes out of the preprocessor as text, and must give way to its precompiled form.
  bool CutsPrelude(const Invocation::Item& source);
  std::string PreambleFile();
  Words PreprocessCommand(const Invocation::Item& source);
  std::string Preprocess(const Invocation::Item& source);
  std::string Rewrite(const std::string& text) const;
  void Execute(const Words& command, const std::string& failure);

  const Invocation& invocation_;
  Cache& cache_;
  isa::Arch arch_;
  std::filesystem::path prefix_;  // Holds our bin, lib and include folders.
  Words compiler_;
  bool is_clang_;
  std::string preamble_;
  std::string identity_;  // Of all that is not in the invocation: our place, the compiler and its environment.
  std::optional<Prelude> prelude_;
};

}  // namespace aicsim::driver
