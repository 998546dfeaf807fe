// A private folder that goes when this does, also if the process is asked to stop.
#pragma once

#include <filesystem>
#include <string>

#include "tools/process/children.h"

namespace aicsim::driver {

class ScratchFolder {
 public:
  ScratchFolder();  // In $TMPDIR, else /tmp.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ~ScratchFolder();

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  tools::StopHold hold_;
  std::filesystem::path path_;
};

}  // namespace aicsim::driver
