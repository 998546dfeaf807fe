// Loops whose trips are taken in bulk must give the findings and cycles that they give command by command.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "isa/core/core.h"
#include "sim/check/host_checks.h"
#include "sim/launch/device.h"
#include "sim/profile/json.h"

namespace aicsim::sim {
namespace {

using isa::Pipe;
using isa::Region;
using isa::Space;
using isa::Sync;

constexpr int kTileBytes = 256;
constexpr int kMaxTiles = 100;
constexpr int64_t kShareBytes = int64_t{4} * kMaxTiles * kTileBytes;  // Of GM, for each tensor of each block.

// A pipeline over a ring of buffers, with a fault or an oddity here and there. Every block draws the same choices.
class RandomPipeline {
 public:
  RandomPipeline(int seed, uint64_t gm) : random_(seed), gm_(gm) {}

  void Run() {
    const int depth = 1 + Below(3);
    const int tiles = 20 + Below(kMaxTiles - 20);
    const int64_t share = (Rarely() ? 0 : isa::running->block_index) * 2 * kShareBytes;
    const int64_t in = share + kShareBytes / 2;
    const bool mirrors = Rarely();  // In place and backwards, so that only the middle tiles race.
    const int64_t in_stride = Rarely() ? Stride() : kTileBytes;
    const int64_t out_stride = mirrors ? -in_stride : Rarely() ? Stride() : in_stride;
    const int64_t out = mirrors        ? in + tiles * in_stride
                        : Below(3) > 0 ? in + kShareBytes
                                       : in + (Rarely() ? (Below(tiles) - 4) * kTileBytes : 0);
    dropped_line_ = Rarely() ? Below(12) : -1;
    const bool chains = Below(2) == 0;
    const bool peeks = Rarely();
    const bool drains = Rarely();
    const int chatter = Rarely() ? 20 + Below(300) : 0;  // So that the loop lasts several rounds.
    const int filled = Rarely() ? kTileBytes - 32 : kTileBytes;

    if (Rarely()) Scalar(20, Space::kGm, gm_ + out + Below(tiles) * out_stride);
    if (Rarely()) Copy(21, Pipe::kMte3, Ub(9), Gm(in + Below(tiles) * in_stride));
    for (int tile = 0; tile < tiles; ++tile) {
      const int slot = tile % depth;
      if (tile >= depth) Flag(0, Sync::Kind::kWait, Pipe::kMte2, Pipe::kVector, slot);
      Copy(22, Pipe::kMte2, Gm(in + tile * in_stride, filled), Ub(slot, filled));
      Order(1, Pipe::kMte2, Pipe::kVector);
      if (tile >= depth) Flag(2, Sync::Kind::kWait, Pipe::kVector, Pipe::kMte3, slot);
      Compute(23, slot, chains ? 8 : 4 + slot);
      if (peeks) Scalar(24, Space::kUb, Ub(slot).address);
      if (chains) Compute(25, 8, 4 + slot);
      if (tile + depth < tiles) Flag(0, Sync::Kind::kSet, Pipe::kVector, Pipe::kMte2, slot);
      Order(3, Pipe::kVector, Pipe::kMte3);
      Copy(26, Pipe::kMte3, Ub(4 + slot), Gm(out + tile * out_stride));
      if (tile + depth < tiles) Flag(2, Sync::Kind::kSet, Pipe::kMte3, Pipe::kVector, slot);
      for (int i = 0; i < chatter; ++i) Scalar(31, Space::kUb, Ub(11).address + i % 7 * 4, isa::ScalarOp::Kind::kWrite);
      if (drains) Emit(Sync{Line(27)});
    }

    // Whether this races depends on how far back the tile lies.
    const int64_t probed = out + (tiles - 1 - Below(Below(2) == 0 ? 12 : tiles)) * out_stride;
    if (Below(2) == 0) Order(28, Pipe::kVector, Below(2) == 0 ? Pipe::kMte2 : Pipe::kScalar);
    if (Below(3) == 0) Scalar(29, Space::kGm, gm_ + probed);
    if (Below(2) == 0) Copy(30, Pipe::kMte2, Gm(probed), Ub(10));
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }
  bool Rarely() { return Below(8) == 0; }
  int64_t Stride() { return int64_t{Below(9) - 4} * kTileBytes / 2; }

  static isa::Site Line(int line) { return isa::Site::Here("pipeline", 1 + line); }
  static void Emit(const isa::Command& command) { isa::Core::Running().Emit(command); }
  static Region Ub(uint64_t buffer, uint64_t bytes = kTileBytes) { return {Space::kUb, buffer * kTileBytes, bytes}; }
  Region Gm(int64_t offset, uint64_t bytes = kTileBytes) const { return {Space::kGm, gm_ + offset, bytes}; }

  void Flag(int line, Sync::Kind kind, Pipe pipe, Pipe other, uint32_t id) const {
    if (line != dropped_line_) Emit(Sync{.site = Line(line), .kind = kind, .pipe = pipe, .other = other, .id = id});
  }
  void Order(int line, Pipe first, Pipe second) const {
    Flag(line, Sync::Kind::kSet, first, second, 7);
    Flag(line, Sync::Kind::kWait, second, first, 7);
  }
  static void Copy(int line, Pipe pipe, const Region& from, const Region& to) {
    Emit(isa::Copy{Line(line), "copy", pipe, from, to});
  }
  static void Scalar(int line, Space space, uint64_t address, isa::ScalarOp::Kind kind = isa::ScalarOp::Kind::kRead) {
    Emit(isa::ScalarOp{Line(line), "scalar", kind, space, address, 4});
  }
  static void Compute(int line, uint32_t from, uint32_t to) {
    const isa::TensorOp::Operand source{isa::DType::kF32, from * kTileBytes};
    const Region regions[] = {Ub(from), Ub(to)};
    Emit(isa::TensorOp{.site = Line(line),
                       .api = "Abs",
                       .op = isa::Op::kAbs,
                       .repeats = 1,
                       .destination = {isa::DType::kF32, to * kTileBytes},
                       .sources = {&source, 1},
                       .reads = {regions, 1},
                       .writes = {regions + 1, 1},
                       .lanewise = true});
  }

  std::mt19937 random_;
  uint64_t gm_;
  int dropped_line_ = -1;
};

class TripCounter : public LaunchObserver, Observer {
 public:
  int64_t trips = 0;

 private:
  Observer* Watch(int) override { return this; }
  void Consume(const isa::Command&) override {}
  void Repeat(const Trips& repeated) override { trips += repeated.count(); }
};

TEST(Loops, GiveTheSameFindingsAndProfileInBulk) {
  constexpr int kSeeds = 250;
  const Chip chips[] = {Chip::Load("ascend950"), Chip::Load("ascend910b")};
  std::vector<std::byte> memory(8 * kShareBytes);
  TripCounter counter;
  std::map<std::string, int> seen;
  for (const Chip& chip : chips) {
    Device devices[] = {{{.cores = 2, .threads = 1}, chip}, {{.cores = 2, .threads = 1, .memoise = false}, chip}};
    for (Device& device : devices) {
      device.memory().Map(memory.data(), memory.size(), "tensor");
      device.Observe(&counter);
    }
    for (int seed = 0; seed < kSeeds; ++seed) {
      const auto run = [&](Device& device) {
        const uint64_t gm = device.memory().ranges().front().device;
        check::GmJunk& junk = device.host_checks()->junk();
        junk.Mark(check::AddressesOf(device.memory().ranges().front()), false);
        if (seed % 4 == 0) junk.Mark(check::Span{0, 8}.Shifted(gm + kShareBytes / 2 + seed * kTileBytes / 4), true);
        Profile profile = device.Capture([&] {
          device.Launch({.name = "pipeline",
                         .blocks = 1 + seed % 3,
                         .body = [&] { RandomPipeline(seed, gm).Run(); },
                         .auto_sync = seed % 5 > 0});
        });
        ++seen[profile.HasErrors() ? "faulty" : "clean"];
        for (Finding& finding : profile.findings) {
          ++seen[finding.kind];
          // Which of several racing bytes are named, and how many pieces meet, depends on how accesses were folded.
          if (finding.kind.ends_with("race")) finding = {finding.kind, finding.severity, finding.where};
        }
        return ToJson(profile);
      };
      ASSERT_EQ(run(devices[0]), run(devices[1])) << chip.name() << ", seed " << seed;
    }
  }
  EXPECT_GT(counter.trips, 20 * kSeeds);
  for (const char* kind :
       {"clean", "faulty", "pipe-race", "same-pipe-race", "core-race", "uninit-read", "needless-sync"})
    EXPECT_GT(seen[kind], 10) << kind;
}

}  // namespace
}  // namespace aicsim::sim
