#include "tools/dev/bench/workbench.h"

#include <fmt/core.h>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::bench {

void Workbench::Aicsim(driver::Words arguments) const {
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe").replace_filename("aicsim"));
  Run(arguments);
}

void Workbench::Run(const driver::Words& command) const {
  const std::string program = driver::FindProgram(command[0]);
  if (program.empty()) throw InputError("cannot find " + command[0]);
  if (driver::Run({program, command, {"AICSIM_CACHE=" + Path("cache")}, Path("log")}).status != 0)
    throw InputError(fmt::format("{} failed:\n{}", Join(command, " "), ReadFile(Path("log"))));
}

std::string Workbench::Write(const std::string& name, const std::string& text) const {
  WriteFile(Path(name), text);
  return Path(name);
}

std::string Workbench::CaseTable(int64_t rows) const {
  std::string text = "id,op,dtype,x_shape,y_shape\n";
  for (int64_t row = 0; row < rows; ++row) text += fmt::format("case{0},div,float32,{1},{1}\n", row, 1000 + row % 10);
  return Write("cases.csv", text);
}

std::string RandomFloats(int64_t elements) { return fmt::format("random:float32:{}", elements); }

}  // namespace aicsim::bench
