#include "tools/report/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"

namespace aicsim::tools {
namespace {

using sim::JsonList;
using sim::JsonString;
using sim::LaunchProfile;
using Pair = std::pair<const LaunchProfile*, const LaunchProfile*>;
using Changes = std::map<std::string, double>;

constexpr size_t kReasonsShown = 4;
constexpr size_t kLaunchesShown = 10;

// By name and in order; those that are left, by order alone.
std::vector<Pair> PairLaunches(const sim::Profile& before, const sim::Profile& after) {
  std::multimap<std::string_view, const LaunchProfile*> by_name;
  for (const LaunchProfile& launch : after.launches) by_name.emplace(launch.kernel, &launch);
  std::vector<Pair> pairs;
  for (const LaunchProfile& launch : before.launches) {
    const auto next = by_name.lower_bound(launch.kernel);
    const bool matches = next != by_name.end() && next->first == launch.kernel;
    pairs.emplace_back(&launch, matches ? by_name.extract(next).mapped() : nullptr);
  }
  std::set<const LaunchProfile*> left;  // Elements of one vector, so in its order.
  for (const auto& [name, launch] : by_name) left.insert(launch);
  for (Pair& pair : pairs) {
    if (pair.second == nullptr && !left.empty()) pair.second = left.extract(left.begin()).value();
  }
  for (const LaunchProfile* launch : left) pairs.emplace_back(nullptr, launch);
  return pairs;
}

// Adds a launch's mean cycles per core, by cause and by line. Causes still compare when an edit has moved the lines.
void Accumulate(const LaunchProfile& launch, double sign, Changes& causes, Changes& lines) {
  for (const sim::LineTime& line : launch.lines) {
    const double busy = sign * static_cast<double>(line.busy) / std::max(launch.cores, 1);
    const double waiting = sign * static_cast<double>(line.waiting) / std::max(launch.cores, 1);
    causes[fmt::format("{} is busy", Name(line.pipe))] += busy;
    causes[fmt::format("{} waits for {}", Name(line.pipe), Name(line.stall))] += waiting;
    lines[fmt::format("{}:{} on {}", line.where.file, line.where.line, Name(line.pipe))] += busy + waiting;
  }
}

void AddLargest(const Changes& changes, double least, std::vector<std::string>& reasons) {
  std::vector<std::pair<std::string, double>> ranked(changes.begin(), changes.end());
  std::erase_if(ranked, [&](const auto& change) { return std::abs(change.second) < least; });
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& change) { return std::abs(change.second); });
  ranked.resize(std::min(ranked.size(), kReasonsShown));
  for (const auto& [what, cycles] : ranked) {
    reasons.push_back(fmt::format("{}: {} {} a core", what, Counted(std::llround(std::abs(cycles)), "cycle"),
                                  cycles > 0 ? "more" : "fewer"));
  }
}

std::vector<std::string> Reasons(const LaunchProfile& before, const LaunchProfile& after) {
  std::vector<std::string> reasons;
  const auto compare = [&](const char* what, const std::string& old_text, const std::string& new_text) {
    if (old_text != new_text) reasons.push_back(fmt::format("{}: {} -> {}", what, old_text, new_text));
  };
  const auto sum = [](const LaunchProfile& launch, int64_t sim::Traffic::* part) {
    int64_t total = 0;
    for (const sim::CoreTime& core : launch.core_times) total += core.read.*part + core.written.*part;
    return Grouped(total);
  };
  compare("arguments", before.description, after.description);
  compare("cores", Grouped(before.cores), Grouped(after.cores));
  compare("launch", fmt::format("{:.2f} us", before.bound.launch_us), fmt::format("{:.2f} us", after.bound.launch_us));
  compare("bound set by", before.bound_by, after.bound_by);
  compare("instructions", Grouped(before.instructions), Grouped(after.instructions));
  compare("copies", sum(before, &sim::Traffic::copies), sum(after, &sim::Traffic::copies));
  compare("bytes copied", sum(before, &sim::Traffic::bytes), sum(after, &sim::Traffic::bytes));
  if (before.cycles == after.cycles) return reasons;

  Changes causes;
  Changes lines;
  Accumulate(before, -1, causes, lines);
  Accumulate(after, 1, causes, lines);
  const double least = std::max(1.0, std::abs(static_cast<double>(after.cycles - before.cycles)) / 20);
  AddLargest(causes, least, reasons);
  AddLargest(lines, least, reasons);
  return reasons;
}

std::string Headline(const Pair& pair) {
  const auto& [before, after] = pair;
  if (before == nullptr || after == nullptr)
    return before == nullptr ? after->kernel + ": new" : before->kernel + ": gone";
  const std::string name = before->kernel == after->kernel ? before->kernel : before->kernel + " -> " + after->kernel;
  if (before->task_us == 0 || after->task_us == 0) return name + ": not timed in both";
  if (before->cycles == after->cycles && before->task_us == after->task_us)
    return fmt::format("{}: {:.2f} us, unchanged", name, after->task_us);
  return fmt::format("{}: {:.2f} -> {:.2f} us ({:+.1f}%), {} -> {} cycles", name, before->task_us, after->task_us,
                     100 * (after->task_us / before->task_us - 1), Grouped(before->cycles), Grouped(after->cycles));
}

std::string Times(const LaunchProfile* launch) {
  if (launch == nullptr) return "null";
  return fmt::format(R"({{"kernel": {}, "cycles": {}, "task_us": {}}})", JsonString(launch->kernel), launch->cycles,
                     launch->task_us);
}

double TotalUs(const sim::Profile& profile) {
  double total = 0;
  for (const LaunchProfile& launch : profile.launches) {
    if (launch.task_us == 0) return 0;
    total += launch.task_us;
  }
  return total;
}

// Without their line numbers, which an edit moves.
std::vector<std::string> FindingsOnlyIn(const sim::Profile& one, const sim::Profile& other) {
  std::multiset<std::pair<std::string, std::string>> others;
  for (const sim::Finding& finding : other.findings) others.emplace(finding.kind, finding.message);
  std::vector<std::string> only;
  for (const sim::Finding& finding : one.findings) {
    if (others.extract({finding.kind, finding.message})) continue;
    only.push_back(
        fmt::format("{}:{}: {} [{}]", finding.where.file, finding.where.line, finding.message, finding.kind));
  }
  return only;
}

}  // namespace

ProfileDiff Diff(const sim::Profile& before, const sim::Profile& after) {
  std::string text = before.chip == after.chip ? "" : fmt::format("chip: {} -> {}\n", before.chip, after.chip);
  std::vector<std::string> launches;
  for (const Pair& pair : PairLaunches(before, after)) {
    std::vector<std::string> reasons;
    if (pair.first != nullptr && pair.second != nullptr) reasons = Reasons(*pair.first, *pair.second);
    launches.push_back(fmt::format(R"({{"old": {}, "new": {}, "reasons": {}}})", Times(pair.first), Times(pair.second),
                                   JsonList(reasons)));
    reasons.insert(reasons.begin(), Headline(pair));
    if (launches.size() <= kLaunchesShown) text += Join(reasons, "\n  ") + "\n";
  }
  if (launches.empty()) text += "Neither profile has a launch.\n";
  if (launches.size() > kLaunchesShown)
    text += fmt::format("--json has the other {} launches.\n", launches.size() - kLaunchesShown);
  const std::vector<std::string> added = FindingsOnlyIn(after, before);
  const std::vector<std::string> removed = FindingsOnlyIn(before, after);
  for (const std::string& finding : added) text += "new finding: " + finding + "\n";
  for (const std::string& finding : removed) text += "finding gone: " + finding + "\n";
  return {text,
          fmt::format("{{\"format\": 1, \"launches\": [\n{}],\n\"new_findings\": {}, \"gone_findings\": {}}}\n",
                      Join(launches, ",\n"), JsonList(added), JsonList(removed)),
          TotalUs(before), TotalUs(after)};
}

}  // namespace aicsim::tools
