#include "tools/dev/calibrate/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>

#include "sim/io/spelling.h"
#include "tools/dev/calibrate/kernels/job.h"
#include "tools/dev/calibrate/recording.h"
#include "tools/dev/calibrate/table.h"

namespace aicsim::calibrate {
namespace {

// The scalar loops of the add family run on this share of their rows, and their times are scaled back up.
constexpr int kScalarShrink = 128;
constexpr int kRegionCalls = 1000;

Families FamiliesOf(const Unit& unit, const sim::Chip& chip) {
  using enum isa::Arch;
  if (&unit == &kThreadUnit) return chip.arch() == k950 ? ThreadFamilies() : Families();
  if (&unit == &kCubeUnit) return chip.arch() == k950 ? CubeFamilies<k950>() : CubeFamilies<k910B>();
  return chip.arch() == k950 ? VectorFamilies<k950>() : VectorFamilies<k910B>();
}

Row ParamsOf(const nlohmann::json& record, const std::string& name) {
  Row params = {{"case", name}, {"calls", std::to_string(kRegionCalls)}};
  const nlohmann::json flat = record["params"].flatten();
  for (const auto& [pointer, value] : flat.items()) {
    std::string key = pointer.substr(1);
    std::ranges::replace(key, '/', '.');
    params[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  if (params.contains("blocks")) params["cores"] = params["blocks"];
  params["shrunk_by"] = std::to_string(params["compute"] == "scalar" ? kScalarShrink : 1);
  return params;
}

// Those of a case's figures that the model gives in the same sense.
nlohmann::json ComparableFigures(const Unit& unit, const sim::Chip& chip, const nlohmann::json& record, Row& params) {
  nlohmann::json measured = record["measured"];
  if (measured.contains("vec_ratio"))
    measured["vec_us"] = measured.value("vec_ratio", 0.0) * measured.value("task_us", 0.0);
  if (params["shrunk_by"] != "1") measured.erase("vec_us");
  if (&unit == &kVectorUnit) return measured;
  measured.erase("scalar_us");  // Most of it is the vendor's own code.
  if (&unit == &kThreadUnit) {
    for (const char* key : {"mte2_us", "mte3_us"}) measured.erase(key);
    if (params.contains("blocks") && std::stoi(params["blocks"]) > chip.cores())
      measured.erase("vec_us");  // Of one block.
  } else if (params["unit_flag"] != "false" && !params.contains("scale_factor_k")) {
    measured.erase("fixpipe_us");  // The vendor counts the wait for the unit flag.
  }
  return measured;
}

// A case says in its variant whether its build turned fusion off.
Case KernelCase(const Unit& unit, const sim::Chip& chip, const std::string& family, const nlohmann::json& record) {
  const std::vector<std::string> words = Split(record["id"].get<std::string>(), '/');
  const std::string name = words.size() == 3 && &unit == &kThreadUnit ? words[1] + "_" + words[2] : words.back();
  Row params = ParamsOf(record, name);
  const int scale = std::stoi(params["shrunk_by"]);
  const nlohmann::json measured = ComparableFigures(unit, chip, record, params);

  Case result{.whole_kernel = true};
  std::vector<std::function<double(const Recording::Outcome&)>> readings;
  const auto add = [&](const Quantity& quantity, const char* key, auto reading) {
    if (!measured.contains(key)) return;
    result.points.push_back({&quantity, chip.name(), family, name, record.value("grade", "")[0], measured[key]});
    readings.emplace_back(reading);
  };
  for (const LaunchFigure& figure : kLaunchFigures) {
    add(*figure.quantity, figure.key, [=](const Recording::Outcome& outcome) {
      return scale * figure.Of(outcome.profile, outcome.profile.launches.back());
    });
  }
  for (const char* key : {"cycles_per_call", "inferred_cycles_per_call"})
    add(kRegionCycles, key, [](const Recording::Outcome& outcome) { return outcome.region_cycles / kRegionCalls; });
  for (const auto& [key, pipe] : {std::pair("clock_cycles", isa::Pipe::kVector), {"mac_cycles", isa::Pipe::kCube}}) {
    add(kRegionCycles, key, [pipe](const Recording::Outcome& outcome) {
      return static_cast<double>(outcome.profile.launches.back().core_times.front().pipes[pipe].busy);
    });
  }

  Recording::Setting setting{.vf_fusion = !record.value("variant", "").ends_with("fusion false"),
                             .warm = record.value("launch", 1) > 1};
  const Family kernel = FamiliesOf(unit, chip).at(family);
  const auto shorter = std::make_shared<Recording>(chip, kernel, params, setting);
  if (shorter->empty()) return {};
  setting.parts = 3;
  const auto longer = shorter->all_parts() == 1 ? nullptr : std::make_shared<Recording>(chip, kernel, params, setting);
  result.predict = [=](const sim::Chip& candidate) {
    const Recording::Outcome first = shorter->Time(candidate), second = longer ? longer->Time(candidate) : first;
    std::vector<double> values;
    for (const auto& reading : readings)
      values.push_back(std::lerp(reading(first), reading(second), (shorter->all_parts() - 1.0) / (setting.parts - 1)));
    return values;
  };
  return result;
}

// Of the curves' many sizes, the powers of two that fit in UB. The 910B3 is another part.
void AddCopySweeps(const std::string& data, const sim::Chip& chip, Cases& cases) {
  constexpr int kCalls = 20;
  for (Row& row : ReadTable(data + "/kernels/dma_size_sweeps.csv")) {
    const auto kib = static_cast<unsigned>(std::stoi(row["kib"]));
    if (row["chip"] != (chip.arch() == isa::Arch::k950 ? "Ascend950" : "Ascend910B1")) continue;
    if (row["direction"] == "ub_to_ub" || !std::has_single_bit(kib) || kib > 128) continue;
    row.insert({{"cores", "1"}, {"calls", std::to_string(kCalls)}});
    const auto recording =
        std::make_shared<Recording>(chip, FamiliesOf(kVectorUnit, chip).at("copy_sweep"), row, Recording::Setting());
    cases.push_back(
        {{{&kCopyTime, chip.name(), row["direction"], row["kib"] + " KiB", 'B', std::stod(row["ns_per_copy"])}},
         [recording](const sim::Chip& candidate) {
           return std::vector{recording->Time(candidate).region_cycles / kCalls / candidate.clock_mhz() * 1000};
         }});
  }
}

}  // namespace

bool Unit::Has(std::string_view key) const {
  const auto is_under = [&](const Unit& unit) { return key.substr(0, key.find('.')) == unit.name; };
  return this == &kVectorUnit ? !is_under(kThreadUnit) && !is_under(kCubeUnit) : is_under(*this);
}

Points Predict(const Cases& cases, const sim::Chip& chip) {
  Points points;
  for (const Case& one : cases) {
    const std::vector<double> values = one.predict(chip);
    for (size_t i = 0; i < values.size(); ++i) points.emplace_back(one.points[i]).predicted = values[i];
  }
  return points;
}

Cases PublishedCases(const std::string& data, const Unit& unit, const std::string& chip_name,
                     const std::string& filter) {
  const sim::Chip chip = sim::Chip::Load(chip_name);
  const bool is_950 = chip.arch() == isa::Arch::k950;
  Cases cases;
  for (const auto& [family, unused] : FamiliesOf(unit, chip)) {
    if (family == "copy_sweep") continue;
    const nlohmann::json file =
        nlohmann::json::parse(ReadFile(fmt::format("{}/{}/{}.json", data, unit.folder, family)));
    for (const nlohmann::json& record : file["cases"]) {
      if (record["chip"] != (is_950 ? "Ascend950PR" : "Ascend910B") || record["grade"] == "C") continue;
      if (record.value("id", "").find(filter) != std::string::npos)
        cases.push_back(KernelCase(unit, chip, family, record));
    }
  }
  std::erase_if(cases, [](const Case& one) { return one.points.empty(); });
  if (!filter.empty() || &unit != &kVectorUnit) return cases;
  AddCopySweeps(data, chip, cases);
  if (!is_950) cases.push_back(InstructionCase(data));
  return cases;
}

Points PointsOf(const std::vector<vf::Listing>& listings) {
  Points points;
  for (const vf::Listing& listing : listings) {
    for (const vf::Case& one : listing.cases) {
      if (one.reference_cycles == 0 || one.loose) continue;
      points.push_back({&kListingCycles, "ascend950", listing.family, one.name, 'A', one.reference_cycles,
                        static_cast<double>(one.Cycles())});
    }
  }
  return points;
}

}  // namespace aicsim::calibrate
