// aicsim test: regression runs of case tables.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <set>

#include "isa/record/error.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/cases/case_runner.h"
#include "tools/cases/results.h"
#include "tools/cli/operands.h"
#include "tools/cli/run_options.h"
#include "tools/process/fork_each.h"

namespace aicsim::cli {
namespace {

using tools::Case;
using tools::CaseResult;

class TestCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"tables", &tables_, "CSV files of cases", true},
        {"--baseline FILE", &baseline_, "Compare task times and findings with this file"},
        {"--update", &update_, "Record the cases that pass in the baseline instead"},
        {"--tolerance PERCENT", &tolerance_percent_,
         "How far a task time may move from the baseline, in percent (default: 1)"},
        {"--timeout SECONDS", &timeout_seconds_,
         "Fail a case that takes longer, its build included (default: 300; 0: none)"},
        {"--shard K/N", &shard_, "K/N: run every Nth case, starting with the Kth; K counts from 1"},
        {"--filter TEXT", &filter_, "Run only the cases whose id, operator or dtype holds this text"},
        {"--max-elements N", &max_elements_, "Skip the cases with a larger output"},
        {"--junit", Output(junit_), "Write the results as JUnit XML"},
        {"--json", Output(json_), "Write the results as JSON"}};
    AddVariantOption(arguments, variant_);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override {
    const std::vector<Case> cases = SelectCases();
    if (update_ && baseline_.empty()) throw InputError("--update needs --baseline FILE");
    if (!baseline_.empty() && !(settings_.options.timing && settings_.options.check)) {
      throw InputError("a baseline holds times and findings: leave out --no-timing and --no-check");
    }
    std::optional<tools::Baseline> baseline;
    NoteInput(baseline_);  // Even if --update is to make it.
    if (!baseline_.empty() && (!update_ || std::filesystem::exists(baseline_))) baseline.emplace(baseline_);
    for (const std::string& path : {junit_, json_, update_ ? baseline_ : ""}) {
      if (!path.empty()) const OutputFile trial(path);
    }
    const sim::Device trial(settings_.options);  // A bad chip is one error, not one for each case.

    std::vector<CaseResult> results(cases.size());
    tools::ForkEach(
        cases.size(), settings_.options.threads, [&](size_t i) { return RunOne(cases[i]).Pack(); },
        [&](size_t i, const tools::JobResult& job) {
          CaseResult& result = results[i] = job.ok ? CaseResult::Unpack(job.text) : Blank(cases[i]);
          if (!job.ok) result.failure = job.text;
          if (baseline && !update_ && result.failure.empty() && !result.skipped)
            result.failure = baseline->Compare(result, tolerance_percent_);
        },
        timeout_seconds_);

    if (update_) tools::Baseline::Update(baseline_, results);
    if (!junit_.empty()) WriteFile(junit_, tools::ResultsJUnit(results));
    if (!json_.empty()) WriteFile(json_, tools::ResultsJson(results));
    return Summarise(cases, results);
  }

 private:
  std::vector<Case> SelectCases() const {
    const std::vector<std::string> parts = Split(shard_, '/');
    const int shard = ParseNumber<int>(parts.front()).value_or(0);
    const int shards = ParseNumber<int>(parts.back()).value_or(0);
    if (parts.size() != 2 || shard < 1 || shard > shards) {
      throw InputError(fmt::format("--shard cannot be '{}': write K/N, with K from 1 to N", shard_));
    }
    std::vector<Case> cases;
    std::map<std::pair<std::string, std::string>, std::string> seen;
    int64_t matching = 0;
    for (const std::string& table : tables_) {
      for (Case& test : tools::ParseCaseTable(ReadFile(table, 16 << 20), table)) {
        const auto [first, is_new] = seen.try_emplace({test.id, test.chip}, fmt::format("{}:{}", table, test.line));
        if (!is_new)
          throw InputError(fmt::format("{}:{}: the id {} is also at {}", table, test.line, test.id, first->second));
        const std::string words = Join({test.id, test.op, test.op.empty() ? "" : Name(test.x.dtype)}, " ");
        if (words.find(filter_) != std::string::npos && matching++ % shards == shard - 1)
          cases.push_back(std::move(test));
      }
    }
    if (matching == 0)
      throw InputError(seen.empty() ? "the tables hold no case" : "no case matches --filter " + filter_);
    return cases;
  }

  CaseResult Blank(const Case& test) const {
    const sim::Options& options = settings_.options;
    std::string setting =
        Lowercase(std::filesystem::path(test.chip.empty() ? options.chip : test.chip).stem().string());
    if (variant_ == tools::Variant::kBaseline) setting += " baseline";
    if (options.cores > 0) setting += " " + Counted(options.cores, "core");
    if (!options.auto_sync) setting += " no-auto-sync";
    return {.id = test.id, .table = test.table, .setting = setting};
  }

  CaseResult RunOne(const Case& test) const {
    CaseResult result = Blank(test);
    result.skipped = test.Elements() > static_cast<double>(max_elements_);
    if (result.skipped) return result;
    sim::Options options = settings_.options;
    options.threads = 1;  // The cases themselves run in parallel.
    const auto start = std::chrono::steady_clock::now();
    const tools::CaseOutcome outcome = RunCase(test, options, variant_);
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    result.failure = outcome.failure;
    for (const sim::LaunchProfile& launch : outcome.profile.launches) {
      if (!launch.timed) continue;
      result.cycles = std::max<int64_t>(result.cycles, 0) + launch.cycles;
      result.task_us += launch.task_us;
      result.vec_us += outcome.profile.BusyUs(launch, isa::Pipe::kVector);
    }
    std::set<std::string> kinds;
    for (const sim::Finding& finding : outcome.profile.findings) {
      if (finding.severity != isa::Severity::kAdvice) kinds.insert(finding.kind);
    }
    result.findings.assign(kinds.begin(), kinds.end());
    return result;
  }

  static int Summarise(const std::vector<Case>& cases, const std::vector<CaseResult>& results) {
    int64_t failed = 0;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (results[i].failure.empty()) continue;
      ++failed;
      fmt::print("{}:{}: {} failed: {}\n", cases[i].table, cases[i].line, cases[i].id, Trimmed(results[i].failure));
    }
    const int64_t skipped = std::ranges::count(results, true, &CaseResult::skipped);
    fmt::print("{} passed, {} failed{}\n", std::ssize(results) - failed - skipped, failed,
               skipped == 0 ? "" : fmt::format(", {} skipped", skipped));
    return failed == 0 ? kSuccess : kFailed;
  }

  std::vector<std::string> tables_;
  std::string baseline_;
  bool update_ = false;
  double tolerance_percent_ = 1;
  int timeout_seconds_ = 300;
  std::string shard_ = "1/1";
  std::string filter_;
  uint64_t max_elements_ = UINT64_MAX;
  std::string junit_;
  std::string json_;
  tools::Variant variant_ = tools::Variant::kBest;
  sim::Settings settings_;
};

const bool kTestRegistered = Register<TestCommand>("test", "Run tables of cases, and compare them with a baseline");

}  // namespace
}  // namespace aicsim::cli
