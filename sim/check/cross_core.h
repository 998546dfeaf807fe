// What only all the cores together show: core-race, scalar-cache-race between cores, atomic-order and
// unwritten-output.
//
// Cores only log their GM accesses while they run. The logs are compared when no core is running, in core order, so no
// finding depends on the host's threads.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "sim/check/group_flags.h"
#include "sim/check/history.h"
#include "sim/check/sanitizer.h"
#include "sim/check/stored_values.h"

namespace aicsim::sim::check {

// The core-race or scalar-cache-race between `access` and one that `who` made of the bytes `where`.
isa::Fault RaceBetween(const Access& access, const Access& other, std::string_view who, std::string where);
// Makes such a race a warning.
void NoteEqualBytes(isa::Fault& race);

class CrossCore {
 public:
  explicit CrossCore(const Sanitizer::Launch& launch);

  // A UB or an L1 that other cores of a group reach is logged as if it were an allocation in GM, far above the others.
  static Access InMemoryOf(int core, Access access);
  static bool IsInGroup(int64_t address) { return address >= kGroupMemories; }

  // Adds the next core.
  void Add(History& history, const Order& order, const StoredValues& values);
  void EndBlock(int core) { --cores_[core].blocks_left; }

  // Kernels also synchronise by hand: one core pushes a scalar out to GM, and another reads past its cache until it
  // arrives. What that orders is not followed, so a race between two such cores is only a warning.
  void NotePublishing(int core) { cores_[core].publishes = true; }
  void NotePolling(int core) { cores_[core].polls = true; }

  // These two are called while no other core runs. `finished` is what the signal tells the cores that wait for it.
  void Signal(int core, const Sync& signal, const Clock& finished);
  // Returns what the signals tell the core about its own pipes.
  Clock Await(int core, const Sync& await);

  // Appends the core's clocks that others hold.
  void List(int core, std::vector<Clock>& clocks) const;

  void EndRound();
  void CheckRaces();
  // What only a launch that has run to its end shows.
  void CheckOutputs();
  // Once the launch has ended, what it has read and written. Accesses that follow no pattern are given as their span.
  HostChecks::Accesses Summary();

 private:
  static constexpr int64_t kGroupMemories = int64_t{1} << 56;

  // What has finished on some adjacent cores, which often are just one group. Nothing has on the others.
  struct View {
    const Clock& operator[](int core) const {
      static constexpr Clock kNothing{};
      return core >= first && core < first + std::ssize(clocks) ? clocks[core - first] : kNothing;
    }
    void Join(int from, std::span<const Clock> others);
    void Join(const View& other) { Join(other.first, other.clocks); }

    int first = 0;
    std::vector<Clock> clocks;
  };

  struct Core {
    History* history;
    const Order* order;
    int64_t blocks_left;
    std::deque<View> views{1};  // After each number of awaits, from `first_view` on.
    Epoch first_view = 0;
    bool publishes = false;
    bool polls = false;
    std::vector<Clock> signalled;

    const View& ViewAfter(Epoch awaits) const { return views[std::max(awaits, first_view) - first_view]; }
  };
  struct Counter {
    View view;  // Of the first `count` signals.
    uint32_t count = 0;
    std::deque<View> later;
  };
  // A part of a past access.
  struct Piece {
    Shape bytes() const { return shape != nullptr ? *shape : Shape(hull); }

    Span hull;
    const Shape* shape;  // Null for one run.
    const PastAccess* access;
    int core;
    Pipe pipe;
  };
  using Band = std::vector<const Piece*>;  // By address.

  std::vector<const isa::GlobalMemory::Range*> Allocations(bool with_outputs = false) const;

  bool Precedes(const Piece& a, const Piece& b) const;
  void AddPieces(const History::Log& log, int core, Pipe pipe, std::vector<Piece>& pieces);
  // By address, and valid until the next call. Reads are left out if nothing is written.
  std::vector<Piece> PiecesOf(const isa::GlobalMemory::Range& allocation, bool with_reads);
  static std::vector<Band> BandsOf(std::span<const Piece> pieces);
  void CheckBand(const Band& band, const isa::GlobalMemory::Range& allocation);
  void CheckPair(const Piece& a, const Piece& b, const isa::GlobalMemory::Range& allocation);
  void CheckSums(const Piece& a, const Piece& b, const isa::GlobalMemory::Range& allocation);
  void Retire(int core);
  void Retire(History::Log& log, Epoch last, const isa::GlobalMemory::Range& allocation);
  void Summarise(const isa::GlobalMemory::Range& allocation, const Access& like, const Shape& bytes);

  const Sanitizer::Launch& launch_;
  GroupFlags group_flags_{launch_};
  std::vector<Core> cores_;
  std::vector<const StoredValues*> values_;  // By core.
  std::map<uint32_t, Counter> counters_;
  int64_t recent_awaits_ = 0;
  int64_t next_check_ = 0;
  std::vector<isa::GlobalMemory::Range> group_memories_;  // By core.
  std::vector<Shape> retired_output_;
  std::deque<Shape> shapes_of_pieces_;
  HostChecks::Accesses summary_;
  std::map<std::tuple<int, uint64_t, uint64_t, bool>, isa::Severity> reported_;  // The worst, for each pair of lines.
  std::set<int64_t> sums_checked_;                                               // By address.
  std::set<uint64_t> sums_reported_;                                             // By line.
};

}  // namespace aicsim::sim::check
