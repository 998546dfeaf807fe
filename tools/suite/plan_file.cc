#include "tools/suite/plan_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/file.h"
#include "sim/io/json_field.h"

namespace aicsim::tools {
namespace {

using nlohmann::json;

constexpr int kPlanFormat = 1;
constexpr uint64_t kMaxPlanBytes = 64 << 10;

int PlanNumber(const JsonField& field) { return static_cast<int>(field.Integer(1, 1 << 30)); }

}  // namespace

PlanFile PlanFile::Read(const std::string& path) {
  const JsonField plan = JsonField::Parse(ReadFile(path, kMaxPlanBytes), path);
  if (!plan.Find("for")) plan.Refuse("it is not a plan saved by aicsim tune");
  if (PlanNumber(plan["format"]) != kPlanFormat) plan.Refuse("this release reads plans of format 1");
  PlanFile file{plan["for"].Text()};
  if (plan["variant"].Choice({"best", "baseline"}) == 1) return file;

  const auto& names = tiling::kScheduleNames;
  file.choice = {.schedule = static_cast<tiling::Schedule>(plan["schedule"].Choice({names.begin(), names.end()})),
                 .cores = PlanNumber(plan["cores"]),
                 .depth = PlanNumber(plan["depth"]),
                 .unroll = PlanNumber(plan["unroll"]),
                 .column_major = plan["order"].Choice({"row-major", "column-major"}) == 1,
                 .spares_l2 = plan["reads"].Choice({"through L2", "past L2"}) == 1};
  const std::vector<JsonField> tile = plan["tile"].Items();
  if (tile.size() > tiling::kMaxAxes) plan["tile"].Refuse("must list an extent for each axis");
  std::ranges::transform(tile, file.choice->tile.begin(), PlanNumber);
  return file;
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
