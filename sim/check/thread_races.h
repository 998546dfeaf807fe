// Races between threads, to the byte: thread-race within a block, and core-race and stale-cache between the blocks of
// functions that synchronise by hand. Those of other functions are left to the checks that all commands share.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>

#include "isa/record/thread_work.h"
#include "sim/check/reporter.h"
#include "sim/check/thread_order.h"
#include "sim/check/thread_stamps.h"

namespace aicsim::sim::check {

// What a store or an atomic passes on to whoever reads it. `near` is for the threads of `block` alone.
struct Release {
  ThreadOrder::Node wide = 0;
  ThreadOrder::Node near = 0;
  int64_t block = 0;
};
using Releases = std::unordered_map<uint64_t, Release>;  // By address.

// What the functions of a launch that synchronise have in common. Their cores run alone.
struct SharedThreadOrder {
  ThreadOrder order;
  Stamps::Spare spare;
  Stamps gm{spare};
  Releases releases;
};

// The stale-cache of a thread's load, after `writer` has written the bytes `where`.
isa::Fault StaleLoad(isa::Site load, isa::Site write, std::string_view writer, std::string where);

class ThreadRaces {
 public:
  // Of the lanes of a step, by their place among those that take part.
  struct Novelty {
    uint32_t untouched = 0;  // Nothing that is stamped had touched some of their bytes,
    uint32_t unwritten = 0;  // or written them.
  };

  ThreadRaces(int core, SharedThreadOrder& shared, Stamps::Spare& spare, const Reporter& report)
      : core_(core), shared_(shared), spare_(spare), report_(report) {}

  void BeginStretch(const isa::ThreadWork& work, Epoch awaits);
  Novelty Access(const isa::WarpStep& step);
  // A step that is no access.
  void Follow(const isa::WarpStep& step);
  void EndStretch();
  void EndBlock();

  // In the function that is running.
  bool has_found_error() const { return has_found_error_; }
  // Whether a thread of this block has left a release at that address of UB.
  bool HasSignalled(uint64_t address) const { return state_ && state_->ub_releases.contains(address); }

 private:
  struct Warp {
    uint32_t fenced_at = 0;
    uint32_t just_fenced[2] = {};  // In UB and in GM, the lanes that have not stored since their fence.
    ThreadOrder::Node known = 0;
    Release release;
  };
  struct CachedLine {
    uint64_t line = 0;
    uint32_t time = 0;
  };
  // It lasts from a block's first function to the block's end.
  struct State {
    explicit State(Stamps::Spare& spare) : ub(spare), gm(spare) {}

    Stamps ub, gm;
    std::array<Warp, isa::kMaxThreads / isa::kWarpLanes> warps;
    Releases ub_releases;
    ThreadOrder::Node told = 0;  // All of those, which the scalar unit may pass on.
    std::vector<CachedLine> cache;
  };

  uint32_t now() const { return work_->synchronises ? shared_.order.now() : time_; }
  void Meet();
  void Fence(const isa::WarpStep& step);
  template <bool kStores>
  Novelty StampAll(const isa::WarpStep& step, Stamps& stamps, Stamp like);
  Novelty Synchronise(const isa::WarpStep& step, Stamp like);
  void Touch(Cell& cell, Stamp own, uint64_t address, uint32_t place, Novelty& novelty);
  void Compare(Cell& cell, Stamp own, uint64_t address);
  bool Precedes(Stamp other, Stamp own);
  void CheckCache(const Cell& cell, Stamp own, uint64_t address);
  void ReportRace(Stamp other, Stamp own, uint64_t address);
  bool IsNews(const isa::ThreadSite& a, const isa::ThreadSite& b, isa::FaultKind kind, isa::Severity severity);

  const int core_;
  SharedThreadOrder& shared_;
  Stamps::Spare& spare_;
  const Reporter& report_;
  std::optional<State> state_;

  const isa::ThreadWork* work_ = nullptr;
  const isa::WarpStep* step_ = nullptr;
  int64_t block_ = 0;
  Epoch awaits_ = 0;
  uint32_t call_ = 0;
  uint32_t time_ = 0;    // Of a function that does not synchronise.
  uint32_t met_at_ = 0;  // When the block's threads last passed a barrier.
  bool has_found_error_ = false;
  std::set<std::tuple<const isa::ThreadSite*, const isa::ThreadSite*, isa::FaultKind, isa::Severity>> reported_;
};

}  // namespace aicsim::sim::check
