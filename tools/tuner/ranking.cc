// A tuning's result, as a table and as JSON.
#include <fmt/core.h>

#include <algorithm>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/tuner/tuner.h"

namespace aicsim::tools {
namespace {

constexpr int kRowsShown = 10;

const char* OriginName(const Trial& trial) {
  return std::array{"baseline", "default", "search"}[static_cast<int>(trial.origin)];
}

// In core-microseconds.
double VectorWork(const Trial& trial) {
  return trial.profile.BusyUs(trial.launch(), isa::Pipe::kVector) * trial.launch().cores;
}

const Trial* FindTrial(const std::vector<Trial>& trials, Trial::Origin origin) {
  const auto found = std::find_if(trials.begin(), trials.end(), [&](const Trial& t) { return t.origin == origin; });
  return found == trials.end() ? nullptr : &*found;
}

}  // namespace

std::string RankingText(const std::vector<Trial>& trials) {
  const sim::LaunchProfile& best = trials.front().launch();
  const Trial* baseline = FindTrial(trials, Trial::Origin::kBaseline);
  const sim::LaunchProfile& planned = FindTrial(trials, Trial::Origin::kDefault)->launch();
  const auto speed_up = [&](const Trial& trial) {
    return baseline == nullptr ? "-" : fmt::format("{:.2f}x", baseline->launch().task_us / trial.launch().task_us);
  };
  std::string text = fmt::format(
      "{} {}: {:.2f} us at best, {}, {:.1f}% under the default plan's time. {} simulated on {}.\n\n", best.kernel,
      planned.description, best.task_us,
      baseline == nullptr ? "with no baseline to compare" : speed_up(trials.front()) + " the baseline's speed",
      100 * (1 - best.task_us / planned.task_us), Counted(std::ssize(trials), "plan"), trials.front().profile.chip);

  text += "rank   task us  vs baseline  bound us  over bound  vector work  plan\n";
  for (int i = 0; i < std::ssize(trials); ++i) {
    const Trial& trial = trials[i];
    const bool searched = trial.origin == Trial::Origin::kSearch;
    if (i >= kRowsShown && searched) continue;
    const sim::LaunchProfile& launch = trial.launch();
    text +=
        fmt::format("{:>4}  {:>8.2f}  {:>11}  {:>8.2f}  {:>9.0f}%  {:>11.1f}  {}{}\n", i + 1, launch.task_us,
                    speed_up(trial), launch.bound_us, 100 * (launch.task_us / launch.bound_us - 1), VectorWork(trial),
                    Summary(trial.operation.plan()), searched ? "" : fmt::format(" ({})", OriginName(trial)));
  }
  return text;
}

std::string RankingJson(const std::vector<Trial>& trials) {
  std::vector<std::string> rows;
  for (const Trial& trial : trials) {
    const sim::LaunchProfile& launch = trial.launch();
    rows.push_back(
        fmt::format(R"({{"origin": "{}", "plan": "{}", "cores": {}, "task_us": {}, "bound_us": {}, "vec_us": {}}})",
                    OriginName(trial), Summary(trial.operation.plan()), launch.cores, launch.task_us, launch.bound_us,
                    trial.profile.BusyUs(launch, isa::Pipe::kVector)));
  }
  // It goes in as the first member of the profile's object.
  return sim::ToJson(trials.front().profile).insert(1, fmt::format("\n\"ranking\": [\n  {}],", Join(rows, ",\n  ")));
}

}  // namespace aicsim::tools
