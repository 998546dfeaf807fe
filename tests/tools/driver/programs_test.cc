// Users' programs, through the real compiler.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Programs : public testing::ShellTest {};

TEST_F(Programs, ExamplesRunOnTheirChips) {
  EXPECT_THAT(Shell("aicsim run $ROOT/examples/add.asc --json p.json"), Ends(0, "0 wrong"));
  EXPECT_THAT(Read("p.json"), HasSubstr("\"add\""));
  EXPECT_THAT(Shell("aicsim run $ROOT/examples/sigmoid.asc").out, "0 wrong\n");
  EXPECT_THAT(Shell("aicsim run $ROOT/examples/sigmoid.asc -DFORGET_FLAG"), Ends(1, "[pipe-race]"));
  // Alone, a program takes its chip from its architecture.
  EXPECT_THAT(Shell("aicsim cc $ROOT/examples/add.asc --npu-arch=dav-2201 -o add && AICSIM_JSON=p.json ./add"),
              Ends(0, "0 wrong"));
  EXPECT_THAT(Shell("aicsim cc $ROOT/examples/add.asc --chip ascend910b --json=/dev/stdout && cmp add a.out"),
              Ends(0, R"({"format": 1, "outputs": ["a.out"]})"));
  EXPECT_THAT(Read("p.json"), HasSubstr("ascend910b"));
  EXPECT_THAT(Shell("AICSIM_CHIP=ascend950 ./add"), Ends(2, "add was compiled for dav-2201"));
}

TEST_F(Programs, CMakeBuildsTheAscLanguage) {
  EXPECT_THAT(Shell("cmake -S $ROOT/examples -B . -G Ninja && ninja && ./add"), Ends(0, "0 wrong"));
  EXPECT_THAT(Shell("ninja"), Ends(0, "no work to do"));
}

TEST_F(Programs, LanguageAndRuntimeWorkAcrossLibraries) {
  Shell("mkdir odd\\ \\'dir\\\"");
  Write("odd 'dir\"/k.asc",
        "\xEF\xBB\xBF"
        R"(#include "kernel_operator.h")"
        "\r\n"
        R"(
    #define RUN(k, ...) k<<<2, 64, nullptr>>>(__VA_ARGS__)
    template <class T> __global__ __vector__ void place(T* out, int* unused, int step = 16) {
      __ubuf__ float a[8], b[8];
      extern __ubuf__ char dynamic[];
      AscendC::WriteGmByPassDCache(out + block_idx * step, T(&b[0] - &a[0] + (dynamic - (char*)&b[0]) + !unused));
    }
    __simt_vf__ inline void threads(int* p) { p[threadIdx.x] = 1; }
    __global__ void simt() { asc_vf_call<threads>(dim3{32}, nullptr); }
    extern "C" void Place(int* out, int with_simt) {
      RUN(place, out, NULL);
      if (with_simt) simt<<<1>>>();
    })");
  Write("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "acl/acl.h"
    void Place(int*, int);
    int main(int argc, char** argv) {
      int *device, host[32];
      float ms;
      aclrtEvent start, end;
      aclrtCreateEvent(&start), aclrtCreateEvent(&end);
      aclrtMalloc((void**)&device, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
      aclrtRecordEvent(start, 0), Place(device, argv[1][0] == 's'), aclrtRecordEvent(end, 0);
      aclrtSynchronizeDevice();
      aclrtEventElapsedTime(&ms, start, end);
      aclrtDestroyEvent(start), aclrtDestroyEvent(end);
      aclrtMemcpy(host, sizeof host, device, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
      printf("got %d %d %d %d\n", host[0], host[16], ms > 0, aclrtMemset(device, 999, 0, 999) != ACL_SUCCESS);
      if (argv[1][0] == 'a') abort();
      return 7;
    })");
  EXPECT_THAT(Shell("aicsim cc -lib odd*/k.asc -o libk.a && aicsim run main.c libk.a -- x"), Ends(7, "got 41 41 1 1"));
  EXPECT_THAT(Shell("aicsim cc -shared odd*/k.asc -o libs.so && aicsim cc main.c $PWD/libs.so -lascendcl && ./a.out x"),
              Ends(7, "pass the end of allocation 1"));
  EXPECT_THAT(Shell("./a.out simt"), Ends(1, "out-of-bounds"));
  EXPECT_THAT(Shell("aicsim run main.c libk.a --json p.json -- abort"), Ends(134, "Aborted"));
  EXPECT_THAT(Read("p.json"), HasSubstr("\"place\""));
}

TEST_F(Programs, FailuresNameTheirCause) {
  Write("bad.asc", "__global__ void k(int) {}\nint main() {\n  k<<<1,\n 0>>>(1);\n  oops;\n}\n");
  EXPECT_THAT(Shell("aicsim run bad.asc"), Ends(2, "bad.asc:5:"));
  Write("kernel.asc", "__global__ void k() {}\n");
  EXPECT_THAT(Shell("aicsim run kernel.asc"), Ends(2, "has no main()"));
  EXPECT_THAT(Shell("aicsim run absent.asc"), Ends(2, "cannot read absent.asc"));
  EXPECT_THAT(Shell("aicsim run x.npy y.npy"), Ends(2, "x.npy is neither an operator nor a source"));
  EXPECT_THAT(Shell("AICSIM_CXX=no-such-g++ aicsim run bad.asc"), Ends(2, "cannot find the compiler"));
  EXPECT_THAT(Shell("aicsim cc bad.asc --npu-arch=dav-2002"), Ends(2, "'dav-2002' is not modelled"));
  EXPECT_THAT(Shell("aicsim cc bad.asc -o ./bad.asc"), Ends(2, "is also the input bad.asc"));
  Write("wide.asc", std::string("\xFF\xFEi\0n\0t\0", 8));
  EXPECT_THAT(Shell("aicsim cc wide.asc"), Ends(2, "save it as UTF-8"));
}

// In C, which compiles quickest.
class Caching : public testing::ShellTest {
 protected:
  void SetUp() override {
    Shell("mkdir first second");
    Write("main.c", "#include \"value.h\"\nint main() { return VALUE; }\n");
    Write("second/value.h", "#define VALUE 3\n");
  }

  Outcome Build(const std::string& flags = "", const std::string& setup = "export AICSIM_CACHE=cache;") {
    return Shell(setup + " aicsim cc -v -Ifirst -Isecond main.c " + flags + " && ./a.out");
  }
};

TEST_F(Caching, RunsNoToolForAnUnchangedProgramAndIsNeverStale) {
  Shell("sleep 0.02");  // A file that is as new as the build is not trusted.
  EXPECT_EQ(Build().status, 3);
  EXPECT_EQ(Build().err, "");
  Shell("touch -r second/value.h then; echo '#define VALUE 4' > second/value.h; touch -r then second/value.h");
  EXPECT_EQ(Build().status, 4);
  Write("first/value.h", "#define VALUE 5\n");
  EXPECT_EQ(Build().status, 5);
  Write("value.h", "#if __has_include(\"late.h\")\n#define VALUE 7\n#else\n#define VALUE N\n#endif\n");
  Shell("sleep 0.02");
  EXPECT_EQ(Build("-DN=6").status, 6);
  EXPECT_EQ(Build("-D N=8").status, 8);
  Write("late.h", "");
  EXPECT_EQ(Build("-DN=6").status, 7);
}

TEST_F(Caching, SurvivesParallelUseDamageAndNoCache) {
  EXPECT_EQ(
      Shell("export AICSIM_CACHE=cache; for i in 1 2 3 4; do aicsim run -Isecond main.c || printf $? & done; wait").out,
      "3333");
  Shell("truncate -s 40 cache/*/*");
  EXPECT_EQ(Build().status, 3);
  EXPECT_THAT(Build("", "export AICSIM_CACHE=main.c/cache;"), Ends(3, "cannot use the cache"));
}

TEST_F(Caching, DropsOldEntriesPastItsLimit) {
  Build();
  Shell("touch -d yesterday cache/*/*; ls cache/*/*-program > old");
  Build("-O2", "export AICSIM_CACHE=cache AICSIM_CACHE_MIB=0;");
  EXPECT_THAT(Shell("ls cache/*/*-program"), Ends(0, "program"));
  EXPECT_THAT(Shell("ls cache/*/*-program").out, Not(HasSubstr(Read("old"))));
}

}  // namespace
}  // namespace aicsim::driver
