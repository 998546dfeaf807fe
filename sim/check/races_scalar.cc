// The scalar unit's accesses to GM, and its cache of them.
#include <bit>
#include <utility>

#include "sim/check/cross_core.h"
#include "sim/check/races.h"

namespace aicsim::sim::check {
namespace {

// Assumed: 32 KiB, all flushed when it is full.
constexpr size_t kCacheLines = 512;
// Of scattered accesses, the last so many are sure to stay in it.
constexpr ptrdiff_t kKeptRuns = 8;

template <class Visit>
void ForEachDirtyRun(int64_t address, uint64_t dirty, Visit visit) {
  while (dirty != 0) {
    const int first = std::countr_zero(dirty);
    visit(Span{0, std::countr_one(dirty >> first)}.Shifted(address + first));
    dirty &= dirty + (uint64_t{1} << first);
  }
}

}  // namespace

void Races::Run(const isa::ScalarOp& op) {
  using enum isa::ScalarOp::Kind;
  // Whoever reads the clock means to time the work that has been waited for.
  if (op.kind == kReadClock) return needless_.RelyOnAll(Pipe::kScalar, order_, epochs_.now());
  const auto address = static_cast<int64_t>(op.address);
  const bool follows_flush = std::exchange(just_flushed_, op.kind == kFlushCache || op.kind == kFlushLine);
  if (just_flushed_) {
    const auto [first, last] =
        op.kind == kFlushLine ? cache_.equal_range(LineAt(address).begin) : std::pair(cache_.begin(), cache_.end());
    if (std::any_of(first, last, [](const auto& line) { return line.second.dirty != 0; })) Publish();
    return Flush(first, last);
  }
  const Access access = AccessOf(op);
  Run(Pipe::kScalar, {&access, 1});
  if (op.kind != kWrite && (op.bypass_cache || follows_flush)) cross_core_.NotePolling(core_);
  if (op.kind != kRead && op.bypass_cache) Publish();
  if (op.bypass_cache) return;

  const Span bytes = access.bytes.hull();
  for (Span span = LineAt(address); span.Overlaps(bytes); span = span.Shifted(kLineBytes)) {
    CacheLine& line = Fill(span.begin);
    const Span part = bytes.Within(span);
    const uint64_t bits = ~uint64_t{0} >> (kLineBytes - part.size()) << (part.begin - span.begin);
    if (op.kind == kWrite) {
      line = {line.filled, line.dirty | bits, op.site, op.api};
    } else if ((bits & ~line.dirty) != 0 && line.filled != order_.Before(Pipe::kScalar)) {
      RunCacheTraffic({op.site, op.api, op.space, Mode::kCachedRead, false, Shape(part)}, line);
    }
  }
}

void Races::Run(const isa::ScalarOp& group, std::span<const Span> runs) {
  const bool overflows = std::min<size_t>(runs.size(), group.bytes / kLineBytes) > kCacheLines;
  if (overflows) Flush(cache_.begin(), cache_.end());
  const auto last_few = runs.end() - std::min(std::ssize(runs), kKeptRuns);
  std::vector<Span> passing;
  for (const Span run : std::span(runs.begin(), last_few)) {
    const bool stays =
        !overflows && (group.kind == isa::ScalarOp::Kind::kWrite || cache_.contains(LineAt(run.begin).begin));
    stays ? Run(WithBytes(group, run)) : passing.push_back(run);
  }
  if (!passing.empty()) RunPassing(AccessOf(group), passing);
  for (const Span run : std::span(last_few, runs.end())) Run(WithBytes(group, run));
}

// Their lines leave the cache before any other command comes.
void Races::RunPassing(const Access& span, std::span<const Span> runs) {
  const Clock& now = order_.Before(Pipe::kScalar);
  Access lines = span;
  lines.mode = Mode::kLineWriteBack;
  lines.bytes = Shape(LinesAround(span.bytes.hull()));
  const bool writes = span.mode == Mode::kWrite;
  bool meets = false;
  const auto note = [&](Pipe pipe, const PastAccess& past, Span) {
    meets |= pipe != Pipe::kScalar || past.epoch <= earlier_blocks_[pipe];
  };
  history_.ForEachConflict(span, Settled(Pipe::kScalar, span.space), note);
  if (writes) history_.ForEachConflict(lines, Settled(Pipe::kScalar, span.space), note);
  for (const Span run : runs.first(meets ? runs.size() : 1)) {
    Access access = span;
    isa::Site reported;
    access.bytes = Shape(run);
    Check(Pipe::kScalar, access, reported);
    access.mode = Mode::kLineWriteBack;
    access.bytes = Shape(LinesAround(run));
    if (writes) CheckCacheTraffic(access, now);
  }

  const Span allocation = history_.LedgerOf(span).addresses;
  const auto add = [&](const Access& access) {
    history_.Add(Pipe::kScalar, access, epochs_.Open(Pipe::kScalar), now.awaits);
  };
  Access elements = scattered_.Add(span, allocation, runs);
  add(elements);
  if (!writes) return;
  add(scattered_.Add(lines, allocation, runs));
  elements.mode = Mode::kWriteBack;
  add(elements);
}

void Races::Publish() {
  cross_core_.NotePublishing(core_);
  needless_.RelyOnAll(Pipe::kScalar, order_, epochs_.now());
}

Races::CacheLine& Races::Fill(int64_t address) {
  if (cache_.size() == kCacheLines && !cache_.contains(address)) Flush(cache_.begin(), cache_.end());
  return cache_.try_emplace(address, order_.Before(Pipe::kScalar)).first->second;
}

void Races::CheckAgainstDirtyLines(const Access& read) {
  const Span hull = read.bytes.hull();
  for (auto at = cache_.lower_bound(LineAt(hull.begin).begin); at != cache_.end() && at->first < hull.end; ++at) {
    const CacheLine& line = at->second;
    ForEachDirtyRun(at->first, line.dirty, [&](Span run) {
      if (const std::optional<Span> bytes = read.bytes.Meet(Shape(run))) {
        report_(RaceBetween(read, {line.site, line.api, read.space, Mode::kWriteBack}, "this core",
                            report_.Describe(read.space, *bytes)));
      }
    });
  }
}

// A line holds what GM held when it was filled, so it misses every copy that had not finished by then.
void Races::CheckCacheTraffic(const Access& access, const Clock& filled) {
  Clock settled = filled;
  settled[Pipe::kScalar] = kForever;
  if (earlier_blocks_ != Clock{}) settled = {};
  history_.ForEachConflict(access, settled, [&](Pipe pipe, const PastAccess& past, Span bytes) {
    const bool by_other_block = past.epoch <= earlier_blocks_[pipe];
    if (by_other_block) return ReportRaceWithBlock(access, past, bytes);
    if (pipe != Pipe::kScalar && !IsRead(past.mode) && past.epoch > filled[pipe]) {
      report_(RaceBetween(access, past, "this core", report_.Describe(access.space, bytes)));
    }
  });
}

void Races::RunCacheTraffic(const Access& access, const CacheLine& line) {
  CheckCacheTraffic(access, line.filled);
  history_.Add(Pipe::kScalar, access, epochs_.Open(Pipe::kScalar), line.filled.awaits);
}

void Races::Flush(Cache::iterator first, Cache::iterator last) {
  for (auto at = first; at != last; ++at) {
    const CacheLine& line = at->second;
    if (line.dirty == 0) continue;
    Access access{line.site, line.api, isa::Space::kGm, Mode::kLineWriteBack, false, Shape(LineAt(at->first))};
    RunCacheTraffic(access, line);
    access.mode = Mode::kWriteBack;
    ForEachDirtyRun(at->first, line.dirty, [&](Span run) {
      access.bytes = Shape(run);
      history_.Add(Pipe::kScalar, access, epochs_.Open(Pipe::kScalar), order_.Before(Pipe::kScalar).awaits);
    });
  }
  cache_.erase(first, last);
}

}  // namespace aicsim::sim::check
