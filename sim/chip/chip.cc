#include "sim/chip/chip.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "isa/core/core.h"
#include "isa/record/error.h"
#include "sim/chip/retired.h"
#include "sim/chip/toml.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::sim {
namespace {

constexpr int kFormat = 1;
constexpr uint64_t kMaxChipBytes = 1 << 20;
constexpr size_t kMaxKeyBytes = 200;
// toml++ recurses once for each part of a dotted key, and sets no limit on them.
constexpr int64_t kMaxDots = 8192;
constexpr std::string_view kArchitectureKey = "core.architecture";
constexpr std::array kBasisNames = {"documented", "reported", "fitted", "assumed"};

struct BuiltIn {
  std::string_view name;
  std::string_view toml;
};

constexpr BuiltIn kBuiltIns[] = {
    {
        "ascend950",
#include "chips/ascend950.inc"
    },
    {
        "ascend910b",
#include "chips/ascend910b.inc"
    },
};

constexpr std::string_view kParts =
#include "chips/parts.inc"
    ;

const BuiltIn* FindBuiltIn(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltIns, Lowercase(name), &BuiltIn::name);
  return found == std::end(kBuiltIns) ? nullptr : found;
}

std::string Location(const std::string& file, const toml::source_region& at) {
  return fmt::format("{}:{}", file, at.begin.line);
}

toml::table ParseToml(std::string_view text, const std::string& file) {
  if (std::ranges::count(text, '.') > kMaxDots) {
    throw InputError(fmt::format("{}: a chip description may hold {} dots", file, Grouped(kMaxDots)));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}: {}", Location(file, error.source()), error.description()));
  }
}

// A bare value is short for { value = ..., basis = "assumed" }.
Figure ReadFigure(const toml::node& node, const std::string& key, const std::string& file) {
  Figure figure{.location = Location(file, node.source())};
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}: {} {}", figure.location, key, problem));
  };
  const toml::node* value = &node;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [field, unused] : *table) {
      if (field != "value" && field != "basis" && field != "source") {
        throw refuse(fmt::format("has an unknown field '{}'; the fields are value, basis and source", field.str()));
      }
    }
    const auto* basis = std::ranges::find(kBasisNames, Lowercase((*table)["basis"].value_or("assumed")));
    if (basis == kBasisNames.end()) throw refuse("needs a basis of reported, documented, fitted or assumed");
    figure.basis = static_cast<Basis>(basis - kBasisNames.begin());
    figure.source = (*table)["source"].value_or("");
    value = table->get("value");
  }
  if (value->is_string()) {
    figure.is_text = true;
    figure.text = value->as_string()->get();
  } else if (value->is_boolean()) {
    figure.number = value->as_boolean()->get() ? 1 : 0;
  } else if (const std::optional<double> number = value->value<double>()) {
    figure.number = *number;
  } else {
    throw refuse("must be a number, a boolean or a string");
  }
  return figure;
}

void ReadFigures(const toml::table& table, const std::string& prefix, const std::string& file, Chip::Figures& out) {
  for (const auto& [name, node] : table) {
    if (prefix.empty() && (name == "format" || name == "extends" || name == "name")) continue;
    const std::string key = prefix + std::string(name.str());
    if (key.size() > kMaxKeyBytes) {
      throw InputError(fmt::format("{}: a key may have {} bytes", Location(file, node.source()), kMaxKeyBytes));
    }
    if (node.is_table() && !node.as_table()->contains("value")) {
      ReadFigures(*node.as_table(), key + ".", file, out);
    } else {
      out[key] = ReadFigure(node, key, file);
    }
  }
}

std::string AllNames() { return Join(Chip::BuiltInNames()) + ", " + Join(Chip::PartNames()); }

}  // namespace

const char* Name(Basis basis) { return kBasisNames[static_cast<int>(basis)]; }

std::vector<std::string> Chip::BuiltInNames() {
  std::vector<std::string> names;
  for (const BuiltIn& chip : kBuiltIns) names.emplace_back(chip.name);
  return names;
}

std::vector<std::string> Chip::PartNames() {
  std::vector<std::string> names;
  const toml::table parts = toml::parse(kParts);
  for (const auto& [name, part] : parts) names.emplace_back(name.str());
  return names;
}

std::optional<Chip> Chip::Named(std::string_view name) {
  if (const BuiltIn* built_in = FindBuiltIn(name)) {
    Chip chip;
    chip.name_ = chip.base_ = built_in->name;
    ReadFigures(ParseToml(built_in->toml, chip.name_), "", chip.name_, chip.figures_);
    return chip;
  }
  const std::string wanted = Lowercase(name);
  toml::table parts = toml::parse(kParts);
  for (auto&& [key, node] : parts) {
    toml::table& part = *node.as_table();
    const toml::array* also = part["also"].as_array();
    const auto is_wanted = [&](const toml::node& other) { return other.value<std::string>() == wanted; };
    if (key.str() != wanted && (also == nullptr || std::none_of(also->begin(), also->end(), is_wanted))) continue;
    part.erase("also");
    std::optional<Chip> chip = Named(part["extends"].value_or(""));
    chip->name_ = wanted;
    Figures changes;
    ReadFigures(part, "", wanted, changes);
    chip->Change(std::move(changes));
    return chip;
  }
  return std::nullopt;
}

Chip Chip::Load(const std::string& name_or_path, std::string_view settings) {
  std::optional<Chip> chip = Named(name_or_path);
  if (!chip && !name_or_path.ends_with(".toml") && !std::filesystem::exists(name_or_path)) {
    throw InputError(fmt::format("unknown chip '{}': give a TOML file, or one of {}", name_or_path, AllNames()));
  }
  if (!chip) chip = Parse(ReadFile(name_or_path, kMaxChipBytes), name_or_path);
  if (!settings.empty()) chip->Set(settings);
  return std::move(*chip);
}

Chip Chip::Parse(std::string_view toml, const std::string& file) {
  const toml::table table = ParseToml(toml, file);
  if (table.contains("format") && table["format"].value_or(0) != kFormat) {
    throw InputError(fmt::format("{}: this release reads chip descriptions with format = {}", file, kFormat));
  }
  std::optional<Chip> chip = Named(table["extends"].value_or(""));
  if (!chip) {
    throw InputError(fmt::format("{}: a chip description starts with extends = \"NAME\", where NAME is one of {}", file,
                                 AllNames()));
  }
  chip->name_ = table["name"].value_or(std::filesystem::path(file).stem().string());
  Figures changes;
  ReadFigures(table, "", file, changes);
  chip->Change(std::move(changes));
  return std::move(*chip);
}

void Chip::Set(std::string_view settings) {
  Figures changes;
  for (const std::string& setting : Split(settings, ',')) {
    const std::vector<std::string> sides = Split(setting, '=');
    if (sides.size() != 2 || sides[0].size() > kMaxKeyBytes) {
      throw InputError(fmt::format("--set cannot be '{}': write KEY=VALUE, as in hbm.read_gb_per_s=4000", setting));
    }
    const std::string text(Trimmed(sides[1]));
    const std::optional<double> number = text == "true" ? 1 : text == "false" ? 0 : ParseNumber<double>(text);
    changes[std::string(Trimmed(sides[0]))] = {
        .is_text = !number, .number = number.value_or(0), .text = text, .location = "--set"};
  }
  std::vector<std::string> spelt;
  for (const auto& [key, figure] : changes) spelt.push_back(key + "=" + figure.text);
  name_ += " with " + Join(spelt, " ");
  Change(std::move(changes));
}

void Chip::Change(Figures changes) {
  for (auto& [key, figure] : changes) {
    if (FindRetired(key) != nullptr) continue;
    const auto known = figures_.find(key);
    if (known == figures_.end()) {
      std::vector<std::string> keys;
      for (const auto& entry : figures_) keys.push_back(entry.first);
      throw InputError(fmt::format("{}: unknown key {}; the nearest is {}", figure.location, key, Nearest(key, keys)));
    }
    // The other figures that a chip has depend on it.
    if (key == kArchitectureKey && figure.number != known->second.number) {
      throw InputError(fmt::format("{}: {} is {} for {}; start from a chip that has the architecture you want",
                                   figure.location, key, known->second.number, base_));
    }
    const bool is_text = known->second.is_text;
    known->second = std::move(figure);
    if (known->second.is_text != is_text) Refuse(key, is_text ? "a string" : "a number");
  }
  for (auto& [key, figure] : changes) {
    if (const RetiredFigure* retired = FindRetired(key)) Migrate(key, figure, changes.contains(retired->successor));
  }
}

void Chip::Migrate(const std::string& key, Figure figure, bool superseded) {
  const RetiredFigure& retired = *FindRetired(key);
  if (figure.is_text || !(figure.number >= 0)) {
    throw InputError(fmt::format("{}: {} must be a number from 0 up", figure.location, key));
  }
  const auto successor = figures_.find(retired.successor);
  if (successor == figures_.end()) return;
  if (!superseded) {
    figure.number = retired.convert(figure.number, cores(), largest_crowd());
    figure.basis = Basis::kAssumed;
    figure.source = "converted from " + key;
    successor->second = figure;
  }
  migrations_.push_back(fmt::format("{}: {} has given way to {}, which is {} {:.4g}", figure.location, key,
                                    retired.successor, superseded ? "set to" : "taken to be",
                                    successor->second.number));
}

const Figure& Chip::At(std::string_view key) const {
  const auto found = figures_.find(key);
  if (found == figures_.end()) throw InputError(fmt::format("the chip {} has no figure {}", name_, key));
  return found->second;
}

void Chip::Refuse(std::string_view key, std::string_view expected) const {
  throw InputError(fmt::format("{}: {} must be {}", At(key).location, key, expected));
}

double Chip::Number(std::string_view key, double low, double high) const {
  const double number = At(key).number;
  if (!(number >= low && number <= high)) Refuse(key, fmt::format("a number from {} to {}", low, high));
  return number;
}

int64_t Chip::Integer(std::string_view key, int64_t low, int64_t high) const {
  const double number = At(key).number;
  if (number != std::floor(number) || number < static_cast<double>(low) || number > static_cast<double>(high)) {
    Refuse(key, fmt::format("a whole number from {} to {}", low, high));
  }
  return static_cast<int64_t>(number);
}

const std::string& Chip::Text(std::string_view key) const { return At(key).text; }

std::vector<std::string> Chip::Children(std::string_view table) const {
  const std::string prefix = std::string(table) + ".";
  std::vector<std::string> names;
  for (auto it = figures_.lower_bound(prefix); it != figures_.end() && it->first.starts_with(prefix); ++it) {
    std::string name = it->first.substr(prefix.size(), it->first.find('.', prefix.size()) - prefix.size());
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  return names;
}

Chip Chip::With(std::string_view key, double value) const {
  Figure figure = At(key);
  figure.number = value;
  Chip changed = *this;
  changed.figures_.find(key)->second = std::move(figure);
  return changed;
}

isa::Arch Chip::arch() const { return static_cast<isa::Arch>(Integer(kArchitectureKey, 0, UINT16_MAX)); }

uint32_t Chip::ub_bytes() const {
  const int64_t size = Integer("unified_buffer.size_kib", 16, isa::Core::kMaxUbBytes >> 10) << 10;
  return (size - Integer("unified_buffer.reserved_bytes", 0, size / 2)) / isa::kBlockBytes * isa::kBlockBytes;
}

}  // namespace aicsim::sim
