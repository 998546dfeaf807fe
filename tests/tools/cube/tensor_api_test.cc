// What lies beneath a user's copy of the Tensor API.
#include "tests/tools/driver/outcome.h"
#include "tools/driver/rewrite/rewrite.h"

namespace aicsim::driver {
namespace {

using TensorApi = testing::ShellTest;

// The location that the rewriter gives the last MakeMemPtr of the text; empty if it gives none.
std::string LastLocation(const std::string& text) {
  constexpr std::string_view kStated = "MakeMemPtr<::AscendC::Te::Location::";
  const std::string result = rewrite::Rewrite(text);
  const std::string call = result.substr(result.rfind("MakeMemPtr"));
  return call.starts_with(kStated) ? call.substr(kStated.size(), call.find('>') - kStated.size()) : "";
}

TEST(PointerLocations, ComeFromCastsAndDeclarations) {
  const std::pair<std::string, std::string> cases[] = {
      {"void f() { __cbuf__ half a[8], p[8]; MakeMemPtr(p); }", "L1"},
      {"void f() { __ca__ half p[8]; for (;;) { g(p); MakeMemPtr(p + 4); } }", "L0A"},
      {"void f() { alignas(32) __cb__ typename A<B, C>::T p[8]; MakeMemPtr(&p[4]); }", "L0B"},
      {"void f(half* a, __cc__ float* const p, int n) { if (n) { MakeMemPtr(p); } }", "L0C"},
      {"void f() { __fbuf__ uint64_t a[8]; auto p = a + 4; MakeMemPtr(p); }", "FIXBUF"},
      {"void f(uint64_t p) { MakeMemPtr((__biasbuf__ float*)p); }", "BIAS"},
      {"void f() { auto* p = reinterpret_cast<__ubuf__ T*>(x.GetPhyAddr()); MakeMemPtr(p); }", "UB"},
      {"class A { void f() { MakeMemPtr(this->p); } private: __ubuf__ T* p; };", "UB"},
      {"void f(__ubuf__ T* p) { __cbuf__ T* q = g(a, p); *p = 1; MakeMemPtr(p); }", "UB"},
      {"void f(__ubuf__ T* p) { __cbuf__ T* q = a, *r = p; MakeMemPtr(p); }", "UB"}};
  for (const auto& [text, location] : cases) EXPECT_EQ(LastLocation(text), location) << text;
}

TEST(PointerLocations, AreNotTakenFromAnotherVariable) {
  for (const std::string text :
       {"void f(__ubuf__ T* p) {} void g(T* p) { MakeMemPtr(p); }", "void f(__ubuf__ T* a, T* p) { MakeMemPtr(p); }",
        "void f(T* p) { { __cbuf__ T p[8]; } MakeMemPtr(p); }",
        "struct A { __ubuf__ T* p; void f(T* p) { MakeMemPtr(p); } };",
        "void f() { __ca__ T a[8]; auto p = Other(a); MakeMemPtr(p); }",
        "void f() { __ca__ T p[8]; MakeMemPtr<L0ScaleA>(p); }", "void f() { auto p = p; MakeMemPtr(p); }"}) {
    EXPECT_EQ(LastLocation(text), "") << text;
  }
}

TEST_F(TensorApi, ConstantsStayConstants) {
  Write("k.asc", R"(
    #include "impl/utils/std/type_traits/integral_constant.h"
    namespace AscendC::Te {
    using Std::Int, Std::is_same_v;
    static_assert(is_same_v<decltype(Int<16>() * Int<8>() + Int<1>()), Int<129>>);
    static_assert(is_same_v<decltype(Std::ceil_division(Int<33>(), Int<16>())), Int<3>>);
    static_assert(is_same_v<decltype(Std::ceil_align(Int<33>(), Int<16>())), Int<48>>);
    static_assert(is_same_v<decltype(Std::min(Int<2>(), Int<3>())), Int<2>>);
    static_assert(Std::ceil_division(33, Int<16>()) == 3 && Std::divide(33, Int<16>()) == 2);
    static_assert(Std::is_integral_v<Int<1>> && Std::is_integral_v<int> && !Std::is_integral_v<half>);
    static_assert(Std::is_constant<1, Int<1>>::value && !Std::is_constant<1, int>::value);
    static_assert(Std::is_tuple_v<Std::tuple<int>> && !Std::is_tuple_v<int>);
    })");
  EXPECT_THAT(Shell("aicsim cc -c k.asc"), Ends(0, ""));
}

}  // namespace
}  // namespace aicsim::driver
