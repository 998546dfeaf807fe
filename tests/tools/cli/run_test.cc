// The command line's contract, for suite operators and their reports.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Cli = testing::ShellTest;
using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

constexpr const char* kDiv = "aicsim run div random:float16:700x900 random:float16:700x1";

TEST_F(Cli, RunsAnOperatorAndPutsTheVerdictFirst) {
  const Outcome run = Shell(std::string(kDiv) + " -o y.npy --verify --json p.json");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(Split(run.out, '\n')[0], AllOf(StartsWith("div: "), HasSubstr("bound set by")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("checks: clean"), HasSubstr("630,000 elements checked")));
  EXPECT_LE(Split(run.out, '\n').size(), 24);
  EXPECT_EQ(Read("y.npy").size(), 128 + 700 * 900 * 2);

  const Json profile = Json::parse(Read("p.json"));
  EXPECT_EQ(profile["format"], 1);
  EXPECT_EQ(profile["chip"], "ascend950");
  EXPECT_EQ(profile["findings"], Json::array());
  const Json& launch = profile["launches"][0];
  for (const char* key :
       {"cores", "cycles", "task_us", "bound_us", "vec_us", "scalar_us", "mte2_us", "mte3_us", "instructions"}) {
    EXPECT_GT(launch.at(key).get<double>(), 0) << key;
  }
  EXPECT_GE(launch["task_us"], launch["bound_us"]);
  EXPECT_EQ(sim::ToJson(sim::ProfileFromJson(Read("p.json"), "")), Read("p.json"));
}

TEST_F(Cli, ThreadsChangeNeitherBytesNorCycles) {
  const Outcome run = Shell("for n in 1 3; do " + std::string(kDiv) +
                            " --threads $n -o $n.bin --json $n.json; done; cmp 1.bin 3.bin && cmp 1.json 3.json");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Cli, BadInputIsNamedAndLeavesTheOutputAlone) {
  Write("y.npy", "old");
  Write("bad.toml", "extends = 'ascend950'\ncore.cuont = 2\n");
  const std::pair<const char*, const char*> cases[] = {
      {"div random:float32:4x3 random:float32:4", "shape"},
      {"div random:float32:4 random:float16:4", "dtype"},
      {"div y.npy random:float32:4", "not a .npy file"},
      {"div missing.npy random:float32:4", "missing.npy: No such file"},
      {"div random:float32:9000000x1 random:float32:9000000", "memory"},
      {"div random:flaot32:4 random:float32:4", "nearest is float32"},
      {"div random:float32:4 random:float32:4 --chip bad.toml", "bad.toml:2"},
      {"div random:float32:4 random:float32:4 --cores -1", "--cores"},
      {"div random:float32:4 random:float32:4 --trace no/such/t.json", "cannot write"},
      {"div random:float32:4 random:float32:4 --verfy", "--verfy"},
      {"div random:float32:4", "two tensors"},
      {"mul random:float32:4 random:float32:4", "unknown operator"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome run = Shell(std::string("aicsim run -o y.npy ") + arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  EXPECT_EQ(Shell("ulimit -f 8; " + std::string(kDiv) + " -o y.npy").status, 2);
  EXPECT_EQ(Read("y.npy"), "old");
  EXPECT_EQ(Shell("ls -A").out, ".err\n.out\nbad.toml\ny.npy\n");
}

TEST_F(Cli, EmptyTensorsAndRefusedValues) {
  EXPECT_EQ(Shell("aicsim run floor-div random:float32:1x3 random:float32:0x3 -o y.npy").status, 0);
  EXPECT_THAT(Read("y.npy"), HasSubstr("(0,3,)"));
  Write("zero.bin", std::string(4, '\0'));
  const Outcome run = Shell("aicsim run aicpu-div random:int32:4 zero.bin:int32:scalar -o z.npy");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("zero divisor"));
  EXPECT_FALSE(Exists("z.npy"));
}

TEST_F(Cli, ATraceHasATrackForEachPipeArrowsAndNoPartialOverlap) {
  ASSERT_EQ(Shell(std::string(kDiv) + " --cores 4 --trace t.json --trace-cores 1-2 --trace-instructions").status, 0);
  std::set<std::string> names;
  std::map<std::string, int> phases;
  std::map<std::pair<int, int>, std::map<int64_t, int64_t>> tracks;
  for (const Json trace = Json::parse(Read("t.json")); const Json& event : trace["traceEvents"]) {
    ++phases[event["ph"]];
    if (event["ph"] == "M") names.insert(event["args"].value("name", ""));
    if (event["ph"] != "X" || event["dur"] == 0) continue;
    const auto ns = [&](const char* key) { return std::llround(event[key].get<double>() * 1000); };
    tracks[{event["pid"], event["tid"]}][ns("ts")] = ns("ts") + ns("dur");
  }
  EXPECT_THAT(names, IsSupersetOf({"core 1", "core 2", "MTE2", "V", "MTE3", "V port 0"}));
  EXPECT_FALSE(names.contains("core 0"));
  EXPECT_GT(phases["s"], 0);
  EXPECT_EQ(phases["s"], phases["f"]);
  for (const auto& [track, slices] : tracks) {
    for (int64_t free = 0; const auto& [start, end] : slices) ASSERT_GE(start, std::exchange(free, end));
  }
}

TEST_F(Cli, AChipPrintedAsTomlIsTheSameChip) {
  const Outcome run =
      Shell("aicsim chips ascend950 > ascend950.toml && " + std::string(kDiv) + " --json a.json && " + kDiv +
            " --json b.json --chip ascend950.toml && cmp a.json b.json && aicsim chips --json c.json");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(Json::parse(Read("c.json"))["chips"][1]["cores"], 48);
}

TEST_F(Cli, VendorStyleTablesHaveARowForEachCore) {
  ASSERT_EQ(Shell(std::string(kDiv) + " --cores 3 --msprof out/prof").status, 0);
  const std::vector<std::string> rows = Split(Read("out/prof/PipeUtilization.csv"), '\n');
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[0], HasSubstr("aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us)"));
  EXPECT_THAT(rows[3], StartsWith("2,vector0,NA,NA,"));
  EXPECT_THAT(Read("out/prof/L2Cache.csv"), HasSubstr(",aiv_total_hit_rate(%)"));
  EXPECT_THAT(Read("out/prof/OpBasicInfo.csv"), HasSubstr("\ndiv,vector,"));
}

TEST_F(Cli, DiffSaysWhatChangedAndReadsEveryStoredProfile) {
  ASSERT_EQ(Shell(std::string(kDiv) + " --cores 2 --json a.json && " + kDiv + " --cores 8 --json b.json").status, 0);
  EXPECT_THAT(Shell("aicsim diff a.json b.json").out,
              AllOf(HasSubstr("us (-"), HasSubstr("cores: 2 -> 8"), HasSubstr("fewer a core")));
  EXPECT_THAT(Shell("aicsim diff a.json a.json").out, HasSubstr("unchanged"));
  EXPECT_EQ(Shell("aicsim diff a.json b.json --tolerance 0").status, 0);
  const Outcome slower = Shell("aicsim diff b.json a.json --tolerance 5");
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.out, AllOf(HasSubstr("  launch: "), HasSubstr("past the tolerance of 5%")));
  Write("least.json", R"({"format": 1, "chip": "ascend950", "launches": [{"kernel": "div", "cycles": 9, "task_us": 2}],
    "findings": [{"kind": "pipe-race", "severity": "error", "file": "add.asc", "line": 48, "message": "m"}]})");
  EXPECT_THAT(Shell("aicsim diff least.json a.json").out, HasSubstr("finding gone: add.asc:48: m [pipe-race]"));
  EXPECT_EQ(Shell("echo '[' > x.json; aicsim diff x.json a.json").status, 2);
}

}  // namespace
}  // namespace aicsim
