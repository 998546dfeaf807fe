// Every access that a core has made, exactly, in memory that does not grow with the length of a regular kernel.
//
// Two epochs of a pipe are alike if no clock in existence has passed one and not the other. No clock ever will: a new
// clock copies an old one or is up to date. So accesses of alike epochs can be folded into one with nothing lost.
#pragma once

#include <functional>
#include <vector>

#include "isa/core/global_memory.h"
#include "sim/check/access.h"
#include "sim/check/element_set.h"
#include "sim/check/order.h"

namespace aicsim::sim::check {

struct PastAccess : Access {
  Epoch epoch = 0;
  Epoch awaits = 0;  // Of GM: the waits on other cores that came before it.

  bool Absorb(const PastAccess& other) { return awaits == other.awaits && Access::Absorb(other); }
};

// Accesses of one line and alike epochs that make no shape together, such as rows picked by data, as bare runs.
struct Heap {
  std::optional<Span> Meet(const Access& access) const;

  PastAccess like;         // All but the bytes.
  std::vector<Span> runs;  // By address, and apart.
};

// An access to one run of a core's own memories. Nearly all are such, so they are logged in a fifth of the room.
struct PastRun {
  Span bytes() const { return {begin, end}; }
  PastAccess Whole() const { return {{site, api, space, mode, by_register, Shape(bytes()), may_overtake}, epoch}; }

  isa::Site site;
  const char* api;
  uint32_t begin;
  uint32_t end;
  Epoch epoch;
  isa::Space space;
  Mode mode;
  bool by_register;
  bool may_overtake;
};

class History {
 public:
  // The reads, or the writes, that one pipe made of the core's own memories or of one allocation in GM.
  struct Log {
    std::vector<PastRun> runs;         // By epoch. They join `accesses` once there are many different ones.
    std::vector<PastAccess> accesses;  // By epoch.
    std::vector<Heap> heaps;
    Epoch newest = 0;
    Span hull;
    size_t fold_at = 0;
    size_t sift_at = 0;  // For `runs`.
    int folds_to_spare = 0;
  };
  struct Ledger {
    const isa::GlobalMemory::Range* allocation = nullptr;
    Span addresses;
    ByPipe<Log> reads;
    ByPipe<Log> writes;
    int pipes = 0;  // Those from this one on have made no access.
  };
  using ListClocks = std::function<void(std::vector<Clock>&)>;

  // `list_clocks` appends every clock that may yet be compared with an epoch. With no `memory`, GM is one allocation.
  History(const isa::GlobalMemory* memory, ListClocks list_clocks)
      : memory_(memory), list_clocks_(std::move(list_clocks)) {}

  Ledger& LedgerOf(const Access& access) { return IsShared(access.space) ? GmLedger(access) : own_; }
  std::vector<Ledger>& gm() { return gm_; }
  void ForgetOwnMemories();
  // As a block ends, its scattered accesses come to name the heirs of their sets.
  void PassOnElements();

  void Add(Pipe pipe, const Access& access, Epoch epoch, Epoch awaits = 0) {
    Ledger& ledger = LedgerOf(access);
    ledger.pipes = std::max(ledger.pipes, static_cast<int>(pipe) + 1);
    Log& log = IsRead(access.mode) ? ledger.reads[pipe] : ledger.writes[pipe];
    const Span hull = access.bytes.hull();
    log.hull = log.newest == 0 ? hull : log.hull.With(hull);
    log.newest = epoch;
    if (IsShared(access.space) || !access.bytes.IsRun() || !kLocalAddresses.Contains(hull))
      return AddShape(log, pipe, access, awaits);
    if (log.runs.size() >= log.sift_at) Sift(log, pipe);
    log.runs.emplace_back(access.site, access.api, static_cast<uint32_t>(hull.begin), static_cast<uint32_t>(hull.end),
                          epoch, access.space, access.mode, access.by_register, access.may_overtake);
  }

  // Visits (pipe, past access, common bytes) for each that conflicts with `access` and is later than `finished`.
  template <class Visit>
  void ForEachConflict(const Access& access, const Clock& finished, Visit visit) {
    const Ledger& ledger = LedgerOf(access);
    const auto search = [&](const ByPipe<Log>& logs) {
#pragma GCC unroll 8
      for (const Pipe pipe : kPipes) {
        if (static_cast<int>(pipe) == ledger.pipes) break;
        const Log& log = logs[pipe];
        if (log.newest <= finished[pipe] || !log.hull.Overlaps(access.bytes.hull())) continue;
        for (auto run = log.runs.rbegin(); run != log.runs.rend() && run->epoch > finished[pipe]; ++run) {
          if (!run->bytes().Overlaps(access.bytes.hull()) || !Conflict(run->mode, access.mode)) continue;
          const PastAccess past = run->Whole();
          if (const std::optional<Span> common = past.bytes.Meet(access.bytes)) visit(pipe, past, *common);
        }
        for (auto past = log.accesses.rbegin(); past != log.accesses.rend() && past->epoch > finished[pipe]; ++past) {
          std::optional<Span> common = past->bytes.Meet(access.bytes);
          if (!common || !Conflict(past->mode, access.mode) || past->WasComparedWith(access)) continue;
          if (past->only != nullptr || access.only != nullptr)
            common = Meet(past->bytes, past->only, access.bytes, access.only);
          if (common) visit(pipe, *past, *common);
        }
        for (const Heap& heap : log.heaps) {
          if (heap.like.epoch <= finished[pipe] || !Conflict(heap.like.mode, access.mode) ||
              heap.like.WasComparedWith(access))
            continue;
          if (const std::optional<Span> common = heap.Meet(access)) visit(pipe, heap.like, *common);
        }
      }
    };
    search(ledger.writes);
    if (!IsRead(access.mode)) search(ledger.reads);
  }

 private:
  static constexpr Span kLocalAddresses{0, UINT32_MAX};

  Ledger& GmLedger(const Access& access);
  void AddShape(Log& log, Pipe pipe, const Access& access, Epoch awaits);
  void Sift(Log& log, Pipe pipe);
  Epoch LastAlike(Epoch epoch, const Log& log, Pipe pipe) const;
  void Fold(Log& log, Pipe pipe);
  void HeapUp(Log& log, Pipe pipe);

  const isa::GlobalMemory* memory_;
  ListClocks list_clocks_;
  Ledger own_;  // Of the memories inside the core.
  std::vector<Ledger> gm_;
  // Scratch space of Fold.
  std::vector<Clock> clocks_;
  std::vector<PastAccess> unfolded_;
};

}  // namespace aicsim::sim::check
