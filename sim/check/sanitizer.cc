#include "sim/check/sanitizer.h"

#include <fmt/core.h>

#include <map>

#include "sim/check/cross_core.h"
#include "sim/check/junk.h"
#include "sim/check/races.h"
#include "sim/check/scalar_scatters.h"
#include "sim/check/threads.h"

namespace aicsim::sim {
namespace check {

// They belong to one thread, and serve all its cores and launches.
struct Memos {
  FootprintMemo footprints;
  Junk::Memo junk;
  Stamps::Spare stamps;
  std::vector<std::vector<Span>> scattered_runs;
};

// Turns one core's commands into accesses, and shows them to each check.
class CoreChecker final : public Observer {
 public:
  CoreChecker(const Sanitizer::Launch& launch, isa::Arch arch, int core, CrossCore& cross_core, Memos& memos,
              GmJunk& gm, SharedThreads& threads, std::vector<std::vector<Shape>>& inboxes)
      : memo_(memos.footprints),
        core_(core),
        first_of_group_(core - core % launch.group.size()),
        inboxes_(inboxes),
        values_(*launch.memory, launch.cores, launch.blocks),
        report_(launch.memory, buffers_,
                [this, &launch, core](isa::Fault fault) {
                  has_reported_ = true;
                  launch.report(core, std::move(fault));
                }),
        races_(launch, arch, core, cross_core, values_, report_),
        junk_(gm, memos.junk, buffers_, report_),
        threads_(*launch.memory, core, threads, memos.stamps, junk_.gm(), values_, report_),
        scattered_runs_(memos.scattered_runs) {}

  bool Preview(const isa::Command& command, const std::byte* ub) override {
    if (queues_.deadlocked()) return false;
    if (const auto* copy = std::get_if<isa::Copy>(&command)) values_.Note(*copy, ub);
    if (const auto* op = std::get_if<isa::TensorOp>(&command)) choices_.Push(ChoicesOf(*op), ub);
    return choices_.IsFull();
  }

  void Consume(const isa::Command& command) override {
    if (queues_.deadlocked()) return;
    std::visit([this](const auto& any) { Check(any); }, command);
  }

  // Checks trips until one changes nothing, and then only the last few. Which those are is known when the loop ends.
  void Repeat(const Trips& trips) override {
    for (int64_t next = trips.begin; !unchecked_ && next < trips.end; ++next) {
      const std::pair before(junk_.state(), queues_.steps_held());
      Observer::Repeat(trips.Part(next, next + 1));
      if (before == std::pair(junk_.state(), queues_.steps_held())) unchecked_ = trips.Part(next + 1, next + 1);
    }
    if (unchecked_) unchecked_->end = trips.end;
    if (has_reported_ || choices_.IsFull()) EndLoop();
  }

  void EndLoop() override {
    if (!unchecked_) return;
    Trips trips = *std::exchange(unchecked_, std::nullopt);
    if (!has_reported_ && !queues_.is_blocked() && trips.count() > 1) trips.begin += Skip(trips);
    Observer::Repeat(trips);
  }

  bool deadlocked() const { return queues_.deadlocked(); }
  void Publish(std::vector<GmView::Store>& stores) {
    junk_.gm().Publish(stores);
    threads_.Publish();
  }
  const NeedlessSyncs& needless() const { return races_.needless(); }

 private:
  int64_t Skip(const Trips& trips) {
    const std::vector<Sweep> sweeps = SweepsOf(trips);
    const int64_t count = junk_.MaySkip(sweeps, {trips.begin, trips.end}) ? races_.Skip(trips, sweeps) : 0;
    junk_.Skip(sweeps, {trips.begin, trips.begin + count});
    for (const isa::Command* command : trips.commands) {
      if (const auto* op = std::get_if<isa::TensorOp>(command)) choices_.Pop(count * ChoicesOf(*op).size());
    }
    return count;
  }

  void Check(const isa::Mmad& mmad) {
    Issue(Pipe::kCube, AccessesOf(mmad, accesses_));
    races_.NoteMmad(mmad);
    junk_.Follow(mmad);
  }

  void Check(const isa::Copy& copy) {
    const std::array accesses = AccessesOf(copy);
    if (copy.receiver >= 0) {
      const int receiver = first_of_group_ + copy.receiver;
      outbox_.emplace_back(receiver, accesses[1].bytes);
      return Issue(copy.pipe, std::array{accesses[0], CrossCore::InMemoryOf(receiver, accesses[1])});
    }
    Issue(copy.pipe, accesses);
    junk_.Follow(copy, accesses);
    if (copy.destination.space == isa::Space::kGm) threads_.NoteWrite(accesses[1]);
  }

  void Check(const isa::TensorOp& op) {
    const std::span<const Access> accesses = AccessesOf(op, accesses_);
    Issue(Pipe::kVector, accesses);
    const std::span<const std::byte> choices = choices_.Pop(NeedsPreview(op) ? ChoicesOf(op).size() : 0);
    op.flow != nullptr ? junk_.Follow(*op.flow, memo_.Of(*op.flow, false)) : junk_.Follow(op, accesses, choices);
  }

  void Check(const isa::VectorFunction& function) {
    const Footprint* footprint = &memo_.Of(function, false);
    if (!FaultsOf(*footprint, function).empty()) {
      footprint = &memo_.Of(function, true);
      for (isa::Fault& fault : FaultsOf(*footprint, function)) report_(std::move(fault));
    }
    Issue(Pipe::kVector, footprint->accesses);
    junk_.Follow(function, *footprint);
  }

  void Check(const isa::ScalarOp& op) {
    junk_.Follow(op);
    if (op.kind == isa::ScalarOp::Kind::kPresume) return;
    if (op.space != isa::Space::kGm && op.kind != isa::ScalarOp::Kind::kReadClock) return IssueInUb(op);
    NoteInGm(op);
    races_.Run(op);
  }

  void Check(const isa::ScalarScatter& scatter) {
    junk_.Follow(scatter);
    RunsOfGroups(scatter, scattered_runs_);
    for (size_t i = 0; i < scatter.groups.size(); ++i) {
      const isa::ScalarOp& group = scatter.groups[i];
      const std::span<const Span> runs = scattered_runs_[i];
      if (group.space != isa::Space::kGm) {
        for (const Span run : runs) IssueInUb(WithBytes(group, run));
        continue;
      }
      races_.Run(group, runs);
      if (group.kind != isa::ScalarOp::Kind::kWrite) continue;
      for (const Span run : runs) NoteInGm(WithBytes(group, run));
    }
  }

  void IssueInUb(const isa::ScalarOp& op) {
    if (op.kind == isa::ScalarOp::Kind::kRead && threads_.HasSignalled(op.address))
      races_.OrderByHand(Pipe::kVector, Pipe::kScalar);
    Issue(Pipe::kScalar, std::array{AccessOf(op)});
  }

  void NoteInGm(const isa::ScalarOp& op) {
    values_.Note(op);
    if (op.kind == isa::ScalarOp::Kind::kWrite) threads_.NoteWrite(AccessOf(op));
  }

  void Check(const isa::ThreadWork& work) {
    if (work.talks && !work.steps.empty()) races_.OrderByHand(Pipe::kScalar, Pipe::kVector);
    const ThreadChecks::Effects& effects = threads_.Check(work, races_.awaits(Pipe::kVector));
    races_.NoteOrderByHand(effects.publishes, effects.polls);
    Issue(Pipe::kVector, effects.accesses);
    for (const auto& [read, awaits] : effects.cached_reads) races_.RunCachedRead(read, awaits);
    if (work.talks) races_.OrderByHand(Pipe::kVector, Pipe::kScalar);
    junk_.FollowThreads(effects.relied_on, effects.accesses);
    for (const Shape& bytes : effects.written) junk_.gm().Write(bytes, false);
    junk_.gm().WriteScattered(effects.scattered_writes);
  }

  void Check(const Sync& sync) {
    if (AwaitsVectorResult(sync)) junk_.ReadAccumulator(sync.site);
    // No other core runs during a signal or a wait for one.
    if (sync.kind == Sync::Kind::kSignal) {
      for (const auto& [receiver, bytes] : std::exchange(outbox_, {})) inboxes_[receiver].push_back(bytes);
    } else if (sync.kind == Sync::Kind::kAwait) {
      for (const Shape& bytes : std::exchange(inboxes_[core_], {})) junk_.Receive(bytes);
    }
    queues_.Issue(sync);
  }

  void Check(const isa::ScalarWork& /*work*/) {}

  void Check(const isa::BufferEvent& event) {
    if (event.kind != isa::BufferEvent::Kind::kSpoil) return buffers_.Apply(event);
    const Access access = AccessOf(event);
    Issue(Pipe::kVector, {&access, 1});
    junk_.Spoil(access);
  }

  void Check(isa::BlockEnd) {
    queues_.EndBlock();
    races_.EndBlock(threads_.has_scattered());
    threads_.EndBlock();
    values_.EndBlock();
    choices_.Clear();
    buffers_.Clear();
    junk_.Reset();
  }

  // A use after FreeTensor is the one cause of the races that it would also make, so it is left out of their search.
  void Issue(Pipe pipe, std::span<const Access> accesses) {
    if (std::ranges::none_of(accesses, [this](const Access& access) { return FreedBuffer(access) != nullptr; })) {
      if (!accesses.empty()) queues_.Issue(pipe, accesses);
      return;
    }
    std::vector<Access> others;
    for (const Access& access : accesses) {
      const Buffers::Buffer* freed = FreedBuffer(access);
      freed != nullptr ? ReportUseAfterFree(access, freed->released_at) : others.push_back(access);
    }
    Issue(pipe, others);
  }

  const Buffers::Buffer* FreedBuffer(const Access& access) const {
    if (IsShared(access.space) || access.bytes.empty()) return nullptr;
    const Buffers::Buffer* buffer = buffers_.Holding(access.bytes.hull().begin);
    return buffer != nullptr && buffer->released_at != isa::Site() ? buffer : nullptr;
  }

  // Later uses count as repeats of the first.
  void ReportUseAfterFree(const Access& access, isa::Site freed_at) {
    const Access& first = uses_after_free_.try_emplace(freed_at.bits(), access).first->second;
    report_({FaultKind::kQueueMisuse,
             first.site,
             fmt::format("{} {} a tensor that has gone back to its queue", first.api, Verb(first.mode)),
             "call FreeTensor after the tensor's last use",
             {{freed_at, "it is freed here"}, {{}, report_.Describe(first.space, first.bytes.hull())}}});
  }

  std::vector<isa::Fault> FaultsOf(const Footprint& footprint, const isa::VectorFunction& function) const {
    std::vector<isa::Fault> faults;
    if (footprint.fits_layout != buffers_.layout()) {
      for (const Footprint::Stream& stream : footprint.streams) CheckBounds(stream, faults);
      if (faults.empty()) footprint.fits_layout = buffers_.layout();
    }
    for (const Footprint::Race& race : footprint.races) faults.push_back(FaultOf(race));
    for (const Footprint::Division& division : footprint.divisions) {
      isa::MaskBits zeros;
      std::memcpy(&zeros, &function.side_words[division.side_offset], sizeof(zeros));
      if (!(Lanes(zeros) & division.demanded).any()) continue;
      faults.push_back({FaultKind::kZeroDivisor, division.site,
                        "Div divides an integer by zero, for which the chip documents no result",
                        "mask those lanes out, or replace their result with Select"});
    }
    return faults;
  }

  void CheckBounds(const Footprint::Stream& stream, std::vector<isa::Fault>& faults) const {
    const Buffers::Buffer* buffer = buffers_.Holding(stream.base);
    if (buffer == nullptr || stream.bytes.end <= buffer->reach.end) return;
    faults.push_back({FaultKind::kUbOutOfBounds,
                      stream.site,
                      fmt::format("{} {} {} bytes past the end of its buffer", stream.api,
                                  IsRead(stream.mode) ? "uses" : "writes", stream.bytes.end - buffer->reach.end),
                      "check the loop's bound, and mask the last vector with UpdateMask",
                      {{buffer->site, fmt::format("the {} has {} bytes", buffer->what, buffer->bytes.size())}}});
  }

  isa::Fault FaultOf(const Footprint::Race& race) const {
    const auto pipe = [](const Access& access) { return IsRead(access.mode) ? "VEC_LOAD" : "VEC_STORE"; };
    return {FaultKind::kVfRace,
            race.later.site,
            fmt::format("{} {} bytes that an earlier {} of the same vector function may still be {}", race.later.api,
                        Verb(race.later.mode), IsRead(race.earlier.mode) ? "load" : "store",
                        IsRead(race.earlier.mode) ? "reading" : "writing"),
            fmt::format("put LocalMemBar<MemType::{}, MemType::{}>() between the two lines", pipe(race.earlier),
                        pipe(race.later)),
            {{race.earlier.site, fmt::format("{} {} them here, and {}", race.earlier.api, Verb(race.earlier.mode),
                                             race.same_register ? "only their common register may order the two"
                                                                : "nothing orders the two")},
             {{}, report_.Describe(isa::Space::kUb, race.bytes)}},
            race.same_register ? isa::Severity::kWarning : isa::Severity::kError};
  }

  FootprintMemo& memo_;
  const int core_;
  const int first_of_group_;
  // What it has written in other cores' memories since its last signal, and what each core has been told of.
  std::vector<std::pair<int, Shape>> outbox_;
  std::vector<std::vector<Shape>>& inboxes_;
  bool has_reported_ = false;
  std::optional<Trips> unchecked_;
  Buffers buffers_;
  StoredValues values_;
  Reporter report_;
  Races races_;
  PipeQueues queues_{races_, report_};
  Junk junk_;
  ThreadChecks threads_;
  Choices choices_;
  std::map<uint64_t, Access> uses_after_free_;  // By the line that freed the tensor.
  // Scratch space.
  std::vector<Access> accesses_;
  std::vector<std::vector<Span>>& scattered_runs_;
};

}  // namespace check

struct Sanitizer::Parts {
  isa::Arch arch;
  check::GmJunk& junk;
  check::NeedlessSyncs needless;  // Of all launches.
  std::vector<check::GmView::Store> stores;
  Launch launch;
  std::vector<check::Memos> memos;  // By thread.
  std::optional<check::CrossCore> cross_core;
  std::vector<std::vector<check::Shape>> inboxes;
  std::optional<check::SharedThreads> threads;
  std::deque<check::CoreChecker> cores;
};

Sanitizer::Sanitizer(const Chip& chip, check::GmJunk& junk) : parts_(std::make_unique<Parts>(chip.arch(), junk)) {}
Sanitizer::~Sanitizer() = default;

void Sanitizer::Begin(const Launch& launch) {
  Parts& parts = *parts_;
  parts.cores.clear();
  parts.launch = launch;
  parts.memos.resize(launch.threads);
  parts.inboxes.assign(launch.cores, {});
  parts.threads.emplace();
  parts.cross_core.emplace(parts.launch);
  for (int core = 0; core < launch.cores; ++core) {
    parts.cores.emplace_back(parts.launch, parts.arch, core, *parts.cross_core,
                             parts.memos[WorkerOf(core, launch.threads)], parts.junk, *parts.threads, parts.inboxes);
  }
}

Observer& Sanitizer::sink(int core) { return parts_->cores[core]; }

// The cores' tiles fold into far fewer runs than each core's own.
void Sanitizer::Publish(int first_core, int end_core) {
  Parts& parts = *parts_;
  for (int core = first_core; core < end_core; ++core) parts.cores[core].Publish(parts.stores);
  check::GmView::Apply(parts.stores, parts.junk);
}

void Sanitizer::EndRound() { parts_->cross_core->EndRound(); }

void Sanitizer::Finish(bool complete) {
  Parts& parts = *parts_;
  Publish(0, parts.launch.cores);
  // A core that hangs has dropped its later signals, so what the others did after them would look like a race.
  if (std::ranges::any_of(parts.cores, &check::CoreChecker::deadlocked)) return;
  parts.cross_core->CheckRaces();
  if (complete) parts.cross_core->CheckOutputs();
}

std::vector<isa::Site> Sanitizer::Advise() {
  Parts& parts = *parts_;
  for (const check::CoreChecker& core : parts.cores) parts.needless.Merge(core.needless());
  for (int core = 0; core < parts.launch.cores; ++core) {
    for (isa::Fault& advice : parts.cores[core].needless().Advise(parts.needless))
      parts.launch.report(core, std::move(advice));
  }
  return parts.needless.Needed();
}

void Sanitizer::ForgetNeededLines() { parts_->needless = {}; }

HostChecks::Accesses Sanitizer::Summary() { return parts_->cross_core->Summary(); }

}  // namespace aicsim::sim
