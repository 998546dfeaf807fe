// Happens-before among one core's pipes, as vector clocks.
//
// A pipe's work is cut into epochs by the core's flags, locks and barriers. A clock gives, for each pipe, the last
// epoch that is known to have finished. One more entry does the same for the core's waits on other cores.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "isa/record/command.h"

namespace aicsim::sim::check {

using isa::ByPipe;
using isa::kPipes;
using isa::Pipe;
using isa::Sync;

using Epoch = uint32_t;
inline constexpr Epoch kForever = ~Epoch{0};

// A clock's entries for the pipes are a few vectors of the host.
inline constexpr size_t kClockLanes = std::bit_ceil<size_t>(isa::kPipeCount);
using PipeEpochs = isa::ById<Pipe, Epoch, kClockLanes>;

struct Clock : PipeEpochs {
  Epoch awaits = 0;

  void Join(const Clock& other) {
    for (size_t i = 0; i < kClockLanes; i += kLanes) Blend(i, lanes(i) < other.lanes(i), other.lanes(i));
    awaits = std::max(awaits, other.awaits);
  }
  // To the earlier of the two epochs of each pipe.
  void Lower(const Clock& other) {
    for (size_t i = 0; i < kClockLanes; i += kLanes) Blend(i, lanes(i) > other.lanes(i), other.lanes(i));
  }
  // Takes one pipe's epoch from `other`, plus `ahead`.
  void Take(Pipe pipe, const Clock& other, Epoch ahead = 0) {
    const size_t first = static_cast<size_t>(pipe) / kLanes * kLanes;
    Blend(first, Lanes{0, 1, 2, 3} == static_cast<Epoch>(pipe) % Epoch{kLanes}, other.lanes(first) + ahead);
  }
  bool operator==(const Clock&) const = default;

 private:
  // They are always written together: a copy that follows the store of just one would stall the host.
  static constexpr size_t kLanes = 4;
  using Lanes = Epoch __attribute__((vector_size(kLanes * sizeof(Epoch))));
  Lanes lanes(size_t first) const {
    Lanes some;
    std::memcpy(&some, data() + first, sizeof(some));
    return some;
  }
  void Blend(size_t first, auto where, Lanes others) {
    const Lanes blended = where ? others : lanes(first);
    std::memcpy(data() + first, &blended, sizeof(blended));
  }
};

// Numbers the epochs.
class Epochs {
 public:
  // The epoch of work that the pipe is given now.
  Epoch Open(Pipe pipe) {
    now_.Take(pipe, sealed_, 1);
    return now_[pipe];
  }
  Epoch OpenAwait() { return ++now_.awaits; }
  // Later work belongs to later epochs.
  const Clock& Seal() { return sealed_ = now_; }
  const Clock& now() const { return now_; }

 private:
  Clock now_{};
  Clock sealed_{};
};

inline constexpr uint32_t kFlagIds = 64;
inline constexpr uint32_t kFlags = isa::kPipeCount * isa::kPipeCount * kFlagIds;
inline constexpr uint32_t kMutexes = 32;
// Far more than the chip's queues hold: by then a full queue has stopped the scalar unit for good.
inline constexpr size_t kMaxHeldSteps = 512;

inline Pipe SourceOf(const Sync& flag) { return flag.kind == Sync::Kind::kSet ? flag.pipe : flag.other; }
inline Pipe TargetOf(const Sync& flag) { return flag.kind == Sync::Kind::kSet ? flag.other : flag.pipe; }
inline uint32_t FlagOf(const Sync& flag) {
  const uint32_t pair = static_cast<uint32_t>(SourceOf(flag)) * isa::kPipeCount + static_cast<uint32_t>(TargetOf(flag));
  return flag.id % kFlagIds * isa::kPipeCount * isa::kPipeCount + pair % (isa::kPipeCount * isa::kPipeCount);
}

// No queue signals from V to S, so a library call that does is reading a register of the vector unit.
inline bool AwaitsVectorResult(const Sync& sync) {
  return sync.origin == Sync::Origin::kLibrary && sync.kind == Sync::Kind::kSet && sync.pipe == Pipe::kVector &&
         sync.other == Pipe::kScalar;
}

// A table with `kKeys` keys, of which a kernel uses few.
template <class T, uint32_t kKeys>
class Sparse {
 public:
  [[gnu::always_inline]] T& operator[](uint32_t key) {
    if (key >= slots_.size() || slots_[key] == 0) [[unlikely]]
      Use(key);
    return used_[slots_[key] - 1];
  }
  std::vector<T>& used() { return used_; }
  const std::vector<T>& used() const { return used_; }

 private:
  [[gnu::noinline]] void Use(uint32_t key) {
    if (key >= slots_.size()) slots_.resize(std::min(key + key / 4 + 1, kKeys));
    used_.emplace_back();
    slots_[key] = used_.size();
  }

  std::vector<T> used_;
  std::vector<uint16_t> slots_;  // One more than a key's index in `used_`.
};

class Order {
 public:
  // What has finished before anything that the pipe is given from now on can start.
  const Clock& Before(Pipe pipe) const { return before_[pipe]; }

  // What has finished once the pipe has drained.
  Clock After(Pipe pipe, const Clock& now) const {
    if (pipe == Pipe::kAll) return now;
    Clock clock = before_[pipe];
    clock.Take(pipe, now);
    return clock;
  }

  // The scalar unit issues all work, so every pipe waits for what it waits for.
  void Learn(Pipe pipe, const Clock& clock) {
    if (pipe != Pipe::kScalar && pipe != Pipe::kAll) return before_[pipe].Join(clock);
    for (Clock& before : before_) before.Join(clock);
  }

  // Takes a flag, lock or barrier whose turn has come: a wait follows its set.
  void Apply(const Sync& sync, const Clock& now) {
    switch (sync.kind) {
      case Sync::Kind::kSet:
        sent_[FlagOf(sync)] = After(sync.pipe, now);
        return;
      case Sync::Kind::kWait:
        return Learn(sync.pipe, sent_[FlagOf(sync)]);
      case Sync::Kind::kBarrier:
        return Learn(sync.pipe, After(sync.pipe, now));
      case Sync::Kind::kUnlock:
        sent_[ChannelOf(sync.id, sync.pipe)] = After(sync.pipe, now);
        return;
      case Sync::Kind::kLock:
        // Documented: a lock does not wait for its own pipe's unlock.
        for (const Pipe holder : kPipes) {
          if (holder != sync.pipe) Learn(sync.pipe, sent_[ChannelOf(sync.id, holder)]);
        }
        return;
      case Sync::Kind::kSignal:
      case Sync::Kind::kAwait:
        return;
    }
  }

  // Appends every clock that it holds.
  void List(std::vector<Clock>& clocks) const {
    clocks.insert(clocks.end(), before_.begin(), before_.end());
    clocks.insert(clocks.end(), sent_.used().begin(), sent_.used().end());
  }

 private:
  // A channel is a flag, or a mutex as one pipe unlocks it.
  static constexpr uint32_t kChannels = kFlags + kMutexes * isa::kPipeCount;
  static uint32_t ChannelOf(uint32_t mutex, Pipe pipe) {
    return kFlags + mutex % kMutexes * isa::kPipeCount + static_cast<uint32_t>(pipe);
  }

  ByPipe<Clock> before_{};
  Sparse<Clock, kChannels> sent_;  // The last clock on each channel.
};

}  // namespace aicsim::sim::check
