// The variants of a user's program, kernel file or operator folder, as command lines of `aicsim run` or `launch`.
#pragma once

#include <string>
#include <vector>

#include "tools/tuner/sweep.h"

namespace aicsim::tools {

class Variants {
 public:
  // `words` are those of either subcommand. Throws InputError if they name no source or folder.
  Variants(std::vector<std::string> words, std::vector<SweepAxis> axes);

  bool has_references() const;  // Whether --expect judges each run.
  // Whether it makes sense to run it with no swept value: a kernel file that is given no blocks gets only one.
  bool is_whole() const;

  // Fills the run's folder. Runs may be made at once, so none writes the files that the words name.
  void Run(const SweepRun& run) const;
  // Runs it once more if the words name files to write, and gives the status.
  int WriteFiles(const SweepRun& run) const;

  // What to add to the command line for a run that has been made.
  std::string Flags(const SweepRun& run) const;

 private:
  using Words = std::vector<std::string>;

  Words Command(const Words& words, const SweepPoint& point) const;
  Words Environment(const SweepPoint& point) const;

  std::vector<SweepAxis> axes_;
  Words words_;
  Words without_files_;
  Words arguments_;  // From "--" on.
  std::string target_;
  bool is_launched_ = false;
};

}  // namespace aicsim::tools
