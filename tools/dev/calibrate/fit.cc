#include "tools/dev/calibrate/fit.h"

#include <fmt/core.h>
#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <set>
#include <span>

#include "isa/record/error.h"
#include "sim/timing/timing.h"
#include "tools/dev/calibrate/table.h"

namespace aicsim::calibrate {
namespace {

using Numbers = std::vector<double>;
using Indices = std::vector<size_t>;

constexpr double kNoise = 0.02;  // Runs that move the same bytes differ by so much.
constexpr double kProbeFactor = 1.1;
constexpr double kLeastEffect = 1e-3;  // Of a probe, on a point that it is taken to touch.
constexpr int kLinearisations = 3;
constexpr int kSteps = 4;  // On one linearisation.

// Whether the timing model takes a description.
bool Accepts(const sim::Chip& chip) {
  try {
    const sim::Timing timing(chip, {});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

struct Unknown {
  Unknown(const sim::Chip& chip, const std::string& key, Prior prior)
      : key(key), centre(std::log(prior.expected)), spread(std::log(prior.factor)) {
    const double value = chip.figures().at(key).number;
    whole =
        value == std::floor(value) && !Accepts(chip.With(key, value + 0.5)) && !Accepts(chip.With(key, value - 0.5));
    const auto reach = [&](double bound) {
      while (!Accepts(chip.With(key, Rounded(bound))) && std::abs(bound / value - 1) > 0.01) {
        bound = std::sqrt(bound * value);
      }
      return Accepts(chip.With(key, Rounded(bound))) ? Rounded(bound) : value;
    };
    low = reach(prior.expected / std::pow(prior.factor, 3));
    high = reach(prior.expected * std::pow(prior.factor, 3));
  }

  // To two digits, or from 100 up to three.
  double Rounded(double value) const {
    const double rounded = std::stod(fmt::format("{:.{}g}", value, value < 100 ? 2 : 3));
    return whole ? std::max(std::round(rounded), 1.0) : rounded;
  }
  double Probed(double value) const {
    const double step = std::max(Rounded(value * kProbeFactor) - value, whole ? 1.0 : 0.0);
    return value + step <= high ? value + step : std::max(value - step, low);
  }

  std::string key;
  double centre, spread;  // Of its logarithm.
  bool whole = false;
  double low = 0, high = 0;
};

// A choice of the unknowns, and the logarithm of each point's prediction over its measurement.
struct Trial {
  Numbers values;
  Numbers errors;
};

class Fitter {
 public:
  Fitter(const sim::Chip& chip, const Cases& cases, const Priors& priors) : chip_(chip), cases_(cases) {
    for (const auto& [key, prior] : priors) unknowns_.emplace_back(chip, key, prior);
    for (const Case& one : cases) {
      first_point_.push_back(points_.size());
      points_.insert(points_.end(), one.points.begin(), one.points.end());
    }
    all_cases_.resize(cases.size());
    std::iota(all_cases_.begin(), all_cases_.end(), 0);
  }

  Trial Start() const {
    Numbers values;
    for (const Unknown& unknown : unknowns_) {
      values.push_back(std::clamp(chip_.figures().at(unknown.key).number, unknown.low, unknown.high));
    }
    return Try(values, all_cases_);
  }

  sim::Chip ChipWith(const Numbers& values) const {
    sim::Chip chip = chip_;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != chip_.figures().at(unknowns_[i].key).number) chip = chip.With(unknowns_[i].key, values[i]);
    }
    return chip;
  }

  Points PointsOf(const Trial& trial) const {
    Points points = points_;
    for (size_t i = 0; i < points.size(); ++i) points[i].predicted = points[i].measured * std::exp(trial.errors[i]);
    return points;
  }

  // Cases of one family are much alike, so together they weigh as the root of their number.
  Numbers WeightsWithout(const std::string& family) const {
    std::map<std::pair<const Quantity*, std::string>, int> counts;
    for (const Point& point : points_) ++counts[{point.quantity, point.family}];
    Numbers weights;
    for (const Point& point : points_) {
      const double weight = point.quantity->weight * (point.grade == 'A' ? 1 : 0.5);
      weights.push_back(point.family == family ? 0 : weight / std::sqrt(counts[{point.quantity, point.family}]));
    }
    return weights;
  }

  void Linearise(const Trial& at) {
    slopes_.clear();
    Probe(at, 0, unknowns_.size(), 0, all_cases_);
  }

  // The best that the linearisation offers within a factor of exp(`radius`) of each value.
  Trial Step(const Trial& from, const Numbers& weights, double radius) const {
    Numbers x, low, high;
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      x.push_back(std::log(from.values[i]));
      low.push_back(std::min(x[i], std::max(x[i] - radius, std::log(unknowns_[i].low))));
      high.push_back(std::max(x[i], std::min(x[i] + radius, std::log(unknowns_[i].high))));
    }
    std::function objective = [&, origin = x](const double* at, double* gradient) {
      Numbers errors = from.errors;
      for (const Slope& slope : slopes_)
        errors[slope.point] += slope.value * (at[slope.unknown] - origin[slope.unknown]);
      return Loss({at, origin.size()}, errors, weights, gradient);
    };
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> search(nlopt_create(NLOPT_LD_LBFGS, x.size()),
                                                                   nlopt_destroy);
    nlopt_set_min_objective(
        search.get(),
        [](unsigned, const double* at, double* gradient, void* call) {
          return (*static_cast<decltype(objective)*>(call))(at, gradient);
        },
        &objective);
    nlopt_set_lower_bounds(search.get(), low.data());
    nlopt_set_upper_bounds(search.get(), high.data());
    nlopt_set_ftol_rel(search.get(), 1e-9);
    nlopt_set_maxeval(search.get(), 2000);
    double least = 0;
    nlopt_optimize(search.get(), x.data(), &least);  // However it ends, Descend checks where it got to.
    Numbers values;
    for (size_t i = 0; i < x.size(); ++i) {
      values.push_back(std::clamp(unknowns_[i].Rounded(std::exp(x[i])), unknowns_[i].low, unknowns_[i].high));
    }
    return values == from.values ? from : Try(values, all_cases_);
  }

  // Takes the steps that the model confirms, and shorter ones after any that it does not.
  Trial Descend(Trial best, const Numbers& weights) const {
    double radius = std::log(1.6);
    for (int step = 0; step < kSteps; ++step) {
      Trial next = Step(best, weights, radius);
      const double gain = Loss(best, weights) - Loss(next, weights);
      if (gain > 0) best = std::move(next);
      if (gain >= 0 && gain < 0.05) break;
      radius /= gain > 0 ? 1 : 3;
    }
    return best;
  }

  double Loss(const Trial& trial, const Numbers& weights) const {
    Numbers x = trial.values;
    for (double& value : x) value = std::log(value);
    return Loss(x, trial.errors, weights, nullptr);
  }

 private:
  struct Slope {
    size_t point, unknown;
    double value;
  };

  // Only the points of the `chosen` cases get their errors.
  Trial Try(const Numbers& values, const Indices& chosen) const {
    const sim::Chip chip = ChipWith(values);
    Trial trial{values, Numbers(points_.size())};
    for (const size_t index : chosen) {
      size_t point = first_point_[index];
      for (const double predicted : cases_[index].predict(chip)) {
        trial.errors[point] = std::log(std::max(predicted / points_[point].measured, 1e-3));
        ++point;
      }
    }
    return trial;
  }

  // The unknowns from `begin` to `end` share the first `shared` letters of their keys. Each table among them is tried
  // whole, and its figures then only on the cases that it touched.
  void Probe(const Trial& at, size_t begin, size_t end, size_t shared, const Indices& chosen) {
    constexpr size_t kLeastTable = 4;
    for (size_t last = begin; begin < end && !chosen.empty(); begin = last) {
      const std::string& key = unknowns_[begin].key;
      const std::string table = key.substr(0, key.find('.', shared) + 1);
      last = begin + 1;
      while (last < end && table.size() > shared && unknowns_[last].key.starts_with(table)) ++last;
      if (last - begin < kLeastTable) last = begin + 1;
      Numbers values = at.values;
      // Unequal steps, so that the effects of two figures do not cancel.
      for (size_t i = begin; i < last; ++i) {
        for (size_t times = 0; times <= (i - begin) % 3; ++times) values[i] = unknowns_[i].Probed(values[i]);
      }
      if (values == at.values) continue;
      const Trial moved = Try(values, chosen);
      Indices touched;
      for (const size_t index : chosen) {
        for (size_t point = first_point_[index]; point < first_point_[index] + cases_[index].points.size(); ++point) {
          const double effect = moved.errors[point] - at.errors[point];
          if (std::abs(effect) < kLeastEffect) continue;
          if (touched.empty() || touched.back() != index) touched.push_back(index);
          if (last == begin + 1) slopes_.push_back({point, begin, effect / std::log(values[begin] / at.values[begin])});
        }
      }
      if (last > begin + 1) Probe(at, begin, last, table.size(), touched);
    }
  }

  // An error counts by its size beyond the noise, so that a case which the model cannot meet does not drag the rest.
  double Loss(std::span<const double> x, const Numbers& errors, const Numbers& weights, double* gradient) const {
    double loss = 0;
    for (size_t i = 0; i < errors.size(); ++i) loss += weights[i] * (std::hypot(errors[i] / kNoise, 0.5) - 0.5);
    for (size_t i = 0; i < x.size(); ++i) {
      const double distance = (x[i] - unknowns_[i].centre) / unknowns_[i].spread;
      loss += distance * distance / 2;
      if (gradient != nullptr) gradient[i] = distance / unknowns_[i].spread;
    }
    if (gradient == nullptr) return loss;
    for (const Slope& slope : slopes_) {
      const double error = errors[slope.point] / kNoise;
      gradient[slope.unknown] += weights[slope.point] * error / std::hypot(error, 0.5) * slope.value / kNoise;
    }
    return loss;
  }

  const sim::Chip& chip_;
  const Cases& cases_;
  std::vector<Unknown> unknowns_;  // In the order of their keys.
  Points points_;
  Indices first_point_;  // By case.
  Indices all_cases_;
  std::vector<Slope> slopes_;  // Of logarithm against logarithm, where they are not 0.
};

}  // namespace

Priors PriorsAround(const sim::Chip& chip, double factor) {
  Priors priors;
  for (const auto& [key, figure] : chip.figures()) {
    if (figure.basis == sim::Basis::kFitted && figure.number > 0 && !key.starts_with("vector.")) {
      priors[key] = {figure.number, factor};
    }
  }
  return priors;
}

Priors ReadPriors(const std::string& path, const std::string& chip) {
  Priors priors;
  for (Row& row : ReadTable(path)) {
    if (row["chip"] == chip || row["chip"] == "both")
      priors[row["figure"]] = {std::stod(row["expected"]), std::stod(row["factor"])};
  }
  return priors;
}

Fit FitFigures(const sim::Chip& chip, const Cases& cases, const Priors& priors,
               const std::function<void(const std::string&)>& progress) {
  Fitter fitter(chip, cases, priors);
  const Numbers weights = fitter.WeightsWithout("");
  Trial best = fitter.Start();
  progress(fmt::format("{} figures start from a loss of {:.2f}", priors.size(), fitter.Loss(best, weights)));
  for (int round = 0; round < kLinearisations; ++round) {
    const double before = fitter.Loss(best, weights);
    fitter.Linearise(best);
    best = fitter.Descend(best, weights);
    progress(fmt::format("the loss is {:.2f}", fitter.Loss(best, weights)));
    if (fitter.Loss(best, weights) > 0.97 * before) break;
  }
  Fit fit{fitter.ChipWith(best.values), fitter.PointsOf(best)};

  std::set<std::string> families;
  for (const Case& one : cases) {
    if (one.whole_kernel) families.insert(one.points.front().family);
  }
  if (families.size() < 2) return fit;
  for (const std::string& family : families) {
    progress("leaving out " + family);
    const Numbers others = fitter.WeightsWithout(family);
    // The first step is taken whatever comes of it. It returns to their priors the figures that only this family pins.
    Fitter fold = fitter;
    Trial unseen = fold.Step(best, others, INFINITY);
    fold.Linearise(unseen);
    unseen = fold.Descend(unseen, others);
    std::ranges::copy_if(fitter.PointsOf(unseen), std::back_inserter(fit.left_out),
                         [&](const Point& point) { return point.family == family; });
  }
  return fit;
}

}  // namespace aicsim::calibrate
