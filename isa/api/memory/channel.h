// Signals between cores. Users' files do not include this.
#pragma once

#include "isa/api/state/tensor_state.h"
#include "isa/core/core.h"

namespace aicsim::isa {

// A stream of signals between cores. Its rounds rotate over several counters, so that a core which is ahead does not
// count towards a round that others have yet to finish.
class Channel {
 public:
  enum class Family : uint32_t { kAllCores, kFlag, kBlockEvent, kBlockOrder, kGroup, kWithinGroup, kMatmul };

  // The ways of a flag within a group. Those that name a vector core are followed by the second one's.
  enum Way : uint32_t {
    kAmongVectors,
    kToVectors,
    kFromVector,
    kToOneVector = kFromVector + 2,
    kFromOneVector = kToOneVector + 2
  };
  static constexpr uint32_t kRounds = 16;  // The chip's counters have four bits.

  static Channel WithinGroup(uint32_t way, uint32_t flag, Site site) {
    return {Family::kWithinGroup, static_cast<uint32_t>(Core::Running(site).block_index) << 7 | way << 4 | flag % 16,
            site};
  }
  // If a command's counter belongs to a flag within a group, a bit for each core of the group that must wait for it.
  static uint32_t ReceiversOf(const Sync& sync, Group group) {
    if (group.cubes == 0 || sync.id / kRounds >> 24 != static_cast<uint32_t>(Family::kWithinGroup)) return 0;
    const uint32_t way = sync.id / kRounds >> 4 & 7;
    if (way <= kToVectors) return (1U << group.size()) - 2;
    return way == kToOneVector || way == kToOneVector + 1 ? 2U << (way - kToOneVector) : 1;
  }

  Channel(Family family, uint32_t key, Site site)
      : core_(Core::Running(site)),
        id_((static_cast<uint32_t>(family) << 24 | (key & 0xFFFFFF)) * kRounds),
        site_(site) {}

  void Signal(Pipe pipe) const {
    core_.tensor_state().nddma_cache.BeforeSignal();
    Emit(Sync::Kind::kSignal, pipe, core_.tensor_state().signals_sent[id_]++, 0);
  }
  void Await(Pipe pipe, uint32_t senders) const {
    Emit(Sync::Kind::kAwait, pipe, core_.tensor_state().signals_awaited[id_]++, senders);
  }
  uint32_t id() const { return id_; }
  bool HasSignalled() const { return core_.tensor_state().signals_sent.contains(id_); }
  bool IsAhead() const {
    return HasSignalled() && core_.tensor_state().signals_sent[id_] > core_.tensor_state().signals_awaited[id_];
  }
  bool IsFull() const {
    return HasSignalled() &&
           core_.tensor_state().signals_sent[id_] >= core_.tensor_state().signals_awaited[id_] + kRounds - 1;
  }

 private:
  void Emit(Sync::Kind kind, Pipe pipe, uint32_t round, uint32_t senders) const {
    core_.Emit(Sync{.site = site_,
                    .kind = kind,
                    .pipe = pipe,
                    .origin = Sync::Origin::kLibrary,
                    .id = id_ + round % kRounds,
                    .count = (round / kRounds + 1) * senders});
  }

  Core& core_;
  uint32_t id_;
  Site site_;
};

}  // namespace aicsim::isa
