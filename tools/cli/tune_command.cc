// aicsim tune: ranks the variants of a user's kernel, or the plans of a suite operator, by simulation.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <thread>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/calls/operator_call.h"
#include "tools/calls/response_files.h"
#include "tools/cli/command.h"
#include "tools/cli/operands.h"
#include "tools/cli/result_options.h"
#include "tools/cli/run_options.h"
#include "tools/driver/scratch_folder.h"
#include "tools/process/fork_each.h"
#include "tools/process/progress_line.h"
#include "tools/tuner/tuner.h"
#include "tools/tuner/variants.h"

namespace aicsim::cli {
namespace {

class TuneCommand : public Command {
 public:
  // Of a user's kernel, all that is not the tuner's own goes on to `run` or `launch`.
  void Intercept(std::vector<std::string>& words) override {
    const auto is_one_of = [](const std::string& word, const char* options) {
      return std::ranges::count(Words(options), Split(word, '=')[0]) > 0;
    };
    is_sweep_ = std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, "--sweep"); }) ||
                (words.size() > 1 && !words[1].starts_with('-') && !tools::IsOperator(words[1]) &&
                 std::filesystem::exists(words[1]));
    if (!is_sweep_) return;
    const auto dashes = std::ranges::find(words, "--");
    const std::vector<std::string> all = tools::WithResponseFiles({words.begin() + 1, dashes});
    const std::vector<std::string> arguments(dashes, words.end());
    words.resize(1);
    for (auto word = all.begin(); word != all.end();) {
      const bool has_value = is_one_of(*word, "--sweep --budget --json --threads --timeout --rtol --atol");
      const auto end = word + (has_value && word->find('=') == std::string::npos && word + 1 != all.end() ? 2 : 1);
      const bool is_own = has_value || is_one_of(*word, "--compare --no-compare -h --help");
      if (is_own) words.insert(words.end(), word, end);
      if (!is_own || is_one_of(*word, "--rtol --atol")) passed_.insert(passed_.end(), word, end);
      word = end;
    }
    passed_.insert(passed_.end(), arguments.begin(), arguments.end());
  }

  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"target", &tuning_.name,
         "A program, a kernel file or an operator's folder, with the arguments of aicsim run or launch; or div, "
         "floor_div or expand_exp_dif",
         !is_sweep_},
        {"x", &x_, "For a suite operator: FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE", !is_sweep_},
        {"y", &y_, "Likewise", !is_sweep_},
        {"--sweep NAME=V1,V2", &axes_,
         "Values to try for a macro, blocks, a parameter, an attribute or a tiling field"},
        {"--budget N", &budget_,
         fmt::format("Search, with only so many variants (default: all; {} plans of a suite operator)",
                     tuning_.budget)},
        {"--compare,!--no-compare", &sweeping_.compares, "Drop the variants whose output differs (default: on)"},
        {"--timeout SECONDS", &timeout_seconds_, "Drop a variant that takes longer (default: 300; 0: none)"},
        {"-o,--output,--plan", Output(plan_path_),
         "For a suite operator: save the fastest plan, for aicsim run --plan"},
        {"--keep-subnormals", &tuning_.keep_subnormals, "For a suite operator: tune the divide that keeps subnormals"},
        {"--json", Output(json_path_), "Write the winner's profile and the ranking"},
    };
    AddClosenessOptions(arguments, sweeping_.closeness);
    tensors_.AddTo(arguments);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override { return is_sweep_ ? Sweep() : TunePlans(); }

 private:
  int Sweep() {
    if (axes_.empty()) throw InputError("say what to vary, as in --sweep TILE=1024,4096");
    if (budget_ == 0) throw InputError("--budget must be at least 1");
    if (std::ranges::count(passed_, "--no-timing") > 0)
      throw InputError("tune ranks by time, so it cannot take --no-timing");
    for (const std::string& axis : axes_) sweeping_.axes.push_back(tools::SweepAxis::Parse(axis));
    const tools::Variants variants(passed_, sweeping_.axes);
    std::optional<OutputFile> json;
    if (!json_path_.empty()) json.emplace(json_path_);

    const driver::ScratchFolder scratch;
    tools::ProgressLine progress;
    sweeping_.folder = scratch / "runs";
    sweeping_.budget = std::max(budget_, 0);
    sweeping_.runs_as_given = variants.is_whole();
    sweeping_.compares = sweeping_.compares && !variants.has_references();
    sweeping_.at_once = std::max<size_t>(sweeping_.at_once, size_t{2} * std::thread::hardware_concurrency());
    const size_t total = sweeping_.Runs();
    size_t done = 0;
    sweeping_.run = [&](const std::vector<tools::SweepRun>& runs) {
      const auto ended = [&](size_t i, const tools::JobResult& job) {
        if (!job.ok) WriteFile(runs[i].folder + "/failure", job.text);
        progress.Show(fmt::format("tune: {} of {} runs done", ++done, total));
      };
      progress.Show(fmt::format("tune: {} of {} runs done", done, total));
      tools::ForkEach(
          runs.size(), settings_.options.threads, [&](size_t i) { return variants.Run(runs[i]), ""; }, ended,
          timeout_seconds_);
    };
    const tools::SweepResult result = RunSweep(sweeping_);
    progress.Clear();

    const tools::SweptVariant& first = result.variants.front();
    if (std::ranges::none_of(result.variants, &tools::SweptVariant::ran) &&
        std::filesystem::exists(first.folder + "/failure")) {
      throw InputError(fmt::format("no variant could be run. With {}:\n{}", PointText(sweeping_, first.point),
                                   ReadFile(first.folder + "/failure")));
    }
    fmt::print("{}", SweepText(sweeping_, result));
    if (!result.has_winner()) return kFailed;
    const std::string flags = variants.Flags(first);
    fmt::print("\nWinning flags: {}\n", flags);
    if (json) {  // These go in as the first members of the profile's object.
      json->Commit(ReadFile(first.folder + "/profile.json")
                       .insert(1, fmt::format("\n\"flags\": {},\n\"ranking\": {},\n", sim::JsonString(flags),
                                              SweepJson(sweeping_, result))));
    }
    return variants.WriteFiles(first);
  }

  int TunePlans() {
    if (budget_ >= 0) tuning_.budget = budget_;
    if (tuning_.budget < 2) throw InputError("--budget must be at least 2: the default plan and the baseline");
    if (!settings_.options.timing) throw InputError("tune ranks plans by their time, so it cannot take --no-timing");
    std::optional<OutputFile> plan, json;
    if (!plan_path_.empty()) plan.emplace(plan_path_);
    if (!json_path_.empty()) json.emplace(json_path_);

    tools::TensorSource x = tensors_.Open(x_, 0);
    tools::TensorSource y = tensors_.Open(y_, 1);
    tuning_.options = settings_.options;
    tuning_.x = x.Load();
    tuning_.y = y.Load();
    tools::ProgressLine progress;
    tuning_.progress = [&](int done) {
      progress.Show(fmt::format("simulated {} of up to {} plans", done, tuning_.budget));
    };
    const std::vector<tools::Trial> trials = tools::Tune(tuning_);
    progress.Clear();

    fmt::print("{}", tools::RankingText(trials));
    if (json) json->Commit(tools::RankingJson(trials));
    if (plan) plan->Commit(trials.front().operation.SavedPlan());
    fmt::print("\n{}\n", plan ? fmt::format("Saved the fastest: pass --plan {} to aicsim run.", plan_path_)
                              : "Save the fastest with -o FILE, for aicsim run --plan FILE.");
    return kSuccess;
  }

  bool is_sweep_ = false;
  std::vector<std::string> passed_;
  std::vector<std::string> axes_;
  int budget_ = -1;
  int timeout_seconds_ = 300;
  tools::Sweeping sweeping_;
  tools::Tuning tuning_;
  sim::Settings settings_;
  TensorOptions tensors_;
  std::string x_, y_, plan_path_, json_path_;
};

const bool kTuneRegistered =
    Register<TuneCommand>("tune", "Find the fastest variant of a kernel, or plan of a suite operator");

}  // namespace
}  // namespace aicsim::cli
