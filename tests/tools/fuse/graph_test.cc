// Reading, optimising and emitting graphs, with nothing compiled.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/driver/cache.h"
#include "tools/fuse/parser.h"
#include "tools/fuse/program.h"
#include "tools/fuse/row_kernel.h"
#include "tools/verify/graph_check.h"

namespace aicsim::fuse {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

// Those of x, m, h, i and row whose letter `names` has.
Tensors Named(std::string_view names) {
  const Tensors all = {{"x", {DType::kF32, {8, 70}}},
                       {"m", {DType::kF32, {8, 1}}},
                       {"h", {DType::kF16, {8, 70}}},
                       {"i", {DType::kS8, {70}}},
                       {"row", {DType::kF32, {9}}}};
  Tensors tensors;
  for (const auto& entry : all) {
    if (names.find(entry.first[0]) != std::string_view::npos) tensors.insert(entry);
  }
  return tensors;
}

std::string Emit(const Graph& graph, std::string_view names) {
  return WriteProgram(graph, Fused(graph), Named(names), {}, false);
}
std::string Emit(std::string_view text, std::string_view names) {
  return Emit(ParseExpression(text, Named(names)), names);
}

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

void ExpectRefused(const std::string& text, const char* names, const std::string& message) {
  EXPECT_THAT([&] { ParseExpression(text, Named(names)); }, ThrowsMessage<InputError>(HasSubstr(message))) << text;
}

TEST(Expression, AnErrorPointsAtItsColumn) {
  ExpectRefused("x + * m", "xm", "column 5: expected a name, a number or '(', not '*'\n  x + * m\n      ^");
  ExpectRefused("exp(x - m", "xm", "column 10: expected ')'");
  ExpectRefused("x + y", "x", "column 5: unknown name 'y'");
  ExpectRefused("1 + sqr(x)", "x", "column 5: there is no operator 'sqr'; the nearest is 'sqrt'");
  ExpectRefused("t = x\nt * h", "xh", "line 2, column 3: multiply is given float32 and float16");
  ExpectRefused("x - row", "xr", "column 3: shapes 8x70 and 9 do not broadcast");
  ExpectRefused("i + 300", "i", "column 3: int8 cannot hold the constant 300");
  ExpectRefused("h * 1e9", "h", "float16 cannot hold");
  ExpectRefused("exp(i)", "i", "column 1: exp does not take int8");
  ExpectRefused("0 < x < 1", "x", "column 7: comparisons do not chain");
  ExpectRefused("x", "xm", "no output depends on the tensor 'm'");
  ExpectRefused("", "", "column 1");
}

TEST(Expression, WhatNumpyMeansOtherwiseIsRefused) {
  ExpectRefused("max(x, m)", "xm", "write maximum(a, b)");
  ExpectRefused("x - np.max(x, -1)", "x", "shapes 8x70 and 8 do not broadcast");
  ExpectRefused("mean(i)", "i", "gives float64 in numpy");
  ExpectRefused("max(x[:, :0], 1)", "x", "an empty axis has no largest");
  ExpectRefused("np.select(x > 0, x, 0)", "x", "write where");
  ExpectRefused("np.broadcast(x)", "x", "leave broadcast out");
  for (const char* text : {"i / i", "i / 2", "2 / i", "np.divide(i, 2.0)", "int32(7) / 2 + int32(i)"}) {
    ExpectRefused(text, "i", "/ on integers gives floats");
  }
  for (const char* text : {"i * 2.0", "i // 2.0", "i + 4 / 2", "where(i, i, 0.0)", "maximum(i, 1e1)"}) {
    ExpectRefused(text, "i", "int8 with a float gives floats");
  }
  ExpectRefused("x * (10000000000 * 10000000000)", "x", "does not fit int64");
  ExpectRefused("x * (9223372036854775807 + 1)", "x", "does not fit int64");
  ExpectRefused("where(0.1 + 0.2 == 0.3, x, 0)", "x", "compares two constants");
  ExpectRefused("np.x + x", "x", "np.x is neither");
  ExpectRefused("np.exp(x, x)", "x", "exp takes 1 operand");
  ExpectRefused("x.astype(float)", "x", "unknown dtype 'float'");
}

TEST(Expression, WhatCannotBeFusedSaysWhereAndWhy) {
  ExpectRefused("x + cumsum(x, 1)", "x", "column 5: cumsum cannot be fused: each of its results");
  ExpectRefused("x.reshape(70, 8)", "x", "column 3: reshape cannot be fused");
  ExpectRefused("x @ x", "x", "column 3: @ cannot be fused");
  ExpectRefused("x[:, ::-1]", "x", "column 2: a slice cannot be fused unless its step");
  ExpectRefused("x[i]", "xi", "column 2: an index must be a whole number");
  ExpectRefused("x[8]", "x", "the index 8 is outside an axis of 8");
  ExpectRefused("sum(x, 2)", "x", "there is no axis 2");
  ExpectRefused("sum(x, dim=1)", "x", "sum is written sum(a, axis=...");
  ExpectRefused("a, b = split(x, 3, 1); a + b", "x", "does not split into 3 equal parts");
  const Graph counts = ParseExpression("2 * sum(x > 0, -1)", Named("x"));
  EXPECT_THAT([&] { RowKernel(counts, Named("x"), {isa::Arch::k910B}); },
              ThrowsMessage<InputError>(HasSubstr("this is an int64")));
}

TEST(Expression, ShapesAreNumpys) {
  const std::pair<const char*, tools::Shape> cases[] = {{"x.sum()", {}},
                                                        {"x.max(0)", {70}},
                                                        {"np.mean(x, axis=(0, -1), keepdims=True)", {1, 1}},
                                                        {"x[1]", {70}},
                                                        {"x[-3:, 5:100:2]", {3, 33}},
                                                        {"x[None, ..., None, 9:2]", {1, 8, 1, 0}},
                                                        {"x[:, :x.shape[1] // 4]", {8, 17}},
                                                        {"split(x, [10, 30], axis=1)[1]", {8, 20}},
                                                        {"concatenate((x, x[:2]))", {10, 70}},
                                                        {"expand_dims(x, -2)", {8, 1, 70}}};
  for (const auto& [text, shape] : cases) EXPECT_EQ(ParseExpression(text, Named("x")).shape(), shape) << text;
}

TEST(Stages, OnlyWhatCannotShareALoopNestGoesThroughTheWorkspace) {
  const auto stages = [](const char* text) {
    const Graph graph = ParseExpression(text, Named("x"));
    return RowKernel(graph, Named("x"), {}).nests().size();
  };
  EXPECT_EQ(stages("m = max(x, -1); e = exp(x - m[:, None]); e / sum(e, -1, keepdims=True), m"), 1U);
  EXPECT_EQ(stages("a, b = split(x, 2, -1); x * concatenate([-b, a], -1)"), 1U);
  EXPECT_EQ(stages("x + 1, sum(x, 0)"), 1U);
  EXPECT_EQ(stages("x - mean(x, 0) - mean(x, 1, keepdims=True)"), 2U);
}

TEST(Optimiser, DividesExactlyOnlyWhereThatShows) {
  EXPECT_THAT(Emit("x / m", "xm"), HasSubstr("Divide("));
  EXPECT_THAT(Emit("x / (1 + exp(-x))", "x"), AllOf(HasSubstr("Reg::Div("), Not(HasSubstr("Divide("))));
}

TEST(Expression, ConstantsAreNumpys) {
  EXPECT_THAT(Emit("x * -2 ** 3 ** 2", "x"), HasSubstr(", -512.0f"));
  EXPECT_THAT(Emit("e = x + 1; e * np.e", "x"), HasSubstr("2.7182817f"));
  EXPECT_THAT(Emit("x * (1 // 0.1) + -7.5 // 2", "x"), AllOf(HasSubstr(", 9.0f"), HasSubstr(", -4.0f")));
  EXPECT_THAT(Emit("where(x > 0, 1, 0)", "x"), HasSubstr("out: int64"));
  EXPECT_THAT(Emit("logical_and(i, 2)", "i"), HasSubstr("out: bool"));
}

TEST(Expression, SizeAndDepthHaveLimits) {
  ExpectRefused(std::string(5000, '(') + "x", "x", "nests at most 64 deep");
  ExpectRefused(std::string(5000, '-') + "x", "x", "nests at most 64 deep");
  ExpectRefused(std::string(1 << 20, 'x'), "x", "at most 16,384 bytes");
  std::string sum = "x";
  for (int i = 0; i < 600; ++i) sum += "+x";
  ExpectRefused(sum, "x", "at most 512 operations");
}

TEST(Expression, NothingInjectsCode) {
  for (const char* text :
       {"x /* y */", "x + \"1\"", "x \\\n + 1", "x # 1", "x ?? 1", "_Pragma = x", "x + 1f", "x; }"}) {
    ExpectRefused(text, "x", "column");
  }
  EXPECT_THROW(ParseExpression("x", {{"x); exit(1", {}}}), InputError);
  EXPECT_THAT(Emit("int = x + 1\nall = int * int", "x"),
              AllOf(HasSubstr("//   all = int * int\n"), HasSubstr("Reg::Mul(all_reg, int_reg, int_reg, all);")));
}

TEST(Expression, RandomTextIsParsedOrRefused) {
  const std::vector<std::string> pieces = {
      "x",     "x",    "m", "h", "(", ")",    "(",  ")",     "+",        "-",  "*",  "//",   "/",    "<",
      "&",     "~",    ",", ";", "=", "t",    "1",  "0",     "2.5e3",    "1e", ".",  "np.",  "exp(", "where(",
      "int8(", "sum(", "[", "]", ":", "None", "**", "bool(", ".astype(", "'",  "\n", "\xFF", {'\0'}};
  std::mt19937 random(1);
  int parsed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text = trial % 2 == 0 ? "x" : "";
    for (int i = 1 + random() % 6; i > 0; --i) text += pieces[random() % pieces.size()];
    try {
      const Graph graph = ParseExpression(text, Named("x"));
      EXPECT_FALSE(RowKernel(graph, Named("x"), {}).nests().empty()) << text;
      ++parsed;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::AnyOf(HasSubstr("column"), HasSubstr("no output depends"))) << text;
    }
  }
  EXPECT_GT(parsed, 50);
}

TEST(Optimiser, SharesSubexpressionsAndFoldsConstants) {
  const std::string source = Emit("(x + m) * (m + x) + (2 * 3 + 7 // 2) / 4", "xm");
  EXPECT_EQ(Occurrences(source, "Reg::Add("), 1);
  EXPECT_THAT(source, AllOf(HasSubstr(", 2.25f, all);"), Not(HasSubstr("Divide("))));
}

TEST(Optimiser, PrintsConstantsExactly) {
  EXPECT_THAT(Emit("leaky_relu(x, 1e-7)", "x"), HasSubstr("Reg::LeakyRelu(out_reg, x_reg, 1e-07f, all);"));
  EXPECT_THAT(Emit("h * 0.1", "h"), HasSubstr("half(0.099975586f)"));
}

TEST(Optimiser, FusesAcrossCasts) {
  const std::string source = Emit("float16(exp(np.float32(h) - m) / x)", "xmh");
  EXPECT_THAT(source, AllOf(HasSubstr("ExpSub("), HasSubstr("Elementwise<Body>::Run")));
  EXPECT_THAT(Emit("d = x - m; exp(d) * d", "xm"), Not(HasSubstr("ExpSub(")));
}

TEST(Optimiser, SplitsOnlyWhereRegistersRunOut) {
  const auto products = [](int count) {
    std::string text, sum = "x", product = "x";
    for (int i = 0; i < count; ++i) {
      const std::string name = "t" + std::to_string(i);
      text += name + " = x > " + std::to_string(i) + ";";
      sum = "where(" + name + ", " + sum + ", 1)";
      product = "where(" + name + ", 2, " + product + ")";
    }
    return ParseExpression(text + sum + " + " + product, Named("x"));
  };
  EXPECT_FALSE(SplitByRegisters(products(4)));
  ASSERT_TRUE(SplitByRegisters(products(9)));
  EXPECT_GT(SplitByRegisters(products(9))->passes.size(), 1U);
}

TEST(Baseline, GroupsByTheVendorsRules) {
  const auto passes = [](const char* text, const char* names) {
    return GroupedAsVendor(ParseExpression(text, Named(names))).passes.size();
  };
  EXPECT_EQ(passes("exp(x - m) / x", "xm"), 1U);
  EXPECT_EQ(passes("x * exp(m)", "xm"), 2U);            // Their extents differ.
  EXPECT_EQ(passes("float32(h + 1) * x", "xh"), 2U);    // A widening cast and its producer.
  EXPECT_EQ(passes("float16(x + 1) * h", "xh"), 2U);    // A narrowing cast and its consumer.
  EXPECT_EQ(passes("t = x + 1; t // x + t", "x"), 3U);  // A library call, round which fusing would make a cycle.
}

TEST(GraphFile, GivesTheSameCodeAsItsExpression) {
  const driver::ScratchFolder scratch;
  const auto read = [&](const std::string& nodes) {
    WriteFile(scratch / "graph.json", R"({"format": 1, "nodes": [)" + nodes + "]}");
    return ReadGraphFile(scratch / "graph.json", Named("x"));
  };
  Graph parsed = ParseExpression("t = x * 0.5; y = float16(t)", Named("x"));
  parsed.source.clear();
  EXPECT_EQ(Emit(read(R"({"name": "t", "op": "Mul", "inputs": ["x", 0.5]},
                         {"name": "y", "op": "Cast", "inputs": ["t"], "dtype": "float16"})"),
                 "x"),
            Emit(parsed, "x"));
  EXPECT_THAT([&] { read(R"({"name": "y", "op": "Tan", "inputs": ["x"]})"); },
              ThrowsMessage<InputError>(HasSubstr("nodes[0]: there is no operator 'Tan'")));
  EXPECT_THAT([&] { read(R"({"name": "y;", "op": "Abs", "inputs": ["x"]})"); },
              ThrowsMessage<InputError>(HasSubstr("is not a name")));
}

TEST(Verify, AdmitsTheChipsBoundsAndNothingMore) {
  const tools::Tensor x(DType::kF32, {1});
  const tools::Tensor out(DType::kF32, {1});
  tools::WriteElement(DType::kF32, {1}, x.data());
  const auto admits = [&](const char* text, float exact, int ulps) {
    *reinterpret_cast<int32_t*>(out.data()) = std::bit_cast<int32_t>(exact) + ulps;
    return !FindMismatch(ParseExpression(text, {{"x", x}}), {{"x", x}}, {out});
  };
  EXPECT_TRUE(admits("x / 3", 1.0F / 3, 0));
  EXPECT_FALSE(admits("x / 3", 1.0F / 3, 1));
  EXPECT_TRUE(admits("exp(x)", 2.7182817F, 1));
  EXPECT_FALSE(admits("exp(x)", 2.7182817F, 4));
  EXPECT_TRUE(admits("tanh(x)", 0.7615942F, 4));
  EXPECT_FALSE(admits("tanh(x)", 0.7615942F, 20));
  EXPECT_TRUE(admits("sum(concatenate([x, x + 1]), keepdims=True)", 3, 0));
  EXPECT_FALSE(admits("sum(concatenate([x, x + 1]), keepdims=True)", 3, 4));
}

}  // namespace
}  // namespace aicsim::fuse
