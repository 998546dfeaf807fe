// Generated programs, compiled and run. AICSIM_FUSE_GRAPHS=FIRST:END widens the sample of random graphs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "sim/io/spelling.h"
#include "tests/support/shell.h"
#include "tools/fuse/fuse.h"
#include "tools/fuse/parser.h"
#include "tools/fuse/program.h"
#include "tools/fuse/verify.h"
#include "tools/tensor/random.h"

namespace aicsim::fuse {
namespace {

using tools::Variant;

// Expects it to be right and clean, and gives its cycles.
sim::Cycles RunChecked(const std::string& source, const Graph& graph, const Tensors& tensors,
                       const sim::Options& options) {
  const Outcome outcome = Run(source, "", {options, false}, graph, tensors);
  EXPECT_EQ(outcome.status, 0);
  if (outcome.status != 0) return 0;
  EXPECT_EQ(FindMismatch(graph, tensors, outcome.outputs), std::nullopt);
  for (const sim::Finding& finding : outcome.profile->findings)
    EXPECT_EQ(finding.severity, isa::Severity::kAdvice) << finding.message;
  return outcome.profile->launches.at(0).cycles;
}

sim::Cycles RunChecked(const std::string& text, const Tensors& tensors, Variant variant, const sim::Options& options) {
  SCOPED_TRACE(text);
  const Graph graph = ParseExpression(text, tensors);
  return RunChecked(Generate(graph, tensors, variant, options), graph, tensors, options);
}

tools::Tensor Random(DType dtype, const tools::Shape& shape, uint64_t seed) {
  tools::Tensor tensor(dtype, shape);
  FillRandom(tensor, seed);
  return tensor;
}

class RandomGraph {
 public:
  explicit RandomGraph(int seed) : random_(seed) {
    for (int axis = Below(3); axis > 0; --axis) shape_.push_back(1 + Below(9));
    shape_.push_back(1 + Below(150));
    const DType dtype = AnyDType();
    text = Input(dtype, shape_);
    text = "a = " + Value(dtype, 3) + "; b = " + (dtype == DType::kBool ? "a ^ " : "a + ") + text;
    if (Below(2) == 0) text += "; b, where(b, " + Tensor(AnyDType()) + ", 2)";
  }

  std::string text;
  Tensors tensors;

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  std::string OneOf(const std::vector<std::string>& choices) { return choices[Below(choices.size())]; }
  DType AnyDType() {
    using enum DType;
    constexpr std::array kChoices = {kF32, kF32, kF16, kF16, kBF16, kS8, kU8, kS16, kS32, kS64};
    return kChoices[Below(kChoices.size())];
  }

  std::string Input(DType dtype, const tools::Shape& shape) {
    const std::string name = "x" + std::to_string(tensors.size());
    tensors.emplace(name, Random(dtype, shape, random_()));
    return name;
  }

  std::string Tensor(DType dtype) {
    if (tensors.size() >= 5) return std::string(Name(dtype)) + "(x" + std::to_string(Below(5)) + ")";
    tools::Shape shape(shape_.begin() + Below(shape_.size()), shape_.end());
    for (int64_t& extent : shape) extent = Below(3) == 0 ? 1 : extent;
    return Input(dtype, shape);
  }

  std::string Condition(int depth) {
    const DType dtype = AnyDType();
    const int choice = Below(6);
    if (choice == 0) return Tensor(DType::kBool);
    std::string left = choice == 1 ? "~" + Condition(0) + OneOf({" & ", " | "}) : "";
    left += "(" + Value(dtype, depth);
    left += OneOf({" < ", " <= ", " > ", " >= ", " == ", " != "});
    return "(" + left + Operand(dtype, 0) + "))";
  }

  std::string Operand(DType dtype, int depth) {
    if (Below(4) > 0) return Value(dtype, depth);
    return IsFloat(dtype) ? OneOf({"0.1", "-2.5", "3", "1e-3"}) : OneOf({"0", "3", "100"});
  }

  // Each statement draws once, so that the order of evaluation is fixed.
  std::string Value(DType dtype, int depth) {
    if (depth == 0) return Tensor(dtype);
    const int choice = Below(10);
    const std::string first = Value(choice < 2 ? AnyDType() : dtype, depth - 1);
    if (choice < 2) return "(" + first + ").astype(" + Name(dtype) + ")";
    if (choice < 4) {
      return (IsFloat(dtype) ? OneOf({"exp", "log", "sqrt", "abs", "floor", "relu", "-"})
                             : OneOf({"abs", "relu", "-", "~"})) +
             "(" + first + ")";
    }
    const std::string second = Operand(dtype, depth - 1);
    if (choice == 4) return "where(" + Condition(depth - 1) + ", " + first + ", " + second + ")";
    if (choice == 5)
      return (IsFloat(dtype) ? OneOf({"maximum", "minimum", "leaky_relu"}) : OneOf({"maximum", "minimum"})) + "(" +
             first + ", " + second + ")";
    return "(" + first +
           (IsInteger(dtype) && choice == 6 ? OneOf({" & ", " | ", " ^ "})
                                            : OneOf({" + ", " - ", " * ", IsFloat(dtype) ? " / " : " // ", " // "})) +
           second + ")";
  }

  std::mt19937 random_;
  tools::Shape shape_;
};

TEST(Generated, RandomGraphsAreRightAndClean) {
  const char* range = std::getenv("AICSIM_FUSE_GRAPHS");
  const std::vector<std::string> ends = Split(range != nullptr ? range : "0:4", ':');
  for (int seed = std::stoi(ends.front()); seed < std::stoi(ends.back()); ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph graph(seed);
    const sim::Options options{
        .cores = 2, .threads = 1, .timing = false, .auto_sync = false, .inexact_seed = static_cast<uint64_t>(seed % 2)};
    EXPECT_NO_THROW(RunChecked(graph.text, graph.tensors, seed % 4 == 3 ? Variant::kBaseline : Variant::kBest, options))
        << graph.text;
  }
}

TEST(Generated, ASplitHandsValuesAndMasksOn) {
  std::string first = "x", second = "m";
  for (int i = 0; i < 7; ++i) {
    const std::string condition = "x > " + std::to_string(i - 3);
    first = "where(" + condition + ", " + first + ", m)";
    second = "where(" + condition + ", x, " + second + ")";
  }
  const Tensors tensors = {{"x", Random(DType::kF32, {30, 70}, 1)}, {"m", Random(DType::kF32, {30, 1}, 2)}};
  const Graph graph = ParseExpression(first + " + " + second, tensors);
  RunChecked(WriteProgram(SplitByRegisters(graph).value(), tensors, {.cores = 2}, false), graph, tensors,
             {.threads = 1});
}

TEST(Generated, ATransposedViewIsRight) {
  const tools::Tensor x(DType::kF16, {100, 197, 6}, {1, 100, 19700});
  FillRandom(x, 1);
  RunChecked("x / y", {{"x", x}, {"y", Random(DType::kF16, {}, 2)}}, Variant::kBest, {.threads = 1, .timing = false});
}

// As Python defines it, through the remainder.
float PythonsFloorDivide(float x, float y) {
  if (y == 0) return x / y;
  const float remainder = std::fmod(x, y);
  return std::round((x - remainder) / y) - (remainder != 0 && (remainder < 0) != (y < 0) ? 1.0F : 0.0F);
}

TEST(Generated, FloorDivisionOfFloatsIsNumpys) {
  const std::vector<float> values = {0, 1, -1, 0.1F, -0.1F, 0.3F, 6, -7.5F, 0.01F, 700, INFINITY, -INFINITY, NAN};
  const int64_t count = std::ssize(values);
  const Tensors tensors = {{"x", {DType::kF32, {count, 1}}}, {"y", {DType::kF32, {count}}}};
  for (const auto& [name, tensor] : tensors) std::ranges::copy(values, reinterpret_cast<float*>(tensor.data()));
  const sim::Options options{.threads = 1, .timing = false};
  const Graph graph = ParseExpression("x // y", tensors);
  const Outcome outcome =
      fuse::Run(Generate(graph, tensors, Variant::kBest, options), "", {options, false}, graph, tensors);
  ASSERT_EQ(outcome.status, 0);
  const auto* got = reinterpret_cast<const float*>(outcome.outputs[0].data());
  for (const float x : values) {
    for (const float y : values) {
      EXPECT_THAT(*got++, ::testing::NanSensitiveFloatEq(PythonsFloorDivide(x, y))) << x << " // " << y;
    }
  }
}

class FuseCommand : public testing::ShellTest {};

TEST_F(FuseCommand, WritesItsOutputsAndAProgramThatRunsUnchanged) {
  const Outcome fused = Shell(
      "aicsim fuse '-x * y, x > y' x=random:float16:4x9 y=random:float16:9 --verify "
      "-o out2=b.bin -o out=a.bin --emit k.asc && aicsim run k.asc");
  ASSERT_EQ(fused.status, 0) << fused.err;
  EXPECT_EQ(Read("a.bin").size(), 72U);
  EXPECT_EQ(Read("b.bin").size(), 36U);
  EXPECT_EQ(Shell("aicsim fuse 'x +' x=random:float16:4 -o c.bin").status, 2);
  EXPECT_FALSE(Exists("c.bin"));
}

TEST(Generated, DivAndExpDifAreAsFastAsTheSuites) {
  const sim::Options options{.cores = 4, .threads = 1};
  const Tensors tensors = {{"x", Random(DType::kF32, {64, 500}, 1)}, {"y", Random(DType::kF32, {64, 1}, 2)}};
  for (const auto& [text, op] : {std::pair("x / y", "div"), std::pair("exp(x - y)", "expand_exp_dif")}) {
    sim::Device device(options);
    const tools::Operation operation(device, op, tensors.at("x"), tensors.at("y"));
    const auto suite = static_cast<double>(operation.Launch(device, {DType::kF32, operation.shape()}).cycles);
    EXPECT_NEAR(RunChecked(text, tensors, Variant::kBest, options), suite, 0.03 * suite) << op;
  }
}

}  // namespace
}  // namespace aicsim::fuse
