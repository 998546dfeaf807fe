// Searches an operator's plans by simulation: a shortlist by the cost formula, then neighbours of the fastest so far.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/suite/suite.h"

namespace aicsim::tools {

struct Trial {
  enum class Origin : uint8_t { kBaseline, kDefault, kSearch };

  Origin origin = Origin::kSearch;
  Operation operation;
  sim::Profile profile;

  const sim::LaunchProfile& launch() const { return profile.launches.front(); }
};

struct Tuning {
  static constexpr int kDefaultBudget = 20;

  sim::Options options;  // `threads` is how many simulations run at once.
  std::string name;
  Tensor x, y;
  bool keep_subnormals = false;
  int budget = kDefaultBudget;  // Simulations in all. The default plan and the baseline are always among them.
  std::function<void(int done)> progress;
};

// The fastest first. The result does not depend on the number of threads.
std::vector<Trial> Tune(const Tuning& tuning);

// The ranking against the baseline and the bound.
std::string RankingText(const std::vector<Trial>& trials);
// The winner's profile, with the ranking added.
std::string RankingJson(const std::vector<Trial>& trials);

}  // namespace aicsim::tools
