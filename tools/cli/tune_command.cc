// aicsim tune: ranks an operator's plans by simulation, and saves the fastest.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <optional>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/cli/command.h"
#include "tools/cli/operands.h"
#include "tools/cli/run_options.h"
#include "tools/tuner/tuner.h"

namespace aicsim::cli {
namespace {

class TuneCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"operator", &tuning_.name, "div, floor_div or expand_exp_dif", true},
        {"x", &x_, "FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE", true},
        {"y", &y_, "Likewise", true},
        {"-o,--output,--plan", Output(plan_path_), "Save the fastest plan, for aicsim run --plan"},
        {"--budget N", &tuning_.budget, fmt::format("How many plans to simulate (default: {})", tuning_.budget)},
        {"--keep-subnormals", &tuning_.keep_subnormals, "Tune the divide that keeps subnormals"},
        {"--json", Output(json_path_), "Write the winner's profile and the ranking"},
    };
    tensors_.AddTo(arguments);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override {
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
    const bool shows_progress = isatty(STDERR_FILENO) != 0;
    if (shows_progress) {
      tuning_.progress = [&](int done) {
        fmt::print(stderr, "\rsimulated {} of up to {} plans", done, tuning_.budget);
      };
    }
    const std::vector<tools::Trial> trials = tools::Tune(tuning_);
    if (shows_progress) std::fputs("\r\033[K", stderr);

    fmt::print("{}", tools::RankingText(trials));
    if (json) json->Commit(tools::RankingJson(trials));
    if (plan) plan->Commit(trials.front().operation.SavedPlan());
    fmt::print("\n{}\n", plan ? fmt::format("Saved the fastest: pass --plan {} to aicsim run.", plan_path_)
                              : "Save the fastest with -o FILE, for aicsim run --plan FILE.");
    return kSuccess;
  }

 private:
  tools::Tuning tuning_;
  sim::Settings settings_;
  TensorOptions tensors_;
  std::string x_, y_, plan_path_, json_path_;
};

const bool kTuneRegistered = Register<TuneCommand>("tune", "Search an operator's plans by simulation");

}  // namespace
}  // namespace aicsim::cli
