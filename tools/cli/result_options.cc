#include "tools/cli/result_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tools/compare/pattern.h"

namespace aicsim::cli {
namespace {

// Of the types that a .npy file cannot name, bfloat16 is the one that references have.
tools::TensorSource OpenReference(const std::string& spelling) {
  try {
    return tools::TensorSource(spelling);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find("--dtype") == std::string_view::npos) throw;
    return tools::TensorSource(spelling, isa::DType::kBF16);
  }
}

tools::Shape WithoutOnes(tools::Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

void AddClosenessOptions(std::vector<Argument>& arguments, tools::Closeness& closeness) {
  const auto setter = [](const char* option, double& value) {
    const auto set = [option, &value](const std::string& text) {
      value = ParseNumber<double>(text).value_or(-1);
      if (!(value >= 0)) throw InputError(fmt::format("{} takes a number from 0 up, not '{}'", option, text));
    };
    return Setter{set, "X"};
  };
  arguments.push_back({"--rtol", setter("--rtol", closeness.rtol),
                       "Relative tolerance (default: 1e-5 for float32, 2e-3 for float16, 1.6e-2 for bfloat16)"});
  arguments.push_back({"--atol", setter("--atol", closeness.atol),
                       "Absolute tolerance (default: rtol times the reference's mean magnitude)"});
}

void ResultOptions::AddTo(std::vector<Argument>& arguments) {
  arguments.push_back({"--outputs DIR", &folder_, "Write every output as DIR/NAME.npy"});
  arguments.push_back(
      {"--expect NAME=FILE", &spellings_, "Compare an output with this tensor, and say where it differs"});
  AddClosenessOptions(arguments, closeness_);
}

void ResultOptions::Prepare(sim::Settings& settings) {
  for (const std::string& word : spellings_) {
    const size_t equals = word.find_first_of("=/");
    const bool is_named = equals != std::string::npos && word[equals] == '=';
    const std::string spelling = word.substr(is_named ? equals + 1 : 0);
    references_.push_back({word.substr(0, is_named ? equals : 0), spelling, OpenReference(spelling)});
  }
  if (!references_.empty()) settings.options.store_log = store_log_.emplace().path_for_others();
}

std::vector<tools::NamedTensor> ResultOptions::References() const {
  std::vector<tools::NamedTensor> tensors;
  for (const Reference& reference : references_) tensors.push_back({reference.name, reference.source.tensor()});
  return tensors;
}

int ResultOptions::Handle(const std::vector<tools::NamedTensor>& outputs) {
  if (!folder_.empty()) WriteOutputFolder(folder_, outputs);
  int status = kSuccess;
  for (Reference& reference : references_) {
    const bool is_only = reference.name.empty() && outputs.size() == 1;
    const auto output =
        is_only ? outputs.begin() : std::ranges::find(outputs, reference.name, &tools::NamedTensor::name);
    if (output == outputs.end()) {
      std::vector<std::string> names;
      for (const tools::NamedTensor& other : outputs) names.push_back(other.name);
      throw InputError(fmt::format("--expect must name an output, as NAME={}; the outputs are: {}", reference.spelling,
                                   Join(names)));
    }
    if (!Meets(*output, reference)) status = kFailed;
  }
  return status;
}

bool ResultOptions::Meets(const tools::NamedTensor& output, Reference& reference) const {
  const tools::Tensor& got = output.tensor;
  const tools::Tensor& expected = reference.source.Load();
  const bool is_flat = got.shape().size() == 1 || expected.shape().size() == 1;
  if (!got.dense() || !expected.dense()) throw InputError("--expect compares dense tensors, and no strided views");
  if (got.elements() != expected.elements() ||
      (!is_flat && WithoutOnes(got.shape()) != WithoutOnes(expected.shape()))) {
    fmt::print(stderr, "expect {}: its shape is {}, and that of {} is {}\n", output.name, tools::ShapeText(got.shape()),
               reference.spelling, tools::ShapeText(expected.shape()));
    return false;
  }
  const tools::Closeness closeness = closeness_.For(got.dtype(), expected);
  const std::vector<bool> wrong = WrongElements(got, expected, closeness);
  const std::string terms =
      fmt::format("{} (rtol {:.3g}, atol {:.3g})", reference.spelling, closeness.rtol, closeness.atol);
  if (wrong.empty()) {
    fmt::print(stderr, "expect {}: all {} match {}\n", output.name, Counted(got.elements(), "element"), terms);
    return true;
  }
  const tools::Stores stores =
      output.allocation.empty() ? tools::Stores()
                                : tools::Stores::Read(ReadFile(store_log_->path(), UINT64_MAX), output.allocation, got);
  fmt::print(stderr, "expect {}: it does not match {}\n  {}\n  {}\n", output.name, terms,
             DifferenceText(got, expected, wrong), Join(PatternOf(got, wrong, stores), "\n  "));
  return false;
}

}  // namespace aicsim::cli
