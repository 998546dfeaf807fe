#include "tools/report/pages.h"

#include <fmt/core.h>

#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "tools/report/html.h"
#include "tools/report/msprof.h"

namespace aicsim::tools {
namespace {

void MakeFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

}  // namespace

void Pages::Try() const {
  ReserveOutput(html);
  if (!html.empty()) const OutputFile trial(html);
  if (msprof.empty()) return;
  for (const std::string& name : MsprofNames()) ReserveOutput(std::filesystem::path(msprof) / name);
  MakeFolder(msprof);
  const OutputFile trial(msprof + "/OpBasicInfo.csv");
}

void Pages::Write(const sim::Profile& profile) const {
  if (!html.empty()) WriteFile(html, HtmlPage(profile));
  if (msprof.empty()) return;
  for (const auto& [name, text] : MsprofFiles(profile)) {
    const std::filesystem::path path = std::filesystem::path(msprof) / name;
    if (name.find('/') != std::string::npos) ReserveOutput(path);  // Only the run tells its folder.
    MakeFolder(path.parent_path());
    WriteFile(path, text);
  }
}

}  // namespace aicsim::tools
