// Builds a kernel `k` into a program that runs it on two tensors.
#pragma once

#include <string>

#include "tests/tools/driver/outcome.h"

namespace aicsim::driver {

// `./k WAY BLOCKS THREADS` runs the launch, in which x and y are tensors of COUNT integers that count from 0, and
// `fresh` is one that nothing has written. `host` is not in GM. It then prints "got" and some elements of y.
class KernelProgram : public testing::ShellTest {
 protected:
  // The code's first line is line 2, if it is a raw string that starts on a new line.
  Outcome BuildProgram(const std::string& code, const std::string& launch, const std::string& shown,
                       const std::string& flags) {
    Write("k.asc", code + R"(
      #ifndef COUNT
      #define COUNT 4096
      #endif
      int main(int argc, char** argv) {
        static int host[COUNT];
        int *x, *y, *fresh;
        std::iota(host, host + COUNT, 0);
        for (int** tensor : {&x, &y, &fresh}) {
          aclrtMalloc((void**)tensor, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
          if (tensor != &fresh) aclrtMemcpy(*tensor, sizeof host, host, sizeof host, ACL_MEMCPY_HOST_TO_DEVICE);
        }
        const int way = argc > 1 ? atoi(argv[1]) : 0, blocks = argc > 2 ? atoi(argv[2]) : 1;
        const int threads = argc > 3 ? atoi(argv[3]) : 64;
        )" + launch + R"(;
        aclrtSynchronizeDevice();
        aclrtMemcpy(host, sizeof host, y, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
        printf("got");
        for (const int i : {)" +
                       shown + R"(}) printf(" %d", host[i]);
        printf("\n");
      })");
    return Shell("aicsim cc k.asc -o k " + flags);
  }
};

// For SIMT code. It shows elements 0, 1, 2 and 33.
class ThreadProgram : public KernelProgram {
 protected:
  Outcome BuildPure(const std::string& code, const std::string& flags = "") {
    return BuildProgram(code, "k<<<blocks, threads>>>(x, y, fresh, way)", kShown, "--enable-simt " + flags);
  }
  Outcome BuildMixed(const std::string& code, const std::string& ub_bytes = "4096", const std::string& flags = "") {
    return BuildProgram("using namespace AscendC;" + code, "k<<<blocks, " + ub_bytes + ">>>(x, y, fresh, way, threads)",
                        kShown, flags);
  }
  // What a run that has no finding prints.
  std::string Got(const std::string& arguments) {
    const Outcome outcome = Shell("./k " + arguments);
    EXPECT_THAT(outcome, Ends(0, "checks: clean")) << arguments;
    return outcome.out.substr(4, outcome.out.size() - 5);
  }

 private:
  static constexpr const char* kShown = "0, 1, 2, 33";
};

}  // namespace aicsim::driver
