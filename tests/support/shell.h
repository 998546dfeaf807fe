// A scratch folder in which a test runs the aicsim command as a user would.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "sim/io/file.h"

namespace aicsim::testing {

class ShellTest : public ::testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out;
    std::string err;
  };

  ShellTest() : folder_(std::filesystem::temp_directory_path() / "aicsim-test-XXXXXX") {
    folder_ = mkdtemp(folder_.data());
  }
  ~ShellTest() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }
  std::string Read(const std::string& name) const { return ReadFile(Path(name)); }
  void Write(const std::string& name, std::string_view text) const { WriteFile(Path(name), text); }
  bool Exists(const std::string& name) const { return std::filesystem::exists(Path(name)); }

  // In the command, `aicsim` is the built program and $ROOT the repository.
  Outcome Shell(const std::string& command) const {
    const std::string script = "ROOT=$PWD; PATH=$(dirname \"$(realpath \"${AICSIM:?ctest sets it}\")\"):$PATH; cd '" +
                               folder_ + "' && { " + command + "\n} >.out 2>.err";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), Read(".out"), Read(".err")};
  }

 private:
  std::string folder_;
};

}  // namespace aicsim::testing
