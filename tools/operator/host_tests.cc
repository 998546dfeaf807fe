#include "tools/operator/host_tests.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/driver/driver.h"
#include "tools/driver/invocation.h"
#include "tools/operator/host_builder.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

std::string HarnessFlag(const Folder& folder) { return "-I" + (folder.repository() / "tests/ut/common").string(); }

// The operator's own files, and its repository's fakers and executors. Those do not depend on the operator.
HostBuilder::Units UnitsWithHarness(const HostBuilder& builder, const Folder& folder) {
  HostBuilder::Units units = builder.UnitsOf(folder);
  if (folder.repository().empty()) return units;
  const Words flags = {
      HarnessFlag(folder), "-I" + (folder.repository() / "common/inc").string(),
      folder.arch() == isa::Arch::k950 ? "-DBUILD_SOC_VERSION=ascend950" : "-DBUILD_SOC_VERSION=ascend910b"};
  for (const std::string& source : folder.Files(folder.repository() / "tests/ut/common", ".cpp")) {
    units.push_back({source, flags, /*may_fail=*/true, /*is_test=*/true});
  }
  return units;
}

// Takes an option and its value out of `words`.
std::string TakeOption(Words& words, const std::string& option) {
  std::string value;
  for (auto word = words.begin(); word != words.end();) {
    if (*word == option && word + 1 == words.end()) throw InputError(option + " needs a value");
    if (*word == option) {
      value = word[1];
      word = words.erase(word, word + 2);
    } else if (word->starts_with(option + "=")) {
      value = word->substr(option.size() + 1);
      word = words.erase(word);
    } else {
      ++word;
    }
  }
  return value;
}

}  // namespace

int RunHostTests(const Request& request, const sim::Settings& settings, const Words& arguments) {
  const Folder folder(request.file, driver::ArchOf({.settings = settings}));
  Words tests = folder.Files("tests/ut/op_host", ".cpp");
  // Some operators keep a kernel test there too.
  std::erase_if(tests, [](const std::string& file) { return ReadFile(file).find("ICPU_RUN_KF") != std::string::npos; });
  if (tests.empty())
    throw InputError(fmt::format("{} has no tests for {} in tests/ut/op_host", request.file, settings.options.chip));
  HostBuilder builder(FindOpbase(request.opbase), request.flags);
  HostBuilder::Units units = UnitsWithHarness(builder, folder);
  for (const std::string& test : tests)
    units.push_back({test, folder.HostIncludeFlags() + Words{HarnessFlag(folder)}, false, true});
  const std::string program = builder.Program(units, &folder, {"-lgtest_main", "-lgtest"});
  return driver::Run({program, Words{"tests"} + arguments, settings.ToEnvironment()}).status;
}

Words WithHostCode(const Words& given, const sim::Settings& settings) {
  Words words = given;
  const std::string path = TakeOption(words, "--op-host");
  const std::string opbase = TakeOption(words, "--opbase");
  if (path.empty()) return opbase.empty() ? words : words + OpbaseIncludeFlags(FindOpbase(opbase));

  const driver::Invocation invocation = driver::Invocation::Parse(words);
  const Folder folder(path, invocation.arch.value_or(driver::ArchOf({.settings = settings})));
  const Words includes =
      OpbaseIncludeFlags(FindOpbase(opbase)) + folder.HostIncludeFlags() + Words{HarnessFlag(folder)};
  if (invocation.goal > driver::Invocation::Goal::kSharedLibrary) return words + includes;
  HostBuilder builder(FindOpbase(opbase), {});
  Words objects;
  for (const driver::Product& object : builder.Objects(UnitsWithHarness(builder, folder), &folder))
    objects.push_back(object.path);
  // Before the libraries, which they may need.
  words.insert(std::ranges::find_if(words, [](const std::string& word) { return word.starts_with("-l"); }),
               objects.begin(), objects.end());
  return words + includes + Words{HostBuilder::kLinkFlag};
}

}  // namespace aicsim::launch
