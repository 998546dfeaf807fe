// Runs the `aicsim` that lies beside the benchmark, with a scratch folder and a build cache of its own.
#pragma once

#include <string>

#include "tools/driver/process.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::bench {

class Workbench {
 public:
  // Both throw unless the program succeeds.
  void Aicsim(driver::Words arguments) const;
  void Run(const driver::Words& command) const;

  std::string Path(const std::string& name) const { return scratch_ / name; }
  // Gives the file's path.
  std::string Write(const std::string& name, const std::string& text) const;
  // A table of so many small divisions.
  std::string CaseTable(int64_t rows) const;

 private:
  driver::ScratchFolder scratch_;
};

// The spelling of random float32 data.
std::string RandomFloats(int64_t elements);

}  // namespace aicsim::bench
