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

constexpr std::array kChips = {"ascend950", "ascend910b"};

sim::Options Untimed(const char* chip, int cores, uint64_t inexact_seed = 0) {
  sim::Options options{.cores = cores, .threads = 1, .timing = false, .auto_sync = false, .inexact_seed = inexact_seed};
  options.chip = chip;
  return options;
}

TEST(Generated, FunctionsKeepTheirBoundsOverTheWholeRange) {
  // Every bfloat16, with more bits behind it.
  const tools::Tensor x(DType::kF32, {1 << 16});
  for (uint32_t i = 0; i < 1 << 16; ++i)
    reinterpret_cast<uint32_t*>(x.data())[i] = i << 16 | ((i & 0x7F) == 0 ? 0 : i * 40503 & 0xFFFF);
  const Tensors tensors = {{"x", x}, {"y", Random(DType::kF32, {1 << 16}, 1)}};
  for (const char* chip : kChips) {
    RunChecked(
        "tanh(x), erf(x), sin(x), cos(x), sigmoid(x), silu(x), gelu(x), rsqrt(x), power(x, rint(y * 2) / 2), y / x, x "
        "/ y, "
        "gelu(float16(x)), gelu(bfloat16(x)), float32(float8_e4m3fn(x))",
        tensors, {}, Untimed(chip, 2, 1));
  }
}

TEST(Generated, SoftmaxOfLongRowsTakesOnePassAndBearsMasking) {
  const tools::Tensor x = Random(DType::kF32, {2, 150001}, 1);
  auto* scores = reinterpret_cast<float*>(x.data());
  std::fill_n(scores, 100000, -INFINITY);
  scores[2 * 150001 - 5] = 30;
  const Tensors tensors = {{"x", x}};
  const Graph graph = ParseExpression("e = exp(x - x.max(1, keepdims=True)); e / e.sum(1, keepdims=True)", tensors);
  for (const char* chip : kChips) {
    const std::string source = Generate(graph, tensors, {}, Untimed(chip, 4));
    EXPECT_THAT(source,
                ::testing::AllOf(::testing::HasSubstr("tile.RaisePeak("), ::testing::HasSubstr("in teams of 2")));
    RunChecked(source, graph, tensors, Untimed(chip, 4));
  }
}

TEST(Generated, ShortRowsShareAVector) {
  for (const auto& [dtype, columns] :
       {std::pair(DType::kF32, 5), std::pair(DType::kBF16, 16), std::pair(DType::kF32, 27)}) {
    const Tensors tensors = {{"x", Random(dtype, {1001, columns}, 1)}, {"g", Random(dtype, {columns}, 2)}};
    const Graph graph =
        ParseExpression("m = max(x * g, -1, keepdims=True); (x - m) / sum(x, -1, keepdims=True), m", tensors);
    const std::string source = Generate(graph, tensors, {}, Untimed("ascend950", 2));
    EXPECT_THAT(source, ::testing::HasSubstr("packed.Reduce<"));
    RunChecked(source, graph, tensors, Untimed("ascend950", 2));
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

TEST_F(FuseCommand, AFolderStandsAloneAndServesOtherShapes) {
  const std::string expression =
      "a, b = split(x, 2, -1); h = a * b; s = mean(h * h, -1); y = h / sqrt(s + eps)[:, None] * g; y, s";
  const Tensors tensors = {{"x", Random(DType::kF32, {3, 60002}, 1)}, {"g", Random(DType::kF32, {30001}, 2)}};
  for (const auto& [name, tensor] : tensors)
    Write(name + ".bin", {reinterpret_cast<const char*>(tensor.data()), tensor.bytes()});
  const Graph graph = ParseExpression(expression, tensors, {{"eps", {DType::kF64, {0.5}}}});
  for (const std::string chip : kChips) {
    const std::string options = " --threads 1 --chip " + chip;
    const Outcome run =
        Shell("aicsim fuse '" + expression + "' x=random:float32:4x512 g=random:float32:256 eps=1e-6 --emit " + chip +
              options + " && ! grep -ri aicsim " + chip + " && aicsim launch " + chip +
              " x=x.bin:float32:3x60002 g=g.bin:float32:30001 " +
              "--attr eps=0.5 -o y=y.bin -o s=s.bin --cce-auto-sync=off --inexact 1" + options);
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    const std::vector<tools::Tensor> outputs = {{DType::kF32, {3, 30001}}, {DType::kF32, {3}}};
    for (const int i : {0, 1})
      Read(i == 0 ? "y.bin" : "s.bin").copy(reinterpret_cast<char*>(outputs[i].data()), outputs[i].bytes());
    EXPECT_EQ(FindMismatch(graph, tensors, outputs), std::nullopt) << chip;
  }
  const Outcome odd = Shell("aicsim launch ascend950 x=random:float32:3x7 g=random:float32:3");
  EXPECT_THAT(odd.err, ::testing::HasSubstr("needs x_dim1 == 2 * "));
  EXPECT_THAT(Shell("aicsim fuse x+1 x=random:int8:1 --emit .").err, ::testing::HasSubstr("would overwrite"));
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
