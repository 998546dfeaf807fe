// Synchronisation: flags, barriers and mutexes between a core's pipes, and signals between cores.
#pragma once

#include <cstdint>

#include "isa/api/memory/buffers.h"

namespace aicsim::isa {

void SetEventFlag(AscendC::HardEvent event, int64_t id, Site site);
void WaitEventFlag(AscendC::HardEvent event, int64_t id, Site site);
void BarrierOn(pipe_t pipe, Site site);
void LockMutex(pipe_t pipe, int64_t id, Site site);
void UnlockMutex(pipe_t pipe, int64_t id, Site site);

// The first `cores` blocks meet; 0 stands for all.
void SyncCores(int64_t cores, pipe_t trigger, pipe_t waiter, Site site);
void SyncCoresByFlags(bool vector_only, pipe_t trigger, pipe_t waiter, Site site);
void SetCrossCoreFlag(int mode, pipe_t pipe, uint32_t id, Site site);
void WaitCrossCoreFlag(int mode, pipe_t pipe, uint32_t id, Site site);
// These count in a workspace in GM.
void SyncCoresInGm(GmRef workspace, UbRef copy, int64_t cores, Site site);
void SignalBlock(GmRef workspace, int32_t block, int32_t event, Site site);
void AwaitBlock(GmRef workspace, int32_t block, int32_t event, Site site);
void ArriveAtGroup(const void* workspace, Site site);
void AwaitGroup(const void* workspace, uint32_t arrivals, Site site);

}  // namespace aicsim::isa

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id, AICSIM_SITE) {
  SetEventFlag(event, id, site);
}
template <HardEvent event>
void WaitFlag(int32_t id, AICSIM_SITE) {
  WaitEventFlag(event, id, site);
}
template <pipe_t pipe>
void PipeBarrier(AICSIM_SITE) {
  BarrierOn(pipe, site);
}

template <pipe_t source, pipe_t target>
class TQueSync {
 public:
  void SetFlag(TEventID id, AICSIM_SITE) { SetEventFlag(kEvent, id, site); }
  void WaitFlag(TEventID id, AICSIM_SITE) { WaitEventFlag(kEvent, id, site); }

 private:
  static constexpr auto kEvent = static_cast<HardEvent>(aicsim::isa::PipePair(source, target));
};

class Mutex {
 public:
  template <pipe_t pipe>
  static void Lock(int32_t id, AICSIM_SITE) {
    LockMutex(pipe, id, site);
  }
  template <pipe_t pipe>
  static void Unlock(int32_t id, AICSIM_SITE) {
    UnlockMutex(pipe, id, site);
  }
};

// The model's scalar unit finishes each access before it starts the next, so this order always holds.
enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT>
void DataSyncBarrier() {}

// Launches never overlap in the model, so a task has always ended before the next one starts.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {}
template <bool = false>
void WaitPreTaskEnd() {}

// Between cores. The calls that take workspaces check them, and then use counters of the model instead.

struct SyncAllConfig {
  pipe_t triggerPipe = PIPE_ALL;
  pipe_t waitPipe = PIPE_ALL;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG;

template <bool vector_only = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll(AICSIM_SITE) {
  SyncCoresByFlags(vector_only, config.triggerPipe, config.waitPipe, site);
}
template <bool = true>
void SyncAll(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>& copy, int32_t cores = 0, AICSIM_SITE) {
  SyncCoresInGm(workspace, copy, cores, site);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, AICSIM_SITE) {
  SetCrossCoreFlag(mode, pipe, id, site);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, AICSIM_SITE) {
  WaitCrossCoreFlag(mode, pipe, id, site);
}

template <pipe_t pipe>
void NotifyEvent(uint16_t id, AICSIM_SITE) {
  SetCrossCoreFlag(2, pipe, id, site);
}
inline void WaitEvent(uint16_t id, AICSIM_SITE) { WaitCrossCoreFlag(2, PIPE_S, id, site); }

template <bool = true>
void IBSet(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
           AICSIM_SITE) {
  SignalBlock(workspace, block, event, site);
}
template <bool = true>
void IBWait(const GlobalTensor<int32_t>& workspace, const LocalTensor<int32_t>&, int32_t block, int32_t event,
            AICSIM_SITE) {
  AwaitBlock(workspace, block, event, site);
}

void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, AICSIM_SITE);
void WaitPreBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, AICSIM_SITE);
void NotifyNextBlock(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, AICSIM_SITE);

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode>
class GroupBarrier {
 public:
  GroupBarrier(const uint8_t* workspace, uint32_t arrivals, uint32_t waiters)
      : workspace_(workspace), arrivals_(arrivals), waiters_(waiters) {}

  void Arrive(uint32_t, AICSIM_SITE) { ArriveAtGroup(workspace_, site); }
  void Wait(uint32_t, AICSIM_SITE) { AwaitGroup(workspace_, arrivals_, site); }
  uint64_t GetWorkspaceLen() const { return uint64_t{512} * (arrivals_ > waiters_ ? arrivals_ : waiters_); }

 private:
  const uint8_t* workspace_;
  uint32_t arrivals_;
  uint32_t waiters_;
};

}  // namespace AscendC
