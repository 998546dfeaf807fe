#include "tools/report/op_table.h"

#include <gmock/gmock.h>

#include "isa/record/error.h"
#include "sim/io/file.h"

namespace aicsim::tools {
namespace {

using testing::HasSubstr;

TEST(OpTable, ThePageInDocsIsCurrent) {
  EXPECT_EQ(ReadFile("docs/ops.md"), OpsMarkdown()) << "run: aicsim isa --markdown > docs/ops.md";
}

TEST(OpTable, FindsOpsByNameOrInstruction) {
  EXPECT_THAT(OpsText("vexpdif"), testing::StartsWith("ExpSub "));
  EXPECT_THAT(OpsJson("divexact"),
              HasSubstr(R"({"name": "DivExact", "form": "binary", "instruction": "", "dtypes": ["float32"],)"));
  EXPECT_THAT([] { OpsText("Sqirt"); }, testing::ThrowsMessage<InputError>(HasSubstr("the nearest is Sqrt")));
}

}  // namespace
}  // namespace aicsim::tools
