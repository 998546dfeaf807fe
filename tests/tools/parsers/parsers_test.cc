// Bad, huge and deep input to every parser.
#include "tests/tools/parsers/parsers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"

namespace aicsim::testing {
namespace {

using ::testing::HasSubstr;

// Empty if the parser takes the bytes. Any other exception than InputError fails the test.
std::string Refusal(const std::string& parser, const std::string& bytes) {
  try {
    Parsers().at(parser)(bytes);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string Repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Parsers, TakeTheirSeedsAndSurviveTheirEndsAndWhatFuzzingFound) {
  for (const auto& [name, parser] : Parsers()) {
    for (const auto& entry : std::filesystem::directory_iterator("tests/tools/parsers/inputs/" + name)) {
      const std::filesystem::path& file = entry.path();
      SCOPED_TRACE(file);
      const std::string bytes = ReadFile(file);
      const std::string refusal = Refusal(name, bytes);
      if (!file.filename().string().starts_with("seed")) continue;
      EXPECT_EQ(refusal, "");
      for (size_t size = 0; size < bytes.size(); size += 1 + bytes.size() / 16) Refusal(name, bytes.substr(0, size));
    }
  }
}

TEST(Parsers, RefuseWhatIsPastTheirLimits) {
  for (const char* json : {"graph", "listing", "plan", "profile"}) {
    EXPECT_THAT(Refusal(json, Repeated("[", 60'000)), HasSubstr("nests more than 128 deep"));
    EXPECT_THAT(Refusal(json, '"' + Repeated("\\\"[", 200) + '"'), ::testing::Not(HasSubstr("nests")));
  }
  EXPECT_THAT(Refusal("chip", Repeated("a.", 200'000) + "a = 1"), HasSubstr("8,192 dots"));
  EXPECT_THAT(Refusal("chip", "extends = 'ascend950'\n" + Repeated("a.", 8000) + "a = 1"), HasSubstr("chip:2: a key"));
  EXPECT_THAT(Refusal("chip", "a = " + Repeated("[", 200'000)), HasSubstr("nested"));
  EXPECT_THAT(Refusal("spellings", "int8:" + Repeated("1x", 64) + "1"), HasSubstr("at most 64 axes"));
  EXPECT_THAT(Refusal("expression", Repeated("(", 10'000)), HasSubstr("64 deep"));
  EXPECT_THAT(Refusal("cases", "id,op" + Repeated(",", 20'000)), HasSubstr("16,384 columns"));
  EXPECT_THAT(Refusal("source", Repeated("{", 10'000)), HasSubstr("1024 deep"));
}

// At these sizes the square would outlast the test's time limit.
TEST(Parsers, TakeLinearTime) {
  constexpr int kMany = 200'000;
  EXPECT_THAT(Refusal("source", Repeated("__simd_vf__ ", kMany)), HasSubstr("within one statement"));
  EXPECT_THAT(Refusal("tiling", Repeated("const a = ", kMany)), HasSubstr("within one statement"));
  EXPECT_EQ(Refusal("source", Repeated("for (uint16_t i = 0; i < n; ++i) { k<<<1>>>(i); }", 10'000)), "");
  EXPECT_EQ(Refusal("source", "#define A " + Repeated("A ", kMany) + "\n#pragma unroll " + Repeated("A ", 2000)), "");
  EXPECT_EQ(Refusal("cases", "id,op\n" + Repeated(" ", 5 * kMany) + Repeated("\"\" ", 5 * kMany)), "");
}

}  // namespace
}  // namespace aicsim::testing
