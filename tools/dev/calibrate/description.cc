#include "tools/dev/calibrate/description.h"

#include <fmt/core.h>

#include <vector>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::calibrate {

// A string of JSON's is one of TOML's too.
std::string DescriptionOf(const sim::Chip& chip, const sim::Chip& before, const std::string& source) {
  const sim::Chip base = sim::Chip::Load(chip.base());
  std::string text = fmt::format("format = 1\nextends = {}\n\n", sim::JsonString(chip.base()));
  for (const auto& [key, figure] : chip.figures()) {
    const sim::Figure& built_in = base.figures().at(key);
    if (figure.number == built_in.number && figure.text == built_in.text) continue;
    const bool moved = figure.number != before.figures().at(key).number;
    text +=
        fmt::format("{} = {{ value = {}, basis = \"{}\", source = {} }}\n", key,
                    figure.is_text ? sim::JsonString(figure.text) : fmt::format("{}", figure.number),
                    Name(moved ? sim::Basis::kFitted : figure.basis), sim::JsonString(moved ? source : figure.source));
  }
  return text;
}

// The files have one figure a line, and their comments must stay.
std::string WithFittedValues(const std::string& toml, const sim::Chip& chip) {
  constexpr std::string_view kOpening = " = { value = ";
  std::string text;
  std::string table;
  for (size_t begin = 0, end = 0; begin < toml.size(); begin = end) {
    end = std::min(toml.find('\n', begin), toml.size() - 1) + 1;
    std::string line = toml.substr(begin, end - begin);
    if (line.starts_with('[')) table = line.substr(1, line.find(']') - 1) + ".";
    const size_t opening = line.find(kOpening);
    const auto found = chip.figures().find(table + line.substr(0, opening));
    if (found != chip.figures().end() && found->second.basis == sim::Basis::kFitted && !found->second.is_text) {
      const size_t value = opening + kOpening.size();
      line.replace(value, line.find(',', value) - value, fmt::format("{}", found->second.number));
    }
    text += line;
  }
  return text;
}

}  // namespace aicsim::calibrate
