// What --explain says of a launch that the simulator cannot take in bulk.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernel_operator.h"
#include "sim/launch/device.h"

namespace aicsim::sim {
namespace {

using namespace AscendC;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr uint32_t kRows = 40'000;

// The notes on a kernel that loads rows from where `place` says, each with its line.
std::vector<std::string> NotesOn(const std::function<uint32_t(const GlobalTensor<uint32_t>&, uint32_t)>& place,
                                 bool explain = true) {
  Device device({.check = false, .timing = false, .explain = explain});
  std::vector<uint32_t> words(size_t{8} * kRows);
  device.memory().Map(words.data(), words.size() * sizeof(uint32_t), "rows");
  GlobalTensor<uint32_t> gm;
  gm.SetGlobalBuffer(words.data());
  const auto kernel = [&] {
    const LocalTensor<uint32_t> block(TPosition::VECCALC, 0, 8);
    for (uint32_t row = 0; row < kRows; ++row) {
      DataCopy(block, gm[uint64_t{8} * place(gm, row)], 8, isa::Site::Here("rows", 1));
      PipeBarrier<PIPE_MTE2>();
      PipeBarrier<PIPE_ALL>();
    }
  };
  std::vector<std::string> notes;
  for (const Finding::Note& note : device.Launch({"rows", 1, kernel}).notes)
    notes.push_back(std::to_string(note.where.line) + ": " + note.text);
  return notes;
}

uint32_t Scrambled(const GlobalTensor<uint32_t>& /*gm*/, uint32_t row) { return row * row % kRows; }

TEST(SlowPaths, ARegularLoopGetsNoNote) {
  EXPECT_THAT(NotesOn([](const auto&, uint32_t row) { return row; }), IsEmpty());
}

TEST(SlowPaths, ACopyFromIrregularPlacesIsNamedOnlyIfAsked) {
  EXPECT_THAT(NotesOn(Scrambled),
              ElementsAre(AllOf(HasSubstr("1: simulator speed: "), HasSubstr("trips of the loop differ"))));
  EXPECT_THAT(NotesOn(Scrambled, false), IsEmpty());
}

TEST(SlowPaths, AScalarAccessToGmIsNamed) {
  const auto look_up = [](const GlobalTensor<uint32_t>& gm, uint32_t row) {
    return gm.GetValue(row, isa::Site::Here("rows", 2));
  };
  EXPECT_THAT(NotesOn(look_up),
              ElementsAre(AllOf(HasSubstr("2: simulator speed: 100% of the 160,"), HasSubstr("scalar access to GM"))));
}

TEST(SlowPaths, AVectorFunctionThatNeverRepeatsIsNamed) {
  Device device({.check = false, .timing = false, .explain = true});
  const auto kernel = [] {
    auto* const ub = reinterpret_cast<float*>(LocalTensor<float>(TPosition::VECCALC, 0, 64).GetPhyAddr());
    for (int length = 1; length <= 500; ++length) {
      const isa::VectorScope function;
      Reg::RegTensor<float> value;
      for (int i = 0; i < length; ++i) Reg::LoadAlign(value, ub);
    }
  };
  EXPECT_THAT(device.Launch({"lengths", 1, kernel}).notes,
              ElementsAre(::testing::Field(&Finding::Note::text, HasSubstr("500 different addresses or lengths"))));
}

}  // namespace
}  // namespace aicsim::sim
