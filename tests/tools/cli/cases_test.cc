// aicsim test: the project's own case tables, and the command's behaviour.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Cases = testing::ShellTest;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kTable =
    "id,op,dtype,x_shape,y_shape,x_values,y_values,expect\n"
    "a,div,float32,3000,scalar,-9..9 0 inf,1..2,\n"
    "b,floor_div,int8,2,2,[-7 7],[2 -2],[-4 -4]\n"
    "c,div,float32,2,3,,,error:shape\n";

TEST_F(Cases, TheSuiteIsRightCleanAndHoldsItsTimes) {
  // The baseline has no int64, and keeps the vendor's faults in the range of complex numbers.
  for (const char* choice : {"", "--variant baseline --filter float", "--variant baseline --filter int8",
                             "--variant baseline --filter int32", "--chip ascend910b --filter float"}) {
    const Outcome run = Shell(
        std::string("aicsim test $ROOT/tests/cases/*.csv --baseline $ROOT/tests/cases/baseline.json --tolerance 0 "
                    "--max-elements 1000000 --cce-auto-sync=off $AICSIM_TEST_FLAGS ") +
        choice);
    EXPECT_EQ(run.status, 0) << choice << "\n" << run.out << run.err;
  }
}

TEST_F(Cases, TheSuiteIsRightWhenResultsAreInexact) {
  const Outcome run = Shell("aicsim test $ROOT/tests/cases/*.csv --max-elements 1000000 --inexact 7 --no-timing");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Cases, ASpreadsheetsSaveGivesTheSameResult) {
  Write("t.csv",
        "\xEF\xBB\xBF"
        "Nightly cases;;;\r\n\r\nID;Op;DType;X Shape;Y Shape;X_VALUES;y_values;Expect;Owner\r\n;;;;;;;;\r\n"
        "b; Floor-Div ;INT8;2;2;\"[-7 7]\";[2 -2];[-4 -4];\"a \"\"b\"\"; c\"\r\nc;DIV;Float32;2X2;3;;;Error:Shape");
  EXPECT_EQ(Shell("aicsim test t.csv").out, "2 passed, 0 failed\n");
}

TEST_F(Cases, ATableThatCannotBeReadIsRefusedByLineAndColumn) {
  const std::pair<const char*, const char*> cases[] = {
      {"id;op;dtype;x_shape;y_shape;x_values\na;div;float32;4;4;-0,5..1\n", "t.csv:2: column x_values: '-0,5'"},
      {"id,op,dtype,x_shape,y_shape,expected\na,div,float32,4,4,[1]\n", "if it means expect"},
      {"id,op,dtype,x_shape,y_shape\na,div,int8,4,4\na,div,int8,4,4\n", "the id a is also at t.csv:2"},
      {"id,op,dtype,x_shape,y_shape\na,div,int8,4,4,4\n", "6 fields under 5 columns"},
      {"id,op\n\"a,div\n", "never closed"},
      {"id,op\n", "no case"},
      {"a,b\n", "no header"}};
  for (const auto& [table, cause] : cases) {
    Write("t.csv", table);
    const Outcome run = Shell("aicsim test t.csv");
    EXPECT_EQ(run.status, 2) << table;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST_F(Cases, AWrongValueFailsAndReachesJUnitAsText) {
  Write("t.csv", std::string(kTable) + "<d&>,div,float32,1,1,[6],[2],[4]\n");
  const Outcome run = Shell("aicsim test t.csv --junit j.xml");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("t.csv:5: <d&> failed"), HasSubstr("give 3, not 4"), HasSubstr("3 passed, 1 failed")));
  EXPECT_THAT(Read("j.xml"), AllOf(HasSubstr(R"(tests="4" failures="1")"), HasSubstr(R"(name="&#60;d&#38;&#62;")")));
}

TEST_F(Cases, ShardsFillOneBaselineWhichThenCatchesASlowdown) {
  Write("t.csv", kTable);
  EXPECT_EQ(Shell("for k in 1 2; do aicsim test t.csv --shard $k/2 --baseline b.json --update & done | sort; wait").out,
            "1 passed, 0 failed\n2 passed, 0 failed\n");
  EXPECT_EQ(Shell("aicsim test t.csv --baseline b.json --tolerance 0").status, 0);
  Write("ascend950.toml", "extends = 'ascend950'\nhbm.latency_cycles = 2000\n");
  const Outcome run = Shell("aicsim test t.csv --baseline b.json --chip ascend950.toml");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("% on the baseline's"));
}

TEST_F(Cases, TheGateIsOnTaskTimeWhichIncludesTheLaunch) {
  Write("t.csv", kTable);
  Write("ascend950.toml", "extends = 'ascend950'\nlaunch.one_core_us = 9\n");
  ASSERT_EQ(Shell("aicsim test t.csv --baseline b.json --update").status, 0);
  const Outcome run = Shell("aicsim test t.csv --baseline b.json --chip ascend950.toml");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("a failed: it is slower"));
}

TEST_F(Cases, ABaselineOfCyclesAloneStillGatesAndIsUpgraded) {
  Write("t.csv", kTable);
  ASSERT_EQ(Shell(R"(aicsim test t.csv --baseline b.json --update && sed -i 's/,"task_us":[^}]*//' b.json)").status, 0);
  EXPECT_EQ(Shell("aicsim test t.csv --baseline b.json --tolerance 0").status, 0);
  EXPECT_THAT(Shell(R"(sed -i 's/"cycles":\([0-9]\)/"cycles":9\1/' b.json; aicsim test t.csv --baseline b.json)").out,
              HasSubstr("Cycles leave out the launch"));
  EXPECT_EQ(Shell("aicsim test t.csv --baseline b.json --update --filter int8 && grep -c task_us b.json").out,
            "1 passed, 0 failed\n1\n");
}

TEST_F(Cases, OneThatNeverEndsFailsAtTheTimeLimit) {
  Write("hang.c", R"(#include <signal.h>
#include <unistd.h>
int main(void) { signal(SIGTERM, SIG_IGN); signal(SIGALRM, SIG_IGN); for (;;) pause(); }
)");
  Write("t.csv", "id,op\nhangs,hang.c\n");
  const Outcome run = Shell("mkdir tmp; TMPDIR=tmp aicsim test t.csv --timeout 2; ls tmp");
  EXPECT_EQ(run.out, "t.csv:2: hangs failed: it was stopped at the time limit of 2 s\n0 passed, 1 failed\n");
}

TEST_F(Cases, RunUsersPrograms) {
  Write("k.asc", R"(#include "kernel_operator.h"
__global__ __vector__ void k() {
#ifdef LEAK
  AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(0);
#endif
}
int main(int, char** argv) { k<<<1, 0, nullptr>>>(); std::puts(argv[1]); }
)");
  Write("t.csv",
        "id,op,flags,args,expect\nsays,k.asc,,hello,output:hello\nleaks,k.asc,-DLEAK,x,finding:flag-leak\nbad,k.asc,-"
        "DLEAK,x,\n");
  EXPECT_THAT(Shell("aicsim test t.csv").out, AllOf(HasSubstr("bad failed"), HasSubstr("2 passed, 1 failed")));
}

TEST_F(Cases, LaunchOperatorFoldersAgainstReferences) {
  ASSERT_EQ(Shell("mkdir in && ln -s $ROOT/examples/operator in/scale && "
                  "aicsim launch in/scale x=random:float32:8x64 -o y=in/x.npy")
                .status,
            0);
  Write("in/t.csv",
        "id,op,args,expect\nsame,scale,x=x.npy --attr factor=1,y=x.npy\nhalved,scale,x=x.npy --attr "
        "factor=0.5,y=x.npy\n");
  EXPECT_THAT(Shell("aicsim test in/t.csv").out, AllOf(HasSubstr("halved failed"), HasSubstr("1 passed, 1 failed")));
}

}  // namespace
}  // namespace aicsim
