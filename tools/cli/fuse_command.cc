// aicsim fuse: generates a kernel from an elementwise graph, then runs, checks and profiles it.
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/cli/operands.h"
#include "tools/cli/result_options.h"
#include "tools/cli/run_options.h"
#include "tools/fuse/fuse.h"
#include "tools/fuse/parser.h"
#include "tools/fuse/verify.h"

namespace aicsim::cli {
namespace {

class FuseCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    std::vector<Argument> arguments = {
        {"graph", &words_,
         "EXPR NAME=TENSOR..., where EXPR is in numpy's spelling, as in 'exp(x - m) / s', or is a graph's FILE.json, "
         "and a tensor is FILE.npy, FILE:DTYPE:SHAPE or random:DTYPE:SHAPE"},
        {"-o,--output FILE", &output_words_,
         "[NAME=]FILE: write the next output, or the one named; .npy by its suffix, else raw"},
        {"--emit", Output(emit_, "FILE.asc"), "Write the generated program"},
        {"--verify", &verify_, "Compare the results with an evaluation of the graph on the host"}};
    results_.AddTo(arguments);
    AddVariantOption(arguments, variant_);
    tensor_options_.AddTo(arguments);
    AddSimulationOptions(arguments, settings_);
    AddReportOptions(arguments, settings_, pages_);
    unknown = &dashed_;
    return arguments;
  }

  int Run() override {
    const std::string expression = TakeExpression();
    pages_.Try();
    std::deque<tools::TensorSource> sources;
    const fuse::Tensors tensors = OpenTensors(sources);
    const fuse::Graph graph = Lowercase(expression).ends_with(".json") ? fuse::ReadGraphFile(expression, tensors)
                                                                       : fuse::ParseExpression(expression, tensors);
    std::map<size_t, tools::TensorOutput> files = OpenOutputs(graph);
    if (!emit_.empty() && !emit_.ends_with(".asc")) throw InputError("--emit takes a file whose name ends in .asc");
    const std::string source = fuse::Generate(graph, tensors, variant_, settings_.options);
    for (tools::TensorSource& tensor : sources) tensor.Load();
    if (!emit_.empty()) WriteFile(emit_, source);

    const fuse::Outcome outcome = fuse::Run(source, emit_, settings_, graph, tensors);
    if (outcome.profile) pages_.Write(*outcome.profile);
    if (outcome.status != kSuccess) return outcome.status;
    if (verify_) {
      const std::optional<std::string> mismatch = FindMismatch(graph, tensors, outcome.outputs);
      const int64_t elements = outcome.outputs.front().elements() * std::ssize(outcome.outputs);
      fmt::print(stderr, "verify: {}\n",
                 mismatch.value_or(Counted(elements, "element") + " checked against the reference, all right"));
      if (mismatch) return kFailed;
    }
    std::vector<tools::NamedTensor> outputs;
    for (const tools::Tensor& tensor : outcome.outputs)
      outputs.push_back({graph.outputs()[outputs.size()].name, tensor});
    if (const int status = results_.Handle(outputs)) return status;
    for (auto& [index, file] : files) file.Write(outcome.outputs[index]);
    return kSuccess;
  }

 private:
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

  fuse::Tensors OpenTensors(std::deque<tools::TensorSource>& sources) const {
    fuse::Tensors tensors;
    for (const std::string& word : words_) {
      const size_t equals = word.find('=');
      if (equals == std::string::npos)
        throw InputError(fmt::format("'{}' is not NAME=TENSOR; is the expression in quotes?", word));
      const std::string name = word.substr(0, equals);
      fuse::CheckName(name);
      sources.push_back(tensor_options_.Open(word.substr(equals + 1), static_cast<int>(sources.size())));
      if (!tensors.emplace(name, sources.back().tensor()).second)
        throw InputError(fmt::format("'{}' is given twice", name));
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
  tools::Variant variant_ = tools::Variant::kBest;
  ResultOptions results_;
  TensorOptions tensor_options_;
  sim::Settings settings_;
  tools::Pages pages_;
};

const bool kFuseRegistered =
    Register<FuseCommand>("fuse", "Generate, run and profile a kernel for an elementwise expression");

}  // namespace
}  // namespace aicsim::cli
