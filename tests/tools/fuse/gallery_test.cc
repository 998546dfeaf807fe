// The gallery of docs/fuse.md. It runs at the decode shape, on the chips in turn. AICSIM_FUSE_GALLERY=1 runs it at both
// shapes on both chips, holds the page to what it finds, and prints the page's table of times.
#include <fmt/core.h>

#include <cstdlib>

#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tests/tools/fuse/checked_run.h"

namespace aicsim::fuse {
namespace {

struct Exhibit {
  std::string name;
  std::string expression;
  std::string inputs;
  std::vector<std::string> times;  // "TIME / BOUND", on each chip at each shape.
};

std::vector<Exhibit> Gallery() {
  const std::string page = ReadFile("docs/fuse.md");
  const size_t start = page.find("## Gallery");
  std::vector<Exhibit> gallery;
  for (std::string line : Split(page.substr(start, page.find("\n## ", start) - start), '\n')) {
    const bool defines = std::erase(line, '`') > 0;
    std::vector<std::string> cells;
    for (const std::string& cell : Split(line, '|')) cells.emplace_back(Trimmed(cell));
    if (cells.size() < 4) continue;
    if (defines) gallery.push_back({cells[1], cells[2], cells[3]});
    for (Exhibit& exhibit : gallery) {
      if (!defines && exhibit.name == cells[1]) exhibit.times.assign(cells.begin() + 2, cells.begin() + 6);
    }
  }
  return gallery;
}

sim::LaunchProfile Launch(const Exhibit& exhibit, const char* chip, const char* rows) {
  Tensors tensors;
  Scalars scalars;
  for (const std::string& input : Words(exhibit.inputs)) {
    std::vector<std::string> sides = Split(input, '=');
    if (sides[0] == "eps") scalars["eps"] = {DType::kF64, {std::stod(sides[1])}};
    if (sides[1].starts_with('N')) sides[1].replace(0, 1, rows);
    if (sides[0] != "eps") tensors.emplace(sides[0], Random(DType::kBF16, tools::ParseShape(sides[1]), tensors.size()));
  }
  sim::Options options{.threads = 1};
  options.chip = chip;
  const sim::Profile profile = RunChecked(exhibit.expression, tensors, {}, options, scalars).profile.value();
  EXPECT_TRUE(profile.findings.empty());
  EXPECT_EQ(profile.launches.size(), 1U);
  return profile.launches.at(0);
}

TEST(Gallery, IsRightCleanAndAsFastAsThePageSays) {
  const bool is_whole = std::getenv("AICSIM_FUSE_GALLERY") != nullptr;
  const std::vector<Exhibit> gallery = Gallery();
  ASSERT_EQ(gallery.size(), 10U);
  for (size_t i = 0; i < gallery.size(); ++i) {
    std::string row = "| " + gallery[i].name + " |";
    for (size_t column = 0; column < 4; ++column) {
      // One prefill on each chip stands for the rest.
      if (!is_whole && column != i % 2 * 2 + (i < 2 ? 1 : 0)) continue;
      SCOPED_TRACE(fmt::format("{}, column {}", gallery[i].name, column + 1));
      const sim::LaunchProfile launch =
          Launch(gallery[i], column < 2 ? "ascend950" : "ascend910b", column % 2 == 0 ? "8" : "4096");
      row += fmt::format(" {:.1f} / {:.1f} |", launch.task_us, launch.bound_us);
      const std::vector<std::string> stated = Split(gallery[i].times.at(column), '/');
      EXPECT_LT(launch.task_us / launch.bound_us,
                (is_whole ? 1.05 : 1.25) * std::stod(stated.at(0)) / std::stod(stated.at(1)));
    }
    if (is_whole) fmt::print("{}\n", row);
  }
}

}  // namespace
}  // namespace aicsim::fuse
