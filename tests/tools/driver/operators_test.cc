// Operators' kernel files, through `aicsim launch` and as kernel tests.
#include <random>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "tests/tools/driver/outcome.h"
#include "tools/driver/tiling_definitions.h"
#include "tools/operator/kernel_source.h"

namespace aicsim::driver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Operators : public testing::ShellTest {
 protected:
  template <class T>
  void WriteNumbers(const std::string& name, const std::vector<T>& numbers) {
    Write(name, {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)});
  }
  template <class T>
  std::vector<T> ReadNumbers(const std::string& name) {
    const std::string bytes = Read(name);
    return {reinterpret_cast<const T*>(bytes.data()), reinterpret_cast<const T*>(bytes.data() + bytes.size())};
  }
};

TEST_F(Operators, TheExampleRunsFromFieldsOrBytes) {
  WriteNumbers("x", std::vector<float>(16, 3));
  const std::string launch =
      "aicsim launch $ROOT/examples/operator/op_kernel/scale.cpp x=x:float32:16 -o y=y:float32:16 --blocks 2 ";
  EXPECT_THAT(Shell(launch + R"(--tiling-key 1 --tiling '{"count": 8, "factor": 0.5}')"), Ends(0, "scale"));
  EXPECT_EQ(ReadNumbers<float>("y"), std::vector<float>(16, 1.5));
  EXPECT_THAT(Shell(launch + R"(--tiling-key 1 --tiling '{"count": -8, "factor": 1}')"), Ends(2, "cannot hold"));
  WriteNumbers<uint32_t>("tiling", {8, 0x40000000});
  EXPECT_THAT(Shell(launch + "--tiling-key 2 --tiling tiling"), Ends(0, "scale"));
  EXPECT_EQ(ReadNumbers<float>("y"), std::vector<float>(16, 5));

  for (const std::string factor : {"1e40", "-1e40", "1e-60"}) {
    EXPECT_THAT(Shell(launch + R"(--tiling-key 1 --tiling '{"count": 8, "factor": )" + factor + "}'"),
                Ends(2, "its type cannot hold that"));
  }
  EXPECT_THAT(Shell(launch + "--tiling-key 3 --tiling tiling"), Ends(2, "no branch of the kernel, which tests 1, 2"));
  EXPECT_THAT(Shell(launch + "--tiling tiling"), Ends(2, "give --tiling-key"));
  Write("empty.h", "");
  EXPECT_THAT(Shell(launch + "--tiling-key 2 --tiling tiling --tiling-header empty.h"), Ends(2, "list in empty.h"));
  EXPECT_THAT(Shell(launch + "--tiling-key 2 --tiling tiling z=none"), Ends(2, "no parameter z"));
  EXPECT_THAT(Shell(launch + R"(--tiling '{"a; b": 1}')"), Ends(2, "cannot name a member"));
}

TEST_F(Operators, AFindingInASiblingNamesItsRealPath) {
  Shell("mkdir -p math/other/op_kernel math/op/op_kernel");
  Write("math/other/op_kernel/sibling.h", "__aicore__ inline void Overrun(__gm__ int* y) { y[9] = 1; }");
  Write("math/op/op_kernel/op.cpp", R"(#include "../other/sibling.h"
    __global__ __aicore__ void op(__gm__ int* y) { Overrun(y); })");
  EXPECT_THAT(Shell("aicsim launch math/op/op_kernel/op.cpp -o y=y:int32:5"),
              Ends(1, "math/other/op_kernel/sibling.h:1: error"));
}

TEST_F(Operators, AKeyChoosesTheInstanceOfATemplate) {
  Shell("mkdir -p common/inc/op_kernel math/other/op_kernel math/op/op_kernel");
  Write("common/inc/op_kernel/shared.h", "template <int n> struct Tiling { struct { int64_t dims[n][2]; } inner; };");
  Write("math/other/op_kernel/sibling.h", "#include \"../inc/shared.h\"");
  Write("math/op/op_kernel/op.cpp", R"(#include "../other/sibling.h"
    #include "ascendc/host_api/tiling/template_argument.h"
    ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 3, 5, 20, 30),
                          ASCENDC_TPL_BOOL_DECL(flag, 0, 1), ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16));
    ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 4, 30)));
    template <uint64_t mode, bool flag, class T>
    __global__ __aicore__ void op(GM_ADDR list, __gm__ int64_t* y, GM_ADDR workspace, GM_ADDR tiling) {
      GET_TILING_DATA(data, tiling);
      REGISTER_TILING_DEFAULT(Tiling<2>);
      y[0] = mode, y[1] = flag, y[2] = sizeof(T), y[3] = data.inner.dims[1][0];
      y[4] = AscendC::ListTensorDesc(list).GetSize();
    })");
  const std::string launch =
      "aicsim launch math/op/op_kernel/op.cpp 'list[]=random:int8:2x3' 'list[]=random:int8:4x5' -o y=y:int64:5 "
      "--no-check "
      R"(--tiling '{"inner": {"dims": [[1, 2], [9007199254740993, 4]]}}' )";
  EXPECT_THAT(Shell(launch + "--tiling-key " + std::to_string(4 | 1 << 4 | 1 << 5)), Ends(0, "op"));
  EXPECT_THAT(ReadNumbers<int64_t>("y"), ElementsAre(30, 1, 2, 9007199254740993, 2));
  EXPECT_THAT(Shell(launch), Ends(2, "give --template-args or --tiling-key"));
  // Not selected, not declared, no dtype, and bits to spare.
  for (const int key : {0, 5, 1 | 99 << 5, 1 | 1 << 13}) {
    EXPECT_THAT(Shell(launch + "--tiling-key " + std::to_string(key)), Ends(2, "is no instance")) << key;
  }
}

TEST_F(Operators, NumbersMustFitTheirParametersAndComputedKeysTheirBranches) {
  Write("k.cpp", R"(constexpr int kFirst = 10;
    __global__ __aicore__ void k(GM_ADDR y, int8_t count, half scale) {
      AscendC::GlobalTensor<float> out;
      out.SetGlobalBuffer((__gm__ float*)y);
      if (TILING_KEY_IS(kFirst + 1)) out.SetValue(0, count * float(scale));
    })");
  const std::string launch = "aicsim launch k.cpp -o y=y:float32:1 --no-check ";
  EXPECT_THAT(Shell(launch + "--tiling-key 11 count=-128 scale=0.5"), Ends(0, "k"));
  EXPECT_THAT(ReadNumbers<float>("y"), ElementsAre(-64));
  for (const std::string numbers : {"count=128 scale=1", "count=1.5 scale=1", "count=1 scale=70000"}) {
    EXPECT_THAT(Shell(launch + "--tiling-key 11 " + numbers), Ends(2, "its type cannot hold that"));
  }
  EXPECT_THAT(Shell(launch + "--tiling-key 11 count=none scale=1"), Ends(2, "it takes a number"));
  EXPECT_THAT(Shell(launch + "--tiling-key 12 count=1 scale=1"), Ends(2, "matches none of its branches"));
}

TEST_F(Operators, ATilingMayHoldTheMatmulClasssOwn) {
  Write("lists.h", R"(
    BEGIN_TILING_DATA_DEF(TCubeTiling) TILING_DATA_FIELD_DEF(int32_t, usedCoreNum); END_TILING_DATA_DEF;
    BEGIN_TILING_DATA_DEF(Outer) TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube); END_TILING_DATA_DEF;)");
  Write("k.cpp", R"(
    extern "C" __global__ __aicore__ void k(GM_ADDR y, GM_ADDR tiling) {
      GET_TILING_DATA(data, tiling);
      const AscendC::tiling::TCubeTiling& cube = data.cube;
      y[0] = cube.baseM;
    })");
  EXPECT_THAT(Shell("aicsim launch k.cpp --tiling-header lists.h --tiling cube.baseM=7 -o y=y:int8:1"), Ends(0, ""));
  EXPECT_EQ(Read("y"), "\7");
}

TEST_F(Operators, AKernelMayBeNamedAsTheCLibrarysFunctionsAre) {
  Write("abs.cpp", R"(extern "C" __global__ __aicore__ void abs(GM_ADDR y) { y[0] = 7; })");
  EXPECT_THAT(Shell("aicsim launch abs.cpp -o y=y:int8:1"), Ends(0, "abs"));
  EXPECT_EQ(Read("y"), "\7");
}

TEST_F(Operators, AnInstanceRunsOnTheCoresThatItNeeds) {
  Write(
      "branch.cpp",
      R"(template <class T> __aicore__ void Work(T x) { if ASCEND_IS_AIC { AscendC::LocalTensor<T> none; AscendC::Fixpipe(none, none, AscendC::FixpipeParamsV220()); } }
    __global__ __aicore__ void branch() { Work(1); })");
  EXPECT_THAT(Shell("aicsim launch branch.cpp"), Ends(0, "cube cores"));
  Write("keyed.cpp", R"(ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_BOOL_DECL(mixed, 0, 1));
    ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_BOOL_SEL(mixed, 0)),
                    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_MIX_AIC_1_2), ASCENDC_TPL_BOOL_SEL(mixed, 1)));
    template <bool mixed> __global__ __aicore__ void keyed() {})");
  EXPECT_THAT(Shell("aicsim launch keyed.cpp --tiling-key 0"), Ends(0, "keyed"));
  EXPECT_THAT(Shell("aicsim launch keyed.cpp --tiling-key 1"), Ends(0, "3 cores"));
}

TEST_F(Operators, ATestForTheCpuModeRuns) {
  Write("test.cpp", R"(#include "tikicpulib.h"
    struct Tiling { uint32_t count; float factor; };
    REGISTER_TILING_DEFAULT(Tiling);
    #include "examples/operator/op_kernel/scale.cpp"
    int main() {
      auto *x = (float*)AscendC::GmAlloc(64), *y = (float*)AscendC::GmAlloc(64);
      Tiling tiling{8, 2};
      AscendC::SetKernelMode(KernelMode::AIV_MODE);
      ICPU_SET_TILING_KEY(2);
      ICPU_RUN_KF(scale, 3, (GM_ADDR)x, (GM_ADDR)y, NULL, (GM_ADDR)&tiling);
      std::printf("y = %g\n", y[15]);
    })");
  const Outcome outcome = Shell("aicsim run test.cpp -I$ROOT -DDTYPE_X=float");
  EXPECT_THAT(outcome, Ends(1, "y = 2"));
  EXPECT_THAT(outcome.err, HasSubstr("[gm-out-of-bounds]"));  // The third block.
}

TEST_F(Operators, TestsIncludeHostHeadersAndOutliveWhatIsNotModelled) {
  Write("test.cpp", R"(#include "tikicpulib.h"
    #include "register/op_impl_registry.h"
    struct HostTiler {
      explicit HostTiler(gert::TilingContext* context) : name(context->GetNodeName()) {}
      const ge::char_t* name;
      ge::DataType dtype = ge::DT_INT8;
    };
    #if DT_INT8 != 2 || DT_FLOAT != 0
    #error the codes must still serve the preprocessor
    #endif
    using namespace AscendC;
    static constexpr int32_t kTable[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    __global__ void old_sort(LocalTensor<half> x) { RpSort16<half>(x, x, 1); }
    __global__ void endless() {
      for (LocalTensor<float> x(TPosition::VECCALC, 0, 8);; PipeBarrier<PIPE_ALL>()) Duplicate(x, 0.0f, 0);
    }
    __global__ void odd_entries(GM_ADDR out, GM_ADDR spill) {
      TPipe pipe;
      GlobalTensor<TensorTrait<int32_t>> table, y, room;
      table.SetGlobalBuffer((int32_t*)kTable), y.SetGlobalBuffer((int32_t*)out), room.SetGlobalBuffer((int32_t*)spill);
      LocalTensor<int32_t> a(TPosition::VECCALC, 0, 8), b(TPosition::VECCALC, 32, 8);
      pipe.InitSpmBuffer(room, 64);
      DataCopy(a, table, {1, 1, 0, 0}, DataCopyEnhancedParams());
      pipe.WriteSpmBuffer(a, 8, 32);
      pipe.ReadSpmBuffer(b, 8, 32);
      uint64_t kept = 0;
      GatherMask(a, b, 1, true, 8, {1, 1, 8, 8}, kept);
      PipeBarrier<PIPE_ALL>();
      DataCopy(y, a, 8);
      printf("kept %d\n", AscendCUtils::GetRsvdCnt());
    }
    int main() {
      auto* y = (int32_t*)GmAlloc(32);
      auto* spill = (GM_ADDR)GmAlloc(64);
      ICPU_RUN_KF(old_sort, 1, {});
      try { GET_TPL_TILING_KEY(1); } catch (const std::exception& error) { std::fputs(error.what(), stderr); }
      ICPU_RUN_KF(endless, 1, );
      ICPU_RUN_KF(odd_entries, 1, (GM_ADDR)y, spill);
      std::printf("y = %d\n", y[3]);
    })");
  const Outcome outcome = Shell("aicsim run test.cpp --max-commands 2000000");
  EXPECT_THAT(outcome, Ends(2, "kept 4\ny = 7"));
  EXPECT_THAT(outcome.err, HasSubstr("RpSort16 does not exist"));
  EXPECT_THAT(outcome.err, HasSubstr("GET_TPL_TILING_KEY in a file with kernels is not modelled"));
  EXPECT_THAT(outcome.err, HasSubstr("after 20,001 findings"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("out-of-bounds")));
}

TEST_F(Operators, EveryListedNameAndConstructorIsDeclared) {
  std::string source = R"(#include "c_api/asc_simd.h"
    #include "lib/matmul_intf.h"
    #include "simt_api/asc_simt.h"
    using namespace AscendC;
    void Forms(LocalTensor<int32_t> x) {
      SliceInfo(0, 1, 0, 1), LoopModeParams(1, 1, 0, 0, 0, 0), Nd2NzParams(1, 1, 1, 0, 0, 0, 0, 0);
      Nz2NdParamsFull(1, 1, 1, 1, 1, 1, 1), TransposeParamsExt(1, 1, 1, 1, {}), SoftmaxConfig(false, 8, 64);
      DumpTensor<int32_t>(x, 0, 8), ShiftLeft<int32_t, int32_t>(x, x, 1, 8);
      SetStoreAtomicConfig<AtomicDtype::ATOMIC_F16, AtomicOp::ATOMIC_SUM>();
    }
    template <class T> struct Configured {
      constexpr static AscendC::SqrtConfig kExact = {SqrtAlgo::PRECISION_0ULP_FTZ_FALSE};
      void Run(LocalTensor<float> x) { Sqrt<float, kExact>(x, x, 8); }
    };
    template struct Configured<half>;)";
  std::string on_910b = "#include \"c_api/asc_simd.h\"\n";
#define AICSIM_NAMES(scope, title, names)                                   \
  for (const std::string& name : Split(names, ' '))                         \
    (std::string_view(title).ends_with("910B alone") ? on_910b : source) += \
        "static_assert([] { using " scope "::" + name + "; return true; }());\n";
#include "isa/ops/names.def"
#undef AICSIM_NAMES
  Write("names.asc", source);
  EXPECT_THAT(Shell("aicsim cc -fsyntax-only names.asc"), Ends(0, ""));
  Write("names.asc", on_910b);
  EXPECT_THAT(Shell("aicsim cc -fsyntax-only names.asc --npu-arch=dav-2201"), Ends(0, ""));
  EXPECT_THAT(Shell("aicsim isa sigmoid"), Ends(0, "activations: Sigmoid"));
  EXPECT_THAT(Shell("aicsim isa RpSort"), Ends(0, "Not modelled: RpSort16"));
}

TEST(TilingDefinitions, GiveTheStructsAndConstantsThatAKernelLacks) {
  TilingDefinitions definitions;
  definitions.Read(R"(#define RANK 4
    constexpr int32_t kUnused = ge::Thing(), kOther = 1;
    const uint32_t kSize = 2 * RANK;
    BEGIN_TILING_DATA_DEF(Inner) TILING_DATA_FIELD_DEF_ARR(int64_t, kSize, dims); END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(InnerOp, Inner)
    BEGIN_TILING_DATA_DEF(Outer) TILING_DATA_FIELD_DEF_STRUCT(Inner, inner); END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(Op_7, Inner)
    REGISTER_TILING_DATA_CLASS(Op, Outer)
    REGISTER_TILING_DATA_CLASS(OpV2_8, Outer)
    REGISTER_TILING_DATA_CLASS(OpV2, Inner))");
  EXPECT_EQ(definitions.Default(7, {"", "op_v2", "op"}), "Inner");
  EXPECT_EQ(definitions.Default(8, {"OpV2"}), "Outer");
  EXPECT_EQ(definitions.Default(9, {"OpV2"}), "Inner");
  EXPECT_EQ(definitions.Default({}), "Outer");
  EXPECT_EQ(definitions.Default(7), "Inner");
  const std::string source = definitions.Source({"Outer"}, {});
  EXPECT_THAT(source,
              ::testing::ContainsRegex(R"(RANK = 4;.*kSize = 2 \* RANK;.*int64_t dims\[kSize\];.*Inner inner;)"));
  EXPECT_THAT(source, Not(HasSubstr("kUnused")));
  EXPECT_THAT(definitions.Source({"Outer"}, {"Inner"}), Not(HasSubstr("dims")));
}

TEST(TilingDefinitions, AnyTextIsReadOrRefused) {
  const std::vector<std::string> pieces = Split(
      "BEGIN_TILING_DATA_DEF(A)|BEGIN_TILING_DATA_DEF|TILING_DATA_FIELD_DEF|TILING_DATA_FIELD_DEF_ARR(A,B,c)|"
      "END_TILING_DATA_DEF|REGISTER_TILING_DATA_CLASS|const|\n#define B A\n|A|B|=|(|)|{|}|,|;|<|>|template|namespace|"
      "__aicsim_entry|ASCENDC_TPL_ARGS_DECL(|ASCENDC_TPL_UINT_DECL(",
      '|');
  std::mt19937 random(2);
  int with_structs = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (int count = random() % 20; count > 0; --count) text += pieces[random() % pieces.size()] + " ";
    try {
      launch::KernelSource::Read(text).TemplateArguments(round, {});
      TilingDefinitions definitions;
      definitions.Read(text);
      with_structs += !definitions.Source({definitions.Default(round)}, {}).empty();
    } catch (const InputError&) {
    }
  }
  EXPECT_GT(with_structs, 100);
}

}  // namespace
}  // namespace aicsim::driver
