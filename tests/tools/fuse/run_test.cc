// Generated programs, compiled and run.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/shell.h"
#include "tests/tools/fuse/checked_run.h"
#include "tools/fuse/program.h"

namespace aicsim::fuse {
namespace {

TEST(Generated, ASplitHandsValuesAndMasksOn) {
  std::string first = "x", second = "m";
  for (int i = 0; i < 7; ++i) {
    const std::string condition = "x > " + std::to_string(i - 3);
    first = "where(" + condition + ", " + first + ", m)";
    second = "where(" + condition + ", x, " + second + ")";
  }
  const Tensors tensors = {{"x", Random(DType::kF32, {30, 70}, 1)}, {"m", Random(DType::kF32, {30, 1}, 2)}};
  const Graph graph = ParseExpression(first + " + " + second, tensors);
  RunChecked(WriteProgram(graph, SplitByRegisters(graph).value(), tensors, {.cores = 2}, false), graph, tensors,
             {.threads = 1});
}

TEST(Generated, ATransposedViewIsRight) {
  const tools::Tensor x(DType::kF16, {100, 197, 6}, {1, 100, 19700});
  FillRandom(x, 1);
  RunChecked("x / y", {{"x", x}, {"y", Random(DType::kF16, {}, 2)}}, {}, {.threads = 1, .timing = false});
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
  const Outcome outcome = fuse::Run(Generate(graph, tensors, {}, options), "", {options, false}, graph, tensors);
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
    EXPECT_LT(RunChecked(text, tensors, {}, options).profile.value().launches.at(0).cycles, 1.05 * suite) << op;
  }
}

}  // namespace
}  // namespace aicsim::fuse
