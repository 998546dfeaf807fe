// aicsim fuse: generates a kernel from an expression, then runs, checks and profiles it.
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/cli/operands.h"
#include "tools/cli/result_options.h"
#include "tools/cli/run_options.h"
#include "tools/fuse/folder.h"
#include "tools/fuse/fuse.h"
#include "tools/fuse/parser.h"
#include "tools/verify/graph_check.h"

namespace aicsim::cli {
namespace {

class FuseCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"graph", &words_,
         "EXPR NAME=TENSOR..., where EXPR is in numpy's spelling, as in 'exp(x - m) / s', or is a graph's FILE.json, "
         "and a tensor is FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE. NAME=NUMBER is a run-time scalar"},
        {"-o,--output FILE", &output_words_,
         "[NAME=]FILE: write the next output, or the one named; .npy by its suffix, else raw"},
        {"--emit", Output(emit_, "DIR|FILE.asc"), "Write an operator's folder for any shapes, or a program for these"},
        {"--fast-math", &style_.fast_math, "Trade the last bits for speed, within the bounds that the manual gives"},
        {"--tune N", &style_.trials, "Simulate the planner's best N plans, and keep the fastest"},
        {"--verify", &verify_, "Compare the results with an evaluation of the graph on the host"}};
    results_.AddTo(arguments);
    AddVariantOption(arguments, style_.variant);
    tensor_options_.AddTo(arguments);
    AddSimulationOptions(arguments, settings_);
    AddReportOptions(arguments, settings_, pages_);
    unknown = &dashed_;
    return arguments;
  }

  int Run() override {
    const std::string expression = TakeExpression();
    pages_.Try();
    results_.Prepare(settings_);
    std::deque<tools::TensorSource> sources;
    fuse::Scalars scalars;
    const fuse::Tensors tensors = OpenTensors(sources, scalars);
    const fuse::Graph graph = Lowercase(expression).ends_with(".json")
                                  ? fuse::ReadGraphFile(expression, tensors, scalars)
                                  : fuse::ParseExpression(expression, tensors, scalars);
    std::map<size_t, tools::TensorOutput> files = OpenOutputs(graph);
    CompleteStyle();
    const std::string source = fuse::Generate(graph, tensors, style_, settings_.options);
    for (tools::TensorSource& tensor : sources) tensor.Load();
    const std::string program = style_.as_folder ? "" : emit_;
    if (!program.empty()) WriteFile(program, source);
    if (style_.as_folder)
      WriteFolder(fuse::RowKernel(graph, tensors, {sim::Device(settings_.options).chip().arch(), style_.fast_math}),
                  emit_);

    const fuse::Outcome outcome = fuse::Run(source, program, settings_, graph, tensors);
    if (outcome.profile) pages_.Write(*outcome.profile);
    if (outcome.status != kSuccess) return outcome.status;
    if (verify_) {
      const std::optional<std::string> mismatch = FindMismatch(graph, tensors, outcome.outputs, style_.fast_math);
      int64_t elements = 0;
      for (const tools::Tensor& output : outcome.outputs) elements += output.elements();
      fmt::print(stderr, "verify: {}\n",
                 mismatch.value_or(Counted(elements, "element") + " checked against the reference, all right"));
      if (mismatch) return kFailed;
    }
    std::vector<tools::NamedTensor> outputs;
    for (const tools::Tensor& tensor : outcome.outputs) {
      const std::string allocation = fmt::format("allocation {}", tensors.size() + outputs.size() + 1);
      outputs.push_back({graph.outputs()[outputs.size()].name, tensor, allocation});
    }
    if (const int status = results_.Handle(outputs)) return status;
    for (auto& [index, file] : files) file.Write(outcome.outputs[index]);
    return kSuccess;
  }

 private:
  void CompleteStyle() {
    style_.as_folder = !emit_.empty() && !emit_.ends_with(".asc");
    style_.tried = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
    if (style_.trials < 0) throw InputError("--tune takes a number of plans");
    if (style_.variant == tools::Variant::kBaseline && (style_.as_folder || style_.fast_math || style_.trials > 0)) {
      throw InputError("the baseline takes neither --fast-math nor --tune, and is emitted only as FILE.asc");
    }
    if (style_.as_folder && style_.trials > 0)
      throw InputError("a folder plans for itself, for any shape; with --tune, emit a FILE.asc");
    if (style_.as_folder) fuse::CheckFolderPath(emit_);
  }

  // One that starts with a minus looks like an unknown option.
  std::string TakeExpression() {
    for (const std::string& word : dashed_) {
      if (word.starts_with("--") || dashed_.size() > 1)
        throw InputError(fmt::format("unknown option {}; see aicsim fuse --help", word));
      words_.insert(words_.begin(), word);
    }
    words_.insert(words_.end(), rest.begin(), rest.end());
    if (words_.empty())
      throw InputError("give an expression and its tensors, as in: aicsim fuse 'x / y' x=x.npy y=y.npy");
    std::string expression = words_.front();
    words_.erase(words_.begin());
    return expression;
  }

  fuse::Tensors OpenTensors(std::deque<tools::TensorSource>& sources, fuse::Scalars& scalars) const {
    fuse::Tensors tensors;
    for (const std::string& word : words_) {
      const size_t equals = word.find('=');
      if (equals == std::string::npos)
        throw InputError(fmt::format("'{}' is not NAME=TENSOR; is the expression in quotes?", word));
      const std::string name = word.substr(0, equals);
      fuse::CheckName(name);
      if (tensors.contains(name) || scalars.contains(name)) throw InputError(fmt::format("'{}' is given twice", name));
      const std::string value = word.substr(equals + 1);
      if (const auto integer = ParseNumber<int64_t>(value)) {
        scalars[name] = {isa::DType::kS64, {.integer = *integer}};
      } else if (const auto real = ParseNumber<double>(value)) {
        scalars[name] = {isa::DType::kF64, {*real}};
      } else {
        tensors.emplace(name,
                        sources.emplace_back(tensor_options_.Open(value, static_cast<int>(sources.size()))).tensor());
      }
    }
    return tensors;
  }

  // By the index of the output.
  std::map<size_t, tools::TensorOutput> OpenOutputs(const fuse::Graph& graph) const {
    std::vector<std::string> names;
    for (const fuse::Graph::Output& output : graph.outputs()) names.push_back(output.name);
    std::map<size_t, tools::TensorOutput> files;
    for (const std::string& word : output_words_) {
      const size_t equals = word.find_first_of("=/.");
      const bool is_named = equals != std::string::npos && word[equals] == '=';
      const size_t index = is_named ? std::ranges::find(names, word.substr(0, equals)) - names.begin() : files.size();
      if (index >= names.size() || !files.try_emplace(index, word.substr(is_named ? equals + 1 : 0)).second) {
        throw InputError(
            fmt::format("-o {} matches no output that lacks a file; the outputs are: {}", word, Join(names)));
      }
    }
    return files;
  }

  std::vector<std::string> words_;
  std::vector<std::string> dashed_;
  std::vector<std::string> output_words_;
  std::string emit_;
  bool verify_ = false;
  fuse::Style style_;
  ResultOptions results_;
  TensorOptions tensor_options_;
  sim::Settings settings_;
  tools::Pages pages_;
};

const bool kFuseRegistered =
    Register<FuseCommand>("fuse", "Generate, run and profile a kernel for an expression in numpy's spelling");

}  // namespace
}  // namespace aicsim::cli
