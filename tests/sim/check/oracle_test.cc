// Compares the sanitizer with brute force: sets of bytes, and a graph of every command's start and end.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <bitset>
#include <map>
#include <random>
#include <set>

#include "sim/check/sanitizer.h"
#include "sim/check/shape.h"

namespace aicsim::sim {
namespace {

using isa::Pipe;
using isa::Region;
using isa::Space;
using isa::Sync;
using Kind = Sync::Kind;

constexpr int kSpaceBytes = 512;
using ByteSet = std::bitset<kSpaceBytes>;

isa::Site Line(int line) { return isa::Site::Here("program", line); }

constexpr int kVectorCorePipes = 4;  // They come first in the table.

class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}
  int Below(int limit) { return static_cast<int>(engine_() % limit); }
  Pipe AnyPipe() { return static_cast<Pipe>(Below(kVectorCorePipes)); }

  // Within 128 bytes either side of `middle`.
  Region Near(uint64_t middle, int most_axes) {
    Region region{.address = middle + Below(32), .run_bytes = 1U + Below(8), .rank = Below(most_axes + 1)};
    for (int i = 0; i < region.rank; ++i) region.axes[i] = {1U + Below(3), Below(17) - 4};
    return region;
  }

 private:
  std::mt19937 engine_;
};

void Mark(const Region& region, int rank, uint64_t address, ByteSet& bytes) {
  for (uint64_t i = 0; i < (rank == 0 ? region.run_bytes : region.axes[rank - 1].count); ++i) {
    if (rank == 0) bytes.set((address + i) % kSpaceBytes);
    if (rank > 0) Mark(region, rank - 1, address + i * region.axes[rank - 1].stride_bytes, bytes);
  }
}

ByteSet BytesOf(const Region& region) {
  ByteSet bytes;
  Mark(region, region.rank, region.address, bytes);
  return bytes;
}

ByteSet BytesOf(const check::Shape& shape) {
  ByteSet bytes;
  shape.ForEachRun({0, kSpaceBytes}, [&](check::Span run) {
    for (int64_t i = run.begin; i < run.end; ++i) bytes.set(i);
  });
  return bytes;
}

TEST(Shape, MeetsAndAbsorbsAsItsBytesDo) {
  Random random(1);
  int met = 0;
  int absorbed = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Region first = random.Near(128, 3);
    Region second = trial % 2 == 0 ? random.Near(128, 3) : first;
    second.address += random.Below(12);
    if (trial % 4 == 1 && second.rank > 0) second.axes[random.Below(second.rank)].count = 1 + random.Below(3);
    check::Shape shape(first);
    ASSERT_EQ(BytesOf(shape), BytesOf(first));
    const ByteSet common = BytesOf(first) & BytesOf(second);
    const std::optional<check::Span> found = shape.Meet(check::Shape(second));
    ASSERT_EQ(found.has_value(), common.any()) << trial;
    if (found) {
      ASSERT_EQ((BytesOf(check::Shape(*found)) & common).count(), found->size()) << trial;
    }
    const bool absorbs = shape.Absorb(check::Shape(second));
    ASSERT_EQ(BytesOf(shape), absorbs ? BytesOf(first) | BytesOf(second) : BytesOf(first)) << trial;
    met += found ? 1 : 0;
    absorbed += absorbs ? 1 : 0;
  }
  EXPECT_GT(met, 2000);
  EXPECT_GT(absorbed, 2000);
}

// One line of a loop's body: a sync, or work that reads one region and writes another.
struct Statement {
  std::optional<Sync> sync;
  Pipe pipe = Pipe::kScalar;
  Region read;
  Region write;
  int bytes_per_trip = 0;
  int gm_bytes_per_core = 0;
};

struct Program {
  isa::Arch arch;
  int cores;
  int trips;
  std::vector<Statement> body;
  bool ub_moves = true;

  // The statement as a core runs it in one trip.
  Statement At(int line, int core, int trip) const {
    Statement statement = body[line];
    for (Region* region : {&statement.read, &statement.write}) {
      if (region->space == Space::kGm) region->address += core * statement.gm_bytes_per_core;
      if (region->space == Space::kGm || ub_moves) region->address += trip * statement.bytes_per_trip;
    }
    if (statement.sync) {
      statement.sync->site = Line(line + 1);
      statement.sync->count = cores * (trip + 1);
    }
    return statement;
  }
};

Statement RandomWork(Random& random, Pipe pipe, uint64_t gm) {
  const auto region = [&](bool in_gm) {
    Region region = random.Near((in_gm ? gm : 0) + 64 + 40 * random.Below(3), pipe == Pipe::kScalar ? 0 : 2);
    region.space = in_gm ? Space::kGm : Space::kUb;
    return region;
  };
  Statement work{
      {}, pipe, region(pipe == Pipe::kMte2), region(pipe == Pipe::kMte3), random.Below(3) * 2, random.Below(3) * 30};
  if (pipe == Pipe::kScalar) (random.Below(2) == 0 ? work.read : work.write).run_bytes = 0;
  return work;
}

Program RandomProgram(int seed, uint64_t gm) {
  Random random(seed);
  Program program{seed % 2 == 0 ? isa::Arch::k950 : isa::Arch::k910B, seed % 3 == 0 ? 3 : 1, 1 + random.Below(20)};
  std::vector<Statement>& body = program.body;
  const auto sync = [&](Kind kind, Pipe pipe, Pipe other = Pipe::kAll, uint32_t id = 0) {
    body.push_back({Sync{.kind = kind, .pipe = pipe, .other = other, .id = id}});
  };
  const auto work = [&](Pipe pipe) { body.push_back(RandomWork(random, pipe, gm)); };
  const Pipe awaiter = random.AnyPipe();
  for (uint32_t id = 0; id < 12; ++id) {
    const Pipe pipe = random.AnyPipe();
    const auto other = static_cast<Pipe>((static_cast<int>(pipe) + 1 + random.Below(3)) % kVectorCorePipes);
    const int choice = random.Below(12);
    if (choice < 4) {
      work(pipe);
    } else if (choice < 8) {
      const bool waits_first = choice == 7 && other != Pipe::kScalar;
      if (waits_first) sync(Kind::kWait, other, pipe, id);
      if (!waits_first) sync(Kind::kSet, pipe, other, id);
      if (random.Below(2) == 0) work(random.AnyPipe());
      if (waits_first) sync(Kind::kSet, pipe, other, id);
      if (!waits_first) sync(Kind::kWait, other, pipe, id);
    } else if (choice < 10) {
      sync(Kind::kBarrier, pipe == Pipe::kScalar ? Pipe::kAll : pipe);
    } else if (choice == 10 || program.cores == 1) {
      const int mutex = random.Below(2);
      sync(Kind::kLock, pipe, Pipe::kAll, mutex);
      work(pipe);
      sync(Kind::kUnlock, pipe, Pipe::kAll, mutex);
    } else {
      sync(Kind::kSignal, pipe, Pipe::kAll, id);
      sync(Kind::kAwait, awaiter, Pipe::kAll, id);
    }
  }
  return program;
}

// A kind of race, and its two lines in order.
using Race = std::tuple<std::string, int, int>;

class Oracle {
 public:
  explicit Oracle(const Program& program, int dropped_line = -1) : program_(program), cores_(program.cores) {
    for (int trip = 0; trip < program.trips; ++trip) {
      for (int line = 0; line < std::ssize(program.body); ++line) {
        for (int core = 0; core < program.cores && line != dropped_line; ++core) Add(core, line, trip);
      }
    }
    for (const Work& b : work_) {
      for (const Work& a : work_) {
        if (&a < &b) Compare(a, b);
      }
    }
  }

  std::set<Race> races;
  int racing_pairs = 0;

 private:
  using Events = std::bitset<4096>;

  struct Work {
    int core, line;
    Pipe pipe;
    int start, end;
    std::array<ByteSet, 2> reads, writes;  // By Space.
  };
  struct Core {
    std::array<int, kVectorCorePipes> gates{};  // What each pipe's next command starts after.
    std::array<int, kVectorCorePipes> drained{};
    std::map<std::pair<int, Pipe>, int> unlocks;
  };

  int Event(std::vector<int> causes) {
    causes_.push_back(std::move(causes));
    return static_cast<int>(causes_.size()) - 1;
  }
  // An event that its name stands for, whether its causes come before or after its effects in the program.
  int Named(uint32_t id, int trip, int core) {
    const auto [at, is_new] = named_.try_emplace({id, trip, core});
    return is_new ? at->second = Event({}) : at->second;
  }

  void Add(int index, int line, int trip) {
    const Statement statement = program_.At(line, index, trip);
    Core& core = cores_[index];
    const Pipe pipe = statement.sync ? statement.sync->pipe : statement.pipe;
    const int p = pipe == Pipe::kAll ? 0 : static_cast<int>(pipe);
    int& gate = core.gates[p];
    gate = Event({gate, core.gates[0]});
    if (!statement.sync) {
      Work& work = work_.emplace_back(index, line + 1, pipe, gate, Event({gate}));
      work.reads[static_cast<int>(statement.read.space)] = BytesOf(statement.read);
      work.writes[static_cast<int>(statement.write.space)] = BytesOf(statement.write);
      core.drained[p] = Event({core.drained[p], work.end});
      return;
    }
    const Sync& sync = *statement.sync;
    const int name = Named(sync.id, trip, sync.kind == Kind::kSignal || sync.kind == Kind::kAwait ? -1 : index);
    std::vector<int>& causes = causes_[sync.kind == Kind::kSet || sync.kind == Kind::kSignal ? name : gate];
    if (sync.kind == Kind::kSet || sync.kind == Kind::kSignal) causes.insert(causes.end(), {gate, core.drained[p]});
    if (sync.kind == Kind::kWait || sync.kind == Kind::kAwait) causes.push_back(name);
    for (int q = 0; q < kVectorCorePipes; ++q) {
      if (sync.kind == Kind::kBarrier && (q == p || pipe == Pipe::kAll)) causes.push_back(core.drained[q]);
      if (sync.kind == Kind::kBarrier && q != p && pipe == Pipe::kAll) causes.push_back(core.gates[q]);
      if (sync.kind == Kind::kLock && q != p) causes.push_back(core.unlocks[{sync.id, static_cast<Pipe>(q)}]);
    }
    if (sync.kind == Kind::kUnlock) core.unlocks[{sync.id, pipe}] = Event({gate, core.drained[p]});
  }

  const Events& Before(int event) {
    before_.resize(causes_.size());
    if (!before_[event][event]) {
      before_[event].set(event);
      for (const int cause : causes_[event]) before_[event] |= Before(cause);
    }
    return before_[event];
  }

  void Compare(const Work& a, const Work& b) {
    if (Before(b.start)[a.end] || Before(a.start)[b.end]) return;
    const bool same_pipe = a.core == b.core && a.pipe == b.pipe;
    if (same_pipe && (a.pipe == Pipe::kScalar || (a.pipe == Pipe::kVector && program_.arch == isa::Arch::k950))) return;
    const auto conflict = [&](int space) {
      return (a.writes[space] & (b.reads[space] | b.writes[space])).any() || (a.reads[space] & b.writes[space]).any();
    };
    if (!(a.core == b.core && conflict(0)) && !conflict(1)) return;
    races.emplace(a.core != b.core ? "core-race"
                  : same_pipe      ? "same-pipe-race"
                                   : "pipe-race",
                  std::min(a.line, b.line), std::max(a.line, b.line));
    ++racing_pairs;
  }

  const Program& program_;
  std::vector<Core> cores_;
  std::vector<std::vector<int>> causes_{1};
  std::vector<Events> before_;
  std::map<std::tuple<uint32_t, int, int>, int> named_;
  std::vector<Work> work_;
};

void Deliver(const Statement& statement, isa::Site site, isa::Sink& sink) {
  if (statement.sync) return sink.Consume(*statement.sync);
  if (statement.pipe != Pipe::kScalar)
    return sink.Consume(isa::Copy{site, "copy", statement.pipe, statement.read, statement.write});
  const bool reads = statement.read.run_bytes > 0;
  const Region& region = reads ? statement.read : statement.write;
  sink.Consume(isa::ScalarOp{site, "scalar", reads ? isa::ScalarOp::Kind::kRead : isa::ScalarOp::Kind::kWrite,
                             Space::kUb, region.address, static_cast<uint32_t>(region.run_bytes)});
}

class Streams : public ::testing::Test {
 protected:
  // GM is never touched, so it needs no bytes behind it.
  Streams() { memory_.Map(&memory_, uint64_t{1} << 40, "tensor"); }

  uint64_t gm() const { return memory_.ranges().front().device; }

  // Runs the cores in step, and calls `after_trip` as it goes.
  void Check(const Program& program, const std::function<void(int)>& after_trip = [](int) {}) {
    static const Chip chips[] = {Chip::Load("ascend950"), Chip::Load("ascend910b")};
    races_.clear();
    needless_.clear();
    Sanitizer sanitizer(chips[program.arch == isa::Arch::k950 ? 0 : 1], junk_);
    sanitizer.Begin(
        {program.cores, program.cores, {}, 1, false, &memory_, [this](int, const isa::Fault& fault) { Keep(fault); }});
    for (int trip = 0; trip < program.trips; ++trip) {
      for (int line = 0; line < std::ssize(program.body); ++line) {
        for (int core = 0; core < program.cores; ++core)
          Deliver(program.At(line, core, trip), Line(line + 1), sanitizer.sink(core));
      }
      sanitizer.EndRound();
      after_trip(trip);
    }
    for (int core = 0; core < program.cores; ++core) sanitizer.sink(core).Consume(isa::BlockEnd{});
    sanitizer.Finish(true);
    sanitizer.Advise();
  }

  void Keep(const isa::Fault& fault) {
    if (fault.kind == isa::FaultKind::kUninitRead) return;
    if (fault.kind == isa::FaultKind::kNeedlessSync) {
      needless_.insert(fault.site.line());
    } else {
      const auto [low, high] = std::minmax({fault.site.line(), fault.notes.at(0).site.line()});
      races_.emplace(Info(fault.kind).name, low, high);
    }
  }

  isa::GlobalMemory memory_;
  check::GmJunk junk_;
  std::set<Race> races_;
  std::set<int> needless_;
};

TEST_F(Streams, RacesAreThoseOfTheOracle) {
  std::map<std::string, int> seen;
  for (int seed = 0; seed < 300; ++seed) {
    const Program program = RandomProgram(seed, gm());
    Check(program);
    ASSERT_EQ(races_, Oracle(program).races) << "seed " << seed;
    for (const Race& race : races_) ++seen[std::get<0>(race)];
    seen["none"] += races_.empty() ? 1 : 0;
  }
  for (const char* kind : {"pipe-race", "same-pipe-race", "core-race", "none"}) EXPECT_GT(seen[kind], 10) << kind;
}

TEST_F(Streams, ABarrierIsNeedlessExactlyIfDroppingItAddsNoRace) {
  int counts[2] = {};
  for (int seed = 1; seed < 300; seed += 3) {  // Of one core.
    const Program program = RandomProgram(seed, gm());
    Check(program);
    const int racing_pairs = Oracle(program).racing_pairs;
    for (int line = 0; line < std::ssize(program.body); ++line) {
      const std::optional<Sync>& sync = program.body[line].sync;
      if (!sync || sync->kind != Kind::kBarrier) continue;
      const bool needless = Oracle(program, line).racing_pairs == racing_pairs;
      ASSERT_EQ(needless_.contains(line + 1), needless) << "seed " << seed << ", line " << line + 1;
      ++counts[needless ? 1 : 0];
    }
  }
  EXPECT_THAT(counts, ::testing::Each(::testing::Gt(20)));
}

TEST_F(Streams, RowsAtRandomPlacesAreCheckedExactlyInLittleMemory) {
  constexpr int kRows = 20000;
  static const Chip chip = Chip::Load("ascend950");
  const auto row = [&](int core, uint64_t i) { return gm() + (2 * (i * (i + 1) / 2 % (1 << 20)) + core) * 128; };
  for (const uint64_t gap : {64, 63}) {
    races_.clear();
    Sanitizer sanitizer(chip, junk_);
    sanitizer.Begin({2, 2, {}, 1, false, &memory_, [this](int, const isa::Fault& fault) { Keep(fault); }});
    const auto copy = [&](int core, int line, Pipe pipe, uint64_t address, uint64_t bytes) {
      const Region in_gm{Space::kGm, address, bytes};
      const Region in_ub{Space::kUb, pipe == Pipe::kMte2 ? 0U : 64U, bytes};
      sanitizer.sink(core).Consume(pipe == Pipe::kMte2 ? isa::Copy{Line(line), "in", pipe, in_gm, in_ub}
                                                       : isa::Copy{Line(line), "out", pipe, in_ub, in_gm});
    };
    for (const int core : {0, 1}) {
      sanitizer.sink(core).Consume(isa::ScalarOp{Line(9), "fill", isa::ScalarOp::Kind::kWrite, Space::kUb, 64, 64});
      sanitizer.sink(core).Consume(isa::Sync{.origin = isa::Sync::Origin::kLibrary});
    }
    const size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    for (int i = 0; i < kRows; ++i) {
      for (const int core : {0, 1}) copy(core, 1, Pipe::kMte3, row(core, i), 64);
    }
    EXPECT_LT(mallinfo2().uordblks + mallinfo2().hblkhd, before + size_t{2} * kRows * 40);

    copy(0, 2, Pipe::kMte2, row(0, 100) + gap, 8);
    copy(0, 3, Pipe::kMte3, row(1, 7000) + gap, 8);
    for (const int core : {0, 1}) sanitizer.sink(core).Consume(isa::BlockEnd{});
    sanitizer.Finish(true);
    EXPECT_EQ(races_, (gap == 64 ? std::set<Race>{} : std::set<Race>{{"pipe-race", 1, 2}, {"core-race", 1, 3}}));
  }
}

TEST_F(Streams, MemoryDoesNotGrowWithInterleavedTilesOrWithBarriersBetweenCores) {
  constexpr int kCores = 4;
  constexpr int kTile = 256;
  const auto sync = [](Kind kind, Pipe pipe, Pipe other = Pipe::kAll) {
    return Statement{Sync{.kind = kind, .pipe = pipe, .other = other}};
  };
  const auto tile = [](Space space, uint64_t address) { return Region{space, address, 48, 1, {{{4, 64}}}}; };
  for (const bool with_barrier : {false, true}) {
    Program program{isa::Arch::k950,
                    kCores,
                    4000,
                    {{{}, Pipe::kMte2, tile(Space::kGm, gm()), tile(Space::kUb, 0), kCores * kTile, kTile},
                     sync(Kind::kSet, Pipe::kMte2, Pipe::kMte3),
                     sync(Kind::kWait, Pipe::kMte3, Pipe::kMte2),
                     {{}, Pipe::kMte3, tile(Space::kUb, 0), tile(Space::kGm, gm() + (1 << 30)), kCores * kTile, kTile},
                     sync(Kind::kSet, Pipe::kMte3, Pipe::kMte2),
                     sync(Kind::kWait, Pipe::kMte2, Pipe::kMte3)}};
    program.ub_moves = false;
    if (with_barrier) {
      program.body.insert(program.body.end(), {sync(Kind::kBarrier, Pipe::kAll), sync(Kind::kSignal, Pipe::kScalar),
                                               sync(Kind::kAwait, Pipe::kScalar)});
    }
    size_t peaks[2] = {};
    Check(program, [&](int trip) {
      size_t& peak = peaks[trip < 400 ? 0 : 1];
      peak = std::max(peak, mallinfo2().uordblks + mallinfo2().hblkhd);
    });
    EXPECT_THAT(races_, ::testing::IsEmpty());
    EXPECT_LE(peaks[1], peaks[0] + 4096) << "with barrier: " << with_barrier;
  }
}

}  // namespace
}  // namespace aicsim::sim
