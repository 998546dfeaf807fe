// The vendor compiler's --cce-auto-sync. Documented: it puts barriers between dependent vector calls on the 910B, and
// on both chips flags between tensor calls and the scalar accesses that depend on them. Assumed: it adds no more than
// the bytes require, and none where the kernel has its own.
#include <list>
#include <utility>

#include "isa/core/features.h"
#include "sim/check/history.h"
#include "sim/check/sanitizer.h"
#include "sim/check/sweep.h"

namespace aicsim::sim {
namespace check {
namespace {

constexpr uint32_t kCompilerFlagId = 15;  // Neither kernels nor queues use it.

class AutoSync final : public Observer {
 public:
  AutoSync(isa::Arch arch, Observer& next) : vector_in_order_(FeaturesOf(arch).registers), next_(next) {}

  void Consume(const isa::Command& command) override {
    Prepare(command);
    for (const Sync& sync : added_) next_.Consume(sync);
    next_.Consume(command);
  }

  // Once two trips in a row have had the same syncs added, so will all the rest.
  void Repeat(const Trips& trips) override {
    if (sweeps_.empty()) sweeps_ = SweepsOf(trips);
    const auto waits_for_scalar = [&](const Sweep& sweep) {
      return !IsRead(sweep.access.mode) &&
             Dependences(sweep.pipe, std::array{sweep.Over(trips.begin, trips.end)})[Pipe::kScalar];
    };
    if (std::ranges::any_of(sweeps_, waits_for_scalar)) {
      EndLoop();
      return Observer::Repeat(trips);
    }

    int64_t passed = trips.begin;
    for (int64_t trip = trips.begin; !unseen_ && trip < trips.end; ++trip) {
      Additions additions = AdditionsTo(trips, trip);
      if (additions_ == additions) {
        unseen_ = trips.Part(trip + 1, trip + 1);
        break;
      }
      if (passed < trip) next_.Repeat(Woven(std::exchange(passed, trip), trip));
      if (additions_) next_.EndLoop();
      Weave(trips, std::move(additions));
    }
    if (unseen_) unseen_->end = trips.end;
    next_.Repeat(Woven(passed, trips.end));
  }

  void EndLoop() override {
    if (unseen_ && unseen_->count() > 0) {
      const int64_t tail = std::max(unseen_->begin, unseen_->end - LagOf(Woven(0, 0)));
      for (const Sweep& sweep : sweeps_) {
        if (IsRead(sweep.access.mode) || tail == unseen_->begin) continue;
        history_.Add(sweep.pipe, sweep.Over(unseen_->begin, tail), epochs_.Open(sweep.pipe));
      }
      for (int64_t trip = tail; trip < unseen_->end; ++trip) AdditionsTo(*unseen_, trip);
    }
    if (additions_) next_.EndLoop();
    sweeps_.clear();
    additions_.reset();
    unseen_.reset();
  }

 private:
  using Additions = std::vector<std::pair<size_t, Sync>>;  // Each with the index of the command that follows it.

  Additions AdditionsTo(const Trips& trips, int64_t trip) {
    Additions additions;
    for (size_t index = 0; index < trips.commands.size(); ++index) {
      trips.VisitCommand(index, trip, [this](const isa::Command& command) { Prepare(command); });
      for (const Sync& sync : added_) additions.emplace_back(index, sync);
    }
    return additions;
  }

  // Makes the trip that the next observer gets.
  void Weave(const Trips& trips, Additions additions) {
    commands_.clear();
    gm_addresses_.clear();
    gm_strides_.clear();
    const auto append = [this](const isa::Command* command, uint64_t gm_address, int64_t gm_stride) {
      commands_.push_back(command);
      gm_addresses_.push_back(gm_address);
      gm_strides_.push_back(gm_stride);
    };
    auto addition = additions.begin();
    for (size_t index = 0; index < trips.commands.size(); ++index) {
      for (; addition != additions.end() && addition->first == index; ++addition) append(&Held(addition->second), 0, 0);
      append(trips.commands[index], trips.gm_addresses[index], trips.gm_strides[index]);
    }
    additions_ = std::move(additions);
  }
  // A line adds the same few syncs over and over.
  const isa::Command& Held(const Sync& sync) {
    const auto known =
        std::ranges::find_if(syncs_, [&](const isa::Command& held) { return std::get<Sync>(held) == sync; });
    return known != syncs_.end() ? *known : syncs_.emplace_back(sync);
  }
  Trips Woven(int64_t begin, int64_t end) const { return {commands_, gm_addresses_, gm_strides_, begin, end}; }

  // Leaves in `added_` the syncs that must come before the command.
  void Prepare(const isa::Command& command) {
    added_.clear();
    std::visit([this](const auto& any) { Prepare(any); }, command);
  }
  void Prepare(const Sync& sync) { order_.Apply(sync, epochs_.Seal()); }
  void Prepare(const isa::TensorOp& op) { Prepare(Pipe::kVector, AccessesOf(op, accesses_)); }
  void Prepare(const isa::Copy& copy) {
    // The scalar unit reaches none of the cube's memories.
    if (IsOfCube(copy.destination.space) && copy.source.space != isa::Space::kUb) return;
    const std::array accesses = AccessesOf(copy);
    // Reads of GM conflict only with GlobalTensor::SetValue, which the compiler does not list.
    Prepare(copy.pipe, std::span(accesses).subspan(copy.source.space == isa::Space::kGm ? 1 : 0));
  }
  void Prepare(const isa::ScalarOp& op) {
    using enum isa::ScalarOp::Kind;
    if (op.raw || op.bypass_cache || (op.kind != kRead && (op.kind != kWrite || op.space == isa::Space::kGm))) return;
    const Access access = AccessOf(op);
    Prepare(Pipe::kScalar, {&access, 1});
  }
  // A compiler cannot tell either where these go.
  void Prepare(const isa::ScalarScatter& scatter) {
    for (const isa::ScalarOp& span : scatter.groups) Prepare(span);
  }
  void Prepare(isa::BlockEnd) {
    Prepare(Sync{.kind = Sync::Kind::kBarrier, .pipe = Pipe::kAll});
    history_.ForgetOwnMemories();
  }
  // A library call takes tensors, so the compiler follows it. It counts here as writing all of UB.
  void Prepare(const isa::VectorFunction& function) {
    if (function.api == nullptr) return;
    Prepare(Pipe::kVector,
            std::array{AccessOf(function, {.run_bytes = uint64_t{1} << isa::Instr::kAddressBits}, Mode::kWrite)});
  }
  // The call that left the junk has had its syncs.
  void Prepare(const isa::BufferEvent& event) {
    if (event.kind == isa::BufferEvent::Kind::kSpoil)
      history_.Add(Pipe::kVector, AccessOf(event), epochs_.Open(Pipe::kVector));
  }
  void Prepare(const isa::ScalarWork&) {}
  void Prepare(const isa::Mmad&) {}
  void Prepare(const isa::ThreadWork&) {}

  void Prepare(Pipe pipe, std::span<const Access> accesses) {
    const ByPipe<bool> depends = Dependences(pipe, accesses);
    for (const Pipe earlier : kPipes) {
      if (depends[earlier]) Insert(earlier, pipe, accesses.front().site);
    }
    for (const Access& access : accesses) history_.Add(pipe, access, epochs_.Open(pipe));
  }

  // The pipes whose unfinished work the compiler sees these accesses conflict with.
  ByPipe<bool> Dependences(Pipe pipe, std::span<const Access> accesses) {
    Clock finished = order_.Before(pipe);
    for (const Pipe earlier : kPipes) {
      if (!Covers(earlier, pipe)) finished[earlier] = kForever;
    }
    ByPipe<bool> depends{};
    for (const Access& access : accesses) {
      history_.ForEachConflict(access, finished, [&](Pipe earlier, auto&&...) { depends[earlier] = true; });
    }
    return depends;
  }

  bool Covers(Pipe earlier, Pipe later) const {
    if (earlier == later) return later == Pipe::kVector && !vector_in_order_;
    return earlier == Pipe::kScalar || later == Pipe::kScalar;
  }

  void Insert(Pipe earlier, Pipe later, isa::Site site) {
    const auto add = [&](Sync::Kind kind, Pipe pipe, Pipe other, uint32_t id) {
      Prepare(added_.emplace_back(site, kind, pipe, other, Sync::Origin::kCompiler, id));
    };
    if (earlier == later) return add(Sync::Kind::kBarrier, later, Pipe::kAll, 0);
    add(Sync::Kind::kSet, earlier, later, kCompilerFlagId);
    add(Sync::Kind::kWait, later, earlier, kCompilerFlagId);
  }

  const bool vector_in_order_;
  Observer& next_;
  Epochs epochs_;
  Order order_;
  History history_{nullptr, [this](std::vector<Clock>& clocks) { order_.List(clocks); }};
  std::vector<Sync> added_;
  std::vector<Access> accesses_;  // Scratch space.

  // Of the loop under way.
  std::vector<Sweep> sweeps_;
  std::optional<Additions> additions_;  // To its last trip.
  std::optional<Trips> unseen_;         // Those that were passed on without a look.
  std::list<isa::Command> syncs_;
  std::vector<const isa::Command*> commands_;
  std::vector<uint64_t> gm_addresses_;
  std::vector<int64_t> gm_strides_;
};

}  // namespace
}  // namespace check

std::unique_ptr<Observer> MakeAutoSync(isa::Arch arch, Observer& next) {
  return std::make_unique<check::AutoSync>(arch, next);
}

}  // namespace aicsim::sim
