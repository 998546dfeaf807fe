// The report page of every kind of run, used in headless Chromium. tests/tools/cli/page/check.js holds the checks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Page = testing::ShellTest;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Page, WorksForEveryKindOfRun) {
  if (Shell("command -v chromium").status != 0) GTEST_SKIP() << "drawing the page needs Chromium";
  ASSERT_EQ(Shell("cp $ROOT/tests/tools/cli/page/* . && mv kernels.asc '<img src=x>.asc'").status, 0);
  const std::string tensors = " random:float16:300x200 random:float16:300x1";
  const std::string program = "run './<img src=x>.asc' --html $page -- ";
  const std::pair<const char*, std::string> runs[] = {
      {"div", "run div --html $page" + tensors},
      {"floor_div", "run floor_div --html $page" + tensors},
      {"expand_exp_dif", "run expand_exp_dif --html $page" + tensors},
      {"baseline", "run div --variant baseline --html $page" + tensors},
      {"910b", "run div --chip ascend910b --html $page" + tensors},
      {"untimed", "run div --no-timing --html $page" + tensors},
      {"host", "run aicpu_div --html $page" + tensors},
      {"fuse", "fuse 'exp(x - m) / m' x=random:float32:64x300 m=random:float32:64x1 --html $page"},
      {"launch",
       "launch $ROOT/examples/operator/op_kernel/scale.cpp x=random:float32:8x1024 -o y=y.npy:float32:8x1024 "
       R"(--blocks 8 --tiling-key 1 --tiling '{"count": 1024, "factor": 0.5}' --html $page)"},
      {"launches", program + "launches"},
      {"long", program + "long"},
      {"race", program + "race"},
      {"deadlock", program + "deadlock"}};
  std::string pages;
  for (const auto& [name, command] : runs) {
    const Outcome run = Shell(std::string("page=") + name + ".html; aicsim " + command);
    ASSERT_TRUE(Exists(std::string(name) + ".html")) << command << "\n" << run.err;
    pages += std::string(name) + ",";
  }
  EXPECT_THAT(Read("race.html"), AllOf(Not(HasSubstr("<b id")), Not(HasSubstr("<img")), HasSubstr("injected")));

  Write("check.html", "<!doctype html><body><pre></pre><script src=check.js></script>");
  const Outcome browser = Shell(
      "chromium --headless --disable-gpu --disable-background-networking --disable-component-update --disable-sync "
      "--no-first-run --user-data-dir=browser $([ $(id -u) = 0 ] && echo --no-sandbox) --allow-file-access-from-files "
      "--dump-dom \"file://$PWD/check.html?" +
      pages + "\"");
  EXPECT_THAT(browser.out,
              AllOf(HasSubstr(std::to_string(std::size(runs)) + " pages checked"), Not(HasSubstr("FAILED"))));
}

}  // namespace
}  // namespace aicsim
