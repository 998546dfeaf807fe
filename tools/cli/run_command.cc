// aicsim run: a suite operator on two tensors, or a user's program.
#include <fmt/core.h>

#include <optional>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "sim/session/session.h"
#include "tools/calls/operator_call.h"
#include "tools/calls/program_call.h"
#include "tools/cli/compiler_flags.h"
#include "tools/cli/operands.h"
#include "tools/cli/result_options.h"
#include "tools/cli/run_options.h"
#include "tools/operator/host_tests.h"

namespace aicsim::cli {
namespace {

class RunCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"target", &words_,
         "OP X Y, where OP is div, floor_div, expand_exp_dif, aicpu_div or fold_floor_div and a tensor is FILE.npy, "
         "FILE:DTYPE:SHAPE or random:DTYPE:SHAPE; or a program's source files, with compiler flags and -- ARGS",
         true},
        {"-o,--output FILE", &output_, "Write the operator's result: .npy by its suffix, else raw"},
        {"--verify", &verify_, "Compare the result with an independent host reference"}};
    results_.AddTo(arguments);
    tensors_.AddTo(arguments);
    AddChoiceOptions(arguments, choices_);
    flags_.AddTo(arguments, *this);
    AddSimulationOptions(arguments, settings_);
    AddReportOptions(arguments, settings_, pages_);
    return arguments;
  }

  int Run() override {
    pages_.Try();
    results_.Prepare(settings_);
    const bool is_file = !tools::IsOperator(words_[0]) && words_[0].find_first_of("./") != std::string::npos;
    return is_file ? RunProgram() : RunOperator(tools::OperatorName(words_[0]));
  }

 private:
  int RunProgram() {
    if (results_.any())
      throw InputError(
          "a program has no named outputs: for --expect and --outputs, run its kernel with `aicsim launch`");
    if (!output_.empty() || verify_)
      throw InputError("-o and --verify are for suite operators; `aicsim cc` builds a program");
    return tools::RunWithPages({launch::WithHostCode(flags_.WithFiles(), settings_), rest, settings_}, pages_);
  }

  int RunOperator(const std::string& name) {
    const std::vector<std::string> stray = rest.empty() ? flags_.Words() : rest;
    if (!stray.empty()) throw InputError(fmt::format("unknown option {}; see aicsim run --help", stray[0]));
    if (words_.size() != 3)
      throw InputError(fmt::format("{} takes two tensors, X and Y, not {}", name, words_.size() - 1));
    sim::Session session(settings_);
    tools::TensorSource x = tensors_.Open(words_[1], 0);
    tools::TensorSource y = tensors_.Open(words_[2], 1);
    const tools::OperatorCall call(session.device(), name, x.tensor(), y.tensor(), choices_);
    std::optional<tools::TensorOutput> output;
    if (!output_.empty()) output.emplace(output_);

    x.Load();
    y.Load();
    const std::optional<host::Refusal> refusal = call.Run(session.device());
    // Standard output may be carrying a file.
    std::FILE* const out = output_ == "/dev/stdout" || settings_.json == "/dev/stdout" ? stderr : stdout;
    const sim::Profile profile = session.Finish(out);
    pages_.Write(profile);
    if (refusal) {
      fmt::print(stderr, "aicsim: {} {}: {}\n", name, name == "aicpu_div" ? "failed" : "declines", refusal->reason);
      return kFailed;
    }
    if (profile.launches.empty() && settings_.report) {
      fmt::print(out, "{}: {} {}, {}\n", name, Name(call.output().dtype()), tools::ShapeText(call.output().shape()),
                 call.on_device() ? "which is empty, so nothing is launched" : "computed on the host");
    }
    if (settings_.options.explain) fmt::print(out, "\n{}", call.Explain());
    if (profile.HasErrors()) return kFailed;
    if (verify_) {
      const std::optional<std::string> mismatch =
          FindMismatch(call.expectation(), x.tensor(), y.tensor(), call.output());
      fmt::print(mismatch ? stderr : out, "verify: {}\n",
                 mismatch.value_or(Counted(call.output().elements(), "element") +
                                   " checked against the reference, all right"));
      if (mismatch) return kFailed;
    }
    if (const int status = results_.Handle({{"out", call.output(), call.on_device() ? "the output" : ""}}))
      return status;
    if (output) output->Write(call.output());
    return kSuccess;
  }

  std::vector<std::string> words_;
  std::string output_;
  bool verify_ = false;
  ResultOptions results_;
  TensorOptions tensors_;
  tools::Choices choices_;
  CompilerFlags flags_;
  sim::Settings settings_;
  tools::Pages pages_;
};

const bool kRunRegistered = Register<RunCommand>("run", "Run a suite operator or a program, and profile it");

}  // namespace
}  // namespace aicsim::cli
