// A sweep's result, as a table and as JSON.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/tuner/sweep.h"

namespace aicsim::tools {
namespace {

constexpr int64_t kRanksShown = 15;
constexpr int64_t kDropsShown = 10;

// Whether variants that differ only on this axis were tried, and always took the same time. A macro that the source
// does not use, or defines again, looks like that.
bool ChangesNothing(const SweepResult& result, size_t axis) {
  std::map<SweepPoint, std::pair<std::set<double>, int>> by_the_others;
  for (const SweptVariant& variant : result.variants) {
    SweepPoint others = variant.point;
    others[axis] = 0;
    by_the_others[others].first.insert(variant.task_us);
    by_the_others[others].second += variant.dropped.empty() ? 1 : 0;
  }
  return std::ranges::any_of(by_the_others, [](const auto& line) { return line.second.second > 1; }) &&
         std::ranges::all_of(by_the_others, [](const auto& line) { return line.second.first.size() == 1; });
}

}  // namespace

std::string PointText(const Sweeping& sweeping, const SweepPoint& point) {
  std::vector<std::string> parts;
  for (size_t a = 0; a < point.size(); ++a)
    parts.push_back(sweeping.axes[a].name + "=" + sweeping.axes[a].values[point[a]]);
  return Join(parts, " ");
}

std::string SweepText(const Sweeping& sweeping, const SweepResult& result) {
  const std::vector<SweptVariant>& variants = result.variants;
  const int64_t kept = std::ranges::count(variants, "", &SweptVariant::dropped);
  const double best = variants.front().task_us;
  std::string text = kept == 0 ? "No variant is left." : fmt::format("{:.2f} us at best", best);
  if (kept > 0 && result.as_given_us > 0) {
    text += fmt::format(", {:.2f} times as fast as the {:.2f} us of the run as given", result.as_given_us / best,
                        result.as_given_us);
  }
  text += fmt::format("{} {} tried, and {} dropped.\n", kept == 0 ? "" : ".", Counted(std::ssize(variants), "variant"),
                      std::ssize(variants) - kept);

  if (kept > 0) text += "\nrank   task us  over best  over bound  variant\n";
  for (int64_t i = 0; i < std::min(kept, kRanksShown); ++i) {
    const SweptVariant& variant = variants[i];
    text += fmt::format("{:>4}  {:>8.2f}  {:>8.0f}%  {:>9.0f}%  {}\n", i + 1, variant.task_us,
                        100 * (variant.task_us / best - 1), 100 * (variant.task_us / variant.bound_us - 1),
                        PointText(sweeping, variant.point));
  }
  if (kept > kRanksShown) text += fmt::format("and {} slower ones\n", kept - kRanksShown);
  const int64_t dropped = std::ssize(variants) - kept;
  if (dropped > 0) text += "\n";
  for (int64_t i = kept; i < kept + std::min(dropped, kDropsShown); ++i) {
    text += fmt::format("dropped {}: {}\n", PointText(sweeping, variants[i].point), variants[i].dropped);
  }
  if (dropped > kDropsShown) text += fmt::format("and {} more\n", dropped - kDropsShown);
  for (size_t a = 0; a < sweeping.axes.size(); ++a) {
    if (!ChangesNothing(result, a)) continue;
    text += fmt::format(
        "\nnote: {} changed no time. If it is a macro, the source must use it, and define it only under #ifndef.\n",
        sweeping.axes[a].name);
  }
  return text;
}

std::string SweepJson(const Sweeping& sweeping, const SweepResult& result) {
  std::vector<std::string> rows;
  for (const SweptVariant& variant : result.variants) {
    std::vector<std::string> values;
    for (size_t a = 0; a < variant.point.size(); ++a) {
      const SweepAxis& axis = sweeping.axes[a];
      values.push_back(sim::JsonString(axis.name) + ": " + sim::JsonString(axis.values[variant.point[a]]));
    }
    rows.push_back(fmt::format(R"({{"values": {{{}}}, {}, "point": [{}]}})", Join(values),
                               variant.dropped.empty() ? fmt::format("\"task_us\": {}", variant.task_us)
                                                       : "\"dropped\": " + sim::JsonString(variant.dropped),
                               fmt::join(variant.point, ", ")));
  }
  return "[" + Join(rows) + "]";
}

}  // namespace aicsim::tools
