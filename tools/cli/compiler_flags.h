// The compiler's flags among the arguments of a subcommand that builds a user's source. Their order matters, so they
// are taken out as they stand before the rest is parsed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/cli/command.h"

namespace aicsim::cli {

// Each spelling of a subcommand's options, and whether it takes a value.
using OwnOptions = std::map<std::string, bool>;

// Throws InputError, naming the nearest of `own`.
[[noreturn]] void RefuseOption(const std::string& word, const OwnOptions& own);

class CompilerFlags {
 public:
  void AddTo(std::vector<Argument>&, Command& command) { command.compiler_flags = this; }

  // Gives the arguments that are left.
  std::vector<std::string> Take(const std::vector<std::string>& arguments, const OwnOptions& own);

  const std::vector<std::string>& Words() const { return flags_; }
  // A compiler's command line: the flags with the positional arguments in their places, and libraries last.
  std::vector<std::string> WithFiles() const;

 private:
  std::vector<std::string> flags_;
  std::vector<std::string> line_;
  std::vector<std::string> libraries_;
};

}  // namespace aicsim::cli
