#include "tools/dev/calibrate/measurements.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/json_field.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/dev/calibrate/description.h"
#include "tools/driver/scratch_folder.h"
#include "tools/process/children.h"
#include "tools/process/memory_file.h"

namespace aicsim::calibrate {
namespace {

namespace fs = std::filesystem;

constexpr double kPriorFactor = 1.5;

// Runs aicsim with a subcommand and its arguments, and returns the profile.
sim::Profile RunOn(const sim::Chip& chip, const std::string& aicsim, const fs::path& folder, const JsonField& command) {
  const driver::ScratchFolder scratch;
  const std::string description = fs::absolute(scratch / "chip.toml"), profile = fs::absolute(scratch / "profile.json");
  const tools::MemoryFile output;
  WriteFile(description, DescriptionOf(chip, chip, ""));

  std::vector<std::string> words = {aicsim};
  for (const JsonField& word : command.Items()) words.push_back(word.Text());
  if (words.size() < 3) command.Refuse(R"(needs a subcommand and its arguments, as in ["run", "add.asc"])");
  words.insert(words.begin() + 2, {"--chip", description, "--json", profile, "--no-check"});
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  tools::Children children;
  children.Start([&] {
    dup2(output.descriptor(), STDOUT_FILENO);
    dup2(output.descriptor(), STDERR_FILENO);
    if (chdir(folder.c_str()) == 0) execv(argv[0], argv.data());
    std::perror(argv[0]);
    return 127;
  });
  if (const int status = children.Wait().status; status != 0) {
    command.Refuse(fmt::format("aicsim ended with status {}:\n{}", status, Trimmed(ReadFile(output.path()))));
  }
  return sim::ProfileFromJson(ReadFile(profile), "aicsim's profile");
}

Case ReadCase(const JsonField& field, const std::string& chip, const std::string& aicsim, const fs::path& folder) {
  field.AllowOnly({"name", "family", "command", "launch", "measured", "note"});
  const std::string name = field["name"].Text();
  const std::optional<JsonField> family = field.Find("family");
  const JsonField measured = field["measured"];
  Case result{.whole_kernel = true};
  JsonField::Names keys;
  std::vector<LaunchFigure> figures;
  for (const LaunchFigure& figure : kLaunchFigures) {
    keys.emplace_back(figure.key);
    const std::optional<JsonField> time = measured.Find(figure.key);
    if (!time) continue;
    if (!(time->Number() > 0)) time->Refuse("must be above 0 microseconds; leave out the time of an idle pipe");
    figures.push_back(figure);
    result.points.push_back({figure.quantity, chip, family ? family->Text() : name, name, 'A', time->Number()});
  }
  measured.AllowOnly(keys);
  if (figures.empty()) measured.Refuse("needs at least one of " + Join(keys));
  if (result.points.front().family.empty()) field.Refuse("its name and family may not be empty");

  const int64_t number = field.Integer("launch", 1, INT32_MAX, 0);
  result.predict = [=, command = field["command"]](const sim::Chip& candidate) {
    const sim::Profile profile = RunOn(candidate, aicsim, folder, command);
    const int64_t launches = std::ssize(profile.launches);
    if (number == 0 ? launches != 1 : number > launches) {
      field.Refuse(fmt::format("the program makes {} launch{}: say with \"launch\", from 1, which was measured",
                               launches, launches == 1 ? "" : "es"));
    }
    std::vector<double> values;
    for (const LaunchFigure& figure : figures)
      values.push_back(figure.Of(profile, profile.launches[std::max<int64_t>(number - 1, 0)]));
    return values;
  };
  return result;
}

}  // namespace

Measurements ReadMeasurements(const std::string& path, const std::string& aicsim) {
  constexpr uint64_t kMaxFileBytes = 1 << 20;
  const JsonField root = JsonField::Parse(ReadFile(path, kMaxFileBytes), path);
  root.AllowOnly({"format", "chip", "figures", "cases", "note"});
  if (root.Integer("format", 0, INT32_MAX, 1) != 1) root.Refuse("this release reads measurements with \"format\": 1");
  const fs::path folder = fs::absolute(path).parent_path();
  const std::string chip = root["chip"].Text();
  Measurements result{sim::Chip::Load(chip.ends_with(".toml") ? (folder / chip).string() : chip)};

  const sim::Chip::Figures& figures = result.chip.figures();
  if (!root.Find("figures")) result.priors = PriorsAround(result.chip, kPriorFactor);
  for (const JsonField& key : root.Items("figures")) {
    const auto figure = figures.find(key.Text());
    if (figure == figures.end()) {
      std::vector<std::string> keys;
      for (const auto& entry : figures) keys.push_back(entry.first);
      key.Refuse(fmt::format("the chip has no such figure; the nearest is {}", Nearest(key.Text(), keys)));
    }
    if (figure->second.number <= 0) key.Refuse("only a number above 0 can be fitted");
    result.priors[key.Text()] = {figure->second.number, kPriorFactor};
  }
  if (result.priors.empty()) root.Refuse("names no figures to fit");
  for (const JsonField& field : root["cases"].Items()) {
    result.cases.push_back(ReadCase(field, result.chip.name(), aicsim, folder));
  }
  if (result.cases.empty()) root.Refuse("has no cases");
  return result;
}

}  // namespace aicsim::calibrate
