// Checks a SIMT function. It shows the threads' steps to ThreadRaces, and gathers them into accesses for the checks
// that all commands share. It also finds stale-cache within a core, and core-race between scattered accesses.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "sim/check/element_set.h"
#include "sim/check/gm_junk.h"
#include "sim/check/stored_values.h"
#include "sim/check/thread_races.h"

namespace aicsim::sim::check {

// What the threads of all of a launch's cores have in common. It changes only while one core runs alone, or none.
struct SharedThreads {
  // The elements that one site has scattered to or gathered from, in all the blocks that have ended.
  struct Layer {
    Access like;
    Epoch awaits;
    ElementSet elements;
    std::optional<uint64_t> value;  // If it has stored no other.
  };

  SharedThreadOrder order;
  std::set<int64_t> stamped;  // The allocations that functions which synchronise may write.
  std::vector<Layer> layers;
};

class ThreadChecks {
 public:
  // What a stretch of the function means to the other checks.
  struct Effects {
    // A load that may hit a line which was cached after so many waits on other cores.
    struct CachedRead {
      Access read;
      Epoch awaits;
    };

    std::vector<Access> relied_on;  // Bytes that it read, and that the function had not written itself.
    std::vector<Access> accesses;
    std::vector<Shape> written;          // Where an access gives only the span of its writes: these, and the next.
    std::vector<Span> scattered_writes;  // Over what may be junk. The core is running alone.
    std::vector<CachedRead> cached_reads;
    bool publishes = false;  // It orders its stores for other blocks by hand,
    bool polls = false;      // or waits for theirs.
  };

  ThreadChecks(const isa::GlobalMemory& memory, int core, SharedThreads& shared, Stamps::Spare& spare, GmView& junk,
               StoredValues& values, const Reporter& report)
      : memory_(memory),
        shared_(shared),
        junk_(junk),
        values_(values),
        report_(report),
        races_(core, shared.order, spare, report) {}

  // Valid until the next call. `awaits` counts the waits on other cores that pipe V has passed.
  const Effects& Check(const isa::ThreadWork& work, Epoch awaits);
  // A copy or the scalar unit of this core writes GM.
  void NoteWrite(const Access& write) {
    if (!cached_.empty()) Outdate(write);
  }
  bool HasSignalled(uint64_t ub_address) const { return races_.HasSignalled(ub_address); }
  bool has_scattered() const { return !scatters_.empty(); }
  void EndBlock();
  // Compares the scattered accesses of the blocks that have ended with all others. No core is running.
  void Publish();

 private:
  // The bytes of UB that one site has reached, a bit for each.
  struct Bitmap {
    std::vector<uint64_t> words;
    size_t low = SIZE_MAX;
    size_t high = 0;

    void Set(uint64_t address, uint64_t bytes);
    void MoveTo(const Access& like, std::vector<Access>& accesses);
  };
  // Gathers evenly spaced lanes into shapes.
  struct Rows {
    void Add(const Access& like, uint64_t address, int64_t stride, uint32_t count);
    void MoveTo(const Access& like, std::vector<Access>& accesses);
    void Fold(const Access& like, const isa::Region& row);
    void Close(const Access& like);

    std::vector<Span> runs;
    std::array<uint16_t, 256> by_end{};  // A hash table of some of those.
    isa::Region open;                    // Evenly spaced rows. Of rank 0 if there are none.
    uint64_t last = 0;
    std::vector<Access> closed;
  };
  // The scattered accesses of one site to one allocation.
  struct Scatter {
    Access like;
    Epoch awaits;
    ElementSet block;
    ElementSet earlier_blocks;
  };
  // What one site does to one allocation in a stretch.
  struct Target {
    Span allocation;
    Access like;  // Its shape is one element at address 0.
    bool is_stamped = false;
    bool may_hold_junk = false;
    bool needs_only_span = false;  // Nothing in the launch writes it.
    Rows rows;
    Rows unwritten;
    Span span{INT64_MAX, 0};  // Of the lanes that are in no row.
    Scatter* scatter = nullptr;
  };
  struct Reach {
    Bitmap ub;
    Bitmap unwritten_ub;
    std::vector<Target> targets;
  };
  struct Ended {
    SharedThreads::Layer layer;
    int64_t block;
  };

  Access Like(uint16_t site, isa::Space space) const;
  void AddUb(const isa::WarpStep& step);
  Target& TargetOf(const isa::WarpStep& step);
  void AddGm(const isa::WarpStep& step);
  void AddRows(const isa::WarpStep& step, uint32_t places, const Access& like, Rows& rows) const;
  ElementSet& ElementsOf(uint16_t index, Target& target);
  void AddScattered(const isa::WarpStep& step, Target& target);
  void WarnOfJunk(const Access& swap);
  void CollectGm(uint16_t site);
  void CollectUb(uint16_t site);
  void CheckCache(const Access& read);
  void Outdate(const Access& write);

  const isa::GlobalMemory& memory_;
  SharedThreads& shared_;
  GmView& junk_;
  StoredValues& values_;
  const Reporter& report_;
  ThreadRaces races_;
  const isa::ThreadWork* work_ = nullptr;
  int64_t block_ = 0;
  Epoch awaits_ = 0;
  Effects effects_;

  std::vector<Reach> reaches_;                                                      // By site.
  std::map<std::tuple<const isa::ThreadSite*, int64_t, Epoch>, Scatter> scatters_;  // By site, allocation and awaits.
  std::vector<Scatter*> scatter_order_;                                             // As they were first made.
  std::vector<Ended> ended_;

  std::deque<Effects::CachedRead> cached_;  // The latest plain loads of GM.
  std::vector<Access> stale_;               // Writes of their lines since.
};

}  // namespace aicsim::sim::check
