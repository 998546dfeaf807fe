#include "sim/stream/loop_finder.h"

#include <gtest/gtest.h>

#include <random>

namespace aicsim::sim {
namespace {

// Commands as pairs: a line, and the GM address of a copy or 0 for a barrier.
using Program = std::vector<std::pair<int, uint64_t>>;

struct Unroller : Observer {
  void Consume(const isa::Command& command) override {
    EXPECT_FALSE(in_loop);
    Note(command);
    ++singles;
  }
  void Repeat(const Trips& trips) override {
    EXPECT_GT(trips.count(), 0);
    in_loop = true;
    trips.ForEachCommand([this](const isa::Command& command) { Note(command); });
  }
  void EndLoop() override { in_loop = false; }

  void Note(const isa::Command& command) {
    const auto* copy = std::get_if<isa::Copy>(&command);
    seen.emplace_back(copy != nullptr ? copy->site.line() : std::get<isa::Sync>(command).site.line(),
                      copy != nullptr ? copy->source.address : 0);
  }

  Program seen;
  size_t singles = 0;
  bool in_loop = false;
};

// How many commands came one by one. All must arrive, in order.
size_t SinglesOf(const Program& program, size_t round = 4096) {
  Unroller observer;
  LoopFinder finder;
  finder.Reset(observer, true);
  for (size_t done = 0; const auto& [line, address] : program) {
    const isa::Site site = isa::Site::Here("program", line);
    const isa::Command command =
        address == 0 ? isa::Command(isa::Sync{site})
                     : isa::Copy{site, "copy", isa::Pipe::kMte2, {isa::Space::kGm, address, 32}, {.run_bytes = 32}};
    if (!std::visit([&](const auto& any) { return finder.Continues(any); }, command)) finder.Pass(command);
    if (++done % round == 0) finder.PassWholeTrips();
  }
  finder.Flush();
  EXPECT_FALSE(observer.in_loop);
  EXPECT_EQ(observer.seen, program);
  return observer.singles;
}

void AppendNest(std::mt19937& random, int depth, uint64_t address, Program& program) {
  const uint32_t seed = random();
  const uint64_t stride = random() % 3 * 64;
  for (int trip = 0, trips = 1 + static_cast<int>(random() % 12); trip < trips; ++trip) {
    std::mt19937 body(random() % 16 == 0 ? random() : seed);
    for (int i = 1 + static_cast<int>(body() % 4); i > 0; --i) {
      const uint32_t choice = body() % 3;
      if (choice == 0 && depth > 0) {
        AppendNest(body, depth - 1, address + trip * stride, program);
      } else {
        program.emplace_back(1 + body() % 6, choice == 1 ? address + trip * stride : 0);
      }
    }
  }
}

TEST(LoopFinder, PassesOnExactlyWhatItWasGiven) {
  size_t singles = 0;
  size_t commands = 0;
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    Program program;
    AppendNest(random, 3, 4096, program);
    singles += SinglesOf(program, 5 + seed);
    commands += program.size();
  }
  EXPECT_LT(singles, commands * 3 / 4);
}

TEST(LoopFinder, FindsALongTripWhoseCommandsRecurWithinIt) {
  Program program = {{1, 0}};
  for (uint64_t tile = 1; tile <= 50; ++tile) {
    for (int row = 0; row < 1000; ++row) program.insert(program.end(), {{1, 0}, {10 + row, 0}, {1, 0}});
    program.emplace_back(2, tile * 64);
  }
  EXPECT_LT(SinglesOf(program), program.size() / 20);
}

TEST(LoopFinder, FindsTheLoopAroundAShortOne) {
  Program program;
  for (uint64_t row = 1; row <= 100; ++row) {
    for (uint64_t tile = 0; tile < 3; ++tile) program.insert(program.end(), {{1, row * 4096 + tile * 32}, {2, 0}});
    program.emplace_back(3, 0);
  }
  EXPECT_LT(SinglesOf(program), program.size() / 20);
}

}  // namespace
}  // namespace aicsim::sim
