// Programs and an operator that use the Matmul class, built and run as a user would on both chips.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Matmul : public testing::ShellTest, public ::testing::WithParamInterface<std::string> {
 protected:
  bool is_950() const { return GetParam() == "dav-3510"; }
  Outcome Build(const std::string& source, const std::string& options = "") {
    return Shell("aicsim cc " + source + " -o k --npu-arch=" + GetParam() + " " + options);
  }
  void ExpectAllRight(const std::string& name, int rounds, const std::string& options = "") {
    ASSERT_THAT(Build("$ROOT/tests/tools/matmul/" + name, options), Ends(0, ""));
    const Outcome outcome = Shell("./k " + std::to_string(rounds));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("all right"));
    EXPECT_THAT(outcome.err, AllOf(Not(HasSubstr("error: ")), Not(HasSubstr("warning: "))));
  }
};

TEST_P(Matmul, ProductsMatchAPlainReference) { ExpectAllRight("products.asc", 10); }

TEST_P(Matmul, BatchesMatchAPlainReference) { ExpectAllRight("batches.asc", 16); }

TEST_P(Matmul, EveryFlowGivesTheProduct) {
  ExpectAllRight("flows.asc", 4);
  if (is_950()) ExpectAllRight("flows.asc", 4, "-DENABLE_CV_COMM_VIA_SSBUF=true");
}

TEST_P(Matmul, TheSearchKeepsTheRules) { ExpectAllRight("search.cpp", 2000); }

TEST_P(Matmul, MistakesAreNamed) {
  ASSERT_THAT(Build("$ROOT/tests/tools/matmul/misuse.asc"), Ends(0, ""));
  EXPECT_THAT(Shell("./k none"), AllOf(Ends(0, "checks: clean"), Not(Ends(0, "warning"))));
  const std::pair<std::string, std::string> errors[] = {{"no_tiling", "has no tiling"},
                                                        {"large_base", "takes 131072 bytes of L0A"},
                                                        {"two_buffers", "of L0A for dbL0A"},
                                                        {"deep_l1", "of L1 for depthA1 and depthB1"},
                                                        {"ragged_base", "a baseM of 24"},
                                                        {"no_b", "comes before SetTensorB"},
                                                        {"not_turnable", "error: IterateAll is to transpose A"},
                                                        {"no_block", "has no block to take"},
                                                        {"no_sums", "no earlier sums"},
                                                        {"many_sums", "keeps only one of its blocks"},
                                                        {"overwritten", "has overwritten its sums"},
                                                        {"no_scale", "has no scale"},
                                                        {"uneven_batches", "batches of 2 and 3"},
                                                        {"no_server", "has no server"},
                                                        {"nothing_owed", "would wait for ever"},
                                                        {"no_workspace", "needs the system workspace"}};
  for (const auto& [mistake, message] : errors)
    EXPECT_THAT(Shell("./k " + mistake), AllOf(Ends(1, message), Ends(1, "[matmul-misuse]"))) << mistake;
  EXPECT_THAT(Shell("./k long_rows"), is_950() ? Ends(0, "checks: clean") : Ends(1, "intrinsicsCheck"));
  EXPECT_THAT(Shell("./k changed_search"), Ends(0, "warning: Iterate's tiling needs"));
  EXPECT_THAT(Shell("./k turned_halves"), Ends(0, "warning: Iterate is to transpose A"));
  EXPECT_THAT(Shell("./k no_bias"), Ends(0, "warning: SetBias does nothing"));
  EXPECT_THAT(Shell("./k taken_flag"), Ends(0, "which REGIST_MATMUL_OBJ has taken"));
  EXPECT_THAT(Shell("./k small_ub"), Ends(1, "[ub-out-of-bounds]"));
  EXPECT_THAT(Shell("./k not_awaited"), Ends(1, "[core-race]"));
}

TEST_P(Matmul, AnOperatorTilesWithItAndRunsIt) {
  const Outcome outcome = Shell(
      "aicsim launch $ROOT/examples/linear x=random:float16:333x70:2..2 w=random:float16:301x70:3..3 "
      "bias=random:float32:301:-20..-20 -o y=y --chip " +
      std::string(is_950() ? "ascend950" : "ascend910b"));
  EXPECT_THAT(outcome, AllOf(Ends(0, "checks: clean"), Ends(0, "cube.usedCoreNum=")));
  const std::vector<float> wanted(size_t{333} * 301, 70 * 2 * 3 - 20);
  EXPECT_TRUE(Read("y") == std::string(reinterpret_cast<const char*>(wanted.data()), wanted.size() * sizeof(float)));
}

INSTANTIATE_TEST_SUITE_P(, Matmul, ::testing::Values("dav-3510", "dav-2201"));

using MatmulSource = testing::ShellTest;

TEST_F(MatmulSource, APolicyOfTheKernelsOwnIsRefused) {
  Write("k.asc", R"(#include "lib/matmul_intf.h"
    using namespace AscendC;
    template <const auto& config, class Class, class A, class B, class C, class Bias>
    struct Own : Impl::Detail::MatmulPolicy<config, Class, A, B, C, Bias> { using CopyCubeOut = int; };
    using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    __global__ __cube__ void k() { MatmulImpl<Half, Half, Half, Half, CFG_NORM, MatmulCallBackFunc<>, Own> product; })");
  EXPECT_THAT(Shell("aicsim cc k.asc -c -o k.o"), Ends(2, "inner modules, which aicsim does not model"));
}

TEST_F(MatmulSource, MacrosMayNameTheWorkspace) {
  Write("k.asc", R"(extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
      AscendC::printf("%d %d", (int)(GetSysWorkSpacePtr() - x), (int)(workspace - x));
    }
    int main() {
      void* x = nullptr;
      aclrtMalloc(&x, 64, ACL_MEM_MALLOC_HUGE_FIRST);
      k<<<1>>>((GM_ADDR)x, (GM_ADDR)x + 32, nullptr);
      aclrtSynchronizeDevice();
    })");
  EXPECT_THAT(Shell("aicsim run k.asc -DHAVE_WORKSPACE -DHAVE_TILING"), Ends(0, "32 16777248"));
}

TEST_F(MatmulSource, ATilingsBytesMakeAConstant) {
  Write("k.asc", R"(#include "kernel_operator.h"
    constexpr uint8_t kBytes[sizeof(TCubeTiling)] = {7, 0, 0, 0, 0, 1};
    constexpr TCubeTiling kTiling = convert_from_bytes<TCubeTiling>(kBytes);
    static_assert(kTiling.usedCoreNum == 7 && kTiling.M == 256 && kTiling.N == 0);)");
  EXPECT_THAT(Shell("aicsim cc k.asc -c -o k.o"), Ends(0, ""));
}

}  // namespace
}  // namespace aicsim::driver
