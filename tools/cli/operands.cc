#include "tools/cli/operands.h"

namespace aicsim::cli {

void TensorOptions::AddTo(std::vector<Argument>& arguments) {
  arguments.push_back({"--dtype DTYPE", &dtype_, "What .npy files hold where numpy cannot say: bfloat16 or complex32"});
  arguments.push_back({"--seed N", &seed_, "Seed of random: tensors (default: 0)"});
}

tools::TensorSource TensorOptions::Open(const std::string& spelling, int position) const {
  return tools::TensorSource(spelling, dtype_.empty() ? std::nullopt : std::optional(tools::ParseDType(dtype_)),
                             (seed_ << 16) + position);
}

void AddVariantOption(std::vector<Argument>& arguments, tools::Variant& variant) {
  const auto set = [&](const std::string& name) {
    variant = name == "best" ? tools::Variant::kBest : tools::Variant::kBaseline;
  };
  arguments.push_back({"--variant",
                       Setter{set, "NAME"},
                       "Our kernel (default), or an equivalent of the vendor's",
                       false,
                       {"best", "baseline"}});
}

void AddChoiceOptions(std::vector<Argument>& arguments, tools::Choices& choices) {
  AddVariantOption(arguments, choices.variant);
  arguments.push_back({"--tile",
                       Setter{[&](const std::string& text) { choices.tile = tools::ParseShape(text); }, "SHAPE"},
                       "A tile's capacity, of the output's rank"});
  arguments.push_back({"--plan FILE", &choices.plan_file, "A plan saved by aicsim tune"});
  arguments.push_back(
      {"--keep-subnormals", &choices.keep_subnormals, "Divide without flushing float32 and bfloat16 subnormals"});
}

}  // namespace aicsim::cli
