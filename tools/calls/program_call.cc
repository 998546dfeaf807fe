#include "tools/calls/program_call.h"

#include <filesystem>

#include "sim/io/file.h"
#include "sim/profile/json.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::tools {

ProgramResult RunForProfile(driver::Program program) {
  std::optional<OutputFile> wanted;
  if (!program.settings.json.empty()) wanted.emplace(program.settings.json);
  const driver::ScratchFolder scratch;
  program.settings.json = scratch / "profile.json";

  ProgramResult result{driver::BuildAndRun(program)};
  if (!std::filesystem::exists(program.settings.json)) return result;
  const std::string text = ReadFile(program.settings.json);
  result.profile = sim::ProfileFromJson(text, "the program's profile");
  if (wanted) wanted->Commit(text);
  return result;
}

int RunWithPages(const driver::Program& program, const Pages& pages) {
  if (!pages.any()) return driver::BuildAndRun(program);
  const ProgramResult result = RunForProfile(program);
  if (result.profile) pages.Write(*result.profile);
  return result.status;
}

}  // namespace aicsim::tools
