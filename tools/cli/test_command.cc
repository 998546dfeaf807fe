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
#include "tools/operator/host_tests.h"
#include "tools/operator/sweep.h"
#include "tools/process/fork_each.h"

namespace aicsim::cli {
namespace {

using tools::Case;
using tools::CaseResult;

class TestCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"tables", &tables_, "CSV files of cases; or an operator's folder, and perhaps patterns such as x=float16:MxN",
         true},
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
        {"--json", Output(json_), "Write the results as JSON"},
        {"--opbase DIR", &folder_.opbase, "For a folder: your copy of opbase (default: $AICSIM_OPBASE)"},
        {"--op TYPE", &folder_.operator_type, "For a folder: the operator, if it has several"},
        {"--attr NAME=VALUE", &folder_.attributes, "For a folder: an attribute"},
        {"-o,--output NAME=DTYPE:SHAPE", &folder_.outputs,
         "For a folder: the pattern of an output that it does not infer"},
        {"--seed N", &folder_.seed, "For a folder: the seed of its shapes and data (default: 0)"},
        {"--shapes", &own_shapes_, "For a folder: run awkward shapes even if it has a case table"},
        {"--host-tests", &host_tests_, "For a folder: run its GoogleTest tests of tiling and shape inference instead"}};
    AddVariantOption(arguments, variant_);
    AddSimulationOptions(arguments, settings_);
    return arguments;
  }

  int Run() override {
    if (std::error_code absent; std::filesystem::is_directory(tables_[0], absent)) return RunFolder();
    if (host_tests_ || own_shapes_) throw InputError("--host-tests and --shapes are for an operator's folder");
    const std::vector<Case> cases = Selected(ReadTables());
    return Summarise(cases, RunAll(cases, [&](size_t i, const sim::Options& options) {
                       return RunCase(cases[i], options, variant_);
                     }));
  }

 private:
  using Runner = std::function<tools::CaseOutcome(size_t, const sim::Options&)>;

  int RunFolder() {
    folder_.file = tables_[0];
    folder_.inputs.assign(tables_.begin() + 1, tables_.end());
    if (host_tests_) return launch::RunHostTests(folder_, settings_, rest);
    const launch::Sweep sweep(folder_, settings_, own_shapes_);
    std::vector<Case> all;
    std::map<std::string, const launch::FolderCase*> calls;
    for (const launch::FolderCase& call : sweep.cases()) {
      Case test;
      test.id = call.id, test.table = call.table, test.line = call.line;
      calls[call.id] = &call;
      if (call.elements <= static_cast<double>(max_elements_)) all.push_back(test);
    }
    if (all.empty()) throw InputError("--max-elements leaves out every case");
    const std::vector<Case> cases = Selected(all);
    if (!cases.empty()) sweep.Build(*calls[cases[0].id]);
    const std::vector<CaseResult> results = RunAll(
        cases, [&](size_t i, const sim::Options& options) { return sweep.Run(*calls[cases[i].id], options.threads); });

    const launch::FolderCase* smallest = nullptr;
    for (const CaseResult& result : results) {
      const launch::FolderCase* call = calls[result.id];
      if (!result.failure.empty() && (smallest == nullptr || call->elements < smallest->elements)) smallest = call;
    }
    if (all.size() < calls.size())
      fmt::print("--max-elements leaves out {}\n", Counted(std::ssize(calls) - std::ssize(all), "case"));
    const int status = Summarise(cases, results, "refused by the operator");
    if (std::ranges::all_of(results, &CaseResult::skipped)) throw InputError("the operator refused every case");
    if (smallest != nullptr)
      fmt::print("The smallest failing case:\n  {}\n", sweep.Command(sweep.Shrunk(*smallest, timeout_seconds_)));
    return status;
  }

  std::vector<CaseResult> RunAll(const std::vector<Case>& cases, const Runner& run) const {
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
        cases.size(), settings_.options.threads,
        [&](size_t i) { return RunOne(cases[i], [&](const sim::Options& options) { return run(i, options); }).Pack(); },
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
    return results;
  }

  std::vector<Case> ReadTables() const {
    std::vector<Case> cases;
    for (const std::string& table : tables_) {
      std::ranges::move(tools::ParseCaseTable(ReadFile(table, 16 << 20), table), std::back_inserter(cases));
    }
    return cases;
  }

  std::vector<Case> Selected(std::vector<Case> all) const {
    const std::vector<std::string> parts = Split(shard_, '/');
    const int shard = ParseNumber<int>(parts.front()).value_or(0);
    const int shards = ParseNumber<int>(parts.back()).value_or(0);
    if (parts.size() != 2 || shard < 1 || shard > shards) {
      throw InputError(fmt::format("--shard cannot be '{}': write K/N, with K from 1 to N", shard_));
    }
    std::vector<Case> cases;
    std::map<std::pair<std::string, std::string>, std::string> seen;
    int64_t matching = 0;
    for (Case& test : all) {
      const auto [first, is_new] = seen.try_emplace({test.id, test.chip}, fmt::format("{}:{}", test.table, test.line));
      if (!is_new)
        throw InputError(fmt::format("{}:{}: the id {} is also at {}", test.table, test.line, test.id, first->second));
      const std::string words = Join({test.id, test.op, test.op.empty() ? "" : Name(test.x.dtype)}, " ");
      if (words.find(filter_) != std::string::npos && matching++ % shards == shard - 1)
        cases.push_back(std::move(test));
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

  CaseResult RunOne(const Case& test, const std::function<tools::CaseOutcome(const sim::Options&)>& run) const {
    CaseResult result = Blank(test);
    result.skipped = test.Elements() > static_cast<double>(max_elements_);
    if (result.skipped) return result;
    sim::Options options = settings_.options;
    options.threads = 1;  // The cases themselves run in parallel.
    const auto start = std::chrono::steady_clock::now();
    const tools::CaseOutcome outcome = run(options);
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    result.failure = outcome.failure;
    result.skipped = outcome.refused;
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

  static int Summarise(const std::vector<Case>& cases, const std::vector<CaseResult>& results,
                       const char* skipping = "skipped") {
    int64_t failed = 0;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (results[i].failure.empty()) continue;
      ++failed;
      const std::string place = cases[i].line == 0 ? "" : fmt::format("{}:{}: ", cases[i].table, cases[i].line);
      fmt::print("{}{} failed: {}\n", place, cases[i].id, Trimmed(results[i].failure));
    }
    const int64_t skipped = std::ranges::count(results, true, &CaseResult::skipped);
    fmt::print("{} passed, {} failed{}\n", std::ssize(results) - failed - skipped, failed,
               skipped == 0 ? "" : fmt::format(", {} {}", skipped, skipping));
    return failed == 0 ? kSuccess : kFailed;
  }

  std::vector<std::string> tables_;
  launch::Request folder_;
  bool own_shapes_ = false;
  bool host_tests_ = false;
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

const bool kTestRegistered = Register<TestCommand>("test", "Run tables of cases, or an operator over many shapes");

}  // namespace
}  // namespace aicsim::cli
