// Hand-made command streams for the timing model, with no kernel behind them.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <vector>

#include "sim/advice/assess.h"

namespace aicsim::testing {

using isa::Pipe;
using isa::Site;

// One core's commands.
class Script {
 public:
  static constexpr uint64_t kGm = uint64_t{1} << 32;

  isa::Copy& In(uint64_t offset, uint32_t bytes, Site site = Site::Here()) {
    return Add(isa::Copy{site, "in", Pipe::kMte2, {isa::Space::kGm, kGm + offset, bytes}, {isa::Space::kUb, 0, bytes}});
  }
  isa::Copy& Out(uint64_t offset, uint32_t bytes, Site site = Site::Here()) {
    return Add(
        isa::Copy{site, "out", Pipe::kMte3, {isa::Space::kUb, 0, bytes}, {isa::Space::kGm, kGm + offset, bytes}});
  }
  // Holds V for `cycles` on either chip: it is a copy within UB.
  void Work(uint32_t cycles, Site site = Site::Here()) {
    const isa::Region ub{isa::Space::kUb, 0, uint64_t{cycles} * isa::kVectorBytes};
    Add(isa::Copy{site, "work", Pipe::kVector, ub, ub});
  }
  void Tensor(isa::Op op, uint32_t repeats, isa::TensorOp::Operand destination,
              std::vector<isa::TensorOp::Operand> sources, Site site = Site::Here()) {
    Add(isa::TensorOp{.site = site,
                      .api = "tensor",
                      .op = op,
                      .repeats = repeats,
                      .destination = destination,
                      .sources = operands_.emplace_back(std::move(sources))});
  }
  void Set(Pipe from, Pipe to, uint32_t id = 0, Site site = Site::Here()) { Sync(Kind::kSet, from, to, id, site); }
  void Wait(Pipe from, Pipe to, uint32_t id = 0, Site site = Site::Here()) { Sync(Kind::kWait, to, from, id, site); }
  void Barrier(Pipe pipe, Site site = Site::Here()) { Sync(Kind::kBarrier, pipe, Pipe::kAll, 0, site); }
  void Lock(Pipe pipe, Site site = Site::Here()) { Sync(Kind::kLock, pipe, Pipe::kAll, 0, site); }
  void Unlock(Pipe pipe, Site site = Site::Here()) { Sync(Kind::kUnlock, pipe, Pipe::kAll, 0, site); }
  void Signal(Pipe pipe, Site site = Site::Here()) { Sync(Kind::kSignal, pipe, Pipe::kAll, 0, site); }
  void Await(Pipe pipe, uint32_t count, Site site = Site::Here()) {
    Sync(Kind::kAwait, pipe, Pipe::kAll, 0, site).count = count;
  }
  template <class T>
  T& Add(const T& command) {
    return std::get<T>(commands.emplace_back(command));
  }

  // Load, work and store, tile after tile, through `buffers` sets of buffers.
  void Stream(uint64_t in, uint64_t out, uint32_t tiles, uint32_t tile_bytes, uint32_t work_cycles, uint32_t buffers) {
    using enum Pipe;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      const uint32_t id = tile % buffers;
      if (tile >= buffers) Wait(kVector, kMte2, id);
      In(in + uint64_t{tile} * tile_bytes, tile_bytes);
      Set(kMte2, kVector, id);
      Wait(kMte2, kVector, id);
      if (tile >= buffers) Wait(kMte3, kVector, id);
      Work(work_cycles);
      Set(kVector, kMte2, id);
      Set(kVector, kMte3, id);
      Wait(kVector, kMte3, id);
      Out(out + uint64_t{tile} * tile_bytes, tile_bytes);
      Set(kMte3, kVector, id);
    }
  }

  std::deque<isa::Command> commands;

 private:
  using Kind = isa::Sync::Kind;

  isa::Sync& Sync(Kind kind, Pipe pipe, Pipe other, uint32_t id, Site site) {
    return Add(isa::Sync{.site = site, .kind = kind, .pipe = pipe, .other = other, .id = id});
  }

  std::deque<std::vector<isa::TensorOp::Operand>> operands_;
};

// Plays scripts to a timing model, `batch` commands of each core in a round.
class Player : public sim::Feed, public sim::SliceSink {
 public:
  explicit Player(const sim::Chip& chip, const sim::Options& options = {}) : timing_(chip, options) {}

  sim::LaunchProfile Play(int cores, const std::function<void(Script&, uint64_t core)>& write) {
    scripts_ = std::vector<Script>(cores);
    for (int core = 0; core < cores; ++core) {
      write(scripts_[core], core);
      scripts_[core].Add(isa::BlockEnd{});
    }
    slices.clear();
    sim::LaunchProfile launch{.kernel = kernel, .blocks = cores};
    timing_.Begin(cores, threads);
    timing_.Run(*this, launch, this);
    if (assesses) Assess(timing_, launch);
    return launch;
  }

  bool Advance() override {
    bool moved = false;
    for (size_t core = 0; core < scripts_.size(); ++core) {
      std::deque<isa::Command>& commands = scripts_[core].commands;
      for (size_t left = std::min(batch, commands.size()); left > 0; --left, moved = true) {
        timing_.sink(static_cast<int>(core)).Consume(commands.front());
        commands.pop_front();
      }
    }
    return moved;
  }
  bool Finished(int core) const override { return scripts_[core].commands.empty(); }
  void AnswerClock(int /*core*/, sim::Cycles now) override { clock_readings.push_back(now); }
  void Consume(const sim::Slice& slice) override { slices.push_back(slice); }

  size_t batch = 64;
  int threads = 1;
  std::string kernel;
  bool assesses = true;
  std::vector<sim::Slice> slices;
  std::vector<sim::Cycles> clock_readings;

 private:
  sim::Timing timing_;
  std::vector<Script> scripts_;
};

}  // namespace aicsim::testing
