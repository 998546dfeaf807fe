// Operators run from their folders, which lie in ./repository and in examples.
#include "sim/profile/json.h"
#include "tests/tools/driver/outcome.h"

namespace aicsim::launch {
namespace {

using driver::Ends;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kRepository = "$ROOT/tests/tools/operator/repository";
const std::string kPick = "aicsim launch " + kRepository + "/index/pick ";
const std::string kGatherSum = kRepository + "/math/gather_sum ";
const std::string kScale = "aicsim launch $ROOT/examples/operator ";

class Folders : public testing::ShellTest {
 protected:
  template <class T>
  std::vector<T> Numbers(const std::string& name) {
    const std::string bytes = Read(name);
    return {reinterpret_cast<const T*>(bytes.data()), reinterpret_cast<const T*>(bytes.data() + bytes.size())};
  }
};

TEST_F(Folders, TheOperatorsOwnCodeTilesAndTheProfileShowsIt) {
  const std::string launch = kScale + "x=random:float32:3x8:4..4 -o y=y --json p.json ";
  const Outcome outcome = Shell(launch + "--attr factor=0.5");
  EXPECT_THAT(outcome, Ends(0, "tiling: key 1, 3 blocks, workspace of 0 bytes\n  count=8  factor=0.5\n"));
  EXPECT_EQ(Numbers<float>("y"), std::vector<float>(24, 2));

  EXPECT_THAT(Shell(launch + "--tiling factor=3"), Ends(0, "count=8  factor=3 (given)"));
  EXPECT_EQ(Numbers<float>("y"), std::vector<float>(24, 12));
  const sim::Tiling tiling = sim::ProfileFromJson(Read("p.json"), "p.json").launches.at(0).tiling.value();
  EXPECT_EQ(tiling.key, "1");
  EXPECT_EQ(tiling.fields.at(1).name + tiling.fields.at(1).value + tiling.fields.at(1).origin, "factor3given");
  EXPECT_THAT(Shell(launch + "--tiling factr=3"), Ends(2, "did you mean factor?"));

  EXPECT_THAT(Shell(kScale + "x=random:float32:0x8 -o y=empty"), Ends(0, "nothing is launched"));
  EXPECT_EQ(Read("empty"), "");
  EXPECT_THAT(Shell("aicsim launch $ROOT/examples/operator/op_kernel/scale.cpp x=random:float32:8 -o y=y:float32:8 "
                    "--tiling-key 1 --tiling count=8"),
              Ends(0, "left zero:\n  factor\n"));
}

TEST_F(Folders, OptionalAndConstantInputsInitialValuesAndShapesFromData) {
  const std::string launch = kPick + "'x=[1.5,-2,3.5,4,5]:float32' limit=3 -o y=y -o counts=counts ";
  EXPECT_THAT(Shell(launch + "--cores 5"), Ends(0, "sizes.count=5  .limit=3  floor=0  notes=[5]"));
  EXPECT_THAT(Numbers<float>("y"), ElementsAre(1.5, 3.5, 4));
  EXPECT_THAT(Numbers<int32_t>("counts"), ElementsAre(100 + 3 * 7, 100));

  EXPECT_THAT(Shell(launch + "'bias=[10]' --attr to_integers=true --attr floor=3 --tiling limit=2"), Ends(0, "key 13"));
  EXPECT_THAT(Numbers<int32_t>("y"), ElementsAre(13, 14));
  EXPECT_THAT(Shell(launch + "--attr quirks=1,1"), Ends(1, "[gm-out-of-bounds]"));  // One byte past the workspace.
}

TEST_F(Folders, ASecondRunCompilesNothing) {
  // The compiler's name is part of what the cache remembers, so both runs go through the same script.
  Write("cxx", "#!/bin/sh\necho >> " + Path("calls") + "\nexec ${REAL_CXX:-clang++-19} \"$@\"\n");
  Shell("chmod +x cxx");
  const std::string launch = "REAL_CXX=$AICSIM_CXX AICSIM_CXX=$PWD/cxx " + kPick + "limit=1 x=random:float32:";
  ASSERT_THAT(Shell(launch + "4"), Ends(0, "sizes.count=4"));
  const std::string calls = Read("calls");
  EXPECT_THAT(Shell(launch + "5x6"), Ends(0, "sizes.count=30"));
  EXPECT_EQ(Read("calls"), calls);
}

TEST_F(Folders, ClangKeepsItsPrecompiledHeaderWhenTheCacheIsUsedLater) {
  const std::string with_clang = "AICSIM_CXX=${AICSIM_CXX:-clang++-19} AICSIM_CACHE=$PWD/cache ";
  const std::string launch = with_clang + kScale + "x=random:float32:8 --attr factor=2";
  ASSERT_THAT(Shell(launch), Ends(0, "checks: clean"));
  EXPECT_THAT(Shell("sleep 1; " + launch + " -DRECOMPILES"), Ends(0, "checks: clean"));
}

TEST_F(Folders, ListsAndOutputsInPlace) {
  const std::string launch =
      "aicsim launch " + kGatherSum + "'xs=[1,2]:int32' 'xs[]=[10,20,30]' at=1 'total=[5]' -o total=total ";
  EXPECT_THAT(Shell(launch + "--attr scale=2"), Ends(0, "members=2  place.at=1  scales=[0,2]"));
  EXPECT_THAT(Numbers<int32_t>("total"), ElementsAre(5 + 1000 + 2 * 22));
  EXPECT_THAT(Shell(launch), Ends(2, "give --attr scale=VALUE"));
}

TEST_F(Folders, BadInputGetsItsReasonAndNoOutput) {
  const std::pair<std::string, std::string> cases[] = {
      {"x=random:float32:4 limit=-1", "tiling refused these inputs:"},
      {"x=random:float32:4 limit=-1", "pick_tiling.cpp:22: the limit is negative"},
      {"x=random:float16:4 limit=1:int32", "It takes:\n  x=float32, limit=int32\n  x=int32, limit=int32"},
      {"x=random:float32:4 limt=1", "did you mean limit?"},
      {"x=random:float32:4", "needs its input limit"},
      {"x=random:float32:4 limit=1 floor=1", "give --attr floor=VALUE"},
      {"x=random:float32:4 limit=1 --attr flor=1", "did you mean floor?"},
      {"x=random:float32:4 limit=1 --attr floor=1e40", "that float32 can hold"},
      {"x=random:float32:4 limit=1.5", "int32 cannot hold 1.5"},
      {"x=random:float32:4 limit=1 --attr quirks=0,0", "pick_tiling.cpp:26: the operator's tiling code crashed"},
      {"x=random:float32:4 limit=1 --opbase .", "is not a copy of opbase"}};
  for (const auto& [arguments, message] : cases) {
#ifndef __x86_64__  // Elsewhere a division by zero does not trap.
    if (arguments.ends_with("quirks=0,0")) continue;
#endif
    EXPECT_THAT(Shell(kPick + "-o y=y " + arguments), Ends(2, message)) << arguments;
    EXPECT_FALSE(Exists("y")) << arguments;
  }
  EXPECT_THAT(Shell("aicsim launch " + kGatherSum + "--chip ascend910b"), Ends(2, "Give --chip ascend950"));
  EXPECT_THAT(Shell("aicsim launch ."), Ends(2, "it has no op_host"));
}

TEST_F(Folders, AnEditToHostCodeIsSeenAndTheSweepFindsItsSmallestCase) {
  Shell("cp -r $ROOT/examples/operator op");
  const std::string sweep = "aicsim test op x=float32:MxN --max-elements 300";
  EXPECT_THAT(Shell(sweep), Ends(0, " 0 failed, "));
  Shell("sed -i 's/context->SetBlockDim(rows)/context->SetBlockDim(rows > 1 ? rows - 1 : 1)/' op/op_host/scale.cpp");
  const Outcome outcome = Shell(sweep);
  EXPECT_THAT(outcome, Ends(1, "The smallest failing case:\n  aicsim launch op x=random:float32:2x8\n"));
  EXPECT_THAT(outcome.out, HasSubstr("[unwritten-output]"));
}

TEST_F(Folders, TheOperatorsOwnTablesAndTestsRun) {
  const Outcome outcome = Shell("aicsim test " + kRepository + "/index/pick");
  EXPECT_THAT(outcome, Ends(1, "1 passed, 1 failed"));
  EXPECT_THAT(outcome.out, HasSubstr("cases.csv:3: overruns failed"));
  EXPECT_THAT(Shell(outcome.out.substr(outcome.out.find("aicsim launch"))), Ends(1, "[gm-out-of-bounds]"));
  EXPECT_THAT(Shell("aicsim test " + kRepository + "/index/pick --host-tests"), Ends(0, "[  PASSED  ] 1 test."));
}

TEST_F(Folders, KernelsFindSiblingsAndTestsTheirHostCodeOutsideLaunch) {
  EXPECT_THAT(Shell("aicsim cc -c " + kRepository +
                    "/index/pick/op_kernel/arch35/pick_950.cpp -DDTYPE_X=float -DDTYPE_BIAS=float -DMARK=1"),
              Ends(0, ""));
  Write("test.cpp", R"(#include "register/op_impl_registry.h"
    int main() { return gert::OpImplRegistry::GetInstance().GetOpImpl("Pick")->tiling != nullptr ? 0 : 3; })");
  EXPECT_THAT(Shell("aicsim run test.cpp --op-host " + kRepository + "/index/pick"), Ends(0, ""));
}

TEST_F(Folders, ACustomProjectBuildsInstallsAndIsCalled) {
  ASSERT_THAT(Shell("cmake -G Ninja -B b -S " + kGatherSum +
                    "&& cmake --build b --target binary package && b/custom_opp_*.run --install-path=opp"),
              Ends(0, "SUCCESS"));
  const Outcome outcome =
      Shell("rm -r b; api=$PWD/opp/vendors/sums/op_api; aicsim run -x c++ " + kRepository +
            "/math/gather_sum/main.cpp -I$api/include -L$api/lib -Wl,-rpath,$api/lib -lcust_opapi -lnnopbase");
  EXPECT_THAT(outcome, Ends(0, "null: 161001\nfloat: 161002\ntotal: 2588\n"));
  EXPECT_THAT(outcome.err, HasSubstr("the longest of 2 launches"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("error")));
}

}  // namespace
}  // namespace aicsim::launch
