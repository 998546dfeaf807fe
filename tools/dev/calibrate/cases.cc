#include "tools/dev/calibrate/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <nlohmann/json.hpp>

#include "tools/dev/calibrate/kernels/job.h"
#include "tools/dev/calibrate/recording.h"
#include "tools/dev/calibrate/table.h"

namespace aicsim::calibrate {
namespace {

// The scalar loops of the add family run on this share of their rows, and their times are scaled back up.
constexpr int kScalarShrink = 128;
constexpr int kRegionCalls = 1000;

std::map<std::string, Family> FamiliesOf(const sim::Chip& chip) {
  return chip.arch() == isa::Arch::k950 ? Families<isa::Arch::k950>() : Families<isa::Arch::k910B>();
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

// A case says in its variant whether its build turned fusion off.
Case KernelCase(const sim::Chip& chip, const std::string& family, const nlohmann::json& record) {
  const std::string id = record["id"];
  const std::string name = id.substr(id.rfind('/') + 1);
  Row params = ParamsOf(record, name);
  const int scale = std::stoi(params["shrunk_by"]);
  nlohmann::json measured = record["measured"];
  if (measured.contains("vec_ratio"))
    measured["vec_us"] = measured.value("vec_ratio", 0.0) * measured.value("task_us", 0.0);
  if (scale > 1) measured.erase("vec_us");

  Case result{.whole_kernel = true};
  const auto add = [&](const Quantity& quantity, const char* key) {
    if (!measured.contains(key)) return false;
    result.points.push_back({&quantity, chip.name(), family, name, record.value("grade", "")[0], measured[key]});
    return true;
  };
  std::vector<LaunchFigure> figures;
  for (const LaunchFigure& figure : kLaunchFigures) {
    if (add(*figure.quantity, figure.key)) figures.push_back(figure);
  }
  const bool has_region = add(kRegionCycles, "cycles_per_call") || add(kRegionCycles, "inferred_cycles_per_call");
  const Recording::Setting setting{.vf_fusion = !record.value("variant", "").ends_with("fusion false"),
                                   .warm = record.value("launch", 1) > 1};
  const auto recording = std::make_shared<Recording>(chip, FamiliesOf(chip).at(family), std::move(params), setting);
  result.predict = [=](const sim::Chip& candidate) {
    const Recording::Outcome outcome = recording->Time(candidate);
    std::vector<double> values;
    for (const LaunchFigure& figure : figures) {
      values.push_back(scale * figure.Of(outcome.profile, outcome.profile.launches.back()));
    }
    if (has_region) values.push_back(outcome.region_cycles / kRegionCalls);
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
        std::make_shared<Recording>(chip, FamiliesOf(chip).at("copy_sweep"), row, Recording::Setting());
    cases.push_back(
        {{{&kCopyTime, chip.name(), row["direction"], row["kib"] + " KiB", 'B', std::stod(row["ns_per_copy"])}},
         [recording](const sim::Chip& candidate) {
           return std::vector{recording->Time(candidate).region_cycles / kCalls / candidate.clock_mhz() * 1000};
         }});
  }
}

}  // namespace

Points Predict(const Cases& cases, const sim::Chip& chip) {
  Points points;
  for (const Case& one : cases) {
    const std::vector<double> values = one.predict(chip);
    for (size_t i = 0; i < values.size(); ++i) points.emplace_back(one.points[i]).predicted = values[i];
  }
  return points;
}

Cases PublishedCases(const std::string& data, const std::string& chip_name, const std::string& filter) {
  const sim::Chip chip = sim::Chip::Load(chip_name);
  const bool is_950 = chip.arch() == isa::Arch::k950;
  Cases cases;
  for (const auto& [family, unused] : FamiliesOf(chip)) {
    if (family == "copy_sweep") continue;
    const nlohmann::json file = nlohmann::json::parse(ReadFile(fmt::format("{}/kernels/{}.json", data, family)));
    for (const nlohmann::json& record : file["cases"]) {
      if (record["chip"] != (is_950 ? "Ascend950PR" : "Ascend910B") || record["grade"] == "C") continue;
      if (record.value("id", "").find(filter) != std::string::npos) cases.push_back(KernelCase(chip, family, record));
    }
  }
  if (!filter.empty()) return cases;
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
