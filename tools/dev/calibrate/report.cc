#include "tools/dev/calibrate/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

namespace aicsim::calibrate {
namespace {

constexpr char kIntroduction[] = R"(# Accuracy

How close the timing model comes to published cycle counts and times. `aicsim-calibrate` writes this page:

    cmake --build --preset release --target aicsim-calibrate && build/release/bin/aicsim-calibrate

**These figures are on fitted data.** The chips' `fitted` parameters were fitted to these same cases, so expect larger
errors on other kernels. The project measured none of the references, and has had no access to the hardware. Their
sources are credited in [tests/data/kernels](../tests/data/kernels/README.md) and
[tests/data/vf](../tests/data/vf/README.md). A test fails if any error below grows.

![Predicted against published](accuracy.svg)

## Summary

Errors are absolute. Grade A cases are fully specified by their source. Grade B ones depend on the vendor's compiler, a
library's expansion or an inferred unit. Grade C ones are suspect, and are not scored. The mean is over cases, but for
listings and instruction streams it is over families, so that a large family does not outweigh the others.

| Figure | Chip | Grade | Reference | Cases | Mean | Worst | Worst case |
|---|---|---|---|--:|--:|--:|---|
)";

constexpr char kLimits[] = R"(
## Where the model is weak

- How waiting is split between MTE2 and MTE3 under load depends on arbitration that is not documented. Their times are
  far less certain than the task's.
- Scalar time counts API calls, not the scalar code between them.
- The copy-size sweeps level off below the rates that whole kernels reach on the same chips. The model follows the
  kernels, so it is fast on the sweeps' large copies.
- All cores start together here. On the 910B they finish up to 12% apart, which the launch time and rates absorb.
- The contents of L2 at the published launches are unknown. Each case here starts with it empty.
- The scalar `add` cases run on 1/128 of their rows and `compute_bound` runs once, and their times are scaled up.
)";

const char* ReferenceOf(const Score& score) {
  if (score.set == kListingCycles) return "the vendor's model";
  if (score.set == kRegionCycles && score.chip == "ascend950") return "silicon or emulator";
  if (score.set == kIsolatedCycles) return "a fit to silicon";
  return score.set == kStreamCycles || score.set == kCopyTime ? "the vendor's estimator" : "silicon";
}

bool SameCase(const Point& a, const Point& b) { return a.chip == b.chip && a.family == b.family && a.name == b.name; }

// A row for each case that has the first of `sets`.
std::string CaseTable(const Points& points, const std::vector<std::string>& sets) {
  std::string text = "| Family | Case | Chip | Grade |";
  std::string rule = "|---|---|---|---|";
  for (const std::string& set : sets) {
    text += fmt::format(" Published {} | Model | Error |", set);
    rule += "--:|--:|--:|";
  }
  text += "\n" + rule + "\n";
  for (const Point& row : points) {
    if (row.set != sets[0]) continue;
    text += fmt::format("| {} | {} | {} | {} |", row.family, row.name, row.chip, row.grade);
    for (const std::string& set : sets) {
      const auto cell = std::ranges::find_if(points, [&](const Point& p) { return p.set == set && SameCase(p, row); });
      text += cell == points.end()
                  ? " | | |"
                  : fmt::format(" {:.{}f} | {:.{}f} | {:+.1f}% |", cell->published, cell->published < 20 ? 2 : 1,
                                cell->predicted, cell->published < 20 ? 2 : 1, cell->ErrorPercent());
    }
    text += "\n";
  }
  return text;
}

// Scored points of `sets`, on logarithmic axes from 10^low to 10^high.
std::string Panel(const Points& points, const std::vector<std::string>& sets, const char* title, int low, int high,
                  int left) {
  constexpr int kSide = 240;
  const auto scale = [&](double value) { return (std::log10(value) - low) / (high - low) * kSide; };
  std::string svg =
      fmt::format(R"svg(<g transform="translate({},40)"><text x="{}" y="-12" font-weight="bold">{}</text>)svg"
                  "\n",
                  left, kSide / 2, title);
  for (int power = low; power <= high; ++power) {
    const double value = std::pow(10, power);
    svg +=
        fmt::format(R"(<path d="M{0:.0f} 0V{2}M0 {1:.0f}H{2}" stroke="#ddd"/><text x="{0:.0f}" y="{3}">{4:.0f}</text>)"
                    R"(<text x="-4" y="{1:.0f}" dy="4" text-anchor="end">{4:.0f}</text>)"
                    "\n",
                    scale(value), kSide - scale(value), kSide, kSide + 15, value);
  }
  svg += fmt::format(R"(<path d="M0 {0}L{0} 0" stroke="#888"/><text x="{1}" y="{2}">published</text>)"
                     "\n",
                     kSide, kSide / 2, kSide + 32);
  for (const Point& point : points) {
    if (point.grade != 'A' || std::ranges::count(sets, point.set) == 0) continue;
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}" fill-opacity=".6"/>)"
                       "\n",
                       scale(point.published), kSide - scale(point.predicted),
                       point.chip == "ascend950" ? "#0072b2" : "#d55e00");
  }
  return svg + "</g>\n";
}

}  // namespace

std::vector<Score> Scores(const Points& points) {
  std::vector<Score> scores;
  for (const char* set : {kTaskTime, kVectorTime, kRegionCycles, kListingCycles, kLoadTime, kStoreTime, kScalarTime,
                          kStreamCycles, kIsolatedCycles, kCopyTime}) {
    std::map<std::pair<char, std::string>, std::vector<const Point*>> groups;
    for (const Point& point : points) {
      if (point.set == set && point.grade != 'C') groups[{point.grade, point.chip}].push_back(&point);
    }
    for (const auto& [key, group] : groups) {
      Score score{set, key.second, key.first, static_cast<int>(group.size())};
      std::map<std::string, std::pair<double, int>> families;
      for (const Point* point : group) {
        const double error = std::abs(point->ErrorPercent());
        auto& [sum, count] = families[score.set == kListingCycles || score.set == kStreamCycles ? point->family : ""];
        sum += error;
        ++count;
        if (error < score.worst_percent) continue;
        score.worst_percent = error;
        score.worst_case = point->family + " " + point->name;
      }
      for (const auto& [name, family] : families) {
        score.mean_percent += family.first / family.second / static_cast<double>(families.size());
      }
      scores.push_back(score);
    }
  }
  return scores;
}

Ranking Rank(const Points& points) {
  Ranking ranking;
  for (const Point& fast : points) {
    for (const Point& slow : points) {
      const bool comparable = fast.set == slow.set && fast.chip == slow.chip && fast.family == slow.family &&
                              fast.grade == 'A' && slow.grade == 'A' &&
                              (fast.set == kTaskTime || fast.set == kRegionCycles);
      if (!comparable || slow.published <= 1.05 * fast.published) continue;
      ++ranking.pairs;
      if (slow.predicted > fast.predicted) continue;
      ranking.reversed.push_back(fmt::format("{} on {}: {} and {}", fast.family, fast.chip, fast.name, slow.name));
    }
  }
  return ranking;
}

std::string Page(const Points& points) {
  std::string text = kIntroduction;
  for (const Score& score : Scores(points)) {
    text += fmt::format("| {} | {} | {} | {} | {} | {:.1f}% | {:.1f}% | {} |\n", score.set, score.chip, score.grade,
                        ReferenceOf(score), score.cases, score.mean_percent, score.worst_percent, score.worst_case);
  }
  const Ranking ranking = Rank(points);
  text += fmt::format(
      "\nOf the {} pairs of grade A variants in a family whose published times differ by over 5%, the model puts {} in "
      "the right order.\n",
      ranking.pairs, ranking.pairs - std::ssize(ranking.reversed));
  for (const std::string& pair : ranking.reversed) text += "Reversed: " + pair + ".\n";
  return text + "[The vector unit](vector-unit.md) has more on the listings.\n" + kLimits +
         "\n## Whole kernels\n\nTimes are in microseconds; vector time is the mean over cores.\n\n" +
         CaseTable(points, {kTaskTime, kVectorTime}) + "\n## Timed regions\n\n" + CaseTable(points, {kRegionCycles});
}

std::string Plot(const Points& points) {
  return R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 345" font-family="sans-serif" font-size="11" )svg"
         R"svg(text-anchor="middle"><rect width="960" height="345" fill="#fff"/>)svg"
         "\n"
         R"svg(<text transform="translate(16,160) rotate(-90)">predicted</text><text x="480" y="336">Grade A cases of )svg"
         R"svg(<tspan fill="#0072b2">● Ascend 950</tspan> and <tspan fill="#d55e00">● Ascend 910B</tspan></text>)svg"
         "\n" +
         Panel(points, {kTaskTime}, "Task time, µs (silicon)", 0, 4, 70) +
         Panel(points, {kVectorTime}, "Vector time, µs (silicon)", 0, 3, 380) +
         Panel(points, {kListingCycles}, "Vector functions, cycles (the vendor's model)", 1, 5, 690) + "</svg>\n";
}

std::string Baseline(const Points& points) {
  std::string text = "figure,chip,grade,mean_percent,worst_percent\n";
  for (const Score& score : Scores(points)) {
    text += fmt::format("{},{:.2f},{:.2f}\n", score.Key(), score.mean_percent, score.worst_percent);
  }
  return text;
}

}  // namespace aicsim::calibrate
