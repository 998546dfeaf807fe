#include "tools/suite/plan_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "isa/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {
namespace {

using nlohmann::json;

constexpr int kPlanFormat = 1;
constexpr uint64_t kMaxPlanBytes = 64 << 10;

const json& PlanField(const json& plan, const char* key) {
  if (!plan.contains(key)) throw InputError(fmt::format("it has no \"{}\"", key));
  return plan[key];
}

int PlanNumber(const json& value, const char* key) {
  if (!value.is_number_integer() || value < 1 || value > 1 << 30) {
    throw InputError(fmt::format("\"{}\" must hold a whole number from 1 to 2^30", key));
  }
  return value;
}

int PlanWord(const json& plan, const char* key, const std::vector<std::string>& words) {
  const auto word =
      std::ranges::find_if(words, [&](const std::string& name) { return PlanField(plan, key) == json(name); });
  if (word == words.end()) throw InputError(fmt::format("\"{}\" must be one of: {}", key, Join(words)));
  return static_cast<int>(word - words.begin());
}

PlanFile ParsePlan(const json& plan) {
  const auto number = [&](const char* key) { return PlanNumber(PlanField(plan, key), key); };
  if (number("format") != kPlanFormat) throw InputError(fmt::format("only format {} is known", kPlanFormat));
  PlanFile file{PlanField(plan, "for")};
  if (PlanWord(plan, "variant", {"best", "baseline"}) == 1) return file;

  const auto& names = tiling::kScheduleNames;
  file.choice = {.schedule = static_cast<tiling::Schedule>(PlanWord(plan, "schedule", {names.begin(), names.end()})),
                 .cores = number("cores"),
                 .depth = number("depth"),
                 .unroll = number("unroll"),

                 .column_major = PlanWord(plan, "order", {"row-major", "column-major"}) == 1,
                 .spares_l2 = PlanWord(plan, "reads", {"through L2", "past L2"}) == 1};
  const json& tile = PlanField(plan, "tile");
  if (!tile.is_array() || tile.size() > tiling::kMaxAxes)
    throw InputError("\"tile\" must list an extent for each axis");
  for (size_t a = 0; a < tile.size(); ++a) file.choice->tile[a] = PlanNumber(tile[a], "tile");
  return file;
}

}  // namespace

PlanFile PlanFile::Read(const std::string& path) {
  const std::string text = ReadFile(path, kMaxPlanBytes);
  try {
    return ParsePlan(json::parse(text));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is not a plan saved by aicsim tune: {}", path, error.what()));
  }
}

std::string PlanFile::Text() const {
  json plan = {{"format", kPlanFormat}, {"for", subject}, {"variant", choice ? "best" : "baseline"}};
  if (choice) {
    plan["schedule"] = Name(choice->schedule);
    plan["tile"] = tiling::Shape(choice->tile.begin(), std::find(choice->tile.begin(), choice->tile.end(), 0));
    plan["cores"] = choice->cores;
    plan["depth"] = choice->depth;
    plan["unroll"] = choice->unroll;
    plan["reads"] = choice->spares_l2 ? "past L2" : "through L2";
    plan["order"] = choice->column_major ? "column-major" : "row-major";
  }
  return plan.dump(2) + "\n";
}

}  // namespace aicsim::tools
