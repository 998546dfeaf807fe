// aicsim tune on users' programs, kernel files and operator folders.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "sim/profile/json.h"
#include "tests/support/shell.h"

namespace aicsim {
namespace {

using Tune = testing::ShellTest;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kProgram = R"(#include "kernel_operator.h"
using namespace AscendC;
#ifndef TILE
#define TILE 64
#endif
__global__ __vector__ void twice(__gm__ float* x) {
  const int count = 16384 / GetBlockNum();
  GlobalTensor<float> gm;
  gm.SetGlobalBuffer(x + GetBlockIdx() * count);
  LocalTensor<float> tile(TPosition::VECCALC, 0, TILE);
  for (int at = 0; at + TILE <= count; at += TILE) {
    DataCopy(tile, gm[at], TILE);
    if (TILE != 512) PipeBarrier<PIPE_ALL>();
    Add(tile, tile, tile, TILE);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm[at], tile, TILE);
    PipeBarrier<PIPE_ALL>();
  }
}
int main() {
  std::vector<float> host(16384, 3);
  float* x = nullptr;
  aclrtMalloc(reinterpret_cast<void**>(&x), 65536, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, 65536, host.data(), 65536, ACL_MEMCPY_HOST_TO_DEVICE);
  twice<<<1, 0, nullptr>>>(x);
  aclrtSynchronizeDevice();
  aclrtMemcpy(host.data(), 65536, x, 65536, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("tiles of %d\n", TILE);
}
)";

TEST_F(Tune, AProgramLosesItsFaultyVariantsThoughTheyAreFaster) {
  Write("k.asc", kProgram);
  const Outcome run = Shell("aicsim tune k.asc --sweep TILE=4000,256,512 --sweep blocks=1,4 --json best.json");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("6 variants tried, and 4 dropped"), HasSubstr("[pipe-race]"),
                             HasSubstr("dropped TILE=4000 blocks=1: its output differs"),
                             HasSubstr("Winning flags: -DTILE=256, and launch it with blocks=4")));
  EXPECT_EQ(sim::ProfileFromJson(Read("best.json"), "best.json").launches.at(0).blocks, 4);
  EXPECT_EQ(nlohmann::json::parse(Read("best.json"))["ranking"][0]["values"]["TILE"], "256");
}

TEST_F(Tune, AKernelFileTakesTilingFieldsAndWritesTheWinnersOutput) {
  const Outcome run = Shell(
      "aicsim tune $ROOT/examples/operator/op_kernel/scale.cpp x=random:float32:8x1024 -o y=y.npy:float32:8x1024 "
      R"(--blocks 8 --tiling-key 1 --tiling '{"count": 1024, "factor": 0.5}' --sweep count=512,1024 --sweep UNUSED=1,2)");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("dropped count=512"), HasSubstr("UNUSED changed no time"),
                             HasSubstr("Winning flags: -DUNUSED=1 --tiling factor=0.5,count=1024")));
  EXPECT_TRUE(Exists("y.npy"));
}

TEST_F(Tune, AFolderTakesTilingFieldsOverItsOwn) {
  const Outcome run = Shell("aicsim tune $ROOT/examples/operator x=random:float32:8x1024 --sweep count=512,1024");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("dropped count=512"), HasSubstr("count=1024")));
}

TEST_F(Tune, SaysWhyNothingCouldRun) {
  Write("k.asc", kProgram);
  const std::pair<const char*, const char*> cases[] = {{"k.asc", "say what to vary"},
                                                       {"k.asc --sweep TILE", "write NAME=V1,V2"},
                                                       {"k.asc --sweep A=1 --sweep A=2", "A is swept twice"},
                                                       {"k.asc --sweep TILE=64 --json k.asc", "is also an input"},
                                                       {"k.asc --sweep TILE=64 --chpi x", "did you mean --chip?"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome run = Shell(std::string("aicsim tune ") + arguments);
    EXPECT_EQ(run.status, 2) << arguments;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace aicsim
