// Races within one core: pipe-race, same-pipe-race, and scalar-cache-race between its scalar unit and its copies.
#pragma once

#include <map>

#include "sim/check/history.h"
#include "sim/check/needless.h"
#include "sim/check/pipe_queues.h"
#include "sim/check/sanitizer.h"
#include "sim/check/scalar_scatters.h"
#include "sim/check/stored_values.h"
#include "sim/check/sweep.h"

namespace aicsim::sim::check {

class CrossCore;

class Races final : public PipeQueues::Runner {
 public:
  Races(const Sanitizer::Launch& launch, isa::Arch arch, int core, CrossCore& cross_core, const StoredValues& values,
        const Reporter& report);

  void Run(Pipe pipe, std::span<const Access> accesses) override;
  void Run(const Sync& sync) override;
  // A scalar access to GM, a flush of the core's cache of it, or a reading of the clock.
  void Run(const isa::ScalarOp& op);
  // The runs of one group of a scatter, in GM.
  void Run(const isa::ScalarOp& group, std::span<const Span> runs);
  // Logs the GM accesses of the first trips without checking each, if none can race. Returns how many it has taken.
  int64_t Skip(const Trips& trips, std::span<const Sweep> sweeps);
  // Threads have fenced their stores, or have read past the cache.
  void NoteOrderByHand(bool publishes, bool polls);
  // After its accesses have run.
  void NoteMmad(const isa::Mmad& mmad);
  // Threads and the scalar unit have passed a flag of their own from one to the other.
  void OrderByHand(Pipe from, Pipe to);
  // Threads read what may have been in their cache since that many waits on other cores.
  void RunCachedRead(Access read, Epoch awaits);
  void EndBlock(bool threads_have_scattered);

  Epoch awaits(Pipe pipe) const { return order_.Before(pipe).awaits; }
  const NeedlessSyncs& needless() const { return needless_; }

 private:
  struct CacheLine {
    Clock filled;        // What had finished when it was read from GM.
    uint64_t dirty = 0;  // A bit for each byte.
    isa::Site site;      // Of the last write.
    const char* api = "";
  };
  using Cache = std::map<int64_t, CacheLine>;  // By address.

  bool IsInOrder(Pipe pipe) const {
    return pipe == Pipe::kScalar || pipe == Pipe::kMte1 || (pipe == Pipe::kVector && vector_in_order_);
  }
  // The accesses up to this clock can neither race with one that the pipe makes now, nor show that a sync is needed.
  Clock Settled(Pipe pipe, isa::Space space) const;
  void Check(Pipe pipe, const Access& access, isa::Site& reported);
  void ReportRace(Pipe pipe, const Access& access, Pipe earlier, const PastAccess& past, Span bytes) const;
  void ReportRaceWithBlock(const Access& access, const Access& past, Span bytes) const;

  void RunPassing(const Access& span, std::span<const Span> runs);
  void Publish();
  CacheLine& Fill(int64_t address);
  void CheckAgainstDirtyLines(const Access& read);
  void CheckCacheTraffic(const Access& access, const Clock& filled);
  void RunCacheTraffic(const Access& access, const CacheLine& line);
  void Flush(Cache::iterator first, Cache::iterator last);

  const bool vector_in_order_;  // Vector functions run one after another.
  const bool auto_sync_;
  const int core_;
  const bool shares_memory_;  // Another core of its group can write its UB or L1.
  CrossCore& cross_core_;
  const StoredValues& values_;
  const Reporter& report_;
  Epochs epochs_;
  bool last_mmad_is_deep_ = false;
  Epoch mte2_at_mte1_barrier_ = 0;
  Order order_;
  NeedlessSyncs needless_;
  History history_;
  Clock earlier_blocks_{};  // The epochs of the blocks that ran on this core before.
  Cache cache_;
  ScatteredElements scattered_;
  bool just_flushed_ = false;
  bool threads_publish_ = false;
  bool threads_poll_ = false;
};

}  // namespace aicsim::sim::check
