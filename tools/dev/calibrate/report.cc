#include "tools/dev/calibrate/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "isa/record/error.h"
#include "sim/io/spelling.h"

namespace aicsim::calibrate {
namespace {

constexpr std::array kQuantities = {&kTaskTime,     &kVectorTime,     &kRegionCycles, &kListingCycles, &kScalarTime,
                                    &kLoadTime,     &kStoreTime,      &kCubeTime,     &kOperandTime,   &kFixpipeTime,
                                    &kStreamCycles, &kIsolatedCycles, &kCopyTime};

Score ScoreOf(const Points& points) {
  Score score{points.front().quantity, points.front().chip, static_cast<int>(points.size())};
  std::map<std::string, std::pair<double, int>> families;
  std::vector<double> errors;
  for (const Point& point : points) {
    const double error = errors.emplace_back(std::abs(point.ErrorPercent()));
    auto& [sum, count] = families[score.quantity->by_family ? point.family : ""];
    sum += error;
    ++count;
    if (error < score.worst_percent) continue;
    score.worst_percent = error;
    score.worst_case = point.family == point.name ? point.name : point.family + " " + point.name;
  }
  for (const auto& [name, family] : families) {
    score.mean_percent += family.first / family.second / static_cast<double>(families.size());
  }
  std::ranges::sort(errors);
  score.median_percent = (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2;
  return score;
}

// The points of one quantity, on logarithmic axes from 10^low to 10^high.
std::string Panel(const Points& points, const Quantity& quantity, const char* title, int low, int high, int left) {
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
    if (point.quantity != &quantity || point.measured > std::pow(10, high)) continue;
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}" fill-opacity=".6"/>)"
                       "\n",
                       scale(point.measured), kSide - scale(point.predicted),
                       point.chip == "ascend950" ? "#0072b2" : "#d55e00");
  }
  return svg + "</g>\n";
}

}  // namespace

std::vector<Score> Scores(const Points& points) {
  std::vector<Score> scores;
  for (const Quantity* quantity : kQuantities) {
    std::map<std::string, Points, std::greater<>> by_chip;
    for (const Point& point : points) {
      if (point.quantity == quantity) by_chip[point.chip].push_back(point);
    }
    for (const auto& [chip, group] : by_chip) scores.push_back(ScoreOf(group));
  }
  return scores;
}

Ranking Rank(const Points& points, double least_ratio) {
  Ranking ranking;
  for (const Point& fast : points) {
    if (fast.quantity != &kTaskTime && fast.quantity != &kRegionCycles) continue;
    for (const Point& slow : points) {
      const bool comparable = fast.quantity == slow.quantity && fast.chip == slow.chip && fast.family == slow.family;
      if (!comparable || slow.measured <= least_ratio * fast.measured) continue;
      ++ranking.pairs;
      if (slow.predicted > fast.predicted) continue;
      ranking.reversed.push_back(fmt::format("{} on {}: {} and {}", fast.family, fast.chip, fast.name, slow.name));
    }
  }
  return ranking;
}

std::string ScoreTable(const Points& points) {
  std::string text =
      "| Figure | Chip | Measured on | Cases | Mean | Median | Worst | Worst case "
      "|\n|---|---|---|--:|--:|--:|--:|---|\n";
  for (const Score& score : Scores(points)) {
    text += fmt::format("| {} | {} | {} | {} | {:.1f}% | {:.1f}% | {:.1f}% | {} |\n", score.quantity->name, score.chip,
                        score.quantity->reference, score.cases, score.mean_percent, score.median_percent,
                        score.worst_percent, score.worst_case);
  }
  return text;
}

std::string OrderOfPairs(const Points& points, double least_ratio) {
  const Ranking ranking = Rank(points, least_ratio);
  std::string text = fmt::format(
      "Of the {} of variants in a family whose measured times differ by over {:.0f}%, the model puts {} in the right "
      "order.\n",
      Counted(ranking.pairs, "pair"), 100 * (least_ratio - 1), ranking.pairs - std::ssize(ranking.reversed));
  if (!ranking.reversed.empty()) text += "It ties or reverses these:\n\n";
  for (const std::string& pair : ranking.reversed) text += "- " + pair + "\n";
  return text;
}

std::string FamilyTable(const Points& left_out, const Points& fitted) {
  std::map<std::pair<std::string, std::string>, std::array<Points, 2>> families;
  for (size_t side = 0; side < 2; ++side) {
    for (const Point& point : side == 0 ? left_out : fitted) {
      if (point.quantity == &kTaskTime || point.quantity == &kRegionCycles)
        families[{point.chip, point.family}][side].push_back(point);
    }
  }
  std::string text =
      "| Chip | Family | Cases | Mean, left out | Worst, left out | Mean, fitted |\n|---|---|--:|--:|--:|--:|\n";
  for (const auto& [key, sides] : families) {
    const Score unseen = ScoreOf(sides[0]);
    text += fmt::format("| {} | {} | {} | {:.1f}% | {:.1f}% | {:.1f}% |\n", key.first, key.second, unseen.cases,
                        unseen.mean_percent, unseen.worst_percent, ScoreOf(sides[1]).mean_percent);
  }
  return text;
}

std::string PointList(const Points& points) {
  std::string text;
  for (const Point& point : points) {
    text += fmt::format("{:<11} {:<19} {:<25} {} {:<12.12}{:>13.3f}{:>13.3f}{:>+7.1f}%\n", point.chip, point.family,
                        point.name, point.grade, point.quantity->name, point.measured, point.predicted,
                        point.ErrorPercent());
  }
  return text;
}

std::string Plot(const Points& points) {
  return R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 345" font-family="sans-serif" font-size="11" )svg"
         R"svg(text-anchor="middle"><rect width="960" height="345" fill="#fff"/>)svg"
         "\n"
         R"svg(<text transform="translate(16,160) rotate(-90)">predicted</text><text x="480" y="336">Left out of the fit: )svg"
         R"svg(<tspan fill="#0072b2">● Ascend 950</tspan> and <tspan fill="#d55e00">● Ascend 910B</tspan></text>)svg"
         "\n" +
         Panel(points, kTaskTime, "Task time, µs (silicon)", 0, 4, 70) +
         Panel(points, kVectorTime, "Vector time, µs (silicon)", 0, 3, 380) +
         Panel(points, kListingCycles, "Vector functions, cycles (the vendor's model)", 1, 5, 690) + "</svg>\n";
}

std::string Baseline(const Unit& unit, const Points& points) {
  std::string text;
  for (const Score& score : Scores(points)) {
    text += fmt::format("{},{},{:.2f},{:.2f}\n", unit.name, score.Key(), score.mean_percent, score.worst_percent);
  }
  return text;
}

std::string WithSection(std::string page, const std::string& name, const std::string& text) {
  const std::string opening = "<!-- " + name + " -->\n";
  const size_t begin = page.find(opening);
  const size_t end = page.find("<!-- end -->", begin);
  if (end == std::string::npos)
    throw InputError("the accuracy page has lost the markers of its section '" + name + "'");
  return page.replace(begin + opening.size(), end - begin - opening.size(), text);
}

}  // namespace aicsim::calibrate
