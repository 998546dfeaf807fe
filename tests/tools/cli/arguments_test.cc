// What every subcommand makes of its arguments: outputs, a compiler's flags, and slips.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Arguments = testing::ShellTest;
using ::testing::HasSubstr;

TEST_F(Arguments, AnOutputNeverReplacesAnInputOrAnotherOutput) {
  Write("k.c", "#include \"own.h\"\n#include <system.h>\nint main(void) { return OWN + SYSTEM; }\n");
  Write("own.h", "#define OWN 0\n");
  Write("c.csv", "id,op,flags\nmine,k.c,-isystem inc\n");
  Write("kernel.cpp", "#include \"kernel_operator.h\"\n#include \"own.h\"\n__global__ __aicore__ void k() {}\n");
  Write("chip.toml", "extends = 'ascend950'\n");
  Write("flags", "-isystem inc");
  Write("g.json", R"({"format": 1, "nodes": [{"name": "y", "op": "Abs", "inputs": ["x"]}]})");
  const std::string fingerprint = "find . -type f ! -name .out ! -name .err | sort | xargs cksum";
  const Outcome before = Shell(
      "mkdir inc prof; echo '#define SYSTEM 0' > inc/system.h; ln -s k.c soft.c; ln k.c hard.c; ln -s . here;"
      "mkdir cases; printf 'id,op\\nmine,../kernel.cpp\\n' > cases/kernels.csv;"
      "cp c.csv prof/Memory.csv; cp $ROOT/tests/data/vf/axpy.json . ;"
      "aicsim run div random:float32:4 random:float32:4 -o x.npy --json p.json --no-report &&" +
      fingerprint);
  ASSERT_EQ(before.status, 0) << before.err;

  const char* const commands[] = {"run k.c --json k.c",
                                  "run k.c --trace soft.c",
                                  "run soft.c --html hard.c",
                                  "run k.c --json here/inc/../k.c",
                                  "run k.c @flags --json own.h",
                                  "run k.c @flags --html inc/system.h",
                                  "run k.c @flags --json flags",
                                  "run k.c @flags --json x.npy -- x.npy",
                                  "run k.c --json new --html here/new",
                                  "run div x.npy x.npy -o x.npy",
                                  "run div x.npy x.npy --trace x.npy",
                                  "run div x.npy x.npy -o new --json new",
                                  "run div x.npy x.npy --chip chip.toml --json chip.toml",
                                  "run div x.npy x.npy --plan p.json --json p.json",
                                  "run div x.npy x.npy --msprof prof --json prof/Memory.csv",
                                  "launch k.c x=x.npy -o y=x.npy:float32:4",
                                  "launch k.c x=x.npy --json k.c",
                                  "launch k.c --tiling p.json --json p.json",
                                  "fuse 'x + 1' x=x.npy -o x.npy",
                                  "fuse 'x + 1, x' x=x.npy -o new -o new",
                                  "fuse g.json x=x.npy --json g.json",
                                  "fuse 'x + 1' x=x.npy --emit new.asc --html new.asc",
                                  "tune div x.npy x.npy -o x.npy",
                                  "tune div x.npy x.npy -o new --json new",
                                  "test c.csv --junit c.csv",
                                  "test c.csv --json k.c",
                                  "test c.csv --json own.h",
                                  "test cases/kernels.csv --junit own.h",
                                  "test c.csv --baseline new --update --json new",
                                  "diff p.json p.json --json p.json",
                                  "vf axpy.json --json axpy.json",
                                  "chips chip.toml --json chip.toml",
                                  "cc k.c @flags -o own.h",
                                  "cc k.c @flags -E -o own.h",
                                  "cc k.c @flags -c -MD -MF k.c",
                                  "cc k.c @flags -o new --json new"};
  for (const std::string command : commands) {
    const Outcome run = Shell("aicsim " + command);
    EXPECT_EQ(run.status, 2) << command;
    EXPECT_THAT(run.err, ::testing::ContainsRegex("the output .* is also|two outputs name")) << command;
    ASSERT_EQ(Shell(fingerprint).out, before.out) << command;
  }
  EXPECT_EQ(Shell("aicsim run div x.npy x.npy -o /dev/null --json /dev/null --html p.json").status, 0);
}

TEST_F(Arguments, ACompilersFlagsKeepTheirOrderAndTheirValues) {
  Write("k.c", "#include <system.h>\nint main(void) { return W + FORCED + SYSTEM; }\n");
  Write("forced header.h", "#define FORCED 10\n");
  Write("outer", "\xEF\xBB\xBF-DW=1 -UW\r\n@inner\r\n");
  Write("inner", "-D W=2 -include 'forced header.h' -isystem inc");
  Write("t.csv", "id,op,flags,expect\nmine,k.c,@outer,status:32\n");
  Write("loop", "@loop");
  Shell("mkdir inc; echo '#define SYSTEM 20' > inc/system.h");
  for (const std::string command : {"run k.c -UW -DW=2 -include 'forced header.h' -isystem inc",
                                    "run -isystem inc -include forced\\ header.h -DW=2 k.c",
                                    "run k.c @outer --no-report", "cc k.c @outer -o k && ./k"}) {
    const Outcome run = Shell("aicsim " + command);
    EXPECT_EQ(run.status, 32) << command << "\n" << run.err;
  }
  EXPECT_EQ(Shell("aicsim test t.csv").status, 0);
  EXPECT_THAT(Shell("aicsim run k.c @absent").err, HasSubstr("cannot read absent"));
  EXPECT_THAT(Shell("aicsim run k.c @loop").err, HasSubstr("names itself"));
  EXPECT_THAT(Shell("aicsim run k.c -include").err, HasSubstr("-include needs a value"));

  Write("kernel.cpp", "static_assert(W + FORCED == 12);\n__global__ __vector__ void kernel() {}\n");
  const Outcome launch = Shell("aicsim launch kernel.cpp @outer --build-only");
  EXPECT_EQ(launch.status, 0) << launch.err;
}

TEST_F(Arguments, ASlipGetsOurOwnSuggestion) {
  const std::pair<const char*, const char*> slips[] = {{"run k.asc --htlm p.html", "did you mean --html?"},
                                                       {"run k.asc -json p.json", "did you mean --json?"},
                                                       {"run k.asc --npu-arc=dav-2201", "did you mean --npu-arch?"},
                                                       {"run k.asc --cce-auto-synk=off", "mean --cce-auto-sync?"},
                                                       {"launch k.cpp --block 8", "did you mean --blocks?"},
                                                       {"test c.csv --baselin=b.json", "did you mean --baseline?"},
                                                       {"run k.asc --quux", "unknown option --quux; --help"},
                                                       {"rnu k.asc", "nearest is run"}};
  for (const auto& [command, suggestion] : slips) {
    const Outcome run = Shell(std::string("aicsim ") + command);
    EXPECT_EQ(run.status, 2) << command;
    EXPECT_THAT(run.err, HasSubstr(suggestion));
  }
}

}  // namespace
}  // namespace aicsim
