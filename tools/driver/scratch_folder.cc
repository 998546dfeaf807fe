#include "tools/driver/scratch_folder.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "isa/record/error.h"
#include "tools/driver/process.h"

namespace aicsim::driver {

ScratchFolder::ScratchFolder() : ScratchFolder(Variable("TMPDIR", "/tmp")) {}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "aicsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot make a temporary folder in {}: {}", parent.string(), std::strerror(errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace aicsim::driver
