#include "tools/operator/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/chip/chip.h"
#include "sim/host/framework/columns.h"
#include "sim/io/spelling.h"
#include "tools/calls/program_call.h"
#include "tools/operator/operator_call.h"
#include "tools/process/fork_each.h"
#include "tools/tensor/random.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;
using Extents = std::map<char, int64_t>;

constexpr size_t kShapesPerPattern = 40;
constexpr double kMaxSweptElements = 1 << 22;
constexpr int kMaxShrinkingTries = 24;
constexpr int64_t kPlainExtent = 64;
// Around the sizes of a block, a register and a tile.
constexpr int64_t kAwkwardExtents[] = {1,  2,   3,   7,   8,   9,    15,   17,   31,   33,    63,    64,
                                       65, 127, 129, 255, 257, 1000, 1023, 1025, 4097, 20011, 65537, 1'000'003};

bool IsVariable(const std::string& word) { return word.size() == 1 && word[0] >= 'A' && word[0] <= 'Z'; }

// NAME=DTYPE:SHAPE, perhaps with random: before it and a range after it. Any other argument is the same in all cases.
struct Shaped {
  explicit Shaped(const std::string& text) {
    const Assignment assignment(text);
    name = assignment.name;
    parts = Split(assignment.value, ':');
    if (parts.size() > 2 && (parts[0] == "random" || parts[0].empty())) parts.erase(parts.begin());
    const auto names_it = [&](const isa::DTypeInfo& dtype) { return parts[0] == dtype.name; };
    if (parts.size() >= 2 && std::ranges::any_of(isa::kDTypes, names_it)) axes = Split(parts[1], 'x');
  }

  std::string name;
  Words parts;
  Words axes;
};

std::string ShellWord(const std::string& word) {
  if (!word.empty() &&
      word.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@") ==
          std::string::npos)
    return word;
  return "'" + Join(Split(word, '\''), "'\\''") + "'";
}

std::string FailureIn(const sim::Profile& profile) {
  for (const sim::Finding& finding : profile.findings) {
    if (finding.severity != isa::Severity::kError &&
        (finding.severity != isa::Severity::kWarning || finding.kind != "unwritten-output"))
      continue;
    const std::string place =
        finding.where.file.empty() ? "" : fmt::format("{}:{}: ", finding.where.file, finding.where.line);
    return fmt::format("{}{} [{}]", place, finding.message, finding.kind);
  }
  return "";
}

}  // namespace

Sweep::Sweep(const Request& request, const sim::Settings& settings, bool ignores_table)
    : request_(request), settings_(settings), op_(request, settings) {
  if (!request.inputs.empty()) {
    patterns_.push_back({request.inputs, request.outputs});
  } else if (!ignores_table) {
    cases_ = TableCases(op_);
  }
  if (patterns_.empty() && cases_.empty()) GuessPatterns();
  for (size_t i = 0; i < patterns_.size(); ++i) {
    try {  // A mistake in the pattern is one error, not one for each case.
      const OperatorCall trial(op_, RequestOf(CaseOf(i, PlainExtents(patterns_[i]))));
    } catch (const Refusal& refusal) {
      fmt::print(stderr, "aicsim: warning: with {} for every extent, {}\n", kPlainExtent, refusal.what());
    } catch (const Crash&) {  // The cases will find it.
    }
    AddShapes(i);
  }
}

Extents Sweep::PlainExtents(const Pattern& pattern) const {
  Extents extents;
  for (const std::string& text : pattern.inputs + pattern.outputs) {
    for (const std::string& axis : Shaped(text).axes) {
      if (IsVariable(axis)) extents[axis[0]] = kPlainExtent;
    }
  }
  return extents;
}

// One pattern for each size of the first input's elements, since tails and alignment depend on that.
void Sweep::GuessPatterns() {
  // The shape of the first input, and that of the others.
  constexpr std::pair<const char*, const char*> kShapes[] = {
      {"MxN", "MxN"}, {"MxN", "N"},       {"MxN", "1"},   {"MxN", "M"},          {"N", "N"},
      {"1", "1"},     {"LxMxN", "LxMxN"}, {"LxMxN", "N"}, {"2xLxMxN", "2xLxMxN"}};
  const host::Signature& signature = op_.signature();
  std::set<int> sizes;
  std::string reason;
  for (size_t column = 0; column < signature.Columns() && !signature.inputs.empty(); ++column) {
    const auto is_modelled = [&](const host::Parameter& input) {
      return host::DTypeOf(host::DTypeIn(input, column)).has_value();
    };
    if (!std::ranges::all_of(signature.inputs, is_modelled)) continue;
    if (!sizes.insert(Bits(*host::DTypeOf(host::DTypeIn(signature.inputs[0], column)))).second) continue;
    for (size_t choice = 0; choice < 2 * std::size(kShapes); ++choice) {
      const auto [first, others] = kShapes[choice / 2];
      Pattern& pattern = patterns_.emplace_back(Pattern{.outputs = request_.outputs});
      for (const host::Parameter& input : signature.inputs) {
        if (input.presence == host::Parameter::Presence::kOptional && choice % 2 == 1) continue;
        const std::string dtype = host::DTypeName(host::DTypeIn(input, column));
        const bool is_value = input.form != host::Parameter::Form::kTensor;
        const std::string value = is_value ? "[1]:" + dtype : dtype + ":" + (pattern.inputs.empty() ? first : others);
        pattern.inputs.insert(pattern.inputs.end(), input.presence == host::Parameter::Presence::kDynamic ? 2 : 1,
                              input.name + "=" + value);
      }
      try {
        // Extents that differ, so that the operator refuses a pattern that only fits by chance.
        const OperatorCall trial(op_, RequestOf(CaseOf(patterns_.size() - 1, {{'L', 16}, {'M', 32}, {'N', 64}})));
        if (trial.plan().launches) break;
        patterns_.pop_back();
      } catch (const Refusal& refusal) {
        if (reason.empty()) reason = refusal.what();
        patterns_.pop_back();
      } catch (const Crash&) {
        break;
      }
    }
  }
  if (!patterns_.empty()) return;
  throw InputError(fmt::format(
      "cannot guess the shapes that {} takes: give a pattern for each input, as in x=float16:MxN gamma=float16:N{}",
      signature.type, reason.empty() ? "" : ". With one shape for all, " + reason));
}

void Sweep::AddShapes(size_t pattern) {
  const Extents plain = PlainExtents(patterns_[pattern]);
  const sim::Options& options = op_.settings().options;
  const int64_t cores = options.cores > 0 ? options.cores : sim::Chip::Load(options.chip, options.set).cores();
  std::set<Extents> seen;
  const auto add = [&](const Extents& extents) {
    const FolderCase test = CaseOf(pattern, extents);
    if ((test.elements <= kMaxSweptElements || seen.empty()) && seen.insert(extents).second) cases_.push_back(test);
  };
  Extents ones = plain;
  for (auto& [variable, extent] : ones) extent = 1;
  add(ones);
  add(plain);
  for (const auto& [variable, unused] : plain) {
    for (const int64_t extent : {int64_t{0}, int64_t{1}, int64_t{3}, cores - 1, cores + 1, int64_t{20011}}) {
      Extents extents = plain;
      extents[variable] = extent;
      add(extents);
    }
  }
  uint64_t draws = 0;
  for (size_t tries = 0; tries < 10 * kShapesPerPattern && seen.size() < kShapesPerPattern; ++tries) {
    Extents extents = plain;
    for (auto& [variable, extent] : extents)
      extent = kAwkwardExtents[tools::RandomWord(request_.seed + pattern, draws++) % std::size(kAwkwardExtents)];
    add(extents);
  }
}

FolderCase Sweep::CaseOf(size_t pattern, const Extents& extents) const {
  FolderCase test{.table = request_.file, .pattern = pattern, .extents = extents};
  Words shapes;
  const auto spell = [&](const std::string& text, const char* source) {
    Shaped shaped(text);
    if (shaped.axes.empty()) return text;
    double elements = 1;
    for (std::string& axis : shaped.axes) {
      if (IsVariable(axis) && extents.contains(axis[0])) axis = std::to_string(extents.at(axis[0]));
      elements *= ParseNumber<double>(axis).value_or(1);
    }
    test.elements = std::max(test.elements, elements);
    shaped.parts[1] = Join(shaped.axes, "x");
    if (const std::string word = shaped.parts[0] + ":" + shaped.parts[1]; std::ranges::count(shapes, word) == 0)
      shapes.push_back(word);
    return fmt::format("{}={}:{}", shaped.name, source, Join(shaped.parts, ":"));
  };
  for (const std::string& text : patterns_[pattern].inputs) test.inputs.push_back(spell(text, "random"));
  for (const std::string& text : patterns_[pattern].outputs) test.outputs.push_back(spell(text, ""));
  test.id = shapes.empty() ? op_.signature().type : Join(shapes, ",");
  return test;
}

Request Sweep::RequestOf(const FolderCase& test) const {
  Request request = request_;
  request.inputs = test.inputs;
  request.outputs = test.outputs;
  request.formats = test.formats;
  for (const std::string& attribute : test.attributes) {
    const auto is_same = [&](const std::string& given) { return Assignment(given).name == Assignment(attribute).name; };
    if (std::ranges::none_of(request_.attributes, is_same)) request.attributes.push_back(attribute);
  }
  return request;
}

void Sweep::Build(const FolderCase& test) const {
  std::optional<OperatorCall> call;
  try {
    call.emplace(op_, RequestOf(test));
  } catch (const InputError&) {
    return;  // Running the case reports it.
  }
  if (call->plan().launches) driver::Build(call->Program());
}

tools::CaseOutcome Sweep::Run(const FolderCase& test, int threads) const {
  try {
    const OperatorCall call(op_, RequestOf(test));
    if (!call.plan().launches) return {};
    const tools::MemoryFile log;
    driver::Program program = call.Program();
    program.settings.report = false;
    program.settings.options.threads = threads;
    program.log = log.path();
    const tools::ProgramResult result = tools::RunForProfile(program);
    tools::CaseOutcome outcome{"", result.profile.value_or(sim::Profile())};
    outcome.failure = FailureIn(outcome.profile);
    if (outcome.failure.empty() && result.status != 0) {
      outcome.failure = Split(Trimmed(ReadFile(log.path())), '\n').back();
      if (outcome.failure.empty()) outcome.failure = fmt::format("it ended with status {}", result.status);
    }
    if (outcome.failure.empty()) call.Outputs();  // Refuses a reported shape that does not fit.
    return outcome;
  } catch (const Refusal& refusal) {
    // A table lists what the operator is meant to take.
    return {.failure = test.line != 0 ? refusal.what() : "", .refused = test.line == 0};
  } catch (const InputError& error) {
    return {.failure = error.what()};
  }
}

FolderCase Sweep::Shrunk(FolderCase failing, int timeout_seconds) const {
  int tries = kMaxShrinkingTries;
  const auto fails = [&](const FolderCase& test) {
    bool failed = false;
    tools::ForkEach(
        1, 1, [&](size_t) { return Run(test, 0).failure; },
        [&](size_t, const tools::JobResult& job) { failed = !job.ok || !job.text.empty(); }, timeout_seconds);
    return failed;
  };
  for (const auto& [variable, extent] : Extents(failing.extents)) {
    for (const int64_t smaller : kAwkwardExtents) {
      if (smaller >= extent || tries-- <= 0) break;
      Extents extents = failing.extents;
      extents[variable] = smaller;
      if (!fails(CaseOf(failing.pattern, extents))) continue;
      failing = CaseOf(failing.pattern, extents);
      break;
    }
  }
  return failing;
}

std::string Sweep::Command(const FolderCase& test) const {
  const Request request = RequestOf(test);
  Words words = Words{"aicsim", "launch", request.file} + request.inputs;
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words = words + Words{option, value};
  };
  for (const std::string& output : request.outputs) add("-o", output);
  for (const std::string& attribute : request.attributes) add("--attr", attribute);
  for (const std::string& format : request.formats) add("--format", format);
  add("--op", request.operator_type);
  add("--opbase", request.opbase);
  add("--seed", request.seed != 0 ? std::to_string(request.seed) : "");
  for (const sim::Setting& setting : sim::AllSettings()) {
    const std::string value = setting.get(settings_);
    if (setting.is_output || value == setting.get({})) continue;
    if (setting.value_name == nullptr)
      words.push_back((value == "on" || value == "1" ? "--" : "--no-") + std::string(setting.name));
    if (setting.value_name != nullptr) add(("--" + std::string(setting.name)).c_str(), value);
  }
  std::ranges::transform(words, words.begin(), ShellWord);
  return Join(words, " ");
}

}  // namespace aicsim::launch
