// Looks for an operator's bugs by running it under the sanitizer: over its own case table, or over awkward shapes.
//
// Shapes come from a pattern, in which a capital letter stands for an extent: x=float16:MxN gamma=float16:N.
#pragma once

#include <string>
#include <vector>

#include "tools/cases/case_runner.h"
#include "tools/operator/folder_cases.h"

namespace aicsim::launch {

class Sweep {
 public:
  // The request's inputs and outputs are the pattern. Without them, and without a table or with `ignores_table`, it
  // tries common patterns until the operator takes one. Throws InputError.
  Sweep(const Request& request, const sim::Settings& settings, bool ignores_table);

  const std::vector<FolderCase>& cases() const { return cases_; }
  // Builds its kernel, so that one that does not compile is one error and not one for each case.
  void Build(const FolderCase& test) const;
  // It fails on an error, on an output that is left partly unwritten, and on a crash in tiling.
  tools::CaseOutcome Run(const FolderCase& test, int threads) const;
  // A case of the same pattern that also fails, and is as small as a few tries can make it.
  FolderCase Shrunk(FolderCase failing, int timeout_seconds) const;
  // The `aicsim launch` command that repeats it.
  std::string Command(const FolderCase& test) const;

 private:
  struct Pattern {
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  Request RequestOf(const FolderCase& test) const;
  FolderCase CaseOf(size_t pattern, const std::map<char, int64_t>& extents) const;
  std::map<char, int64_t> PlainExtents(const Pattern& pattern) const;
  void GuessPatterns();
  void AddShapes(size_t pattern);

  Request request_;
  sim::Settings settings_;  // As given.
  Operator op_;
  std::vector<Pattern> patterns_;
  std::vector<FolderCase> cases_;
};

}  // namespace aicsim::launch
