#include "sim/check/sanitizer.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/check/cross_core.h"
#include "sim/check/junk.h"
#include "sim/check/races.h"

namespace aicsim::sim {
namespace check {

// Turns one core's commands into accesses, and shows them to each check.
class CoreChecker final : public Observer {
 public:
  CoreChecker(const Sanitizer::Launch& launch, isa::Arch arch, int core, CrossCore& cross_core, FootprintMemo& memo)
      : memory_(*launch.memory),
        memo_(memo),
        report_(launch.memory, buffers_,
                [this, &launch, core](isa::Fault fault) {
                  has_reported_ = true;
                  launch.report(core, std::move(fault));
                }),
        races_(launch, arch, core, cross_core, report_) {}

  void Consume(const isa::Command& command) override {
    if (queues_.deadlocked()) return;
    if (reference_) ResolveReference();
    std::visit([this](const auto& any) { Check(any); }, command);
  }

  // Checks trips until one changes nothing, and then only the last few.
  void Repeat(const Trips& trips) override {
    int64_t next = trips.begin;
    for (bool settled = false; !settled && next < trips.end; ++next) {
      const std::pair before(junk_.changes(), queues_.holds());
      Observer::Repeat(trips.Part(next, next + 1));
      settled = before == std::pair(junk_.changes(), queues_.holds());
    }
    if (!has_reported_ && !queues_.holding() && trips.end - next > 1) next += races_.Skip(trips.Part(next, trips.end));
    Observer::Repeat(trips.Part(next, trips.end));
  }

  bool deadlocked() const { return queues_.deadlocked(); }
  const NeedlessSyncs& needless() const { return races_.needless(); }

 private:
  // operator() hands out a reference. Whether the kernel wrote through it shows only at its next command.
  struct Reference {
    isa::ScalarOp op;
    const std::byte* element;
    std::array<std::byte, 16> old;
  };

  void Check(const isa::Copy& copy) {
    const std::array accesses = AccessesOf(copy);
    Issue(copy.pipe, accesses);
    junk_.Follow(copy, accesses);
  }

  void Check(const isa::TensorOp& op) {
    const std::span<const Access> accesses = AccessesOf(op, accesses_);
    Issue(Pipe::kVector, accesses);
    junk_.Follow(op, accesses);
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
    if (op.kind == isa::ScalarOp::Kind::kReadClock) return;
    if (op.space == isa::Space::kUb) junk_.Follow(op);
    if (!op.may_write || isa::running == nullptr || op.bytes > sizeof(Reference::old)) return Issue(op);
    reference_ = {op, isa::running->ub + op.address};
    if (op.space == isa::Space::kGm) {
      const isa::GlobalMemory::Range& allocation = *memory_.AtDeviceAddress(op.address);
      reference_->element = allocation.host + (op.address - allocation.device);
    }
    std::memcpy(reference_->old.data(), reference_->element, op.bytes);
  }

  void Check(const Sync& sync) {
    if (HandsOver(sync)) junk_.ScalarHandsOver();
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
    races_.EndBlock();
    buffers_.Clear();
    junk_.Reset();
  }

  void ResolveReference() {
    isa::ScalarOp op = reference_->op;
    if (std::memcmp(reference_->old.data(), reference_->element, op.bytes) != 0) op.kind = isa::ScalarOp::Kind::kWrite;
    reference_.reset();
    Issue(op);
  }

  void Issue(const isa::ScalarOp& op) {
    if (op.space == isa::Space::kGm) return races_.Run(op);
    Issue(Pipe::kScalar, std::array{AccessOf(op)});
  }

  void Issue(Pipe pipe, std::span<const Access> accesses) {
    if (accesses.empty()) return;
    for (const Access& access : accesses) {
      if (access.space == isa::Space::kUb) CheckHeld(access);
    }
    queues_.Issue(pipe, accesses);
  }

  void CheckHeld(const Access& access) {
    const Buffers::Buffer* buffer = buffers_.Holding(access.bytes.hull().begin);
    if (buffer == nullptr || buffer->released_at == isa::Site() || access.bytes.empty()) return;
    report_({FaultKind::kQueueMisuse,
             access.site,
             fmt::format("{} {} a tensor that has gone back to its queue", access.api, Verb(access.mode)),
             "call FreeTensor after the tensor's last use",
             {{buffer->released_at, "it is freed here"}, {{}, report_.Describe(access.space, access.bytes.hull())}}});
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

  const isa::GlobalMemory& memory_;
  FootprintMemo& memo_;
  bool has_reported_ = false;
  Buffers buffers_;
  Reporter report_;
  Races races_;
  PipeQueues queues_{races_, report_};
  Junk junk_{buffers_, report_};
  std::optional<Reference> reference_;
  std::vector<Access> accesses_;
};

}  // namespace check

struct Sanitizer::Parts {
  isa::Arch arch;
  Launch launch;
  std::vector<check::FootprintMemo> memos;  // By thread.
  std::optional<check::CrossCore> cross_core;
  std::deque<check::CoreChecker> cores;
};

Sanitizer::Sanitizer(const Chip& chip) : parts_(std::make_unique<Parts>(chip.arch())) {}
Sanitizer::~Sanitizer() = default;

void Sanitizer::Begin(const Launch& launch) {
  Parts& parts = *parts_;
  parts.cores.clear();
  parts.launch = launch;
  parts.memos.resize(launch.threads);
  parts.cross_core.emplace(parts.launch);
  for (int core = 0; core < launch.cores; ++core) {
    parts.cores.emplace_back(parts.launch, parts.arch, core, *parts.cross_core, parts.memos[core % launch.threads]);
  }
}

Observer& Sanitizer::sink(int core) { return parts_->cores[core]; }

void Sanitizer::EndRound() { parts_->cross_core->EndRound(); }

void Sanitizer::Finish(bool complete) {
  Parts& parts = *parts_;
  // A core that hangs has dropped its later signals, so what the others did after them would look like a race.
  if (std::ranges::any_of(parts.cores, &check::CoreChecker::deadlocked)) return;
  parts.cross_core->CheckRaces();
  if (!complete) return;
  parts.cross_core->CheckOutputs();
  check::NeedlessSyncs all;
  for (const check::CoreChecker& core : parts.cores) all.Merge(core.needless());
  for (int core = 0; core < parts.launch.cores; ++core) {
    for (isa::Fault& advice : parts.cores[core].needless().Advise(all)) parts.launch.report(core, std::move(advice));
  }
}

}  // namespace aicsim::sim
