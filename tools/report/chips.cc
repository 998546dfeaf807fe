#include "tools/report/chips.h"

#include <fmt/core.h>

#include <array>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::tools {
namespace {

using sim::JsonString;

// JSON's strings and numbers are also TOML's.
std::string ValueText(const sim::Figure& figure) {
  return figure.is_text ? JsonString(figure.text) : fmt::format("{}", figure.number);
}

std::string TomlKey(const std::string& dotted) {
  std::vector<std::string> parts = Split(dotted, '.');
  for (std::string& part : parts) {
    if (Lowercase(part).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
      part = JsonString(part);
  }
  return Join(parts, ".");
}

}  // namespace

std::string ChipsTable(const std::vector<sim::Chip>& chips) {
  constexpr const char* kRow = "{:<17}{:>6}{:>7}{:>11}{:>12}{:>10}{:>8}{:>9}\n";
  std::string text =
      fmt::format(kRow, "chip", "cores", "MHz", "UB bytes", "documented", "reported", "fitted", "assumed");
  for (const sim::Chip& chip : chips) {
    std::array<int, sim::kBasisCount> bases{};
    for (const auto& [key, figure] : chip.figures()) ++bases[static_cast<int>(figure.basis)];
    text += fmt::format(kRow, chip.name(), chip.cores(), chip.clock_mhz(), Grouped(chip.ub_bytes()), bases[0], bases[1],
                        bases[2], bases[3]);
  }
  return text + "The last four columns count each chip's figures by their basis. `aicsim chips NAME` prints them.\n";
}

std::string ChipsJson(const std::vector<sim::Chip>& chips) {
  std::vector<std::string> entries;
  for (const sim::Chip& chip : chips) {
    std::vector<std::string> figures;
    for (const auto& [key, figure] : chip.figures()) {
      figures.push_back(fmt::format(R"(  {}: {{"value": {}, "basis": "{}", "source": {}}})", JsonString(key),
                                    ValueText(figure), Name(figure.basis), JsonString(figure.source)));
    }
    entries.push_back(fmt::format("{{\"name\": {}, \"cores\": {}, \"clock_mhz\": {}, \"figures\": {{\n{}}}}}",
                                  JsonString(chip.name()), chip.cores(), chip.clock_mhz(), Join(figures, ",\n")));
  }
  return fmt::format("{{\"format\": 1, \"chips\": [\n{}]}}\n", Join(entries, ",\n"));
}

std::string ChipToml(const sim::Chip& chip) {
  std::string text = fmt::format("format = 1\nextends = \"{}\"\n\n", chip.base());
  for (const std::string& migration : chip.migrations()) text += "# " + JsonString(migration) + "\n";
  for (const auto& [key, figure] : chip.figures()) {
    text += fmt::format("{} = {{ value = {}, basis = \"{}\", source = {} }}\n", TomlKey(key), ValueText(figure),
                        Name(figure.basis), JsonString(figure.source));
  }
  return text;
}

}  // namespace aicsim::tools
