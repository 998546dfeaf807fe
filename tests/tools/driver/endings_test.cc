// Runs that are cut short: each says why, and leaves no part of a file, no temporary file and no process behind.
#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {
namespace {

using ::testing::HasSubstr;

const std::string kDivide = "div random:float32:64x64 random:float32:64";
const std::string kFuse = "fuse 'x + 1' x=random:float32:4096 -o out/y";
const std::string kLaunch =
    "launch $ROOT/examples/operator/op_kernel/scale.cpp x=random:float32:1024 -o y=out/y:float32:1024 --tiling-key 1 "
    "--tiling '{\"count\": 1024}'";
// Each subcommand that runs the compiler.
const std::string kBuilders[] = {"run main.c --html out/page", "cc main.c -o out/a", "test main.csv", kFuse, kLaunch};

class Endings : public testing::ShellTest {
 protected:
  void SetUp() override {
    Shell("mkdir out tmp");
    Write("main.c", "int main() { return 0; }\n");
    Write("main.csv", "id,op\none,main.c\ntwo,main.c\n");
  }

  // Its process id is in the file `pid`. The pipe closes only when all that it started have ended.
  Outcome Aicsim(const std::string& arguments, const std::string& setup = "") {
    Write("command", "echo $$ > pid; exec env --default-signal aicsim " + arguments);
    const Outcome outcome =
        Shell("export ROOT TMPDIR=tmp; exec 4>&1; { (" + setup +
              " exec sh command) 3>&1 >&4; echo $? > status; } | timeout 60 cat || touch out/alive\n"
              "exit $(cat status)");
    EXPECT_EQ(Shell("find out tmp -mindepth 1; find . -name '*aicsim-*'").out, "") << arguments;
    return outcome;
  }
};

TEST_F(Endings, AStopRequestReachesAllThatTheCompilerStarted) {
  Write("compiler", "#!/bin/sh\nsh -c 'kill -$SIGNAL $(cat pid); exec sleep 99'; exit 1\n");
  const std::string setup = "chmod +x compiler; export AICSIM_CACHE=cache AICSIM_CXX=./compiler SIGNAL=";
  for (const std::string& command : kBuilders) {
    EXPECT_THAT(Aicsim(command + " --json out/j", setup + "INT;"), Ends(130, "aicsim: interrupted")) << command;
    EXPECT_THAT(Aicsim(command + " --json out/j", setup + "TERM;"), Ends(143, "aicsim: interrupted")) << command;
  }
}

TEST_F(Endings, AStopRequestEndsAWaitForInput) {
  const std::string setup = "rm -f in; mkfifo in; (exec 5>in; kill -INT $(cat pid); exec sleep 0.2) &";
  for (const char* command : {"run div in:int8:9 random:int8:9 -o out/y --trace out/t", "tune div in in -o out/plan",
                              "vf in", "test in", "diff in in", "chips in", "launch main.c --tiling in"}) {
    EXPECT_THAT(Aicsim(command + std::string(" --json out/j"), setup), Ends(130, "aicsim: interrupted")) << command;
  }
}

TEST_F(Endings, AProgramMayHandleAStopRequest) {
  Write("main.c", R"(#include <signal.h>
    #include <unistd.h>
    void Leave(int signal) { _exit(7); }
    int main() { signal(SIGTERM, Leave), kill(getppid(), SIGTERM), sleep(99); })");
  EXPECT_EQ(Aicsim("run main.c").status, 7);
}

TEST_F(Endings, AnOutputMayBeAFileThatHasNoName) {
  EXPECT_THAT(Shell("exec 7>gone; rm gone; aicsim run " + kDivide + " --no-report --json /dev/fd/7 && cat /dev/fd/7"),
              Ends(0, "task_us"));
}

TEST_F(Endings, AFullDiskIsNamed) {
  Shell("aicsim run " + kDivide + " --json p.json");
  const std::string run = "run " + kDivide;
  for (const std::string& command : std::initializer_list<std::string>{
           run + " -o", run + " --json", run + " --trace", run + " --html", run + " >",
           "run $ROOT/examples/add.asc --json", "cc main.c -o", "tune " + kDivide + " --budget 2 -o",
           "vf $ROOT/tests/data/vf/axpy.json --json", "test main.csv --junit", "diff p.json p.json --json",
           "chips --json", "isa --json", "isa >", "--help >", "fuse 'x + 1' x=random:float32:4096 -o"}) {
    EXPECT_THAT(Aicsim(command + " /dev/full"), Ends(2, "No space left")) << command;
  }
  // A limit on file sizes stands for a disk that fills part of the way through a file.
  for (const char* option : {" -o", " --json", " --trace", " --html"}) {
    EXPECT_THAT(Aicsim(run + option + " out/f --no-report", "ulimit -f 1;"), Ends(2, "cannot write out/f")) << option;
  }
  EXPECT_THAT(Aicsim(kFuse, "ulimit -f 1;"), Ends(2, "File too large"));
  EXPECT_EQ(Aicsim("cc main.c -o out/a", "export AICSIM_CACHE=cache; ulimit -f 4;").status, 2);
  EXPECT_EQ(Aicsim("run main.c", "export AICSIM_CACHE=cache;").status, 0);
}

TEST_F(Endings, AMissingCompilerIsNamed) {
  for (const std::string& command : kBuilders) {
    EXPECT_THAT(Aicsim(command, "export AICSIM_CXX=absent;"),
                Ends(command.starts_with("test") ? 1 : 2, "cannot find the compiler 'absent'"));
  }
}

TEST_F(Endings, AnUnusableCacheCostsOneWarning) {
  const Outcome run = Aicsim("fuse 'x + 1' x=random:float32:4096 --verify", "export AICSIM_CACHE=main.c/cache;");
  EXPECT_THAT(run, Ends(0, "cannot use the cache"));
  EXPECT_EQ(run.err.find("warning"), run.err.rfind("warning"));
  EXPECT_THAT(Shell("TMPDIR=absent aicsim " + kFuse), Ends(2, "cannot make a temporary folder in absent"));
}

TEST_F(Endings, ACrashingKernelIsAFinding) {
  Write("crash.asc", R"asc(#include <cassert>
    #include <csignal>
    #include <unistd.h>
    #include <stdexcept>
    #include "kernel_operator.h"
    int Recurse(volatile char* above) { volatile char frame[999] = {*above}; return above ? Recurse(frame) + *frame : 0; }
    __attribute__((noinline)) void Large() { volatile char frame[20 << 20]; frame[getpid() % 8] = 1; }
    __global__ void crash(char how) {
      AscendC::PipeBarrier<PIPE_ALL>();
      if (how == 'n') *const_cast<volatile char*>("a constant") = 1;
      if (how == 'a') abort();
      if (how == 'r') Recurse(&how);
      if (how == 'l') Large();
      if (how == 'e') throw std::out_of_range("row 9");
      if (how == 'i') throw 1;
      if (how == 'k' && block_idx == 0) kill(getppid(), SIGINT);
      for (volatile bool spin = true; spin;) continue;
    }
    int main(int, char** argv) { crash<<<64>>>(*argv[1]); })asc");
  const std::pair<const char*, const char*> crashes[] = {{"null", "invalid memory access"},
                                                         {"abort", "abort"},
                                                         {"recursion", "stack overflow"},
                                                         {"large", "overflow"},
                                                         {"exception", "(row 9)"},
                                                         {"int", "an exception"},
                                                         {"spin", "without another API call"}};
  for (const auto& [how, cause] : crashes) {
    const std::string limit = how == std::string("spin") ? "0" : "10";
    EXPECT_THAT(Aicsim("run crash.asc --allow-host-calls --max-silent-seconds " + limit + " --json p.json -- " + how),
                Ends(1, cause));
    EXPECT_THAT(Read("p.json"), HasSubstr(R"("file": "crash.asc", "line": 9)")) << how;
  }
  EXPECT_THAT(Aicsim("run crash.asc --allow-host-calls --json out/j --trace out/t --html out/h -- kill"),
              Ends(130, "interrupted"));
}

TEST_F(Endings, RunsAtOnceLeaveOneWholeFile) {
  const std::string run = "aicsim run " + kDivide + " --no-report -o";
  EXPECT_THAT(Shell(run + " alone.npy --json alone.json; export AICSIM_CACHE=cache; for i in 1 2 3; do " + run +
                    " out/y.npy --json out/j || echo failed & aicsim cc main.c -o out/a || echo failed & done; wait\n"
                    "cmp alone.npy out/y.npy && cmp alone.json out/j && out/a && ls -A out")
                  .out,
              "a\nj\ny.npy\n");
}

}  // namespace
}  // namespace aicsim::driver
