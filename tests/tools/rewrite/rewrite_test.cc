#include "tools/driver/rewrite/rewrite.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace aicsim::rewrite {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Without spaces, so that expectations need not follow the blanks that keep columns.
std::string Squeezed(std::string_view text, const Options& options = {}) {
  std::string result = Rewrite(text, options);
  std::erase(result, ' ');
  return result;
}

std::string InVectorCode(const std::string& code) { return Squeezed("__simd_callee__ void f() {\n" + code + "\n}"); }

TEST(Rewrite, LeavesStandardCodeAlone) {
  const std::string text = R"cc(
#define RUN k<<<1>>>(x)
    // k<<<1>>>(x) \
       __ubuf__ float a[4];
    /* __simd_vf__ */ const char *s = "k<<<1>>>(\"x)", *r = R"x(")__ubuf__ int a[1];)x";
    friend std::ostream& operator<< <T>(std::ostream&, const std::vector<std::vector<A<T>>> (&)[2]);
    int n = 1'000 << 2;
    char q = '"';
    for (int i = 0; i < n; ++i) {
    })cc";
  EXPECT_EQ(Rewrite(text), text);
}

TEST(Rewrite, LaunchCarriesNameArchitectureAndSync) {
  EXPECT_EQ(Squeezed("k<<<8, 0, s>>>(x, y);", {.arch = 2201, .auto_sync = false}),
            "::aicsim::sim::KernelLaunch({\"k\",2201,::aicsim::sim::AutoSync::kOff},"
            "[&]([[maybe_unused]]auto&...aicsim_args){k(aicsim_args...);},8,0,s)(x,y);");
}

TEST(Rewrite, LaunchFindsTheWholeCallee) {
  for (const std::string callee : {"a::b<int>::k<A<B>,(1>2),1<<2>", "::k", "table[i].k", "(*k)", "T::templatek<1>"}) {
    std::string spaced = callee;
    if (const size_t at = spaced.find("templatek"); at != std::string::npos) spaced.insert(at + 8, " ");
    const std::string result = Squeezed("if (c) " + spaced + "<<<(n >> 1), nullptr>>>(x);");
    EXPECT_THAT(result, HasSubstr("if(c)::aicsim::sim::KernelLaunch({\"k\""));
    EXPECT_THAT(result, HasSubstr("{" + callee + "(aicsim_args...);},(n>>1),nullptr)(x);"));
  }
}

TEST(Rewrite, LaunchKeepsArgumentsThatCannotBeForwardedInTheCall) {
  EXPECT_THAT(Squeezed("k<<<1>>>(x,\nNULL, {1, 2});"), HasSubstr("{k(x,NULL,{1,2});},1)(\n);"));
}

TEST(Rewrite, BindsUbObjectsButNotPointers) {
  EXPECT_THAT(Squeezed("{ static __ubuf__ A<int, 2> a[N], b[2]; }"),
              ContainsRegex(R"(^\{A<int,2>\(&a\)\[N\]=.*UbArray<decltype\(a\)>.*,\(&b\)\[2\]=.*decltype\(b\))"));
  EXPECT_THAT(Squeezed("{ extern __ubuf__ half d[]; }"), HasSubstr("{half(&d)[]=::aicsim::sim::DynamicUbArray<"));
  for (const char* text : {"__ubuf__ float* p[2];", "void f(__ubuf__ float a[], int n);", "typedef __ubuf__ int T[2];",
                           "using T = __ubuf__ unsigned int;", "A<__ubuf__ unsigned int, 2> a;"}) {
    EXPECT_THAT(Squeezed(text), Not(ContainsRegex("UbArray|__ubuf__"))) << text;
  }
}

TEST(Rewrite, OpensVectorScopes) {
  const std::string mark = "__attribute__((annotate(\"aicsim.vector_entry\")))";
  EXPECT_EQ(Squeezed("__simd_vf__ void f(int a = {}); __simd_vf__ void f(int a) {}"),
            mark + "voidf(inta={});" + mark + "voidf(inta){::aicsim::isa::VectorScopeaicsim_scope;}");
  const std::string scoped = Squeezed("__VEC_SCOPE__ { while (a) {} } while (b) {}");
  EXPECT_THAT(scoped, HasSubstr("aicsim_scope;true){while(::aicsim::isa::LoopTest(static_cast<bool>(a),"));
  EXPECT_THAT(scoped, HasSubstr("while(b)"));
}

TEST(Rewrite, TellsHardwareLoopsFromSoftwareLoops) {
  for (const char* loop : {"for (uint16_t i = 0; i < n; ++i) { if constexpr (k) f(i); }",
                           "for (uint16_t i = (uint16_t)0U; i < n; i += 1) if (k) f(i);",
                           "for (uint16_t i{0}; i < n; i++, p += 2) f(i, k ? 1 : 2);"}) {
    EXPECT_THAT(InVectorCode(loop), ContainsRegex(R"(LoopTest\(static_cast<bool>\(i<n\),[0-9]+U,0\))")) << loop;
  }
  for (const char* loop :
       {"for (int i = 0; i < n; ++i) {}", "for (uint16_t i = 1; i < n; ++i) {}",
        "for (uint16_t i = 0; i < n; i += 2) {}", "for (uint16_t i = 0; i < n; ++i) { if (i == 3) f(); }",
        "for (uint16_t i = 0; i < n; ++i) { x = i ? 1 : 2; }", "for (uint16_t i = 0; i < n; ++i) { if (k) break; }",
        "while (n--) {}"}) {
    EXPECT_THAT(InVectorCode(loop), HasSubstr("kSoftware")) << loop;
  }
  for (const char* loop : {"for (auto x : y) {}", "for (;;) {}", "do {} while (0);", "while (int x = f()) {}"}) {
    EXPECT_THAT(InVectorCode(loop), Not(HasSubstr("LoopTest"))) << loop;
  }
}

TEST(Rewrite, PassesUnrollPragmasOn) {
  const std::string loop = "\nfor (uint16_t i = 0; i < n; ++i) {}";
  EXPECT_THAT(Squeezed("#pragma unroll 6 // why" + loop), HasSubstr("Unrolled(6)"));
  EXPECT_THAT(Squeezed("  # pragma unroll\r" + loop), HasSubstr("Unrolled()"));
  EXPECT_THAT(Squeezed("#define A 2\n#define B A * kN\n#pragma unroll B" + loop, {.preprocessed = true}),
              ContainsRegex(R"(^\s*for.*Unrolled\(2\*kN\))"));
}

TEST(Rewrite, LetsAKernelShareItsNameWithTheCLibrary) {
  EXPECT_EQ(Squeezed("extern \"C\" void abs(char* x);"), "voidabs(char*x);");
  EXPECT_THAT(Squeezed("extern \"C\" int abs(int);"), HasSubstr("extern"));
}

TEST(Rewrite, KeepsEveryLineOfAnyText) {
  const std::vector<std::string> pieces = {"<<<",
                                           ">>>",
                                           "<",
                                           ">",
                                           "(",
                                           ")",
                                           "{",
                                           "}",
                                           "[",
                                           "]",
                                           ";",
                                           ",",
                                           "=",
                                           "::",
                                           ".",
                                           "k",
                                           "0",
                                           " ",
                                           "\n",
                                           "\r\n",
                                           "\\\n",
                                           "\"",
                                           "'",
                                           "R\"(",
                                           ")\"",
                                           "/*",
                                           "*/",
                                           "//",
                                           "#",
                                           "\xFF",
                                           "for (",
                                           "while (",
                                           "uint16_t i",
                                           "++i",
                                           "if",
                                           "template ",
                                           "static ",
                                           "__ubuf__ ",
                                           "__simd_vf__ ",
                                           "__VEC_SCOPE__ ",
                                           "__simt_vf__ ",
                                           "k<<<1>>>(",
                                           "MakeMemPtr(",
                                           "\n#pragma unroll k\n",
                                           "\n#define k k k\n",
                                           "for (uint16_t i = 0; i < k; ++i)"};
  std::mt19937 random(1);
  for (int round = 0; round < 10000; ++round) {
    std::string text;
    for (int count = random() % 24; count > 0; --count) text += pieces[random() % pieces.size()];
    const std::string result = Rewrite(text, {.preprocessed = round % 2 == 0});
    ASSERT_EQ(std::count(result.begin(), result.end(), '\n'), std::count(text.begin(), text.end(), '\n')) << text;
  }
}

}  // namespace
}  // namespace aicsim::rewrite
