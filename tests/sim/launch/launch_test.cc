// Whole launches: rounds, turns, barriers, and kernels that do not end well.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "isa/record/error.h"
#include "kernel_operator.h"
#include "sim/launch/device.h"
#include "sim/profile/json.h"
#include "sim/profile/text.h"
#include "sim/session/trap.h"

namespace aicsim::sim {
namespace {

using namespace AscendC;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

auto IsFinding(const char* kind, const char* words) {
  return AllOf(Field(&Finding::kind, kind), Field(&Finding::message, HasSubstr(words)));
}

GlobalTensor<float> Share(Device& device, std::vector<float>& data) {
  device.memory().Map(data.data(), data.size() * sizeof(float), "tensor");
  GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer(data.data());
  return tensor;
}

// Moves one 32-byte block through UB.
void Move(const GlobalTensor<float>& to, const GlobalTensor<float>& from) {
  const LocalTensor<float> block(TPosition::VECCALC, 0, 8);
  DataCopy(block, from, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(to, block, 8);
  PipeBarrier<PIPE_ALL>();
}

// Every block adds its own rows into one sum, whose rounding shows the order of the additions.
std::pair<std::vector<float>, std::string> SumAtomically(int threads) {
  constexpr int kBlocks = 7;
  constexpr int kRows = 1500;  // Several rounds' worth.
  Device device({.cores = 5, .threads = threads});
  std::vector<float> rows(size_t{kBlocks} * kRows * 8);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = std::sin(static_cast<float>(i)) * static_cast<float>(i % 1000);
  std::vector<float> sum(8);
  const GlobalTensor<float> from = Share(device, rows);
  const GlobalTensor<float> to = Share(device, sum);
  device.Launch({"sum", kBlocks, [&] {
                   SetAtomicAdd<float>();
                   for (int row = 0; row < kRows; ++row) Move(to, from[(GetBlockIdx() * kRows + row) * 8]);
                   DisableDmaAtomic();
                 }});
  EXPECT_FALSE(device.profile().HasErrors()) << FindingsText(device.profile().findings, false);
  return {sum, ToJson(device.profile())};
}

TEST(Launch, BytesCyclesAndFindingsDoNotDependOnThreads) {
  const auto one = SumAtomically(1);
  EXPECT_THAT(one.first, Each(::testing::Ne(0)));
  for (const int threads : {1, 2, 3, 8}) EXPECT_EQ(SumAtomically(threads), one) << threads;
}

TEST(Launch, EveryBlockRunsOnceWhenThereAreMoreThanCores) {
  Device device({.cores = 3, .threads = 2});
  std::vector<int> runs(10);
  const LaunchProfile& launch = device.Launch({"count", 10, [&] { runs[GetBlockIdx()] += GetBlockNum(); }});
  EXPECT_THAT(runs, Each(10));
  EXPECT_EQ(launch.cores, 3);
}

TEST(Launch, ABarrierShowsEachCoreItsNeighboursStore) {
  for (const bool timing : {true, false}) {
    Device device({.threads = 2, .timing = timing});
    std::vector<float> data(96);
    for (int i = 0; i < 32; ++i) data[i] = std::floor(static_cast<float>(i) / 8);
    const GlobalTensor<float> gm = Share(device, data);
    device.Launch({"rotate", 4, [&] {
                     Move(gm[32 + 8 * GetBlockIdx()], gm[8 * GetBlockIdx()]);
                     SyncAll();
                     Move(gm[64 + 8 * GetBlockIdx()], gm[32 + 8 * ((GetBlockIdx() + 1) % 4)]);
                   }});
    EXPECT_THAT((std::vector{data[64], data[72], data[80], data[88]}), ElementsAre(1, 2, 3, 0));
    EXPECT_FALSE(device.profile().HasErrors());
  }
}

TEST(Launch, ACoreThatSkipsABarrierIsADeadlock) {
  Device device;
  const LaunchProfile& launch = device.Launch({"skip", 4, [] {
                                                 if (GetBlockIdx() != 2) SyncAll();
                                               }});
  EXPECT_FALSE(launch.timed);
  ASSERT_THAT(device.profile().findings, ElementsAre(IsFinding("deadlock", "3 of 4 signals; 1 core returned")));
  EXPECT_EQ(device.profile().findings[0].cores, 3);
}

TEST(Launch, TheSystemCounterFollowsSimulatedTime) {
  for (const auto& [chip, ticks_per_us] : {std::pair("ascend950", 1000), {"ascend910b", 50}}) {
    Device device({.chip = chip});
    std::vector<float> data(16);
    const GlobalTensor<float> gm = Share(device, data);
    int64_t ticks = 0;
    const LaunchProfile& launch = device.Launch({"clock", 1, [&] {
                                                   const int64_t start = GetSystemCycle();
                                                   for (int i = 0; i < 3000; ++i) Move(gm[8], gm);
                                                   ticks = GetSystemCycle() - start;
                                                 }});
    EXPECT_NEAR(static_cast<double>(ticks) / ticks_per_us, launch.task_us, launch.task_us / 50) << chip;
  }
}

TEST(Launch, AnEndlessKernelIsStoppedWhereItWas) {
  Device device({.max_commands = 10'000});
  const int line = __LINE__ + 2;
  device.Launch({"endless", 2, [] {
                   for (;;) PipeBarrier<PIPE_MTE2>();
                 }});
  ASSERT_THAT(device.profile().findings, ElementsAre(IsFinding("runaway", "10,000 commands")));
  EXPECT_EQ(device.profile().findings[0].where.line, line);
}

TEST(Launch, AnEndlessLoopWithNoApiCallIsStopped) {
  Trapper trapper;
  Device device({.max_silent_seconds = 0});
  device.Observe(&trapper);
  volatile bool spin = true;
  device.Launch({"silent", 1, [&] {
                   while (spin) {
                   }
                 }});
  EXPECT_THAT(device.profile().findings, ElementsAre(IsFinding("runaway", "without another API call")));
}

TEST(Launch, ACrashIsAFindingAndTheDeviceStillWorks) {
  Trapper trapper;
  Device device({.threads = 2});
  device.Observe(&trapper);
  int* volatile nowhere = reinterpret_cast<int*>(64);
  device.Launch({"crash", 2, [&] { nowhere[16 * isa::running->block_index] = 1; }});
  EXPECT_THAT(device.profile().findings, ElementsAre(IsFinding("crash", "invalid memory access")));
  EXPECT_TRUE(device.Launch({"fine", 2, [] {}}).timed);
}

TEST(Launch, AnAddressReachesTheReservedTopOfUbButAnAllocatorDoesNot) {
  Device device;
  float read = 0;
  device.Launch({"placed", 1, [&] {
                   const LocalTensor<float> top(TPosition::VECCALC, (256 << 10) - 32, 8);
                   Duplicate(top, 3.0F, 8);
                   read = top.GetValue(7);
                 }});
  EXPECT_EQ(read, 3);
  EXPECT_THAT(device.profile().findings, IsEmpty());
  device.Launch({"allocated", 1, [] {
                   TPipe pipe;
                   TBuf<TPosition::VECCALC> buffer;
                   pipe.InitBuffer(buffer, 249 << 10);
                 }});
  EXPECT_THAT(device.profile().findings, ElementsAre(IsFinding("ub-overflow", "253952")));
}

TEST(Launch, RefusesWhatItCannotSimulate) {
  Device device;
  const Kernel cube{"cube", 3, [] { isa::NotModelled("Mmad", isa::Site::Here()); }};
  EXPECT_THAT([&] { device.Launch(cube); }, ThrowsMessage<InputError>(HasSubstr("Mmad is not modelled")));
  EXPECT_THAT([&] { device.Launch({"none", 0}); }, ThrowsMessage<InputError>(HasSubstr("0 blocks")));
  EXPECT_THAT([] { Device({.cores = 65}); }, ThrowsMessage<InputError>(HasSubstr("has 64")));
}

TEST(Launch, CaptureKeepsItsLaunchesApartAndStartsCold) {
  Device device;
  std::vector<float> data(16);
  const GlobalTensor<float> gm = Share(device, data);
  const auto work = [&] { device.Launch({"move", 1, [&] { Move(gm[8], gm); }}); };
  const Profile first = device.Capture(work);
  ASSERT_EQ(first.launches.size(), 1);
  EXPECT_EQ(device.Capture(work).launches[0].cycles, first.launches[0].cycles);
  EXPECT_THAT(device.profile().launches, IsEmpty());
}

}  // namespace
}  // namespace aicsim::sim
