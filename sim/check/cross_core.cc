#include "sim/check/cross_core.h"

#include <fmt/core.h>

#include "sim/check/reporter.h"
#include "sim/check/thread_races.h"
#include "sim/io/spelling.h"

namespace aicsim::sim::check {
namespace {

using Allocation = isa::GlobalMemory::Range;

// After this many barriers, the accesses that they have put behind every core are checked and dropped.
constexpr int kBarriersPerCheck = 8;
// Folding pairs up even unrelated accesses. So few repeats are compared one by one, which keeps their hulls tight.
constexpr int64_t kFewRepeats = 3;
// The runs of this much of an output are sorted at a time.
constexpr int64_t kWindowBytes = 1 << 20;

// So many shapes describe what a launch does to an allocation, and so many places are tried for their sums.
constexpr size_t kMaxSummary = 512;
constexpr size_t kMaxSumsChecked = 256;

bool StoresData(Mode mode) { return mode == Mode::kWrite || mode == Mode::kAtomic; }

struct Gaps {
  const ElementSet& scattered;
  Span first;
  int64_t bytes = 0;

  void Add(Span gap) {
    if (!gap.empty() && !scattered.empty()) {
      scattered.Find(gap, [&](Span run) {
        Count({std::exchange(gap.begin, run.end), run.begin});
        return false;
      });
    }
    Count(gap);
  }
  void Count(Span gap) {
    if (gap.empty()) return;
    if (bytes == 0 || first.end == gap.begin) first = {bytes == 0 ? gap.begin : first.begin, gap.end};
    bytes += gap.size();
  }
};

Gaps GapsIn(Span whole, std::vector<Shape> shapes, const ElementSet& scattered) {
  std::ranges::sort(shapes, std::greater(), &Shape::hull);
  Gaps gaps{scattered};
  std::vector<Shape> open;
  std::vector<Span> runs;
  for (int64_t covered = whole.begin; covered < whole.end;) {
    const Span window = whole.Within({covered, covered + kWindowBytes});
    for (; !shapes.empty() && shapes.back().hull().begin < window.end; shapes.pop_back()) open.push_back(shapes.back());
    std::erase_if(open, [&](const Shape& shape) { return !shape.hull().Overlaps(window); });
    runs.assign(1, {window.end, window.end});
    for (const Shape& shape : open) shape.ForEachRun(window, [&](Span run) { runs.push_back(run); });
    std::ranges::sort(runs, {}, &Span::begin);
    for (const Span run : runs) {
      gaps.Add({covered, run.begin});
      covered = std::max(covered, run.end);
    }
  }
  return gaps;
}

}  // namespace

isa::Fault RaceBetween(const Access& access, const Access& other, std::string_view who, std::string where) {
  const auto fault = [&](FaultKind kind, std::string message, std::string note, std::string fix) {
    return isa::Fault{
        kind, access.site, std::move(message), std::move(fix), {{other.site, std::move(note)}, {{}, where}}};
  };
  const std::string does = fmt::format("{} {}", access.api, Verb(access.mode));
  const std::string other_does = fmt::format("{} {}", other.api, Verb(other.mode));
  const auto either_is = [&](Mode mode) { return access.mode == mode || other.mode == mode; };
  if (access.mode == Mode::kCachedRead && access.by_register) return StaleLoad(access.site, other.site, who, where);
  if (either_is(Mode::kLineWriteBack)) {
    return fault(FaultKind::kScalarCacheRace,
                 fmt::format("{} into a 64-byte line of GM that {} also writes", does, who),
                 fmt::format("{} into it here; the scalar cache writes whole lines back, so one of the two can be lost",
                             other_does),
                 "give each writer of scalars 64-byte lines of its own, or gather them in UB and use DataCopyPad");
  }
  const std::string clash = fmt::format("{} bytes that {} {}", does, who, Verb(other.mode));
  if (either_is(Mode::kWriteBack)) {
    return fault(
        FaultKind::kScalarCacheRace, clash,
        fmt::format("{} them here; the scalar store may still be in its core's cache", other_does),
        "call DataCacheCleanAndInvalid after the store, and before the flag or barrier that the reader waits for");
  }
  if (either_is(Mode::kCachedRead)) {
    return fault(
        FaultKind::kScalarCacheRace, clash,
        fmt::format("{} them here; the scalar read may hit a line that was cached before", other_does),
        "call DataCacheCleanAndInvalid before the scalar read, and after the flag or barrier that it waits for");
  }
  return fault(FaultKind::kCoreRace, clash, fmt::format("{} them here, and nothing orders the two", other_does),
               access.by_register && other.by_register
                   ? "give each block bytes of its own, use atomics, or order the two with asc_threadfence() and a flag"
               : IsRead(access.mode) || IsRead(other.mode)
                   ? "put SyncAll between the two lines, or split the kernel into two launches"
                   : "give each block bytes of its own (DataCopyPad stores exact lengths), or use atomics or SyncAll");
}

void NoteEqualBytes(isa::Fault& race) {
  race.severity = isa::Severity::kWarning;
  race.notes.push_back({{}, "both store the same values in this run, so their order does not matter here"});
  race.fix = "let one block store them";
}

CrossCore::CrossCore(const Sanitizer::Launch& launch) : launch_(launch) {
  for (int core = 0; launch.group.size() > 1 && core < launch.cores; ++core) {
    const isa::Space space = launch.group.KindOf(core) == isa::CoreKind::kCube ? isa::Space::kL1 : isa::Space::kUb;
    Allocation& memory = group_memories_.emplace_back();
    memory.device = kGroupMemories + (int64_t{core} << 32) + BaseOf(space);
    memory.bytes = 1 << isa::kWindowBits;
    memory.name = fmt::format("the {} of core {}", Name(space), core);
  }
}

Access CrossCore::InMemoryOf(int core, Access access) {
  access.space = isa::Space::kGm;
  access.bytes = access.bytes.Swept({1, 2}, kGroupMemories + (int64_t{core} << 32));
  return access;
}

void CrossCore::Add(History& history, const Order& order, const StoredValues& values) {
  const int size = launch_.group.size();
  for (int member = 0; size > 1 && member < size; ++member) {
    const Allocation& memory = group_memories_[cores_.size() / size * size + member];
    history.gm().emplace_back(&memory, AddressesOf(memory));
  }
  values_.push_back(&values);
  const int64_t blocks = (launch_.blocks - std::ssize(cores_) + launch_.cores - 1) / launch_.cores;
  cores_.push_back({&history, &order, blocks});
}

void CrossCore::View::Join(int from, std::span<const Clock> others) {
  if (others.empty()) return;
  if (clocks.empty()) first = from;
  if (from < first) clocks.insert(clocks.begin(), std::exchange(first, from) - from, Clock{});
  clocks.resize(std::max(clocks.size(), from - first + others.size()));
  for (size_t i = 0; i < others.size(); ++i) clocks[from - first + i].Join(others[i]);
}

void CrossCore::Signal(int core, const Sync& signal, const Clock& finished) {
  View& view = counters_[signal.id].later.emplace_back();
  view.Join(cores_[core].ViewAfter(finished.awaits));
  view.Join(core, {&finished, 1});
  cores_[core].signalled.push_back(finished);
  group_flags_.Signal(core, signal, [&](int other) { return view[other].awaits; });
}

Clock CrossCore::Await(int core, const Sync& await) {
  // A fast core may have signalled the next barrier already, which this wait does not see.
  Counter& counter = counters_[await.id];
  for (; counter.count < await.count && !counter.later.empty(); ++counter.count, counter.later.pop_front()) {
    counter.view.Join(counter.later.front());
  }
  View view = cores_[core].views.back();
  view.Join(counter.view);
  ++recent_awaits_;
  group_flags_.Await(core, await, cores_[core].first_view + cores_[core].views.size());
  return cores_[core].views.emplace_back(std::move(view))[core];
}

void CrossCore::List(int core, std::vector<Clock>& clocks) const {
  clocks.insert(clocks.end(), cores_[core].signalled.begin(), cores_[core].signalled.end());
}

void CrossCore::EndRound() {
  if (recent_awaits_ < std::max(next_check_, kBarriersPerCheck * std::ssize(cores_))) return;
  // Flags within groups put nothing behind every core, so each check has all of the last one's accesses again.
  if (launch_.group.size() > 1) next_check_ = 2 * recent_awaits_;
  recent_awaits_ = 0;
  CheckRaces();
  for (int core = 0; core < std::ssize(cores_); ++core) Retire(core);
}

void CrossCore::Summarise(const Allocation& allocation, const Access& like, const Shape& bytes) {
  if (IsCacheTraffic(like.mode) || IsInGroup(allocation.device)) return;
  std::vector<Access>& accesses = summary_[allocation.device];
  accesses.emplace_back(like).bytes = bytes;
  accesses.back().only = nullptr;
  FoldLast(accesses);
  if (accesses.size() <= kMaxSummary) return;
  std::vector<Access> spans;
  for (const Access& access : accesses) {
    const auto same = std::ranges::find(spans, access.mode, &Access::mode);
    Access& span = same != spans.end() ? *same : spans.emplace_back(access);
    span.bytes = Shape(span.bytes.hull().With(access.bytes.hull()));
  }
  accesses = std::move(spans);
}

HostChecks::Accesses CrossCore::Summary() {
  for (const Core& core : cores_) {
    for (History::Ledger& ledger : core.history->gm()) {
      for (const Pipe pipe : kPipes) {
        Retire(ledger.reads[pipe], kForever, *ledger.allocation);
        Retire(ledger.writes[pipe], kForever, *ledger.allocation);
      }
    }
  }
  return std::move(summary_);
}

void CrossCore::Retire(History::Log& log, Epoch last, const Allocation& allocation) {
  const auto keep = [&](const PastAccess& past, const Shape& bytes) {
    if (past.epoch > last) return;
    Summarise(allocation, past, bytes);
    if (!allocation.is_output || !StoresData(past.mode)) return;
    retired_output_.push_back(bytes);
    FoldLast(retired_output_);
  };
  for (const PastAccess& past : log.accesses) keep(past, past.bytes);
  for (const Heap& heap : log.heaps) {
    for (const Span run : heap.runs) keep(heap.like, Shape(run));
  }
  std::erase_if(log.accesses, [&](const PastAccess& past) { return past.epoch <= last; });
  std::erase_if(log.heaps, [&](const Heap& heap) { return heap.like.epoch <= last; });
}

void CrossCore::Retire(int index) {
  Core& core = cores_[index];
  Clock behind_all = core.order->Before(Pipe::kScalar);
  for (const Core& other : cores_) {
    if (other.blocks_left == 0 || &other == &core) continue;
    const View& view = other.ViewAfter(other.order->Before(Pipe::kScalar).awaits);
    for (const Pipe pipe : kPipes) behind_all[pipe] = std::min(behind_all[pipe], view[index][pipe]);
  }
  for (History::Ledger& ledger : core.history->gm()) {
    for (const Pipe pipe : kPipes) {
      Retire(ledger.reads[pipe], behind_all[pipe], *ledger.allocation);
      Retire(ledger.writes[pipe], behind_all[pipe], *ledger.allocation);
    }
  }
  std::erase_if(core.signalled, [&](const Clock& clock) {
    return std::ranges::all_of(kPipes, [&](Pipe pipe) { return clock[pipe] <= behind_all[pipe]; });
  });
  for (; core.first_view < behind_all.awaits; ++core.first_view) core.views.pop_front();
}

void CrossCore::AddPieces(const History::Log& log, int core, Pipe pipe, std::vector<Piece>& pieces) {
  for (const PastAccess& past : log.accesses) {
    past.bytes.ForEachPart(kFewRepeats, [&](const Shape& part) {
      pieces.push_back(
          {part.hull(), part.runs() > 1 ? &shapes_of_pieces_.emplace_back(part) : nullptr, &past, core, pipe});
    });
  }
  for (const Heap& heap : log.heaps) {
    for (const Span run : heap.runs) pieces.push_back({run, nullptr, &heap.like, core, pipe});
  }
}

std::vector<CrossCore::Piece> CrossCore::PiecesOf(const Allocation& allocation, bool with_reads) {
  std::vector<Piece> pieces;
  shapes_of_pieces_.clear();
  const auto add = [&](ByPipe<History::Log> History::Ledger::* logs) {
    for (int core = 0; core < std::ssize(cores_); ++core) {
      for (const History::Ledger& ledger : cores_[core].history->gm()) {
        if (ledger.allocation != &allocation) continue;
        for (const Pipe pipe : kPipes) AddPieces((ledger.*logs)[pipe], core, pipe, pieces);
      }
    }
  };
  add(&History::Ledger::writes);
  if (with_reads && !pieces.empty()) add(&History::Ledger::reads);
  std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.hull.begin; });
  return pieces;
}

bool CrossCore::Precedes(const Piece& a, const Piece& b) const {
  const View& view = cores_[b.core].ViewAfter(b.access->awaits);
  return a.access->epoch <= view[a.core][a.pipe];
}

void CrossCore::CheckSums(const Piece& a, const Piece& b, const Allocation& allocation) {
  if (sums_checked_.size() == kMaxSumsChecked || sums_reported_.contains(a.access->site.bits()) || Precedes(a, b) ||
      Precedes(b, a))
    return;
  const std::optional<Span> bytes = a.bytes().Meet(b.bytes());
  if (!bytes || !sums_checked_.insert(bytes->begin).second) return;
  if (!StoredValues::OrderMatters(values_, Shape({bytes->begin, bytes->begin + 1}))) return;
  sums_reported_.insert(a.access->site.bits());
  launch_.report(
      a.core,
      {FaultKind::kAtomicOrder,
       a.access->site,
       fmt::format(
           "{} adds floats atomically to bytes that other cores add to, and the rounded sum depends on their order",
           a.access->api),
       "if the same bits are needed on every run, let the blocks add in turn (WaitPreBlock and NotifyNextBlock), or "
       "store partial sums and add them after SyncAll",
       {{{}, DescribeGm(allocation, *bytes)}}});
}

void CrossCore::CheckPair(const Piece& a, const Piece& b, const Allocation& allocation) {
  if (a.core != b.core && a.access->mode == Mode::kAtomic && b.access->mode == Mode::kAtomic)
    CheckSums(a, b, allocation);
  if (a.core == b.core || !Conflict(a.access->mode, b.access->mode) || Precedes(a, b) || Precedes(b, a)) return;
  if (a.access->WasComparedWith(*b.access) && a.access->awaits == b.access->awaits) return;
  const std::optional<Span> bytes = Meet(a.bytes(), a.access->only, b.bytes(), b.access->only);
  if (!bytes) return;
  // The finding stands at the read, or else at the later line.
  const auto rank = [](const Piece& p) { return std::tuple(IsRead(p.access->mode), p.access->site.line(), p.core); };
  const Piece& own = rank(a) > rank(b) ? a : b;
  const Piece& other = rank(a) > rank(b) ? b : a;
  const bool by_cache = IsCacheTraffic(a.access->mode) || IsCacheTraffic(b.access->mode);
  const std::tuple lines(own.core, own.access->site.bits(), other.access->site.bits(), by_cache);
  const auto [worst, is_new] = reported_.try_emplace(lines);
  if (!is_new && worst->second == isa::Severity::kError) return;

  const auto access_of = [](const Piece& piece) {
    Access access = *piece.access;
    access.bytes = piece.bytes();
    return access;
  };
  const bool polls = cores_[own.core].polls && cores_[other.core].publishes && (!by_cache || IsRead(own.access->mode));
  const bool is_equal =
      !polls && StoredValues::AreEqual(*values_[a.core], access_of(a), *values_[b.core], access_of(b), true);
  if (!is_new && (polls || is_equal)) return;
  isa::Fault fault =
      RaceBetween(*own.access, *other.access, fmt::format("core {}", other.core), DescribeGm(allocation, *bytes));
  if (const int size = launch_.group.size(); !by_cache && a.core / size == b.core / size)
    fault.fix = "put CrossCoreSetFlag, on the pipe of the earlier access, and CrossCoreWaitFlag between the two lines";
  if (is_equal) NoteEqualBytes(fault);
  if (IsInGroup(bytes->begin) && own.access->site == other.access->site && own.hull == other.hull) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "both vector cores make this very copy; if they hold the same values, all is well"});
  }
  if (polls) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "this core polls GM or uses scalar atomics; if that orders the two, all is well"});
  }
  worst->second = fault.severity;
  launch_.report(own.core, std::move(fault));
}

// The columns of a matrix all overlap by their hulls. So where there are many, the pieces are dealt into bands by their
// place within the commonest pitch. Two that meet are then in some band together.
std::vector<CrossCore::Band> CrossCore::BandsOf(std::span<const Piece> pieces) {
  constexpr int64_t kPiecesInBand = 16;
  constexpr int64_t kBandsOfPiece = 4;  // In the mean.
  std::map<int64_t, int64_t> pitches = {{1, 0}};
  for (const Piece& piece : pieces) {
    if (piece.shape != nullptr) ++pitches[piece.shape->pitch()];
  }
  const auto [pitch, strided] = *std::ranges::max_element(pitches, {}, [](const auto& entry) { return entry.second; });
  const auto width_of = [&, pitch = pitch](const Piece& piece) {
    const bool is_in_step = piece.shape != nullptr && piece.shape->pitch() % pitch == 0;
    return std::min(pitch, is_in_step ? piece.shape->row_bytes() : piece.hull.size());
  };
  int64_t widths = 1;
  for (const Piece& piece : pieces) widths += width_of(piece);
  const int64_t count =
      std::max<int64_t>(1, std::min(strided / kPiecesInBand, kBandsOfPiece * pitch * std::ssize(pieces) / widths));
  std::vector<Band> bands(count);
  for (const Piece& piece : pieces) {
    const int64_t place = piece.hull.begin % pitch;
    const int64_t first = place * count / pitch;
    const int64_t last = std::min((place + width_of(piece) - 1) * count / pitch, first + count - 1);
    for (int64_t band = first; band <= last; ++band) bands[band % count].push_back(&piece);
  }
  return bands;
}

// A sweep by address, past the pieces whose hulls are open.
void CrossCore::CheckBand(const Band& band, const Allocation& allocation) {
  // Those of the core that owns a group's memory are kept apart, and need not be compared with each other.
  const int64_t owner = IsInGroup(allocation.device) ? &allocation - group_memories_.data() : -1;
  std::array<Band, 2> reads;
  std::array<Band, 2> writes;
  for (const Piece* piece : band) {
    const auto compare = [&](Band& open) {
      std::erase_if(open, [&](const Piece* other) { return !other->hull.Overlaps(piece->hull); });
      for (const Piece* other : open) CheckPair(*piece, *other, allocation);
    };
    const int is_own = piece->core == owner ? 1 : 0;
    for (int side = 0; side < 2 - is_own; ++side) {
      compare(writes[side]);
      if (!IsRead(piece->access->mode)) compare(reads[side]);
    }
    (IsRead(piece->access->mode) ? reads : writes)[is_own].push_back(piece);
  }
}

void CrossCore::CheckRaces() {
  for (const Allocation* allocation : Allocations()) {
    const std::vector<Piece> pieces = PiecesOf(*allocation, true);
    for (const Band& band : BandsOf(pieces)) CheckBand(band, *allocation);
  }
}

void CrossCore::CheckOutputs() {
  group_flags_.CheckAllAwaited();
  for (const Allocation* allocation : Allocations(true)) {
    if (!allocation->is_output) continue;
    std::vector<Shape> written = retired_output_;
    std::set<const ElementSet*> sets;
    isa::Site site;
    for (const Piece& piece : PiecesOf(*allocation, false)) {
      if (!StoresData(piece.access->mode)) continue;
      site = piece.access->site;
      if (piece.access->only != nullptr && piece.access->only->is_whole()) {
        sets.insert(piece.access->only);
        continue;
      }
      written.push_back(piece.bytes());
      FoldLast(written);  // Tiles that lie side by side become whole rows, and those one run.
    }
    ElementSet scattered(AddressesOf(*allocation), 0);
    for (const ElementSet* set : sets) scattered.Add(*set);
    const Gaps gaps = GapsIn(AddressesOf(*allocation), std::move(written), scattered);
    if (gaps.bytes == 0) continue;
    launch_.report(0, {FaultKind::kUnwrittenOutput,
                       site,
                       fmt::format("the kernel leaves {} of the {} of {} unwritten", Grouped(gaps.bytes),
                                   Counted(static_cast<int64_t>(allocation->bytes), "byte"), allocation->name),
                       "check the last tile and the last block's share, and that no length is rounded down",
                       {{{}, "the first gap is " + DescribeGm(*allocation, gaps.first)}}});
  }
}

// Those that the launch has touched, by device address, which does not depend on the host.
std::vector<const Allocation*> CrossCore::Allocations(bool with_outputs) const {
  std::set<const Allocation*> touched;
  for (const Core& core : cores_) {
    for (const History::Ledger& ledger : core.history->gm()) touched.insert(ledger.allocation);
  }
  for (const Allocation& allocation :
       with_outputs ? std::span(launch_.memory->ranges()) : std::span<const Allocation>()) {
    if (allocation.is_output) touched.insert(&allocation);
  }
  std::vector<const Allocation*> allocations(touched.begin(), touched.end());
  std::ranges::sort(allocations, {}, &Allocation::device);
  return allocations;
}

}  // namespace aicsim::sim::check
