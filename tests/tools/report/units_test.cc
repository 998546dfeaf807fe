// The reports of a mixed kernel and of SIMT code, made as a user would make them.
#include "sim/profile/json.h"
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class UnitReports : public testing::ShellTest {
 protected:
  sim::LaunchProfile Launch(const std::string& file) { return sim::ProfileFromJson(Read(file), file).launches.at(0); }
};

TEST_F(UnitReports, FlashAttentionIsRightAndGainsWhatRunningAheadPromises) {
  const std::string run = "aicsim run $ROOT/examples/flash_attention.asc ";
  ASSERT_THAT(Shell(run + "-DLEAD=0 --explain --json turns.json -- 1 768"),
              AllOf(Ends(0, "right"), Ends(0, "checks: clean")));
  ASSERT_THAT(Shell(run + "--json ahead.json --html page.html --msprof out --trace trace.json -- 1 768"),
              AllOf(Ends(0, "right"), Ends(0, "checks: clean")));
  const sim::LaunchProfile turns = Launch("turns.json"), ahead = Launch("ahead.json");
  ASSERT_FALSE(turns.advice.empty());
  EXPECT_EQ(turns.advice.front().kind, "run-ahead");
  EXPECT_LT(ahead.task_us, 0.8 * turns.task_us);
  EXPECT_NEAR(ahead.task_us, turns.advice.front().task_us, 0.2 * ahead.task_us);

  EXPECT_EQ(ahead.cube_cycles, 6 * 6 * 2 * 512);
  const auto waits_at = [&](isa::CoreKind kind) { return ahead.LongestWait(isa::Pipe::kScalar, kind)->where; };
  EXPECT_NE(waits_at(isa::CoreKind::kCube), waits_at(isa::CoreKind::kVector));
  EXPECT_THAT(Read("out/OpBasicInfo.csv"), ContainsRegex(",mix,[0-9.]+,6,12,"));
  EXPECT_THAT(Read("out/PipeUtilization.csv"), AllOf(ContainsRegex("\n5,cube0,[0-9]"), HasSubstr("\n5,vector1,NA")));
  EXPECT_THAT(Read("trace.json"), AllOf(HasSubstr("\"cube core 0\""), HasSubstr("\"core 1\"")));
  EXPECT_FALSE(sim::ProfileFromJson(Read("ahead.json"), "").detail.pipelines.empty());
}

TEST_F(UnitReports, AMatmulTilingThatAicsimChoseIsNamed) {
  Write("k.asc", R"(#define ASCENDC_CUBE_ONLY
    #include "acl/acl.h"
    #include "lib/matmul_intf.h"
    using namespace AscendC;
    using Rows = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    constexpr auto kSearched = GetMatmulApiTiling<Rows, Rows, Rows, Rows>(
        GetMMConfig<MatmulConfigMode::CONFIG_NORM>(MatmulShapeParams{32, 32, 32, 32, 32, 32}));
    __global__ __cube__ void product(__gm__ half* memory) {
      TPipe pipe;
      GlobalTensor<half> gm;
      gm.SetGlobalBuffer(memory);
      MatmulImpl<Rows, Rows, Rows, Rows, kSearched> matmul;
      matmul.Init(static_cast<const TCubeTiling*>(nullptr), &pipe);
      matmul.SetOrgShape(32, 32, 32);
      matmul.SetTensorA(gm), matmul.SetTensorB(gm);
      matmul.IterateAll(gm[1024]);
      matmul.End();
    }
    int main() {
      void* memory = nullptr;
      aclInit(nullptr), aclrtMalloc(&memory, 4096, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMemset(memory, 4096, 0, 4096);
      product<<<1>>>(static_cast<half*>(memory));
      return aclrtSynchronizeDevice();
    })");
  EXPECT_THAT(Shell("aicsim run k.asc"), Ends(0, "k.asc:16  aicsim's own search chose this Matmul tiling"));
}

TEST_F(UnitReports, ThreadsHaveATableAndTheirShareOfTheVendors) {
  EXPECT_THAT(Shell("aicsim run $ROOT/examples/histogram.asc --enable-simt --msprof out 2>&1").out,
              ContainsRegex("\natomic +32.0 +4.8 +[0-9]+   histogram.asc:"));
  EXPECT_THAT(Read("out/ArithmeticUtilization.csv"), ContainsRegex(",0.000000,NA,0.9[0-9]+\n"));
}

}  // namespace
}  // namespace aicsim::driver
