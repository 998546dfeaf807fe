#include "tools/cases/case_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/profile/json.h"
#include "sim/profile/text.h"
#include "sim/session/trap.h"
#include "tools/calls/operator_call.h"
#include "tools/calls/own_command.h"
#include "tools/calls/program_call.h"
#include "tools/driver/scratch_folder.h"

namespace aicsim::tools {
namespace {

std::string JudgeRefusal(const Case& test, std::string_view cause, const std::string& reason) {
  return cause == test.refusal ? "" : "it was refused: " + reason;
}

std::string RunOperatorCase(const Case& test, sim::Device& device, Variant variant) {
  const Tensor x(test.x.dtype, test.x.shape, test.x.strides);
  const Tensor y(test.y.dtype, test.y.shape, test.y.strides);
  try {
    const OperatorCall call(device, test.op, x, y, {.variant = variant, .tile = test.tile});
    const uint64_t seed = std::accumulate(test.id.begin(), test.id.end(), uint64_t{0},
                                          [](uint64_t hash, unsigned char c) { return hash * 131 + c; });
    FillOperands(x, test.x.values, y, test.y.values, call.output().shape(), seed);
    if (const std::optional<host::Refusal> refusal = call.Run(device)) {
      return JudgeRefusal(test, host::Refusal::kCauseNames[static_cast<int>(refusal->cause)], refusal->reason);
    }
    if (!test.refusal.empty()) return "it was not refused for " + test.refusal;
    if (device.profile().HasErrors()) return sim::FindingsText(device.profile().findings, false).substr(1);
    Expectation expectation = call.expectation();
    expectation.tolerance = test.tolerance;
    expectation.literal = test.literal;
    return FindMismatch(expectation, x, y, call.output()).value_or("");
  } catch (const InputError& error) {
    // The message must name the cause that the case expects.
    const std::string_view message = error.what();
    return JudgeRefusal(test,
                        !test.refusal.empty() && message.find(test.refusal) != std::string::npos ? test.refusal : "?",
                        error.what());
  }
}

ProgramResult RunProgram(const Case& test, sim::Settings settings, const std::string& log) {
  driver::Program program{test.flags, test.args, std::move(settings), log};
  program.words.insert(program.words.begin(), test.program);
  return RunForProfile(program);
}

ProgramResult RunLaunch(const Case& test, sim::Settings settings, const std::string& log) {
  namespace fs = std::filesystem;
  if (fs::exists(settings.options.chip)) settings.options.chip = fs::absolute(settings.options.chip);
  settings.json = log + ".json";
  std::vector<std::string> words = {"launch", fs::absolute(test.program)};
  for (const auto& more : {test.flags, test.args, OptionWords(settings)})
    words.insert(words.end(), more.begin(), more.end());
  ProgramResult result{RunOwnCommand(words, log, log, {}, fs::absolute(test.table).parent_path())};
  if (fs::exists(settings.json)) result.profile = sim::ProfileFromJson(ReadFile(settings.json), "the launch's profile");
  return result;
}

CaseOutcome RunProgramCase(const Case& test, const sim::Options& options) {
  constexpr size_t kShownBytes = 2000;
  const driver::ScratchFolder scratch;
  const std::string log_file = std::filesystem::absolute(scratch / "log");
  const ProgramResult result =
      (test.is_launched ? RunLaunch : RunProgram)(test, {.options = options, .report = false}, log_file);
  const std::string log = ReadFile(log_file);
  CaseOutcome outcome{"", result.profile.value_or(sim::Profile())};

  if (!test.finding.empty()) {
    if (std::ranges::count(outcome.profile.findings, test.finding, &sim::Finding::kind) == 0)
      outcome.failure = test.finding + " was not reported";
  } else if (outcome.profile.HasErrors() || result.status != test.status) {
    outcome.failure = fmt::format("it ended with status {}", result.status);
  } else if (log.find(test.output) == std::string::npos) {
    outcome.failure = fmt::format("it did not print '{}'", test.output);
  }
  if (!outcome.failure.empty()) outcome.failure += "\n" + log.substr(log.size() - std::min(log.size(), kShownBytes));
  return outcome;
}

}  // namespace

CaseOutcome RunCase(const Case& test, sim::Options options, Variant variant) {
  if (!test.chip.empty()) options.chip = test.chip;
  if (!test.program.empty()) return RunProgramCase(test, options);
  sim::Trapper trapper;
  sim::Device device(options);
  device.Observe(&trapper);
  std::string failure = RunOperatorCase(test, device, variant);
  return {std::move(failure), device.profile()};
}

}  // namespace aicsim::tools
