#include "sim/check/races.h"

#include <fmt/core.h>

#include <utility>

#include "isa/core/features.h"
#include "sim/check/cross_core.h"
#include "sim/check/sweep.h"

namespace aicsim::sim::check {
namespace {

// Whether the vendor's pages disagree on auto-sync ordering this access against the scalar unit or its own copies.
bool MayBeCovered(Pipe pipe, const Access& access, Pipe other) {
  if (access.by_register) return other == Pipe::kScalar;
  return pipe == Pipe::kScalar && access.space == isa::Space::kGm && access.mode == Mode::kWrite;
}

bool IsFillOfL1(const Access& access) {
  const std::string_view api = access.api;
  return access.space == isa::Space::kL1 && (api == "Fill" || api == "asc_fill_l1");
}

std::string FixFor(Pipe earlier, Pipe later, isa::Space space) {
  if (earlier == later) return fmt::format("put PipeBarrier<PIPE_{}> between the two lines", Name(later));
  const bool queues_do_it = !IsShared(space) && earlier != Pipe::kScalar && later != Pipe::kScalar;
  return fmt::format("{}put SetFlag and WaitFlag for {}_{} between the two lines",
                     queues_do_it ? "pass the tensor through a TQue, or " : "", Name(earlier), Name(later));
}

}  // namespace

Races::Races(const Sanitizer::Launch& launch, isa::Arch arch, int core, CrossCore& cross_core,
             const StoredValues& values, const Reporter& report)
    : vector_in_order_(FeaturesOf(arch).registers),
      auto_sync_(launch.auto_sync),
      core_(core),
      shares_memory_(FeaturesOf(arch).newer_cube && launch.group.size() > 1),
      cross_core_(cross_core),
      values_(values),
      report_(report),
      history_(launch.memory, [this](std::vector<Clock>& clocks) {
        order_.List(clocks);
        needless_.List(clocks);
        cross_core_.List(core_, clocks);
        clocks.push_back(earlier_blocks_);
        for (const auto& [address, line] : cache_) {
          if (line.filled != clocks.back()) clocks.push_back(line.filled);
        }
      }) {
  cross_core.Add(history_, order_, values);
}

void Races::Run(Pipe pipe, std::span<const Access> accesses) {
  isa::Site reported;  // Operands that race with the same line count once.
  for (const Access& access : accesses) Check(pipe, access, reported);
  const Epoch epoch = epochs_.Open(pipe);
  for (const Access& access : accesses) {
    const Epoch awaits = access.space == isa::Space::kGm ? order_.Before(pipe).awaits : 0;
    if (!access.bytes.empty()) history_.Add(pipe, access, epoch, awaits);
    if (shares_memory_ && !access.bytes.empty() && (access.space == isa::Space::kUb || access.space == isa::Space::kL1))
      history_.Add(pipe, CrossCore::InMemoryOf(core_, access), epoch, order_.Before(pipe).awaits);
  }
}

Clock Races::Settled(Pipe pipe, isa::Space space) const {
  if (space == isa::Space::kGm && earlier_blocks_ != Clock{}) return {};
  Clock settled = order_.Before(pipe);
  needless_.Lower(pipe, settled);
  if (IsInOrder(pipe)) settled[pipe] = kForever;
  return settled;
}

void Races::Check(Pipe pipe, const Access& access, isa::Site& reported) {
  if (access.bytes.empty()) return;
  const Clock& finished = order_.Before(pipe);
  if (access.space == isa::Space::kGm) {
    if (pipe != Pipe::kScalar && IsRead(access.mode) && !cache_.empty()) CheckAgainstDirtyLines(access);
    if (finished.awaits > 0) needless_.RelyOnAwaits(pipe, finished.awaits);
  }

  history_.ForEachConflict(access, Settled(pipe, access.space), [&](Pipe earlier, const PastAccess& past, Span bytes) {
    if (CrossCore::IsInGroup(bytes.begin) && earlier == pipe) return;
    if (past.epoch <= earlier_blocks_[earlier]) {
      ReportRaceWithBlock(access, past, bytes);
    } else if (IsCacheTraffic(past.mode) ||
               (earlier == pipe && (IsInOrder(pipe) || past.mode == Mode::kSpoil || access.mode == Mode::kSpoil))) {
      return;
    } else if (earlier == Pipe::kCube && pipe == Pipe::kCube && !(access.may_overtake && past.may_overtake)) {
      return;
    } else if (past.epoch <= finished[earlier]) {
      needless_.Rely(pipe, earlier, past.epoch);
    } else if (std::exchange(reported, past.site) != past.site) {
      ReportRace(pipe, access, earlier, past, bytes);
    }
  });
}

int64_t Races::Skip(const Trips& trips, std::span<const Sweep> sweeps) {
  const int64_t end = trips.end - LagOf(trips);
  const auto needs_checks = [&](const Sweep& sweep) {
    const Access swept = sweep.Over(trips.begin, end);
    bool meets = false;
    if (sweep.stride_bytes != 0) {
      history_.ForEachConflict(swept, Settled(sweep.pipe, swept.space), [&](auto&&...) { meets = true; });
    }
    return meets || order_.Before(sweep.pipe).awaits != epochs_.now().awaits ||
           !history_.LedgerOf(swept).addresses.Contains(swept.bytes.hull());
  };
  if (end <= trips.begin || std::ranges::any_of(cache_, [](const auto& line) { return line.second.dirty != 0; }) ||
      std::ranges::any_of(sweeps, needs_checks) || TripsCollide(sweeps, trips.end)) {
    return 0;
  }
  for (const Sweep& sweep : sweeps) {
    if (sweep.stride_bytes == 0) continue;
    history_.Add(sweep.pipe, sweep.Over(trips.begin, end), epochs_.Open(sweep.pipe), epochs_.now().awaits);
  }
  return end - trips.begin;
}

void Races::ReportRace(Pipe pipe, const Access& access, Pipe earlier, const PastAccess& past, Span bytes) const {
  isa::Fault fault{earlier != pipe       ? FaultKind::kPipeRace
                   : pipe == Pipe::kCube ? FaultKind::kMmadRace
                                         : FaultKind::kSamePipeRace,
                   access.site,
                   fmt::format("{} (pipe {}) {} bytes that {} may still be {}", access.api, Name(pipe),
                               Verb(access.mode), earlier == pipe ? "an earlier call on that pipe" : Name(earlier),
                               IsRead(past.mode) ? "reading" : "writing"),
                   FixFor(earlier, pipe, access.space),
                   {{past.site, fmt::format("{} {} them here, and nothing orders the two", past.api, Verb(past.mode))},
                    {{}, report_.Describe(access.space, bytes)}}};
  if (auto_sync_ && (MayBeCovered(pipe, access, earlier) || MayBeCovered(earlier, past, pipe))) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "the compiler's auto-sync is not documented to cover this pair"});
  }
  // The vendor's examples pass on the chip in these two ways, against its pages.
  if (fault.kind == FaultKind::kMmadRace && last_mmad_is_deep_) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "the earlier Mmad is long along K, so its first sums may well be stored in time"});
  }
  if (IsFillOfL1(past) && (pipe == Pipe::kMte1 ? past.epoch <= mte2_at_mte1_barrier_ : IsFillOfL1(access))) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "a fill of L1 runs on MTE2, not MTE1; it is quick, so it may well finish first"});
  }
  report_(std::move(fault));
}

void Races::ReportRaceWithBlock(const Access& access, const Access& past, Span bytes) const {
  isa::Fault fault = RaceBetween(access, past, "another block", report_.Describe(access.space, bytes));
  if (StoredValues::AreEqual(values_, access, values_, past, false)) NoteEqualBytes(fault);
  if (threads_publish_ && threads_poll_) {
    fault.severity = isa::Severity::kWarning;
    fault.notes.push_back({{}, "the blocks have fences and atomics, and what those order is not followed"});
  }
  report_(std::move(fault));
}

void Races::Run(const Sync& sync) {
  const Clock& now = epochs_.Seal();
  // The chip's scalar unit does not wait for a vector result by itself, as the model's does.
  if (AwaitsVectorResult(sync)) needless_.RelyOnAll(Pipe::kScalar, order_, now);
  if (sync.kind == Sync::Kind::kSignal || sync.kind == Sync::Kind::kAwait) scattered_.StartAfresh();
  if (sync.kind == Sync::Kind::kSignal) {
    needless_.RelyOnAll(sync.pipe, order_, now);
    cross_core_.Signal(core_, sync, order_.After(sync.pipe, now));
  } else if (sync.kind == Sync::Kind::kAwait) {
    Clock learnt = cross_core_.Await(core_, sync);
    learnt.awaits = epochs_.OpenAwait();
    needless_.Learn(sync.pipe, learnt);
    order_.Learn(sync.pipe, learnt);
  } else {
    if (sync.kind == Sync::Kind::kBarrier && sync.pipe == Pipe::kMte1) mte2_at_mte1_barrier_ = now[Pipe::kMte2];
    needless_.Apply(sync, order_, now);
    order_.Apply(sync, now);
  }
}

// Assumed: an Mmad finishes one fractal of sums after another, so the page's 10 fractals stand for 10 steps along K.
void Races::NoteMmad(const isa::Mmad& mmad) {
  constexpr uint32_t kSafeSteps = 2 * 10;
  last_mmad_is_deep_ = ((mmad.m + 15) / 16 * ((mmad.n + 15) / 16) - 1) * mmad.blocks >= kSafeSteps;
}

void Races::NoteOrderByHand(bool publishes, bool polls) {
  if (threads_publish_ |= publishes) cross_core_.NotePublishing(core_);
  if (threads_poll_ |= polls) cross_core_.NotePolling(core_);
}

void Races::OrderByHand(Pipe from, Pipe to) {
  const Clock& now = epochs_.Seal();
  const Clock finished = order_.After(from, now);
  needless_.RelyOnAll(from, order_, now);
  needless_.Learn(to, finished);
  order_.Learn(to, finished);
}

void Races::RunCachedRead(Access read, Epoch awaits) {
  read.mode = Mode::kCachedRead;
  read.compared = Compared::kNot;
  history_.Add(Pipe::kVector, read, epochs_.Open(Pipe::kVector), awaits);
}

void Races::EndBlock(bool threads_have_scattered) {
  Flush(cache_.begin(), cache_.end());
  Run(Sync{.kind = Sync::Kind::kBarrier, .pipe = Pipe::kAll, .origin = Sync::Origin::kCompiler});
  earlier_blocks_ = epochs_.now();
  history_.ForgetOwnMemories();
  cross_core_.EndBlock(core_);
  if (threads_have_scattered || !scattered_.empty()) history_.PassOnElements();
  scattered_.EndBlock();
}

}  // namespace aicsim::sim::check
