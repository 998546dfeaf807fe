#include "tools/tuner/tuner.h"

#include <algorithm>
#include <set>

#include "isa/record/error.h"
#include "sim/profile/json.h"
#include "sim/session/trap.h"
#include "tiling/planner.h"
#include "tools/process/fork_each.h"

namespace aicsim::tools {
namespace {

using tiling::Candidate;
using tiling::Choice;

// Plans that the formula puts further than this behind its favourite are tried only when nothing else is left.
constexpr double kSlack = 1.3;
constexpr int kRoundSize = 5;

class Search {
 public:
  explicit Search(const Tuning& tuning) : tuning_(tuning), options_(ForTrials(tuning.options)), device_(options_) {}

  std::vector<Trial> Run() {
    Propose(Trial::Origin::kDefault, {});
    const tiling::Problem problem = trials_[0].operation.problem();
    try {
      Propose(Trial::Origin::kBaseline, {.variant = Variant::kBaseline});
    } catch (const InputError&) {  // Some dtypes have no baseline, and the ranking says so.
    }
    candidates_ = Candidates(problem, kSlack);
    space_ = RowSpace(problem, true);

    // Half of the budget goes to the formula's best plan for each pairing of a schedule and a core count.
    std::set<std::pair<tiling::Schedule, int>> pairings;
    for (const Candidate& candidate : candidates_) {
      if (std::ssize(trials_) >= tuning_.budget / 2 || candidate.cycles > kSlack * candidates_[0].cycles) break;
      if (pairings.emplace(candidate.choice.schedule, candidate.choice.cores).second)
        Propose(problem, candidate.choice);
    }
    while (simulated_ < trials_.size()) {
      Simulate();
      const int64_t limit = std::min<int64_t>(std::ssize(trials_) + kRoundSize, tuning_.budget);
      for (const Choice& choice : NextChoices()) {
        if (std::ssize(trials_) < limit) Propose(problem, choice);
      }
    }
    return std::move(trials_);
  }

 private:
  // Only time is wanted of a trial, and each has a process of its own.
  static sim::Options ForTrials(sim::Options options) {
    options.threads = 1;
    options.check = false;
    options.timing = true;
    return options;
  }

  void Propose(Trial::Origin origin, Choices choices) {
    choices.keep_subnormals = tuning_.keep_subnormals;
    trials_.push_back({origin, Operation(device_, tuning_.name, tuning_.x, tuning_.y, choices)});
    if (origin == Trial::Origin::kDefault) tried_.insert(Summary(trials_.back().operation.plan()));
  }

  void Propose(const tiling::Problem& problem, const Choice& choice) {
    const std::optional<tiling::Plan> plan = LayOut(problem, space_, choice);
    if (plan && tried_.insert(Summary(*plan)).second) Propose(Trial::Origin::kSearch, {.choice = choice});
  }

  // In order of promise: the leader with one thing changed, other tiles on its cores, and the rest.
  std::vector<Choice> NextChoices() const {
    const auto is_ours = [](const Trial& trial) { return trial.origin != Trial::Origin::kBaseline; };
    const tiling::Plan& plan = std::find_if(trials_.begin(), trials_.end(), is_ours)->operation.plan();
    const Choice& leader = plan.choice;
    std::vector<Choice> choices;
    const auto vary = [&](auto field, auto value) { (choices.emplace_back(leader).*field) = value; };
    if (device_.chip().arch() == isa::Arch::k950) vary(&Choice::unroll, leader.unroll == 2 ? 4 : 2);
    if (plan.tiles_per_core > 2) vary(&Choice::depth, leader.depth > 2 ? leader.depth - 1 : 3);
    if (leader.spares_l2) vary(&Choice::spares_l2, false);
    for (const bool near : {true, false}) {
      for (Candidate candidate : candidates_) {
        const bool is_near = candidate.choice.schedule == leader.schedule &&
                             8 * std::abs(candidate.choice.cores - plan.cores) <= plan.cores;
        candidate.choice.unroll = leader.unroll;
        if (is_near == near) choices.push_back(candidate.choice);
      }
      if (near && plan.tiles_per_core > 1 && space_.rank > 1) vary(&Choice::column_major, !leader.column_major);
    }
    return choices;
  }

  void Simulate() {
    const size_t first = simulated_;
    const auto job = [&](size_t i) {
      const Operation& operation = trials_[first + i].operation;
      sim::Trapper trapper;
      sim::Device device(options_);
      device.Observe(&trapper);
      operation.Launch(device, Tensor(operation.dtype(), operation.shape()));
      return sim::ToJson(device.profile());
    };
    std::string failure;
    ForkEach(trials_.size() - first, tuning_.options.threads, job, [&](size_t i, const JobResult& result) {
      Trial& trial = trials_[first + i];
      if (result.ok) trial.profile = sim::ProfileFromJson(result.text, "a trial's profile");
      if (!result.ok || !trial.launch().timed) {
        failure = Summary(trial.operation.plan()) + ": " + (result.ok ? "the launch did not finish" : result.text);
      }
      ++simulated_;
      if (tuning_.progress) tuning_.progress(static_cast<int>(simulated_));
    });
    if (!failure.empty()) throw InputError("cannot simulate the plan " + failure);
    std::stable_sort(trials_.begin(), trials_.end(),
                     [](const Trial& a, const Trial& b) { return a.launch().task_us < b.launch().task_us; });
  }

  const Tuning& tuning_;
  const sim::Options options_;
  const sim::Device device_;  // For planning only.
  tiling::Space space_;
  std::vector<Candidate> candidates_;
  std::vector<Trial> trials_;  // The first `simulated_` have profiles, and are ranked.
  size_t simulated_ = 0;
  std::set<std::string> tried_;
};

}  // namespace

std::vector<Trial> Tune(const Tuning& tuning) { return Search(tuning).Run(); }

}  // namespace aicsim::tools
