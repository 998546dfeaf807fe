// Finding a wrong number: --trap, --dump, --halt-on-error and gdb.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tests/support/shell.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Debugging : public testing::ShellTest {
 protected:
  Debugging() { Shell("cp $ROOT/tests/tools/cli/debug/kernels.asc k.asc"); }

  int LineOf(const std::string& mark) const {
    const std::vector<std::string> lines = Split(Read("k.asc"), '\n');
    const auto has_mark = [&](const std::string& line) { return line.ends_with("// " + mark); };
    return static_cast<int>(std::ranges::find_if(lines, has_mark) - lines.begin()) + 1;
  }

  std::vector<sim::Finding> Errors(const std::string& options, int fault) const {
    Shell("aicsim run k.asc --json p.json " + options + " -- " + std::to_string(fault));
    std::vector<sim::Finding> findings = sim::ProfileFromJson(Read("p.json"), "p.json").findings;
    std::erase_if(findings, [](const sim::Finding& finding) { return finding.severity != isa::Severity::kError; });
    return findings;
  }

  tools::Tensor Load(const std::string& name) const { return tools::TensorSource(Path(name)).Load(); }
};

TEST_F(Debugging, TheTrapNamesTheCallThatFirstMadeTheValue) {
  const std::tuple<const char*, int, const char*, const char*> cases[] = {
      {"", 1, "TENSORS", "Sqrt makes NaN in float32 from finite operands: at element 197 in block 2, src = -2.5"},
      {"--chip ascend910b", 1, "TENSORS", "at element 197 in block 2, src = -2.5"},
      {"", 2, "REGISTERS", "Sqrt makes NaN in float32 from finite operands: at element 5 in block 2, src = -2.5"},
      {"", 4, "CAST", "Cast makes inf in float16 from finite operands: at element 36 in block 2, src = 1000000"},
      {"", 5, "LIBRARY", "Log makes NaN in float32 from finite operands: at element 197 in block 2"},
      {"--chip ascend910b", 5, "LIBRARY", "= -2.5"},
      {"", 6, "SUM", "ReduceSum makes inf"}};
  for (const auto& [chip, fault, mark, message] : cases) {
    const std::vector<sim::Finding> errors = Errors(std::string("--trap nonfinite ") + chip, fault);
    ASSERT_EQ(errors.size(), 1) << mark;
    EXPECT_EQ(errors[0].kind, "nonfinite");
    EXPECT_EQ(errors[0].where.line, LineOf(mark));
    EXPECT_THAT(errors[0].message, HasSubstr(message));
  }
}

TEST_F(Debugging, TheTrapPassesOverMaskedLanesJunkAndGivenInfinities) {
  for (const int fault : {0, 3, 7}) EXPECT_THAT(Errors("--trap nonfinite", fault), ::testing::IsEmpty()) << fault;
  EXPECT_THAT(Errors("", 1), ::testing::IsEmpty());
  EXPECT_THAT(Shell("aicsim run k.asc --trap nan -- 0").err, HasSubstr("it takes nonfinite"));
}

TEST_F(Debugging, ADumpHoldsOperandsAndResults) {
  const std::string tensors = std::to_string(LineOf("TENSORS"));
  EXPECT_THAT(Shell("aicsim run k.asc --dump k.asc:" + tensors + " -- 1").err, HasSubstr("saved 1 call of block 0"));
  const auto at = [](const tools::Tensor& tensor, int index) {
    return reinterpret_cast<const float*>(tensor.data())[index];
  };
  EXPECT_EQ(at(Load("k_" + tensors + "_Sqrt_src.npy"), 0), 9);
  EXPECT_EQ(at(Load("k_" + tensors + "_Sqrt_dst.npy"), 0), 3);

  const std::string registers = std::to_string(LineOf("REGISTERS"));
  Shell("aicsim run k.asc --dump ./k.asc:" + registers + "@2 -- 3");
  const tools::Tensor source = Load("k_" + registers + "_Sqrt_src.npy");
  EXPECT_EQ(source.shape(), tools::Shape({4, 64}));
  EXPECT_EQ(at(source, 197), -2.5);
  EXPECT_EQ(at(Load("k_" + registers + "_Sqrt_dst.npy"), 100), 1000);
  const tools::Tensor mask = Load("k_" + registers + "_Sqrt_mask.npy");
  EXPECT_EQ(std::count(mask.data(), mask.data() + mask.bytes(), std::byte{1}), 197);
  EXPECT_THAT(Shell("aicsim run k.asc --dump k.asc:1 -- 0").err, HasSubstr("made no call at k.asc:1"));
}

TEST_F(Debugging, AStoreUnderAnEmptyMaskIsNamed) {
  const std::vector<sim::Finding> errors = Errors("", 9);
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(errors[0].where.line, LineOf("EMPTY"));
  EXPECT_THAT(errors[0].message, HasSubstr("its mask is empty"));
}

TEST_F(Debugging, AReferenceShowsWhereAndWhoWentWrong) {
  const std::string launch =
      "aicsim launch $ROOT/tests/tools/python/kernels.asc --entry scale --template-args float "
      "x=random:float32:4x1024 count=1024 factor=2 --blocks 4 --no-report ";
  ASSERT_EQ(Shell(launch + "tile=256 -o y=right.npy:float32:4x1024").status, 0);
  EXPECT_THAT(Shell(launch + "tile=512 --expect y=right.npy").err, HasSubstr("all 4,096 elements match"));
  const Outcome tail = Shell(launch + "tile=248 --expect y=right.npy");
  EXPECT_EQ(tail.status, 1);
  EXPECT_THAT(tail.err,
              AllOf(HasSubstr("128 of 4,096 elements differ; the first is [0, 992]"),
                    HasSubstr("the last 32 elements of each row"), HasSubstr("none of them was ever stored")));
  EXPECT_THAT(Shell(launch + "tile=256 --with factor=2.1 --expect y=right.npy").err,
              ::testing::ContainsRegex("stored by DataCopy at .*kernels.asc:[0-9]+, on core 0"));
  EXPECT_EQ(Shell(launch + "tile=256 --with factor=2.1 --expect y=right.npy --rtol 0.06").status, 0);
}

TEST_F(Debugging, HaltingStopsTheKernelAndTheProgram) {
  EXPECT_GT(Errors("", 8).size(), 1);
  const std::vector<sim::Finding> errors = Errors("--halt-on-error", 8);
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(errors[0].where.line, LineOf("FIRST_RACE"));
  const Outcome run = Shell("aicsim run k.asc --halt-on-error -- 8");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.out, "");
}

TEST_F(Debugging, GdbStopsAtTheErrorAndShowsNumbers) {
  if (Shell("command -v gdb").status != 0) GTEST_SKIP() << "it needs gdb";
  Write("race", "run\nframe function compute\nprint row\nprint brain\nprint narrow\n");
  const Outcome race = Shell("aicsim debug k.asc -- 8 < race");
  EXPECT_THAT(race.out, AllOf(HasSubstr("SIGTRAP"), HasSubstr("// FIRST_RACE"), HasSubstr("768 float = {9, 4"),
                              HasSubstr("$2 = 1.5"), HasSubstr("$3 = 0.25"), Not(HasSubstr("still running"))))
      << race.err;
  Write("registers",
        "break k.asc:" + std::to_string(LineOf("STORE")) + " if i == 3\nrun\nprint value\nprint lanes\nprint narrow\n");
  const Outcome registers = Shell("aicsim debug k.asc -- 3 < registers");
  EXPECT_THAT(registers.out,
              AllOf(HasSubstr("RegTensor of 64 float = {4, 4, 4, 4, 4, 0"),
                    HasSubstr("5 of 64 lanes on, from lane 0: 11111000"), HasSubstr("nothing has written")))
      << registers.err;
}

}  // namespace
}  // namespace aicsim
