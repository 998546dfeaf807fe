#include "tools/tuner/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <span>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/driver/rewrite/tokens.h"
#include "tools/tensor/random.h"
#include "tools/tuner/same_outputs.h"

namespace aicsim::tools {
namespace {

namespace fs = std::filesystem;

double CountVariants(const std::vector<SweepAxis>& axes) {
  double count = 1;
  for (const SweepAxis& axis : axes) count *= static_cast<double>(axis.values.size());
  return count;
}

// The first of a log's lines that tells of an error, or else its last.
std::string CauseIn(const std::string& log) {
  const std::vector<std::string> lines = Split(Trimmed(log), '\n');
  const auto tells = [](const std::string& line) {
    return line.find("error: ") != std::string::npos || line.starts_with("expect ");
  };
  const auto found = std::ranges::find_if(lines, tells);
  const std::string& line = found == lines.end() ? lines.back() : *found;
  constexpr std::string_view kOurs = "aicsim: error: ";
  return line.substr(line.starts_with(kOurs) ? kOurs.size() : 0);
}

SweptVariant Judge(const SweepRun& run) {
  SweptVariant variant{run};
  if (fs::exists(run.folder + "/failure")) variant.dropped = CauseIn(ReadFile(run.folder + "/failure"));
  variant.ran = fs::exists(run.folder + "/profile.json");
  const sim::Profile profile = variant.ran
                                   ? sim::ProfileFromJson(ReadFile(run.folder + "/profile.json"), "a variant's profile")
                                   : sim::Profile();
  for (const sim::LaunchProfile& launch : profile.launches) {
    variant.task_us += launch.task_us;
    variant.bound_us += launch.bound_us;
  }
  const auto error = std::ranges::find(profile.findings, isa::Severity::kError, &sim::Finding::severity);
  if (error != profile.findings.end()) {
    variant.dropped = fmt::format("{}:{}: {} [{}]", fs::path(error->where.file).filename().string(), error->where.line,
                                  error->message, error->kind);
  }
  if (variant.dropped.empty() && variant.task_us == 0) variant.dropped = "it timed no launch";
  return variant;
}

class Sweeper {
 public:
  explicit Sweeper(const Sweeping& sweeping)
      : sweeping_(sweeping), axes_(sweeping.axes), limit_(sweeping.Runs() - (sweeping.runs_as_given ? 1 : 0)) {}

  SweepResult Run() {
    std::vector<SweepPoint> first;
    if (sweeping_.runs_as_given) first.emplace_back();
    const bool tries_all = static_cast<double>(limit_) == CountVariants(axes_);
    std::ranges::move(tries_all ? AllPoints() : Spread(std::max<size_t>(limit_ / 3, 1)), std::back_inserter(first));
    Try(first);
    while (tried_.size() < limit_) Climb();
    return Ranked();
  }

 private:
  // Runs whose outputs are the same. Only the first keeps them on disk.
  struct Group {
    size_t first;
    size_t size = 0;
  };

  std::vector<SweepPoint> AllPoints() const {
    std::vector<SweepPoint> points(1);
    for (const SweepAxis& axis : axes_) {
      for (const SweepPoint& start : std::exchange(points, {})) {
        for (size_t value = 0; value < axis.values.size(); ++value) points.emplace_back(start).push_back(value);
      }
    }
    return points;
  }

  // On each axis they cover the values evenly, in an order of that axis's own.
  std::vector<SweepPoint> Spread(size_t count) {
    std::vector<SweepPoint> points(count);
    for (const SweepAxis& axis : axes_) {
      std::vector<size_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      for (size_t i = count; i > 1; --i) std::swap(order[i - 1], order[RandomWord(0, draws_++) % i]);
      for (size_t i = 0; i < count; ++i) points[i].push_back((2 * order[i] + 1) * axis.values.size() / (2 * count));
    }
    return points;
  }

  // Tries the neighbours of the fastest variant that still has any, and then all the steps that helped at once.
  void Climb() {
    const size_t before = tried_.size();
    for (const SweptVariant& leader : Ranked().variants) {
      std::vector<SweepPoint> neighbours;
      for (size_t a = 0; a < axes_.size(); ++a) {
        for (const size_t value : {leader.point[a] + 1, leader.point[a] - 1}) {
          if (value < axes_[a].values.size()) neighbours.emplace_back(leader.point)[a] = value;
        }
      }
      Try(neighbours);
      if (tried_.size() == before) continue;
      SweepPoint combined = leader.point;
      for (const SweptVariant& other : Ranked().variants) {
        if (other.point == leader.point || !other.dropped.empty()) break;
        if (std::ranges::count(neighbours, other.point) == 0) continue;
        const size_t a = std::ranges::mismatch(other.point, leader.point).in1 - other.point.begin();
        if (combined[a] == leader.point[a]) combined[a] = other.point[a];
      }
      return Try({combined});
    }
  }

  void Try(const std::vector<SweepPoint>& points) {
    std::vector<SweepRun> runs;
    for (const SweepPoint& point : points) {
      if (!point.empty() && (tried_.size() == limit_ || !tried_.insert(point).second)) continue;
      runs.push_back({point, fmt::format("{}/{}", sweeping_.folder, variants_.size() + runs.size())});
      fs::create_directories(runs.back().folder);
    }
    for (size_t done = 0; done < runs.size(); done += sweeping_.at_once) {
      const auto batch = std::span(runs).subspan(done, std::min(sweeping_.at_once, runs.size() - done));
      sweeping_.run({batch.begin(), batch.end()});
      for (const SweepRun& run : batch) Add(Judge(run));
    }
  }

  void Add(SweptVariant variant) {
    const auto matches = [&](const Group& group) {
      return !sweeping_.compares ||
             !HowOutputsDiffer(variant.folder, variants_[group.first].folder, sweeping_.closeness);
    };
    size_t group = SIZE_MAX;
    if (variant.dropped.empty()) {
      group = std::ranges::find_if(groups_, matches) - groups_.begin();
      if (group == groups_.size()) groups_.push_back({variants_.size()});
      ++groups_[group].size;
    }
    if (group == SIZE_MAX || groups_[group].size > 1) RemoveOutputs(variant.folder);
    group_of_.push_back(group);
    variants_.push_back(std::move(variant));
  }

  SweepResult Ranked() {
    SweepResult result;
    const bool given_works = sweeping_.runs_as_given && variants_.front().dropped.empty();
    const size_t right = given_works ? 0 : std::ranges::max_element(groups_, {}, &Group::size) - groups_.begin();
    for (size_t i = 0; i < variants_.size(); ++i) {
      if (variants_[i].point.empty()) continue;
      SweptVariant& variant = result.variants.emplace_back(variants_[i]);
      if (variant.dropped.empty() && group_of_[i] != right) variant.dropped = Difference(group_of_[i], right);
    }
    result.as_given_us = given_works ? variants_.front().task_us : 0;
    std::ranges::stable_sort(result.variants, {}, [](const SweptVariant& variant) {
      return variant.dropped.empty() ? variant.task_us : INFINITY;
    });
    return result;
  }

  const std::string& Difference(size_t group, size_t right) {
    std::string& text = differences_[{group, right}];
    const SweptVariant& reference = variants_[groups_[right].first];
    if (!text.empty()) return text;
    return text = fmt::format(
               "its output differs from that of {}: {}",
               reference.point.empty() ? "the run as given" : PointText(sweeping_, reference.point),
               HowOutputsDiffer(variants_[groups_[group].first].folder, reference.folder, sweeping_.closeness)
                   .value_or("by just over the tolerance"));
  }

  const Sweeping& sweeping_;
  const std::vector<SweepAxis>& axes_;
  const size_t limit_;
  uint64_t draws_ = 0;
  std::set<SweepPoint> tried_;
  std::vector<SweptVariant> variants_;  // In the order of trying.
  std::vector<size_t> group_of_;
  std::vector<Group> groups_;
  std::map<std::pair<size_t, size_t>, std::string> differences_;
};

}  // namespace

SweepAxis SweepAxis::Parse(const std::string& text) {
  const size_t equals = std::min(text.find('='), text.size());
  SweepAxis axis{std::string(Trimmed(text.substr(0, equals))), {""}};
  int depth = 0;
  for (const char c : text.substr(std::min(equals + 1, text.size()))) {
    depth += std::string_view("([{<").find(c) != std::string_view::npos   ? 1
             : std::string_view(")]}>").find(c) != std::string_view::npos ? -1
                                                                          : 0;
    if (c == '<' && axis.values.back().ends_with('<')) depth -= 2;  // A shift, and no bracket.
    c == ',' && depth <= 0 ? void(axis.values.emplace_back()) : axis.values.back().push_back(c);
  }
  for (std::string& value : axis.values) value = std::string(Trimmed(value));
  if (!rewrite::IsWord(Split(axis.name, '.')[0]) || std::ranges::count(axis.values, "") > 0) {
    throw InputError(fmt::format("--sweep cannot be '{}': write NAME=V1,V2...", text));
  }
  if (std::set(axis.values.begin(), axis.values.end()).size() < axis.values.size()) {
    throw InputError(fmt::format("--sweep {} has a value twice", text));
  }
  return axis;
}

size_t Sweeping::Runs() const {
  for (const SweepAxis& axis : axes) {
    if (std::ranges::count(axes, axis.name, &SweepAxis::name) > 1) throw InputError(axis.name + " is swept twice");
  }
  const double count = std::min<double>(CountVariants(axes), budget > 0 ? static_cast<double>(budget) : INFINITY);
  if (count > kMaxVariants) {
    throw InputError(fmt::format("a sweep tries at most {} variants, and this one has {:.0f}; give a budget",
                                 Grouped(kMaxVariants), count));
  }
  return static_cast<size_t>(count) + (runs_as_given ? 1 : 0);
}

SweepResult RunSweep(const Sweeping& sweeping) { return Sweeper(sweeping).Run(); }

}  // namespace aicsim::tools
