// Which adjacent functions the compiler fuses, and what is left of their loads and stores.
#include <gmock/gmock.h>

#include <utility>

#include "sim/vector/fuser.h"
#include "tests/sim/timing/script.h"

namespace aicsim::sim {
namespace {

using isa::Op;
using isa::Site;
using Operand = isa::TensorOp::Operand;
using ::testing::ElementsAre;

constexpr uint32_t kRepeats = 64;
constexpr Operand kX{isa::DType::kF32, 0}, kY{isa::DType::kF32, 32768}, kZ{isa::DType::kF32, 65536};

isa::TensorOp& Counted(testing::Script& script, Op op, Operand to, std::vector<Operand> from,
                       Site site = Site::Here()) {
  script.Tensor(op, kRepeats, to, std::move(from), site);
  auto& call = std::get<isa::TensorOp>(script.commands.back());
  call.counted = true;
  return call;
}

class Fusion : public ::testing::Test, public testing::Script, private Fuser::Sink {
 protected:
  // The functions that the script becomes, each as its loads and stores in one trip.
  std::vector<std::pair<int64_t, int64_t>> Accesses(bool fuses = true, const Chip& chip = Chip::Load("ascend950")) {
    VectorTimer timer(chip, true);
    Fuser fuser(&timer, fuses, *this);
    Add(isa::BlockEnd{});
    for (const isa::Command& command : commands) {
      if (fuser.Defers(command)) continue;
      if (const auto* op = std::get_if<isa::TensorOp>(&command)) fuser.Add(*op);
    }
    return std::exchange(accesses_, {});
  }

  int resumed = 0;
  std::vector<int64_t> cycles;

 private:
  void AddFunction(Site /*site*/, const char* /*name*/, const VectorCost& cost) override {
    cycles.push_back(cost.cycles);
    accesses_.emplace_back(cost.loads / kRepeats, cost.stores / kRepeats);
  }
  void Resume(const isa::Command& /*command*/) override { ++resumed; }

  std::vector<std::pair<int64_t, int64_t>> accesses_;
};

constexpr std::pair<int64_t, int64_t> kUnary(1, 1), kBinary(2, 1);

TEST_F(Fusion, ValuesPassThroughRegistersAndBarriersGo) {
  Counted(*this, Op::kExp, kY, {kX});
  Barrier(isa::Pipe::kVector);
  Counted(*this, Op::kAdd, kY, {kY, kX});
  EXPECT_THAT(Accesses(), ElementsAre(kUnary));
  EXPECT_EQ(resumed, 0);
  EXPECT_THAT(Accesses(false), ElementsAre(kUnary, kBinary));
}

TEST_F(Fusion, AStoreThatIsNotOverwrittenStays) {
  Counted(*this, Op::kExp, kY, {kX});
  Counted(*this, Op::kAbs, kZ, {kY});
  EXPECT_THAT(Accesses(), ElementsAre(std::pair(1, 2)));
}

TEST_F(Fusion, TheRepeatFormAndOtherTripCountsStayApart) {
  Counted(*this, Op::kExp, kY, {kX});
  Barrier(isa::Pipe::kVector);
  Counted(*this, Op::kAbs, kY, {kY}).counted = false;
  Counted(*this, Op::kAbs, kY, {kY});
  Counted(*this, Op::kAbs, kY, {kY}).repeats = 2 * kRepeats;
  EXPECT_THAT(Accesses(), ElementsAre(kUnary, kUnary, kUnary, std::pair(2, 2)));
  EXPECT_EQ(resumed, 1);
}

TEST_F(Fusion, ReadingAnotherTripsResultEndsARun) {
  Counted(*this, Op::kExp, kY, {kX});
  Counted(*this, Op::kAbs, kZ, {{kY.dtype, kY.address + 256}});
  EXPECT_THAT(Accesses(), ElementsAre(kUnary, kUnary));
}

TEST_F(Fusion, AFlagAReductionOrTheNextTripEndsARun) {
  Counted(*this, Op::kExp, kY, {kX});
  Set(isa::Pipe::kVector, isa::Pipe::kMte2);
  Counted(*this, Op::kExp, kY, {kY});
  Counted(*this, Op::kReduceSum, kZ, {kY});
  for (int trip = 0; trip < 2; ++trip) Counted(*this, Op::kAbs, kY, {kY});
  EXPECT_EQ(Accesses().size(), 5);
}

TEST_F(Fusion, AFunctionDirectlyBehindADifferentOneStartsLater) {
  for (int trip = 0; trip < 2; ++trip) Counted(*this, Op::kAbs, kY, {kX});
  Counted(*this, Op::kAbs, kY, {kX});
  Barrier(isa::Pipe::kVector);
  Counted(*this, Op::kAbs, kY, {kX});
  Accesses(false);
  const int64_t alone = cycles.at(0);
  const int64_t later = Chip::Load("ascend950").Integer("vector.function.switch_cycles", 1, 100);
  EXPECT_THAT(cycles, ElementsAre(alone, alone, alone + later, alone));
}

TEST_F(Fusion, ItBacksOffBeforeRegistersSpill) {
  constexpr uint32_t kLive = 12;
  const auto slot = [](uint32_t index) { return Operand{kX.dtype, index * kRepeats * 256}; };
  for (uint32_t i = 0; i < 2 * kLive; ++i) {
    Counted(*this, Op::kAdd, slot(i % kLive), {slot(i % kLive), slot(kLive)}, Site::Here("unrolled", i + 1));
  }
  EXPECT_THAT(Accesses(), ElementsAre(std::pair(kLive + 1, kLive)));
  EXPECT_GT(Accesses(true, Chip::Load("ascend950").With("vector.registers.vector_names", 8)).size(), 1);
}

// The loop finder may cut a trip anywhere, even inside a run.
TEST(FusionInLoops, WholeTripsTakeAsLongAsTheirCommands) {
  struct Ended : Feed {
    bool Advance() override { return false; }
    bool Finished(int /*core*/) const override { return true; }
    void AnswerClock(int /*core*/, Cycles /*now*/) override {}
  };
  for (const bool copies : {false, true}) {
    testing::Script script;
    Counted(script, Op::kExp, kY, {kX});
    Counted(script, Op::kAbs, kY, {kY});
    if (copies) script.In(0, 4096);
    Counted(script, Op::kMul, kZ, {kY, kX});
    std::vector<const isa::Command*> commands;
    for (size_t i = 1; i < script.commands.size(); ++i) commands.push_back(&script.commands[i]);
    std::vector<uint64_t> addresses(commands.size());
    if (copies) addresses[1] = GmSide(std::get<isa::Copy>(*commands[1])).address;
    std::vector<int64_t> strides(commands.size());
    strides[1] = copies ? 4096 : 0;
    const auto cycles = [&](bool in_bulk) {
      Timing timing(Chip::Load("ascend950"), {});
      timing.Begin(1, 1);
      Observer& sink = timing.sink(0);
      for (const isa::Command& command : script.commands) sink.Consume(command);
      const Trips trips{commands, addresses, strides, 1, 20};
      in_bulk ? sink.Repeat(trips) : sink.Observer::Repeat(trips);
      sink.Consume(isa::BlockEnd{});
      Ended feed;
      LaunchProfile launch;
      timing.Run(feed, launch, nullptr);
      return launch.cycles;
    };
    EXPECT_GT(cycles(true), 20 * kRepeats);
    EXPECT_EQ(cycles(true), cycles(false));
  }
}

}  // namespace
}  // namespace aicsim::sim
